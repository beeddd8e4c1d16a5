"""The plans of foam campaigns, and loading of their finished runs."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import xarray as xr

from glassexplore.learn.training.outcomes import Outcome
from glassexplore.settings.campaign import FoamCampaignSettings
from glassexplore.settings.foam import PRESETS, FoamSettings, make_foam_settings
from glassexplore.simulate.foam.initialization import make_random_frame
from glassexplore.studies.execution.seeds import derive_seed
from glassexplore.studies.foam.recording import FoamRecorder
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.storage import PathLike, load_dataset

SWEPT_PARAMETERS = ("phi", "f_ext", "polydispersity", "obstacle_diameter")
TRAINING_RUN_COUNT, CALIBRATION_RUN_COUNT, PRESET_TEST_RUN_COUNT, RANDOM_TEST_RUN_COUNT = (
    640,
    40,
    10,
    50,
)
_FRAME_COUNT = 12
_RANDOM_TEST_FRAME_COUNT = 8
_NO_OBSTACLE_PROBABILITY = 0.04
_RANDOM_N_PROBABILITY, _RANDOM_N_RANGE = 0.2, (250, 3_000)
_NEAR_PRESETS = ("published", None, None, "stated", None, "published", None, None)


@dataclass(frozen=True)
class FoamPlan:
    """The parameters of one foam run, which records `frames` steady frames."""

    KIND: ClassVar[str] = "foam run"

    name: str
    phi: float
    f_ext: float
    polydispersity: float
    obstacle_diameter: float
    n: int
    frames: int
    campaign_seed: int = 0

    @property
    def settings(self) -> FoamSettings:
        parameters = {name: getattr(self, name) for name in SWEPT_PARAMETERS}
        return FoamSettings(**parameters, n=self.n, seed=derive_seed(self.campaign_seed, self.name))

    @property
    def work(self) -> float:
        return self.n

    def advance(
        self, record: xr.Dataset | None, seconds: float, progress: Progress = ignore_progress
    ) -> xr.Dataset:
        recorder = FoamRecorder(self.settings, self.frames, record)
        return recorder.advance(seconds, progress).assign_attrs(plan=asdict(self))


class FoamRun(NamedTuple):
    plan: FoamPlan
    mobility: float  # the mean velocity over the drive
    outcomes: list[Outcome]  # with arrays of (lags, N); empty if the foam arrested


def load_run(path: PathLike) -> FoamRun:
    data = load_dataset(path, FoamPlan.KIND)
    plan = FoamPlan(**data.attrs["plan"])
    start = make_random_frame(plan.settings).replace(diameters=data.diameter.values)
    stored = (data[name].values for name in ("time", "position", "log_d2min", "events"))
    outcomes = [
        Outcome(start.replace(positions=positions, time=float(time)), log_d2min, events)
        for time, positions, log_d2min, events in zip(*stored, strict=True)
    ]
    return FoamRun(plan, float(data.mobility), outcomes)


def load_flowing_runs(directory: PathLike, purpose: str) -> Iterator[FoamRun]:
    """Load the runs in `directory` whose names start with `purpose`, skipping arrested ones."""
    runs = map(load_run, sorted(Path(directory).glob(f"{purpose}_*.nc")))
    return (run for run in runs if run.outcomes)


def find_grid_runs(directory: PathLike) -> list[Path]:
    """The finished runs of all `plan_foam_grid` campaigns in `directory`."""
    return sorted(Path(directory).glob("n*_phi*_f*_delta*_obstacle*_run*.nc"))


def plan_foam_grid(grid: FoamCampaignSettings) -> list[FoamPlan]:
    """Return the runs of `grid`, by run index, so that a partial campaign is balanced."""
    plans = []
    for run, *values in product(
        range(grid.runs), *(getattr(grid, name) for name in SWEPT_PARAMETERS)
    ):
        phi, force, polydispersity, obstacle = map(float, values)
        name = f"n{grid.n}_phi{phi}_f{force}_delta{polydispersity}_obstacle{obstacle}_run{run}"
        plans.append(
            FoamPlan(name, phi, force, polydispersity, obstacle, grid.n, grid.frames, grid.seed)
        )
        if not run:
            make_random_frame(plans[-1].settings)  # validates the settings before any run starts
    return list(dict.fromkeys(plans))


def plan_foam_training() -> list[FoamPlan]:
    """Return the training and calibration runs of the models for any foam.

    Their settings cover the ranges of the app's sliders, more densely near the presets.
    """
    counts = {"calibration": CALIBRATION_RUN_COUNT, "training": TRAINING_RUN_COUNT}
    return [
        _draw_plan(
            f"{purpose}_{run:04}", _FRAME_COUNT, near_preset=_NEAR_PRESETS[run % len(_NEAR_PRESETS)]
        )
        for purpose, count in counts.items()
        for run in range(count)
    ]


def plan_preset_runs() -> list[FoamPlan]:
    """Return test runs at each preset."""
    return [
        FoamPlan(
            f"{preset}_{run:04}",
            **_get_preset_parameters(preset),
            n=FoamSettings.n,
            frames=_FRAME_COUNT,
        )
        for run in range(PRESET_TEST_RUN_COUNT)
        for preset in PRESETS
    ]


def plan_random_settings() -> list[FoamPlan]:
    """Return test runs at settings drawn from the ranges of the app's sliders."""
    return [
        _draw_plan(f"drawn_{run:04}", _RANDOM_TEST_FRAME_COUNT)
        for run in range(RANDOM_TEST_RUN_COUNT)
    ]


def _get_preset_parameters(preset: str) -> dict[str, Any]:
    return {name: getattr(make_foam_settings(preset), name) for name in SWEPT_PARAMETERS}


def _draw_plan(name: str, frame_count: int, near_preset: str | None = None) -> FoamPlan:
    """Draw valid settings, seeded by `name`; with `near_preset`, close to those of that preset."""
    rng = np.random.default_rng(list(name.encode()))
    while True:
        values = {key: rng.uniform(*FoamSettings.param[key].softbounds) for key in SWEPT_PARAMETERS}
        n = FoamSettings.n
        if near_preset:
            weight = 0.3 * rng.random() ** 2
            values = {
                key: center + weight * (values[key] - center)
                for key, center in _get_preset_parameters(near_preset).items()
            }
        else:
            if rng.random() < _NO_OBSTACLE_PROBABILITY:
                values["obstacle_diameter"] = 0.0
            if rng.random() < _RANDOM_N_PROBABILITY:
                n = round(np.exp(rng.uniform(*np.log(_RANDOM_N_RANGE))))
        plan = FoamPlan(name, **values, n=n, frames=frame_count)
        try:
            make_random_frame(plan.settings)
        except InputError:  # the obstacle blocks the channel
            continue
        return plan
