import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassexplore.learn.evaluation.splits import (
    assign_separated_blocks,
    split_by_run,
    split_by_time,
)
from glassexplore.support.errors import InputError

RUNS = st.lists(st.integers(0, 6), min_size=2).filter(lambda runs: len(set(runs)) > 1)


@given(RUNS, st.floats(0, 1))
def test_no_run_is_on_both_sides(runs, share):
    train, test = (set(np.array(runs)[mask]) for mask in split_by_run(runs, None, share)[0])
    assert train and test and not train & test and train | test == set(runs)


def test_folds_hold_out_every_run_once():
    runs = np.repeat(np.arange(5), 2)
    test_runs = [np.unique(runs[test]).tolist() for _, test in split_by_run(runs, 3)]
    assert test_runs == [[0, 3], [1, 4], [2]]


def test_time_blocks_keep_their_gap():
    def list_times(splits):
        return [[np.flatnonzero(mask).tolist() for mask in split] for split in splits]

    assert list_times(split_by_time(np.arange(10), gap=2)) == [[[0, 1, 2, 3, 4, 5], [8, 9]]]
    assert list_times(split_by_time(np.arange(9), 1, folds=3))[1] == [[0, 1, 7, 8], [3, 4, 5]]
    with pytest.raises(InputError, match="longer run"):
        split_by_time(np.arange(10), gap=9)


@given(st.sets(st.integers(0, 60), min_size=1), st.integers(0, 8), st.integers(2, 6))
def test_blocks_are_further_apart_than_the_gap(times, gap, count):
    times = np.array(sorted(times))
    labels = assign_separated_blocks(times, gap, count)
    kept, blocks = times[labels >= 0], labels[labels >= 0]
    assert len(kept) and blocks.max() < count
    assert (np.diff(kept)[np.diff(blocks) != 0] > gap).all()
