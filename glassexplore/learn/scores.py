"""Scores along the last axis: arrays of (frames, particles) give one score for each frame.

Particles whose truth or prediction is NaN are left out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_ROUND_OFF_EPSILONS = 4  # machine epsilons that a short computation may accumulate


def pearson(prediction: ArrayLike, truth: ArrayLike) -> np.ndarray:
    """The Pearson correlation coefficient of `prediction` and `truth`, along the last axis.

    Arrays of shape (frames, particles) give one score for each frame.

    Units: none; the score lies between -1 and 1.

    Limits: entries that are NaN on either side are left out. The score is NaN where either side is
    constant but for round-off.

    >>> print(gx.pearson([1, 2, 3, np.nan], [2, 4, 5, 1]).round(3))
    0.982
    """
    return _correlate(*_center_arrays(prediction, truth))


def residual_pearson(prediction: ArrayLike, truth: ArrayLike, baseline: ArrayLike) -> np.ndarray:
    """The partial correlation of prediction and truth, given the `baseline` prediction.

    Each is fitted by a straight line in the baseline, and the residuals are correlated. A
    prediction that is constant, or only rescales the baseline, scores 0. With a constant baseline
    this is `gx.pearson`.

    Units: none; the score lies between -1 and 1.

    Limits: NaN where the baseline leaves nothing of the truth to predict.

    >>> baseline = np.arange(4.0)
    >>> print(gx.residual_pearson(2 * baseline, [0, 2, 1, 3], baseline))
    0.0
    """
    y_pred, y_true, y_baseline = _center_arrays(prediction, truth, baseline)
    y_pred, y_true = y_pred.regress_out(y_baseline), y_true.regress_out(y_baseline)
    return np.where(y_true.varies & ~y_pred.varies, 0.0, _correlate(y_pred, y_true))[()]


def compute_event_scores(predicted: ArrayLike, truth: ArrayLike) -> dict[str, np.ndarray]:
    """Return accuracy, precision, recall and F1 of 0/1 labels; 0 where a denominator is 0."""
    y_pred, y_true = np.broadcast_arrays(predicted, truth)
    is_known = np.isfinite(y_pred) & np.isfinite(y_true)
    y_pred, y_true = (y_pred == 1) & is_known, (y_true == 1) & is_known
    true_positives, predicted_positives, events = (
        (y_pred & y_true).sum(-1),
        y_pred.sum(-1),
        y_true.sum(-1),
    )
    return {
        "accuracy": ((y_pred == y_true) & is_known).sum(-1) / np.maximum(is_known.sum(-1), 1),
        "precision": true_positives / np.maximum(predicted_positives, 1),
        "recall": true_positives / np.maximum(events, 1),
        "f1": 2 * true_positives / np.maximum(predicted_positives + events, 1),
    }


def compute_ranking_scores(probabilities: ArrayLike, truth: ArrayLike) -> dict[str, np.ndarray]:
    """Return `auc` and `average_precision` of `probabilities`, of which only the order matters.

    Random ranks score 0.5 and the event rate. Both are NaN unless `truth` has both 0 and 1.
    """
    from sklearn.metrics import average_precision_score, roc_auc_score  # slow to import

    y_pred, y_true = np.broadcast_arrays(np.asarray(probabilities, float), np.asarray(truth, float))
    auc, precision = np.full(y_pred.shape[:-1], np.nan), np.full(y_pred.shape[:-1], np.nan)
    for frame in np.ndindex(auc.shape):
        is_known = np.isfinite(y_pred[frame]) & np.isfinite(y_true[frame])
        events = y_true[frame][is_known] == 1
        if events.any() and not events.all():
            auc[frame] = roc_auc_score(events, y_pred[frame][is_known])
            precision[frame] = average_precision_score(events, y_pred[frame][is_known])
    return {"auc": auc[()], "average_precision": precision[()]}


def average_scores(scores: np.ndarray) -> float:
    """Return the mean of the finite `scores`, or NaN if there are none."""
    is_known = scores[np.isfinite(scores)]
    return float(is_known.mean()) if is_known.size else np.nan


class _CenteredValues(NamedTuple):
    """Values minus their mean, and the norm that round-off alone could give them."""

    values: np.ndarray
    round_off: np.ndarray

    @property
    def norm(self) -> np.ndarray:
        return np.linalg.norm(self.values, axis=-1)

    @property
    def varies(self) -> np.ndarray:
        return self.norm > self.round_off

    def regress_out(self, other: _CenteredValues) -> _CenteredValues:
        """Return the residuals of a least-squares line in `other`."""
        slope = (self.values * other.values).sum(-1) / np.where(other.varies, other.norm**2, np.inf)
        return _CenteredValues(
            self.values - slope[..., None] * other.values,
            self.round_off + np.abs(slope) * other.round_off,
        )


def _center_arrays(*arrays: ArrayLike) -> list[_CenteredValues]:
    stacked = np.array(np.broadcast_arrays(*arrays), float)
    is_known = np.isfinite(stacked).all(axis=0)
    stacked = np.where(is_known, stacked, 0)
    # Models compute in float32, and their results keep that precision when cast to float64.
    with np.errstate(over="ignore"):
        is_float32 = (stacked == stacked.astype(np.float32)).all(-1)
    epsilon = np.where(is_float32, np.finfo(np.float32).eps, np.finfo(float).eps)
    round_off = _ROUND_OFF_EPSILONS * epsilon * np.linalg.norm(stacked, axis=-1)
    means = stacked.sum(-1, keepdims=True) / np.maximum(is_known.sum(-1, keepdims=True), 1)
    return list(
        map(_CenteredValues, np.where(is_known, stacked - means, 0), round_off, strict=True)
    )


def _correlate(first: _CenteredValues, second: _CenteredValues) -> np.ndarray:
    return (first.values * second.values).sum(-1) / np.where(
        first.varies & second.varies, first.norm * second.norm, np.nan
    )
