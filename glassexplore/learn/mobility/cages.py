"""Each particle's cage of neighbors in a start frame, and its motion relative to that cage."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from glassexplore.features.foam.response import to_complex
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.measure.region import is_near_edge
from glassexplore.mechanics.force_law import make_force_law
from glassexplore.mechanics.identification import is_kob_andersen, require_kob_andersen
from glassexplore.mechanics.interactions import compute_max_cutoff, find_interactions
from glassexplore.mechanics.kob_andersen import SIGMA
from glassexplore.particles import Frame, Pairs, find_pairs
from glassexplore.particles.potentials import Tabulated
from glassexplore.settings.mobility import CAGE_CUTOFF

_BROKEN_BOND_LENGTH = 1.8  # in σij; a bond longer than this is broken


class Cages(NamedTuple):
    """The bonds of a frame that are shorter than `CAGE_CUTOFF` σij."""

    bonds: Pairs
    sigmas: np.ndarray  # (P,)
    is_cropped: np.ndarray  # (N,): whether part of the cage may be outside the field of view

    @classmethod
    def from_frame(cls, frame: Frame, cutoff: float | None = None) -> Cages:
        """Take σij from `cutoff`, or else from the potential, or else from g(r)'s first minimum."""
        if cutoff is None and is_kob_andersen(frame):
            return cls.from_kob_andersen(require_kob_andersen(frame))
        # The `sigma` of a table is an arbitrary unit of length, not the size of a particle.
        if cutoff is None and frame.potential and not isinstance(frame.potential, Tabulated):
            max_sigma = compute_max_cutoff(frame) / make_force_law(frame.potential).cutoff
            pairs = find_interactions(frame, skin=CAGE_CUTOFF * max_sigma)
            return cls._select_bonds(frame, Pairs(pairs.i, pairs.j, pairs.vectors), pairs.sigmas)
        neighborhood = Neighborhood.from_frames(frame, cutoff)
        bonds, cutoffs = neighborhood.find_bonds(frame)
        return cls(bonds, cutoffs / CAGE_CUTOFF, neighborhood.is_near_edge(frame))

    @classmethod
    def from_kob_andersen(cls, frame: Frame) -> Cages:
        """The species of `frame` must be in the order A, B."""
        pairs = find_pairs(frame, CAGE_CUTOFF * SIGMA.max())
        sigmas = SIGMA[frame.species[pairs.i], frame.species[pairs.j]]
        return cls._select_bonds(frame, pairs, sigmas)

    @classmethod
    def _select_bonds(cls, frame: Frame, pairs: Pairs, sigmas: np.ndarray) -> Cages:
        is_bond = pairs.distances < CAGE_CUTOFF * sigmas
        is_cropped = is_near_edge(frame, CAGE_CUTOFF * sigmas.max(initial=0))
        return cls(Pairs(*(part[is_bond] for part in pairs)), sigmas[is_bond], is_cropped)

    def measure_outcomes(self, moves: np.ndarray) -> np.ndarray:
        """Return (K, targets, N) from the (K, N, 2) displacements `moves`.

        A particle gets NaN if its cage is empty or cropped, or if a move in that cage is NaN.
        """
        (i, j, vectors), particle_count = self.bonds, len(self.is_cropped)
        entries = np.tile([1.0, -1.0], len(i)), np.column_stack([i, j]).ravel()
        shape = particle_count, len(i)
        incidence = sparse.csc_array((*entries, 2 * np.arange(len(i) + 1)), shape)
        changes = -(incidence.T @ (moves[..., 0] + 1j * moves[..., 1]).T)
        lengths = np.abs(to_complex(vectors)[:, None] + changes)
        broken = np.heaviside(lengths - _BROKEN_BOND_LENGTH * self.sigmas[:, None], 0)
        counts = abs(incidence).sum(axis=1)
        sums = np.array([np.abs(incidence @ changes), abs(incidence) @ broken]).transpose(2, 0, 1)
        return sums / np.where((counts > 0) & ~self.is_cropped, counts, np.nan)
