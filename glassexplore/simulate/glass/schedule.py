"""The temperature and activity of a glass as functions of time.

Time steps divide a tick of 0.1 and change only between ticks, so that steps end exactly on round
times. Nothing depends on future changes: adding one now equals having scheduled it at the start.
"""

import copy
import math
from bisect import bisect_right
from typing import NamedTuple

from glassexplore.settings.glass import GlassSettings
from glassexplore.settings.protocol import (
    QUANTITIES,
    ProtocolChange,
    format_protocol,
    parse_protocol,
)
from glassexplore.support.errors import InputError

TICK = 0.1
# For this long after a quench, particles are as close as in the hot state, so substeps are used.
SETTLING_TIME = 0.5
TIME_TOLERANCE = 1e-7  # times closer than this are the same
# A change that is shorter and larger than these is treated as a quench, and gets SETTLING_TIME.
_SUDDEN_DURATION, _SUDDEN_SIZE = 1.0, 0.01


class Conditions(NamedTuple):
    temperature: float
    active_force: float
    persistence_time: float


class ScheduleSegment(NamedTuple):
    """A time interval in which every step has the same parameters."""

    conditions: Conditions
    tick_conditions: Conditions  # at the start of the tick; these determine the time step
    use_substeps: bool
    end_time: float


class _Piece(NamedTuple):
    change: ProtocolChange
    start_value: float  # at the start of the change
    settled_time: float  # end of the settling time of the latest sudden change

    def evaluate(self, time: float) -> float:
        _, value, start, end = self.change
        if time >= end - TIME_TOLERANCE:
            return value
        return round(
            self.start_value + (value - self.start_value) * (time - start) / (end - start), 9
        )


class PiecewiseLinear:
    """One quantity over time. Each change starts from the value that the previous one reached."""

    def __init__(self, quantity: str, initial_value: float) -> None:
        self._pieces = [
            _Piece(
                ProtocolChange(quantity, initial_value, -math.inf, -math.inf),
                initial_value,
                -math.inf,
            )
        ]

    @property
    def changes(self) -> list[ProtocolChange]:
        return [piece.change for piece in self._pieces[1:]]

    def add(self, change: ProtocolChange) -> None:
        """Append `change`, and delete the changes that start later."""
        del self._pieces[self._find_piece(change.start) + 1 :]
        last = self._pieces[-1]
        start_value = last.evaluate(change.start)
        is_brief = change.end - change.start < _SUDDEN_DURATION
        is_sudden = is_brief and abs(change.value - start_value) > _SUDDEN_SIZE
        settled_time = change.end + SETTLING_TIME if is_sudden else last.settled_time
        self._pieces.append(_Piece(change, start_value, settled_time))

    def evaluate(self, time: float, tolerance: float = 0.0) -> float:
        """Return the value at `time`. A ramp that ends within `tolerance` counts as complete."""
        piece = self._pieces[self._find_piece(time)]
        return piece.change.value if piece.change.end - time < tolerance else piece.evaluate(time)

    def evaluate_stepwise(self, time: float, tick: float) -> float:
        """Return the value at `time`, with a ramp averaged over the tick that starts at `tick`."""
        piece = self._pieces[self._find_piece(time)]
        _, value, start, end = piece.change
        if time >= end - TIME_TOLERANCE:
            return value
        return piece.evaluate((max(tick, start) + min(tick + TICK, end)) / 2)

    def get_settled_time(self, time: float) -> float:
        return self._pieces[self._find_piece(time)].settled_time

    def list_event_times(self, time: float, tick: float) -> list[float]:
        """List the times at which the step parameters may next change; some may precede `time`."""
        index = self._find_piece(time)
        piece, next_pieces = self._pieces[index], self._pieces[index + 1 : index + 2]
        next_tick = [tick + TICK] if piece.change.end > tick + TIME_TOLERANCE else []
        return [
            piece.change.end,
            piece.settled_time,
            *next_tick,
            *(p.change.start for p in next_pieces),
        ]

    def _find_piece(self, time: float) -> int:
        return (
            bisect_right(self._pieces, time + TIME_TOLERANCE, key=lambda piece: piece.change.start)
            - 1
        )


class Schedule:
    """T, f and τ over time, as given by `settings`. Ticks are counted from `origin`."""

    def __init__(self, settings: GlassSettings) -> None:
        self.origin = 0.0
        self.settled_time = SETTLING_TIME  # after the start
        self._initial_values = {
            quantity: getattr(settings, name) for quantity, name in QUANTITIES.items()
        }
        self._load_protocol(settings.protocol)

    def get_changes(self, before: float = math.inf) -> list[ProtocolChange]:
        changes = (change for curve in self.curves.values() for change in curve.changes)
        return [change for change in changes if change.start < before - TIME_TOLERANCE]

    def replace_protocol(self, protocol: str, now: float) -> Schedule:
        """Return a copy that follows `protocol`, which must have the same changes before `now`."""
        other = copy.copy(self)
        other._load_protocol(protocol)
        if other.get_changes(before=now) != (past := self.get_changes(before=now)):
            raise InputError(f"Until t = {now:g} the protocol must stay “{format_protocol(past)}”.")
        return other

    def add(self, change: ProtocolChange) -> None:
        self.curves[change.quantity].add(change)

    def get_conditions(self, time: float, tolerance: float = 0.0) -> Conditions:
        return Conditions(*(curve.evaluate(time, tolerance) for curve in self.curves.values()))

    def get_conditions_before(self, time: float) -> Conditions:
        """Return the conditions just before `time`, excluding a jump at exactly that time."""
        return Conditions(
            *(round(value, 6) for value in self.get_conditions(time - 2 * TIME_TOLERANCE))
        )

    def get_tick_start(self, time: float) -> float:
        """Return the start of the tick that contains `time`."""
        return self.origin + TICK * math.floor((time - self.origin + TIME_TOLERANCE) / TICK)

    def get_segment(self, time: float) -> ScheduleSegment:
        """Return the segment that starts at `time`."""
        tick, curves = self.get_tick_start(time), self.curves.values()
        events = [
            self.settled_time,
            *(t for curve in curves for t in curve.list_event_times(time, tick)),
        ]
        settled_time = max(self.settled_time, *(curve.get_settled_time(time) for curve in curves))
        return ScheduleSegment(
            Conditions(*(curve.evaluate_stepwise(time, tick) for curve in curves)),
            Conditions(*(curve.evaluate_stepwise(tick, tick) for curve in curves)),
            use_substeps=time < settled_time - TIME_TOLERANCE,
            end_time=min((t for t in events if t > time + TIME_TOLERANCE), default=math.inf),
        )

    def _load_protocol(self, protocol: str) -> None:
        self.curves = {
            name: PiecewiseLinear(name, initial_value)
            for name, initial_value in self._initial_values.items()
        }
        for change in parse_protocol(protocol):
            self.add(change)
