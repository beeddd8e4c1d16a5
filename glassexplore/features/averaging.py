"""Weighted averages of per-particle values over each particle's neighbors."""

import numpy as np
from scipy import sparse

from glassexplore.particles import Frame, find_neighbors


def build_averaging_matrix(
    frame: Frame, length: float = 2.0, cutoff: float = 2.0
) -> sparse.csr_array:
    """Build an (N, N) matrix that averages within `cutoff`, with weights exp(−r / `length`).

    Each particle is included in its own average. The defaults are the paper's coarse-graining.
    """
    start, neighbors, vectors = find_neighbors(frame, cutoff)
    weights = np.exp(-np.sqrt(vectors[:, 0] ** 2 + vectors[:, 1] ** 2) / length)
    n = len(frame)
    matrix = sparse.csr_array((weights, neighbors, start), (n, n)) + sparse.eye_array(
        n, format="csr"
    )
    matrix.data /= np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    return matrix
