"""Plots of a user's run. Axes carry the units of its frames; a `unit` replaces that of length."""

from __future__ import annotations  # or inspect.signature fails on names imported only for typing

from typing import TYPE_CHECKING

import holoviews as hv
import numpy as np
import pandas as pd

from glassexplore.analysis.measurement import Maps
from glassexplore.measure.rearrangements import compute_scale_free_log
from glassexplore.measure.structure import MAX_PARTIAL_SPECIES
from glassexplore.particles import Frame
from glassexplore.plots.common.axes import (
    compute_log_ticks,
    format_squared_unit,
    get_units,
    make_dimension,
    plot_line_with_markers,
)
from glassexplore.plots.common.style import (
    BLUE,
    GRAY,
    ORANGE,
    RED,
    apply_options,
    apply_style,
    get_line_colors,
)
from glassexplore.plots.export.tables import attach_table
from glassexplore.plots.particles import color_limits, particle_map
from glassexplore.plots.properties import plot_property

if TYPE_CHECKING:  # a run-time import would load the learning code for plain maps
    from glassexplore.analysis.report import Report

_NOTABLE_DRIFT = 0.1  # relative to the MSD
_MIN_DRIFTING_LAG_FRACTION = 0.25


def plot_snapshot(frame: Frame, unit: str | None = None, *, color_by: str = "") -> hv.Overlay:
    """The particles by species or, where there is one or there are many, by size.

    `color_by` names one of `frame.properties` to colour by instead.
    """
    if color_by:
        return plot_property(frame, color_by, unit)
    is_polydisperse = frame.diameters is not None and len(frame) > 0 and np.ptp(frame.diameters) > 0
    if (1 if is_polydisperse else 0) < len(frame.species_names) <= MAX_PARTIAL_SPECIES:
        return particle_map(frame, unit=unit)
    if frame.diameters is None:
        return particle_map(frame, frame.species, "species", unit=unit)
    label = make_dimension("diameter", unit or frame.units.length).pprint_label
    return particle_map(frame, frame.diameters, label, unit=unit)


def pair_correlation(g: pd.DataFrame, cutoff: float | None, unit: str | None = None) -> hv.Overlay:
    """The result of `gx.radial_distribution`: g(r) and its partials, with `cutoff` marked."""
    r, height = make_dimension("r", unit or get_units(g).length), make_dimension("g(r)")
    layers = [
        apply_options(
            hv.Curve((g.index, g[name]), r, height, label=name),
            color=color,
            line_width=2.5 if name == "all" else 1.2,
            line_dash=("solid", "dashed", "dotted")[k // 8 % 3],
        )
        for k, (name, color) in enumerate(zip(g, get_line_colors(g.shape[1]), strict=True))
    ]
    # The partial g(r) of a crystalline wall peaks far higher, and would flatten the others.
    peak_limit = max(g["all"].max(), 4 * g["all"].quantile(0.98))
    y_max = 1.05 * min(g.max().max(), peak_limit) or 1.0
    if cutoff:
        mark = hv.Path([[(cutoff, 0), (cutoff, y_max)]], [r, height], label=f"cutoff {cutoff:.4g}")
        layers.append(apply_options(mark, color=GRAY, line_dash="dashed", show_legend=True))
    plot = apply_style(hv.Overlay(layers), ylim=(0, y_max))
    return attach_table(plot, g.add_prefix("g(r), ").rename_axis(r.pprint_label))


def displacement_curve(table: pd.DataFrame, unit: str | None = None) -> hv.Overlay:
    """The result of `gx.msd` against the lag, with the drift if that is notable.

    The axes are logarithmic if all values are positive.
    """
    area = format_squared_unit(unit or get_units(table).length)
    lag, msd = make_dimension("lag Δt", get_units(table).time), make_dimension("MSD", area)
    defined = table.msd.dropna()
    if _has_notable_drift(table):
        drift = table.drift[table.drift > 0]
        layers = plot_line_with_markers(defined, lag, msd, BLUE, "MSD, drift left out")
        layers *= plot_line_with_markers(drift, lag, msd, ORANGE, "drift")
    else:
        layers = plot_line_with_markers(defined, lag, msd, BLUE)
    is_logarithmic = bool(len(defined) and (defined > 0).all())
    xticks = compute_log_ticks(table.index) if is_logarithmic else None
    plot = apply_style(
        layers, xticks=xticks, logx=is_logarithmic, logy=is_logarithmic, padding=0.05
    )
    names = {"msd": msd.pprint_label, "drift": make_dimension("drift", area).pprint_label}
    return attach_table(plot, table.rename(columns=names).rename_axis(lag.pprint_label))


def _has_notable_drift(table: pd.DataFrame) -> bool:
    """Return whether the particles' common motion would have changed the MSD notably."""
    return bool((table.drift > _NOTABLE_DRIFT * table.msd).mean() > _MIN_DRIFTING_LAG_FRACTION)


def plot_activity(table: pd.DataFrame, column: str = "d2min") -> hv.Overlay:
    """The `column` "d2min" or "neighbor_change" of `Analysis.activity`, by pair of frames."""
    units = get_units(table)
    axes = {
        "time": make_dimension("time", units.time),
        "lag": make_dimension("lag Δt", units.time),
        "d2min": make_dimension("mean D²min", format_squared_unit(units.length)),
        "neighbor_change": make_dimension("share that change"),
    }
    x_column = "lag" if table.time.nunique() == 1 < len(table) else "time"
    color = BLUE if column == "d2min" else ORANGE
    layers = plot_line_with_markers(
        table.set_index(x_column)[column], axes[x_column], axes[column], color
    )
    names = {name: axis.pprint_label for name, axis in axes.items()}
    plot = apply_style(layers, logx=x_column == "lag", padding=0.05)
    return attach_table(plot, table.rename(columns=names))


def d2min_map(maps: Maps, unit: str | None = None) -> hv.Overlay:
    """The particles of `Analysis.maps`, coloured by log10 D²min."""
    label = _format_log_d2min_label(unit or maps.frame.units.length)
    return particle_map(maps.frame, compute_scale_free_log(maps.d2min), label, unit=unit)


def plot_neighbor_change_map(maps: Maps, unit: str | None = None) -> hv.Overlay:
    """The particles of `Analysis.maps`, red where they gained or lost a neighbour."""
    values, colors = maps.neighbor_change, ["#cfe3f2", RED]
    return particle_map(maps.frame, values, "neighbour change", cmap=colors, clim=(0, 1), unit=unit)


def plot_test_frame(report: Report, column: str, unit: str | None = None) -> hv.Overlay:
    """The "truth" or the "prediction" on a test frame, on one colour scale.

    A user's own target is labelled with the name of its function.
    """
    assert report.frame is not None
    names = {
        "d2min": _format_log_d2min_label(unit or report.frame.units.length),
        "events": "neighbour change",
    }
    label = names.get(report.target) or report.model.training["target"].replace(
        "<lambda>", "target"
    )
    is_event = report.target.endswith("events")
    label = "probability" if is_event and column != "truth" else label
    limits = (0.0, 1.0) if is_event else color_limits(report.tested)
    return particle_map(report.frame, report.tested[column], label, clim=limits, unit=unit)


def tabulate_passive_ages(report: Report) -> pd.DataFrame:
    """From a report of `gx.apply_age`: the passive age and its 90% interval, by time."""
    names = {"log_age": "passive age (τ)", "low": "5% bound (τ)", "high": "95% bound (τ)"}
    return 10 ** report.tested[list(names)].rename(columns=names)


def plot_passive_ages(report: Report) -> hv.Overlay:
    """The passive age in a report of `gx.apply_age` against time, with its 90% interval.

    The diagonal is drawn if the frames' times are ages to compare with.
    """
    table, has_true_ages = tabulate_passive_ages(report), not report.scores.empty
    age, low, high = (table[name] for name in table)
    time, passive = make_dimension("time"), make_dimension("passive age", "τ")
    band = hv.Area((table.index, low, high), time, [passive, "high"], label="90% interval")
    layers = apply_options(band, fill_color=BLUE, fill_alpha=0.25, line_alpha=0)
    layers *= plot_line_with_markers(age, time, passive, BLUE)
    if has_true_ages:
        line = hv.Curve((table.index, table.index), time, passive, label="time since the quench")
        layers *= apply_options(line, color=GRAY, line_dash="dashed")
    plot = apply_style(layers, padding=0.05, logx=bool(table.index.min() > 0), logy=True)
    return attach_table(plot, table)


def plot_confusion_matrix(report: Report) -> hv.Overlay:
    """From a report of `gx.train_age`: the number of test frames by true and predicted class."""
    counts = report.tested.groupby(["prediction", "truth"], observed=False).size()
    cells = [(str(predicted), str(true), count) for (predicted, true), count in counts.items()]
    axes = ["predicted class", "true class"]
    palette = ["#f4f8fb", "#cfe3f2", "#8fc3e8", "#56b4e9"]
    tiles = apply_options(hv.HeatMap(cells, axes, "frames"), cmap=palette)
    labels = apply_options(hv.Labels(cells, axes, "frames"), text_color="black")
    table = pd.DataFrame(cells, columns=[*axes, "frames"])
    return attach_table(apply_style(tiles * labels, show_grid=False), table)


def _format_log_d2min_label(unit: str) -> str:
    return f"log₁₀ (D²min / {format_squared_unit(unit)})" if unit else "log₁₀ D²min"
