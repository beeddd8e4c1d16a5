"""The run loop that the foam and the glass share."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from glassexplore.particles import Frame
from glassexplore.settings.simulation import SimulationSettings, make_read_only_error
from glassexplore.support.errors import Cancelled, InputError
from glassexplore.support.interrupts import defer_signals
from glassexplore.support.progress import Progress, ignore_progress

# Tens of milliseconds of work between checks for progress, cancellation and Ctrl+C.
_PARTICLE_STEPS_PER_CHUNK = 4_000_000
_STEP_TOLERANCE = 1e-6  # in steps


def split_steps(steps: int, n: int) -> Iterator[int]:
    """Split `steps` into step counts that each take tens of milliseconds for `n` particles."""
    size = _get_chunk_size(n)
    return (min(size, steps - done) for done in range(0, steps, size))


def _get_chunk_size(n: int) -> int:
    return max(1, _PARTICLE_STEPS_PER_CHUNK // n)


class Simulator(ABC):
    """Advances `n` particles in steps of `dt`, from step number `steps` at `time`."""

    _read_only: frozenset[str] = frozenset()

    def __init__(
        self, n: int, dt: float, settings: SimulationSettings | None, steps: int, time: float
    ) -> None:
        self.n = n
        self.settings = settings.copy_read_only() if settings else None
        self.steps = steps
        self._set_clock(dt, time)
        self._time_remainder = 0.0  # requested minus simulated time; under one step
        self._cancelled = False
        self._read_only = frozenset(
            ["n", "dt", "settings", *(settings.get_names() if settings else [])]
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._read_only:
            raise make_read_only_error(name)
        super().__setattr__(name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Copy every array: `copy.copy` shares them, and joblib and dask pass read-only ones."""
        vars(self).update(copy.deepcopy(state), _cancelled=False)

    @property
    def dt(self) -> float:
        """The length of the next step."""
        return self._dt

    @property
    def time(self) -> float:
        return round(self._time_at_step_0 + self.steps * self.dt, 9)

    @property
    @abstractmethod
    def positions(self) -> np.ndarray:
        """(N, 2), unwrapped. Later steps do not change the array."""

    @property
    @abstractmethod
    def frame(self) -> Frame:
        """A copy of the present configuration."""

    @abstractmethod
    def _step(self, count: int) -> None:
        """Take `count` steps and add them to `self.steps`, or raise `Diverged`."""

    def _count_uniform_steps(self) -> float:
        """Return the number of steps that `_step` may take before `dt` can change."""
        return math.inf

    def _set_time_step(self, dt: float) -> None:
        if dt != self.dt:
            self._set_clock(dt, self.time)

    def _set_clock(self, dt: float, time: float) -> None:
        self._dt, self._time_at_step_0 = dt, round(time - round(self.steps * dt, 9), 9)

    def advance(self, duration: float, progress: Progress = ignore_progress) -> Frame:
        """Run for `duration` and return the new frame.

        The remainder under one step is added to the next call. After Ctrl+C or `cancel`,
        `time` is the time reached, and the run can continue on the same trajectory.
        """
        self.run(duration, progress)
        return self.frame

    def run(self, duration: float, progress: Progress = ignore_progress) -> None:
        """Run for `duration` as `advance` does, without building a frame."""
        if not (math.isfinite(duration) and duration >= 0):
            raise InputError(f"duration must be finite and not negative, got {duration}.")
        self._run(self._time_remainder + float(duration), progress)

    def run_until(self, time: float, progress: Progress = ignore_progress) -> None:
        """Run to the step nearest to `time`, which must not be in the past."""
        if not (math.isfinite(time) and time > self.time - self.dt):
            raise InputError(f"time must be finite and at least {self.time:g}, got {time}.")
        self._run(float(time) - self.time, progress)

    def _run(self, duration: float, progress: Progress) -> None:
        remaining = duration
        while (steps := math.ceil(remaining / self.dt - 0.5 - _STEP_TOLERANCE)) > 0:
            count = int(min(steps, _get_chunk_size(self.n), self._count_uniform_steps()))
            remaining -= count * self.dt
            if self._cancelled:
                self._cancelled = False
                raise Cancelled(f"The run was cancelled at t = {self.time:g}.")
            with defer_signals():
                self._step(count)
            progress(1.0 if count == steps else 1 - remaining / duration, "Simulating")
        self._time_remainder = remaining

    def copy(self) -> Self:
        """Return an independent simulator that will follow exactly the same trajectory."""
        return copy.copy(self)

    def cancel(self) -> None:
        """From any thread, make the running (or next) `advance` raise `Cancelled`.

        The simulation stays valid and can be advanced again.
        """
        self._cancelled = True
