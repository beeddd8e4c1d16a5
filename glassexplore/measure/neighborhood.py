"""The definition of neighbors, and the change of each particle's neighborhood between two frames.

Particles are matched by id, and results follow the order of `before`. A particle gets NaN if it
or a neighbour is missing from either frame, or if a neighbour could be out of view.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from glassexplore.measure.bonds import (
    compute_affine_residuals,
    compute_pair_sizes,
    find_bonds_within,
    get_positions,
    track_bonds,
)
from glassexplore.measure.region import is_near_edge
from glassexplore.measure.sizes import RelativeSizes
from glassexplore.measure.structure import find_first_minimum, find_first_shell
from glassexplore.particles import Frame, Pairs, Trajectory
from glassexplore.support.errors import InputError

# The paper's 1.2 and 1.4 around a first minimum of 1.3, as a fraction so that no unit is assumed.
_BOND_MARGIN = 1 / 13


@dataclass(frozen=True)
class Neighborhood:
    """The cutoffs that define neighbors.

    With `sizes`, they are for two median particles, and scale with a pair's size.
    """

    cutoff: float  # of the neighbours in D²min
    inner: float  # a bond forms under this length
    outer: float  # and breaks over this length
    sizes: RelativeSizes | None = None

    def __post_init__(self) -> None:
        if 0 < self.outer < self.inner:
            raise InputError(
                f"The inner cutoff ({self.inner:g}) must not exceed the outer ({self.outer:g})."
            )

    @classmethod
    def from_frames(
        cls,
        frames: Frame | Iterable[Frame],
        cutoff: float | None = None,
        inner: float | None = None,
        outer: float | None = None,
    ) -> Neighborhood:
        """Derive missing lengths from `cutoff`, which defaults to the first minimum of g(r).

        Given lengths apply to every pair, regardless of particle sizes.
        """
        sizes = None
        if cutoff is None:
            run, has_bond_cutoffs = Trajectory.of(frames), inner is not None or outer is not None
            cutoff, sizes = (
                (find_first_minimum(run), None) if has_bond_cutoffs else find_first_shell(run)
            )
        low, high = compute_bond_cutoffs(cutoff)
        return cls(cutoff, low if inner is None else inner, high if outer is None else outer, sizes)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as a JSON-serializable dict."""
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Neighborhood:
        sizes = RelativeSizes(**stored["sizes"]) if stored.get("sizes") else None
        return cls(stored["cutoff"], stored["inner"], stored["outer"], sizes)

    def compute_d2min(self, before: Frame, after: Frame) -> np.ndarray:
        """Compute the (N,) values of `gx.d2min`."""
        sizes = self.get_sizes(before)
        bonds = find_bonds_within(before, self.cutoff, sizes)
        new_vectors = track_bonds(bonds, before, after, before.match(after))
        values = compute_affine_residuals(len(before), *bonds, new_vectors)
        values[is_near_edge(before, self.cutoff, sizes)] = np.nan
        return values

    def mark_changes(
        self, before: Frame, after: Frame, skip_moved: float | None = None
    ) -> np.ndarray:
        """Compute the (N,) values of `gx.neighbor_change`."""
        broken = self._mark_broken_bonds(before, after, skip_moved)
        formed = self._mark_broken_bonds(after, before, skip_moved)
        return np.maximum(broken, np.append(formed, np.nan)[before.match(after)])

    def is_near_edge(self, frame: Frame) -> np.ndarray:
        """Return an (N,) mask of particles that may have a neighbor outside the field of view."""
        return is_near_edge(frame, self.cutoff, self.get_sizes(frame))

    def find_bonds(self, frame: Frame) -> tuple[Pairs, np.ndarray]:
        """Return the pairs of neighbors and their (P,) cutoffs."""
        sizes = self.get_sizes(frame)
        pairs = find_bonds_within(frame, self.cutoff, sizes)
        return pairs, np.full(len(pairs.i), self.cutoff) * compute_pair_sizes(pairs, sizes)

    def get_sizes(self, frame: Frame) -> np.ndarray | None:
        """Return (N,) scale factors of the lengths, or None if they are equal for every pair."""
        return self.sizes.evaluate(frame) if self.sizes else None

    def _mark_broken_bonds(self, start: Frame, end: Frame, skip_moved: float | None) -> np.ndarray:
        """Return 1 for particles of `start` with a bond under `inner`, over `outer` in `end`."""
        sizes, rows = self.get_sizes(start), start.match(end)
        bonds = find_bonds_within(start, self.inner, sizes, "inner")
        lengths = np.hypot(*track_bonds(bonds, start, end, rows).T)
        broken = lengths > self.outer * compute_pair_sizes(bonds, sizes)
        if skip_moved is not None:
            displacements = get_positions(end, rows) - start.positions
            if not (start.unwrapped and end.unwrapped):
                displacements = end.box.minimum_image(displacements)
            is_far = np.hypot(*displacements.T) > skip_moved
            broken &= ~(is_far[bonds.i] & is_far[bonds.j])
        flags = np.zeros(len(start))
        for selected, value in ((broken, 1.0), (np.isnan(lengths), np.nan)):
            flags[bonds.i[selected]] = flags[bonds.j[selected]] = value
        flags[(rows < 0) | is_near_edge(start, self.inner, sizes)] = np.nan
        return flags


def compute_bond_cutoffs(minimum: float) -> tuple[float, float]:
    """Return the `inner` and `outer` cutoffs for a first `minimum` of g(r)."""
    return minimum * (1 - _BOND_MARGIN), minimum * (1 + _BOND_MARGIN)
