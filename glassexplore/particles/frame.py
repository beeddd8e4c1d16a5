"""One configuration of particles."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from glassexplore.particles.box import Box, Channel
from glassexplore.particles.potentials import Potential
from glassexplore.particles.properties import LazyProperties
from glassexplore.particles.svg import render_svg
from glassexplore.particles.text import (
    DescriptionRows,
    escape_control_characters,
    format_html_table,
)
from glassexplore.particles.units import Units
from glassexplore.support.errors import InputError

_MAX_LISTED_SPECIES = 8
_MIN_PARTICLES_FOR_JUMPS = 20
_MIN_JUMP_FRACTION = 0.7  # of the field of view


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Frame:
    """An immutable copy of N particles at one time.

    `positions` is (N, 2), in a `gx.Box`; `species`, `diameters` and `ids` are (N,).
    `species` count from 0 and index `species_names`. `diameters` is None when sizes are unknown.
    `unwrapped` says that positions follow the particles across periodic edges. `ids` identify
    particles across frames; a negative id marks one that was detected but not tracked. `channel`
    is a foam's `gx.Channel`, and `active` marks particles that are known to propel themselves.
    `potential` is the force law, one of `gx.potentials`, or None if it is unknown. `properties`
    maps the name of any other per-particle column to an (N,) array of numbers or of text.

    Units: any, as long as positions, diameters and box share one. `units` only names them.

    Limits: two dimensions, and finite values except in `properties`. The arrays are read-only:
    use `replace`.

    >>> frame = gx.Frame([[1, 1], [2, 1], [1, 2]], gx.Box((5, 5)), species=[0, 0, 1])
    >>> frame.replace(positions=frame.positions + 0.1, time=2)
    <Frame of 3 particles in a 5 × 5 box at t = 2>
    """

    positions: np.ndarray  # (N, 2)
    box: Box
    species: np.ndarray  # (N,)
    diameters: np.ndarray | None  # (N,)
    ids: np.ndarray  # (N,)
    time: float
    channel: Channel | None
    unwrapped: bool
    species_names: tuple[str, ...]
    units: Units
    active: bool  # known to propel themselves
    potential: Potential | None
    properties: Mapping[str, np.ndarray]  # each (N,)

    def __init__(
        self,
        positions: ArrayLike,
        box: Box,
        species: ArrayLike | None = None,
        diameters: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        time: float = 0.0,
        channel: Channel | None = None,
        unwrapped: bool = False,
        species_names: tuple[str, ...] = (),
        units: Units | None = None,
        active: bool = False,
        potential: Potential | None = None,
        properties: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        shape = np.shape(positions)
        if len(shape) != 2 or shape[1] != 2:
            raise InputError(f"positions must have shape (N, 2), not {shape}.")
        particle_count = shape[0]
        species_indices = _make_read_only_array(
            "species",
            np.zeros(particle_count) if species is None else species,
            np.int64,
            (particle_count,),
        )
        if species_indices.min(initial=0) < 0:
            raise InputError(f"species must be at least 0, got {species_indices.min()}.")
        if not isinstance(potential, Potential | None):
            raise InputError(f"potential must be one of gx.potentials or None, got {potential!r}.")
        names = species_names or range(species_indices.max(initial=0) + 1)
        vars(self).update(
            positions=_make_read_only_array("positions", positions, np.float64, shape),
            box=box,
            species=species_indices,
            diameters=None
            if diameters is None
            else _make_read_only_array("diameters", diameters, float, (particle_count,)),
            ids=_make_read_only_array(
                "ids",
                np.arange(particle_count) if ids is None else ids,
                np.int64,
                (particle_count,),
            ),
            time=float(time),
            channel=channel,
            unwrapped=unwrapped,
            species_names=tuple(escape_control_characters(str(name)) for name in names),
            units=units or Units(),
            active=bool(active),
            potential=potential,
            properties=_freeze_properties({} if properties is None else properties, particle_count),
        )

    def __reduce__(self) -> tuple[type[Frame], tuple]:
        """Rebuild through `__init__`, so that the arrays of a copy are read-only too."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values["properties"] = dict(self.properties)  # a mapping proxy cannot be pickled
        return Frame, tuple(values.values())

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        lx, ly = self.box.lengths
        return (
            f"<Frame of {len(self):,} particles in a {lx:.4g} × {ly:.4g} box at t = {self.time:g}>"
        )

    def _repr_html_(self) -> str:
        return format_html_table(self.describe(), self.svg())

    def svg(self) -> str:
        """Return a small SVG picture of the particles, as a notebook shows it."""
        return render_svg(self) if len(self) else ""

    def describe(self) -> DescriptionRows:
        """Return (name, text) rows that summarize the frame."""
        counts, channel = np.bincount(self.species, minlength=len(self.species_names)), self.channel
        listed_names = self.species_names[:_MAX_LISTED_SPECIES]
        labels = [f"{name}: {count:,}" for name, count in zip(listed_names, counts, strict=False)]
        overflow = f" … {len(counts):,} in all" if len(counts) > _MAX_LISTED_SPECIES else ""
        rows = {
            "time": f"{self.time:.8g}",
            "particles": f"{len(self):,}",
            "species": ", ".join(labels) + overflow,
            "box": self.box.describe(),
        }
        rows |= {f"{quantity} unit": unit for quantity, unit in vars(self.units).items() if unit}
        if len(self):
            state = ("unwrapped, " if self.unwrapped else "wrapped, ") * any(self.box.periodic)
            rows["positions"] = "{}mean ({:.7g}, {:.7g})".format(state, *self.positions.mean(0))
            if self.diameters is not None:
                rows["diameters"] = f"{self.diameters.min():.4g} to {self.diameters.max():.4g}"
        if channel and channel.walls:
            rows["walls"] = "at y = {:.6g} and {:.6g}".format(*channel.walls)
        if channel and channel.obstacle_center:
            center = "({:.6g}, {:.6g})".format(*channel.obstacle_center)
            rows["obstacle"] = f"diameter {channel.obstacle_diameter:.6g} at {center}"
        if self.potential:
            rows["potential"] = self.potential.describe()
        if self.properties:
            rows["properties"] = escape_control_characters(", ".join(self.properties))
        return list(rows.items())

    def find(self, ids: np.ndarray) -> np.ndarray:
        """Return the row of each of `ids`, or -1 if it is absent, untracked or not unique."""
        if not len(self):
            return np.full(len(ids), -1)
        if np.array_equal(ids, self.ids) and ids[0] >= 0 and (ids[1:] > ids[:-1]).all():
            return np.arange(len(ids))
        unique_ids, rows, counts = np.unique(self.ids, return_index=True, return_counts=True)
        indices = np.searchsorted(unique_ids, ids).clip(max=len(unique_ids) - 1)
        return np.where(
            (unique_ids[indices] == ids) & (counts[indices] == 1) & (ids >= 0), rows[indices], -1
        )

    def match(self, other: Frame) -> np.ndarray:
        """Return each particle's row in `other`, as (N,); -1 where ids do not pair one to one."""
        return np.where(self.find(self.ids) < 0, -1, other.find(self.ids))

    def jumpers(self, later: Frame) -> np.ndarray:
        """Return the ids that cross most of a field of view between this frame and `later`.

        Particles do that when the data has a periodic box that was not specified.
        """
        if not self.box.cropped or len(self) < _MIN_PARTICLES_FOR_JUMPS:
            return self.ids[:0]
        rows = self.match(later)
        displacements = later.positions[rows[rows >= 0]] - self.positions[rows >= 0]
        is_jump = (np.abs(self.box.fractional(displacements)) > _MIN_JUMP_FRACTION) & ~np.array(
            self.box.periodic
        )
        return self.ids[rows >= 0][is_jump.any(axis=1)]

    def replace(self, **changes: Any) -> Frame:
        """Return a copy with the fields in `changes` replaced.

        New `positions` together with other `ids` are other rows, so `properties` are then dropped
        unless they are given too. `select_particles` keeps them.
        """
        if "positions" in changes and not np.array_equal(changes.get("ids", self.ids), self.ids):
            changes.setdefault("properties", None)
        return replace(self, **changes)

    def select_particles(self, rows: ArrayLike) -> Frame:
        """Return a copy with only `rows`, in order: an index array or an (N,) boolean mask."""
        rows = np.array(rows) if np.size(rows) else np.empty(0, int)
        positions = self.positions[rows]
        return self.replace(
            positions=positions,
            species=self.species[rows],
            diameters=None if self.diameters is None else self.diameters[rows],
            ids=self.ids[rows],
            properties=LazyProperties(
                self.properties,
                len(positions),
                lambda: {name: column[rows] for name, column in self.properties.items()},
            ),
        )


def _freeze_properties(
    properties: Mapping[str, ArrayLike], row_count: int
) -> Mapping[str, np.ndarray]:
    """Return read-only copies of the `properties`, each (row_count,), in a read-only mapping."""
    if isinstance(properties, LazyProperties) and properties.row_count == row_count:
        return properties
    if not hasattr(properties, "items"):
        raise InputError(f"properties must map names to arrays, got {type(properties).__name__}.")
    columns = {}
    for name, values in properties.items():
        if not isinstance(name, str):
            raise InputError(f"The names in properties must be strings, got {name!r}.")
        try:
            column = np.array(values)
            if column.dtype.kind in "OT":  # as pandas stores text: infer the type from the values
                column = np.array(column.tolist())
        except ValueError as error:
            raise InputError(f"properties[{name!r}] must have shape ({row_count},).") from error
        if column.shape != (row_count,) or column.dtype.kind not in "biufU":
            raise InputError(
                f"properties[{name!r}] must be real numbers or text of shape ({row_count},), got "
                f"{column.dtype} of shape {column.shape}."
            )
        column.flags.writeable = False
        columns[name] = column
    return MappingProxyType(columns)


def _make_read_only_array(
    name: str, values: ArrayLike, dtype: DTypeLike, shape: tuple[int, ...]
) -> np.ndarray:
    try:
        array = np.array(values, dtype=dtype, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers: {error}") from error
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, got {array.shape}.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, got {array[~np.isfinite(array)][0]}.")
    array.flags.writeable = False
    return array
