"""Shear campaigns: each run ages one glass and shears it, in resumable segments."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.measure.shear import compute_stress_curve
from glassexplore.mechanics.kob_andersen import make_mixture_frame
from glassexplore.particles import Trajectory
from glassexplore.settings.glass import GlassSettings
from glassexplore.settings.protocol import MAX_PROTOCOL_TIME
from glassexplore.settings.shear import ShearCampaignSettings, ShearSettings
from glassexplore.simulate.glass.glass import Glass
from glassexplore.simulate.glass.initialization import GlassState, make_resting_state
from glassexplore.simulate.glass.integrators import INTEGRATOR_VERSION, resolve_integrator
from glassexplore.simulate.shear import ShearSimulation
from glassexplore.studies.execution.glass_segments import (
    RESTART_PARTICLE_STEPS,
    decode_state,
    encode_state,
    get_restart_time,
    needs_liquid,
    prepare_liquid,
)
from glassexplore.studies.execution.seeds import derive_seed
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.storage import PathLike, load_dataset

_STEP_COST = 1.0  # of one strain step, in time units of ageing
_RUN_PATTERN = "shear_n*_T*_age*_run*.nc"


@dataclass(frozen=True)
class ShearPlan:
    """One glass from its own liquid, quenched, aged to `age` and sheared to `strain`."""

    KIND: ClassVar[str] = "shear run"

    name: str
    n: int
    t_quench: float
    age: float
    strain: float
    strain_step: float
    tolerance: float
    save_interval: int
    campaign_seed: int = 0
    integrator_version: int = INTEGRATOR_VERSION

    @property
    def work(self) -> float:
        return self.n * (self.age + _STEP_COST * self.strain / self.strain_step)

    @property
    def seed(self) -> int:
        return derive_seed(self.campaign_seed, self.name)

    def advance(
        self, record: xr.Dataset | None, seconds: float, progress: Progress = ignore_progress
    ) -> xr.Dataset:
        """Equilibrate the liquid, age the glass or shear it, for about `seconds`."""
        deadline = time.monotonic() + seconds
        if record is None or needs_liquid(record):
            liquid = prepare_liquid(
                self.n, self.seed, record, deadline, progress, RESTART_PARTICLE_STEPS
            )
            if isinstance(liquid, xr.Dataset):
                return liquid.assign_attrs(plan=asdict(self))
            record = self._advance_ageing(make_resting_state(liquid, self.seed), deadline, progress)
        elif "aged_position" not in record:
            record = self._advance_ageing(decode_state(record), deadline, progress)
        else:
            record = self._advance_shear(record, deadline, progress)
        return record.assign_attrs(plan=asdict(self))

    def make_simulation(
        self, aged_positions: np.ndarray, record: xr.Dataset | None = None
    ) -> ShearSimulation:
        settings = ShearSettings(
            **{name: getattr(self, name) for name in ShearSettings.get_names()}
        )
        return ShearSimulation(make_mixture_frame(aged_positions), self.strain, settings, record)

    def _advance_ageing(self, state: GlassState, deadline: float, progress: Progress) -> xr.Dataset:
        integrator = resolve_integrator("fast", self.integrator_version)
        while True:
            glass = Glass(
                t_quench=self.t_quench, integrator=integrator, seed=self.seed, state=state
            )
            restart_time = get_restart_time(glass)
            glass.run_until(min(self.age, restart_time), progress)
            state, fraction_done = glass.state._replace(like=None), self.n * glass.time / self.work
            if self.age <= restart_time:
                variables = {"aged_position": (("particle", "axis"), glass.positions)}
                return xr.Dataset(variables, attrs={"done": self.n * self.age / self.work})
            if time.monotonic() > deadline:
                return encode_state(state).assign_attrs(done=fraction_done)

    def _advance_shear(self, record: xr.Dataset, deadline: float, progress: Progress) -> xr.Dataset:
        has_started = "position" in record
        simulation = self.make_simulation(
            record.aged_position.values, record if has_started else None
        )
        first_step = simulation.restart_step
        for _ in simulation.iter_frames(progress):
            if simulation.restart_step != first_step and time.monotonic() > deadline:
                break
        result = simulation.to_record().assign(aged_position=record.aged_position)
        remaining_work = (1 - result.attrs["done"]) * (self.work - self.n * self.age)
        return result.assign_attrs(done=1 - remaining_work / self.work)


def plan_shear_grid(grid: ShearCampaignSettings) -> list[ShearPlan]:
    """The runs of `grid`, by run index, so that a partial campaign is balanced."""
    shear = grid.strain, grid.strain_step, grid.tolerance, grid.save_interval
    plans = []
    for run, t_quench, age in product(range(grid.runs), grid.temperatures, grid.ages):
        GlassSettings(t_quench=t_quench)  # refuses a bad temperature before any work is done
        if not 0 <= age <= MAX_PROTOCOL_TIME:
            raise InputError(f"ages must be from 0 to {MAX_PROTOCOL_TIME:g}, got {age:g}.")
        name = f"shear_n{grid.n}_T{t_quench:g}_age{age:g}_run{run}"
        plans.append(ShearPlan(name, grid.n, float(t_quench), float(age), *shear, grid.seed))
    plans[0].make_simulation(np.zeros((grid.n, 2)))  # refuses too many steps or frames
    return list(dict.fromkeys(plans))


def load_shear_runs(directory: PathLike) -> list[Trajectory]:
    """The finished runs of `glassexplore campaign shear`, in the order of their file names.

    `run.source.name` is the file's name, which has the glass's N, temperature and age.

    Units: as in `gx.shear_quasistatic`.

    Limits: all runs are held in memory, at 16 bytes for each particle and frame.

    >>> gx.load_shear_runs(".")
    Traceback (most recent call last):
    glassexplore.support.errors.InputError: directory must hold a finished shear run, got '.'.
    """
    return [run for _, run in _iter_runs(directory)]


def summarize_shear_runs(directory: PathLike, progress: Progress = ignore_progress) -> pd.DataFrame:
    """Means over the glasses in `directory`, and their standard errors, by setting and strain."""
    curves = []
    for plan, run in _iter_runs(directory):
        curve = compute_stress_curve(run, progress).drop(columns="strain").rename_axis("strain")
        curves.append(curve.reset_index().assign(n=plan.n, t_quench=plan.t_quench, age=plan.age))
    groups = pd.concat(curves).groupby(["n", "t_quench", "age", "strain"])
    table = groups.mean().join(groups.sem().add_suffix("_error")).sort_index(axis=1)
    return table.assign(run_count=groups.size()).reset_index()


def _iter_runs(directory: PathLike) -> Iterator[tuple[ShearPlan, Trajectory]]:
    if not (paths := sorted(Path(directory).expanduser().glob(_RUN_PATTERN))):
        raise InputError(f"directory must hold a finished shear run, got {str(directory)!r}.")
    for path in paths:
        record = load_dataset(path, ShearPlan.KIND)
        plan = ShearPlan(**record.attrs["plan"])
        yield (
            plan,
            plan.make_simulation(record.aged_position.values, record).to_trajectory(path.name),
        )
