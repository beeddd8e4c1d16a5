"""Figures of the two-time dynamics of a live glass. Each is None until those are measured."""

from typing import Any

from glassexplore.figures.expression import Call, Evaluator, Item
from glassexplore.figures.glass.analysis import GlassAnalysis, make_glass_call
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.plots.relaxation import ageing_curves, plot_relaxation_times_with_bounds
from glassexplore.studies.age.protocol import make_schedule
from glassexplore.studies.age.tracking import simulate_two_time
from glassexplore.studies.age.two_time import WAITING_TIMES, tabulate_relaxation_times

CORRELATION_LABELS = {"fs": "Fₛ", "overlap": "overlap"}
_QUANTITY_LABELS = CORRELATION_LABELS | {"msd": "MSD (σ²)"}
_CORRELATION_PARAMETERS = ["correlation", "cage_relative", "level"]


@define_figure(
    "Relaxation",
    "A curve for each waiting time t_w: the older the glass, the later it forgets.",
    parameters=_CORRELATION_PARAMETERS,
)
def draw_correlation_decay(
    analysis: GlassAnalysis, correlation: str, cage_relative: bool, level: float
) -> FigureSpec | None:
    return _make_curves_spec(analysis, correlation, cage_relative, level=level, ylim=(-0.05, 1.02))


@define_figure(
    "Relaxation time",
    "The lag τα at which each curve falls to the level. On the diagonal it equals t_w.",
    parameters=_CORRELATION_PARAMETERS,
)
def draw_relaxation_times(
    analysis: GlassAnalysis, correlation: str, cage_relative: bool, level: float
) -> FigureSpec | None:
    if (values := _select_quantity(analysis, correlation, cage_relative)) is None:
        return None
    times = Call(tabulate_relaxation_times, values, level).assign_name("times")
    note = "No curve has crossed the level yet"
    if len(taus := Evaluator()(times).tau.dropna()):
        note = f"At t_w = {taus.index[-1]:,g}, τα ≈ {float(f'{taus.iloc[-1]:.2g}'):,g}"
    if make_schedule(analysis.settings).get_changes(before=analysis.frame.time):
        note += ". Curves that span a change mix the dynamics before and after it"
    return FigureSpec(plot=Call(plot_relaxation_times_with_bounds, times), note=note)


@define_figure(
    "Displacement",
    "The mean square move since each t_w. The plateau is the cage.",
    parameters=["cage_relative"],
)
def draw_msd(analysis: GlassAnalysis, cage_relative: bool) -> FigureSpec | None:
    return _make_curves_spec(analysis, "msd", cage_relative, logy=True, padding=(0, 0.05))


def _select_quantity(analysis: GlassAnalysis, quantity: str, cage_relative: bool) -> Item | None:
    """Return the column of the two-time table for `quantity`, a key of `_QUANTITY_LABELS`."""
    if analysis.two_time is None:
        return None
    table, k = analysis.two_time
    call = Call(simulate_two_time, make_glass_call(analysis.settings), analysis.frame.time, k=k)
    column = f"{quantity}_cage" if cage_relative else quantity
    return call.with_value(table).assign_name("two_time").get_item(column)


def _make_curves_spec(
    analysis: GlassAnalysis, quantity: str, cage_relative: bool, **options: Any
) -> FigureSpec | None:
    if (values := _select_quantity(analysis, quantity, cage_relative)) is None:
        return None
    label = ("cage-relative " if cage_relative else "") + _QUANTITY_LABELS[quantity]
    return FigureSpec(plot=Call(ageing_curves, values, WAITING_TIMES, label, **options))
