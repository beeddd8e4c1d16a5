"""Energies, age estimates and correlations along one run of the glass."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glassexplore.features.glass.ageing import compute_depth_and_heat
from glassexplore.learn.age.activity import load_activity_map
from glassexplore.learn.age.equilibrium import load_fictive_temperature_estimator
from glassexplore.learn.age.model import AgeEstimate, AgeModel
from glassexplore.particles import Frame
from glassexplore.settings.age import AGE_CLASSES
from glassexplore.simulate.glass.glass import Glass
from glassexplore.studies.age.protocol import get_model_temperatures, make_schedule
from glassexplore.studies.age.two_time import compute_two_time_table, record_frames


@dataclass(frozen=True, eq=False)
class AgeMeasurement:
    """The age estimate and the energies of one frame."""

    frame: Frame
    estimate: AgeEstimate
    energy: float
    depth: float  # the energy of the minimised frame
    active_depth: float  # the input of `ActivityMap`; NaN in a passive glass
    valid: bool  # False at a temperature outside the model's training range

    @classmethod
    def from_frame(
        cls,
        frame: Frame,
        model: AgeModel,
        t_quench: float | None,
        bath_temperature: float | None = None,
    ) -> AgeMeasurement:
        """Measure `frame`. `bath_temperature` is None unless it has changed since the quench."""
        t_min, t_max = model.t_range
        valid = bath_temperature is None or t_min <= bath_temperature <= t_max
        depth, heat = compute_depth_and_heat(frame)
        active_depth = load_activity_map().compute_depth(frame) if frame.active else math.nan
        return cls(frame, model.estimate(frame, t_quench), depth + heat, depth, active_depth, valid)


def track_age(
    glass: Glass, ages: Iterable[float], model: AgeModel, t_quench: float | None
) -> pd.DataFrame:
    """Advance `glass` to each of `ages`, and tabulate its energies and `model`'s estimate.

    The columns are `energy` (U/N), the fields of the estimate, `depth` (U/N of the minimised frame)
    and `active_depth`. With `t_quench`, the model is also given each later temperature; with None
    it estimates them. The estimate is NaN at a temperature outside its training range.
    """
    settings = glass.settings.to_dict() | {"protocol": glass.protocol}
    measurements = []
    for age in ages:
        frame = glass.advance(age - glass.time)
        temperatures = get_model_temperatures(settings, frame.time, t_quench)
        measurements.append(AgeMeasurement.from_frame(frame, model, *temperatures))
    return tabulate_measurements(measurements)


def tabulate_measurements(measurements: Sequence[AgeMeasurement]) -> pd.DataFrame:
    """Return the table of `track_age` for `measurements`."""
    rows = [
        {
            "energy": measurement.energy,
            "depth": measurement.depth,
            "active_depth": measurement.active_depth,
        }
        | (vars(measurement.estimate) if measurement.valid else {})
        for measurement in measurements
    ]
    ages = pd.Index([measurement.frame.time for measurement in measurements], float, name="age")
    columns = ["energy", *AgeEstimate.__annotations__, "depth", "active_depth"]
    return pd.DataFrame(rows, ages, columns)


def estimate_fictive_temperatures(history: pd.DataFrame, n: int, **settings: Any) -> pd.DataFrame:
    """The fields of `gx.fictive_temperature` for each row of `history`.

    `history` is the result of `gx.glass.track_age` for `gx.Glass(n=n, **settings)`.
    """
    conditions = np.reshape(
        list(map(make_schedule(settings).get_conditions_before, history.index)), (-1, 3)
    )
    temperature, active_force, _ = conditions.T
    table = load_fictive_temperature_estimator().estimate(
        history.depth.to_numpy(float), None, n, temperature
    )
    table["equilibrated"] &= active_force == 0
    return table.set_axis(history.index)


def estimate_active_ages(
    history: pd.DataFrame, n: int, t_quench: float, active_force: float, persistence_time: float
) -> pd.DataFrame:
    """The fields of `gx.active_age` for each row of `history`, within that function's limits.

    `history` is the result of `gx.glass.track_age` for an active glass with these settings.
    """
    inputs = history.assign(
        depth=history.active_depth,
        n=n,
        t_quench=t_quench,
        active_force=active_force,
        persistence_time=persistence_time,
    )
    return load_activity_map().estimate(inputs)


def simulate_two_time(glass: Glass, end: float, k: float) -> pd.DataFrame:
    """Advance `glass` up to time `end`, and return `gx.two_time` at the wavenumber `k`.

    The waiting times are 1, 3, 10, ..., 3,000, and there are four lags per decade from 0.1.
    """
    return compute_two_time_table(record_frames(glass, end), k)


def classify_age(age: float) -> str:
    """Return the name of the class of `age`. Before t = 1 the paper's only class is the liquid."""
    return AGE_CLASSES[0 if age < 1 else min(int(np.log10(age)) + 1, len(AGE_CLASSES) - 1)]
