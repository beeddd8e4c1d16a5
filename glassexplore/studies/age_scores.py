"""Cross-validation folds and confusion-matrix scores of the age models."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.learn.evaluation.splits import split_at_random, split_by_run
from glassexplore.settings.age import AGE_CLASSES
from glassexplore.support.errors import InputError

SPLITS = ("by run", "random")  # the second is the paper's

_RANDOM_TEST_FRACTION = 0.3


def iter_folds(
    frames: pd.DataFrame, split: str, max_folds: int = 6
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Return an iterator of (training, test) subsets of `frames`.

    `split="by run"` holds out every run once, in at most `max_folds` folds. "random" is one 70:30
    split of the frames, which puts neighbouring frames of one run on both sides.
    """
    if split not in SPLITS:
        raise InputError(f"split must be one of {SPLITS}, got {split!r}.")
    if split == "random":
        splits = [split_at_random(len(frames), _RANDOM_TEST_FRACTION)]
    elif (run_count := frames.groupby("condition").run.nunique().min()) < 2:
        raise InputError(
            f"split='by run' needs at least two runs of each condition, got {run_count}."
        )
    else:
        splits = split_by_run(frames.run, max_folds)
    return ((frames[train], frames[test]) for train, test in splits)


def count_predictions(test: pd.DataFrame, estimates: pd.DataFrame) -> xr.Dataset:
    """Score the `estimates` of the frames `test`, by condition and run.

    `confusion` (true, predicted) counts frames. The other variables are the mean errors of the
    continuous estimates on classes 1 to 4.
    """
    classes = np.arange(len(AGE_CLASSES))
    keys = [test.condition, test.run]
    counts = pd.Series(1, test.index).groupby(
        [*keys, test.age_class.rename("true"), estimates.age_class.rename("predicted")]
    )
    errors = pd.DataFrame(
        {
            "squared_error": (estimates.log_age - test.log_age) ** 2,
            "covered": test.log_age.between(estimates.low, estimates.high),
            "width": estimates.high - estimates.low,
            "t_quench_squared_error": (estimates.t_quench - test.t_quench) ** 2,
        }
    )
    result = errors[test.age_class > 0].groupby(keys).mean().to_xarray()
    confusion = counts.sum().to_xarray().reindex(true=classes, predicted=classes)
    return xr.merge([result, confusion.fillna(0).rename("confusion")], join="outer")


def merge_scores(parts: list[xr.Dataset]) -> xr.Dataset:
    """Merge results of `count_predictions` that cover different runs or conditions."""
    masked_parts = [
        part.assign(confusion=part.confusion.where(part.confusion.sum(["true", "predicted"]) > 0))
        for part in parts
    ]
    return xr.merge(masked_parts, join="outer", compat="no_conflicts")


def accuracy(scores: xr.Dataset, with_liquid: bool = False) -> xr.DataArray:
    """Return the accuracy of each run in `scores`, which is the paper's micro-averaged F1.

    Class 0 counts only if `with_liquid`. Without it, random guessing gives 0.25.
    """
    confusion = scores.confusion.sel(true=slice(0 if with_liquid else 1, None))
    correct = confusion.where(confusion.true == confusion.predicted)
    return _divide_or_nan(correct.sum(["true", "predicted"]), confusion.sum(["true", "predicted"]))


def compute_class_f1(scores: xr.Dataset) -> xr.DataArray:
    """Return the F1 score by run and `true` class."""
    confusion = scores.confusion
    correct = confusion.where(confusion.true == confusion.predicted).sum("predicted")
    predicted_counts = confusion.sum("true").rename(predicted="true")
    return _divide_or_nan(2 * correct, confusion.sum("predicted") + predicted_counts)


def compute_class_bias(scores: xr.Dataset) -> xr.DataArray:
    """Return, by run, the mean of the predicted minus the true class over classes 1 to 4."""
    confusion = scores.confusion.sel(true=slice(1, None))
    excess = confusion * (confusion.predicted - confusion.true)
    return _divide_or_nan(excess.sum(["true", "predicted"]), confusion.sum(["true", "predicted"]))


def _divide_or_nan(numerator: xr.DataArray, denominator: xr.DataArray) -> xr.DataArray:
    return numerator / denominator.where(denominator > 0)
