"""Thermal covariances of the bonds of a spring network, by selected inversion.

With G the inverse of the stiffness matrix, the relative displacement of a bond's ends has the
covariance T (Gii + Gjj − Gij − Gji). The fronts of the elimination are visited in reverse order.
Given G on a front's border, its factor [A⁻¹; L] gives the rest: −GL between the border and the
interior, and A⁻¹ + LᵀGL in the interior. That costs about as much as the elimination.
"""

import numpy as np

from glassexplore.mechanics.dissection import Dissection
from glassexplore.mechanics.elimination import PackedArrays, SpringSolver, get_front
from glassexplore.support.jit import kernel


def compute_bond_covariances(solver: SpringSolver) -> np.ndarray:
    """Return (P, 2, 2) covariances at T = 1, for the bonds that `solver` was built from."""
    plan = solver.plan
    diagonal, off_diagonal = (
        np.empty((len(plan.particles), 2, 2)),
        np.empty((len(plan.bonds), 2, 2)),
    )
    _invert_selected_blocks(plan, solver.factors, diagonal, off_diagonal)
    covariances = np.empty_like(off_diagonal)
    covariances[plan.bonds] = (
        diagonal.take(plan.ends, axis=0).sum(0) - off_diagonal - off_diagonal.transpose(0, 2, 1)
    )
    return covariances


@kernel
def _invert_selected_blocks(
    plan: Dissection, factors: PackedArrays, diagonal: np.ndarray, off_diagonal: np.ndarray
) -> None:
    """Fill (N, 2, 2) `diagonal` with Gii and `off_diagonal` with Gij, ordered as `plan`."""
    rows = np.empty(len(diagonal), np.uint32)  # of each particle's x in the present matrix
    pending = [np.empty((0, 0))]  # stack of G on the borders of the remaining fronts
    for front in range(len(plan.children) - 1, -1, -1):
        first, border, factor = get_front(plan, factors, front)
        k = factor.shape[1]
        inverse = _extend_inverse(pending.pop(), factor)
        for index in range(len(border)):
            rows[border[index]] = k + 2 * index
        for particle in range(first, first + k // 2):
            rows[particle] = 2 * (particle - first)
            _copy_block(inverse, rows[particle], rows[particle], diagonal, particle)
        for bond in range(plan.first_bond[front], plan.first_bond[front + 1]):
            _copy_block(
                inverse, rows[plan.ends[0, bond]], rows[plan.ends[1, bond]], off_diagonal, bond
            )
        for child in (plan.children[front, 1], plan.children[front, 0]):
            if child >= 0:
                pending.append(
                    _extract_submatrix(inverse, rows, get_front(plan, factors, child)[1])
                )


@kernel
def _extend_inverse(border_inverse: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """Return G on a whole front, given its `factor` and G on its border, `border_inverse`."""
    size, k = factor.shape
    coupling = np.dot(border_inverse, factor[k:])
    interior = np.dot(factor[k:].T, coupling)
    inverse = np.empty((size, size))
    for row in range(k):
        for column in range(k):
            inverse[row, column] = factor[row, column] + interior[row, column]
    for row in range(size - k):
        target, source = inverse[k + row, k:], border_inverse[row]
        for column in range(k):
            inverse[k + row, column] = inverse[column, k + row] = -coupling[row, column]
        for column in range(size - k):
            target[column] = source[column]
    return inverse


@kernel
def _extract_submatrix(inverse: np.ndarray, rows: np.ndarray, particles: np.ndarray) -> np.ndarray:
    submatrix = np.empty((2 * len(particles), 2 * len(particles)))
    for row in range(len(submatrix)):
        target, values = submatrix[row], inverse[rows[particles[row // 2]] + row % 2]
        for b in range(len(particles)):
            column = rows[particles[b]]
            target[2 * b], target[2 * b + 1] = values[column], values[column + 1]
    return submatrix


@kernel
def _copy_block(
    matrix: np.ndarray, row: int, column: int, blocks: np.ndarray, block_index: int
) -> None:
    for x in range(2):
        for y in range(2):
            blocks[block_index, x, y] = matrix[row + x, column + y]
