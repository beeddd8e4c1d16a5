"""The discs and outlines that depict a frame, shared by maps, movies, SVG and the app."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from glassexplore.particles.box import Box, Channel
from glassexplore.settings.colors import CATEGORY_COLORS
from glassexplore.support.errors import InputError

GRAY = "#8a8f98"  # walls and missing values

_DEFAULT_AREA_FRACTION = 0.6  # of the box, for particles without diameters


class Drawable(Protocol):
    """The drawn attributes of a Frame. Frame imports this module, so it cannot be imported here."""

    @property
    def positions(self) -> np.ndarray: ...
    @property
    def species(self) -> np.ndarray: ...
    @property
    def diameters(self) -> np.ndarray | None: ...
    @property
    def box(self) -> Box: ...
    @property
    def channel(self) -> Channel | None: ...


@dataclass(frozen=True, eq=False)
class DiscLayout:
    """A frame's discs, coloured by `values` on `palette` between `limits`, or else by species."""

    centers: np.ndarray  # (N, 2), inside the box
    radii: np.ndarray  # (N,)
    outlines: list[np.ndarray]  # (K, 2) paths
    palette: Sequence[str]
    color_indices: np.ndarray  # (N,) indices into `colors`
    values: np.ndarray | None = None
    limits: tuple[float, float] = (0.0, 1.0)

    @classmethod
    def from_frame(
        cls,
        frame: Drawable,
        values: ArrayLike | None = None,
        palette: Sequence[str] = CATEGORY_COLORS,
        limits: tuple[float, float] | None = None,
    ) -> DiscLayout:
        geometry = (
            frame.box.wrap(frame.positions),
            _get_display_radii(frame),
            compute_outlines(frame),
        )
        if values is None:
            return cls(*geometry, CATEGORY_COLORS, frame.species % len(CATEGORY_COLORS))
        field = np.asarray(values, dtype=float)
        if field.shape != frame.species.shape:
            count = len(frame.species)
            raise InputError(
                f"values must have shape ({count},), one per particle, got {field.shape}."
            )
        low, high = limits or color_limits(field)
        levels = np.clip((field - low) / ((high - low) or 1) * len(palette), 0, len(palette) - 1)
        color_indices = np.nan_to_num(levels, nan=len(palette)).astype(int)
        return cls(*geometry, palette, color_indices, field, (low, high))

    @property
    def colors(self) -> list[str]:
        """The palette, then the colour of a missing value."""
        return [*self.palette, GRAY]

    @property
    def bounds(self) -> np.ndarray:
        """(2, 2): the lower left and the upper right corner of all that is drawn."""
        radii = self.radii[:, None]
        points = np.vstack([self.centers - radii, self.centers + radii, *self.outlines])
        return np.array([points.min(axis=0), points.max(axis=0)])


def compute_outlines(frame: Drawable) -> list[np.ndarray]:
    """Return (K, 2) paths: the walls of `frame` or else its box, then the obstacle."""
    box, channel = frame.box, frame.channel
    corners = box.origin + np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) @ box.edges
    paths = [corners]
    if channel and channel.walls:
        left, right = corners[:, 0].min(), corners[:, 0].max()
        paths = [np.array([[left, y], [right, y]]) for y in channel.walls]
    if channel and channel.obstacle_center and channel.obstacle_diameter:
        angle = np.linspace(0, 2 * np.pi, 65)
        circle = np.column_stack([np.cos(angle), np.sin(angle)])
        paths.append(channel.obstacle_center + channel.obstacle_diameter / 2 * circle)
    return paths


def color_limits(*fields: ArrayLike, symmetric: bool = False) -> tuple[float, float]:
    """Return colour limits for all `fields`: their 1st and 99th percentiles, to ignore outliers.

    With `symmetric`, the limits are centred on 0.
    """
    values = np.concatenate([np.asarray(field, dtype=float).ravel() for field in fields])
    values = values[np.isfinite(values)]
    if not len(values):
        return (-1.0, 1.0) if symmetric else (0.0, 1.0)
    low, high = map(float, np.percentile(values, [1, 99]))
    if low == high:
        low, high = float(values.min()), float(values.max())
    if symmetric:
        magnitude = max(abs(low), abs(high)) or 1.0
        return -magnitude, magnitude
    return (low, high) if low < high else (low, low + 1)


def _get_display_radii(frame: Drawable) -> np.ndarray:
    if frame.diameters is not None:
        return frame.diameters / 2
    count = len(frame.species)
    radius = np.sqrt(_DEFAULT_AREA_FRACTION * frame.box.area / max(count, 1) / np.pi)
    if frame.box.guessed and count > 1:  # then the particles may fill only a part of it
        from scipy.spatial import KDTree

        nearest = KDTree(frame.positions).query(frame.positions[:: 1 + count // 1000], [2])[0]
        radius = min(radius, np.median(nearest) / 2) or radius
    return np.full(count, radius)
