"""Figures of the thermal history of a user's Kob-Andersen frames."""

import numpy as np

from glassexplore.analysis.age_estimation import tabulate_fictive_temperatures
from glassexplore.figures.expression import Call, PrecomputedValue
from glassexplore.figures.glass.colorings import COLORINGS
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.figures.user_data.context import CachedCall
from glassexplore.figures.user_data.measures import format_frame_time
from glassexplore.learn.age.local import local_age
from glassexplore.plots.history import plot_fictive_temperature
from glassexplore.plots.particles import particle_map


@define_figure(
    "Fictive temperature",
    "That of the liquid with the same structure. In equilibrium it equals the real temperature.",
    parameters=["report"],
)
def draw_fictive_temperature(report: CachedCall) -> FigureSpec | str:
    table = Call(tabulate_fictive_temperatures, report)
    temperatures = tabulate_fictive_temperatures(report.value)
    if temperatures.empty:
        return "Particles overlap, so these are no frames of the Kob-Andersen liquid."
    note = f"Frames in equilibrium: {temperatures.equilibrated.sum()} of {len(temperatures)}."
    if len(temperatures) == 1:
        return FigureSpec(table=table, note=note)
    return FigureSpec(plot=Call(plot_fictive_temperature, table, "time"), note=note)


@define_figure(
    "Local age",
    "The passive age of each region of the last frame read. A decade up or down is usual.",
    parameters=["runs", "report"],
)
def draw_local_age(runs: list[PrecomputedValue], report: CachedCall) -> FigureSpec:
    last_row, coloring = report.value.tested.iloc[-1], COLORINGS["local age"]
    index = int(np.searchsorted(runs[0].value.increasing().times, last_row.name))
    frame = runs[0].call_method("increasing").get_item(index).assign_name("frame")
    ages = Call(local_age, frame, round(float(last_row.t_quench), 4), check=False).assign_name(
        "ages"
    )
    plot = Call(particle_map, frame, ages, coloring.label, clim=coloring.limits)
    return FigureSpec(ages, plot, note=Call(format_frame_time, frame))
