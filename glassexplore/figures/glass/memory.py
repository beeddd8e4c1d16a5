"""Figures of the protocol of a live glass, and of its response to a change."""

from typing import Any, NamedTuple

from glassexplore.figures.expression import PROGRESS, Call, GeneratorCall, Mutation
from glassexplore.figures.glass.analysis import GlassAnalysis, make_glass_call
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.plots import memory
from glassexplore.settings.protocol import parse_protocol
from glassexplore.simulate.glass.glass import Glass
from glassexplore.studies.age.protocol import make_schedule, tabulate_protocol
from glassexplore.studies.memory import response

_NO_CHANGE_MESSAGE = (
    "Switch on “Sliders change this glass” in the controls, and move the temperature."
)


class ChangeSnapshot(NamedTuple):
    """A `glass` at the start of a protocol change, with all later changes removed.

    Sessions share it, so copy `glass` before advancing it.
    """

    settings: dict[str, Any]
    glass: Glass


@define_figure("History", "What this glass has been through and (dotted) what is planned.")
def draw_protocol(analysis: GlassAnalysis) -> FigureSpec:
    table = Call(tabulate_protocol, analysis.end_time, **analysis.settings).assign_name("protocol")
    plot = Call(memory.plot_protocol, table, analysis.frame.time, **analysis.time_axis_options)
    return FigureSpec(plot=plot)


@define_figure(
    "Depth", "The energy with the heat taken out. Ageing lowers it; rejuvenation raises it."
)
def draw_minimized_energy(analysis: GlassAnalysis) -> FigureSpec:
    change_times = [change.start for change in make_schedule(analysis.settings).get_changes()]
    energies = analysis.history.get_attribute("depth")
    plot = Call(memory.plot_minimized_energy, energies, change_times, **analysis.time_axis_options)
    return FigureSpec(plot=plot)


@define_figure(
    "Response",
    "The depth after the latest change. A rise and return is the Kovacs hump.",
    parameters=["change_snapshot"],
)
def draw_response(snapshot: ChangeSnapshot | None) -> FigureSpec | str:
    if snapshot is None:
        return _NO_CHANGE_MESSAGE
    time = snapshot.glass.time
    glass = Mutation(make_glass_call(snapshot.settings), "run", time).with_value(snapshot.glass)
    means = GeneratorCall(response, glass.assign_name("glass"), progress=PROGRESS)
    means = means.assign_name("means")
    changes = parse_protocol(snapshot.settings["protocol"])
    description = ", ".join(str(change) for change in changes if change.start == time)
    return FigureSpec(means, Call(memory.response_curve, means), note=f"After {description}")
