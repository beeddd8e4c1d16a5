"""Athermal quasistatic shear: small affine steps, each followed by a minimisation."""

import hashlib
import json
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from glassexplore.mechanics.minimizer import Minimizer, require_minimizable
from glassexplore.particles import Frame, Source, Trajectory
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.shear import DEFAULT_STRAIN, ShearSettings
from glassexplore.simulate.inherent import inherent_structure
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.storage import PathLike, load_dataset, save_dataset

CHECKPOINT_KIND = "shear checkpoint"
MAX_STEP_COUNT = 1_000_000
MAX_STORED_POSITIONS = 100_000_000  # particles × frames: 1.6 GB

_CHECKPOINT_SECONDS = 10.0
# The minimiser starts afresh at fixed intervals, a few seconds at most. A run resumes from there,
# and so repeats an uninterrupted one exactly.
_MAX_RESTART_STEPS, _MAX_RESTART_PARTICLE_STEPS = 20, 50_000
_STRAIN_DECIMALS = 12

_DEFAULTS = ShearSettings()


@validate_keywords
def shear_quasistatic(
    frame: Frame,
    strain: float | Sequence[float] = DEFAULT_STRAIN,
    strain_step: float = _DEFAULTS.strain_step,
    *,
    tolerance: float = _DEFAULTS.tolerance,
    save_interval: int = _DEFAULTS.save_interval,
    checkpoint: PathLike | None = None,
    progress: Progress = ignore_progress,
) -> Trajectory:
    r"""Shear a frame along x at zero temperature, from its inherent structure.

    Each step adds $d\gamma \, y$ to every x and $d\gamma \, L_y$ to the box's tilt, and then
    minimises the energy. `strain` may be negative, or a list of strains to reach in turn:
    `[0.1, 0]` shears and reverses. Steps are shortened so that each is reached exactly. The other
    keywords are those of `ShearSettings`.

    With a `checkpoint` file, the run is saved there every 10 s and when it stops. The same call
    then resumes it, and with the same round-off gives the frames of an uninterrupted run.

    Units: a frame's `time` is the accumulated strain, which also grows during a reversal.
    Positions are unwrapped, and the tilt is not reduced.

    Limits: a periodic box and a potential, as for `gx.inherent_structure`. At most 10⁶ steps, and
    10⁸ particles × frames.

    >>> gx.shear_quasistatic(gx.Glass(n=1000).frame, strain=[0.003, 0])
    <Trajectory of 7 frames from t = 0 to 0.006>
    """
    settings = ShearSettings(
        strain_step=strain_step, tolerance=tolerance, save_interval=save_interval
    )
    path = None if checkpoint is None else Path(checkpoint).expanduser()
    record = load_dataset(path, CHECKPOINT_KIND) if path and path.exists() else None
    simulation = ShearSimulation(frame, strain, settings, record)

    def save_checkpoint() -> None:
        if path and simulation.restart_step is not None:
            save_dataset(simulation.to_record(), path, CHECKPOINT_KIND, overwrite=True)

    saved_at = time.monotonic()
    try:
        for _ in simulation.iter_frames(progress):
            if time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                save_checkpoint()
                saved_at = time.monotonic()
    finally:
        save_checkpoint()
    return simulation.to_trajectory()


class ShearSimulation:
    """One run of `shear_quasistatic`, which may continue the `record` of an earlier one."""

    def __init__(
        self,
        frame: Frame,
        strain: float | Sequence[float],
        settings: ShearSettings,
        record: xr.Dataset | None = None,
    ) -> None:
        require_minimizable(frame)
        self._settings = settings
        self._strains, target_steps = _plan_strains(strain, settings.strain_step)
        self._times = np.abs(np.diff(self._strains, prepend=0)).cumsum().round(_STRAIN_DECIMALS)
        regular_steps = np.arange(0, len(self._strains), settings.save_interval)
        self._saved_steps = np.union1d(regular_steps, target_steps)
        if len(frame) * len(self._saved_steps) > MAX_STORED_POSITIONS:
            raise InputError(
                f"A run stores at most {MAX_STORED_POSITIONS:,} particles × frames, got "
                f"{len(frame):,} × {len(self._saved_steps):,}. Raise save_interval="
                f"{settings.save_interval}."
            )
        units = replace(frame.units, time="strain")
        self._start = frame.replace(unwrapped=True, units=units, active=False, properties=None)
        self._digest = _hash_inputs(frame, self._strains, settings)
        self._positions: list[np.ndarray] = []  # of the saved steps so far
        self._restart: tuple[int, np.ndarray] | None = None  # step and positions
        if record is not None:
            if record.attrs["digest"] != self._digest:
                raise InputError(
                    "The checkpoint belongs to another frame, strain or settings. Pass another "
                    "checkpoint path, or delete that file."
                )
            self._positions = list(record.position.values)
            self._restart = record.attrs["step"], record.restart_position.values

    @property
    def restart_step(self) -> int | None:
        """The step from which `to_record` would resume; None before the first minimisation."""
        return self._restart[0] if self._restart else None

    def iter_frames(self, progress: Progress = ignore_progress) -> Iterator[Frame]:
        """Yield the frame of every step from the last restart on, whether it is saved or not."""
        if self._restart is None:
            start = inherent_structure(
                self._start, self._settings.tolerance, lambda _, task: progress(0.0, task)
            )
            self._positions, self._restart = [start.positions], (0, start.positions)
        first_step, positions = self._restart
        last_step = len(self._strains) - 1
        interval = min(math.ceil(_MAX_RESTART_PARTICLE_STEPS / len(positions)), _MAX_RESTART_STEPS)
        del self._positions[self._count_saved(first_step) :]
        frame = self._make_frame(first_step, positions)
        yield frame
        for step in range(first_step + 1, last_step + 1):
            report = partial(_report_progress, progress, (step - 1) / last_step)
            report()
            if (step - 1) % interval == 0:
                minimizer = Minimizer(frame, self._settings.tolerance)
            minimizer.shear(self._strains[step] - self._strains[step - 1])
            minimizer.minimize(report)
            frame = self._make_frame(step, minimizer.frame.positions)
            if self._count_saved(step) > len(self._positions):
                self._positions.append(frame.positions)
            if step % interval == 0 or step == last_step:
                self._restart = step, frame.positions
            yield frame

    def to_record(self) -> xr.Dataset:
        """The run up to its last restart. `attrs["done"]` is the fraction of its steps."""
        assert self._restart is not None
        step, positions = self._restart
        saved = np.array(self._positions[: self._count_saved(step)])
        return xr.Dataset(
            {
                "position": (("frame_row", "particle", "axis"), saved),
                "restart_position": (("particle", "axis"), positions),
            },
            attrs={"digest": self._digest, "step": step, "done": (step + 1) / len(self._times)},
        )

    def to_trajectory(self, name: str = "frames") -> Trajectory:
        """The frames saved so far."""
        steps = self._saved_steps[: len(self._positions)]
        keys = list(zip(self._strains[steps], self._times[steps], self._positions, strict=True))
        source = Source(name, format="quasistatic shear")
        return Trajectory(partial(_load_frame, self._start), self._times[steps], source, keys=keys)

    def _count_saved(self, step: int) -> int:
        return int(np.searchsorted(self._saved_steps, step, side="right"))

    def _make_frame(self, step: int, positions: np.ndarray) -> Frame:
        return _load_frame(self._start, (self._strains[step], self._times[step], positions))


def _load_frame(start: Frame, key: tuple[float, float, np.ndarray]) -> Frame:
    strain, accumulated_strain, positions = key
    box = replace(start.box, tilt=start.box.tilt + strain * start.box.lengths[1])
    return start.replace(positions=positions, box=box, time=accumulated_strain)


def _report_progress(progress: Progress, fraction: float, *_: object) -> None:
    progress(fraction, "Shearing")


def _plan_strains(
    strain: float | Sequence[float], strain_step: float
) -> tuple[np.ndarray, np.ndarray]:
    """The strain after each step, from 0 at step 0, and the steps that reach the targets."""
    message = f"strain must be a finite number or a list of them, got {strain!r}."
    try:
        targets = np.r_[0.0, np.asarray(strain, dtype=float)]
    except (TypeError, ValueError) as error:
        raise InputError(message) from error
    if len(targets) < 2 or not np.isfinite(targets).all():
        raise InputError(message)
    counts = [math.ceil(round(abs(change) / strain_step, 6)) for change in np.diff(targets)]
    if sum(counts) > MAX_STEP_COUNT:
        raise InputError(
            f"A run takes at most {MAX_STEP_COUNT:,} steps, got {sum(counts):,} from "
            f"strain={strain!r} and strain_step={strain_step:g}."
        )
    segments = map(np.linspace, targets[:-1], targets[1:], np.add(counts, 1), strict=True)
    return np.concatenate([[0.0], *(segment[1:] for segment in segments)]), np.cumsum(counts)


def _hash_inputs(frame: Frame, strains: np.ndarray, settings: ShearSettings) -> str:
    potential = frame.potential.to_dict() if frame.potential else None
    header = [frame.box.lengths, frame.box.tilt, potential, settings.to_dict()]
    digest = hashlib.sha256(json.dumps(header).encode())
    for array in (frame.positions, frame.species, frame.diameters, strains):
        digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest()
