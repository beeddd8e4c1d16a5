"""Two-time correlation functions of one ageing glass, by waiting time and lag."""

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from glassexplore.measure.dynamics.correlations import two_time
from glassexplore.measure.dynamics.relaxation_time import relaxation_time
from glassexplore.particles import Frame
from glassexplore.simulate.glass.glass import Glass

WAITING_TIMES = (1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0)
LAGS = tuple(np.geomspace(0.1, 1e4, 21).round(1).tolist())
_TIMES_BY_WAITING_TIME = {
    waiting_time: [round(waiting_time + lag, 1) for lag in (0, *LAGS)]
    for waiting_time in WAITING_TIMES
}
FRAME_TIMES = tuple(sorted({time for times in _TIMES_BY_WAITING_TIME.values() for time in times}))
_OVERLAP_DISTANCE = 0.3
_CAGE_CUTOFF = 1.4
_COLUMNS = [name + suffix for suffix in ("", "_cage") for name in ("fs", "overlap", "msd")]


def record_frames(glass: Glass, end: float) -> dict[float, Frame]:
    """Advance `glass` through the `FRAME_TIMES` up to `end`; return its frames by time."""
    return {time: glass.advance(time - glass.time) for time in FRAME_TIMES if time <= end}


def compute_two_time_table(frames: Mapping[float, Frame], k: float) -> pd.DataFrame:
    """Return `gx.two_time` from each of `WAITING_TIMES`, at the lags that `frames` cover."""
    runs = [
        tuple(frames[time] for time in times if time in frames)
        for times in _TIMES_BY_WAITING_TIME.values()
    ]
    if tables := [_correlate_with_first_frame(run, k) for run in runs if len(run) > 1]:
        return pd.concat(tables)
    empty_index = pd.MultiIndex.from_arrays([[], []], names=["t_w", "lag"])
    return pd.DataFrame([], empty_index, _COLUMNS, float)


def tabulate_relaxation_times(correlation: pd.Series, level: float = 1 / math.e) -> pd.DataFrame:
    """By waiting time, `gx.relaxation_time` as `tau`, or the last lag as `at_least`."""
    curves = correlation.rename("value").reset_index().groupby("t_w")
    at_least = curves.lag.max().where(curves.value.min() > level)
    return pd.DataFrame({"tau": relaxation_time(correlation, level), "at_least": at_least})


@lru_cache(maxsize=200)  # the app recomputes the table whenever one curve gains a point
def _correlate_with_first_frame(run: tuple[Frame, ...], k: float) -> pd.DataFrame:
    return two_time(run, [run[0].time], k, a=_OVERLAP_DISTANCE, cutoff=_CAGE_CUTOFF, regions=1)[
        _COLUMNS
    ]
