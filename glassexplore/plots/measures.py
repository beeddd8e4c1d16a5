"""Plots of the dynamics and the order of a user's run."""

from collections.abc import Mapping
from typing import Any

import holoviews as hv
import pandas as pd

from glassexplore.measure.order.voronoi import Cells
from glassexplore.particles import Frame
from glassexplore.particles.time_axis import format_times
from glassexplore.plots.common.axes import (
    compute_log_ticks,
    format_squared_unit,
    get_units,
    make_dimension,
    plot_line_with_markers,
)
from glassexplore.plots.common.style import (
    BLUE,
    apply_options,
    apply_style,
    get_line_colors,
    get_ordered_colors,
)
from glassexplore.plots.export.tables import attach_table
from glassexplore.plots.particles import particle_map

_LABELS = {"fs": "Fₛ", "overlap": "overlap", "chi4": "χ₄", "msd": "MSD", "unbroken": "bonds left"}


def plot_correlations_by_lag(table: pd.DataFrame, *columns: str) -> hv.Overlay:
    """`columns` of `gx.intermediate_scattering`, each beside its cage-relative version."""
    names = [name for column in columns for name in (column, f"{column}_cage") if name in table]
    units, is_msd = get_units(table), columns == ("msd",)
    value = make_dimension(
        _LABELS[columns[0]] if len(columns) == 1 else "correlation",
        format_squared_unit(units.length) * is_msd,
    )
    curves = table[names].rename(columns=_format_label).dropna(axis=1, how="all")
    logy = is_msd and bool((curves.fillna(1) > 0).all(axis=None))
    plot = _plot_against_lag(curves, value, units.time, get_line_colors(len(names)), logy=logy)
    named = curves.add_suffix(f" ({value.unit})" if value.unit else "")
    return attach_table(plot, named.rename_axis(make_dimension("lag Δt", units.time).pprint_label))


def plot_two_time(table: pd.DataFrame, column: str) -> hv.Overlay:
    """A `column` of `gx.two_time`, with a curve for each waiting time."""
    time, value = get_units(table).time, make_dimension(_format_label(column))
    curves = table[column].unstack("t_w")
    curves.columns = [f"t_w = {text}" for text in format_times(curves.columns)]
    plot = _plot_against_lag(curves, value, time, get_ordered_colors(curves.shape[1]))
    names = [make_dimension(name, time).pprint_label for name in ("waiting time", "lag Δt")]
    return attach_table(plot, table[column].to_frame(value.label).rename_axis(names))


def plot_relaxation_times(times: Mapping[str, pd.Series], unit: str = "") -> hv.Overlay:
    """τα by waiting time, for each column of `gx.two_time` that is named."""
    wait, tau = make_dimension("waiting time", unit), make_dimension("relaxation time τα", unit)
    table = pd.DataFrame(times).rename(columns=_format_label)
    layers = [
        plot_line_with_markers(table[name].dropna(), wait, tau, color, name)
        for name, color in zip(table, get_line_colors(len(times)), strict=True)
    ]
    is_logarithmic = bool(table.index.min() > 0)
    plot = apply_style(hv.Overlay(layers), logx=is_logarithmic, logy=is_logarithmic, padding=0.1)
    named = table.add_prefix(f"{tau.pprint_label} of ").rename_axis(wait.pprint_label)
    return attach_table(plot, named)


def plot_structure_factor(table: pd.DataFrame) -> hv.Overlay:
    """The result of `gx.structure_factor`: S(k) and its partials."""
    unit = get_units(table).length
    k, value = make_dimension("k", unit and f"per {unit}"), make_dimension("S(k)")
    layers = [
        apply_options(hv.Curve((table.index, table[name]), k, value, label=name), color=color)
        for name, color in zip(table, get_line_colors(table.shape[1]), strict=True)
    ]
    named = table.add_prefix("S(k), ").rename_axis(k.pprint_label)
    return attach_table(apply_style(hv.Overlay(layers), padding=(0, 0.05)), named)


def plot_psi6_correlation(table: pd.DataFrame) -> hv.Overlay:
    """The result of `gx.psi6_correlation`: g₆(r)."""
    r, value = make_dimension("r", get_units(table).length), make_dimension("g₆(r)")
    plot = apply_style(plot_line_with_markers(table.g6.dropna(), r, value, BLUE), padding=0.05)
    return attach_table(plot, table.rename(columns={"g6": value.label}).rename_axis(r.pprint_label))


def plot_voronoi_areas(frame: Frame, cells: Cells) -> hv.Overlay:
    """The particles of `frame`, coloured by the area of their `cells` from `gx.voronoi`."""
    label = make_dimension("cell area", format_squared_unit(frame.units.length)).pprint_label
    return particle_map(frame, cells.area, label)


def _plot_against_lag(
    curves: pd.DataFrame, value: hv.Dimension, unit: str, colors: list[str], **options: Any
) -> hv.Overlay:
    layers = [
        plot_line_with_markers(
            curves[name].dropna(), make_dimension("lag Δt", unit), value, color, name
        )
        for name, color in zip(curves, colors, strict=False)
    ]
    ticks = compute_log_ticks(curves.index)
    return apply_style(hv.Overlay(layers), logx=True, xticks=ticks, padding=0.05, **options)


def _format_label(column: str) -> str:
    name, _, cage = column.partition("_")
    return f"cage-relative {_LABELS[name]}" if cage else _LABELS[name]
