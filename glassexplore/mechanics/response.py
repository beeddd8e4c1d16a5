"""The response of an energy minimum to simple shear, to second order in the strain γ."""

from typing import NamedTuple

import numpy as np

from glassexplore.mechanics.covariance import compute_bond_covariances
from glassexplore.mechanics.hessian import compute_stiffnesses, factorize_network
from glassexplore.mechanics.interactions import Interactions
from glassexplore.particles import Frame


class ShearResponse(NamedTuple):
    """Derivatives by γ along the path on which forces stay balanced."""

    velocities: np.ndarray  # (N, 2): the first derivative of the positions, less its affine part
    accelerations: np.ndarray  # (N, 2): the second derivative
    covariances: np.ndarray  # (P, 2, 2) of each pair vector, per unit of temperature
    softening_rates: np.ndarray  # (P,): each pair's part of −d ln det H / dγ


def compute_shear_response(frame: Frame, pairs: Interactions, shift: float) -> ShearResponse:
    """Solve with the Hessian of `pairs` plus `shift` I, which screens the softest modes."""
    solver = factorize_network(frame, pairs, *compute_stiffnesses(pairs), shift)
    r = pairs.vectors
    _, a1, a2, a3 = pairs.compute_derivatives()[:, :, None]

    def solve(pair_forces: np.ndarray) -> np.ndarray:
        forces = pairs.sum_by_particle(pair_forces, len(frame), sign=-1)
        return solver(forces.view(complex).ravel()).view(float).reshape(-1, 2)

    affine = np.column_stack([r[:, 1], np.zeros(len(r))])
    velocities = solve(a1 * affine + a2 * _dot(r, affine) * r)
    rates = affine + velocities.take(pairs.j, axis=0) - velocities.take(pairs.i, axis=0)
    extension = _dot(r, rates)
    accelerations = solve(
        a2 * (2 * extension * rates + _dot(rates, rates) * r) + a3 * extension**2 * r
    )
    covariances = compute_bond_covariances(solver)
    along = covariances[:, :, 0] * r[:, :1] + covariances[:, :, 1] * r[:, 1:]
    variances = (covariances[:, 0, 0] + covariances[:, 1, 1])[:, None]
    stiffening = a2 * (2 * _dot(along, rates) + extension * variances)
    stiffening += a3 * extension * _dot(along, r)
    return ShearResponse(velocities, accelerations, covariances, -stiffening[:, 0])


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(P, 1) scalar products of (P, 2) vectors."""
    return first[:, :1] * second[:, :1] + first[:, 1:] * second[:, 1:]
