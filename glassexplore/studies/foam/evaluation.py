"""Scores of the shipped models on unseen runs, with exact and with noisy positions."""

from itertools import product

import numpy as np
import xarray as xr

from glassexplore.learn.noise import remove_drive, simulate_lags, with_noise
from glassexplore.learn.scores import pearson
from glassexplore.learn.shipped import plasticity_model, resolve_preset
from glassexplore.particles import Frame
from glassexplore.settings.foam import ANY_PRESET, LAGS, MODEL_PRESETS, MODELS
from glassexplore.studies.foam.runs import SteadyRuns
from glassexplore.studies.foam.scores import (
    compute_forecasts,
    score_classification,
    score_forecast,
    score_regression,
)
from glassexplore.support.progress import Progress, ignore_progress, scale_progress
from glassexplore.support.stacking import stack_datasets

NOISE_LEVELS = (0.0, 0.001, 0.003, 0.01, 0.03, 0.1)
STRESS_TEST_NOISE, SIZE_ERROR = 0.03, 0.02
FRAME_SCORE_LAG = 300


def score_models(preset: str, test: SteadyRuns, progress: Progress = ignore_progress) -> xr.Dataset:
    """Score every shipped model on `test`, by the preset it was `trained_on`, lag and run.

    Scores are NaN for a model that does not ship for that preset. `f1` counts all neighbour
    changes, which is what the models predict, and `authors_f1` those left by the authors' rule.
    """
    keys = list(product(MODEL_PRESETS, MODELS))
    models = {
        (trained_on, name): plasticity_model(name, preset=trained_on)
        for trained_on, name in keys
        if resolve_preset(name, trained_on) == trained_on
    }
    forecasts = compute_forecasts(models, test.frames, progress)
    baseline = forecasts[resolve_preset("position", preset), "position"][0]

    def score_model(forecast: np.ndarray) -> xr.Dataset:
        scores = score_forecast(forecast, test.log_d2min, test.events, baseline, test.seeds)
        authors_scores = score_classification(forecast[2], test.authors_events, test.seeds)
        return scores.assign(authors_f1=authors_scores.f1)

    scores = {key: score_model(forecast) for key, forecast in forecasts.items()}
    missing_scores = scores[ANY_PRESET, "position"] * np.nan
    return stack_datasets(
        {key: scores.get(key, missing_scores) for key in keys}, "trained_on", "model"
    )


def score_noisy_inputs(
    preset: str, test: SteadyRuns, progress: Progress = ignore_progress
) -> xr.Dataset:
    """Score all of `test` with Gaussian `noise`, in diameters, on each input coordinate.

    The model "simulation" is `simulate_lags`. `harder_pearson` is by `hardship`: at
    `STRESS_TEST_NOISE`, the diameters are off by `SIZE_ERROR` as well, or the drive is not stated.
    `frame_pearson` is the score of each frame at `STRESS_TEST_NOISE` and `FRAME_SCORE_LAG`.
    """
    models = {name: plasticity_model(name, preset=preset) for name in MODELS}
    cases: dict[float | str, list[Frame]] = {
        noise: _add_noise(test, noise) for noise in NOISE_LEVELS
    }
    cases["diameters"] = _add_noise(test, STRESS_TEST_NOISE, SIZE_ERROR)
    cases["no drive"] = [remove_drive(frame) for frame in cases[STRESS_TEST_NOISE]]
    scores, lag_index = {}, LAGS.index(FRAME_SCORE_LAG)
    for index, (case, frames) in enumerate(cases.items()):
        case_progress = scale_progress(progress, index / len(cases), (index + 1) / len(cases))
        forecasts = compute_forecasts(models, frames, case_progress)
        predictions = {name: forecast[::2] for name, forecast in forecasts.items()}
        predictions["simulation"] = np.stack(
            [simulate_lags(frame, LAGS) for frame in frames], axis=1
        )
        scores[case] = _score_predictions(predictions, test)
        if case == STRESS_TEST_NOISE:
            frame_scores = [
                pearson(log_d2min[:, lag_index], test.log_d2min[:, lag_index])
                for log_d2min, _ in predictions.values()
            ]
    stress_scores = stack_datasets(
        {case: scores.pop(case) for case in ("diameters", "no drive")}, "hardship"
    )
    return stack_datasets(scores, "noise").assign(
        harder_pearson=stress_scores.pearson,
        frame_pearson=(("model", "frame"), np.array(frame_scores)),
    )


def _score_predictions(predictions: dict[str, np.ndarray], test: SteadyRuns) -> xr.Dataset:
    """Scores by model, from log10 D²min and predicted events of shape (2, frames, lags, N)."""
    baseline = predictions["position"][0]
    scores = {
        name: score_regression(log_d2min, test.log_d2min, baseline, test.seeds).assign(
            f1=score_classification(events, test.events, test.seeds).f1
        )
        for name, (log_d2min, events) in predictions.items()
    }
    return stack_datasets(scores, "model")


def _add_noise(test: SteadyRuns, noise: float, size_error: float = 0.0) -> list[Frame]:
    return [with_noise(frame, noise, seed, size_error) for seed, frame in enumerate(test.frames)]
