"""Voronoi cells, by clipping a polygon with the bisector of each nearby particle."""

import math
from typing import NamedTuple

import numpy as np

from glassexplore.measure.region import Region, find_region
from glassexplore.particles import Frame
from glassexplore.particles.neighbors import CellList, sort_into_cells
from glassexplore.support.jit import kernel

_SEARCH_RADIUS = 3.2  # in mean spacings; twice the width of a grid cell
_MIN_SIDE_LENGTH = (
    1e-9  # in mean spacings; shorter sides, as at a square lattice's corners, are dropped
)


class Cells(NamedTuple):
    """Particle p's corners, and the neighbours beyond its sides, are `start[p]:start[p + 1]`."""

    area: np.ndarray  # (N,); NaN for an unknown cell
    sides: np.ndarray  # (N,); NaN for an unknown cell
    start: np.ndarray  # (N + 1,)
    corners: np.ndarray  # (sum of sides, 2), anticlockwise and relative to the particle
    neighbors: np.ndarray  # (sum of sides,) rows of the frame


def voronoi(frame: Frame) -> Cells:
    """Each particle's Voronoi cell: the points that are nearer to it than to any other.

    The result has `area` and `sides`, of shape (N,). Particle p's `corners`, relative to it, and
    the rows of its `neighbors` are the entries `start[p]:start[p + 1]` of those two arrays.

    Units: those of the frame.

    Limits: diameters play no part. A cell is NaN, and has no corners, if a particle outside the
    filled region could change it: beyond an open edge or the outline of a dish or ring, or in an
    obstacle.

    >>> squares = gx.Frame(np.indices((4, 4)).reshape(2, -1).T, gx.Box((4, 4)))
    >>> cells = gx.voronoi(squares)
    >>> float(cells.area[0].round(9)), float(cells.sides[0])
    (1.0, 4.0)
    """
    region = find_region(frame)
    box, is_inside = region.box, region.inside
    fractions = box.fractional(frame.positions[is_inside] - box.origin)
    # Along an open axis, the space ends at the outermost particles.
    low = np.where(box.periodic, 0, fractions.min(axis=0, initial=np.inf))
    span = np.where(box.periodic, 1, (fractions.max(axis=0, initial=-np.inf) - low) * (1 + 1e-9))
    area, counts = np.full(len(frame), np.nan), np.zeros(len(frame), int)
    corners, neighbors = np.empty((0, 2)), np.empty(0, int)
    if len(fractions) and span.min() > 0:
        spacing = math.sqrt(box.area * span.prod() / len(fractions))
        points, edges = (fractions - low) @ box.edges, box.edges * span[:, None]
        grid = sort_into_cells(points, edges, (True, True), _SEARCH_RADIUS * spacing)
        area[is_inside], counts[is_inside], corners, rows = _compute_cells(
            grid, box.periodic, _MIN_SIDE_LENGTH * spacing
        )
        neighbors = np.flatnonzero(is_inside)[rows]
    if region.depths is not None or (frame.channel and frame.channel.obstacle_center):
        owners = np.repeat(np.arange(len(frame)), counts)
        # A corner is the center of an empty circle; an unseen particle in it would remove the
        # corner.
        distances = _get_distance_to_outside(frame, region, frame.positions[owners] + corners)
        unknown = owners[distances < np.hypot(*corners.T)]
        area[unknown], counts[unknown] = np.nan, 0
        is_known = counts[owners] > 0
        corners, neighbors = corners[is_known], neighbors[is_known]
    sides = np.where(np.isnan(area), np.nan, counts)
    return Cells(area, sides, np.append(0, counts.cumsum()), corners, neighbors)


def _get_distance_to_outside(frame: Frame, region: Region, points: np.ndarray) -> np.ndarray:
    """Return the (P,) distances of `points` to the nearer of the outline and the obstacle."""
    distances, channel = region.get_outline_distance(points), frame.channel
    if channel and channel.obstacle_center and channel.obstacle_diameter:
        offsets = frame.box.minimum_image(points - channel.obstacle_center)
        return np.minimum(distances, np.hypot(*offsets.T) - channel.obstacle_diameter / 2)
    return distances


@kernel
def _compute_cells(
    grid: CellList, periodic: tuple[bool, bool], min_side_length: float
) -> tuple[np.ndarray, ...]:
    """Return the areas, side counts, concatenated corners and neighbors of all cells."""
    n = len(grid.order)
    slot_of, grid_cell_of = np.empty(n, np.int64), np.empty(n, np.int64)
    for grid_cell in range(grid.cells[0] * grid.cells[1]):
        for slot in range(grid.start[grid_cell], grid.start[grid_cell + 1]):
            slot_of[grid.order[slot]], grid_cell_of[grid.order[slot]] = slot, grid_cell
    area, sides = np.full(n, np.nan), np.zeros(n, np.int64)
    vertices, total = np.empty((7 * n, 3)), 0
    polygon, scratch = np.empty((n + 16, 3)), np.empty((n + 16, 3))
    for p in range(n):
        count = _build_polygon(grid, periodic, slot_of[p], grid_cell_of[p], polygon, scratch)
        if not _is_certain(grid, periodic, slot_of[p], polygon[:count]):
            continue
        if total + count > len(vertices):  # coincident particles share a cell
            vertices = np.concatenate((vertices, np.empty((total + count, 3))))
        area[p] = 0
        for k in range(count):
            after = k + 1 if k + 1 < count else 0
            x, y, u, v = polygon[k, 0], polygon[k, 1], polygon[after, 0], polygon[after, 1]
            area[p] += (x * v - y * u) / 2
            if abs(u - x) + abs(v - y) > min_side_length:
                vertices[total, 0], vertices[total, 1], vertices[total, 2] = x, y, polygon[k, 2]
                total, sides[p] = total + 1, sides[p] + 1
    return area, sides, vertices[:total, :2].copy(), vertices[:total, 2].astype(np.int64)


@kernel
def _build_polygon(
    grid: CellList,
    periodic: tuple[bool, bool],
    slot: int,
    grid_cell: int,
    polygon: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """Fill `polygon` with rows of x, y and the neighbor across the next side. Returns the count."""
    lx, tilt, ly = grid.edges[0, 0], grid.edges[1, 0], grid.edges[1, 1]
    columns, rows = grid.cells[0], grid.cells[1]
    width = min(lx * ly / math.hypot(tilt, ly) / columns, ly / rows)
    extent, count = lx + abs(tilt) + ly, 4
    for k, (x, y) in enumerate(((-1, -1), (1, -1), (1, 1), (-1, 1))):
        polygon[k, 0], polygon[k, 1], polygon[k, 2] = x * extent, y * extent, -1
    center_row, center_column = divmod(grid_cell, columns)
    # Squared; no particle further away can clip the polygon.
    ring, max_squared_distance = (
        0,
        8 * extent * extent,
    )
    while max(ring - 1, 0) ** 2 * width**2 < max_squared_distance:
        for row_offset in range(-ring, ring + 1):
            image_y, row = divmod(center_row + row_offset, rows)
            for column_offset in range(-ring, ring + 1, 1 if abs(row_offset) == ring else 2 * ring):
                image_x, column = divmod(center_column + column_offset, columns)
                if (image_x and not periodic[0]) or (image_y and not periodic[1]):
                    continue
                x = image_x * lx + image_y * tilt - grid.points[0, slot]
                y = image_y * ly - grid.points[1, slot]
                cell_index = row * columns + column
                for other in range(grid.start[cell_index], grid.start[cell_index + 1]):
                    dx, dy = grid.points[0, other] + x, grid.points[1, other] + y
                    if 0 < dx * dx + dy * dy < max_squared_distance:
                        count, max_squared_distance = _clip_polygon(
                            polygon, scratch, count, dx, dy, grid.order[other]
                        )
        if ring >= 2 and not _can_close(grid, periodic, slot, polygon[:count], ring * width):
            break
        ring += 1
    return count


@kernel
def _clip_polygon(
    polygon: np.ndarray, scratch: np.ndarray, count: int, dx: float, dy: float, other: int
) -> tuple[int, float]:
    """Remove the part nearer to (dx, dy). Returns the corner count and 4 × the largest radius²."""
    half, new_count, max_squared_radius = (dx * dx + dy * dy) / 2, 0, 0.0
    x, y, neighbor = polygon[count - 1, 0], polygon[count - 1, 1], polygon[count - 1, 2]
    excess = x * dx + y * dy - half
    for k in range(count):
        u, v = polygon[k, 0], polygon[k, 1]
        next_excess = u * dx + v * dy - half
        if (excess > 0) != (next_excess > 0):
            fraction = excess / (excess - next_excess)
            scratch[new_count, 0], scratch[new_count, 1] = (
                x + fraction * (u - x),
                y + fraction * (v - y),
            )
            scratch[new_count, 2] = neighbor if excess > 0 else other
            new_count += 1
        if next_excess <= 0:
            scratch[new_count, 0], scratch[new_count, 1], scratch[new_count, 2] = (
                u,
                v,
                polygon[k, 2],
            )
            new_count += 1
        x, y, neighbor, excess = u, v, polygon[k, 2], next_excess
    for k in range(new_count):
        polygon[k, 0], polygon[k, 1], polygon[k, 2] = scratch[k, 0], scratch[k, 1], scratch[k, 2]
        max_squared_radius = max(max_squared_radius, scratch[k, 0] ** 2 + scratch[k, 1] ** 2)
    return new_count, 4 * max_squared_radius


@kernel
def _can_close(
    grid: CellList,
    periodic: tuple[bool, bool],
    slot: int,
    polygon: np.ndarray,
    search_radius: float,
) -> bool:
    """Return False if the cell holds a point whose empty circle crosses an open edge."""
    for corner in polygon:
        shrink = min(1.0, search_radius / 2 / math.hypot(corner[0], corner[1]))
        if _is_circle_outside(grid, periodic, slot, shrink * corner[0], shrink * corner[1]):
            return False
    return True


@kernel
def _is_certain(
    grid: CellList, periodic: tuple[bool, bool], slot: int, polygon: np.ndarray
) -> bool:
    return (periodic[0] and periodic[1]) or _can_close(grid, periodic, slot, polygon, np.inf)


@kernel
def _is_circle_outside(
    grid: CellList, periodic: tuple[bool, bool], slot: int, dx: float, dy: float
) -> bool:
    """Return whether the circle about (dx, dy) through the particle crosses an open edge."""
    lx, tilt, ly = grid.edges[0, 0], grid.edges[1, 0], grid.edges[1, 1]
    radius, y = math.hypot(dx, dy), grid.points[1, slot] + dy
    x = grid.points[0, slot] + dx - y * tilt / ly
    crosses_x = min(x, lx - x) * ly / math.hypot(tilt, ly) < radius
    return (crosses_x and not periodic[0]) or (min(y, ly - y) < radius and not periodic[1])
