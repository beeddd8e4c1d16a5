"""A sequence of frames that are loaded on access."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from glassexplore.particles.frame import Frame
from glassexplore.particles.restarts import select_chronological_frames
from glassexplore.particles.text import DescriptionRows, format_html_table
from glassexplore.particles.time_axis import TimeAxis, format_times
from glassexplore.support.errors import InputError


@dataclass(frozen=True)
class Source:
    """The origin of a trajectory, and the reader's report on it."""

    name: str = "frames"
    format: str = "frames in memory"
    metadata: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what was assumed or left out
    damage: tuple[str, ...] = ()  # what could not be read
    stated: dict[str, Any] = field(default_factory=dict)  # the keywords of `read`


def sample_indices_evenly(total: int, count: int) -> np.ndarray:
    """Return at most `count` indices below `total`, evenly spaced from the first to the last."""
    return np.linspace(0, total - 1, min(count, total)).round().astype(int)


def _return_frame(frame: Frame) -> Frame:
    return frame


class Trajectory(Sequence[Frame]):
    """A lazy sequence of frames: `load(k)` gives the frame at `times[k]`.

    With `keys`, it is `load(keys[k])`. `gx.read` returns a trajectory. Index it, slice it or loop
    over it like a list; only the frames that you use are read. Wherever one is asked for, a list
    of frames will do.

    Units: `times` are in the frames' unit of time.

    Limits: a frame is loaded anew each time it is used. A trajectory can be pickled only if `load`
    and `keys` can.

    >>> box = gx.Box((10, 10))
    >>> run = gx.Trajectory(lambda k: gx.Frame([[k, 0]], box, time=k), times=range(8))
    >>> run[::2]
    <Trajectory of 4 frames from t = 0 to 6>
    """

    def __init__(
        self,
        load: Callable[[Any], Frame],
        times: ArrayLike,
        source: Source | None = None,
        *,
        keys: Sequence[Any] | None = None,
    ) -> None:
        self.times = np.asarray(times, dtype=float)
        self._load, self._keys = load, range(len(self.times)) if keys is None else keys
        self.source = source or Source()

    @classmethod
    def from_frames(cls, frames: Iterable[Frame]) -> Trajectory:
        """Return a trajectory that holds `frames` in memory."""
        frame_list = list(frames)
        return cls(_return_frame, [frame.time for frame in frame_list], keys=frame_list)

    @classmethod
    def of(cls, frames: Frame | Iterable[Frame]) -> Trajectory:
        """Return `frames` as a trajectory. A trajectory is returned as it is, and stays lazy."""
        if isinstance(frames, Trajectory):
            return frames
        return cls.from_frames([frames] if isinstance(frames, Frame) else frames)

    @cached_property
    def time_axis(self) -> TimeAxis:
        """The lags of the run, without the error of its time stamps. Times must be `increasing`."""
        return TimeAxis.from_stamps(self.times)

    @property
    def evenly_spaced(self) -> bool:
        """Whether the times are evenly spaced, allowing for rounded or jittering stamps."""
        gaps = np.diff(self.times)
        if (gaps > 0).all():
            return self.time_axis.is_evenly_spaced
        return bool(np.allclose(gaps, gaps[0], atol=0))

    def take(self, indices: Iterable[int]) -> Trajectory:
        """Return the frames at `indices` as a trajectory, without loading them."""
        index_list = [int(k) for k in indices]
        keys = [self._keys[k] for k in index_list]
        return Trajectory(self._load, self.times[index_list], self.source, keys=keys)

    def increasing(self) -> Trajectory:
        """Return the trajectory with strictly increasing times.

        Frames that a restart replaced are dropped. If the stamps are not times, as in a quasistatic
        run, each frame's time is its index. Raises InputError if the order is ambiguous.
        """
        decreasing = np.flatnonzero(np.diff(self.times) < 0) + 1
        # The reader also knew the file boundaries, so what it left unordered stays ambiguous.
        if not (len(decreasing) and "time" in self.source.metadata):
            kept = select_chronological_frames(self.times, lambda index: self[index].positions)
            if kept is None:
                return Trajectory(self._load_with_index_as_time, np.arange(len(self)), self.source)
            if (np.diff(self.times[kept]) > 0).all():
                return self.take(kept)
        index = decreasing[0]
        before, after = format_times(self.times[index - 1 : index + 1])
        raise InputError(
            f"{self.source.name}: time goes back from {before} to {after} "
            f"at frame {index}. Slice the run there or, if only the order of the frames matters, "
            "set quasistatic."
        )

    def _load_with_index_as_time(self, index: int) -> Frame:
        frame = self[index]
        return frame.replace(time=index, units=replace(frame.units, time="frame"))

    def spread(self, count: int) -> Trajectory:
        """Return at most `count` frames, evenly spaced from the first to the last."""
        return self.take(sample_indices_evenly(len(self), count))

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Frame]:
        return map(self._load, self._keys)

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> Trajectory: ...
    def __getitem__(self, index: int | slice) -> Frame | Trajectory:
        selected = range(len(self))[index]
        return (
            self._load(self._keys[selected]) if isinstance(selected, int) else self.take(selected)
        )

    def describe(self) -> DescriptionRows:
        """Return (name, text) rows on the data; box and species are of the first nonempty frame."""
        source = self.source
        rows = [("source", source.name), ("format", source.format), ("frames", f"{len(self):,}")]
        if not len(self):
            return rows
        times, last_time = format_times(self.times[[0, -1]], 8)
        if len(self) > 1:
            gap = np.diff(self.times).mean()
            times += f" to {last_time}, "
            times += f"every {gap:.6g}" if self.evenly_spaced else "unevenly spaced"
        first, last = self._load_first_nonempty(), self[-1]
        details = dict(first.describe()) | source.metadata
        details["time"] = times + (
            f" ({source.metadata['time']})" if "time" in source.metadata else ""
        )
        if last.box != first.box:
            details["last box"] = last.box.describe()
        damage_rows = [("damage", text) for text in source.damage]
        return [*rows, *details.items(), *(("note", text) for text in source.notes), *damage_rows]

    def _load_first_nonempty(self) -> Frame:
        return next(filter(len, self), None) or self[0]

    def _repr_html_(self) -> str:
        return format_html_table(
            self.describe(), self._load_first_nonempty().svg() if len(self) else ""
        )

    def __repr__(self) -> str:
        span = " from t = {} to {}".format(*format_times(self.times[[0, -1]])) if len(self) else ""
        return f"<Trajectory of {len(self):,} frame{'s' * (len(self) != 1)}{span}>"
