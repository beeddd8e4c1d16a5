"""Whether a frame is the Kob-Andersen mixture, and which of its species is A."""

import math
from typing import NamedTuple

import numpy as np

from glassexplore.mechanics.kob_andersen import DENSITY, FRACTION_A, SIGMA, SPECIES_NAMES
from glassexplore.particles import Frame, find_pairs
from glassexplore.particles.potentials import KOB_ANDERSEN
from glassexplore.support.errors import InputError

# How far a frame that states no potential may be from the standard mixture.
_DENSITY_TOLERANCE = 0.01  # relative
_FRACTION_TOLERANCE = 0.02
_MAX_DENSITY = 2 * DENSITY  # with a stated potential; above it, lengths are not in σ_AA

# A contact distance is the lower quartile of the pair distances under _FIRST_SHELL. Measured from
# inherent structures to T = 5, in active glasses, and at 10% to 95% A: the ratio of like to unlike
# contact distances, each over its σ, is within 0.04 of _CONTACT_RATIO. Additive mixtures are over
# 0.1 from it, and so is this mixture with its species exchanged.
_FIRST_SHELL = 1.2
_CONTACT_QUANTILE = 0.25
_CONTACT_RATIO = 0.97
_CONTACT_TOLERANCE = 0.05
_UNLIKE_CONTACT_RANGE = (0.99, 1.11)  # in σ_AB, at the standard density
_MAX_SAMPLE_SIZE = 2_000  # particles whose contacts are measured


class _Contacts(NamedTuple):
    """Arrays of (3,), for the pairs AA, AB and BB."""

    distances: np.ndarray  # NaN without a pair
    pair_counts: np.ndarray

    def swap_species(self) -> _Contacts:
        return _Contacts(self.distances[::-1], self.pair_counts[::-1])

    @property
    def mismatch(self) -> float:
        """The rms, over like pairs, of the relative deviation from `_CONTACT_RATIO`."""
        weights = self.pair_counts[::2]
        if not (self.pair_counts[1] and weights.any() and np.nanmin(self.distances) > 0):
            return math.inf
        ratios = (self.distances[::2] / SIGMA.diagonal()) / (self.distances[1] / SIGMA[0, 1])
        return math.sqrt(np.nansum(weights * np.log(ratios / _CONTACT_RATIO) ** 2) / weights.sum())


def require_kob_andersen(frame: Frame) -> Frame:
    """`frame` with the potential `KOB_ANDERSEN`, A as species 0 and B as species 1.

    Every function that assumes this mixture calls this one. It raises InputError for another
    stated potential, and for a frame without one that lacks the mixture's density, composition or
    contact distances.
    """
    if frame.potential not in (None, KOB_ANDERSEN):
        raise InputError(
            f"frame.potential must be gx.potentials.KOB_ANDERSEN for this calculation, got "
            f"{frame.potential}."
        )
    present = np.flatnonzero(np.bincount(frame.species))
    if len(present) not in ((1, 2) if frame.potential else (2,)):
        reason = f"it has {len(present)} species, not two species"
        if frame.potential is None:
            raise _make_material_error(reason)
        raise InputError(f"The frame is not the Kob-Andersen mixture: {reason}.")
    if frame.potential is None:
        is_b = _identify_unstated_mixture(frame, frame.species != present[0])
    else:
        is_b = _identify_stated_mixture(frame, present)
    return frame.replace(
        species=is_b, species_names=SPECIES_NAMES, potential=KOB_ANDERSEN, properties=None
    )


def is_kob_andersen(frame: Frame) -> bool:
    try:
        require_kob_andersen(frame)
    except InputError:
        return False
    return True


def _identify_unstated_mixture(frame: Frame, is_second: np.ndarray) -> np.ndarray:
    """(N,) mask of the B particles, which are the minority."""
    is_b = is_second if is_second.mean() < 0.5 else ~is_second
    density, fraction_a = len(frame) / frame.box.area, 1 - is_b.mean()
    if abs(density / DENSITY - 1) > _DENSITY_TOLERANCE:
        raise _make_material_error(f"its density is {density:.4g}, not {DENSITY} in units of σ_AA")
    if abs(fraction_a - FRACTION_A) > _FRACTION_TOLERANCE:
        raise _make_material_error(
            f"its majority species is {fraction_a:.1%} of the particles, not {FRACTION_A:.0%}"
        )
    contacts, (low, high) = _measure_contacts(frame, is_b), _UNLIKE_CONTACT_RANGE
    if (
        contacts.mismatch > _CONTACT_TOLERANCE
        or not low < contacts.distances[1] / SIGMA[0, 1] < high
    ):
        raise _make_material_error(
            "its AA, AB and BB contact distances are {:.2f}, {:.2f} and {:.2f}, not about 1.04, "
            "0.86 and 0.93".format(*contacts.distances)
        )
    return is_b


def _identify_stated_mixture(frame: Frame, present: np.ndarray) -> np.ndarray:
    """(N,) mask of the B particles, by contact distances.

    If those fit neither order, as on a lattice, the first species is A unless it is named B.
    """
    if (density := len(frame) / frame.box.area) > _MAX_DENSITY:
        raise InputError(
            f"The density of a Kob-Andersen frame must be at most {_MAX_DENSITY}, got "
            f"{density:.3g}. Lengths must be in σ_AA."
        )
    is_b = frame.species != present[0]
    first_name = frame.species_names[present[0]]
    if first_name == "B" or (present.tolist() == [1] and first_name != "A"):
        is_b = ~is_b
    if frame.species_names == SPECIES_NAMES and abs(1 - is_b.mean() - FRACTION_A) < 0.01:
        return is_b  # the simulator's own frames need no neighbour search
    contacts = _measure_contacts(frame, is_b)
    is_swapped = contacts.swap_species().mismatch < min(contacts.mismatch, _CONTACT_TOLERANCE)
    return ~is_b if is_swapped else is_b


def _measure_contacts(frame: Frame, is_b: np.ndarray) -> _Contacts:
    if len(frame) > _MAX_SAMPLE_SIZE:  # a strip along x
        y = frame.box.wrap(frame.positions)[:, 1]
        rows = np.argpartition(y, _MAX_SAMPLE_SIZE)[:_MAX_SAMPLE_SIZE]
        frame, is_b = frame.select_particles(rows), is_b[rows]
    pairs = find_pairs(frame, _FIRST_SHELL)
    b_counts, distances = is_b[pairs.i].astype(int) + is_b[pairs.j], pairs.distances
    groups = [distances[b_counts == count] for count in range(3)]
    quantiles = [
        np.quantile(group, _CONTACT_QUANTILE) if len(group) else np.nan for group in groups
    ]
    return _Contacts(np.array(quantiles), np.bincount(b_counts, minlength=3))


def _make_material_error(reason: str) -> InputError:
    return InputError(
        f"The frame states no potential, and is not the Kob-Andersen mixture: {reason}. State its "
        "potential, as in potential=gx.potentials.KOB_ANDERSEN. The glass models take no other."
    )
