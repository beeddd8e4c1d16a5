"""Fig. 7 of the foam paper: scores against the number of training configurations."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from glassexplore.learn.evaluation.splits import split_by_run
from glassexplore.learn.scores import average_scores, compute_event_scores, pearson
from glassexplore.settings.foam import LAGS
from glassexplore.studies.foam.ablation.fitting import (
    apply_linear,
    fit_linear,
    fit_logistic,
    fit_perceptron,
)
from glassexplore.studies.foam.runs import SteadyRuns
from glassexplore.support.progress import Progress, ignore_progress

SIZES = (5, 15, 45, 180, 720)
FOLD_COUNT, LAG = 10, 600
CURVE_MODELS = {
    "linear": "Pearson correlation",
    "MLP (8, 8)": "Pearson correlation",
    "logistic": "F1",
}


def compute_learning_curves(
    runs: SteadyRuns,
    table: np.ndarray,
    sizes: Sequence[int] = SIZES,
    progress: Progress = ignore_progress,
) -> xr.Dataset:
    """Return `score` by fold, number of training frames, model and subset, at Δt = 600.

    `table` holds the standardised features of `runs`, and `sizes` the numbers of training frames.
    Each fold holds out a tenth of the runs.
    """
    log_d2min, events = (
        values[:, LAGS.index(LAG)] for values in (runs.log_d2min, runs.authors_events)
    )
    splits = split_by_run(runs.seeds, FOLD_COUNT)
    scores = np.empty((len(splits), len(sizes), len(CURVE_MODELS), 2))
    # The minimum is unique, so starting from the weights of another fold only saves time.
    initial_weights: dict[int, np.ndarray] = {}
    for fold, (train, held_out) in enumerate(splits):
        shuffled_indices = np.random.default_rng(fold).permutation(np.flatnonzero(train))
        for size_index, size in enumerate(sizes):
            progress(
                (fold + sum(sizes[:size_index]) / sum(sizes)) / len(splits), "Cross-validating"
            )
            indices = shuffled_indices[:size]
            inputs = table[indices]
            linear_weights = fit_linear(inputs, log_d2min[indices, None])
            network = fit_perceptron(inputs, log_d2min[indices], (8, 8))
            logistic_weights = initial_weights[size] = fit_logistic(
                inputs, events[indices], initial_weights.get(size)
            )
            for subset, (features, frames) in enumerate(
                ((inputs, indices), (table[held_out], held_out))
            ):
                y_pred, logits = apply_linear(
                    np.column_stack([linear_weights, logistic_weights]), features
                ).swapaxes(0, 1)
                scores[fold, size_index, :, subset] = [
                    average_scores(pearson(y_pred, log_d2min[frames])),
                    average_scores(
                        pearson([network(frame) for frame in features], log_d2min[frames])
                    ),
                    average_scores(compute_event_scores(logits >= 0, events[frames])["f1"]),
                ]
    coordinates = {
        "fold": np.arange(len(splits)),
        "configurations": list(sizes),
        "model": list(CURVE_MODELS),
        "subset": ["training", "validation"],
    }
    return xr.DataArray(scores, coordinates).to_dataset(name="score")
