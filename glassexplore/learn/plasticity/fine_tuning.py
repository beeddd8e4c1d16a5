"""Calibrate and fine-tune the network of a plasticity model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

from glassexplore.learn.forecast import select_threshold
from glassexplore.learn.training import linear
from glassexplore.learn.training.examples import TrainingExample
from glassexplore.learn.training.gradient_descent import BATCH_SIZE, train_network
from glassexplore.learn.training.network import Network
from glassexplore.support.progress import Progress

_KNOT_OFFSETS = np.array([-1.5, -0.7, 0.0, 0.7, 1.5])  # in decades from a floor
_MIN_FLOOR_GAIN = 0.02  # the share of the squared error that a floor must remove


def fine_tune_network(
    network: Network,
    features: np.ndarray,
    targets: np.ndarray,
    steps: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Network:
    """Fine-tune `network`, whose outputs are log10 D²min and an event logit, for up to `steps`."""
    # More than three passes overfit, unless there are so few rows that they are under 80 steps.
    batch_count = len(features) / BATCH_SIZE
    epochs = min(steps / batch_count, max(3, min(80 / batch_count, 10)))
    network = _fit_scale_and_floor(network, features, targets[:, 0])
    return train_network(
        network, features, targets, rng, epochs, 1, 1e-3, decay=3.0, progress=progress
    )


def _fit_scale_and_floor(network: Network, features: np.ndarray, log_d2min: np.ndarray) -> Network:
    """Return `network` with D²min mapped to a D²min + b, where a and b are fitted to `log_d2min`.

    Another lag or flow rate mostly scales D²min, and errors of position put a floor under it.
    Small steps would be slow to follow either.
    """
    known = np.isfinite(log_d2min)
    predictions, log_d2min = (
        network(features)[known, 0].astype(float),
        log_d2min[known].astype(float),
    )
    shift = np.mean(log_d2min - predictions)
    log_d2min -= shift
    fit = least_squares(
        lambda p: _add_log10(predictions + p[0], p[1]) - log_d2min, [0, np.quantile(log_d2min, 0.1)]
    )
    if 2 * fit.cost >= (1 - _MIN_FLOOR_GAIN) * np.sum((log_d2min - predictions) ** 2):
        return network.transform_outputs(np.eye(2), [shift, 0])
    floored = _add_floor_layer(network.transform_outputs(np.eye(2), [fit.x[0], 0]), fit.x[1])
    return floored.transform_outputs(np.eye(2), [shift, 0])


def _add_floor_layer(network: Network, floor: float) -> Network:
    """Append a ReLU layer that bounds the first output softly at `floor`, and passes the other."""
    knots = floor + _KNOT_OFFSETS
    heights, count = _add_log10(knots, floor), len(knots)
    slopes = np.r_[0, np.diff(heights) / np.diff(knots), 1]
    expanded = network.transform_outputs(
        [[1] * count + [0, 0], [0] * count + [1, -1]], np.r_[-knots, 0, 0]
    )
    last = np.zeros((count + 2, 2), np.float32)
    last[:count, 0], last[count:, 1] = np.diff(slopes), (1, -1)
    bias = np.array([heights[0], 0], np.float32)
    return replace(expanded, weights=(*expanded.weights, last), biases=(*expanded.biases, bias))


def _add_log10(first: np.ndarray, second: float) -> np.ndarray:
    """log10(10^first + 10^second)"""
    return np.logaddexp(first * np.log(10), second * np.log(10)) / np.log(10)


def calibrate_network(
    network: Network, examples: Sequence[TrainingExample], refit_d2min: bool
) -> tuple[Network, tuple[float, ...]]:
    """Return `network` with Platt-scaled logits, and the event threshold at each lag."""
    outputs = np.concatenate([network(example.features) for example in examples])
    targets = np.concatenate([example.targets for example in examples])
    lag_count = outputs.shape[1] // 2
    lines = np.array([[1.0, 0.0]] * 2 * lag_count)  # slope and intercept of each output
    thresholds = []
    for lag_index, event_index in enumerate(range(lag_count, 2 * lag_count)):
        if refit_d2min:
            gram = linear.compute_gram_matrix(outputs[:, [lag_index]], targets[:, [lag_index]])
            lines[lag_index] = linear.fit_least_squares(gram, 1).T
        lines[event_index] = linear.fit_logistic(outputs[:, [event_index]], targets[:, event_index])
        probabilities = expit(np.polyval(lines[event_index], outputs[:, event_index]))
        thresholds.append(select_threshold(probabilities, targets[:, event_index]))
    return network.transform_outputs(np.diag(lines[:, 0]), lines[:, 1]), tuple(thresholds)
