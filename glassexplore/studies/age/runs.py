"""One run of an ageing campaign: its plan, and its simulation in resumable segments."""

import heapq
import time
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from itertools import groupby
from typing import ClassVar

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.features.glass.ageing import DIMENSIONS, measure_observables
from glassexplore.mechanics.kob_andersen import LIQUID_TEMPERATURE, make_mixture_frame
from glassexplore.particles import Frame
from glassexplore.settings.campaign import Condition
from glassexplore.settings.glass import GlassSettings
from glassexplore.simulate.glass.glass import Glass
from glassexplore.simulate.glass.initialization import make_resting_state
from glassexplore.simulate.glass.integrators import (
    INTEGRATOR_VERSION,
    resolve_integrator,
    round_to_step,
    select_time_step,
)
from glassexplore.simulate.glass.schedule import TICK, Schedule
from glassexplore.studies.execution.glass_segments import (
    RESTART_PARTICLE_STEPS,
    STATE_VARIABLES,
    decode_state,
    encode_state,
    needs_liquid,
    prepare_liquid,
)
from glassexplore.studies.execution.seeds import derive_seed
from glassexplore.support.progress import Progress, ignore_progress

SNAPSHOT_GRID_SIZE = 2**16  # snapshots are stored as uint16 fractions of the box
_LIQUID_SPACING = 0.1  # time between the frames of class 0
_MSD_LAGS = np.geomspace(0.1, 1e4, 26).round(1)
_VERSION_1_RESTART_PARTICLE_STEPS = 1_000_000_000  # another interval would change those runs
_STEPS_PER_OBSERVATION = 500  # the cost of a frame of class 0, in time steps


@dataclass(frozen=True)
class AgeingPlan:
    """The parameters of one quench of an ageing campaign."""

    KIND: ClassVar[str] = "ageing run"

    n: int
    t_quench: float
    active_force: float
    run: int
    frames_per_class: int
    decades: int  # the run ends at age 10 ** decades
    integrator: str
    campaign_seed: int
    protocol: str = ""
    integrator_version: int = INTEGRATOR_VERSION

    @property
    def name(self) -> str:
        condition = Condition(self.t_quench, self.active_force, self.protocol)
        return f"n{self.n}_{condition.name}_run{self.run}"

    @property
    def end(self) -> int:
        return 10**self.decades

    @property
    def settings(self) -> GlassSettings:
        return GlassSettings(
            n=self.n,
            t_quench=self.t_quench,
            active_force=self.active_force,
            protocol=self.protocol,
            integrator=resolve_integrator(self.integrator, self.integrator_version),
            seed=derive_seed(self.campaign_seed, self.name),
        )

    @property
    def ages(self) -> np.ndarray:
        """Frame ages: 0 for class 0, then the midpoints of equal parts of each decade."""
        first_decade = 1 + 9 * (np.arange(self.frames_per_class) + 0.5) / self.frames_per_class
        return np.concatenate(
            [0 * first_decade, *(first_decade * 10**k for k in range(self.decades))]
        )

    @property
    def work(self) -> float:
        return self.n * self.end

    @property
    def restart_particle_steps(self) -> int:
        """The maximum number of particle-steps between two possible checkpoints."""
        if self.integrator_version == 1:
            return _VERSION_1_RESTART_PARTICLE_STEPS
        return RESTART_PARTICLE_STEPS

    def advance(
        self, record: xr.Dataset | None, seconds: float, progress: Progress = ignore_progress
    ) -> xr.Dataset:
        return advance_run(self, record, seconds, progress)


def advance_run(
    plan: AgeingPlan,
    record: xr.Dataset | None,
    seconds: float,
    progress: Progress = ignore_progress,
) -> xr.Dataset:
    """Start the run or resume `record`, for about `seconds`; attrs["done"] is 1 at the end."""
    deadline = time.monotonic() + seconds
    if record is None or needs_liquid(record):
        seed, interval = plan.settings.seed, plan.restart_particle_steps
        start = prepare_liquid(plan.n, seed, record, deadline, progress, interval)
        if isinstance(start, xr.Dataset):
            return start.assign_attrs(plan=asdict(plan))
        record = _initialize_record(plan, start)
    else:
        record = record.copy(deep=True)
    while "liquid_frame_count" in record.attrs:
        _record_liquid_frames(plan, record, progress)
        if time.monotonic() > deadline:
            return record
    glass = _restore_glass(plan, record)
    for stop, quantities in _iterate_stops(plan, record, glass.time):
        if stop <= glass.time + glass.dt / 2:
            continue
        glass.run_until(stop, progress)
        frame = glass.frame
        for quantity, index in quantities:
            _record_quantity(record, frame, quantity, index)
        _store_state(record, glass)
        record.attrs["done"] = glass.time / plan.end
        if time.monotonic() > deadline:
            break
        # Restoring at every stop makes the run the same wherever it was interrupted.
        glass = _restore_glass(plan, record)
    if record.attrs["done"] == 1:
        return record.drop_vars([*STATE_VARIABLES, "origin_positions"])
    return record


def _initialize_record(plan: AgeingPlan, liquid: Frame) -> xr.Dataset:
    """Return an empty record whose state is `liquid` at rest."""
    settings = plan.settings.to_dict()
    glass = _build_quenched_glass(plan, liquid.positions)
    observables, ages = measure_observables(glass.frame), plan.ages
    origins = 10.0 ** np.arange(plan.decades)
    # Snapshots are large, so only the first run of a condition stores any.
    snapshot_ages = sorted({1.0, origins[-1], 10 * origins[-1]}) if plan.run == 0 else []
    record = xr.Dataset(
        {
            # With frames as the last axis, adjacent values are similar and compress well.
            name: ((*DIMENSIONS[name], "frame"), np.zeros((*value.shape, len(ages)), value.dtype))
            for name, value in observables.items()
        },
        {
            "age": ("frame", ages),
            "origin": origins,
            "lag": _MSD_LAGS,
            "snapshot_age": snapshot_ages,
        },
        {"plan": asdict(plan), "glass": settings, "area": glass.frame.box.area, "done": 0.0},
    )
    record["msd"] = ("origin", "lag"), np.full((len(origins), len(_MSD_LAGS)), np.nan)
    record["origin_positions"] = ("origin", "particle", "axis"), np.zeros((len(origins), plan.n, 2))
    record["snapshots"] = (
        ("snapshot_age", "particle", "axis"),
        np.zeros((len(snapshot_ages), plan.n, 2), np.uint16),
    )
    if plan.protocol:
        schedule = Schedule(plan.settings)
        conditions = pd.DataFrame([schedule.get_conditions_before(age) for age in ages])
        conditions.loc[ages == 0, ["temperature", "active_force"]] = LIQUID_TEMPERATURE, 0.0
        record = record.assign_coords({name: ("frame", conditions[name]) for name in conditions})
    _store_state(record, glass)
    record["quench_positions"] = ("particle", "axis"), liquid.positions
    return record.assign_attrs(liquid_frame_count=0)


def _build_quenched_glass(plan: AgeingPlan, positions: np.ndarray) -> Glass:
    return Glass(
        **plan.settings.to_dict(),
        state=make_resting_state(make_mixture_frame(positions), plan.settings.seed),
    )


def _record_liquid_frames(plan: AgeingPlan, record: xr.Dataset, progress: Progress) -> None:
    """Record the next frames of class 0. After the last one, reset the state to the quench."""
    liquid = Glass(
        t_quench=LIQUID_TEMPERATURE,
        integrator=resolve_integrator("fast", plan.integrator_version),
        seed=plan.settings.seed + 1,
        state=decode_state(record),
    )
    start = record.attrs.pop("liquid_frame_count")
    batch_size = max(1, plan.restart_particle_steps // (plan.n * _STEPS_PER_OBSERVATION))
    stop = min(start + batch_size, plan.frames_per_class)
    for index in range(start, stop):
        _record_quantity(record, liquid.advance(_LIQUID_SPACING, progress), "observe", (index,))
    if stop < plan.frames_per_class:
        _store_state(record, liquid)
        record.attrs["liquid_frame_count"] = stop
    else:
        _store_state(record, _build_quenched_glass(plan, record.quench_positions.values))
        del record["quench_positions"]


def _iterate_stops(
    plan: AgeingPlan, record: xr.Dataset, start_time: float
) -> Iterator[tuple[float, list[tuple[str, tuple]]]]:
    """Yield each stop time in order, with the (quantity, index) pairs to record there.

    Some of the times precede `start_time`.
    """
    end, schedule = plan.end, Schedule(plan.settings)
    measurements: list[tuple[float, str, tuple]]
    measurements = [(age, "observe", (index,)) for index, age in enumerate(plan.ages) if age]
    measurements += [
        (age, "snapshot", (index,)) for index, age in enumerate(record.snapshot_age.values)
    ]
    for index, origin in enumerate(record.origin.values):
        measurements.append((origin, "origin", (index,)))
        measurements += [
            (origin + lag, "msd", (index, lag_index))
            for lag_index, lag in enumerate(_MSD_LAGS)
            if origin + lag < end
        ]
    round_time = partial(round_to_step, plan.integrator, schedule)
    dt = select_time_step(plan.integrator, schedule.get_conditions(0))
    quantities: dict[float, list[tuple[str, tuple]]] = {}
    for age, quantity, record_index in measurements:
        quantities.setdefault(round_time(age), []).append((quantity, record_index))
    restart_steps = range(round(end / dt), 0, -(plan.restart_particle_steps // plan.n))[::-1]
    first_index = bisect_left(restart_steps, (start_time - TICK) / dt)  # a long run has 10⁵ of them
    restart_times = (round_time(step * dt) for step in restart_steps[first_index:])
    for stop, _ in groupby(heapq.merge(sorted(quantities), restart_times)):
        yield stop, quantities.get(stop, [])


def _record_quantity(record: xr.Dataset, frame: Frame, quantity: str, index: tuple) -> None:
    if quantity == "observe":
        for name, value in measure_observables(frame).items():
            record[name].values[..., index[0]] = value
    elif quantity == "snapshot":
        record.snapshots.values[index] = (
            np.floor(frame.positions / frame.box.lengths * SNAPSHOT_GRID_SIZE) % SNAPSHOT_GRID_SIZE
        )
    elif quantity == "origin":
        record.origin_positions.values[index] = frame.positions
    else:  # the variance excludes the centre of mass, which diffuses freely
        displacements = frame.positions - record.origin_positions.values[index[0]]
        record.msd.values[index] = displacements.var(axis=0).sum()


def _store_state(record: xr.Dataset, glass: Glass) -> None:
    state = encode_state(glass.state)
    record.update(state)
    record.attrs.update(state.attrs)


def _restore_glass(plan: AgeingPlan, record: xr.Dataset) -> Glass:
    return Glass(**plan.settings.to_dict(), state=decode_state(record))
