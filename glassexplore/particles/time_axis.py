"""The time axis of a run: its lags, the frames that lie a lag apart, and what its times mean."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from glassexplore.particles.frame import Frame
from glassexplore.particles.time_grid import fit_grid, has_exact_intervals
from glassexplore.support.errors import InputError

LAG_TOLERANCE = 0.05  # relative difference up to which two inexact lags are equal
COUNT_UNITS = ("step", "frame")  # values of `Units.time` that count and do not measure time

_GAP_TOLERANCE = 0.25  # of the shortest interval, so that no time matches two frames
_ROUND_OFF = 1e-6  # of the shortest interval: the error of a time that is a long sum
_ALL_LAGS_BELOW = 200  # frames; longer lags are taken to two significant digits
_MAX_REPEATED_GAPS = 10  # bounds the number of lags
_LAG_DIGITS = 9
_MIN_UNIX_TIME = 1e9


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """Strictly increasing time stamps, and the times that they stand for.

    Stamps on a uniform grid, allowing for dropped frames, rounding and jitter, are snapped to it.
    All others, such as logarithmic blocks or a changing interval, are taken as written.
    """

    stamps: np.ndarray
    elapsed: np.ndarray  # since the first frame
    ticks: np.ndarray | None  # each frame's index on the grid; None without a grid
    interval: float | None  # of the grid
    stamp_error: float  # bound on the error of a difference of two stamps

    @classmethod
    def from_stamps(cls, stamps: ArrayLike) -> TimeAxis:
        times = np.asarray(stamps, float)
        elapsed, gaps = times - times[:1], np.diff(times)
        if not len(gaps):
            return cls(times, elapsed, None, None, 0.0)
        if not (np.isfinite(gaps) & (gaps > 0)).all():
            index = int(np.argmin(np.isfinite(gaps) & (gaps > 0)))
            raise InputError(
                "Times must be finite and increasing, got {} then {} at frame {}.".format(
                    *format_times(times[index : index + 2]), index + 1
                )
            )
        round_off = _get_float_error(times) + _ROUND_OFF * gaps.min()
        margin = 10 * round_off  # `round_lags` moves a lag by less
        if grid := fit_grid(elapsed, round_off):
            ticks, interval, error = grid
            return cls(times, ticks * interval, ticks, interval, error + margin)
        noise = 0 if has_exact_intervals(gaps, round_off) else _GAP_TOLERANCE * gaps.min()
        return cls(times, elapsed, None, None, float(noise + margin))

    def __len__(self) -> int:
        return len(self.stamps)

    @property
    def is_evenly_spaced(self) -> bool:
        """On a grid without dropped frames."""
        return len(self) < 2 or (self.ticks is not None and self.ticks[-1] == len(self) - 1)

    def get_lags(self, starts: ArrayLike, ends: ArrayLike) -> np.ndarray:
        """Return the time from each frame index in `starts` to the one in `ends`."""
        return self.round_lags(self.elapsed[np.asarray(ends)] - self.elapsed[np.asarray(starts)])

    def round_lags(self, lags: ArrayLike) -> np.ndarray:
        """Return `lags` without floating-point error, as table keys, keeping them distinct."""
        values = np.asarray(lags, float)
        if not values.size:
            return values
        distinct, inverse = np.unique(values, return_inverse=True)
        # A grid's interval is fitted to the whole run, so its short lags are more precise.
        shares = distinct / self.elapsed[-1] if self.interval else 1
        float_error = np.minimum(self._float_error, 2 * np.spacing(abs(self.stamps[0]) + distinct))
        precision = np.minimum(distinct * 10.0**-_LAG_DIGITS, 1e-4 * self._shortest_gap)
        precision = np.maximum(precision, float_error * shares)
        precision = np.clip(precision, np.finfo(float).tiny, 0.01 * self._shortest_gap)
        decimals = -np.floor(np.log10(precision) + 1).astype(int)
        rounded = np.array(list(map(round, distinct.tolist(), decimals.tolist(), strict=True)))
        return rounded[inverse]

    def list_lags(self) -> np.ndarray:
        """Return the lags at which a measure is reported, ascending. Some may have no frames.

        On a grid they are the multiples of its interval. Otherwise they are the times since the
        first frame and since the start of the first whole block, and the multiples of each
        interval that repeats.
        """
        if self.ticks is not None:
            return _list_lag_counts(self.ticks[-1]) * self.interval
        origins = {0, *self._block_starts[:1]}
        lags = [self.elapsed[self.list_ends(start)] - self.elapsed[start] for start in origins]
        lags += [_list_lag_counts(count) * gap for gap, count in self._find_repeated_gaps()]
        ordered = np.unique(np.concatenate(lags))
        return ordered[np.append(True, np.diff(ordered) > self._get_tolerance(ordered[1:]))]

    def list_ends(self, start: int) -> np.ndarray:
        """Return the indices of the later frames that the origin `start` is compared with."""
        if self.ticks is None:
            return start + _list_lag_counts(len(self) - 1 - start)
        counts = _list_lag_counts(self.ticks[-1] - self.ticks[start])
        ends = np.unique(self._find_nearest((self.ticks[start] + counts) * self.interval))
        return ends[ends > start]

    def select_origins(self, count: int) -> np.ndarray:
        """Return at most `count` frame indices, spread over the run.

        If few frames have the shortest lag, as in logarithmic blocks, those come first.
        """
        candidates = np.arange(len(self) - 1)
        is_regular = self.ticks is not None and np.median(np.diff(self.ticks)) == 1
        starts = candidates[:0] if is_regular else np.union1d(0, self._block_starts)
        others = np.setdiff1d(candidates, starts)
        return np.union1d(
            _select_evenly(starts, count), _select_evenly(others, count - len(starts))
        )

    def find_ends(self, starts: ArrayLike, lags: ArrayLike) -> np.ndarray:
        """Return the index of the frame `lags` after `starts`, or -1. The arguments broadcast."""
        targets = self.elapsed[np.asarray(starts)] + lags
        ends = self._find_nearest(targets)
        return np.where(abs(self.elapsed[ends] - targets) <= self._get_tolerance(lags), ends, -1)

    def find_pairs(self, lag: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the start and end indices of the frames that are `lag` apart.

        `lag` may be approximate, as 0.033 is for 1/30: the nearest lag of the run is taken.
        """
        starts = np.arange(len(self))
        if len(self) > 1:
            lags = self.elapsed[self._find_nearest(self.elapsed + lag)] - self.elapsed
            nearest = lags[np.argmin(abs(lags - lag))]
            if abs(nearest - lag) <= min(LAG_TOLERANCE * lag, _GAP_TOLERANCE * self._shortest_gap):
                ends = self.find_ends(starts, lag if self._is_noisy else nearest)
                return starts[ends > starts], ends[ends > starts]
        return starts[:0], starts[:0]

    def find_frame(self, time: float) -> tuple[int, bool]:
        """Return the index of the frame nearest to `time`, and whether that is its time."""
        index = int(np.searchsorted(self._stamp_midpoints, time))
        gap = np.diff(self.stamps[max(index - 1, 0) : index + 2]).min()
        tolerance = max(_GAP_TOLERANCE * gap, min(self.stamp_error, 0.45 * gap))
        return index, bool(abs(self.stamps[index] - time) <= tolerance)

    def round_time(self, time: float) -> float:
        """Return 0.3 for 0.1 + 0.2. A `time` that needs its digits (a Unix time) is unchanged."""
        rounded = float(f"{time:.{_LAG_DIGITS}g}")
        tolerance = min(1e-11 * abs(time), _ROUND_OFF * self._shortest_gap)
        return rounded if abs(rounded - time) <= tolerance else time

    @cached_property
    def _float_error(self) -> float:
        return _get_float_error(self.stamps)

    @cached_property
    def _shortest_gap(self) -> float:
        return float(np.diff(self.elapsed).min())

    @cached_property
    def _midpoints(self) -> np.ndarray:
        return self.elapsed[:-1] + np.diff(self.elapsed) / 2

    @cached_property
    def _stamp_midpoints(self) -> np.ndarray:
        return self.stamps[:-1] + np.diff(self.stamps) / 2

    @cached_property
    def _block_starts(self) -> np.ndarray:
        """The frames at which the interval drops to its shortest, as in logarithmic blocks."""
        is_short = np.diff(self.elapsed) <= (1 + _GAP_TOLERANCE) * self._shortest_gap
        return np.flatnonzero(is_short[1:] & ~is_short[:-1]) + 1

    @property
    def _is_noisy(self) -> bool:
        """Whether `elapsed` still has the error of the stamps."""
        return self.ticks is None and self.stamp_error >= _GAP_TOLERANCE * self._shortest_gap

    def _find_nearest(self, elapsed: ArrayLike) -> np.ndarray:
        return np.searchsorted(self._midpoints, np.asarray(elapsed))

    def _get_tolerance(self, lags: ArrayLike) -> np.ndarray:
        """Return how far a difference of `elapsed` may lie from each of `lags`, and count as it."""
        error = _GAP_TOLERANCE * self.interval if self.interval else self.stamp_error
        return np.minimum(LAG_TOLERANCE * np.asarray(lags), error)

    def _find_repeated_gaps(self) -> list[tuple[float, int]]:
        """Return each interval that repeats consecutively, with its longest repeat count."""
        gaps = np.diff(self.elapsed)
        changes = np.flatnonzero(abs(np.diff(gaps)) > 2 * self._get_tolerance(gaps[1:])) + 1
        segments = [segment for segment in np.split(gaps, changes) if len(segment) > 1]
        repeated: list[tuple[float, int]] = []
        for segment in sorted(segments, key=len, reverse=True):
            gap, tolerance = segment.mean(), 2 * self._get_tolerance(segment.mean())
            is_new = all(abs(gap - other) > tolerance for other, _ in repeated)
            if is_new and np.ptp(segment) <= tolerance and len(repeated) < _MAX_REPEATED_GAPS:
                repeated.append((float(gap), len(segment)))
        return repeated


def match_lags(lags: np.ndarray, known_lags: np.ndarray, stamp_error: float) -> np.ndarray:
    """Return `lags` with each replaced by its equal among other runs' ascending `known_lags`.

    Two runs estimate the same interval differently if their stamps are off by `stamp_error`.
    """
    if not len(known_lags):
        return lags
    nearest = known_lags[np.searchsorted(known_lags[:-1] + np.diff(known_lags) / 2, lags)]
    tolerance = np.minimum(2 * LAG_TOLERANCE * lags, 2 * stamp_error) + lags * 10.0 ** (
        1 - _LAG_DIGITS
    )
    return np.where(abs(nearest - lags) <= tolerance, nearest, lags)


def is_same_lag(lag: float, other: float) -> bool:
    return abs(lag - other) <= LAG_TOLERANCE * abs(other)


def select_commonest_lag(lags: np.ndarray) -> np.ndarray:
    """Return a mask of the `lags` that are within `LAG_TOLERANCE` of the commonest."""
    ordered = np.sort(lags)
    ends = np.searchsorted(ordered, ordered + 2 * LAG_TOLERANCE * np.abs(ordered), side="right")
    start = np.argmax(ends - np.arange(len(ordered)))
    return (ordered[start] <= lags) & (lags <= ordered[ends[start] - 1])


def is_unix_time(frame: Frame) -> bool:
    """Return whether `frame.time` is a date rather than the time since the experiment began."""
    return frame.units.time not in COUNT_UNITS and frame.time >= _MIN_UNIX_TIME


def explain_unknown_age(frame: Frame) -> str:
    """Return the reason why `frame.time` is not an age, or "" if it may be one."""
    if frame.units.time in COUNT_UNITS:
        return (
            f"the times are {frame.units.time} numbers, not ages. "
            f"State the time step (time_step): the time per {frame.units.time}."
        )
    if is_unix_time(frame):
        return (
            f"the time {format_times([frame.time])[0]} is a Unix time or a step number, "
            "not an age. Count times from the quench."
        )
    return ""


def check_ages(frames: Iterable[Frame]) -> None:
    """Raise InputError if the time of one of `frames` is a count or a date."""
    for frame in frames:
        if reason := explain_unknown_age(frame):
            raise InputError(f"This needs the age of each frame, but {reason}")


def format_times(times: ArrayLike, digits: int = 6) -> list[str]:
    """Return `times` as distinct strings with at least `digits` significant digits."""
    values = np.asarray(times, float).tolist()
    largest = max((abs(time) for time in values if math.isfinite(time)), default=0)
    if 10**digits <= largest < 1e16:  # step numbers and Unix times are written in full
        digits = len(str(int(largest))) + 3
    for precision in range(digits, 17):
        texts = [f"{time:.{precision}g}" for time in values]
        if len(set(texts)) == len(set(values)):
            return texts
    return [f"{time:.17g}" for time in values]


def _get_float_error(stamps: np.ndarray) -> float:
    """Return the floating-point error of a difference of two of the increasing `stamps`."""
    spacing = float(np.spacing(max(abs(stamps[0]), abs(stamps[-1]))))
    return 0.0 if spacing <= 1 and not (stamps % 1).any() else 2 * spacing


def _list_lag_counts(last: int) -> np.ndarray:
    """Return the integers 1 to `last`; from `_ALL_LAGS_BELOW`, those of two significant digits."""
    two_digits = np.outer(10 ** np.arange(len(str(last))), np.arange(10, 100))
    counts = np.union1d(np.arange(1, _ALL_LAGS_BELOW), np.append(two_digits, last))
    return counts[(counts >= 1) & (counts <= last)]


def _select_evenly(indices: np.ndarray, count: int) -> np.ndarray:
    """Return at most `count` of `indices`, evenly spaced."""
    count = max(0, min(count, len(indices)))
    return indices[np.arange(count) * len(indices) // max(count, 1)]
