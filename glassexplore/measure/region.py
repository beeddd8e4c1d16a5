"""The region that the particles of a frame fill, which may be only a part of its box."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from glassexplore.particles import Box, Frame

# Stored with a model's features. Version 1 also finds outlines in a periodic box, and its outlines
# depend slightly on the order of rows.
REGION_VERSION = 2
_MAX_STRAYS = 10  # beyond each edge
_MIN_EXPECTED_COUNT = 12  # a strip that should hold this many particles is not empty by chance
_MIN_SHAPE_PARTICLES = 30
_MAX_PIXELS = 1024  # along an axis
_SAMPLE_SIZE = 500  # points, for a median distance


@dataclass(frozen=True, eq=False)
class Region:
    """A box and, for a dish, ring or other shape, two arrays of pixels that cover the box."""

    box: Box  # less any walls, and less empty strips along its open edges
    inside: np.ndarray  # (N,): False for stray points
    depths: np.ndarray | None = None  # distance to the outside of the shape
    core: np.ndarray | None = None  # the shape without its outermost layer of particles

    def select_core(self, frame: Frame) -> Frame:
        """Return the particles of `frame` that g(r) and S(k) average over."""
        selected = self.inside
        if self.core is not None:
            selected = selected & self.core[self._find_pixels(frame.positions, self.core)]
        return frame if selected.all() else frame.select_particles(selected)

    def get_outline_distance(self, points: np.ndarray) -> np.ndarray:
        """Return (P,) lower bounds on the distance to the outside of the shape; inf without one."""
        if self.depths is None:
            return np.full(len(points), np.inf)
        pixel_diagonal = np.hypot(*np.divide(self.box.lengths, self.depths.shape))
        return self.depths[self._find_pixels(points, self.depths)] - pixel_diagonal / 2

    def _find_pixels(self, points: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, ...]:
        return _to_pixel_indices(_to_fractions(points, self.box), pixels.shape)


def find_region(frame: Frame, version: int = REGION_VERSION) -> Region:
    """Find the region of every measure. A periodic box is the region: a drop in it is structure."""
    box, inside = _find_window(frame)
    if frame.channel and frame.channel.walls:
        low, high = frame.channel.walls
        box = Box((box.lengths[0], high - low), (box.periodic[0], False), (box.origin[0], low))
    if all(box.periodic) and version > 1:
        return Region(box, inside)
    obstacle_diameter = frame.channel.obstacle_diameter if frame.channel else 0.0
    fractions = _to_fractions(frame.positions[inside], box)
    shape = _find_shape(fractions, box, obstacle_diameter, version)
    return Region(box, inside) if shape is None else Region(box, inside, *shape)


def remove_strays(frame: Frame) -> Frame:
    """Shrink the open edges of `frame.box` to the particles, and drop the stray points outside."""
    box, inside = _find_window(frame)
    return frame if box == frame.box else frame.select_particles(inside).replace(box=box)


def is_near_edge(frame: Frame, cutoff: float, sizes: np.ndarray | None = None) -> np.ndarray:
    """Return an (N,) mask of particles within `cutoff` of an open edge of a field of view."""
    is_near = np.zeros(len(frame), bool)
    if frame.box.cropped and len(frame):
        distance, box = _get_search_radius(cutoff, sizes), _find_window(frame)[0]
        offsets = box.fractional(frame.positions - box.origin) * box.lengths
        for axis in _get_open_axes(frame):
            is_near |= np.minimum(offsets[:, axis], box.lengths[axis] - offsets[:, axis]) < distance
    return is_near


def is_near_outline(frame: Frame, cutoff: float, sizes: np.ndarray | None = None) -> np.ndarray:
    """Return the (N,) mask of `is_near_edge`, extended to the outline of a shape in the view."""
    is_near = is_near_edge(frame, cutoff, sizes)
    if frame.box.cropped and len(frame):
        distances = find_region(frame).get_outline_distance(frame.positions)
        is_near |= distances < _get_search_radius(cutoff, sizes)
    return is_near


def _get_search_radius(cutoff: float, sizes: np.ndarray | None) -> np.ndarray | float:
    return cutoff if sizes is None else cutoff * (sizes + np.quantile(sizes, 0.95)) / 2


def _get_open_axes(frame: Frame) -> list[int]:
    walled = (False, bool(frame.channel and frame.channel.walls))
    return [axis for axis in (0, 1) if not (frame.box.periodic[axis] or walled[axis])]


def _find_window(frame: Frame) -> tuple[Box, np.ndarray]:
    """Return the box less open-edge strips that hold only strays, and an (N,) inside mask."""
    box, n, axes = frame.box, len(frame), _get_open_axes(frame)
    is_inside, corners = np.ones(n, bool), np.array([[0.0, 0.0], [1.0, 1.0]])
    if n < 10 or not axes:
        return box, is_inside
    fractions, outermost = (
        box.fractional(frame.positions - box.origin),
        min(_MAX_STRAYS, n // 10) + 1,
    )
    for axis in axes:
        coordinates = np.sort(fractions[:, axis])
        width = 2 * (coordinates[3 * n // 4] - coordinates[n // 4])
        # Particles keep about their own size from the walls of a real box.
        min_gap = width * max(
            _MIN_EXPECTED_COUNT / n, 0 if box.cropped or box.guessed else 1.5 / math.sqrt(n)
        )
        for side, inwards in enumerate((coordinates, coordinates[::-1])):
            gaps = np.diff(inwards[:outermost], prepend=side) * (-1) ** side
            if width and (gaps > min_gap).any():
                corners[side, axis] = edge = inwards[np.flatnonzero(gaps > min_gap)[-1]]
                is_inside &= (fractions[:, axis] - edge) * (-1) ** side >= 0
    span = corners[1] - corners[0]
    if (span == 1).all() or (span <= 0).any():
        return box, np.ones(n, bool)
    origin, lengths = box.origin + corners[0] @ box.edges, span * box.lengths
    return replace(
        box, lengths=tuple(lengths), origin=tuple(origin), tilt=box.tilt * span[1]
    ), is_inside


def _find_shape(
    fractions: np.ndarray, box: Box, obstacle_diameter: float, version: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return `Region.depths` and `Region.core` for (N, 2) `fractions`; None if they fill `box`.

    The outside is where a disc a fifth as wide as the sample fits between the particles, with its
    inlets. Smaller voids, as of a gel, are structure.
    """
    n, lengths, is_periodic = len(fractions), np.array(box.lengths), all(box.periodic)
    if n < _MIN_SHAPE_PARTICLES:
        return None
    cells = np.maximum(lengths / math.sqrt(box.area / n * max(9, n / 400)), 1).astype(int)
    # A fast check on a coarse grid, which in a small sample would miss the corners around a dish.
    if (is_periodic or n > 1500) and _mark_occupied_pixels(
        fractions, tuple(cells.clip(max=n))
    ).all():
        return None
    points = fractions * lengths
    sample = points[:: 1 + n // _SAMPLE_SIZE] if version == 1 else None
    if not (spacing := compute_sixth_neighbor_distance(points, sample) * math.sqrt(math.pi / 6)):
        return None
    void_radius = spacing * max(2.5, math.sqrt(n) / 10) * (1.5 if is_periodic else 1)
    pixel = np.maximum(max(spacing / 2, void_radius / 20), lengths / _MAX_PIXELS)
    shape = np.ceil(lengths / pixel).astype(int)
    pixel = lengths / shape
    margins = np.ceil(2 * void_radius / pixel).astype(int).clip(max=_MAX_PIXELS) + 2
    occupied = _mark_occupied_pixels(fractions, tuple(shape))
    for axis, margin in enumerate(margins):
        widths = [(margin * (axis == k),) * 2 for k in (0, 1)]
        occupied = (
            np.pad(occupied, widths, "wrap") if box.periodic[axis] else np.pad(occupied, widths)
        )
    clearance = ndimage.distance_transform_edt(~occupied, pixel)
    if clearance.max() <= void_radius:
        return None

    def compute_depths(radius: float) -> np.ndarray:
        """Return pixel distances from the area that a disc of `radius` sweeps from outside."""
        voids = ndimage.label(clearance > radius)[0]
        centers = np.isin(voids, voids[clearance > void_radius])
        distance = ndimage.distance_transform_edt(~centers, pixel)
        return distance[margins[0] : -margins[0], margins[1] : -margins[1]] - radius

    unfilled = (
        box.area * np.mean(compute_depths(void_radius) <= 0) - math.pi / 4 * obstacle_diameter**2
    )
    perimeter = 2 * lengths[::-1] @ ~np.array(box.periodic) + math.pi * obstacle_diameter
    if unfilled < 0.5 * perimeter * spacing + box.area * (0.1 if is_periodic else 0.01):
        return None
    depths = compute_depths(max(2.5 * spacing, void_radius / 3))
    particle_pixels = _to_pixel_indices(fractions, depths.shape)
    if np.bincount(ndimage.label(depths > 0)[0][particle_pixels], minlength=2)[1:].max() < n / 8:
        return None  # many small clusters are structure too
    # The outermost particles define the outline, so including them would overestimate the density.
    core = depths > spacing / 2 + pixel.max()
    return depths, core if core[particle_pixels].sum() > n / 10 else depths > 0


def compute_sixth_neighbor_distance(points: np.ndarray, sample: np.ndarray | None = None) -> float:
    """Return the median distance from a `sample` of `points` to the sixth (or last) neighbor."""
    from scipy.spatial import KDTree

    if sample is None:
        sample = sample_points(points, _SAMPLE_SIZE)
    sixth = KDTree(points, balanced_tree=False).query(sample, [min(7, len(points))])[0]
    return float(np.median(sixth))


def sample_points(points: np.ndarray, max_count: int) -> np.ndarray:
    """Return at most `max_count` of the (N, 2) `points`, independent of the order of rows."""
    # An irrational slope separates the sites of a lattice, so that there are no ties.
    order = np.argsort(points[:, 0] + math.pi * points[:, 1])
    return points[order[:: 1 + len(points) // max_count]]


def _to_fractions(points: np.ndarray, box: Box) -> np.ndarray:
    return box.fractional(box.wrap(points) - box.origin)


def _to_pixel_indices(fractions: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    return tuple((fractions[:, k] * shape[k]).clip(0, shape[k] - 1).astype(int) for k in (0, 1))


def _mark_occupied_pixels(fractions: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    occupied = np.zeros(shape, bool)
    occupied[_to_pixel_indices(fractions, shape)] = True
    return occupied
