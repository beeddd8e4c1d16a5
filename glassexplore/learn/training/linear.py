"""Least squares and logistic regression for a million rows of collinear float32 features.

Both give (features + 1, ...) weights, the intercept last.
"""

import numpy as np
from scipy import linalg
from scipy.special import expit

_ROWS_PER_CHUNK = 8192


def compute_gram_matrix(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The float64 Gram matrix of (features, 1, targets), without rows whose target is NaN.

    Those of several sets of rows add up, so folds and subsets of features cost nothing more.
    """
    total = np.zeros((features.shape[1] + 1 + targets.shape[1],) * 2)
    for first in range(0, len(features), _ROWS_PER_CHUNK):
        x, y = features[first : first + _ROWS_PER_CHUNK], targets[first : first + _ROWS_PER_CHUNK]
        rows = np.hstack([x, np.ones((len(x), 1)), y])
        rows[np.isnan(y).any(axis=1)] = 0
        total += rows.T @ rows
    return total


def fit_least_squares(gram: np.ndarray, features: int, alpha: float = 0.0) -> np.ndarray:
    """Solve ridge regression from `gram`, whose first `features` columns are standardized."""
    penalty = np.diag(np.append(np.full(features, alpha), 0.0))
    size = features + 1
    # Directions that float32 features cannot resolve are left out.
    return linalg.pinvh(gram[:size, :size] + penalty, rtol=1e-12) @ gram[:size, size:]


def fit_logistic(
    features: np.ndarray,
    labels: np.ndarray,
    event_weight: float = 1.0,
    alpha: float = 0.01,
    start: np.ndarray | None = None,
    iterations: int = 30,
) -> np.ndarray:
    """Logistic regression on standardised features and 0/1 labels (NaN is unknown), by Newton.

    The gradient is exact. The Hessian is estimated from the rows that weigh most in it, which
    changes the way to the minimum but not the minimum.
    """
    rng, events = np.random.default_rng(0), (labels == 1).astype(np.float32)
    sample_weights = np.where(np.isnan(labels), 0, 1 + (event_weight - 1) * events).astype(
        np.float32
    )
    hessian_row_count = np.clip(len(features) // 20, 2_500, 16_000)
    norms = np.einsum("ij,ij->i", features, features) + 1

    def compute_logits(weights: np.ndarray) -> np.ndarray:
        return features @ weights[:-1].astype(features.dtype) + np.float32(weights[-1])

    def compute_loss(logits: np.ndarray, weights: np.ndarray) -> float:
        losses = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits))) - events * logits
        return float(np.sum(sample_weights * losses, dtype=float) + alpha / 2 * weights @ weights)

    weights = np.zeros(features.shape[1] + 1)
    weights[-1] = np.log((sample_weights @ events + 0.5) / (sample_weights @ (1 - events) + 0.5))
    weights = weights if start is None else start.astype(float)
    logits = compute_logits(weights)
    loss = compute_loss(logits, weights)
    for _ in range(iterations):
        probabilities = expit(logits.clip(-30, 30))
        errors, curvatures = (
            sample_weights * (probabilities - events),
            sample_weights * probabilities * (1 - probabilities),
        )
        gradient = np.append(errors @ features, errors.sum(dtype=float)) + alpha * weights
        inclusion_probabilities = curvatures * norms
        inclusion_probabilities = np.minimum(
            inclusion_probabilities * (hessian_row_count / (inclusion_probabilities.sum() + 1e-30)),
            1,
        )
        indices = np.flatnonzero(
            rng.random(len(inclusion_probabilities), np.float32) < inclusion_probabilities
        )
        rows = np.hstack([features[indices], np.ones((len(indices), 1))])
        rows *= np.sqrt(curvatures[indices] / inclusion_probabilities[indices])[:, None]
        step = np.linalg.solve(rows.T @ rows + alpha * np.eye(len(weights)), gradient)
        change, previous_loss = compute_logits(step), loss
        for length in 0.5 ** np.arange(12, dtype=np.float32):
            if (trial := compute_loss(logits - length * change, weights - length * step)) < loss:
                logits, weights, loss = logits - length * change, weights - length * step, trial
                break
        if previous_loss - loss < 1e-4 * loss:
            break
    return weights
