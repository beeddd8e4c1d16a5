"""Figures of the SHAP values and partial dependence of a mobility model in one glass frame."""

from itertools import islice

import numpy as np
import xarray as xr

from glassexplore.figures.expression import Call, Expression, GeneratorCall, PrecomputedValue
from glassexplore.figures.glass.mobility import MobilityPrediction
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.plots import explanations
from glassexplore.settings.mobility import TARGETS
from glassexplore.studies.foam_explanations import family_importance

# The default tick labels overlap for SHAP values of about 0.001.
_COMPACT_TICK_OPTIONS = {"xticks": 3, "xformatter": "%.2g"}
_FRAME_SHAP_ROUNDS = 3  # sampling rounds for all particles
_PARTICLE_SHAP_ROUNDS = 4  # sampling rounds for one particle
_CONTRIBUTION_BAR_COUNT = 9


def make_shap_call(prediction: MobilityPrediction, rounds: int = _FRAME_SHAP_ROUNDS) -> Expression:
    """Return the call that yields the SHAP values of all particles after each of `rounds`."""
    estimates = prediction.model.call_method("explain", prediction.features)
    return GeneratorCall(islice, estimates, rounds).assign_name("shap")


def resolve_particle_index(prediction: MobilityPrediction, particle: int | None) -> int:
    """Return `particle` or, if it is None, the index of the highest predicted value."""
    return int(np.argmax(prediction.predicted.value)) if particle is None else particle


@define_figure(
    "Prediction", "Click a particle to see why it got its colour.", parameters=["particle"]
)
def draw_selected_particle(prediction: MobilityPrediction, particle: int | None) -> FigureSpec:
    index = resolve_particle_index(prediction, particle)
    return FigureSpec(plot=prediction.make_map_call(prediction.predicted, index))


@define_figure(
    "Why this particle?",
    "Each bar is what one feature adds to the average prediction in such glasses.",
    parameters=["particle"],
)
def draw_particle_shap(prediction: MobilityPrediction, particle: int | None) -> FigureSpec:
    index, frame = resolve_particle_index(prediction, particle), prediction.frame.value
    species = frame.species_names[frame.species[index]]

    def describe_prediction(shap: xr.Dataset) -> str:
        predicted, average = float(shap.prediction), float(shap.base)
        return f"Particle {index} ({species}): {predicted:.2g}; the average is {average:.2g}"

    estimates = prediction.model.call_method("explain", prediction.features, particles=index)
    estimate = GeneratorCall(islice, estimates, _PARTICLE_SHAP_ROUNDS).assign_name("estimate")
    shap = estimate.call_method("isel", sample=0).assign_name("particle_shap")
    plot = Call(
        explanations.plot_shap_contributions,
        shap.get_attribute("shap").call_method("to_series"),
        f"SHAP value ({prediction.target})",
        _CONTRIBUTION_BAR_COUNT,
        **_COMPACT_TICK_OPTIONS,
    )
    return FigureSpec(shap, plot, note=Call(describe_prediction, shap))


@define_figure(
    "Importance by family", "Is it the neighbours' kind, their packing, or how loose they are?"
)
def draw_family_importance(prediction: MobilityPrediction, shap: xr.Dataset) -> FigureSpec:
    importances = Call(family_importance, _make_shap_expression(prediction, shap))
    return FigureSpec(plot=Call(explanations.importance, importances, **_COMPACT_TICK_OPTIONS))


@define_figure(
    "SHAP beeswarm",
    "A dot per particle. If yellow lies to the right, a high value raises the prediction.",
)
def draw_beeswarm(prediction: MobilityPrediction, shap: xr.Dataset) -> FigureSpec:
    return FigureSpec(plot=Call(explanations.beeswarm, *_make_shap_tables(prediction, shap)))


@define_figure("SHAP dependence", "What the feature adds for each particle.", parameters=["cause"])
def draw_shap_dependence(
    prediction: MobilityPrediction, shap: xr.Dataset, feature: str
) -> FigureSpec | None:
    if feature not in prediction.features.value:  # the page selects one after ranking them
        return None
    tables = _make_shap_tables(prediction, shap)
    return FigureSpec(plot=Call(explanations.plot_shap_dependence, *tables, feature))


@define_figure(
    "Partial dependence",
    "The mean prediction if all particles had this value and nothing else changed.",
    parameters=["cause"],
)
def draw_partial_dependence(prediction: MobilityPrediction, feature: str) -> FigureSpec | None:
    if feature not in prediction.features.value:
        return None
    curve = prediction.model.call_method("partial_dependence", feature, prediction.features)
    curve = curve.assign_name("curve")
    label, observed = TARGETS[prediction.target], prediction.features.get_item(feature)
    return FigureSpec(curve, Call(explanations.plot_partial_dependence, curve, label, observed))


def _make_shap_expression(prediction: MobilityPrediction, shap: xr.Dataset) -> PrecomputedValue:
    """Return the estimate `shap` with the call that stops at its round."""
    return make_shap_call(prediction, shap.attrs["rounds"]).with_value(shap)


def _make_shap_tables(prediction: MobilityPrediction, shap: xr.Dataset) -> list[Expression]:
    """Return expressions for the SHAP values and the feature values, each (particles, features)."""
    expression = _make_shap_expression(prediction, shap)
    return [expression.get_attribute(name).call_method("to_pandas") for name in ("shap", "value")]
