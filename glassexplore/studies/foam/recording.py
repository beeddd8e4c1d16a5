"""Simulation of one foam run in resumable segments."""

import time
from collections import defaultdict
from functools import cached_property

import numpy as np
import xarray as xr

from glassexplore.learn.live_training import SPACING
from glassexplore.learn.training.outcomes import TARGETS, Cutoffs, compute_cutoffs, compute_outcome
from glassexplore.particles import Frame
from glassexplore.settings.foam import LAGS, FoamSettings
from glassexplore.simulate.foam.foam import (
    ARREST_MOBILITY,
    TIME_STEP,
    TRANSIENT_DURATION,
    VELOCITY_WINDOW,
    Foam,
)
from glassexplore.simulate.foam.initialization import make_random_frame
from glassexplore.support.progress import Progress

# The simulator is rebuilt from its positions at fixed intervals, about 2 s of CPU time, and only
# there is a checkpoint taken. The result is then independent of interruptions.
RESTART_PARTICLE_STEPS = 400_000_000
_MIN_PARTICLE_COST = 900  # a smaller foam's time is dominated by per-frame overhead
_WINDOW_OFFSET = LAGS[-1] - VELOCITY_WINDOW  # from a frame to the start of its arrest test


class FoamRecorder:
    """Records `frame_count` steady frames, `SPACING` apart, and their targets at all `LAGS`."""

    def __init__(self, settings: FoamSettings, frame_count: int, record: xr.Dataset | None) -> None:
        self._settings, self._frame = settings, make_random_frame(settings)
        self._frame_times = TRANSIENT_DURATION + SPACING * np.arange(frame_count, dtype=float)
        self._end_time = self._frame_times[-1] + LAGS[-1]
        self._arrested = False
        self._positions: list[np.ndarray] = []  # by frame
        self._window_mean_x: list[float] = []  # by frame, `_WINDOW_OFFSET` after it
        self._targets: dict[int, np.ndarray] = {}  # by index into (frames, lags), flattened
        if record is not None:
            positions = record.positions.values
            self._frame = self._frame.replace(positions=positions, time=record.attrs["time"])
            self._positions = list(record.frame_positions.values)
            self._window_mean_x = record.window_mean_x.values.tolist()
            indices = record.target_index.values.tolist()
            self._targets = dict(zip(indices, record.targets.values, strict=True))

    def advance(self, seconds: float, progress: Progress) -> xr.Dataset:
        """Simulate for about `seconds`; return the result, or a record to resume from."""
        deadline = time.monotonic() + seconds
        while True:
            self._simulate_interval(progress)
            if self._arrested or self._frame.time >= self._end_time:
                return self._build_result()
            if time.monotonic() > deadline:
                return self._build_checkpoint()

    def _simulate_interval(self, progress: Progress) -> None:
        foam = Foam.from_frame(self._frame)
        step_count = max(1, RESTART_PARTICLE_STEPS // max(foam.n, _MIN_PARTICLE_COST))
        stop_time = min(round(foam.time + step_count * TIME_STEP, 6), self._end_time)
        samples = defaultdict(list)  # by time: frame indices, each with the offset from that frame
        for offset in {0, _WINDOW_OFFSET, *LAGS}:
            times = self._frame_times + offset
            for index in np.flatnonzero((foam.time < times) & (times <= stop_time)).tolist():
                samples[times[index]].append((index, offset))
        for sample_time in sorted({*samples, stop_time}):
            foam.run_until(sample_time, progress)
            self._frame = foam.frame
            for index, offset in sorted(samples[sample_time]):
                self._record_sample(index, offset)
            if self._arrested:
                return

    def _record_sample(self, frame_index: int, offset: float) -> None:
        """Record the current frame, which is `offset` after the frame `frame_index`."""
        mean_x = float(self._frame.positions[:, 0].mean())
        if offset == 0:
            self._positions.append(self._frame.positions)
        if offset == _WINDOW_OFFSET:
            self._window_mean_x.append(mean_x)
        if offset in LAGS:
            targets = compute_outcome(self._get_frame(frame_index), self._frame, self._cutoffs)[1:]
            target_index = frame_index * len(LAGS) + LAGS.index(offset)
            self._targets[target_index] = np.array(targets, np.float32)
        if offset == LAGS[-1]:  # `Foam.arrested` would lose its window at each restart
            velocity = (mean_x - self._window_mean_x[frame_index]) / VELOCITY_WINDOW
            drive = self._settings.f_ext
            self._arrested = drive == 0 or velocity / drive < ARREST_MOBILITY

    @cached_property
    def _cutoffs(self) -> Cutoffs:
        return compute_cutoffs(self._get_frame(0))

    def _get_frame(self, index: int) -> Frame:
        return self._frame.replace(positions=self._positions[index], time=self._frame_times[index])

    def _build_checkpoint(self) -> xr.Dataset:
        n = len(self._frame)
        targets = np.array(list(self._targets.values()), np.float32).reshape(-1, len(TARGETS), n)
        positions = np.reshape(self._positions, (-1, n, 2))
        return xr.Dataset(
            {
                "positions": (("disc", "axis"), self._frame.positions),
                "frame_positions": (("frame_row", "disc", "axis"), positions),
                "window_mean_x": ("window_row", np.array(self._window_mean_x)),
                "target_index": ("target_row", np.array(list(self._targets), np.int64)),
                "targets": (("target_row", "target", "disc"), targets),
            },
            attrs={"time": self._frame.time, "done": float(self._frame.time / self._end_time)},
        )

    def _build_result(self) -> xr.Dataset:
        """The result of an arrested run has no frames."""
        first, last = self._get_frame(0), self._frame
        n, drive = len(first), self._settings.f_ext
        frame_count = 0 if self._arrested else len(self._frame_times)
        rows = [self._targets[index] for index in range(frame_count * len(LAGS))]
        targets = np.array(rows, np.float32).reshape(-1, len(LAGS), len(TARGETS), n)
        positions = np.reshape(self._positions[:frame_count], (-1, n, 2))
        velocity = (last.positions - first.positions)[:, 0].mean() / (last.time - first.time)
        return xr.Dataset(
            {
                "position": (("time", "disc", "axis"), positions),
                "diameter": ("disc", first.diameters),
                "log_d2min": (("time", "lag", "disc"), targets[:, :, 0]),
                "events": (("time", "lag", "disc"), targets[:, :, 1]),
                "mobility": velocity / drive if drive else 0.0,
            },
            {"time": self._frame_times[:frame_count], "lag": list(LAGS)},
            {"cutoffs": self._cutoffs, "done": 1},
        )
