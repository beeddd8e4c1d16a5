"""Two-time measures of an ageing glass: a curve for each waiting time, and their decay times."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from glassexplore.plots.common.style import (
    BLUE,
    GRAY,
    apply_options,
    apply_style,
    get_ordered_colors,
)
from glassexplore.plots.export.tables import attach_table

_WAITING_TIME = hv.Dimension("t_w", label="waiting time", unit="τ")
_LAG = hv.Dimension("lag", label="lag", unit="τ")
_LAG_LIMITS = (0.08, 1.2e4)


def ageing_curves(
    values: pd.Series,
    waits: Sequence[float],
    label: str,
    level: float | None = None,
    **options: Any,
) -> hv.Overlay:
    """A column of `gx.two_time` against lag, with a curve for each of `waits`.

    `level` is drawn as a dashed line.
    """
    value, layers = hv.Dimension("value", label=label), []
    for wait, color in zip(waits, get_ordered_colors(len(waits)), strict=True):
        curve_values = values[values.index.get_level_values("t_w") == wait].droplevel("t_w")
        layers.append(
            apply_options(
                hv.Curve(_to_points(curve_values), _LAG, value, label=f"{wait:g}"), color=color
            )
        )
    if level is not None:
        guide = hv.Curve((np.array(_LAG_LIMITS), np.full(2, level)), _LAG, value)
        layers.append(apply_options(guide, color=GRAY, line_dash="dashed"))
    table = values.to_frame(label).rename_axis([_WAITING_TIME.pprint_label, _LAG.pprint_label])
    defaults: dict[str, Any] = {"logx": True, "xlim": _LAG_LIMITS}
    return attach_table(apply_style(hv.Overlay(layers), **(defaults | options)), table)


def plot_relaxation_times_with_bounds(times: pd.DataFrame, **options: Any) -> hv.Overlay:
    """`tau` by waiting time. Triangles are lower bounds, `at_least`, and the diagonal is t_w."""
    tau = hv.Dimension("tau", label="relaxation time τα", unit="τ")
    limits, marks = np.array([0.7, 4.5e3]), []
    for name, label, marker in (
        ("tau", "measured", "circle"),
        ("at_least", "at least", "triangle"),
    ):
        dots = hv.Scatter(_to_points(times[name].dropna()), _WAITING_TIME, tau, label=label)
        filled = float(name == "tau")
        marks.append(apply_options(dots, color=BLUE, marker=marker, size=10, fill_alpha=filled))
    diagonal = apply_options(
        hv.Curve((limits, limits), _WAITING_TIME, tau), color=GRAY, line_dash="dashed"
    )
    labels = {"tau": tau.pprint_label, "at_least": "τα is at least (τ)"}
    table = times.rename(columns=labels).rename_axis(_WAITING_TIME.pprint_label)
    defaults: dict[str, Any] = {
        "logx": True,
        "logy": True,
        "xlim": tuple(limits),
        "ylim": (0.08, 2e4),
    }
    return attach_table(apply_style(hv.Overlay([diagonal, *marks]), **(defaults | options)), table)


def _to_points(values: pd.Series) -> np.ndarray:
    """Return `values` as (K, 2) points, or one NaN row, as Bokeh's legend skips empty layers."""
    points = np.column_stack([values.index.to_numpy(float), values.to_numpy(float)])
    return points if len(points) else np.full((1, 2), np.nan)
