"""The unwrapped tracks of a whole run, read once and stored in temporary files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise, starmap
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from glassexplore.measure.paths import POINT, iter_track_points
from glassexplore.particles import Frame, Trajectory
from glassexplore.particles.time_axis import TimeAxis
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress

_NO_TRACKS = (
    "Motion needs tracks, but no particle id occurs in two consecutive frames. Link the "
    "detections into tracks and name the id column or, if rows keep their order, state that "
    "they are ordered."
)


class NoTracksError(InputError):
    """The frames hold detections that are not linked into tracks."""

    def __init__(self, message: str = _NO_TRACKS) -> None:
        super().__init__(message)


def has_tracks(frames: Iterable[Frame]) -> bool:
    """Whether an id occurs in two consecutive non-empty frames. Reads up to the first such pair."""
    return any(starmap(_has_common_ids, pairwise(filter(len, frames))))


def _has_common_ids(before: Frame, after: Frame) -> bool:
    return bool((before.match(after) >= 0).any())


class Tracks:
    """The `POINT`s of the frames that hold particles: frame k's are `bounds[k]:bounds[k + 1]`."""

    def __init__(self, run: Trajectory, files: list[IO[bytes]]) -> None:
        self._run, (self._file, self._rows) = run, files
        self.is_complete = True  # whether all frames have the same tracks
        self._indices: list[int] = []  # in the run

    @classmethod
    @contextmanager
    def open(cls, run: Trajectory, progress: Progress) -> Iterator[Tracks]:
        with TemporaryFile() as points, TemporaryFile() as rows:
            tracks = cls(run, [points, rows])
            tracks._read(progress)
            yield tracks

    def _read(self, progress: Progress) -> None:
        counts: list[tuple[float, int, int]] = []
        first, previous, is_tracked = None, None, False
        for frame, points, rows in iter_track_points(self._iter_nonempty_frames()):
            progress(len(counts) / len(self._run), "Following the particles")
            first = points["track"] if first is None else first
            self.is_complete &= len(points) > 1 and np.array_equal(points["track"], first)
            self._file.write(points.tobytes())
            self._rows.write(rows.astype(np.int32).tobytes())
            is_tracked = is_tracked or (previous is not None and _has_common_ids(previous, frame))
            previous = frame
            counts.append((frame.time, len(frame), len(points)))
        if len(counts) < 2:
            raise InputError("Motion needs at least two frames with particles.")
        if not is_tracked:
            raise NoTracksError
        self._file.write(bytes(POINT.itemsize))  # an empty file cannot be mapped
        self._file.flush()
        times, self.particle_counts, tracked = map(np.array, zip(*counts, strict=True))
        self.time_axis, self.max_particle_count = (
            TimeAxis.from_stamps(times),
            int(self.particle_counts.max()),
        )
        self.bounds, self.units = np.append(0, tracked.cumsum()), frame.units

    def _iter_nonempty_frames(self) -> Iterator[Frame]:
        for index, frame in enumerate(self._run):
            if len(frame):
                self._indices.append(index)
                yield frame

    def read_frame(self, k: int) -> tuple[Frame, np.ndarray]:
        """Read frame `k` again, and return it with the row of each of its points."""
        self._rows.seek(4 * self.bounds[k])
        rows = self._rows.read(4 * (self.bounds[k + 1] - self.bounds[k]))
        return self._run[self._indices[k]], np.frombuffer(rows, np.int32)

    def map_points(self) -> np.ndarray:
        """Map the points into memory anew, so that only the pages in use stay resident."""
        return np.asarray(np.memmap(self._file, POINT, "r"))

    def read_positions(self, start: int, stop: int) -> np.ndarray:
        """Return the (tracks, frames) positions of tracks `start:stop`, which must be complete."""
        block = np.empty((len(self.particle_counts), min(stop, self.bounds[1]) - start), POINT)
        if block.shape[1] == self.bounds[1]:
            block = self.map_points()[:-1].reshape(block.shape)
        else:  # a memory map would page in the whole file
            for row, first in zip(block, self.bounds[:-1], strict=True):
                self._file.seek((first + start) * POINT.itemsize)
                row[:] = np.frombuffer(self._file.read(row.nbytes), POINT)
        return block["position"].T
