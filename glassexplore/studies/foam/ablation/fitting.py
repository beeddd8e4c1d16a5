"""The foam paper's models, fitted to tables of (frames, N, M) standardised features."""

import numpy as np

from glassexplore.learn.plasticity.fitting import EVENT_WEIGHT
from glassexplore.learn.training import linear
from glassexplore.learn.training.gradient_descent import initialize_network, train_network
from glassexplore.learn.training.network import Network


def flatten_frames(table: np.ndarray) -> np.ndarray:
    """Return a (frames × N, M) view of the (frames, N, M) `table`."""
    return table.reshape(-1, table.shape[-1])


def fit_linear(table: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the (M + 1, outputs) least-squares weights for (frames, outputs, N) `targets`."""
    gram = linear.compute_gram_matrix(flatten_frames(table), flatten_frames(targets.swapaxes(1, 2)))
    return linear.fit_least_squares(gram, table.shape[-1])


def fit_logistic(
    table: np.ndarray, events: np.ndarray, start: np.ndarray | None = None
) -> np.ndarray:
    """Return the (M + 1,) weights of the log odds of (frames, N) `events`."""
    return linear.fit_logistic(flatten_frames(table), events.ravel(), EVENT_WEIGHT, start=start)


def apply_linear(weights: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Return the (frames, outputs, N) predictions of (M + 1, outputs) `weights`."""
    weights = weights.astype(np.float32)
    return (table @ weights[:-1] + weights[-1]).swapaxes(1, 2)


def fit_perceptron(table: np.ndarray, log_d2min: np.ndarray, hidden: tuple[int, ...]) -> Network:
    """Fit (frames, N) `log_d2min`, for 2 epochs on a large `table` and up to 10 on a small one."""
    rng, inputs = np.random.default_rng(0), flatten_frames(table)
    network = initialize_network(inputs, hidden, np.array([np.nanmean(log_d2min)]), rng)
    epochs = np.clip(300 / len(table), 2, 10)
    return train_network(
        network, inputs, log_d2min.reshape(-1, 1), rng, epochs, batch_size=256, decay=0.02
    )
