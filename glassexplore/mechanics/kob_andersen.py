"""The two-dimensional Kob-Andersen mixture: species 0 is A and 1 is B."""

import math

import numpy as np

from glassexplore.mechanics.force_law import evaluate_twelve_six, make_force_law
from glassexplore.particles import Box, Frame, Units, find_pairs
from glassexplore.particles.potentials import KOB_ANDERSEN
from glassexplore.support.jit import kernel

DENSITY = 1.2
FRACTION_A = 0.65
SIGMA = np.array(KOB_ANDERSEN.sigma)
EPSILON = np.array(KOB_ANDERSEN.epsilon)
CUTOFF = KOB_ANDERSEN.cutoff  # in units of each pair's sigma
_INVERSE_SIGMA2 = SIGMA**-2
LIQUID_TEMPERATURE = 1.0
SPECIES_NAMES = ("A", "B")
_LAW_PARAMETERS = make_force_law(KOB_ANDERSEN).parameters


def make_mixture_frame(positions: np.ndarray) -> Frame:
    """Return a frame of (N, 2) `positions`, A particles first, in a square box at DENSITY."""
    n = len(positions)
    species = (np.arange(n) >= round(FRACTION_A * n)).astype(int)
    return Frame(
        positions,
        Box((math.sqrt(n / DENSITY),) * 2),  # type: ignore[arg-type]
        species=species,
        diameters=SIGMA.diagonal()[species],
        unwrapped=True,
        species_names=SPECIES_NAMES,
        units=Units("σ"),
        potential=KOB_ANDERSEN,
    )


def compute_pair_terms(frame: Frame) -> np.ndarray:
    """Return the (2, 3) energy and virial (−r dV/dr) per particle of the AA, AB and BB pairs.

    The potential is shifted to zero at its cutoff. One pass over the pairs makes this faster than
    the general functions of `stress`.
    """
    return _sum_pairs(frame.species, *find_pairs(frame, CUTOFF * SIGMA.max())) / len(frame)


def compute_particle_pair_terms(frame: Frame) -> np.ndarray:
    """Return (N, 2, 3): half of each particle's pair terms. Their mean is `compute_pair_terms`."""
    return _sum_pairs_by_particle(frame.species, *find_pairs(frame, CUTOFF * SIGMA.max()))


def compute_potential_energy(frame: Frame) -> float:
    """Return the potential energy per particle, U/N."""
    return float(compute_pair_terms(frame)[0].sum())


@kernel
def _sum_pairs(
    species: np.ndarray, i: np.ndarray, j: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    totals = np.zeros((2, 3))
    for pair in range(len(i)):
        a, b = species[i[pair]], species[j[pair]]
        energy, virial = _evaluate_pair(a, b, vectors[pair, 0] ** 2 + vectors[pair, 1] ** 2)
        totals[0, a + b] += energy
        totals[1, a + b] += virial
    return totals


@kernel
def _sum_pairs_by_particle(
    species: np.ndarray, i: np.ndarray, j: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    totals = np.zeros((len(species), 2, 3))
    for pair in range(len(i)):
        a, b = species[i[pair]], species[j[pair]]
        energy, virial = _evaluate_pair(a, b, vectors[pair, 0] ** 2 + vectors[pair, 1] ** 2)
        for end in (i[pair], j[pair]):
            totals[end, 0, a + b] += energy / 2
            totals[end, 1, a + b] += virial / 2
    return totals


@kernel
def _evaluate_pair(a: int, b: int, squared_distance: float) -> tuple[float, float]:
    """Return the energy and the virial of one pair of species `a` and `b`."""
    s = squared_distance * _INVERSE_SIGMA2[a, b]
    energy, slope, _, _ = evaluate_twelve_six(_LAW_PARAMETERS, s)
    epsilon = EPSILON[a, b] * (s < CUTOFF**2)
    return epsilon * energy, -epsilon * slope * s
