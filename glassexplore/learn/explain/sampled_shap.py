"""Estimate the SHAP values of any function by sampling permutations of its features."""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from glassexplore.learn.training.network import Network

# From a (samples, features) array to (samples,); with a Readout, to whatever that takes.
Predict = Callable[[np.ndarray], np.ndarray]
# From a model's (samples, outputs) to the one number to explain, such as the expected class.
Readout = Callable[[np.ndarray], np.ndarray]

_VALUES_PER_BATCH = 250_000  # stays in the cache


def iter_sampled_shap(
    model: Predict,
    readout: Readout,
    samples: np.ndarray,
    background: np.ndarray,
    seed: int,
    per_round: int,
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield successive estimates of the (samples, features) SHAP values, each with its base.

    Each round takes `per_round` more rows of `background`, and replaces their features by each
    sample's, one at a time, in a random order and its reverse. A Network `model` is much faster.
    """
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(background)
    # A small background is used whole in every round.
    per_round = len(shuffled) if len(shuffled) < 2 * per_round else per_round
    total, base_sum = np.zeros_like(samples), 0.0
    for path_count in count(1):
        start, order = shuffled[(path_count - 1) % len(shuffled)], rng.permutation(samples.shape[1])
        for direction in (order, order[::-1]):
            path = np.hstack([*_predict_along_path(model, readout, start, samples, direction)])
            total[:, direction] += np.diff(path, axis=0).T
        base_sum += float(path[0, 0])
        if path_count % per_round == 0:
            yield total / (2 * path_count), base_sum / path_count


def _predict_along_path(
    model: Predict, readout: Readout, start: np.ndarray, samples: np.ndarray, order: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield batches of (features + 1, samples) outputs as `start` turns into each sample."""
    step_count = len(order) + 1
    width = len(model.biases[0]) if isinstance(model, Network) else len(order)
    batch_size = max(1, _VALUES_PER_BATCH // (step_count * width), 16 * isinstance(model, Network))
    for first in range(0, len(samples), batch_size):
        batch = samples[first : first + batch_size]
        if isinstance(model, Network):
            # Changing one feature adds one row of weights to the first layer.
            origin = model.standardize(start)
            changes = (model.standardize(batch) - origin)[:, order].T
            layer = np.empty((step_count, len(batch), width), changes.dtype)
            layer[0] = origin @ model.weights[0] + model.biases[0]
            np.multiply(changes[:, :, None], model.weights[0][order, None], out=layer[1:])
            for step in range(1, step_count):
                layer[step] += layer[step - 1]
            outputs = model.apply_after_first_layer(layer.reshape(-1, width))
        else:
            changed = np.argsort(order) < np.arange(step_count)[:, None, None]
            outputs = model(np.where(changed, batch, start).reshape(-1, width))
        yield readout(outputs).reshape(step_count, -1).astype(float)
