"""Helpers for axes that carry the units of a user's run, and for curves on them."""

import holoviews as hv
import numpy as np
import pandas as pd

from glassexplore.particles import Units
from glassexplore.plots.common.style import apply_options

_MAX_LOG_TICKS = 7


def plot_line_with_markers(
    values: pd.Series, x: hv.Dimension, y: hv.Dimension, color: str, label: str = ""
) -> hv.Overlay:
    """Plot `values` against their index as a line with markers, so that a single point shows."""
    line = hv.Curve((values.index, values), x, y, label=label)
    return apply_options(line, color=color, line_width=2) * apply_options(
        hv.Scatter(line), color=color, size=4
    )


def make_dimension(label: str, unit: str = "") -> hv.Dimension:
    return hv.Dimension(label, unit=unit or None)


def get_units(table: pd.DataFrame) -> Units:
    return Units(**table.attrs.get("units", {}))


def format_squared_unit(unit: str) -> str:
    """Return the square of `unit`, or "" if there is no unit."""
    return f"({unit})²" if " " in unit else unit and f"{unit}²"


def compute_log_ticks(values: pd.Index) -> list[tuple[float, str]] | None:
    """Return ticks at 1, 2 and 5 per decade over `values`, or None to keep Bokeh's.

    Bokeh gives a logarithmic axis of under two decades almost no ticks.
    """
    ticks = np.outer(10.0 ** np.arange(-20, 20), [1, 2, 5]).ravel()
    ticks = ticks[(ticks >= values.min()) & (ticks <= values.max())]
    return [(t, f"{t:g}") for t in ticks] if 1 < len(ticks) <= _MAX_LOG_TICKS else None
