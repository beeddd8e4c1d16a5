"""Plots of a glass whose temperature or activity changes after its quench."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from glassexplore.plots.common.style import BLUE, GRAY, GREEN, ORANGE, apply_options, apply_style
from glassexplore.plots.export.tables import attach_table
from glassexplore.plots.quench import TIME, TIME_AXIS


def plot_protocol(protocol: pd.DataFrame, now: float, **options: Any) -> hv.Overlay:
    """The `temperature` and `active_force` by time: solid until `now`, and then dotted."""
    value = hv.Dimension("value", label="T (ε) and f (ε/σ)")
    layers = []
    for name, color in (("temperature", ORANGE), ("active_force", GREEN)):
        values = protocol[name]
        past = values[values.index <= now]
        elapsed = hv.Curve((past.index, past), TIME, value, label=name.replace("_", " "))
        planned = hv.Curve((values.index, values), TIME, value)
        layers += [
            apply_options(planned, color=color, line_dash="dotted"),
            apply_options(elapsed, color=color),
        ]
    labels = {"temperature": "T (ε)", "active_force": "f (ε/σ)"}
    table = protocol[list(labels)].rename(columns=labels).rename_axis(TIME.pprint_label)
    defaults: dict[str, Any] = {"ylim": (-0.03, 1.03), **TIME_AXIS}
    return attach_table(apply_style(hv.Overlay(layers), **(defaults | options)), table)


def plot_minimized_energy(energies: pd.Series, changes: list[float], **options: Any) -> hv.Overlay:
    """The minimised energy by the time since the quench, with a dot at each of the `changes`."""
    energy = hv.Dimension("depth", label="minimised U/N", unit="ε")
    changed = energies.index.isin(changes)
    curve = hv.Curve((energies.index, energies.to_numpy(float)), TIME, energy, label="this glass")
    dots = hv.Scatter((energies.index[changed], energies[changed]), TIME, energy, label="a change")
    layers = [apply_options(curve, color=BLUE), apply_options(dots, color=ORANGE, size=9)]
    table = energies.to_frame(energy.pprint_label).assign(changed=changed)
    defaults: dict[str, Any] = {"padding": (0, 0.1), **TIME_AXIS}
    plot = apply_style(hv.Overlay(layers), **(defaults | options))
    return attach_table(plot, table.rename_axis(TIME.pprint_label))


def response_curve(response: pd.DataFrame, **options: Any) -> hv.Overlay:
    """The mean `change` of the minimised energy by lag, within a band of its standard `error`."""
    lag = hv.Dimension("lag", label="time since the change", unit="τ")
    change = hv.Dimension("change", label="change in minimised U/N", unit="ε")
    lags, limits = response.index.to_numpy(float), np.array([0.07, 500])
    mean, error = response[["change", "error"]].to_numpy(float).T
    low, high = mean - error, mean + error
    band = hv.Area((lags, low, high), lag, [change, "high"], label="standard error")
    layers = [
        apply_options(band, fill_color=BLUE, fill_alpha=0.25, line_alpha=0),
        apply_options(hv.Curve((limits, 0 * limits), lag, change), color=GRAY, line_dash="dashed"),
        apply_options(hv.Curve((lags, mean), lag, change, label="mean of replicas"), color=BLUE),
    ]
    table = {
        lag.pprint_label: lags,
        change.pprint_label: mean,
        "less its standard error (ε)": low,
        "plus its standard error (ε)": high,
        "replicas": response.replicas.to_numpy(int),
    }
    defaults: dict[str, Any] = {"logx": True, "xlim": tuple(limits)}
    return attach_table(
        apply_style(hv.Overlay(layers), **(defaults | options)), pd.DataFrame(table)
    )
