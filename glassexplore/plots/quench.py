"""Plots of one glass against the time since its quench."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from glassexplore.plots.common.style import BLUE, GRAY, ORANGE, apply_options, apply_style
from glassexplore.plots.export.tables import attach_table
from glassexplore.settings.age import AGE_CLASSES
from glassexplore.settings.colors import CATEGORY_COLORS

TIME = hv.Dimension("age", label="time since the quench", unit="τ")
_PASSIVE_AGE = hv.Dimension("estimate", label="passive age", unit="τ")
TIME_AXIS = {"logx": True, "xlim": (0.8, 1.2e4)}


def plot_pair_correlation_with_liquid(
    g: pd.DataFrame, liquid: pd.DataFrame, **options: Any
) -> hv.Overlay:
    """The partial g(r) of `gx.radial_distribution`, over those of the `liquid` in dotted lines."""
    axes = hv.Dimension("r", unit="σ"), hv.Dimension("g", label="g(r)")
    layers = []
    columns: dict[str, pd.Series] = {}
    for name, color in zip(g.columns.drop("all"), CATEGORY_COLORS, strict=False):
        liquid_curve = hv.Curve((liquid.index, liquid[name]), *axes)
        glass_curve = hv.Curve((g.index, g[name]), *axes, label=name)
        layers += [
            apply_options(liquid_curve, color=color, line_dash="dotted", line_width=1.3),
            apply_options(glass_curve, color=color),
        ]
        columns |= {f"g(r) {name}": g[name], f"g(r) {name}, liquid": liquid[name]}
    defaults: dict[str, Any] = {"xlim": (0.7, g.index.max())}
    plot = apply_style(hv.Overlay(layers), **(defaults | options))
    return attach_table(plot, pd.DataFrame(columns).rename_axis(axes[0].pprint_label))


def plot_energy(energy: pd.Series, **options: Any) -> hv.Curve:
    """Potential energy per particle, by the time since the quench."""
    axes = TIME, hv.Dimension("energy", label="U/N", unit="ε")
    curve = hv.Curve((energy.index, energy.to_numpy(float)), *axes)
    table = energy.to_frame(axes[1].pprint_label).rename_axis(TIME.pprint_label)
    defaults: dict[str, Any] = {"color": BLUE, "padding": (0, 0.1), **TIME_AXIS}
    return attach_table(apply_style(curve, **(defaults | options)), table)


def age_tracking(
    estimates: pd.DataFrame, active: bool = False, until: float = np.inf, **options: Any
) -> hv.Overlay:
    """Rows of `AgeEstimate` by the time since the quench: the estimate, its interval and its class.

    In a passive glass the estimate should equal that time, `until` its temperature is changed. An
    `active` one has no such diagonal. Rows of NaN leave a gap.
    """
    times, limits = estimates.index.to_numpy(float), np.array(TIME_AXIS["xlim"])
    low, middle, high = 10 ** estimates[["low", "log_age", "high"]].to_numpy(float).T
    classes = estimates.age_class.to_numpy(float)
    # Class k spans the decade below 10^k; the liquid, class 0, sits at the bottom edge.
    levels = np.maximum(10 ** (classes - 0.5), limits[0] * 1.1)
    band = hv.Area(
        _remove_band_gaps(times, low, high), TIME, [_PASSIVE_AGE, "high"], label="90% interval"
    )
    line = hv.Curve((times, middle), TIME, _PASSIVE_AGE, label="estimate")
    dots = hv.Scatter((times, levels), TIME, _PASSIVE_AGE, label="class")
    layers = [
        apply_options(band, fill_color=BLUE, fill_alpha=0.25, line_alpha=0),
        apply_options(line, color=BLUE),
        apply_options(dots, color=ORANGE, size=5),
    ]
    if not active:
        span = np.minimum(limits, max(until, limits[0]))
        diagonal = hv.Curve((span, span), TIME, _PASSIVE_AGE, label="truth")
        layers.insert(1, apply_options(diagonal, color=GRAY, line_dash="dashed"))
    table = {
        TIME.pprint_label: times,
        _PASSIVE_AGE.pprint_label: middle,
        "90% interval, lower end (τ)": low,
        "90% interval, upper end (τ)": high,
        "class": ["" if np.isnan(k) else AGE_CLASSES[int(k)] for k in classes],
        "middle of the class (τ)": levels,
    }
    defaults: dict[str, Any] = {"logy": True, "ylim": tuple(limits), **TIME_AXIS}
    return attach_table(
        apply_style(hv.Overlay(layers), **(defaults | options)), pd.DataFrame(table)
    )


def _remove_band_gaps(x: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, ...]:
    """Remove the NaN rows of a band. As it is one polygon, it crosses each gap at zero width."""
    finite_indices = np.flatnonzero(np.isfinite(low))
    gaps = np.flatnonzero(np.diff(finite_indices) > 1)
    indices, edges = (
        np.repeat(gaps + 1, 2),
        np.column_stack([finite_indices[gaps], finite_indices[gaps + 1]]).ravel(),
    )
    pairs = (x, x), (low, low), (high, low)
    return tuple(np.insert(side[finite_indices], indices, edge[edges]) for side, edge in pairs)
