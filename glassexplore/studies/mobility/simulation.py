"""Simulation of one glass of a mobility campaign and of its replicas, in resumable segments."""

import time
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np
import xarray as xr

from glassexplore.mechanics.kob_andersen import LIQUID_TEMPERATURE
from glassexplore.particles import Frame
from glassexplore.simulate.glass.glass import Glass, GlassState
from glassexplore.simulate.glass.integrators import INTEGRATOR_VERSION, resolve_integrator
from glassexplore.simulate.glass.liquid import get_liquid
from glassexplore.studies.age.dataset import decode_snapshot, load_shipped_runs
from glassexplore.studies.execution.glass_segments import (
    RESTART_PARTICLE_STEPS,
    decode_state,
    encode_state,
    get_restart_time,
    needs_liquid,
    prepare_liquid,
)
from glassexplore.studies.execution.seeds import derive_seed
from glassexplore.studies.mobility.grid import GRID_SIZE, decode_frame, encode_positions
from glassexplore.support.progress import Progress, ignore_progress

_DECORRELATION_TIME = 20.0  # for which a shared liquid continues, with each glass's own noise
_PATH_DIMENSIONS = ("replica", "lag", "particle", "axis")

_get_shared_liquid = lru_cache(maxsize=8)(get_liquid)


@dataclass(frozen=True)
class MobilityPlan:
    """The parameters of one glass and of its replicas.

    `source` is "own" for a new liquid, "shipped" for a snapshot of the shipped ageing runs, or the
    name of a liquid that several glasses share, which saves most of its cost.
    """

    KIND: ClassVar[str] = "mobility run"

    name: str
    n: int
    t_quench: float
    age: float
    replicas: int
    duration: float
    spacing: float  # between stored frames
    source: str = "own"
    campaign_seed: int = 0
    integrator_version: int = INTEGRATOR_VERSION

    @property
    def work(self) -> float:
        return self.n * (self.replicas * self.duration + self.age * (self.source != "shipped"))

    @property
    def lags(self) -> np.ndarray:
        """The lag of each stored frame of a replica, from 0."""
        return self.spacing * np.arange(round(self.duration / self.spacing) + 1)

    def advance(
        self, record: xr.Dataset | None, seconds: float, progress: Progress = ignore_progress
    ) -> xr.Dataset:
        """Equilibrate the liquid, age the glass and run the replicas, for about `seconds`."""
        deadline = time.monotonic() + seconds
        recorder = _ReplicaRecorder(self, progress)
        if self.source == "own" and (record is None or needs_liquid(record)):
            seed = derive_seed(self.campaign_seed, self.name)
            start = prepare_liquid(self.n, seed, record, deadline, progress, RESTART_PARTICLE_STEPS)
            if isinstance(start, xr.Dataset):
                return start.assign_attrs(plan=asdict(self))
            recorder.start_quench(start)
        elif record is not None:
            recorder.restore(record)
        elif self.source == "shipped":
            ageing_record = load_shipped_runs(self.n).records(self.t_quench)[0]
            recorder.start_replicas(decode_snapshot(ageing_record, self.age))
        else:
            shared = _get_shared_liquid(self.n, derive_seed(self.campaign_seed, self.source))
            glass = self.build_glass(_build_state(shared), LIQUID_TEMPERATURE, "stirring")
            recorder.start_quench(glass.advance(_DECORRELATION_TIME, progress))
        return recorder.advance(deadline).assign_attrs(plan=asdict(self))

    def build_glass(self, state: GlassState, temperature: float, noise_key: str) -> Glass:
        return Glass(
            t_quench=temperature,
            integrator=resolve_integrator("fast", self.integrator_version),
            seed=derive_seed(self.campaign_seed, f"{self.name} {noise_key}"),
            state=state,
        )


class _ReplicaRecorder:
    """Simulates the quench of a plan while `_rows` is empty, and then each replica in turn."""

    def __init__(self, plan: MobilityPlan, progress: Progress) -> None:
        self._plan, self._progress, self._lags = plan, progress, plan.lags
        self._rows: list[np.ndarray] = []  # (N, 2) grid coordinates, by replica and then lag
        self._state: GlassState | None = None  # None at the start of a replica
        self._unwrapped = True

    def start_quench(self, liquid_frame: Frame) -> None:
        self._state = _build_state(liquid_frame.replace(time=0.0))

    def start_replicas(self, frame: Frame) -> None:
        self._rows, self._state = [encode_positions(frame) % GRID_SIZE], None

    def restore(self, record: xr.Dataset) -> None:
        if "position" in record:  # written by 0.3: whole replicas, in wrapped coordinates
            self._rows = list(record.position.values.reshape(-1, self._plan.n, 2).astype(np.int32))
            self._unwrapped = False
            return
        self._rows, self._unwrapped = list(record.coordinates.values), record.attrs["unwrapped"]
        self._state = decode_state(record) if "positions" in record else None

    def advance(self, deadline: float) -> xr.Dataset:
        while True:
            if self._rows:
                self._simulate_replica_interval()
            else:
                self._simulate_quench_interval()
            if len(self._rows) == self._plan.replicas * len(self._lags):
                return self._build_result()
            if time.monotonic() > deadline:
                return self._build_checkpoint()

    def _simulate_quench_interval(self) -> None:
        assert self._state is not None
        glass = self._plan.build_glass(self._state, self._plan.t_quench, "quench")
        if self._run_until(glass, self._plan.age, get_restart_time(glass)):
            self.start_replicas(glass.frame)

    def _simulate_replica_interval(self) -> None:
        plan = self._plan
        if len(self._rows) % len(self._lags) == 0:
            self._rows.append(self._rows[0])
        replica, lag_index = divmod(len(self._rows), len(self._lags))
        state = self._state or _build_state(decode_frame(self._rows[0], plan.age))
        glass = plan.build_glass(state, plan.t_quench, f"replica {replica}")
        restart_time = get_restart_time(glass)
        for lag in self._lags[lag_index:]:
            if not self._run_until(glass, plan.age + lag, restart_time):
                return
            self._rows.append(encode_positions(glass.frame))
        self._state = None

    def _run_until(self, glass: Glass, target_time: float, restart_time: float) -> bool:
        """Whether `target_time` was reached. If `restart_time` came first, keep the state there."""
        glass.run_until(min(target_time, restart_time), self._progress)
        if restart_time < target_time:
            self._state = glass.state._replace(like=None)
        return target_time <= restart_time

    def _build_checkpoint(self) -> xr.Dataset:
        plan = self._plan
        record = encode_state(self._state) if self._state else xr.Dataset()
        coordinates = np.array(self._rows, np.int32).reshape(-1, plan.n, 2)
        record["coordinates"] = ("frame_row", "particle", "axis"), coordinates
        remaining_time = (plan.replicas - len(self._rows) / len(self._lags)) * plan.duration
        if not self._rows:
            remaining_time += plan.age - record.attrs["time"]
        fraction_done = float(max(0, 1 - remaining_time * plan.n / plan.work))
        return record.assign_attrs(unwrapped=self._unwrapped, done=fraction_done)

    def _build_result(self) -> xr.Dataset:
        paths = np.reshape(self._rows, (self._plan.replicas, len(self._lags), self._plan.n, 2))
        variables = {"position": (_PATH_DIMENSIONS, (paths % GRID_SIZE).astype(np.uint16))}
        if self._unwrapped:
            variables["image"] = _PATH_DIMENSIONS, (paths // GRID_SIZE).astype(np.int16)
        return xr.Dataset(variables, {"lag": self._lags}, {"done": 1.0})


def _build_state(frame: Frame) -> GlassState:
    """The particles of `frame` at rest."""
    n = len(frame)
    return GlassState(0, frame.positions, np.zeros((n, 2)), np.zeros(n), frame.time)
