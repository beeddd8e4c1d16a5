"""A direct solver for a network of springs: multifrontal elimination with dense blocks.

The matrix is symmetric but can be indefinite, which rules out Cholesky. SciPy's sparse LU reorders
every matrix, and is many times slower in a wide box.

A front's matrix is [[A, Bᵀ], [B, C]]: k rows for its interior particles, then m for its border. Its
factor is [A⁻¹; BA⁻¹], and it passes the Schur complement C − BA⁻¹Bᵀ to its parent front. Only the 2
× 2 blocks on and below the diagonal are stored.
"""

from dataclasses import dataclass

import numpy as np

from glassexplore.mechanics.dissection import Dissection
from glassexplore.support.jit import kernel

_PANEL_ROWS = 128  # rows of a Schur complement in one matrix product


PackedArrays = tuple[np.ndarray, np.ndarray]  # flat values, and the offset of each front in them


@dataclass(frozen=True, eq=False)
class SpringSolver:
    """Maps (N,) or (K, N) complex forces to the displacements that balance them."""

    plan: Dissection
    factors: PackedArrays

    def __call__(self, forces: np.ndarray) -> np.ndarray:
        fields = np.atleast_2d(forces).take(self.plan.particles, axis=1)
        solve_in_place(self.plan, self.factors, fields.view(float))
        return fields.take(self.plan.new_indices, axis=1).reshape(forces.shape)


def factorize_springs(plan: Dissection, springs: np.ndarray, anchors: np.ndarray) -> SpringSolver:
    """Factorize the matrix of (P, 2, 2) bond `springs` and (N, 2, 2) on-site `anchors`."""
    k, m = 2 * np.diff(plan.first), 2 * np.diff(plan.first_border)
    starts, sizes = np.r_[0, np.cumsum(k * (k + m))], np.r_[m * (m + 2) // 2, 0]
    # Schur complements are kept on a stack, where each replaces those of its two children.
    stack_ends = np.cumsum(sizes[:-1] - sizes[plan.children].sum(axis=1))
    factors = np.empty(starts[-1])
    _eliminate(
        plan,
        springs.take(plan.bonds, axis=0),
        anchors.take(plan.particles, axis=0),
        (factors, starts),
        (np.empty(stack_ends.max()), stack_ends - sizes[:-1]),
        np.empty((k + m).max() ** 2),
    )
    return SpringSolver(plan, (factors, starts))


@kernel
def _eliminate(
    plan: Dissection,
    springs: np.ndarray,
    anchors: np.ndarray,
    factors: PackedArrays,
    complements: PackedArrays,
    workspace: np.ndarray,
) -> None:
    rows = np.empty(len(anchors), np.uint32)  # row of each particle's x in the current matrix
    stack, stack_offsets = complements
    for front in range(len(plan.children)):
        first, border, factor = get_front(plan, factors, front)
        size, k = factor.shape
        matrix = workspace[: size * size].reshape(size, size)
        for row in range(size):
            for column in range((row | 1) + 1):
                matrix[row, column] = 0
        for index in range(len(border)):
            rows[border[index]] = k + 2 * index
        for particle in range(first, first + k // 2):
            rows[particle] = 2 * (particle - first)
            _add_block(matrix, rows[particle], rows[particle], anchors[particle], 1.0)
        for bond in range(plan.first_bond[front], plan.first_bond[front + 1]):
            lower, higher = rows[plan.ends[0, bond]], rows[plan.ends[1, bond]]
            if lower != higher:  # a particle moves with its periodic image
                _add_block(matrix, lower, lower, springs[bond], 1.0)
                _add_block(matrix, higher, higher, springs[bond], 1.0)
                _add_block(matrix, higher, lower, springs[bond], -1.0)
        for child in plan.children[front]:
            if child >= 0:
                _add_complement(
                    matrix, rows, get_front(plan, factors, child)[1], stack[stack_offsets[child] :]
                )
        _factorize_front(matrix, factor, stack[stack_offsets[front] :])


@kernel
def _factorize_front(matrix: np.ndarray, factor: np.ndarray, complement: np.ndarray) -> None:
    """Fill in the `factor` of a front's `matrix`, and its packed Schur complement."""
    size, k = factor.shape
    left = np.empty((size, k))
    for row in range(size):
        for column in range(k):
            left[row, column] = matrix[row, column] if column <= row else matrix[column, row]
    inverse = np.linalg.inv(left[:k])
    for row in range(k):
        for column in range(k):
            factor[row, column] = inverse[column, row]
    np.dot(left[k:], factor[:k], factor[k:])
    offset = 0
    for start in range(k, size, _PANEL_ROWS):
        stop = min(start + _PANEL_ROWS, size)
        products = np.dot(left[start:stop], factor[k:stop].T)
        for row in range(start, stop):
            count = (row | 1) + 1 - k
            old, change, new = matrix[row, k:], products[row - start], complement[offset:]
            for column in range(count):
                new[column] = old[column] - change[column]
            offset += count


@kernel
def solve_in_place(plan: Dissection, factors: PackedArrays, fields: np.ndarray) -> None:
    """Overwrite (K, 2N) forces with displacements, by forward and back substitution."""
    forces = np.empty(fields.shape[1])
    for front in range(len(plan.children)):
        first, border, factor = get_front(plan, factors, front)
        size, k = factor.shape
        for field_index in range(len(fields)):
            field = fields[field_index]
            for column in range(k):
                forces[column] = field[2 * first + column]
            for row in range(0, size, 2):
                x = y = 0.0
                for column in range(k):
                    x += factor[row, column] * forces[column]
                    y += factor[row + 1, column] * forces[column]
                if row < k:
                    field[2 * first + row], field[2 * first + row + 1] = x, y
                else:
                    offset = 2 * border[(row - k) // 2]
                    field[offset], field[offset + 1] = field[offset] - x, field[offset + 1] - y
    for front in range(len(plan.children) - 1, -1, -1):
        first, border, factor = get_front(plan, factors, front)
        k = factor.shape[1]
        for field_index in range(len(fields)):
            interior = fields[field_index, 2 * first :]
            for index in range(len(border)):
                x, y = (
                    fields[field_index, 2 * border[index]],
                    fields[field_index, 2 * border[index] + 1],
                )
                row = k + 2 * index
                for column in range(k):
                    interior[column] -= factor[row, column] * x + factor[row + 1, column] * y


@kernel
def get_front(
    plan: Dissection, factors: PackedArrays, front: int
) -> tuple[int, np.ndarray, np.ndarray]:
    """Return the first particle of `front`, its border and its (k + m, k) factor."""
    (values, starts), first = factors, plan.first[front]
    border = plan.borders[plan.first_border[front] : plan.first_border[front + 1]]
    k = 2 * (plan.first[front + 1] - first)
    return first, border, values[starts[front] : starts[front + 1]].reshape(k + 2 * len(border), k)


@kernel
def _add_block(matrix: np.ndarray, row: int, column: int, block: np.ndarray, sign: float) -> None:
    for x in range(2):
        for y in range(2):
            matrix[row + x, column + y] += sign * block[x, y]


@kernel
def _add_complement(
    matrix: np.ndarray, rows: np.ndarray, particles: np.ndarray, complement: np.ndarray
) -> None:
    offset = 0
    for a in range(len(particles)):
        for row in range(rows[particles[a]], rows[particles[a]] + 2):
            target, values = matrix[row], complement[offset:]
            for b in range(a + 1):
                column = rows[particles[b]]
                target[column] += values[2 * b]
                target[column + 1] += values[2 * b + 1]
            offset += 2 * (a + 1)
