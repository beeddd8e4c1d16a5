"""Runs recorded in segments, so that sessions with the same settings share the work."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from glassexplore.particles import Frame
from glassexplore.support.progress import Progress

_QUANTIZATION_LEVELS = 2**16


@dataclass(frozen=True)
class Cursor:
    """The start of segment `index` of a run. Runs are deterministic, so it is a cache key."""

    settings: tuple[tuple[str, Any], ...]
    index: int = 0
    simulator: Any = field(default=None, compare=False)  # never advanced, only copied

    def advance(self, simulator: Any) -> Cursor:
        """Return the cursor of the next segment, which starts from the state of `simulator`."""
        return Cursor(self.settings, self.index + 1, simulator)


@dataclass(frozen=True, eq=False)
class EncodedSegment:
    """The F frames of one segment, with the positions of N particles quantized for display.

    `exact_frames` maps a frame index to its full-precision frame, for the few frames that are
    analyzed. `next_cursor` is None at the end of the run.
    """

    times: np.ndarray  # (F,)
    quantized_positions: np.ndarray  # (F, N, 2) uint16, in units of box length / 65,536
    exact_frames: dict[int, Frame]
    next_cursor: Cursor | None
    measurements: Any  # other results of the recording function
    complete: bool = True  # False for the first part of a segment, which the complete one replaces

    def __len__(self) -> int:
        return len(self.times)

    @property
    def first_frame(self) -> Frame:
        return self.exact_frames[0]

    def decode_frame(self, frame_index: int) -> Frame:
        """Return the frame at `frame_index`: exact if it was stored, and dequantized otherwise."""
        if frame_index in self.exact_frames:
            return self.exact_frames[frame_index]
        positions = (
            self.quantized_positions[frame_index]
            / _QUANTIZATION_LEVELS
            * self.first_frame.box.lengths
        )
        return self.first_frame.replace(
            positions=positions, time=self.times[frame_index], unwrapped=False
        )


class RawSegment(NamedTuple):
    """A segment before quantization: `times` has shape (F,) and `positions` (F, N, 2)."""

    times: np.ndarray
    positions: np.ndarray
    exact_frames: dict[int, Frame]

    def concatenate(self, later: RawSegment) -> RawSegment:
        """Return this segment followed by the frames of `later`."""
        shifted = {
            len(self.times) + frame_index: frame
            for frame_index, frame in later.exact_frames.items()
        }
        positions = np.concatenate([self.positions, later.positions])
        return RawSegment(np.r_[self.times, later.times], positions, self.exact_frames | shifted)

    def encode(self, next_cursor: Cursor | None, measurements: Any = None) -> EncodedSegment:
        levels = np.floor(self.positions / self.exact_frames[0].box.lengths * _QUANTIZATION_LEVELS)
        quantized = levels.astype(np.int64).astype(np.uint16)  # the cast wraps them into the box
        return EncodedSegment(self.times, quantized, self.exact_frames, next_cursor, measurements)


def record_segment(
    simulator: Any, times: np.ndarray, exact: Sequence[int], progress: Progress
) -> RawSegment:
    """Advance `simulator` through `times`, recording positions at all but the last.

    Full frames are stored for index 0 and for the indices in `exact`.
    """
    positions, recorded_times, exact_frames = [], [], {}
    for frame_index, time in enumerate(times[:-1]):
        simulator.run_until(time)
        positions.append(simulator.positions)
        recorded_times.append(simulator.time)
        if frame_index == 0 or frame_index in exact:
            exact_frames[frame_index] = simulator.frame
        progress(frame_index / (len(times) - 1), "Simulating")
    simulator.run_until(times[-1])
    return RawSegment(np.array(recorded_times), np.array(positions), exact_frames)
