"""The foam paper's ablation study, Figs. 2 to 5 and 8: scores by `rung`, lag and test run.

A rung is one model variant. Predictions are arrays of shape (test frames, lags, N). Events follow
the authors' rule (see `SteadyRuns`).
"""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from scipy.special import expit

from glassexplore.learn.plasticity.fitting import fit_model
from glassexplore.learn.training.examples import TrainingExample
from glassexplore.learn.training.outcomes import Outcome
from glassexplore.settings.foam import LAGS
from glassexplore.studies.foam.ablation.features import BEST_LINEAR, ONE_COMPONENT, FeatureTables
from glassexplore.studies.foam.ablation.fitting import (
    apply_linear,
    fit_linear,
    fit_logistic,
    fit_perceptron,
)
from glassexplore.studies.foam.maps import MAP_LAG, build_frame_dataset
from glassexplore.studies.foam.runs import SteadyRuns
from glassexplore.studies.foam.scores import score_classification, score_regression
from glassexplore.support.progress import Progress, ignore_progress, scale_progress
from glassexplore.support.stacking import stack_datasets

_PERCEPTRONS = {"MLP (8)": (8,), "MLP (16)": (16,), "MLP (8, 8)": (8, 8)}
_BASELINE = "position baseline"
_EXAMPLE_COUNT = 3


def run_ablation(
    preset: str,
    train: SteadyRuns,
    test: SteadyRuns,
    tables: dict[str, FeatureTables],
    progress: Progress = ignore_progress,
) -> dict[str, xr.Dataset]:
    """Return the results "regression", "classification" and "predictions", by name.

    They are Fig. 2, Figs. 4 and 8, and Figs. 3 and 5.
    """
    baseline_log_d2min, baseline_events = _predict_position_baseline(train, test)
    log_d2min = dict(_fit_regressions(train, tables, scale_progress(progress, 0, 0.35)))
    probabilities = dict(_fit_classifiers(train, tables, scale_progress(progress, 0.35, 1)))
    predicted_events = {rung: values >= 0.5 for rung, values in probabilities.items()}
    inputs, test_inputs = tables[ONE_COMPONENT]
    raw_d2min = apply_linear(fit_linear(inputs, 10**train.log_d2min), test_inputs)
    return {
        "regression": _score_regressions(
            test, raw_d2min, log_d2min | {_BASELINE: baseline_log_d2min}
        ),
        "classification": _score_classifiers(
            train, test, predicted_events | {_BASELINE: baseline_events}
        ),
        "predictions": _select_example_maps(
            preset,
            test,
            log_d2min=test.log_d2min,
            linear=log_d2min[BEST_LINEAR],
            mlp=log_d2min["MLP (8, 8)"],
            events=test.authors_events,
            probability=probabilities[BEST_LINEAR],
        ),
    }


def _build_examples(runs: SteadyRuns, feature_set: str) -> list[TrainingExample]:
    """Return a training example per frame of `runs`, with the authors' events as targets."""
    outcomes = map(Outcome, runs.frames, runs.log_d2min, runs.authors_events, strict=True)
    return [TrainingExample.from_outcome(outcome, feature_set) for outcome in outcomes]


def _predict_position_baseline(
    train: SteadyRuns, test: SteadyRuns
) -> tuple[np.ndarray, np.ndarray]:
    """Return the log10 D²min and the events that a perceptron predicts from position alone."""
    examples = _build_examples(train, "position")
    calibration = examples[:: 1 + len(examples) // 200]
    epochs = np.clip(400 / len(examples), 3, 20)
    model = fit_model("position", examples, calibration, LAGS, epochs=epochs)
    forecasts = np.array([model.forecast_lags(frame) for frame in test.frames])
    return forecasts[:, 0], forecasts[:, 2]


def _fit_regressions(
    train: SteadyRuns, tables: dict[str, FeatureTables], progress: Progress
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name of each rung and its predicted log10 D²min."""
    for index, (rung, (inputs, test_inputs)) in enumerate(tables.items()):
        progress(0.5 * index / len(tables), "Fitting regressions")
        name = "log D²min" if rung == ONE_COMPONENT else rung
        yield name, apply_linear(fit_linear(inputs, train.log_d2min), test_inputs)
    inputs, test_inputs = tables[BEST_LINEAR]
    for index, (name, hidden) in enumerate(_PERCEPTRONS.items()):
        progress(0.5 + 0.5 * index / len(_PERCEPTRONS), "Fitting perceptrons")
        networks = [
            fit_perceptron(inputs, targets, hidden) for targets in train.log_d2min.swapaxes(0, 1)
        ]
        yield name, np.stack([network(test_inputs) for network in networks], axis=1)


def _fit_classifiers(
    train: SteadyRuns, tables: dict[str, FeatureTables], progress: Progress
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name of each rung and its predicted probability of an event."""
    for index, (rung, (inputs, test_inputs)) in enumerate(tables.items()):
        weights: list[np.ndarray] = []
        for events in train.authors_events.swapaxes(0, 1):
            progress((index + len(weights) / len(LAGS)) / len(tables), "Fitting classifiers")
            weights.append(fit_logistic(inputs, events))
        yield rung, expit(apply_linear(np.column_stack(weights), test_inputs))


def _score_regressions(
    test: SteadyRuns, raw_d2min: np.ndarray, log_d2min: dict[str, np.ndarray]
) -> xr.Dataset:
    """Score each rung. The first predicts D²min without the logarithm, so it has no baseline."""
    raw_scores = score_regression(raw_d2min, 10**test.log_d2min, np.nan, test.seeds)
    log_scores = {
        rung: score_regression(values, test.log_d2min, log_d2min[_BASELINE], test.seeds)
        for rung, values in log_d2min.items()
    }
    return stack_datasets({"D²min, 1 component": raw_scores} | log_scores, "rung")


def _score_classifiers(
    train: SteadyRuns, test: SteadyRuns, predicted_events: dict[str, np.ndarray]
) -> xr.Dataset:
    def compute_event_fraction(*events: np.ndarray) -> tuple[str, np.ndarray]:
        return "lag", np.concatenate(events).mean(axis=(0, 2), dtype=float)

    scores = {
        rung: score_classification(y_pred, test.authors_events, test.seeds)
        for rung, y_pred in predicted_events.items()
    }
    return stack_datasets(scores, "rung").assign(
        event_share=compute_event_fraction(train.authors_events, test.authors_events),
        event_share_without_rule=compute_event_fraction(train.events, test.events),
    )


def _select_example_maps(preset: str, test: SteadyRuns, **maps: np.ndarray) -> xr.Dataset:
    """Return `_EXAMPLE_COUNT` evenly spaced test frames, with their `maps` at `MAP_LAG`."""
    examples = {}
    for number, index in enumerate(
        np.linspace(0, len(test.frames) - 1, _EXAMPLE_COUNT, dtype=int), 1
    ):
        fields = {
            name: ("disc", values[index, LAGS.index(MAP_LAG)]) for name, values in maps.items()
        }
        examples[number] = build_frame_dataset(test.frames[index], preset, **fields)
    return stack_datasets(examples, "example")
