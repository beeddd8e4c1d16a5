"""A glass's protocol: the changes after the quench, as text for a flag or a URL."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from glassexplore.settings.glass import GlassSettings
from glassexplore.support.errors import InputError

# Each quantity that can change, with the setting that gives its initial value and its bounds.
QUANTITIES = {"T": "t_quench", "f": "active_force", "tau": "persistence_time"}
MAX_PROTOCOL_TIME = 1e9
_CHANGE = re.compile(r"(T|f|tau) ?= ?(\S+) (?:at (\S+)|from (\S+) to (\S+))")
_EXAMPLE = "f=0.5 at 100, T=0.35 from 200 to 1200"


class ProtocolChange(NamedTuple):
    """A linear ramp of `quantity` to `value` from time `start` to `end`, or a jump if equal."""

    quantity: str
    value: float
    start: float
    end: float

    def __str__(self) -> str:
        value, start, end = (repr(float(number)).removesuffix(".0") for number in self[1:])
        time_text = f"at {start}" if start == end else f"from {start} to {end}"
        return f"{self.quantity}={value} {time_text}"

    def validate(self) -> ProtocolChange:
        low, high = GlassSettings.param[QUANTITIES[self.quantity]].bounds
        if not low <= self.value <= high:
            raise InputError(f"{self.quantity} must be from {low:g} to {high:g}, got {self.value}.")
        if not 0 <= self.start <= self.end <= MAX_PROTOCOL_TIME:
            raise InputError(
                f"protocol times must increase, from 0 to {MAX_PROTOCOL_TIME:g}, got “{self}”."
            )
        return self


def parse_protocol(text: str) -> list[ProtocolChange]:
    """Return the changes in `text`, stably sorted by start time."""
    parts = (" ".join(part.split()) for part in text.split(","))
    return sorted((_parse_change(part) for part in parts if part), key=lambda change: change.start)


def format_protocol(changes: Iterable[ProtocolChange]) -> str:
    ordered = sorted(changes, key=lambda change: (change.start, change.quantity))
    return ", ".join(map(str, ordered))


def normalize_protocol(text: str) -> str:
    """Return the canonical text of the protocol `text`."""
    return format_protocol(parse_protocol(text))


def _parse_change(text: str) -> ProtocolChange:
    syntax_error = InputError(f"protocol must list changes as in “{_EXAMPLE}”, got “{text[:40]}”.")
    if not (match := _CHANGE.fullmatch(text)):
        raise syntax_error
    quantity, value, jump_time, start, end = match.groups()
    try:
        change = ProtocolChange(
            quantity, float(value), float(jump_time or start), float(jump_time or end)
        )
    except ValueError:
        raise syntax_error from None
    return change.validate()
