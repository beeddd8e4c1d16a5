"""The state of each bond in one frame of a run, given the states in the previous frame.

A bond forms under the inner cutoff and breaks over the outer. Between the two it keeps its state,
so an event is found once however many frames it takes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassexplore.measure.bonds import compute_pair_sizes, find_bonds_within
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.measure.region import is_near_edge
from glassexplore.particles import Frame
from glassexplore.support.jit import kernel

# A pair is UNDETERMINED if it has been between the cutoffs since it first appeared.
UNBONDED, UNDETERMINED, BONDED = 0, 1, 2


class BondTable(NamedTuple):
    """Pairs of particles and their states. A pair that is not listed is UNBONDED."""

    i: np.ndarray  # (P,)
    j: np.ndarray  # (P,)
    states: np.ndarray  # (P,)

    def select(self, mask: np.ndarray) -> BondTable:
        indices = np.flatnonzero(mask)
        return BondTable(*(column.take(indices) for column in self))

    def get_states(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Return the state of each pair (i, j); UNDETERMINED where an index is -1."""
        size = 1 + max(int(indices.max(initial=0)) for indices in (self.i, self.j, i, j))
        return _lookup_states(size, *self, i, j)


class BondHistory(NamedTuple):
    """The part of `BondStates` that its frame does not determine."""

    table: BondTable  # pairs between the cutoffs, and pairs with an absent particle
    absent_ids: np.ndarray  # most recently seen first
    max_absent_count: int  # the size of the largest frame so far, which bounds the cost of a frame


@dataclass(frozen=True, eq=False)
class BondStates:
    """Indices under N are rows of `frame`, and index N + k is `history.absent_ids[k]`."""

    frame: Frame
    table: BondTable  # the pairs of `frame` within the outer cutoff
    history: BondHistory
    near_edge: np.ndarray  # (N,): a bond could be out of view

    @classmethod
    def from_frame(
        cls, frame: Frame, neighborhood: Neighborhood, previous: BondStates | None = None
    ) -> BondStates:
        """The states in `frame`, which follows `previous.frame` or else starts a run."""
        table, is_between, near_edge = _classify_pairs(frame, neighborhood)
        between = table.select(is_between)
        if previous is None:
            history = BondHistory(between, frame.ids[:0], len(frame))
        else:
            history = previous._advance_history(frame, between)
            table.states[is_between] = history.table.states[: len(between.i)]
        return cls(frame, table, history, near_edge)

    @classmethod
    def from_history(
        cls, frame: Frame, neighborhood: Neighborhood, history: BondHistory
    ) -> BondStates:
        """The states that `history` was taken from, given their `frame`."""
        table, is_between, near_edge = _classify_pairs(frame, neighborhood)
        table.states[is_between] = history.table.states[: np.count_nonzero(is_between)]
        return cls(frame, table, history, near_edge)

    def compare_bonds(self, other: BondStates) -> BondTable:
        """The pairs that are BONDED here, with their states in `other`; -1 if one is not in both.

        The UNBONDED ones have broken if `other` is later, and have formed if it is earlier.
        """
        i, j, _ = self.table.select(self.table.states == BONDED)
        rows = self.frame.match(other.frame).astype(np.int32)
        other_i, other_j = rows.take(i), rows.take(j)
        states = other.table.get_states(other_i, other_j)
        states[(other_i < 0) | (other_j < 0)] = -1
        return BondTable(i, j, states)

    def mark_changes(self, later: BondStates) -> np.ndarray:
        """Return (N,) values as `gx.neighbor_change`, for bonds whose state differs in `later`."""
        formed = np.append(later._mark_lost_bonds(self), np.nan)[self.frame.match(later.frame)]
        return np.maximum(self._mark_lost_bonds(later), formed)

    def _mark_lost_bonds(self, other: BondStates) -> np.ndarray:
        i, j, states = self.compare_bonds(other)
        flags = np.zeros(len(self.frame))
        for selected, value in ((states == UNBONDED, 1.0), (states < 0, np.nan)):
            flags[i[selected]] = flags[j[selected]] = value
        flags[self.near_edge] = np.nan
        return flags

    def _advance_history(self, frame: Frame, between: BondTable) -> BondHistory:
        """The history of the next `frame`, whose pairs `between` the cutoffs come first in it."""
        is_tracked = self.frame.find(self.frame.ids) >= 0
        old_ids = np.append(np.where(is_tracked, self.frame.ids, -1), self.history.absent_ids)
        new_indices = frame.find(old_ids).astype(np.int32)
        is_present = new_indices >= 0
        old_indices = np.full(len(frame), -1, np.int32)
        old_indices[new_indices[is_present]] = np.flatnonzero(is_present)

        old_table = self.table
        if len(self.history.absent_ids):
            suspended = self.history.table
            is_suspended = np.maximum(suspended.i, suspended.j) >= len(self.frame)
            old_table = _concatenate(old_table, suspended.select(is_suspended))
        states = old_table.get_states(old_indices.take(between.i), old_indices.take(between.j))
        table = between._replace(states=states)

        # Keep the bonds of absent particles, so that they resume when a particle reappears.
        max_absent_count = max(self.history.max_absent_count, len(frame))
        absent = np.flatnonzero(~is_present & (old_ids >= 0))[:max_absent_count]
        if len(absent):
            new_indices[absent] = len(frame) + np.arange(len(absent))
            i, j = new_indices.take(old_table.i), new_indices.take(old_table.j)
            is_suspended = (np.minimum(i, j) >= 0) & (np.maximum(i, j) >= len(frame))
            table = _concatenate(table, BondTable(i, j, old_table.states).select(is_suspended))
        return BondHistory(table, old_ids[absent], max_absent_count)


def _classify_pairs(
    frame: Frame, neighborhood: Neighborhood
) -> tuple[BondTable, np.ndarray, np.ndarray]:
    """Return the states in `frame` alone, and the masks (P,) is_between and (N,) near_edge."""
    sizes = neighborhood.get_sizes(frame)
    pairs = find_bonds_within(frame, neighborhood.outer, sizes, "outer")
    squares = np.einsum("pk,pk->p", pairs.vectors, pairs.vectors)
    is_between = squares >= (neighborhood.inner * compute_pair_sizes(pairs, sizes)) ** 2
    states = np.where(is_between, np.int8(UNDETERMINED), np.int8(BONDED))
    table = BondTable(pairs.i, pairs.j, states)
    return table, is_between, is_near_edge(frame, neighborhood.inner, sizes)


def _concatenate(first: BondTable, second: BondTable) -> BondTable:
    return BondTable(*map(np.concatenate, zip(first, second, strict=True)))


@kernel
def _lookup_states(
    size: int,
    i: np.ndarray,
    j: np.ndarray,
    states: np.ndarray,
    query_i: np.ndarray,
    query_j: np.ndarray,
) -> np.ndarray:
    """Join two lists of pairs of indices under `size`, in linear time."""
    heads, links = _link_by_lower_index(size, i, j)
    query_heads, query_links = _link_by_lower_index(size, query_i, query_j)
    result = np.full(len(query_i), UNDETERMINED, np.int8)
    state_by_partner = np.full(size, UNBONDED, np.int8)
    for particle in range(size):
        if query_heads[particle] < 0:
            continue
        pair = heads[particle]
        while pair >= 0:
            partner = max(i[pair], j[pair])
            # A tiny periodic box lists a pair once for each image, and the closest one counts.
            state_by_partner[partner] = max(state_by_partner[partner], states[pair])
            pair = links[pair]
        query = query_heads[particle]
        while query >= 0:
            result[query] = state_by_partner[max(query_i[query], query_j[query])]
            query = query_links[query]
        pair = heads[particle]
        while pair >= 0:
            state_by_partner[max(i[pair], j[pair])] = UNBONDED
            pair = links[pair]
    return result


@kernel
def _link_by_lower_index(size: int, i: np.ndarray, j: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Linked lists that end in -1: (size,) each index's first pair, and (P,) each pair's next."""
    heads, links = np.full(size, -1, np.int32), np.empty(len(i), np.int32)
    for pair in range(len(i)):
        lower = min(i[pair], j[pair])
        if lower >= 0:
            links[pair], heads[lower] = heads[lower], pair
    return heads, links
