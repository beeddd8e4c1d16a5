"""The Hessian of a frame's energy: as springs along its pairs, as a matrix, and factorised."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from glassexplore.mechanics.dissection import build_dissection
from glassexplore.mechanics.elimination import SpringSolver, factorize_springs
from glassexplore.mechanics.interactions import Interactions, find_interactions, require_potential
from glassexplore.particles import Frame


def compute_hessian(frame: Frame) -> csr_array:
    r"""The second derivatives of the potential energy, as a sparse (2N, 2N) matrix.

    Row $2i + a$ is coordinate $a$ of particle $i$. At an inherent structure the eigenvectors are
    the vibrational modes, and the eigenvalues their squared frequencies at unit mass.

    Units: the potential's energy / length².

    Limits: the frame needs a potential, as for `gx.local_energy`. Walls do not contribute.

    >>> gx.compute_hessian(gx.Glass(n=1000).frame).shape
    (2000, 2000)
    """
    pairs = find_interactions(require_potential(frame))
    blocks = build_stiffness_blocks(pairs.directions, *compute_stiffnesses(pairs))
    i, j = pairs.i.astype(int), pairs.j.astype(int)
    row_axis, column_axis = np.indices((2, 2))
    rows = 2 * np.r_[i, j, i, j][:, None, None] + row_axis
    columns = 2 * np.r_[i, j, j, i][:, None, None] + column_axis
    values = np.concatenate([blocks, blocks, -blocks, -blocks])
    size = 2 * len(frame)
    return coo_array((values.ravel(), (rows.ravel(), columns.ravel())), (size, size)).tocsr()


def compute_stiffnesses(pairs: Interactions) -> tuple[np.ndarray, np.ndarray]:
    """(P,) longitudinal stiffness V″ and transverse stiffness V′ / r."""
    _, first, second, _ = pairs.compute_derivatives()
    return first + second * pairs.distances**2, first


def compute_typical_stiffness(longitudinal: np.ndarray, particle_count: int) -> float:
    """The median of the 2N largest positive stiffnesses, or 1 without any."""
    positive = np.sort(longitudinal[longitudinal > 0])
    return float(np.median(positive[-2 * particle_count :])) if len(positive) else 1.0


def build_stiffness_blocks(
    directions: np.ndarray, longitudinal: np.ndarray, transverse: np.ndarray
) -> np.ndarray:
    """(K, 2, 2) stiffness matrices of springs along complex unit `directions`."""
    x, y, difference = directions.real, directions.imag, longitudinal - transverse
    mixed = difference * x * y
    entries = [difference * x * x + transverse, mixed, mixed, difference * y * y + transverse]
    return np.column_stack(entries).reshape(-1, 2, 2)


def factorize_network(
    frame: Frame,
    pairs: Interactions,
    longitudinal: np.ndarray,
    transverse: np.ndarray,
    shift: float,
) -> SpringSolver:
    """Factorise K + `shift` I, where K has springs of these (P,) stiffnesses along `pairs`."""
    return factorize_springs(
        build_dissection(frame.box.wrap(frame.positions), pairs.i, pairs.j),
        build_stiffness_blocks(pairs.directions, longitudinal, transverse),
        np.tile(shift * np.eye(2), (len(frame), 1, 1)),
    )
