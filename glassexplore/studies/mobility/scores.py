"""Scores of the mobility models and of simple baselines, on glasses with many replicas."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.features.glass.trial import simulate_trial_displacements
from glassexplore.learn.mobility.model import MobilityModel, mobility_model
from glassexplore.learn.mobility.truth import ceiling, measure_outcomes
from glassexplore.learn.scores import pearson
from glassexplore.particles import Frame
from glassexplore.settings.mobility import LAGS, MODELS, TARGETS
from glassexplore.studies.mobility.grid import decode_frame
from glassexplore.studies.mobility.plans import plan_mobility_test, plan_mobility_training
from glassexplore.studies.mobility.runs import MobilityRun
from glassexplore.studies.mobility.simulation import MobilityPlan
from glassexplore.studies.mobility.training import iter_examples, train_model
from glassexplore.support.storage import PathLike, get_resource_path, load_dataset, save_dataset

_KIND = "mobility scores"
_KEYS = ["t_quench", "age", "glass", "replicas", "target", "lag", "species"]
_BASELINES = {"energy": "packing: energy, near", "vibration": "softness: sliding, near"}


def score_glass(
    run: MobilityRun, models: Mapping[str, MobilityModel] | None = None
) -> pd.DataFrame:
    """Pearson correlations with the mean of the replicas: a row per target, lag and species.

    The columns are `models` (by default the shipped ones), three baselines and the ceiling.
    `bias` is the first model's mean prediction over the true mean.
    """
    plan, frame = run.plan, run.frame()
    models = models or {name: mobility_model(name=name) for name in MODELS}
    tables = {
        name: model.features(frame, plan.t_quench, check=True) for name, model in models.items()
    }
    first_name = next(iter(models))
    baselines = {name: tables[first_name][column].to_numpy() for name, column in _BASELINES.items()}
    baselines["trial alone"] = measure_outcomes(
        frame, simulate_trial_displacements(frame, plan.t_quench)
    )[:, 0].mean(axis=0)
    rows = []
    for lag in (lag for lag in LAGS if lag <= plan.duration):
        for target, outcomes in zip(TARGETS, run.outcomes(lag).swapaxes(0, 1), strict=True):
            predictions = {
                name: model.at(lag, target).predict(tables[name]) for name, model in models.items()
            }
            for species_index, species in enumerate(frame.species_names):
                mask = frame.species == species_index
                y_true = outcomes[:, mask].mean(axis=0)
                keys = plan.t_quench, plan.age, plan.name, plan.replicas, target, lag, species
                scores = {
                    name: float(pearson(y_pred[mask], y_true))
                    for name, y_pred in (predictions | baselines).items()
                }
                scores["ceiling"] = ceiling(outcomes[:, mask])
                scores["bias"] = predictions[first_name][mask].mean() / (
                    np.nanmean(y_true) or np.nan
                )
                rows.append(dict(zip(_KEYS, keys, strict=True)) | scores)
    return pd.DataFrame(rows)


def score_glasses(
    files: Iterable[PathLike], models: Mapping[str, MobilityModel] | None = None
) -> pd.DataFrame:
    """Return `score_glass` of each of the campaign's `files`, as one table."""
    tables = [score_glass(MobilityRun.load(file), models) for file in files]
    return pd.concat(tables, ignore_index=True)


def shipped_scores() -> pd.DataFrame:
    """Return `score_glasses` of the shipped models, on the glasses of the recipe "test"."""
    table = _load_results().drop_vars(["position", "moves"]).to_dataframe()
    return table.reset_index(drop=True)


def load_mobility_example() -> tuple[Frame, np.ndarray]:
    """Load the first test glass, and its (replicas, N) cage-relative moves at the longest lag."""
    results = _load_results()
    return decode_frame(results.position.values, results.age.values[0]), results.moves.values


def save_results(
    models: Mapping[str, MobilityModel], test_files: Sequence[Path], output_directory: Path
) -> None:
    """Write `models`, and their scores on `test_files`, to `output_directory`."""
    scores, example = score_glasses(test_files, models), MobilityRun.load(test_files[0])
    results = xr.Dataset({name: ("row", np.array(list(values))) for name, values in scores.items()})
    results["position"] = ("particle", "axis"), example.paths[0, 0]
    results["moves"] = ("replica", "particle"), example.outcomes(LAGS[-1])[:, 0].astype(np.float32)
    save_dataset(results, output_directory / "scores.nc", _KIND, overwrite=True)
    for name, model in models.items():
        model.save(output_directory / f"{name}.nc", overwrite=True)


def rebuild_shipped_models(
    runs_directory: PathLike,
    output_directory: PathLike,
    training_plans: Sequence[MobilityPlan] | None = None,
    test_plans: Sequence[MobilityPlan] | None = None,
    **options: Any,
) -> None:
    """Train and score the models, and write them and scores.nc to `output_directory`.

    `runs_directory` holds the finished plans, by default those of the recipes "training" and
    "test". The `options` are those of `train_mobility_network`.
    """
    training_files, test_files = (
        [Path(runs_directory) / f"{plan.name}.nc" for plan in plans]
        for plans in (
            training_plans or plan_mobility_training(),
            test_plans or plan_mobility_test(),
        )
    )
    examples = [
        example for file in training_files for example in iter_examples(MobilityRun.load(file))
    ]
    models = {name: train_model(name, examples, **options) for name in MODELS}
    save_results(models, test_files, Path(output_directory))


def _load_results() -> xr.Dataset:
    return load_dataset(get_resource_path("data", "glass", "mobility", "scores.nc"), _KIND)
