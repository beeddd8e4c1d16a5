"""Plots of a glass's structure and dynamics against its age."""

import holoviews as hv
import pandas as pd
import xarray as xr

from glassexplore.features.glass.pairs import BIN_WIDTH, LEFT_EDGES, PAIR_FEATURE_NAMES, PAIRS
from glassexplore.plots.common.style import (
    HIGHLIGHT,
    apply_options,
    apply_style,
    format_symbols,
    get_line_colors,
    get_ordered_colors,
)
from glassexplore.plots.export.tables import attach_table

_AGE_LABEL = "age (τ)"
_SMOOTHING_FRAMES = 5  # averaged into each point of δg


def pair_correlation_plot(
    g: xr.DataArray, pair: str = "AA", marked: str | None = None
) -> hv.Overlay:
    """The `pair` of `pair_correlation_by_age`, with a curve per age (the age paper's Fig. 1c).

    If `marked` names a bin of g(r), that bin is shaded and its pair is shown.
    """
    highlight = []
    if marked in PAIR_FEATURE_NAMES:
        row, column = divmod(PAIR_FEATURE_NAMES.get_loc(marked), LEFT_EDGES.shape[1])
        pair, left = list(PAIRS)[row], LEFT_EDGES[row, column]
        highlight = [
            apply_options(
                hv.VSpan(left, left + BIN_WIDTH), color=HIGHLIGHT, alpha=0.3, line_alpha=0
            )
        ]
    table = _tabulate_by_age(g.sel(pair=pair), "r", "r (σ)", f"g_{pair}(r)")
    return attach_table(apply_style(hv.Overlay([*_make_curves(table), *highlight])), table)


def msd_plot(msd: xr.DataArray) -> hv.Overlay:
    """The result of `msd_by_age`, with a curve per age (the age paper's Fig. 1d)."""
    table = _tabulate_by_age(msd, "lag", "time since that age (τ)", "MSD (σ²)")
    return attach_table(apply_style(hv.Overlay(_make_curves(table)), logx=True, logy=True), table)


def plot_pair_correlation_change(
    change: xr.Dataset, features: list[str], spread: bool = False
) -> hv.Overlay:
    """δg of `features` against age (the age paper's Fig. 3).

    With `spread`, a band shows the standard deviation between runs.
    """
    smoothed = (
        change.sel(feature=list(features)).coarsen(age=_SMOOTHING_FRAMES, boundary="trim").mean()
    )
    table = smoothed[["change", "spread"]].to_dataframe(["feature", "age"]).reset_index()
    table.columns = ["feature", _AGE_LABEL, "δg", "standard deviation between runs"]
    layers = []
    for name, color in zip(features, get_line_colors(len(features)), strict=True):
        rows = table[table.feature == name].iloc[:, 1:]
        if spread:
            band = hv.Spread(rows.fillna({rows.columns[2]: 0}), _AGE_LABEL, list(rows.columns[1:]))
            layers.append(apply_options(band, color=color, alpha=0.2, line_alpha=0))
        layers.append(
            apply_options(hv.Curve(rows, _AGE_LABEL, "δg", label=format_symbols(name)), color=color)
        )
    return attach_table(apply_style(hv.Overlay(layers), 300, logx=True), table)


def _tabulate_by_age(values: xr.DataArray, along: str, x: str, y: str) -> pd.DataFrame:
    rows = values.transpose("age", ...).to_dataframe(y).reset_index().dropna(subset=y)
    return rows[["age", along, y]].set_axis([_AGE_LABEL, x, y], axis=1).reset_index(drop=True)


def _make_curves(table: pd.DataFrame) -> list[hv.Curve]:
    _, x, y = table.columns
    ages = table.groupby(_AGE_LABEL)
    return [
        apply_options(
            hv.Curve(rows[[x, y]], x, (y, format_symbols(y)), label=f"age {age:,g}"), color=color
        )
        for (age, rows), color in zip(ages, get_ordered_colors(len(ages)), strict=True)
    ]
