"""Harmonic fluctuations and responses of an inherent structure's bonds, as complex numbers."""

from typing import NamedTuple

import numpy as np

from glassexplore.features.foam.response import to_complex
from glassexplore.mechanics.covariance import compute_bond_covariances
from glassexplore.mechanics.dissection import build_dissection
from glassexplore.mechanics.elimination import factorize_springs
from glassexplore.mechanics.force_law import TWELVE_SIX, ForceLaw
from glassexplore.mechanics.hessian import build_stiffness_blocks
from glassexplore.mechanics.interactions import Interactions
from glassexplore.mechanics.kob_andersen import EPSILON, SIGMA
from glassexplore.particles import Frame, find_pairs

# Springs fade out between these multiples of σij. The rest of the potential adds little
# stiffness, and would make the elimination many times slower.
_TAPER_RANGE = (1.4, 1.6)
# The stiffness of a spring that pins each particle, to suppress long-wavelength modes.
ANCHOR_STIFFNESS = 5.0
# Stored models were trained on energies without the shift at the cutoff.
_UNSHIFTED_LAW = ForceLaw(TWELVE_SIX, np.inf, (4.0, -4.0, 0.0, 0.0, 0.0))


def find_close_interactions(frame: Frame) -> Interactions:
    """Find the pairs of a Kob-Andersen `frame` that are within the end of `_TAPER_RANGE`."""
    pairs = find_pairs(frame, _TAPER_RANGE[1] * SIGMA.max())
    types = frame.species.take(pairs.i) * len(SIGMA) + frame.species.take(pairs.j)
    candidates = Interactions(_UNSHIFTED_LAW, *pairs, SIGMA.take(types), EPSILON.take(types))
    return candidates.select_pairs(pairs.distances < _TAPER_RANGE[1] * candidates.sigmas)


class GlassBonds(NamedTuple):
    """Arrays of (P,): the close pairs of a Kob-Andersen frame."""

    i: np.ndarray
    j: np.ndarray
    directions: np.ndarray
    lengths: np.ndarray
    sigmas: np.ndarray
    derivatives: np.ndarray  # (4, P): V, V′, V″ and V‴

    @classmethod
    def from_frame(cls, frame: Frame) -> GlassBonds:
        bonds = find_close_interactions(frame)
        r, (energy, a1, a2, a3) = bonds.distances, bonds.compute_derivatives()
        derivatives = np.array([energy, a1 * r, a1 + a2 * r**2, (3 * a2 + a3 * r**2) * r])
        return cls(bonds.i, bonds.j, to_complex(bonds.vectors) / r, r, bonds.sigmas, derivatives)

    @property
    def reduced_lengths(self) -> np.ndarray:
        return self.lengths / self.sigmas

    def project_displacements(self, displacements: np.ndarray) -> np.ndarray:
        """Return each bond's change under (..., N) `displacements`: longitudinal + i transverse."""
        return (
            displacements.take(self.j, axis=-1) - displacements.take(self.i, axis=-1)
        ) * self.directions.conj()

    def sum_tensions(self, tensions: np.ndarray, n: int) -> np.ndarray:
        """Return the (N,) net forces of bond tensions `tensions`: longitudinal + i transverse."""
        total = np.zeros(n, complex)
        np.add.at(total, self.i, tensions * self.directions)
        np.subtract.at(total, self.j, tensions * self.directions)
        return total


class Vibrations(NamedTuple):
    """Arrays of (P,). The first three are per unit of temperature."""

    longitudinal: np.ndarray  # the variance of the bond's length
    transverse: np.ndarray  # the variance of the transverse relative displacement
    creep: np.ndarray  # complex mean relative displacement, due to anharmonicity
    shear: np.ndarray  # squared non-affine displacement per unit strain, summed over both shears


def compute_vibrations(frame: Frame, bonds: GlassBonds) -> Vibrations:
    """Compute the vibrations of harmonic springs along the `bonds` of an inherent structure."""
    n, taper = len(frame), np.interp(bonds.reduced_lengths, _TAPER_RANGE, (1.0, 0.0))
    _, slopes, curvatures, third_derivatives = bonds.derivatives
    longitudinal, transverse = taper * curvatures, taper * slopes / bonds.lengths
    solver = factorize_springs(
        build_dissection(frame.box.wrap(frame.positions), bonds.i, bonds.j),
        build_stiffness_blocks(bonds.directions, longitudinal, transverse),
        np.tile(ANCHOR_STIFFNESS * np.eye(2), (n, 1, 1)),
    )
    (xx, xy), (_, yy) = compute_bond_covariances(solver).transpose(1, 2, 0)
    rotation = bonds.directions.conj() ** 2
    mean, deviator = (xx + yy) / 2, ((xx - yy) / 2 + 1j * xy) * rotation
    length_variance, transverse_variance = mean + deviator.real, mean - deviator.real
    # The mean force of a vibrating bond is half the third derivatives times the covariance.
    bend = (longitudinal - transverse) / bonds.lengths * (transverse_variance + 2j * deviator.imag)
    tensions = [(taper * third_derivatives * length_variance + bend) / 2]
    for affine in (bonds.lengths * rotation, 1j * bonds.lengths * rotation):
        tensions.append(longitudinal * affine.real + 1j * transverse * affine.imag)
    creep, *sheared = bonds.project_displacements(
        solver(np.array([bonds.sum_tensions(tension, n) for tension in tensions]))
    )
    return Vibrations(
        length_variance, transverse_variance, creep, (np.abs(sheared) ** 2).sum(axis=0)
    )
