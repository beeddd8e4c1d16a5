"""Plots of thermal history: the fictive temperature, and the age of an active glass."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from glassexplore.plots.common.style import BLUE, GRAY, GREEN, apply_options, apply_style
from glassexplore.plots.export.tables import attach_table, extract_table

_TEMPERATURE = hv.Dimension("temperature", unit="ε/k")


def plot_fictive_temperature(
    estimates: pd.DataFrame, time: str = "time since the quench (τ)", **options: Any
) -> hv.Overlay:
    """The fields of `gx.fictive_temperature`, with a row per time. `time` labels that axis.

    In equilibrium the band contains the dashed real temperature.
    """
    x, times = hv.Dimension("time", label=time), estimates.index.to_numpy(float)
    names = {
        "fictive": "fictive temperature",
        "low": "90% interval, lower end",
        "high": "90% interval, upper end",
        "temperature": "temperature",
    }
    middle, low, high, temperature = estimates[list(names)].to_numpy(float).T
    band = hv.Area((times, low, high), x, [_TEMPERATURE, "high"], label="90% interval")
    layers = [
        apply_options(band, fill_color=BLUE, fill_alpha=0.25, line_alpha=0),
        apply_options(hv.Curve((times, middle), x, _TEMPERATURE, label="fictive"), color=BLUE),
        apply_options(
            hv.Curve((times, temperature), x, _TEMPERATURE, label="real"),
            color=GRAY,
            line_dash="dashed",
        ),
    ]
    defaults: dict[str, Any] = {"logx": bool(np.all(times > 0)), "padding": (0, 0.1)}
    table = estimates.rename(columns={key: f"{name} (ε/k)" for key, name in names.items()})
    return attach_table(
        apply_style(hv.Overlay(layers), **(defaults | options)), table.rename_axis(time)
    )


def overlay_active_age(tracking: hv.Overlay, estimates: pd.DataFrame) -> hv.Overlay:
    """`gx.plots.age_tracking` of an active glass, with the fields of `gx.active_age` at the same
    times.
    """
    times, (x, y) = estimates.index.to_numpy(float), tracking.Curve.Estimate.dimensions()
    low, middle, high = 10 ** estimates[["low", "log_age", "high"]].to_numpy(float).T
    options = tracking.opts.get("plot", backend="bokeh").kwargs
    name, limits = "told the activity", np.array(options["xlim"])
    band = hv.Area((times, low, high), x, [y, "high"], label=name)
    layers = [
        apply_options(band, fill_color=GREEN, fill_alpha=0.2, line_alpha=0),
        apply_options(hv.Curve((times, middle), x, y, label=name), color=GREEN, tools=["hover"]),
        apply_options(
            hv.Curve((limits, limits), x, y, label="truth"), color=GRAY, line_dash="dashed"
        ),
    ]
    columns = {"age": middle, "lower end": low, "upper end": high}
    table = extract_table(tracking).assign(**{f"{k}, {name} (τ)": v for k, v in columns.items()})
    return attach_table(
        apply_options(hv.Overlay([*tracking, *layers]), **options, ylabel="age (τ)"), table
    )
