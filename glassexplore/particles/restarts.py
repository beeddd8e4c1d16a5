"""Selection of frames when time stamps repeat or decrease, as after a restart."""

from collections.abc import Callable, Collection

import numpy as np

_INTERVAL_TOLERANCE = 0.01  # relative
_MIN_CONSTANT_SHARE = 0.7  # of the intervals, for them to count as constant
_MIN_EQUAL_SHARE = 0.9  # of the positions, for two frames to count as the same
_MAX_COMPARED_FRAMES = 3  # repeated frames that are loaded to compare their positions
# The minimum mean number of frames per file, per restart and per reset of the stamps.
_MIN_FRAMES_PER_JOB, _MIN_FRAMES_PER_RESTART, _MIN_FRAMES_PER_RESET = 2, 5, 3


def select_chronological_frames(
    stamps: np.ndarray,
    load_positions: Callable[[int], np.ndarray],
    file_starts: Collection[int] = (0,),
) -> np.ndarray | None:
    """Return the indices of the frames that form one run; None if `stamps` are not times.

    A restart's frames replace the earlier frames from its first stamp on. Stamps that fluctuate,
    like the iteration counts of a quasistatic run, are not times. Stamps that reset, run backwards
    or are shuffled are ambiguous: all indices are returned, with the stamps still out of order.

    `load_positions(k)` returns the positions of frame k, and `file_starts` are the indices of the
    frames that begin a file.
    """
    gaps, all_indices = np.diff(stamps), np.arange(len(stamps))
    nonincreasing, decreasing = np.flatnonzero(gaps <= 0) + 1, np.flatnonzero(gaps < 0) + 1
    if not len(nonincreasing):
        return all_indices
    if not gaps.any():
        return None
    later_minimum = np.append(np.minimum.accumulate(stamps[::-1])[-2::-1], np.inf)
    kept = np.flatnonzero(stamps < later_minimum)
    distinct, first_indices, inverse = np.unique(stamps, return_index=True, return_inverse=True)
    originals = first_indices[inverse[nonincreasing]]
    is_repeated = originals < nonincreasing
    resets = decreasing[stamps[decreasing] <= stamps[0]]
    pairs = list(zip(originals.tolist(), nonincreasing.tolist(), strict=True))[
        :_MAX_COMPARED_FRAMES
    ]
    if len(resets) and stamps[-1] <= stamps[: resets[0]].max():  # replicas share only their start
        pairs.append((1, min(resets[0] + 1, len(stamps) - 1)))
    if is_repeated.all() and all(
        _has_same_positions(load_positions(old), load_positions(new)) for old, new in pairs
    ):
        return kept
    if len(distinct) == len(stamps) and np.allclose(
        np.diff(distinct, 2), 0, atol=1e-6 * np.ptp(stamps)
    ):
        return all_indices
    has_long_files = _MIN_FRAMES_PER_JOB * len(file_starts) <= len(stamps)
    is_job_boundary = has_long_files and set(nonincreasing) <= set(file_starts)
    is_resumed = is_repeated | (np.append(gaps, 0)[nonincreasing] > 0)
    is_rare = is_repeated.all() and _MIN_FRAMES_PER_RESTART * len(nonincreasing) <= len(stamps)
    if not (
        is_job_boundary or is_rare or (has_constant_interval(gaps[gaps > 0]) and is_resumed.all())
    ):
        return None
    if len(resets):
        has_long_segments = _MIN_FRAMES_PER_RESET * (len(decreasing) + 1) <= len(stamps)
        return all_indices if is_job_boundary or has_long_segments else None
    return kept if is_job_boundary or len(decreasing) < 2 or 2 * len(kept) >= len(stamps) else None


def has_constant_interval(gaps: np.ndarray) -> bool:
    """Return whether there are two or more `gaps`, and most are equal and nonzero."""
    median_gap = np.median(gaps) if len(gaps) > 1 else 0
    is_median = np.isclose(gaps, median_gap, rtol=_INTERVAL_TOLERANCE, atol=0)
    return bool(median_gap and is_median.mean() >= _MIN_CONSTANT_SHARE)


def _has_same_positions(positions: np.ndarray, other_positions: np.ndarray) -> bool:
    """Compare in any row order, allowing for the few particles that a restart wraps."""
    hashes = [
        (rows * np.pi ** np.arange(rows.shape[1])).sum(axis=1)
        for rows in (positions, other_positions)
    ]
    equal_count = int(np.isin(*hashes).sum())
    return len(positions) == len(other_positions) and equal_count >= _MIN_EQUAL_SHARE * len(
        positions
    )
