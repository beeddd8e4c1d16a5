"""The interacting pairs of a frame, with their energies and forces."""

from typing import NamedTuple

import numpy as np

from glassexplore.mechanics.force_law import ForceLaw, evaluate_force_law, make_force_law
from glassexplore.mechanics.identification import require_kob_andersen
from glassexplore.particles import Frame, find_pairs
from glassexplore.particles.potentials import KOB_ANDERSEN
from glassexplore.support.errors import InputError
from glassexplore.support.jit import kernel


class Interactions(NamedTuple):
    """Each interacting pair once, as arrays of (P,)."""

    law: ForceLaw
    i: np.ndarray
    j: np.ndarray
    vectors: np.ndarray  # (P, 2), from i to j
    sigmas: np.ndarray
    epsilons: np.ndarray

    @property
    def distances(self) -> np.ndarray:
        return np.sqrt(self.vectors[:, 0] ** 2 + self.vectors[:, 1] ** 2)

    @property
    def directions(self) -> np.ndarray:
        """Unit vectors as complex numbers."""
        return (self.vectors[:, 0] + 1j * self.vectors[:, 1]) / self.distances

    def select_pairs(self, mask: np.ndarray) -> Interactions:
        indices = np.flatnonzero(mask)
        return Interactions(self.law, *(array.take(indices, axis=0) for array in self[1:]))

    def compute_derivatives(self) -> np.ndarray:
        """(4, P): V, and Aₙ = (r⁻¹ d/dr)ⁿ V for n = 1, 2, 3.

        With r the pair vector, the gradient of V is A₁ r and its Hessian is A₁ I + A₂ r ⊗ r.
        """
        return _compute_derivatives(self)

    def sum_by_particle(self, values: np.ndarray, n: int, sign: float = 1.0) -> np.ndarray:
        """(N, ...) sums of (P, ...) `values`. End i receives a value, and end j `sign` times it."""
        columns = values.reshape(len(values), np.prod(values.shape[1:], dtype=int)).T
        sums = [np.bincount(self.i, c, n) + sign * np.bincount(self.j, c, n) for c in columns]
        return np.column_stack(sums).reshape(n, *values.shape[1:])


def require_potential(frame: Frame) -> Frame:
    """`frame` with a potential, and with its species in the order of that potential's tables.

    A frame without a potential must be the Kob-Andersen mixture.
    """
    if not isinstance(frame, Frame) or not len(frame):
        raise InputError(f"frame must be one gx.Frame with particles, as in run[0], got {frame!r}.")
    return require_kob_andersen(frame) if frame.potential in (None, KOB_ANDERSEN) else frame


def find_interactions(frame: Frame, skin: float = 0.0) -> Interactions:
    """The pairs within `skin` of their cutoff. `frame` must have passed `require_potential`."""
    law = make_force_law(frame.potential)
    pairs = find_pairs(frame, compute_max_cutoff(frame) + skin)
    epsilons = _get_pair_parameters(frame, "epsilon", pairs.i, pairs.j)
    sigmas = _compute_sigmas(frame, pairs.i, pairs.j)
    interactions = Interactions(law, *pairs, sigmas, epsilons)
    return interactions.select_pairs(pairs.distances < law.cutoff * sigmas + skin)


def compute_length_scale(frame: Frame) -> float:
    """The mean over particles of σ between two such particles."""
    rows = np.arange(len(frame))
    return float(_compute_sigmas(frame, rows, rows).mean())


def compute_max_cutoff(frame: Frame) -> float:
    table = getattr(frame.potential, "sigma", None)
    max_sigma = np.max(_require_diameters(frame) if table is None else table)
    return float(make_force_law(frame.potential).cutoff * max_sigma)


def _compute_sigmas(frame: Frame, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    if getattr(frame.potential, "sigma", None) is not None:
        return _get_pair_parameters(frame, "sigma", i, j)
    diameters = _require_diameters(frame)
    nonadditivity = getattr(frame.potential, "nonadditivity", 0.0)
    if nonadditivity * np.ptp(diameters) >= 1:
        raise InputError(
            f"nonadditivity must be under {1 / np.ptp(diameters):.3g} for diameters from "
            f"{diameters.min():.3g} to {diameters.max():.3g}, got {nonadditivity:g}."
        )
    first, second = diameters.take(i), diameters.take(j)
    return (first + second) / 2 * (1 - nonadditivity * np.abs(first - second))


def _get_pair_parameters(frame: Frame, name: str, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """(P,) values of the potential's parameter `name`, which is a number or a table by species."""
    table = np.atleast_2d(getattr(frame.potential, name))
    if table.size == 1:
        return np.full(len(i), table.item())
    if frame.species.max() >= len(table):
        raise InputError(
            f"The potential's {name} must have a row for each of the frame's "
            f"{frame.species.max() + 1} species, got {len(table)} rows."
        )
    return table.take(frame.species.take(i) * len(table) + frame.species.take(j))


def _require_diameters(frame: Frame) -> np.ndarray:
    if frame.diameters is None or frame.diameters.min() <= 0:
        raise InputError(
            f"{type(frame.potential).__name__} needs a positive diameter for every particle. "
            "Pass diameters to gx.read or gx.Frame."
        )
    return frame.diameters


@kernel
def _compute_derivatives(interactions: Interactions) -> np.ndarray:
    law, _, _, vectors, sigmas, epsilons = interactions
    derivatives = np.zeros((4, len(sigmas)))
    for pair in range(len(sigmas)):
        scale = 1 / sigmas[pair] ** 2
        s = (vectors[pair, 0] ** 2 + vectors[pair, 1] ** 2) * scale
        if s < law.cutoff**2:
            factor = epsilons[pair]
            for order, value in enumerate(evaluate_force_law(law, s)):
                derivatives[order, pair] = factor * value
                factor *= scale
    return derivatives
