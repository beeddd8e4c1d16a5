"""Figures that compare the predicted mobility in a glass frame with the mean over its replicas."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.figures.expression import (
    PROGRESS,
    Call,
    Expression,
    GeneratorCall,
    PrecomputedValue,
)
from glassexplore.figures.glass.analysis import make_frame_expression
from glassexplore.figures.particle_style import ParticleStyle
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.learn.mobility.model import mobility_model
from glassexplore.learn.mobility.replica_scores import BASELINE_COLUMN, score_by_replica_count
from glassexplore.learn.mobility.truth import iter_propensity, propensity
from glassexplore.particles import Frame
from glassexplore.plots.foam import flow
from glassexplore.plots.models.training import plot_training_curve
from glassexplore.settings.mobility import TARGETS

_COLOR_PERCENTILES = (2, 98)  # of the predicted values
_COLOR_LIMIT_FACTORS = (0.8, 1.2)  # true values have a wider range than predicted ones


@dataclass(frozen=True, eq=False)
class MobilityPrediction:
    """A model's `predicted` values, of shape (N,), for `frame`, and the inputs that gave them.

    In its methods, `replica_results` is a dataset that `iter_propensity` yields.
    """

    frame: PrecomputedValue
    t_quench: float
    model: PrecomputedValue
    features: PrecomputedValue
    predicted: PrecomputedValue

    @classmethod
    def from_frame(
        cls, frame: Frame, t_quench: float, seed: int, lag: int, target: str, model_name: str
    ) -> MobilityPrediction:
        """Apply a shipped model to `frame`, which is from a quench with `t_quench` and `seed`."""
        frame_expression = make_frame_expression({"t_quench": t_quench, "seed": seed}, frame)
        model = Call(mobility_model, lag, target, model_name).assign_name("model").precompute()
        features_call = model.call_method("features", frame_expression, t_quench, check=True)
        features = features_call.assign_name("features").precompute()
        predicted = model.call_method("predict", features).assign_name("predicted").precompute()
        return cls(frame_expression, t_quench, model, features, predicted)

    @property
    def target(self) -> str:
        return self.model.value.target

    @property
    def lag(self) -> int:
        return self.model.value.lag

    def make_map_call(self, values: PrecomputedValue, marked_index: int | None = None) -> Call:
        """Return the call that maps `values`, with a ring around particle `marked_index`."""
        marked = None if marked_index is None else np.array([marked_index])
        return replace(self.make_style(values), marked=marked).make_plot_call(self.frame)

    def make_style(self, values: PrecomputedValue) -> ParticleStyle:
        """Return the style of `values`, on the colour scale of both prediction and truth."""
        low, high = np.percentile(self.predicted.value, _COLOR_PERCENTILES) * _COLOR_LIMIT_FACTORS
        return ParticleStyle(values, TARGETS[self.target], (round(low, 3), round(high, 3)))

    def make_replicas_call(self, replica_count: int) -> Expression:
        """Return the call that yields `replica_results` as the replicas finish."""
        return GeneratorCall(
            iter_propensity, self.frame, self.t_quench, self.lag, replica_count, progress=PROGRESS
        )

    def make_propensity_expression(self, replica_results: xr.Dataset) -> PrecomputedValue:
        """Return `replica_results` with the `propensity` call that reproduces them."""
        settings = {"lag": self.lag, "replicas": replica_results.sizes["replica"]}
        call = Call(propensity, self.frame, t_quench=self.t_quench, **settings)
        return call.with_value(replica_results).assign_name("futures")

    def make_truth_expression(self, replica_results: xr.Dataset) -> PrecomputedValue:
        """Return the mean of the target over the replicas, of shape (N,)."""
        mean = self.make_propensity_expression(replica_results).get_item(self.target)
        values = mean.get_attribute("values").with_value(replica_results[self.target].values)
        return values.assign_name("true")


@define_figure(
    "Prediction", "Made from one still frame. Click a particle to see why it got its colour."
)
def draw_prediction(prediction: MobilityPrediction) -> FigureSpec:
    age = prediction.frame.value.time
    note = f"From t_w = {age:,g} to {age + prediction.lag:,g}"
    return FigureSpec(plot=prediction.make_map_call(prediction.predicted), note=note)


@define_figure(
    "Truth", "The mean over replicas, which start from that frame and differ in their noise."
)
def draw_truth(prediction: MobilityPrediction, replica_results: xr.Dataset) -> FigureSpec:
    replica_count = replica_results.sizes["replica"]
    plot = prediction.make_map_call(prediction.make_truth_expression(replica_results))
    note = f"Mean of {replica_count} replicas" if replica_count > 1 else "One replica"
    return FigureSpec(plot=plot, note=note)


@define_figure(
    "Score as replicas add up",
    "Much of one run is chance. What is left of it sets the ceiling for any model.",
)
def draw_score_by_replica_count(
    prediction: MobilityPrediction, replica_results: xr.Dataset
) -> FigureSpec:
    scores = Call(
        score_by_replica_count,
        prediction.make_propensity_expression(replica_results),
        prediction.target,
        prediction.predicted,
        prediction.features,
    ).assign_name("scores")
    plot = Call(plot_training_curve, scores, "Pearson correlation", ylim=(-0.1, 1.0))
    return FigureSpec(plot=plot, note=Call(_describe_final_scores, scores))


@define_figure(
    "Truth against prediction", "A dot per particle. The cloud narrows as replicas add up."
)
def draw_truth_against_prediction(
    prediction: MobilityPrediction, replica_results: xr.Dataset
) -> FigureSpec:
    truth = prediction.make_truth_expression(replica_results)
    plot = Call(flow.plot_truth_against_prediction, prediction.predicted, truth, prediction.target)
    return FigureSpec(plot=plot)


def _describe_final_scores(scores: pd.DataFrame) -> str:
    row = scores.iloc[-1].rename({BASELINE_COLUMN: "energy alone"}).dropna()
    if "model" not in row:
        return "No bond of an A particle has broken, so there is no score"
    return "Pearson over A: " + " · ".join(f"{name} {score:z.2f}" for name, score in row.items())
