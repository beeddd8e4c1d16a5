"""The foam's neighbor list, in blocks of WIDTH discs with similar numbers of bonds.

A step moves a disc by about 1e-4, which absolute float32 positions cannot resolve. So bond vectors
are computed in float64 at each rebuild, and the kernel adds float32 displacements to them.
"""

from typing import NamedTuple

import numpy as np

from glassexplore.particles import Frame
from glassexplore.particles.neighbors import find_pairs_in_rows, sort_into_cells
from glassexplore.simulate.foam.forces import get_channel, get_obstacle_center, require_diameters
from glassexplore.simulate.lanes.vector import WIDTH
from glassexplore.support.jit import kernel

SKIN = 0.35


class FoamConstants(NamedTuple):
    """The arrays and parameters that are constant during a run."""

    diameters: np.ndarray
    edges: np.ndarray  # (2, 2), of the box
    walls: np.ndarray  # (2,)
    center: np.ndarray  # (2,) of the obstacle
    radius: float  # of the obstacle
    drive: float

    @classmethod
    def from_frame(cls, frame: Frame) -> FoamConstants:
        channel = get_channel(frame)
        walls, center = np.array(channel.walls, float), get_obstacle_center(frame)
        radius, drive = channel.obstacle_diameter / 2, float(channel.drive)
        return cls(require_diameters(frame).copy(), frame.box.edges, walls, center, radius, drive)


class BondLayout(NamedTuple):
    """A neighbor list that is valid until a relative or absolute displacement exceeds SKIN."""

    reference_positions: np.ndarray  # (N, 2) from which displacements are measured
    slot: np.ndarray  # (N,) of each disc
    first_row: np.ndarray  # per block, plus one; a row holds one bond of each disc of its block
    row_blocks: np.ndarray  # per row, plus one: its block
    partners: np.ndarray  # per row and lane: a slot
    bonds: np.ndarray  # per row: lanes of x, y and 1/σij; 0 exerts no force
    free_block_count: int  # leading blocks, out of range of the walls and the obstacle
    # Per later block, six lanes: the offsets to both walls, the x and y from the obstacle's centre,
    # r² − R², and 1 for a disc or 0 for padding.
    boundaries: np.ndarray
    # Three rows: blocks of x and of y; (x, y) points at this step; and points at the next step.
    displacements: np.ndarray


@kernel
def build_layout(positions: np.ndarray, constants: FoamConstants) -> BondLayout:
    """Build the neighbor list of the discs at (N, 2) `positions`."""
    n, diameters = len(positions), constants.diameters
    grid = sort_into_cells(positions, constants.edges, (True, False), diameters.max() + SKIN)
    i, j, vectors = find_pairs_in_rows(grid, (0, grid.cells[1]), 5 * n)
    degree, bond_count = np.zeros(n, np.int64), 0
    for pair in range(len(i)):
        a, b, x, y = i[pair], j[pair], vectors[pair, 0], vectors[pair, 1]
        i[bond_count], j[bond_count], vectors[bond_count, 0], vectors[bond_count, 1] = a, b, x, y
        is_listed = x * x + y * y < ((diameters[a] + diameters[b]) / 2 + SKIN) ** 2
        degree[a] += is_listed
        degree[b] += is_listed
        bond_count += is_listed

    offsets, near_boundary = _find_boundary_discs(positions, constants)
    slot, first_row = _assign_slots(i[:bond_count], degree, near_boundary)
    row_count = first_row[-1] + 1  # the kernel measures one row ahead
    row_blocks = np.zeros(row_count, np.uint32)
    for block in range(len(first_row) - 1):
        row_blocks[first_row[block] : first_row[block + 1]] = block
    partners = np.zeros(row_count * WIDTH, np.uint32)
    bonds = np.zeros(row_count * 3 * WIDTH, np.float32)
    degree[:] = 0
    for bond in range(bond_count):
        inverse_size = 2 / (diameters[i[bond]] + diameters[j[bond]])
        for source, target, sign in ((i[bond], j[bond], 1.0), (j[bond], i[bond], -1.0)):
            row, lane = first_row[slot[source] // WIDTH] + degree[source], slot[source] % WIDTH
            degree[source] += 1
            partners[row * WIDTH + lane] = slot[target]
            offset = row * 3 * WIDTH + lane
            bonds[offset], bonds[offset + WIDTH] = sign * vectors[bond, 0], sign * vectors[bond, 1]
            bonds[offset + 2 * WIDTH] = inverse_size

    block_count, free_block_count = len(first_row) - 1, (n - near_boundary.sum()) // WIDTH
    boundaries = np.zeros((block_count - free_block_count) * 6 * WIDTH, np.float32)
    for disc in range(n):
        offset = (slot[disc] // WIDTH - free_block_count) * 6 * WIDTH + slot[disc] % WIDTH
        if offset >= 0:
            x, y, height = offsets[disc, 0], offsets[disc, 1], positions[disc, 1]
            boundaries[offset], boundaries[offset + WIDTH] = (
                constants.walls[0] - height,
                constants.walls[1] - height,
            )
            boundaries[offset + 2 * WIDTH], boundaries[offset + 3 * WIDTH] = x, y
            boundaries[offset + 4 * WIDTH] = x * x + y * y - constants.radius**2
            boundaries[offset + 5 * WIDTH] = 1
    displacements = np.zeros((3, 2 * WIDTH * block_count), np.float32)
    return BondLayout(
        positions,
        slot,
        first_row,
        row_blocks,
        partners,
        bonds,
        free_block_count,
        boundaries,
        displacements,
    )


@kernel
def compute_positions(layout: BondLayout) -> np.ndarray:
    """Return the (N, 2) reference positions plus the displacements."""
    positions, points = layout.reference_positions.copy(), layout.displacements[1]
    for disc, slot in enumerate(layout.slot):
        positions[disc, 0] += points[2 * slot]
        positions[disc, 1] += points[2 * slot + 1]
    return positions


@kernel
def _find_boundary_discs(
    positions: np.ndarray, constants: FoamConstants
) -> tuple[np.ndarray, np.ndarray]:
    """Return (N, 2) offsets from the obstacle, and an (N,) mask of discs near it or a wall."""
    offsets, near_boundary = np.empty_like(positions), np.empty(len(positions), np.bool_)
    length, margin = constants.edges[0, 0], 2 * SKIN  # the step that ends a layout overshoots
    for disc in range(len(positions)):
        x, height = positions[disc, 0] - constants.center[0], positions[disc, 1]
        x, y = x - np.rint(x / length) * length, height - constants.center[1]
        offsets[disc, 0], offsets[disc, 1] = x, y
        wall_distance = min(height - constants.walls[0], constants.walls[1] - height)
        near_boundary[disc] = (
            wall_distance < margin or x * x + y * y < (constants.radius + margin) ** 2
        )
    return offsets, near_boundary


@kernel
def _assign_slots(
    visit_order: np.ndarray, degree: np.ndarray, near_boundary: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Counting sort: free discs by ascending `degree`, then `near_boundary` ones by descending.

    Ties follow `visit_order`, so that neighbors stay close in memory. Returns the `slot`
    and `first_row` arrays of a `BondLayout`.
    """
    n, max_key = len(degree), 2 * degree.max() + 1
    key, next_slot = np.empty(n, np.int64), np.zeros(max_key + 2, np.int64)
    for disc in range(n):
        key[disc] = max_key - degree[disc] if near_boundary[disc] else degree[disc]
        next_slot[key[disc] + 1] += 1
    for k in range(1, len(next_slot)):
        next_slot[k] += next_slot[k - 1]
    slot, first_row = np.full(n, -1, np.int64), np.zeros((n - 1) // WIDTH + 2, np.int64)
    for visit in range(len(visit_order) + n):
        disc = visit_order[visit] if visit < len(visit_order) else visit - len(visit_order)
        if slot[disc] < 0:
            slot[disc] = next_slot[key[disc]]
            next_slot[key[disc]] += 1
            next_block = slot[disc] // WIDTH + 1
            first_row[next_block] = max(first_row[next_block], degree[disc])
    for block in range(1, len(first_row)):
        first_row[block] += first_row[block - 1]
    return slot, first_row
