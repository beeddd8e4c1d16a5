"""Figures that explain a model's prediction for a segment of a foam run."""

from itertools import islice

import numpy as np
import xarray as xr

from glassexplore.figures.expression import Call, Expression, GeneratorCall, PrecomputedValue
from glassexplore.figures.foam.analysis import FoamAnalysis
from glassexplore.figures.foam.maps import TARGET_LABELS
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.plots import explanations
from glassexplore.plots.foam import flow
from glassexplore.plots.models.influence import plot_influence_map
from glassexplore.studies.foam_explanations import family_importance

_OUTPUT_LABELS = {"d2min": "log₁₀ D²min", "events": "log-odds of a neighbour change"}
_FRAME_ROUNDS = 3  # SHAP sampling rounds for all discs
_DISC_ROUNDS = 8  # SHAP sampling rounds for one disc
_CONTRIBUTION_COUNT = 7


def make_shap_expression(
    analysis: FoamAnalysis, target: str, rounds: int = _FRAME_ROUNDS
) -> Expression:
    """Return the expression that yields `rounds` successive SHAP estimates for all discs."""
    model, features = _make_input_expressions(analysis)
    return GeneratorCall(
        islice, model.call_method("explain", features, target), rounds
    ).assign_name("shap")


def bind_shap_estimate(analysis: FoamAnalysis, target: str, shap: xr.Dataset) -> PrecomputedValue:
    """Return the expression that reproduces the estimate `shap`, with its value attached."""
    return make_shap_expression(analysis, target, shap.attrs["rounds"]).with_value(shap)


def select_explained_disc(analysis: FoamAnalysis, target: str, disc: int | None) -> int:
    """Return `disc`, or the index of the highest prediction if `disc` is None."""
    return int(np.argmax(analysis.get_prediction(target))) if disc is None else disc


@define_figure(
    "Why this disc?",
    "Click a disc. Each bar is what one feature adds to the average prediction.",
    parameters=["target", "disc"],
)
def draw_disc_contributions(
    analysis: FoamAnalysis, target: str, disc: int | None
) -> FigureSpec | str | None:
    def format_note(shap: xr.Dataset) -> str:
        return f"Disc {disc}: {float(shap.prediction):.2f}; the average is {float(shap.base):.2f}"

    if analysis.models is None:
        return analysis.lack
    disc = select_explained_disc(analysis, target, disc)
    model, features = _make_input_expressions(analysis)
    estimate = GeneratorCall(
        islice, model.call_method("explain", features, target, disc), _DISC_ROUNDS
    )
    shap = estimate.assign_name("estimate").call_method("isel", sample=0).assign_name("disc_shap")
    values = shap.get_attribute("shap").call_method("to_series")
    label = f"SHAP value ({_OUTPUT_LABELS[target]})"
    return FigureSpec(
        shap,
        Call(explanations.plot_shap_contributions, values, label, _CONTRIBUTION_COUNT),
        note=Call(format_note, shap),
    )


def _make_influence_expression(analysis: FoamAnalysis, target: str, disc: int | None) -> Expression:
    """Return each neighbour's influence on `disc`. It replaces SHAP for the graph network."""
    model, features = _make_input_expressions(analysis)
    disc = select_explained_disc(analysis, target, disc)
    return model.call_method("influence", features, disc, target).assign_name("influence")


@define_figure(
    "Which neighbours mattered?",
    "Click a disc. Red neighbours raise its prediction, and blue ones lower it.",
    parameters=["target", "disc"],
)
def draw_neighbor_influence(
    analysis: FoamAnalysis, target: str, disc: int | None
) -> FigureSpec | str | None:
    if analysis.models is None:
        return analysis.lack
    table, disc = (
        _make_influence_expression(analysis, target, disc),
        select_explained_disc(analysis, target, disc),
    )
    note = f"Disc {disc}: {analysis.get_prediction(target)[disc]:.2f}"
    return FigureSpec(table, Call(plot_influence_map, table, "σ"), note=note)


@define_figure(
    "How far the network looks",
    "It has no features, only bonds. A dot per neighbour of the ringed disc; click another disc.",
    parameters=["target", "disc"],
)
def draw_influence_by_distance(
    analysis: FoamAnalysis, target: str, disc: int | None
) -> FigureSpec | str | None:
    if analysis.models is None:
        return analysis.lack
    table, disc = (
        _make_influence_expression(analysis, target, disc),
        select_explained_disc(analysis, target, disc),
    )
    return FigureSpec(table, Call(flow.plot_influence_by_distance, table), note=f"Disc {disc}")


@define_figure(
    "Truth against prediction",
    "Draw a lasso around some dots to light up their discs above.",
    parameters=["target"],
)
def draw_truth_against_prediction(analysis: FoamAnalysis, target: str) -> FigureSpec | str | None:
    if analysis.models is None:
        return analysis.lack
    maps = analysis.make_prediction_expression(target), analysis.make_truth_expression(target)
    return FigureSpec(plot=Call(flow.plot_truth_against_prediction, *maps, TARGET_LABELS[target]))


@define_figure(
    "Importance by family",
    "Does the model lean on structure, or only on where a disc is?",
    parameters=["target"],
)
def draw_family_importance(analysis: FoamAnalysis, target: str) -> FigureSpec | str | None:
    if analysis.models is None:
        return analysis.lack
    shap = make_shap_expression(analysis, target)
    return FigureSpec(shap, Call(explanations.importance, Call(family_importance, shap)))


@define_figure(
    "SHAP beeswarm",
    "A dot per disc. If yellow lies to the right, a high value raises the prediction.",
    parameters=["target"],
)
def draw_beeswarm(analysis: FoamAnalysis, target: str) -> FigureSpec | str | None:
    if analysis.models is None:
        return analysis.lack
    shap = make_shap_expression(analysis, target)
    return FigureSpec(shap, Call(explanations.beeswarm, *_make_table_expressions(shap)))


@define_figure(
    "SHAP dependence",
    "What the feature adds for each disc. Lasso some dots to find them above.",
    parameters=["target", "feature"],
)
def draw_shap_dependence(
    analysis: FoamAnalysis, shap: xr.Dataset | None, target: str, feature: str
) -> FigureSpec | str | None:
    if analysis.models is None or shap is None:
        return analysis.lack
    plot = Call(
        explanations.plot_shap_dependence,
        *_make_table_expressions(bind_shap_estimate(analysis, target, shap)),
        feature,
    )
    return FigureSpec(plot=plot)


@define_figure(
    "Partial dependence",
    "The mean prediction if all discs had this value and nothing else changed.",
    parameters=["target", "feature"],
)
def draw_partial_dependence(
    analysis: FoamAnalysis, target: str, feature: str
) -> FigureSpec | str | None:
    # An unknown feature is replaced once the SHAP ranking arrives.
    if analysis.features is None or feature not in analysis.features:
        return analysis.lack
    model, features = _make_input_expressions(analysis)
    curve = model.call_method("partial_dependence", feature, target, features).assign_name("curve")
    plot = Call(
        explanations.plot_partial_dependence,
        curve,
        _OUTPUT_LABELS[target],
        features.get_item(feature),
    )
    return FigureSpec(curve, plot)


def _make_input_expressions(analysis: FoamAnalysis) -> list[PrecomputedValue]:
    assert analysis.models
    return [analysis.models.model, analysis.make_features_expression()]


def _make_table_expressions(shap: Expression) -> list[Expression]:
    return [shap.get_attribute(name).call_method("to_pandas") for name in ("shap", "value")]
