"""The particle style of the foam's screen on each tab."""

from dataclasses import replace

import numpy as np

from glassexplore.figures.expression import Call
from glassexplore.figures.foam.analysis import FoamAnalysis, FoamSegment
from glassexplore.figures.foam.explanations import bind_shap_estimate
from glassexplore.figures.foam.flow import make_velocity_expression
from glassexplore.figures.foam.maps import (
    NO_REARRANGEMENT_MESSAGES,
    make_prediction_style,
    make_truth_style,
)
from glassexplore.figures.particle_style import ParticleStyle
from glassexplore.measure.structure import psi6
from glassexplore.plots.particles import color_limits
from glassexplore.studies.foam.flow import SAMPLE_TIME
from glassexplore.ui.pages.foam.state import FoamPageState

_MARKED_FRACTION = 0.05  # the fraction of discs that get a ring


def make_foam_style(
    page: FoamPageState, segment: FoamSegment, analysis: FoamAnalysis | None, elapsed: int
) -> ParticleStyle:
    """Return the style at the simulation time `elapsed` after the start of `segment`."""
    if page.view in ("Flow", "Landscape"):
        return _make_field_style(segment, elapsed // SAMPLE_TIME, page.field)
    if analysis is None:
        unknown = Call(np.full, len(segment.frame), np.nan).assign_name("unknown").precompute()
        return ParticleStyle(unknown, caption="Measuring…")
    if page.view == "Perturb":
        return _make_captioned_truth_style(analysis, "d2min", "The unperturbed run")
    if analysis.models is None:
        reason = "No prediction" if analysis.lack else "A model is being made"
        return _make_captioned_truth_style(analysis, page.target, f"{reason}; this is the truth")
    if page.view == "Features" and analysis is page.analysis and page.shap is not None:
        return _make_shap_style(page)
    return _make_marked_prediction_style(
        analysis, elapsed, page.target, page.residual and page.view == "Predict"
    )


def _make_marked_prediction_style(
    analysis: FoamAnalysis, elapsed: int, target: str, residual: bool
) -> ParticleStyle:
    style, marked = make_prediction_style(analysis, target, residual), None
    if elapsed < analysis.lag:
        caption = f"Foreseen for the next Δt = {analysis.lag}"
        caption += " by a model that is still training" if analysis.training_status else ""
    elif not analysis.has_rearrangements(target):
        caption = f"The truth: {NO_REARRANGEMENT_MESSAGES[target].lower()}"
    elif target == "events":
        marked = np.flatnonzero(analysis.get_truth(target) == 1)
        caption = "The truth: ringed discs changed neighbours"
    else:
        truth = analysis.make_truth_expression(target, residual).value
        marked = np.flatnonzero(truth > np.nanquantile(truth, 1 - _MARKED_FRACTION))
        criterion = "most exceeded the position baseline" if residual else "rearranged most"
        caption = f"The truth: rings mark the {_MARKED_FRACTION:.0%} that {criterion}"
    return replace(style, label=f"predicted {style.label}", marked=marked, caption=caption)


def _make_captioned_truth_style(analysis: FoamAnalysis, target: str, caption: str) -> ParticleStyle:
    style = make_truth_style(analysis, target)
    return replace(style, label=f"true {style.label}", caption=caption)


def _make_shap_style(page: FoamPageState) -> ParticleStyle:
    shap = bind_shap_estimate(page.analysis, page.target, page.shap)
    column = shap.get_attribute("shap").call_method("sel", feature=page.feature)
    effect = column.get_attribute("values").assign_name("effect").precompute()
    caption = f"Red: “{page.feature}” raises the prediction. Blue: it lowers it."
    limits = color_limits(effect.value, symmetric=True)
    return ParticleStyle(effect, "SHAP value", limits, "diverging", caption=caption)


def _make_field_style(segment: FoamSegment, sample_index: int, field: str) -> ParticleStyle:
    if field == "diameter":
        diameters = (
            segment.frame_expression.get_attribute("diameters")
            .assign_name("diameters")
            .precompute()
        )
        return ParticleStyle(diameters, "diameter (σ)", (0.5, 1.5))
    if field == "speed":
        velocities, drive = (
            make_velocity_expression(segment, sample_index),
            segment.settings["f_ext"],
        )
        speed = (Call(np.linalg.norm, velocities, axis=1) / drive).assign_name("speed").precompute()
        return ParticleStyle(
            speed, "speed / force", (0.0, 1.6), caption="1 is the speed of a free disc"
        )
    order = Call(psi6, segment.make_advance_call(sample_index * SAMPLE_TIME), segment.cutoffs[1])
    precomputed_order = order.with_value(segment.psi6[sample_index]).assign_name("order")
    if field == "order":
        magnitude = Call(abs, precomputed_order).assign_name("magnitude").precompute()
        return ParticleStyle(magnitude, "|ψ₆|", caption="1 is a perfect hexagon of neighbours")
    angle = (Call(np.angle, precomputed_order, deg=True) / 6).assign_name("angle").precompute()
    caption = "A patch of one colour is a crystal"
    return ParticleStyle(angle, "angle (°)", (-30, 30), "cyclic", caption=caption)
