"""The foam's time step."""

from typing import Any

import numpy as np

from glassexplore.simulate.foam.layout import (
    SKIN,
    BondLayout,
    FoamConstants,
    build_layout,
    compute_positions,
)
from glassexplore.simulate.lanes.operations import (
    broadcast,
    count_less,
    hypot,
    load,
    maximum,
    minimum,
    reduce_max,
    sqrt,
    store,
)
from glassexplore.simulate.lanes.points import gather_points, interleave
from glassexplore.simulate.lanes.vector import WIDTH
from glassexplore.support.jit import kernel


@kernel
def run_steps(
    layout: BondLayout, constants: FoamConstants, dt: float, step_counts: np.ndarray
) -> tuple[BondLayout, np.ndarray, np.ndarray]:
    """Take Euler steps in segments of `step_counts` steps, rebuilding `layout` as needed.

    Returns the layout, the (N, 2) positions, and the mean x after each segment, which is NaN after
    a divergence. It is one kernel because in a busy server every return to Python waits for the
    GIL.
    """
    mean_x, segment, count = np.full(len(step_counts), np.nan), 0, step_counts[0]
    while True:
        completed, max_separation = _step_within_skin(layout, constants, np.float32(dt), count)
        count -= completed
        positions = compute_positions(layout)
        if not (max_separation < constants.edges[0, 0] and np.isfinite(positions.sum())):
            return layout, positions, mean_x
        if max_separation > SKIN:
            layout = build_layout(positions, constants)
        if not count:
            mean_x[segment] = positions[:, 0].mean()
            segment += 1
            if segment == len(step_counts):
                return layout, positions, mean_x
            count = step_counts[segment]


@kernel
def _step_within_skin(
    layout: BondLayout, constants: FoamConstants, dt: Any, count: int
) -> tuple[int, float]:
    """Take up to `count` steps. Returns their number and a bound on relative displacements."""
    _, _, first_row, row_blocks, partners, bonds, free_block_count, boundaries, displacements = (
        layout
    )
    planar, points, next_points = displacements[0], displacements[1], displacements[2]
    drive, radius = np.float32(constants.drive), np.float32(constants.radius)
    completed, max_separation = 0, 0.0
    while completed < count and max_separation <= SKIN:
        left = right = down = up = broadcast(0)
        # Bonds are measured one row ahead, or the two square roots of a row would stall the
        # pipeline.
        next_bonds = _measure_bonds(0, row_blocks, partners, bonds, planar, points)
        for block in range(len(first_row) - 1):
            offset, boundary = 2 * WIDTH * block, 6 * WIDTH * (block - free_block_count)
            fx = (
                broadcast(drive) if boundary < 0 else drive * load(boundaries, boundary + 5 * WIDTH)
            )
            fy = broadcast(0)
            for row in range(first_row[block], first_row[block + 1]):
                dx, dy, length = next_bonds
                next_bonds = _measure_bonds(row + 1, row_blocks, partners, bonds, planar, points)
                inverse_size = load(bonds, 3 * WIDTH * row + 2 * WIDTH)
                overlap = maximum(1 - length * inverse_size, 0)
                force = overlap * sqrt(overlap) * (inverse_size / length)
                fx -= force * dx
                fy -= force * dy
            x, y = load(planar, offset) + dt * fx, load(planar, offset + WIDTH) + dt * fy
            if boundary >= 0:
                y = minimum(
                    maximum(y, load(boundaries, boundary)), load(boundaries, boundary + WIDTH)
                )
                # r² − R² from the obstacle, without subtracting large numbers.
                ox, oy = (
                    load(boundaries, boundary + 2 * WIDTH),
                    load(boundaries, boundary + 3 * WIDTH),
                )
                excess = (
                    load(boundaries, boundary + 4 * WIDTH) + x * (2 * ox + x) + y * (2 * oy + y)
                )
                if count_less(excess, 0):
                    r = sqrt(maximum(excess + radius * radius, 1e-12))
                    correction = maximum(0 - excess, 0) / (r * (r + radius))
                    x, y = x + correction * (ox + x), y + correction * (oy + y)
            store(planar, offset, x)
            store(planar, offset + WIDTH, y)
            low, high = interleave(x, y)
            store(next_points, offset, low)
            store(next_points, offset + WIDTH, high)
            left, right = minimum(left, x), maximum(right, x)
            down, up = minimum(down, y), maximum(up, y)
        points, next_points = next_points, points
        width, height = (
            reduce_max(right) + reduce_max(0 - left),
            reduce_max(up) + reduce_max(0 - down),
        )
        completed, max_separation = completed + 1, hypot(width, height)
    if completed % 2:
        for k in range(len(points)):
            next_points[k] = points[k]
    return completed, max_separation


@kernel
def _measure_bonds(
    row: int,
    row_blocks: np.ndarray,
    partners: np.ndarray,
    bonds: np.ndarray,
    planar: np.ndarray,
    points: np.ndarray,
) -> tuple[Any, Any, Any]:
    """Return the lanes of x, y and length of the bonds in `row`."""
    offset = 2 * WIDTH * row_blocks[np.uint64(row)]
    other_x, other_y = gather_points(points, partners, row * WIDTH)
    dx = load(bonds, 3 * WIDTH * row) + (other_x - load(planar, offset))
    dy = load(bonds, 3 * WIDTH * row + WIDTH) + (other_y - load(planar, offset + WIDTH))
    return dx, dy, sqrt(dx * dx + (dy * dy + 1e-20))
