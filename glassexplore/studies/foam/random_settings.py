"""Scores of the models for any foam, at settings drawn from the ranges of the app's sliders."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import xarray as xr

from glassexplore.learn.noise import remove_drive, with_noise
from glassexplore.learn.shipped import plasticity_model, resolve_preset
from glassexplore.settings.foam import ANY_PRESET, MODELS
from glassexplore.studies.foam.evaluation import STRESS_TEST_NOISE
from glassexplore.studies.foam.plans import SWEPT_PARAMETERS, FoamRun, load_run
from glassexplore.studies.foam.scores import compute_forecasts, score_forecast, score_regression
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.stacking import stack_datasets
from glassexplore.support.storage import PathLike

MAX_RUN_COUNT = 30


def score_random_settings(
    files: Sequence[PathLike], progress: Progress = ignore_progress
) -> xr.Dataset:
    """Apply `score_run` to the first `MAX_RUN_COUNT` flowing runs in `files`.

    Runs without an obstacle are skipped, as they have no spatial pattern to correlate with.
    """
    runs = (run for run in map(load_run, files) if run.outcomes and run.plan.obstacle_diameter)
    parts = []
    for run_index, run in enumerate(islice(runs, MAX_RUN_COUNT)):
        progress(run_index / MAX_RUN_COUNT, "Scoring the shipped models")
        parts.append(score_run(run, run_index))
    return xr.concat(parts, "run", data_vars="all")


def score_run(run: FoamRun, run_index: int = 0) -> xr.Dataset:
    """Return `score_forecast` by model, and `noisy_pearson` of "measured" at `STRESS_TEST_NOISE`.

    `noisy_pearson` is by whether the `drive` is stated. At a preset, the default drive that the
    model otherwise assumes is the true one.
    """
    frames, log_d2min, events = zip(*run.outcomes, strict=True)
    models = {name: plasticity_model(name) for name in MODELS if resolve_preset(name) == ANY_PRESET}
    forecasts, seeds = compute_forecasts(models, frames), np.full(len(frames), run_index)
    truth = np.array(log_d2min), np.array(events), forecasts["position"][0], seeds
    exact_scores = stack_datasets(
        {name: score_forecast(forecast, *truth) for name, forecast in forecasts.items()}, "model"
    )
    noisy_frames = [with_noise(frame, STRESS_TEST_NOISE, seed) for seed, frame in enumerate(frames)]
    by_drive = {}
    for drive, inputs in (
        ("stated", noisy_frames),
        ("not stated", list(map(remove_drive, noisy_frames))),
    ):
        (noisy_forecast,) = compute_forecasts({"measured": models["measured"]}, inputs).values()
        by_drive[drive] = score_regression(noisy_forecast[0], truth[0], 0.0, seeds)
    settings = {name: ("run", [getattr(run.plan, name)]) for name in (*SWEPT_PARAMETERS, "n")}
    return exact_scores.assign(
        noisy_pearson=stack_datasets(by_drive, "drive").pearson
    ).assign_coords(settings)
