"""Nested dissection: an elimination order for the particles of a spring network.

The frame is bisected recursively. The particles along each cut form a front, which is eliminated
after its two children. That couples only the adjacent particles of later fronts: its border.
"""

from typing import NamedTuple

import numpy as np

from glassexplore.support.jit import kernel

_MAX_CELL_SIZE = 16


class Dissection(NamedTuple):
    """Particles are renumbered by front. Front f has the new indices first[f]:first[f + 1]."""

    new_indices: np.ndarray  # (N,) new index of each particle
    particles: np.ndarray  # (N,) particle at each new index
    first: np.ndarray
    children: np.ndarray  # (fronts, 2) the two child fronts, or -1
    bonds: np.ndarray  # (P,) bond indices, sorted by the new index of the lower end
    ends: np.ndarray  # (2, P) the lower and the higher new index of those bonds
    first_bond: np.ndarray  # of each front, as `first`
    borders: np.ndarray  # the new indices of each front's border, ascending
    first_border: np.ndarray


def build_dissection(points: np.ndarray, i: np.ndarray, j: np.ndarray) -> Dissection:
    """Order the particles at (N, 2) `points`, with bonds from `i` to `j`, periodic ones too."""
    depth = ((len(points) - 1) // _MAX_CELL_SIZE).bit_length()
    cells = _assign_cells(points, depth)
    # The highest bit in which a bond's cells differ is the cut it crosses. One end joins that cut.
    heights = np.zeros(len(points), np.int32)
    np.maximum.at(heights, np.where(cells[i] < cells[j], i, j), np.frexp(cells[i] ^ cells[j])[1])
    # Cuts follow the last cell below them, the lowest first.
    last = np.arange(2**depth + 1)
    front_of_cell = 2 * last - np.bitwise_count(last)
    fronts = front_of_cell[cells | (2**heights - 1)] + heights
    count = front_of_cell[-1]
    levels = np.arange(count) - np.repeat(front_of_cell[:-1], np.diff(front_of_cell))
    children = np.where(
        levels > 0, np.arange(count) - [np.ones_like(levels), 2**levels], -1
    ).T.copy()

    particles, numbers = np.argsort(fronts, kind="stable"), np.empty(len(points), np.uint32)
    numbers[particles] = np.arange(len(points))
    first = np.r_[0, np.bincount(fronts, minlength=count).cumsum()]
    ends = np.array([np.minimum(numbers[i], numbers[j]), np.maximum(numbers[i], numbers[j])])
    bonds = np.argsort(ends[0])
    ends = ends.take(bonds, axis=1)
    first_bond = np.asarray(np.searchsorted(ends[0], first))
    borders, first_border = np.empty(8 * len(points), np.uint32), np.zeros(count + 1, np.int64)
    while not _find_borders(first, children, ends[1], first_bond, borders, first_border):
        borders = np.empty(2 * len(borders), np.uint32)
    offsets = np.repeat(np.arange(count) * len(points), np.diff(first_border))
    borders = (np.sort(borders[: len(offsets)] + offsets) - offsets).astype(np.uint32)
    return Dissection(
        numbers, particles, first, children, bonds, ends, first_bond, borders, first_border
    )


def _assign_cells(points: np.ndarray, depth: int) -> np.ndarray:
    """Return (N,) cell indices after `depth` bisections of the longer side, one bit for each."""
    n = len(points)
    order = np.arange(n)
    ranks = np.argsort(np.argsort(points, axis=0), axis=0)
    for level in range(depth):
        groups = (np.arange(n) << level) // n
        starts, sorted_points = (
            np.searchsorted(groups, np.arange(2**level)),
            points.take(order, axis=0),
        )
        extents = np.maximum.reduceat(sorted_points, starts) - np.minimum.reduceat(
            sorted_points, starts
        )
        order = order[np.argsort(groups * n + ranks[order, extents.argmax(axis=1)[groups]])]
    cells = np.empty(n, np.int64)
    cells[order] = (np.arange(n) << depth) // n
    return cells


@kernel
def _find_borders(
    first: np.ndarray,
    children: np.ndarray,
    higher: np.ndarray,
    first_bond: np.ndarray,
    borders: np.ndarray,
    first_border: np.ndarray,
) -> bool:
    """Fill `borders` with the later particles adjacent to each subtree. False on overflow."""
    last_visitor = np.zeros(first[-1], np.int64)
    count = 0
    for front in range(len(children)):
        later, earlier = children[front, 0], children[front, 1]
        for adjacent in (
            higher[first_bond[front] : first_bond[front + 1]],
            borders[first_border[later] : first_border[later + 1]],  # empty for -1
            borders[first_border[earlier] : first_border[earlier + 1]],
        ):
            for particle in adjacent:
                if particle >= first[front + 1] and last_visitor[particle] <= front:
                    if count == len(borders):
                        return False
                    borders[count], last_visitor[particle] = particle, front + 1
                    count += 1
        first_border[front + 1] = count
    return True
