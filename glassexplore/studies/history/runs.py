"""Quenches outside the age paper's range: to temperatures that equilibrate, and with activity."""

import math
import time
from dataclasses import asdict, dataclass
from typing import ClassVar

import numpy as np
import xarray as xr

from glassexplore.features.glass.ageing import DIMENSIONS, measure_observables
from glassexplore.particles import Frame
from glassexplore.settings.glass import GlassSettings
from glassexplore.simulate.glass.glass import Glass
from glassexplore.simulate.glass.initialization import GlassState
from glassexplore.simulate.glass.integrators import INTEGRATOR_VERSION, resolve_integrator
from glassexplore.studies.execution.glass_segments import (
    STATE_VARIABLES,
    decode_state,
    encode_state,
    get_restart_time,
    pin_shipped_integrator,
)
from glassexplore.support.progress import Progress, ignore_progress

_FRAMES_PER_DECADE = 12
_LINEAR_FRAME_COUNT = 40  # added, as only late frames of a liquid are in equilibrium
# The last age of a liquid by temperature, for N = 1,000 and for N = 10,000.
_TRAINING_LAST_AGES = {0.45: 6_000, 0.5: 4_000, 0.55: 3_000, 0.6: 3_000, 0.7: 1_500, 0.85: 800}
_TEST_LAST_AGES = {0.6: 1_000, 0.55: 1_800, 0.5: 350}


@dataclass(frozen=True)
class QuenchPlan:
    """The parameters of one quench, which is recorded at `ages` up to `last_age`."""

    KIND: ClassVar[str] = "quench run"

    role: str  # "training" or "test"
    n: int
    t_quench: float
    active_force: float
    persistence_time: float
    last_age: float
    seed: int
    integrator_version: int = INTEGRATOR_VERSION

    @property
    def name(self) -> str:
        return f"{self.role}_n{self.n}_T{self.t_quench:g}_f{self.active_force:g}_seed{self.seed}"

    @property
    def work(self) -> float:
        return self.n * self.last_age

    @property
    def ages(self) -> np.ndarray:
        count = round(_FRAMES_PER_DECADE * math.log10(self.last_age)) + 1
        linear_ages = np.linspace(0, self.last_age, _LINEAR_FRAME_COUNT + 1)[1:]
        ages = [*np.geomspace(1, self.last_age, count), *([] if self.active_force else linear_ages)]
        return np.unique(np.round(ages, 1))

    def advance(
        self, record: xr.Dataset | None, seconds: float, progress: Progress = ignore_progress
    ) -> xr.Dataset:
        """Start the run or resume `record`, for about `seconds`; attrs["done"] ends at 1."""
        deadline, ages = time.monotonic() + seconds, self.ages
        state = None if record is None else decode_state(record)
        parts = []
        if record is not None and "age" in record.sizes:
            parts.append(record.drop_vars(STATE_VARIABLES, errors="ignore"))
        frame_count = sum(part.sizes["age"] for part in parts)
        while True:
            # Restoring at every stop makes the run the same wherever it was interrupted.
            glass, age = self._build_glass(state, progress), ages[frame_count]
            frame_time = round(age / glass.dt) * glass.dt
            stop_time = min(frame_time, get_restart_time(glass))
            glass.run_until(stop_time, progress)
            state = glass.state._replace(time=None, like=None)
            if stop_time == frame_time:
                parts.append(_observe_frame(glass.frame).expand_dims(age=[age]))
                frame_count += 1
            if frame_count == len(ages) or time.monotonic() > deadline:
                break
        record = xr.concat(parts, "age") if parts else xr.Dataset()
        record.attrs = {"plan": asdict(self), "steps": state.steps, "done": 1.0}
        if frame_count == len(ages):
            return record
        fraction_done = float(stop_time / (ages[-1] + glass.dt))  # under 1, even after rounding
        return record.assign(encode_state(state).data_vars).assign_attrs(done=fraction_done)

    def _build_glass(self, state: GlassState | None, progress: Progress) -> Glass:
        names = "n", "t_quench", "active_force", "persistence_time", "seed"
        return Glass(
            **{name: getattr(self, name) for name in names},
            integrator=resolve_integrator("fast", self.integrator_version),
            progress=progress,
            state=state,
        )


def _observe_frame(frame: Frame) -> xr.Dataset:
    return xr.Dataset(
        {
            "interactions": (
                DIMENSIONS["interactions"],
                measure_observables(frame)["interactions"],
            ),
            "snapshots": (("particle", "axis"), frame.box.wrap(frame.positions).astype("f4")),
        }
    )


def plan_history_runs() -> list[QuenchPlan]:
    """Return the runs from which data/glass/past is built."""
    return pin_shipped_integrator(
        [*_plan_liquid_runs(), *_plan_active_runs(), *plan_passive_runs()]
    )


def plan_passive_runs() -> list[QuenchPlan]:
    """Return passive glasses that no age model was trained on, to evaluate new features."""
    return [QuenchPlan("test", 1_000, 0.25, 0, 1, 1_000, 10_000 + index) for index in range(8)]


def _plan_liquid_runs() -> list[QuenchPlan]:
    """Return small training liquids, and large test liquids that start from shipped ones."""
    training_settings = [
        (t, last_age)
        for t, last_age in _TRAINING_LAST_AGES.items()
        for _ in range(2 if t <= 0.6 else 1)
    ]
    return [
        *(
            QuenchPlan("training", 1_000, t, 0, 1, last_age, 7_002 + index)
            for index, (t, last_age) in enumerate(training_settings)
        ),
        *(
            QuenchPlan("test", 10_000, t, 0, 1, last_age, index % 3)
            for index, (t, last_age) in enumerate(_TEST_LAST_AGES.items())
        ),
    ]


def _plan_active_runs() -> list[QuenchPlan]:
    """Return active glasses over the ranges of the app's sliders. The first runs to age 10⁴."""
    return [
        *_sample_active_plans("training", 21, 8_000, 0.6),
        *_sample_active_plans("test", 14, 9_000, 1.0),
    ]


def _sample_active_plans(
    role: str, count: int, first_seed: int, force_exponent: float
) -> list[QuenchPlan]:
    """Sample `count` settings. A `force_exponent` under 1 favours the informative strong forces."""
    from scipy.stats import qmc

    (t_min, t_max), (_, f_max), (tau_min, tau_max) = (
        GlassSettings.param[name].softbounds
        for name in ("t_quench", "active_force", "persistence_time")
    )
    return [
        QuenchPlan(
            role,
            1_000,
            round(float(t_min + (t_max - t_min) * t), 3),
            round(float(f_max * f**force_exponent), 3),
            round(float(tau_min * (tau_max / tau_min) ** (tau**0.7)), 2),
            10_000 if (role, index) == ("training", 0) else 1_000,
            first_seed + index,
        )
        for index, (t, f, tau) in enumerate(qmc.Halton(3, seed=first_seed).random(count))
    ]
