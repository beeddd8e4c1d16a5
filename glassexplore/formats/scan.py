"""The result of every reader: an index of a file's frames, each of which is parsed on demand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from glassexplore.formats.annotations import Annotations
from glassexplore.particles import Units
from glassexplore.settings.own_data import MAX_FRAMES, MAX_PARTICLES
from glassexplore.support.errors import InputError

AXES = "xyz"


class DamagedDataError(InputError):
    """A frame is truncated or malformed. Other frames may be valid."""


@dataclass
class Cell:
    """A box as the file gives it, before it is reduced to two dimensions."""

    edges: np.ndarray  # (3, 3): the edge vectors, as rows; one that is not given is zero
    origin: np.ndarray | None = None  # (3,)
    periodic: tuple[bool, ...] = (True, True, True)


@dataclass
class RawFrame:
    """One frame in the file's units, axes and row order."""

    location: str  # the file and the line or frame, for error messages
    coordinates: dict[str, np.ndarray]  # (N,) for two or three of the AXES
    cell: Cell | None = None
    ids: np.ndarray | None = None  # None if the file has no ids
    species: tuple[np.ndarray, list[str]] | None = None  # (N,) indices into the names
    diameters: np.ndarray | None = None
    unwrapped: bool = False
    images: dict[str, np.ndarray] = field(default_factory=dict)  # (N,) crossings, by edge
    annotations: Annotations = field(default_factory=Annotations)
    properties: Mapping[str, np.ndarray] = field(default_factory=dict)  # (N,) other columns

    def __len__(self) -> int:
        return len(next(iter(self.coordinates.values())))

    def get_positions(self, axes: str = AXES) -> np.ndarray:
        """Return (N, len(axes)) positions, with zeros for an axis that the file lacks."""
        points = np.empty((len(self), len(axes)))
        for column, axis in enumerate(axes):
            points[:, column] = self.coordinates.get(axis, 0)
        return points


@dataclass(slots=True)
class FrameEntry:
    """A frame of `size` particles that is indexed but not parsed."""

    load: Callable[[], RawFrame]  # no closure, so that it can be pickled
    size: int
    step: float | None = None
    time: float | None = None
    cell: Cell | None = None
    file_index: int = 0  # in a series of files
    first_id: int | None = None  # of the first row, if rows stand in for ids


@dataclass
class Scan:
    """The index of the frames in the data, with what was assumed (`notes`) or lost (`damage`)."""

    format: str
    entries: list[FrameEntry] = field(default_factory=list)
    extent: np.ndarray | None = None  # (2, 3): lowest and highest position, if all were read
    units: Units = field(default_factory=Units)
    metadata: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)
    is_wall_clock: bool = False  # times are dates or times of day, so they start anywhere
    step_name: str = "step"  # what the entries' steps count: "step" or "frame"

    def add(self, entry: FrameEntry) -> None:
        if len(self.entries) == MAX_FRAMES:
            raise InputError(f"The data has over {MAX_FRAMES:,} frames, which is the limit.")
        self.entries.append(entry)

    def get_stamps(self, attribute: str) -> np.ndarray | None:
        """Return each frame's "step" or "time"; None if any is missing or all are equal."""
        values = np.array([getattr(entry, attribute) for entry in self.entries], dtype=float)
        is_usable = np.isfinite(values).all() and (len(values) == 1 or np.ptp(values) > 0)
        return values if is_usable else None


def check_particle_count(count: int, location: str) -> int:
    """Return `count`, or raise InputError if it exceeds `MAX_PARTICLES`."""
    if count > MAX_PARTICLES:
        raise InputError(
            f"{location}: {count:,} particles; the limit is {MAX_PARTICLES:,} a frame."
        )
    return count
