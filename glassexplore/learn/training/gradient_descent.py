"""Train a Network with Adam on regression and 0/1 targets at once.

scikit-learn's perceptrons take one kind of target and no missing values, and cannot resume
from plain arrays.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import expit

from glassexplore.learn.training.network import Network
from glassexplore.support.progress import Progress, ignore_progress

# In standard deviations. An almost empty radial bin would otherwise reach thousands on a new frame.
OUTLIER_LIMIT = 25.0
_EVENT_LOSS_WEIGHT = 5  # events are rare, so the regression would otherwise dominate the loss
BATCH_SIZE = 512
_MAX_SCALING_ROWS = 50_000  # from which the mean and scale of the features are taken


def initialize_network(
    features: np.ndarray, hidden: tuple[int, ...], offsets: np.ndarray, rng: np.random.Generator
) -> Network:
    """Return a float32 network, standardized to `features`, that predicts about `offsets`."""
    sample = features[:: 1 + len(features) // _MAX_SCALING_ROWS].astype(float)
    mean, std = sample.mean(axis=0), sample.std(axis=0)
    sizes = (features.shape[1], *hidden, len(offsets))
    weights = [rng.normal(0, shape[0] ** -0.5, shape) for shape in pairwise(sizes)]
    weights[-1] *= 0.1
    biases = [*map(np.zeros, hidden), offsets]
    return Network(
        mean.astype(np.float32),
        # scale=inf standardizes a feature to 0 if it varies only by round-off in training.
        np.where(std > 1e-9 + 3e-7 * np.abs(mean), std, np.inf).astype(np.float32),
        tuple(layer.astype(np.float32) for layer in weights),
        tuple(layer.astype(np.float32) for layer in biases),
        limit=OUTLIER_LIMIT,
    )


def train_network(
    network: Network,
    features: np.ndarray,
    targets: np.ndarray,
    rng: np.random.Generator,
    epochs: float,
    events: int = 0,
    learning_rate: float = 3e-3,
    batch_size: int = BATCH_SIZE,
    decay: float = 0.2,
    progress: Progress = ignore_progress,
) -> Network:
    """Return `network` trained on the (samples, outputs) `targets`, in which NaN is unknown.

    The loss is the squared error, but the cross-entropy for the last `events` outputs, which are
    logits. The rate rises briefly and then falls to zero; `decay` pulls the weights towards zero.
    """
    # From an array in column order, taking a batch would copy all of it.
    features, targets = np.ascontiguousarray(features), np.ascontiguousarray(targets)
    parameters = [*network.weights, *network.biases]
    values = np.concatenate([part.ravel() for part in parameters]).astype(np.float32)
    gradient, momentum, second_moment = np.zeros((3, len(values)), np.float32)
    ends, depth = np.cumsum([part.size for part in parameters]), len(network.weights)

    def split_layers(flat: np.ndarray) -> tuple[tuple[np.ndarray, ...], ...]:
        views = [
            v.reshape(p.shape) for v, p in zip(np.split(flat, ends[:-1]), parameters, strict=True)
        ]
        return tuple(views[:depth]), tuple(views[depth:])

    (weights, biases), (weight_gradients, bias_gradients) = (
        split_layers(values),
        split_layers(gradient),
    )
    network = replace(network, weights=weights, biases=biases)
    regression_count, batch_size = targets.shape[1] - events, min(batch_size, len(features))
    per_epoch = len(features) // batch_size
    steps = math.ceil(epochs * per_epoch)
    for step in range(steps):
        if step % per_epoch == 0:
            order = rng.permutation(len(features))
        rows = order[step % per_epoch * batch_size :][:batch_size]
        layers = [network.standardize(features.take(rows, axis=0))]
        for layer in range(depth):
            sums = layers[-1] @ weights[layer]
            sums += biases[layer]
            layers.append(np.maximum(sums, 0, out=sums) if layer < depth - 1 else sums)
        error = layers.pop()
        error[:, regression_count:] = expit(error[:, regression_count:])
        error -= targets.take(rows, axis=0)
        error[:, regression_count:] *= _EVENT_LOSS_WEIGHT
        error = np.where(np.isnan(error), 0, error / batch_size)
        for layer in reversed(range(depth)):
            np.matmul(layers[layer].T, error, out=weight_gradients[layer])
            error.sum(axis=0, out=bias_gradients[layer])
            if layer:
                error = error @ weights[layer].T
                error *= layers[layer] > 0
        # The tiny terms keep the averages of dead units clear of slow subnormal numbers.
        momentum += 0.1 * (gradient - momentum) + 1e-30
        second_moment += 0.01 * (gradient * gradient - second_moment) + 1e-30
        rate = learning_rate * min((step + 1) / (0.03 * steps + 5), 1 - step / steps)
        values[: ends[depth - 1]] *= 1 - rate * decay
        values -= (
            rate * math.sqrt(1 - 0.99 ** (step + 1)) * momentum / (np.sqrt(second_moment) + 1e-8)
        )
        if step % 50 == 0:
            progress(step / steps, "Training")
    return network
