"""The measurements of a live glass up to its current frame, and expressions that reproduce them.

`settings` are always keyword arguments of `Glass`, without `n`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from glassexplore.figures.expression import Call, Expression, PrecomputedValue
from glassexplore.figures.particle_style import ParticleStyle
from glassexplore.learn.age.model import AgeEstimate, age_model
from glassexplore.measure.structure import radial_distribution
from glassexplore.particles import Frame
from glassexplore.settings.protocol import parse_protocol
from glassexplore.simulate.glass.glass import Glass
from glassexplore.simulate.glass.schedule import Conditions
from glassexplore.studies.age.protocol import make_schedule
from glassexplore.studies.age.samples import PARTICLE_COUNT
from glassexplore.studies.age.tracking import AgeMeasurement, tabulate_measurements, track_age

DEFAULT_END_TIME = 10_000.0  # of a run without a late protocol change
MAX_CHANGE_TIME = 28_000.0
_MIN_TIME_AFTER_CHANGE = 2_000.0
_EXTENDED_TIME_LIMITS = (0.8, 1.2 * (MAX_CHANGE_TIME + _MIN_TIME_AFTER_CHANGE))


class TwoTimeResult(NamedTuple):
    """A `table` of `compute_two_time_table` at wavenumber `k`."""

    table: pd.DataFrame
    k: float


@dataclass(frozen=True, eq=False)
class GlassAnalysis:
    """The `measurements` of a run in time order. The last one is of the current frame."""

    settings: dict[str, Any]
    model_name: str
    temperature_known: bool  # whether the age model is given the temperature, or estimates it
    measurements: tuple[AgeMeasurement, ...]
    pair_correlation: pd.DataFrame  # g(r) of the current frame
    liquid_pair_correlation: pd.DataFrame  # g(r) at time 0
    style: ParticleStyle  # of the current frame
    two_time: TwoTimeResult | None  # None unless it was requested

    @property
    def frame(self) -> Frame:
        return self.measurements[-1].frame

    @property
    def estimate(self) -> AgeEstimate:
        return self.measurements[-1].estimate

    @property
    def has_valid_estimate(self) -> bool:
        return self.measurements[-1].valid

    @property
    def conditions(self) -> Conditions:
        """The temperature and activity that led to the current frame."""
        return make_schedule(self.settings).get_conditions_before(self.frame.time)

    @property
    def end_time(self) -> float:
        return compute_end_time(self.settings.get("protocol", ""))

    @property
    def time_axis_options(self) -> dict[str, Any]:
        """Plot options that widen the time axis if a late change has extended the run."""
        return {"xlim": _EXTENDED_TIME_LIMITS} if self.end_time > DEFAULT_END_TIME else {}

    @cached_property
    def history(self) -> PrecomputedValue:
        """The `track_age` table of the measurements from time 1 on."""
        measurements = [item for item in self.measurements if item.frame.time >= 1]
        ages = [measurement.frame.time for measurement in measurements]
        model = make_age_model_call(self.model_name)
        t_quench = self.settings["t_quench"] if self.temperature_known else None
        history = Call(track_age, make_glass_call(self.settings), ages, model, t_quench)
        return history.with_value(tabulate_measurements(measurements)).assign_name("history")


def compute_end_time(protocol: str) -> float:
    """Return the time at which a live run with `protocol` ends."""
    end_times = (change.end + _MIN_TIME_AFTER_CHANGE for change in parse_protocol(protocol))
    return round(max([DEFAULT_END_TIME, *end_times]), 1)


def make_age_model_call(model_name: str) -> Call:
    return Call(age_model, PARTICLE_COUNT, model_name).assign_name("model")


def make_glass_call(settings: dict[str, Any]) -> Call:
    """Return a call of `Glass`. It is unnamed, so generated code builds one per use."""
    return Call(Glass, n=PARTICLE_COUNT, **settings)


def make_frame_expression(settings: dict[str, Any], frame: Frame) -> PrecomputedValue:
    """Return `frame` with the expression that simulates it from `settings`."""
    call = make_glass_call(settings).call_method("advance", frame.time)
    return call.with_value(frame).assign_name("frame")


def make_pair_correlation_call(frame: Frame | Expression) -> Call:
    return Call(radial_distribution, frame, r_max=3.2, bins=80)
