"""The temperature and activity of a glass against time. `settings` are keywords of `gx.Glass`."""

import math
from typing import Any

import numpy as np
import pandas as pd

from glassexplore.settings.glass import GlassSettings
from glassexplore.settings.protocol import parse_protocol
from glassexplore.simulate.glass.schedule import Schedule

_TABLE_ROW_COUNT = 121


def make_schedule(settings: dict[str, Any]) -> Schedule:
    return Schedule(GlassSettings(**settings))


def tabulate_protocol(end: float, **settings: Any) -> pd.DataFrame:
    """The temperature and activity of `gx.Glass(**settings)` by time, from 1 to `end`.

    A jump has two rows with the same time.
    """
    schedule = make_schedule(settings)
    breakpoints = {time for change in schedule.get_changes() for time in (change.start, change.end)}
    grid = set(np.geomspace(1, end, _TABLE_ROW_COUNT).round(1))
    times = sorted(time for time in breakpoints | grid if 1 <= time <= end)
    rows = [
        (time, *get_conditions(time))
        for time in times
        for get_conditions in (schedule.get_conditions_before, schedule.get_conditions)
    ]
    table = pd.DataFrame(rows, columns=["age", *schedule.get_conditions(0)._fields])
    return table.round(5).drop_duplicates().set_index("age")


def find_passive_quench_end(settings: dict[str, Any]) -> float:
    """Return the time until which a run is a passive quench, whose passive age is its true age."""
    starts = (change.start for change in parse_protocol(settings.get("protocol", "")))
    return 0.0 if settings["active_force"] > 0 else min(starts, default=math.inf)


def get_model_temperatures(
    settings: dict[str, Any], time: float, t_quench: float | None
) -> tuple[float | None, float | None]:
    """Return the temperature to pass to an age model at `time`, and that of the bath.

    The first is None if `t_quench` is, so that the model estimates it. The second is None while the
    bath is at the quench temperature.
    """
    current = make_schedule(settings).get_conditions_before(time).temperature
    if math.isclose(current, settings["t_quench"], abs_tol=1e-6):
        return t_quench, None
    return None if t_quench is None else current, current
