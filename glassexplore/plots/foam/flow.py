"""Plots of a foam's flow and of predictions for it."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from glassexplore.particles import Frame
from glassexplore.plots.common.style import BLUE, HIGHLIGHT, apply_options, apply_style
from glassexplore.plots.export.tables import attach_table
from glassexplore.plots.particles import finalize_map, make_map_axes

_REFERENCE_LENGTH = 1.3  # diameters, at the speed of _REFERENCE_PERCENTILE
_REFERENCE_PERCENTILE = 97
_MIN_REFERENCE_SPEED = 1e-5


def plot_velocity_field(frame: Frame, velocities: np.ndarray, **options: Any) -> hv.Overlay:
    """A streak from each disc along its (N, 2) velocity, in proportion to its speed."""
    start, axes = frame.box.wrap(frame.positions), make_map_axes(frame)
    reference_speed = max(
        np.percentile(np.linalg.norm(velocities, axis=1), _REFERENCE_PERCENTILE),
        _MIN_REFERENCE_SPEED,
    )
    end = start + velocities * _REFERENCE_LENGTH / reference_speed
    segments = hv.Segments((*start.T, *end.T, *velocities.T), [*axes, "x1", "y1"], ["vx", "vy"])
    apply_options(
        segments, color=BLUE, line_width=1.6, tools=["hover"], hover_tooltips=["vx", "vy"]
    )
    columns = [*(axis.pprint_label for axis in axes), "velocity x", "velocity y"]
    table = pd.DataFrame(np.c_[start, velocities], pd.Index(frame.ids, name="id"), columns)
    return attach_table(finalize_map(segments, frame, **options), table)


def plot_flow_history(mobility: pd.Series, **options: Any) -> hv.Curve:
    """Mean velocity over drive against time: 1 is free flow and 0 is arrest."""
    time, ratio = "time t", "mean velocity / driving force"
    curve = hv.Curve((mobility.index, mobility), ("time", time), ("mobility", ratio))
    defaults: dict[str, Any] = {
        "color": BLUE,
        "line_width": 2,
        "ylim": (-0.05, 1.05),
        "ylabel": "velocity / force",
    }
    table = pd.DataFrame({time: mobility.index, ratio: mobility.to_numpy()})
    return attach_table(apply_style(curve, **(defaults | options)), table)


def plot_truth_against_prediction(
    predicted: np.ndarray, true: np.ndarray, label: str, **options: Any
) -> hv.Points:
    """A scatter plot of (N,) `true` against `predicted` values of the quantity `label`."""
    table = pd.DataFrame({f"predicted {label}": predicted, f"true {label}": true})
    points = hv.Points((predicted, true), list(zip(("predicted", "true"), table, strict=True)))
    defaults: dict[str, Any] = {"color": BLUE, "size": 4, "alpha": 0.6}
    return attach_table(apply_style(points, **(defaults | options)), table.rename_axis("disc"))


def plot_influence_by_distance(influence: pd.DataFrame, **options: Any) -> hv.Points:
    """The result of a graph model's `influence` against distance, with a dot per neighbour."""
    distance = np.hypot(influence.x, influence.y)
    table = pd.DataFrame({"distance (σ)": distance, "influence": influence.influence})
    points = hv.Points((distance, influence.influence), [("distance", "distance (σ)"), "influence"])
    defaults: dict[str, Any] = {"color": BLUE, "size": 6, "alpha": 0.7, "padding": 0.05}
    return attach_table(apply_style(points, **(defaults | options)), table.rename_axis("disc"))


def enable_lasso(points: hv.Points) -> hv.Points:
    """Make lasso selection the active drag tool of `points`, and return them."""
    tools = points.opts.get("plot", backend="bokeh").kwargs.get("tools", [])
    return apply_options(
        points,
        tools=[*tools, "lasso_select"],
        active_tools=["lasso_select"],
        selection_color=HIGHLIGHT,
        nonselection_alpha=0.25,
    )
