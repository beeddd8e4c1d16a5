"""Which frames of a run are compared with which."""

from collections.abc import Iterable, Iterator
from itertools import islice
from numbers import Integral
from typing import NamedTuple

import numpy as np

from glassexplore.particles.time_axis import TimeAxis, format_times
from glassexplore.support.errors import InputError

MAX_WAITS = 5_000
_DEFAULT_MOVES, _MIN_DEFAULT_ORIGINS = 100_000_000, 10
_PAIR_OVERHEAD = 50  # the fixed cost of a pair of frames, in moves


class Comparison(NamedTuple):
    """One origin, the frames that it is compared with, and the table row for each of those."""

    start: int
    ends: np.ndarray
    rows: np.ndarray


def check_origins(origins: int | None) -> None:
    if origins is not None and not (isinstance(origins, Integral) and origins >= 1):
        raise InputError(f"origins must be an integer >= 1, got {origins!r}.")


def schedule_lags(
    axis: TimeAxis, origins: int | None, particle_count: float
) -> tuple[np.ndarray, int, Iterator[Comparison]]:
    """Return the lags, the number of origins, and a `Comparison` for each origin."""
    if origins == 1:
        ends = np.arange(1, len(axis))
        return axis.get_lags(0, ends), 1, iter([Comparison(0, ends, ends - 1)])
    lags = axis.list_lags()
    max_origins = _DEFAULT_MOVES // int(len(lags) * (particle_count + _PAIR_OVERHEAD))
    starts = axis.select_origins(origins or max(max_origins, _MIN_DEFAULT_ORIGINS))

    def compare_from(start: int) -> Comparison:
        ends = axis.find_ends(start, lags)
        rows = np.flatnonzero(ends >= 0)
        return Comparison(start, ends[rows], rows)

    return axis.round_lags(lags), len(starts), map(compare_from, starts.tolist())


def check_waits(waits: Iterable[float]) -> list[float]:
    """Validate `waits`, and return the distinct values in ascending order."""
    try:
        values = [float(wait) for wait in islice(waits, MAX_WAITS + 1)]
    except (TypeError, ValueError) as error:
        raise InputError(f"waits must be a sequence of times, got {waits!r:.80}.") from error
    if not values:
        raise InputError("waits must hold at least one waiting time, got none.")
    if len(values) > MAX_WAITS:
        raise InputError(f"waits must hold at most {MAX_WAITS:,} waiting times, got more.")
    return sorted(set(values))


def choose_waits(axis: TimeAxis) -> list[float]:
    """Return the times of up to six logarithmically spaced frames in the first half of the run."""
    elapsed = axis.elapsed
    targets = [0, *np.geomspace(elapsed[1], max(elapsed[-1] / 2, elapsed[1]), 5)]
    # Ties go to the earlier frame whatever the round-off, and so in any unit of time.
    indices = [abs(elapsed[:-1] - (1 - 1e-9) * target).argmin() for target in targets]
    return np.unique(axis.stamps[indices]).tolist()


def find_origin(axis: TimeAxis, wait: float) -> int:
    """Return the index of the frame whose time is `wait`."""
    index, is_match = axis.find_frame(wait)
    if not is_match or index == len(axis) - 1:
        requested, nearest = format_times([wait, axis.stamps[min(index, len(axis) - 2)]])
        raise InputError(
            f"No frame but the last has the time {requested} of waits. The nearest is {nearest}."
        )
    return index
