"""Figures of the structure of a live glass, and of the estimates that models make from it."""

import math
from typing import Any

import pandas as pd

from glassexplore.figures.expression import Call
from glassexplore.figures.glass.analysis import (
    GlassAnalysis,
    make_age_model_call,
    make_frame_expression,
    make_glass_call,
    make_pair_correlation_call,
)
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.learn.age.activity import SETTINGS, find_out_of_range
from glassexplore.learn.age.model import AgeEstimate
from glassexplore.plots import history, quench
from glassexplore.plots.models.training import plot_training_curve
from glassexplore.settings.age import AGE_CLASSES, PASSIVE_AGE
from glassexplore.studies.age.protocol import find_passive_quench_end
from glassexplore.studies.age.samples import PARTICLE_COUNT
from glassexplore.studies.age.tracking import estimate_active_ages, estimate_fictive_temperatures


@define_figure("Passive age", f"From one frame at a time, the model reads {PASSIVE_AGE}.")
def draw_passive_age(analysis: GlassAnalysis) -> FigureSpec:
    """Overlay the active age if the activity is constant, known and within the model's range."""
    settings = analysis.settings
    passive_end = find_passive_quench_end(settings)
    options: dict[str, Any] = {"active": passive_end == 0}
    if 0 < passive_end < math.inf:
        options["until"] = passive_end
    plot = Call(quench.age_tracking, analysis.history, **options, **analysis.time_axis_options)
    note = f"At t_w = {analysis.frame.time:,g}: {_describe_passive_age(analysis)}"

    conditions = {name: settings[name] for name in SETTINGS}
    has_constant_activity = settings["active_force"] > 0 and not settings.get("protocol")
    if not (has_constant_activity and analysis.temperature_known) or find_out_of_range(conditions):
        return FigureSpec(plot=plot, note=note)
    table = Call(estimate_active_ages, analysis.history, PARTICLE_COUNT, **conditions)
    table = table.assign_name("active_ages")
    return FigureSpec(
        plot=Call(history.overlay_active_age, plot, table),
        note=Call(_append_active_age, note, table),
    )


@define_figure(
    "Pair distribution", "It changes at the quench (dotted: the liquid), and then hardly at all."
)
def draw_pair_correlation(analysis: GlassAnalysis) -> FigureSpec:
    liquid = make_glass_call(analysis.settings).get_attribute("frame").assign_name("liquid")
    liquid_g = make_pair_correlation_call(liquid).with_value(analysis.liquid_pair_correlation)
    frame = make_frame_expression(analysis.settings, analysis.frame)
    g = make_pair_correlation_call(frame).with_value(analysis.pair_correlation)
    tables = g.assign_name("g"), liquid_g.assign_name("liquid_g")
    return FigureSpec(plot=Call(quench.plot_pair_correlation_with_liquid, *tables))


@define_figure("Energy", "At a steady Tq it creeps down, decade after decade: that is ageing.")
def draw_energy(analysis: GlassAnalysis) -> FigureSpec:
    energies = analysis.history.get_attribute("energy")
    return FigureSpec(plot=Call(quench.plot_energy, energies, **analysis.time_axis_options))


@define_figure(
    "Fictive temperature",
    "That of the liquid with the same structure. Only a warm liquid gets down to its real one.",
)
def draw_fictive_temperature(analysis: GlassAnalysis) -> FigureSpec:
    table = Call(
        estimate_fictive_temperatures, analysis.history, PARTICLE_COUNT, **analysis.settings
    ).assign_name("temperatures")
    options = quench.TIME_AXIS | analysis.time_axis_options
    plot = Call(history.plot_fictive_temperature, table, **options)
    return FigureSpec(plot=plot, note=Call(_describe_fictive_temperature, table))


@define_figure(
    "Training curve",
    "How often the model names the right class, as its training goes on.",
    parameters=["model"],
)
def draw_training_curve(model_name: str) -> FigureSpec:
    model = make_age_model_call(model_name)
    return FigureSpec(model, Call(plot_training_curve, model.get_attribute("history"), "accuracy"))


def format_age_estimate(estimate: AgeEstimate) -> str:
    return f"passive age {_format_age_interval(estimate)}, class {AGE_CLASSES[estimate.age_class]}"


def _format_age_interval(estimate: AgeEstimate | pd.Series) -> str:
    """Format the log₁₀ fields `log_age`, `low` and `high` as ages with two significant digits."""
    age, low, high = (
        float(f"{10**value:.2g}") for value in (estimate.log_age, estimate.low, estimate.high)
    )
    return f"{age:,g} ({low:,g} to {high:,g})"


def _describe_passive_age(analysis: GlassAnalysis) -> str:
    temperature, active_force, _ = analysis.conditions
    if not analysis.has_valid_estimate:
        return f"no estimate, as the model has seen no glass at T = {temperature:.3g}"
    note = format_age_estimate(analysis.estimate)
    if not analysis.temperature_known:
        note += f", Tq ≈ {analysis.estimate.t_quench:.2f}"
    if analysis.estimate.unlike and analysis.frame.time >= 1:
        note += ". Unlike its training data"
    if active_force > 0:
        note += ". This glass is active, so its passive age is not the time since its quench"
    elif analysis.frame.time > find_passive_quench_end(analysis.settings):
        note += (
            f". This glass has a history: it only resembles a quench to {temperature:.3g} of "
            "that age"
        )
    return note


def _append_active_age(note: str, active_ages: pd.DataFrame) -> str:
    if active_ages.empty:
        return note
    row = active_ages.iloc[-1]
    return (
        f"{note}. Told the activity, the model puts that time at {_format_age_interval(row)}: "
        f"the glass ages like a passive one at Tq = {row.t_effective:.2f}"
    )


def _describe_fictive_temperature(temperatures: pd.DataFrame) -> str:
    if temperatures.empty:
        return ""
    row = temperatures.iloc[-1]
    state = "as in equilibrium" if row.equilibrated else "out of equilibrium"
    interval = f"{row.fictive:.2f} ({row.low:.2f} to {row.high:.2f})"
    return f"{interval} at T = {row.temperature:.3g}: {state}"
