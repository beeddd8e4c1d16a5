"""The analysis of one segment of a foam run, and the expressions that reproduce its values.

The badge, the cards and the scores of the Foam page all derive from one `FoamAnalysis`.
Throughout, `target` is "d2min" or "events", and `residual` subtracts the baseline's prediction.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glassexplore.figures.expression import Call, Expression, Mutation, PrecomputedValue
from glassexplore.learn.forecast import Forecast
from glassexplore.learn.noise import simulated, with_noise
from glassexplore.learn.plasticity.model import PlasticityModel
from glassexplore.learn.training.outcomes import Cutoffs, Outcome, compute_outcome
from glassexplore.particles import Frame
from glassexplore.simulate.foam.foam import TRANSIENT_DURATION, Foam

_MAX_ELASTIC_LOG_D2MIN = -4.0  # below it, a disc has moved only elastically
_METHOD_BY_TARGET = {"d2min": "predict", "events": "probability"}


@dataclass(frozen=True, eq=False)
class ModelPair:
    """The selected model and the position baseline."""

    model: PrecomputedValue
    baseline: PrecomputedValue
    training_step: PrecomputedValue | None = None  # None for shipped models
    training_status: str = ""  # progress text; empty once training has ended
    caveat: str = ""


@dataclass(frozen=True, eq=False)
class FoamSegment:
    """The first `frame` of a segment of the run with `settings`, and its sampled flow fields."""

    settings: dict[str, Any]
    frame: Frame
    arrested: bool
    cutoffs: Cutoffs
    velocities: np.ndarray  # (samples, N, 2)
    psi6: np.ndarray  # (samples, N)

    @property
    def steady_foam_call(self) -> Call:
        """The simulator at the start of the run."""
        return Call(Foam.steady, **self.settings)

    @property
    def foam_expression(self) -> Expression:
        """The simulator at the start of this segment."""
        elapsed = round(self.frame.time - TRANSIENT_DURATION)
        foam = self.steady_foam_call
        return (Mutation(foam, "run", elapsed) if elapsed else foam).assign_name("foam")

    @property
    def frame_expression(self) -> PrecomputedValue:
        """The first frame of this segment."""
        frame = self.foam_expression.get_attribute("frame")
        return frame.with_value(self.frame).assign_name("before")

    def make_advance_call(self, duration: float) -> Call:
        """Return the expression for the frame at `duration` after the first."""
        return self.foam_expression.call_method("copy").call_method("advance", duration)


@dataclass(frozen=True, eq=False)
class NoiseComparison:
    """Two alternative predictions from a noisy frame: by simulation, and by another model."""

    simulated_log_d2min: np.ndarray  # (N,)
    model: PrecomputedValue  # a shipped model other than the selected one
    forecast: Forecast


@dataclass(frozen=True, eq=False)
class FoamAnalysis:
    """The true outcome of `segment` after `lag` and, once there are `models`, their forecasts."""

    segment: FoamSegment
    lag: int
    truth: Outcome
    lack: str | None = None  # why no forecast is possible; None if it exists or is pending
    models: ModelPair | None = None
    features: pd.DataFrame | None = None
    forecast: Forecast | None = None
    baseline_forecast: Forecast | None = None
    noise: float = 0.0  # the position error of the models' input
    noisy_frame: Frame | None = None  # None if noise is 0
    comparison: NoiseComparison | None = None  # None if noise is 0

    @property
    def model(self) -> PlasticityModel | None:
        return self.models.model.value if self.models else None

    @property
    def training_status(self) -> str:
        return self.models.training_status if self.models else ""

    def has_rearrangements(self, target: str) -> bool:
        """Return whether a score of `target` is meaningful. Without an obstacle it is not."""
        threshold = _MAX_ELASTIC_LOG_D2MIN if target == "d2min" else 0
        return bool(np.any(self.get_truth(target) > threshold))

    def get_truth(self, target: str) -> np.ndarray:
        return self.truth.log_d2min if target == "d2min" else self.truth.events

    def get_prediction(self, target: str) -> np.ndarray:
        return _select_target(self.forecast, target)

    def get_baseline_prediction(self, target: str) -> np.ndarray:
        return _select_target(self.baseline_forecast, target)

    def make_features_expression(self) -> PrecomputedValue:
        assert self.models
        features = self.models.model.call_method("features", self._make_input_expression())
        return features.with_value(self.features).assign_name("features")

    def make_simulation_expression(self, residual: bool = False) -> PrecomputedValue:
        """Return log10 D²min from simulating the noisy frame."""
        assert self.comparison
        simulation = Call(simulated, self._make_input_expression(), self.lag)
        values = simulation.with_value(self.comparison.simulated_log_d2min)
        return self._subtract_baseline(values, "d2min", residual).assign_name("by_simulating")

    def make_comparison_expression(self, target: str, residual: bool = False) -> PrecomputedValue:
        """Return the comparison model's prediction from the noisy frame."""
        assert self.comparison
        model = self.comparison.model
        features = model.call_method("features", self._make_input_expression())
        prediction = model.call_method(_METHOD_BY_TARGET[target], features)
        values = prediction.with_value(_select_target(self.comparison.forecast, target))
        return self._subtract_baseline(values, target, residual).assign_name("by_other_model")

    def make_truth_expression(self, target: str, residual: bool = False) -> PrecomputedValue:
        segment = self.segment
        before, after = segment.frame_expression, segment.make_advance_call(self.lag)
        truth = Call(compute_outcome, before, after, segment.cutoffs).assign_name("truth")
        field = truth.get_attribute("log_d2min" if target == "d2min" else "events")
        values = field.with_value(self.get_truth(target))
        return self._subtract_baseline(values, target, residual).assign_name("true")

    def make_prediction_expression(self, target: str, residual: bool = False) -> PrecomputedValue:
        assert self.models
        # Pass features instead of the frame, because "mechanics" rejects a noisy frame.
        features = self.make_features_expression()
        prediction = self.models.model.call_method(_METHOD_BY_TARGET[target], features)
        values = prediction.with_value(self.get_prediction(target))
        return self._subtract_baseline(values, target, residual).assign_name("predicted")

    def _make_input_expression(self) -> PrecomputedValue:
        """Return the models' input: the segment's first frame, with `noise` added."""
        frame = self.segment.frame_expression
        if not self.noise:
            return frame
        return Call(with_noise, frame, self.noise).with_value(self.noisy_frame).assign_name("noisy")

    def _subtract_baseline(
        self, values: PrecomputedValue, target: str, residual: bool
    ) -> PrecomputedValue:
        """Return `values`, minus the position baseline's prediction if `residual`."""
        if not residual:
            return values
        assert self.models
        frame = self._make_input_expression()
        baseline = self.models.baseline.call_method(_METHOD_BY_TARGET[target], frame)
        return (values - baseline).with_value(values.value - self.get_baseline_prediction(target))


def _select_target(forecast: Forecast | None, target: str) -> np.ndarray:
    assert forecast is not None
    return forecast.log_d2min if target == "d2min" else forecast.probability
