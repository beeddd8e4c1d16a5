"""The bond states of any frame of a run, without replaying the run for each one."""

import math
from collections import deque
from collections.abc import Iterable, Iterator

from glassexplore.measure.bond_states import BondHistory, BondStates
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.particles import Trajectory
from glassexplore.support.progress import Progress, ignore_progress

MAX_CHECKPOINT_BYTES = 16_000_000  # for a whole run
_CHECKPOINT_OVERHEAD_BYTES = 700  # of its Python objects
_RECENT_COUNT = 4  # requested frames that also have a checkpoint


class BondTracker:
    """Advances from the latest checkpoint before a frame. Threads may share a tracker."""

    def __init__(self, frames: Trajectory, neighborhood: Neighborhood) -> None:
        self._frames, self._neighborhood = frames, neighborhood
        self._checkpoints: dict[int, BondHistory] = {}
        self._recent: deque[tuple[int, BondHistory]] = deque(maxlen=_RECENT_COUNT)

    def iterate_pairs(
        self, pairs: Iterable[tuple[int, int]], progress: Progress = ignore_progress
    ) -> Iterator[tuple[BondStates, BondStates]]:
        """The states of each (earlier, later) pair of frame indices.

        `progress` is called for the frames that must be read on the way to each of them.
        """
        loaded: dict[int, BondStates] = {}
        for start, end in pairs:
            before = self._get_states(start, loaded, progress)
            loaded = {k: states for k, states in loaded.items() if k > start} | {start: before}
            after = self._get_states(end, loaded, progress)
            loaded = {start: before, end: after}
            yield before, after

    def _get_states(
        self, index: int, loaded: dict[int, BondStates], progress: Progress
    ) -> BondStates:
        first, states = self._restore_latest(index, loaded)
        for k in range(first + 1, index + 1):
            progress((k - first - 1) / (index - first), "Following the bonds")
            states = BondStates.from_frame(self._frames[k], self._neighborhood, states)
            if k % self._get_checkpoint_interval(states.history) == 0:
                self._checkpoints[k] = states.history
        self._recent.append((index, states.history))
        return states

    def _restore_latest(self, index: int, loaded: dict[int, BondStates]) -> tuple[int, BondStates]:
        """The last frame up to `index` that needs no earlier frame to be read, and its states."""
        recent = dict(self._recent.copy())
        for k in range(index, -1, -1):
            if k in loaded:
                return k, loaded[k]
            if history := recent.get(k) or self._checkpoints.get(k):
                return k, BondStates.from_history(self._frames[k], self._neighborhood, history)
        return 0, BondStates.from_frame(self._frames[0], self._neighborhood)

    def _get_checkpoint_interval(self, history: BondHistory) -> int:
        """Return a power of two, so that checkpoints stay evenly spaced when their size varies."""
        arrays = (*history.table, history.absent_ids)
        byte_count = _CHECKPOINT_OVERHEAD_BYTES + sum(array.nbytes for array in arrays)
        interval = math.ceil(byte_count * len(self._frames) / MAX_CHECKPOINT_BYTES)
        return 1 << (interval - 1).bit_length()
