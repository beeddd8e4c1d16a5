"""The solver of the models that format version 1 holds.

Without an obstacle some features are only the solver's round-off, and those models have weights
on them. They predict as stored only with this solver, and its sums in this order.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from glassexplore.simulate.foam.forces import Bonds


def build_lu_solver(
    bonds: Bonds, springs: np.ndarray, anchors: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Factorize as `factorize_springs` does, with SciPy's sparse LU."""
    from scipy.sparse.linalg import splu

    n, diagonal = len(anchors), anchors.reshape(-1, 4).copy()
    for entry, values in enumerate(springs.reshape(-1, 4).T):
        diagonal[:, entry] += np.bincount(bonds.i, values, n) + np.bincount(bonds.j, values, n)
    discs = np.arange(n)
    rows, columns = np.r_[bonds.i, bonds.j, discs], np.r_[bonds.j, bonds.i, discs]
    order = np.argsort(rows, kind="stable")
    blocks = np.concatenate([-springs, -springs, diagonal.reshape(-1, 2, 2)])[order]
    pattern = columns[order], np.r_[0, np.bincount(rows).cumsum()]
    matrix = sparse.bsr_array((blocks, *pattern), (2 * n, 2 * n)).tocsr().T
    panel = 2 if n < 4_000 else 8
    factors = splu(matrix, "MMD_AT_PLUS_A", 0.001, 1, panel, {"SymmetricMode": True})

    def solve(forces: np.ndarray) -> np.ndarray:
        velocities = factors.solve(np.ascontiguousarray(forces, complex).view(float).T)
        return np.ascontiguousarray(velocities.T).view(complex)

    return solve
