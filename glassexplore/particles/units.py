"""The names of units."""

from dataclasses import dataclass

from glassexplore.particles.text import escape_control_characters


@dataclass(frozen=True)
class Units:
    """The names of the length unit and the time unit; "" if unknown.

    Units: the names appear on axes, in tables and in exported files.

    Limits: they are only names, and convert nothing. To scale a file's numbers, give `gx.read` a
    `length_unit` such as "0.13 µm".

    >>> gx.Frame([[0, 0]], gx.Box((5, 5)), units=gx.Units("µm", "s")).units.length
    'µm'
    """

    length: str = ""
    time: str = ""

    def __post_init__(self) -> None:
        for name in ("length", "time"):
            object.__setattr__(self, name, escape_control_characters(getattr(self, name)))
