"""Figures of a user's run: summary, structure and rearrangements. `FIGURES` lists every tab."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from glassexplore.analysis.measurement import Analysis, Maps
from glassexplore.analysis.missing_values import explain_missing_msd, explain_missing_values
from glassexplore.analysis.summary import summarize_runs
from glassexplore.figures.expression import PROGRESS, Call, PrecomputedValue
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.figures.user_data import dynamics, order
from glassexplore.figures.user_data.context import (
    SNAPSHOT_MESSAGE,
    CachedCall,
    FigureUnavailableError,
)
from glassexplore.particles import Frame
from glassexplore.particles.time_axis import COUNT_UNITS, format_times
from glassexplore.plots import own_data
from glassexplore.plots.properties import get_color_values

_ROUND_OFF = 1e-12  # a smaller displacement, relative to the cutoff, is round-off


@define_figure(
    "What was understood",
    "Check the box, its periodic axes, the times and the units. State what is missing or wrong.",
    parameters=["runs"],
)
def tabulate_summary(runs: list[PrecomputedValue]) -> FigureSpec:
    table = Call(summarize_runs, *runs)
    return FigureSpec(data=table, table=table)


@define_figure(
    "Particles", "At their true size, if that is known.", parameters=["runs", "frame", "color_by"]
)
def draw_snapshot(runs: list[PrecomputedValue], index: int, color_by: str) -> FigureSpec:
    frame = runs[0].get_item(min(index, len(runs[0].value) - 1))
    if not color_by:
        return FigureSpec(
            data=frame,
            plot=Call(own_data.plot_snapshot, frame),
            note=Call(format_frame_time, frame),
        )
    values = Call(get_color_values, frame, color_by)  # parses the column in the worker pool
    plot = Call(own_data.plot_snapshot, frame, color_by=color_by)
    return FigureSpec(data=values, plot=plot, note=Call(format_frame_time, frame))


@define_figure(
    "g(r)", "The cutoff should lie in the dip after the first shell.", parameters=["analysis"]
)
def draw_pair_correlation(analysis: CachedCall) -> FigureSpec:
    g = analysis.call_method("radial_distribution").assign_name("g")
    rows = analysis.value.describe()[:-1]
    if reason := analysis.value.why_no_cutoff:
        return FigureSpec(data=g, plot=Call(own_data.pair_correlation, g, None), note=reason)
    plot = Call(own_data.pair_correlation, g, analysis.get_attribute("cutoff"))
    return FigureSpec(data=g, plot=plot, note="; ".join(" ".join(row) for row in rows))


@define_figure(
    "Mean squared displacement",
    "A plateau means caging, and slope 1 diffusion. Motion that all particles share is left out.",
    parameters=["analysis"],
)
def draw_msd(analysis: CachedCall) -> FigureSpec | str:
    if not analysis.value.pairs:
        return SNAPSHOT_MESSAGE
    msd = CachedCall(analysis.get_attribute("msd"), progress=PROGRESS).assign_name("msd")
    note = Call(_format_msd_note, analysis, msd)
    return FigureSpec(data=note, plot=Call(own_data.displacement_curve, msd), note=note)


@define_figure(
    "D²min",
    "Bright particles moved in a way that no local strain explains.",
    parameters=["analysis", "pair"],
)
def draw_d2min(analysis: CachedCall, pair: int) -> FigureSpec | str:
    return _explain_missing_maps(analysis.value) or _build_map_spec(
        analysis, pair, "d2min", own_data.d2min_map
    )


@define_figure(
    "Neighbour changes",
    "Red particles gained or lost a neighbour.",
    parameters=["analysis", "pair"],
)
def draw_neighbor_change(analysis: CachedCall, pair: int) -> FigureSpec | str:
    plot = own_data.plot_neighbor_change_map
    return _explain_missing_maps(analysis.value) or _build_map_spec(
        analysis, pair, "neighbor_change", plot
    )


@define_figure(
    "Activity",
    "Peaks are bursts of rearrangement: move the slider to one.",
    parameters=["analysis"],
)
def draw_activity(analysis: CachedCall) -> FigureSpec | str:
    table = CachedCall(analysis.get_attribute("activity"), progress=PROGRESS).assign_name(
        "activity"
    )
    note = Call(_format_activity_note, table)
    spec = FigureSpec(data=note, plot=Call(own_data.plot_activity, table), note=note)
    return _explain_missing_maps(analysis.value) or spec


# Keyed by the page's tab, and then by the file stem that `glassexplore analyze` uses.
FIGURES = {
    "Data": {"summary": tabulate_summary, "snapshot": draw_snapshot},
    "Structure": {"g": draw_pair_correlation, "msd": draw_msd},
    "Rearrangements": {
        "d2min": draw_d2min,
        "neighbor_change": draw_neighbor_change,
        "activity": draw_activity,
    },
    "Dynamics": dynamics.FIGURES,
    "Order": order.FIGURES,
}


def format_frame_time(frame: Frame, lag: float = 0) -> str:
    """Format the time of `frame` or, with `lag`, the interval that starts there."""
    times = " to ".join(format_times([frame.time, frame.time + lag] if lag else [frame.time]))
    if frame.units.time in COUNT_UNITS:
        return f"{frame.units.time} {times}"
    return f"t = {times} {frame.units.time}".strip()


def _explain_missing_maps(analysis: Analysis) -> str:
    """Return why `analysis` has no rearrangement maps, or "" if it has them."""
    return analysis.why_no_cutoff if analysis.pairs else SNAPSHOT_MESSAGE


def _build_map_spec(
    analysis: CachedCall, pair: int, field: str, plot: Callable[[Maps], Any]
) -> FigureSpec:
    maps = CachedCall(analysis.get_attribute("maps"), pair, progress=PROGRESS).assign_name("maps")
    note = Call(_format_map_note, analysis, pair, maps, field)
    return FigureSpec(data=note, plot=Call(plot, maps), note=note)


def _format_map_note(analysis: Analysis, pair: int, maps: Maps, field: str) -> str:
    values = getattr(maps, field)
    reason = explain_missing_values(analysis, pair, values)
    if field == "d2min" and pd.Series(values).max() < (_ROUND_OFF * analysis.cutoff) ** 2:
        reason = "No particle moved among its neighbours, but for round-off. Try a longer lag."
    return f"{format_frame_time(maps.frame, maps.lag)}. {reason}".strip()


def _format_msd_note(analysis: Analysis, msd: pd.DataFrame) -> str:
    reason = explain_missing_msd(analysis.frames, msd)
    if msd.msd.isna().all():
        raise FigureUnavailableError(reason)
    return f"{msd.counted.sum():,} displacements counted, {msd.lost.sum():,} lost. {reason}".strip()


def _format_activity_note(table: pd.DataFrame) -> str:
    if table.d2min.isna().all():
        raise FigureUnavailableError("D²min is unknown in every pair of frames. Its map says why.")
    counts = table[["particles", "d2min_undefined", "neighbor_change_undefined"]].sum()
    return "Undefined of {:,}: {:,} D²min, {:,} neighbour changes".format(*counts)
