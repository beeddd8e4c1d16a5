"""The protocol of a live glass: its validation, its editing, and its division into segments."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from glassexplore.figures.glass.analysis import MAX_CHANGE_TIME, compute_end_time
from glassexplore.settings.glass import GlassSettings
from glassexplore.settings.protocol import ProtocolChange, format_protocol, parse_protocol
from glassexplore.support.errors import InputError
from glassexplore.ui.query_string import LinkText

# The temperature goes up to that of the liquid, so that a glass can be melted.
SLIDER_BOUNDS = {
    "T": (GlassSettings.param.t_quench.softbounds[0], GlassSettings.param.t_quench.bounds[1]),
    "f": GlassSettings.param.active_force.softbounds,
    "tau": GlassSettings.param.persistence_time.softbounds,
}
_MAX_CHANGE_COUNT = 40
_SEGMENTS_PER_DECADE = 8
_MAX_SEGMENT_DURATION = 180.0


class SegmentInterval(NamedTuple):
    start: float
    end: float
    last_change_time: float  # of the last protocol change at or before `start`, or 0


class ProtocolParameter(LinkText):
    """A protocol that the page can play. Its times are rounded to 0.1, like those on the screen."""

    @staticmethod
    def normalize(text: str) -> str:
        # The page shows these messages as clauses of a sentence.
        if (change_count := text.count(",") + 1) > _MAX_CHANGE_COUNT:
            raise InputError(
                f"a history has at most {_MAX_CHANGE_COUNT} changes, not {change_count}"
            )
        try:
            changes = parse_protocol(text)
        except InputError as error:
            raise InputError(str(error).removesuffix(".")) from None
        for quantity, value, _, end in changes:
            low, high = SLIDER_BOUNDS[quantity]
            if not low <= value <= high:
                raise InputError(f"here {quantity} must be from {low:g} to {high:g}, not {value:g}")
            if end > MAX_CHANGE_TIME:
                raise InputError(f"changes must end by t = {MAX_CHANGE_TIME:,g}, not {end:,.12g}")
        return format_protocol(
            change._replace(start=round(change.start, 1), end=round(change.end, 1))
            for change in changes
        )


def insert_jump(protocol: str, quantity: str, value: float, time: float) -> str:
    """Return `protocol` with a jump of `quantity` to `value` at `time`.

    The jump replaces all changes of `quantity` that start at `time` or later.
    """
    changes = [
        change
        for change in parse_protocol(protocol)
        if change.quantity != quantity or change.start < time
    ]
    changes.append(ProtocolChange(quantity, value, time, time))
    return ProtocolParameter.normalize(format_protocol(changes))


def round_up_time(time: float) -> float:
    """Round `time` up to a multiple of 0.1, ignoring floating-point error."""
    return math.ceil(round(10 * time, 6)) / 10


@lru_cache(maxsize=200)
def plan_segments(protocol: str) -> tuple[SegmentInterval, ...]:
    """Divide a run with `protocol` into segments. The last one has zero duration.

    Their logarithmic spacing restarts at each change, because a glass evolves fastest just then.
    """
    change_times = sorted({0.0, *(change.start for change in parse_protocol(protocol))})
    intervals, end_time = [], compute_end_time(protocol)
    for change_time, next_change_time in pairwise([*change_times, end_time]):
        start, index = change_time, 0
        while start < next_change_time:
            logarithmic_end = change_time + round(10 ** (index / _SEGMENTS_PER_DECADE), 1)
            end = round(min(logarithmic_end, start + _MAX_SEGMENT_DURATION, next_change_time), 1)
            intervals.append(SegmentInterval(start, end, change_time))
            start, index = end, index + 1
    return (*intervals, SegmentInterval(end_time, end_time, change_times[-1]))


def list_segment_starts(protocol: str) -> list[float]:
    return [interval.start for interval in plan_segments(protocol)]
