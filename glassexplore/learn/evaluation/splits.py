"""Split samples into training and test sets. Each split is two boolean masks."""

import numpy as np
from numpy.typing import ArrayLike

from glassexplore.support.errors import InputError

Split = tuple[np.ndarray, np.ndarray]  # train, test


def split_by_run(
    runs: ArrayLike, folds: int | None = None, test_share: float = 0.2, seed: int = 0
) -> list[Split]:
    """Hold out whole runs. `runs` numbers the run of each sample.

    With `folds`, every run is held out once: run k in the fold k % `folds`, and empty folds are
    left out. Without, there is one split, which holds out `test_share` of the runs at random.
    """
    run_indices = np.asarray(runs)
    distinct_runs = np.unique(run_indices)
    if len(distinct_runs) < 2:
        raise InputError("Splitting by run needs at least two runs. Split one run by time.")
    if folds is None:
        test_count = min(max(1, round(test_share * len(distinct_runs))), len(distinct_runs) - 1)
        tests = [
            np.isin(
                run_indices, np.random.default_rng(seed).permutation(distinct_runs)[:test_count]
            )
        ]
    else:
        tests = [run_indices % folds == fold for fold in np.unique(distinct_runs % folds)]
    if len(tests) == 1 and folds is not None:
        raise InputError(f"All these runs fall in one of {folds} folds. Choose another number.")
    return [(~test, test) for test in tests]


def split_by_time(
    times: ArrayLike, gap: float, folds: int | None = None, test_share: float = 0.2
) -> list[Split]:
    """Hold out intervals of `times`, and train on the samples more than `gap` away from them.

    With `folds`, each of that many blocks is held out in turn. Without, there is one split, which
    holds out the last `test_share`.
    """
    sample_times = np.asarray(times, float)
    distinct = np.unique(sample_times)
    if folds is None:
        tests = [sample_times >= distinct[-max(1, round(test_share * len(distinct)))]]
    elif folds <= len(distinct):
        tests = [assign_blocks(sample_times, folds) == fold for fold in range(folds)]
    else:
        raise InputError(f"{len(distinct)} different times are too few for {folds} folds.")
    splits = [
        (
            (sample_times < sample_times[test].min() - gap)
            | (sample_times > sample_times[test].max() + gap),
            test,
        )
        for test in tests
    ]
    if not all(train.any() for train, _ in splits):
        raise InputError(
            f"No frame lies more than {gap:.3g} away from the test frames. "
            "Use a longer run, a shorter lag or several runs."
        )
    return splits


def split_at_random(samples: int, test_share: float, seed: int = 0) -> Split:
    """Split at random, only to compare with a paper: adjacent frames leak across the split."""
    # The legacy generator, as in scikit-learn and pandas, gives the same split in every version.
    test = np.zeros(samples, bool)
    test[np.random.RandomState(seed).permutation(samples)[: round(test_share * samples)]] = True
    return ~test, test


def assign_blocks(times: ArrayLike, count: int) -> np.ndarray:
    """Return each sample's index among up to `count` consecutive, equal blocks of `times`."""
    distinct, ranks = np.unique(np.asarray(times), return_inverse=True)
    return ranks * min(count, len(distinct)) // len(distinct)


def assign_separated_blocks(times: ArrayLike, gap: float, count: int) -> np.ndarray:
    """Return each sample's index among `count` blocks over `gap` apart, or -1 between blocks.

    There are fewer blocks if `times` does not allow `count`.
    """
    distinct, ranks = np.unique(np.asarray(times, float), return_inverse=True)
    # For each time, the index of the first one that is more than `gap` later.
    next_allowed = np.searchsorted(distinct, distinct + gap, side="right")
    skipped = int(np.median(next_allowed - np.arange(len(distinct)))) - 1
    count = max(1, min(count, (len(distinct) + skipped) // (1 + skipped)))
    labels, start = np.full(len(distinct), -1), 0
    for block in range(count):
        if start < len(distinct):
            remaining_blocks = count - block
            stop = start + max(
                1, (len(distinct) - start - skipped * (remaining_blocks - 1)) // remaining_blocks
            )
            labels[start:stop], start = block, next_allowed[stop - 1]
    return labels[ranks]
