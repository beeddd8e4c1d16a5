"""Figures of a running foam's velocity field and flow history."""

import pandas as pd

from glassexplore.figures.expression import Call, PrecomputedValue
from glassexplore.figures.foam.analysis import FoamAnalysis, FoamSegment
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.plots.foam.flow import plot_flow_history, plot_velocity_field
from glassexplore.studies.foam.flow import SAMPLE_TIME, VELOCITY_TIME, simulate_flow_history


def make_velocity_expression(segment: FoamSegment, sample_index: int) -> PrecomputedValue:
    """Return the disc velocities, shape (N, 2), at sample `sample_index` of `segment`."""
    start = segment.make_advance_call(sample_index * SAMPLE_TIME).assign_name("start")
    end = segment.make_advance_call(sample_index * SAMPLE_TIME + VELOCITY_TIME).assign_name("end")
    velocities = (end.get_attribute("positions") - start.get_attribute("positions")) / VELOCITY_TIME
    return velocities.with_value(segment.velocities[sample_index]).assign_name("velocities")


@define_figure(
    "Velocity field", "Streaks of equal length side by side are a block that moves as one."
)
def draw_velocity_field(analysis: FoamAnalysis) -> FigureSpec:
    return FigureSpec(
        plot=Call(
            plot_velocity_field,
            analysis.segment.frame_expression,
            make_velocity_expression(analysis.segment, 0),
        )
    )


@define_figure("Flow", "1 is free flow, 0 is arrest; dips are jams.")
def draw_flow_history(analysis: FoamAnalysis, history: pd.Series) -> FigureSpec:
    """Plot `history`, the mobility by time over this segment and the preceding ones."""
    start, stop = round(history.index[0]), round(history.index[-1] + SAMPLE_TIME)
    mobility = Call(simulate_flow_history, analysis.segment.steady_foam_call, start, stop)
    current_mobility = abs(history.loc[analysis.segment.frame.time :].mean())
    note = f"Mean velocity / f_ext: {current_mobility:.2f}"
    return FigureSpec(
        plot=Call(plot_flow_history, mobility.with_value(history).assign_name("mobility")),
        note=note,
    )
