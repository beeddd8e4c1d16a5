"""The plane that the particles lie in, and the box and channel in that plane."""

import numpy as np

from glassexplore.formats.scan import AXES, Cell, RawFrame
from glassexplore.particles import Box, Channel
from glassexplore.settings.own_data import ReadSettings
from glassexplore.support.errors import InputError

MAX_RELATIVE_THICKNESS = 1e-4  # of a flat layer, in particle spacings
_MAX_LAYER_ASPECT = 0.2  # extent along x or y over that along z, for a layer in another plane
_MAX_EDGE_SLOPE = 1e-6  # of a periodic edge, out of the plane
_MAX_EDGE_LENGTH = 1e100
_DIRECTIONS = {"+x": (1, 0), "-x": (-1, 0), "+y": (0, 1), "-y": (0, -1)}


def find_plane(samples: list[RawFrame], extent: np.ndarray) -> str:
    """Return the two axes that become x and y: "xy", unless the layer is thin along x or y."""
    largest = max(samples, key=len)
    ranges = extent[1] - extent[0]
    if len(largest) > 2:
        ranges = np.array([np.ptp(largest.coordinates.get(axis, 0.0)) for axis in AXES])
    thin_axis, has_depth = (
        int(ranges[:2].argmin()),
        ranges[2] > MAX_RELATIVE_THICKNESS * ranges.max(),
    )
    if missing := set("xy") - set(largest.coordinates):
        if not has_depth:
            raise InputError(
                f"{largest.location}: there is no {missing.pop()} column, and z is flat."
            )
        return AXES.replace(missing.pop(), "")
    return (
        AXES.replace(AXES[thin_axis], "")
        if has_depth and ranges[thin_axis] < _MAX_LAYER_ASPECT * ranges[2]
        else "xy"
    )


def project_cell(cell: Cell, plane: str, flatten: bool) -> tuple[Cell, str]:
    """Return the two-dimensional cell in `plane`, and the names of the two edges that span it."""
    if not np.abs(cell.edges).max() < _MAX_EDGE_LENGTH:
        raise InputError(f"the box is not finite: its edges are {cell.edges.tolist()}.")
    columns = [AXES.index(axis) for axis in plane]
    normal = 3 - sum(columns)
    lengths = np.linalg.norm(cell.edges, axis=1)
    slopes = np.abs(cell.edges[:, normal]) / np.where(lengths > 0, lengths, 1) + 2 * (lengths == 0)
    rows = np.sort(np.argsort(slopes)[:2])
    if not flatten and any(
        _MAX_EDGE_SLOPE < slopes[row] < 2 and cell.periodic[row] for row in rows
    ):
        raise InputError(f"the box is tilted out of the particles' {plane[0]}-{plane[1]} plane.")
    origin = None if cell.origin is None else cell.origin[columns]
    plane_cell = Cell(
        cell.edges[rows][:, columns], origin, tuple(cell.periodic[row] for row in rows)
    )
    return plane_cell, "".join(AXES[row] for row in rows)


def make_box(
    cell: Cell | None, extent: np.ndarray, settings: ReadSettings, scale: float
) -> tuple[Box, np.ndarray]:
    """Return the box for a 2D `cell`, and the (2, 2) matrix that transforms positions into it."""
    low, high = extent
    periodic = (cell.periodic[0], cell.periodic[1]) if cell else (False, False)
    if settings.periodic != "file":
        periodic = ("x" in settings.periodic, "y" in settings.periodic)
    if settings.box:
        edges = np.diag(np.array(settings.box, float))
    elif cell:
        edges = cell.edges
    elif any(periodic):
        raise InputError("a periodic box needs its lengths, which the data lacks. State the box.")
    else:
        # Add a margin, as LAMMPS loses the particles of an export that lie on the box's edge.
        margin = 16 * np.spacing(np.abs(extent).max(axis=0))
        edges = np.diag(np.where(high > low, high - low + margin, 1.0))
    if not abs(np.linalg.det(edges)) > 0 or (settings.box and min(settings.box) <= 0):
        raise InputError(f"the box has no area: its edges are {edges.tolist()}.")
    if settings.origin:
        origin = np.array(settings.origin, float)
    elif cell and cell.origin is not None:
        origin = cell.origin
    else:
        is_inside = (low >= 0) & (high <= edges.diagonal())
        origin = np.where(is_inside | periodic, 0, (low + high - edges.diagonal()) / 2)

    # A Box has its first edge along +x, and so has the flow.
    cos, sin = edges[0] / np.hypot(*edges[0])
    rotation = np.array([[cos, -sin], [sin, cos]])
    cos, sin = _DIRECTIONS[settings.flow]
    transform = rotation @ [[cos, -sin], [sin, cos]] * scale
    edges, origin = edges @ transform, origin @ transform
    if sin:
        if abs(edges[1, 1]) > 1e-9 * abs(edges[1, 0]):
            raise InputError(f"flow={settings.flow!r} requires a box without tilt.")
        edges, periodic = edges[::-1].copy(), (periodic[1], periodic[0])
    for axis in (0, 1):
        if edges[axis, axis] < 0:
            origin, edges[axis] = origin + edges[axis], -edges[axis]
    return Box(tuple(edges.diagonal()), periodic, tuple(origin), edges[1, 0] + 0.0), transform


def make_channel(
    stored_channel: Channel | None, settings: ReadSettings, transform: np.ndarray, scale: float
) -> Channel | None:
    """Return the channel of `settings`, or else `stored_channel`, transformed like positions."""
    if not (stored_channel or settings.walls or settings.obstacle or settings.drive):
        return None
    channel = stored_channel or Channel()
    if channel.walls and "y" in settings.flow and not settings.walls:
        raise InputError(f"flow must be along the file's walls, +x or -x, got {settings.flow!r}.")
    walls, center, diameter = (
        settings.walls or channel.walls,
        channel.obstacle_center,
        channel.obstacle_diameter,
    )
    if walls:
        low, high = sorted(float(wall * transform[int("x" in settings.flow), 1]) for wall in walls)
        if not low < high:
            raise InputError(f"walls must be two different positions, got {walls}.")
        walls = (low, high)
    if settings.obstacle:
        x, y, diameter = settings.obstacle
        center = (x, y)
        if not diameter > 0:
            raise InputError(f"the obstacle's diameter must be positive, got {diameter}.")
    if center:
        x, y = (np.array(center) @ transform).tolist()
        center = (x, y)
    return Channel(walls, center, diameter * scale, settings.drive or channel.drive)
