"""Fit a scikit-learn estimator so that its internal validation splits keep replicas together."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

import numpy as np

from glassexplore.learn.evaluation.splits import split_by_run
from glassexplore.support.errors import InputError

_DEFAULT_FOLDS = 5  # scikit-learn's, for cv=None
_AUTO_EARLY_STOPPING_ROWS = 10_000  # above this, early_stopping="auto" is on


def fit_estimator(
    estimator: Any, rows: np.ndarray, truth: np.ndarray, groups: np.ndarray | None, seed: int
) -> Any:
    """Fit and return `estimator`, which may be modified. `groups` is each row's replica group.

    With `groups=None` this is `estimator.fit`. Otherwise the estimator, or each step of a
    pipeline, holds out whole groups for cross-validation and early stopping. Where early stopping
    cannot do so, it is turned off.
    """
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if groups is None:
        return estimator.fit(rows, truth)
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps[:-1]:
            _set_group_folds(step, rows, truth, groups)
        if len(estimator) > 1:
            rows = estimator[:-1].fit_transform(rows, truth)
        name, last = estimator.steps[-1]
        estimator.steps[-1] = name, fit_estimator(last, rows, truth, groups, seed)
        return estimator
    _set_group_folds(estimator, rows, truth, groups)
    if _has_early_stopping(estimator, len(rows)) and len(np.unique(groups)) > 1:
        ((train, held_out),) = split_by_run(groups, None, estimator.validation_fraction, seed)
        training, validation = (rows[train], truth[train]), (rows[held_out], truth[held_out])
        if _has_all_classes(estimator, truth[train], truth):
            if has_fit_parameter(estimator, "X_val"):
                estimator.set_params(early_stopping=True)
                return estimator.fit(*training, X_val=validation[0], y_val=validation[1])
            if hasattr(_disable_early_stopping(estimator), "partial_fit"):
                return _fit_by_epoch(estimator, training, validation)
    return _disable_early_stopping(estimator).fit(rows, truth)


def _set_group_folds(
    estimator: Any, rows: np.ndarray, truth: np.ndarray, groups: np.ndarray
) -> None:
    """Replace `estimator.cv`, unless it is absent, a list of splits or "prefit", by group folds."""
    if not hasattr(estimator, "cv") or isinstance(cv := estimator.cv, Iterable):
        return
    distinct_groups, ranks = np.unique(groups, return_inverse=True)
    if len(distinct_groups) < 2:
        raise InputError(
            f"estimator={type(estimator).__name__} cross-validates, but all its training runs "
            "are replicas of each other. Pass more independent runs, or an estimator without cv."
        )
    is_splitter = hasattr(cv, "split")
    if is_splitter and "groups" in cv.get_metadata_routing().split.requests:
        estimator.set_params(cv=list(cv.split(rows, truth, groups)))
        return
    fold_count = cv.get_n_splits(rows, truth) if is_splitter else cv
    if not isinstance(fold_count, int) or fold_count < 2:
        fold_count = _DEFAULT_FOLDS
    splits = split_by_run(ranks, fold_count)
    estimator.set_params(cv=[tuple(map(np.flatnonzero, split)) for split in splits])


def _has_early_stopping(estimator: Any, row_count: int) -> bool:
    """Whether `fit` would hold out a random `validation_fraction` of the rows."""
    setting = getattr(estimator, "early_stopping", False)
    enabled = row_count > _AUTO_EARLY_STOPPING_ROWS if setting == "auto" else setting
    return bool(enabled and getattr(estimator, "validation_fraction", None))


def _has_all_classes(estimator: Any, subset: np.ndarray, truth: np.ndarray) -> bool:
    from sklearn.base import is_classifier

    return not is_classifier(estimator) or bool(np.isin(truth, subset).all())


def _disable_early_stopping(estimator: Any) -> Any:
    """Turn off early stopping in `estimator` and the estimators nested in it, and return it."""
    for part in (estimator, *estimator.get_params().values()):
        if not getattr(part, "validation_fraction", None):
            continue
        if hasattr(part, "early_stopping"):
            part.set_params(early_stopping=False)
        else:  # GradientBoosting
            part.set_params(n_iter_no_change=None)
    return estimator


def _fit_by_epoch(
    estimator: Any,
    training: tuple[np.ndarray, np.ndarray],
    validation: tuple[np.ndarray, np.ndarray],
) -> Any:
    """Early stopping by `partial_fit`: a copy of `estimator` at its best `validation` score."""
    from sklearn.base import is_classifier

    options = {"classes": np.unique(training[1])} if is_classifier(estimator) else {}
    best, best_score, stalled_epochs = estimator, -np.inf, 0
    for _ in range(estimator.max_iter):
        score = estimator.partial_fit(*training, **options).score(*validation)
        stalled_epochs = 0 if score > best_score + (estimator.tol or 0) else stalled_epochs + 1
        if score > best_score:
            best, best_score = deepcopy(estimator), score
        if stalled_epochs > estimator.n_iter_no_change:
            break
    return best
