"""Plots of age models' scores. Each takes a study's result, with one or several splits.

Dots are means over held-out runs and bars their standard deviation. The random split is dashed.
"""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr
from bokeh.palettes import interp_palette

from glassexplore.plots.common.style import (
    GRAY,
    SKY,
    apply_options,
    apply_style,
    format_symbols,
    get_line_colors,
)
from glassexplore.plots.export.tables import attach_table
from glassexplore.settings.age import AGE_CLASSES
from glassexplore.settings.campaign import ACTIVE
from glassexplore.studies.age_scores import accuracy, compute_class_bias

_CONFUSION_PALETTE = list(interp_palette(("#f2f6fa", SKY), 64))  # all light enough for black text
_ACCURACY_LABEL = "accuracy, classes 1–4"
_DEVIATION_LABEL = "standard deviation between runs"


def plot_age_confusion_matrix(scores: xr.Dataset) -> hv.Overlay:
    """The share of each true age class that went to each predicted class, over all runs.

    `scores` is `gx.age_results("single_temperature")` for one choice of layers, input and split.
    """
    counts = scores.confusion.sum([d for d in scores.confusion.dims if d in ("run", "condition")])
    table = pd.DataFrame(
        {"frames": counts.to_series(), "share": (counts / counts.sum("predicted")).to_series()}
    ).reset_index()
    table[["true", "predicted"]] = np.array(AGE_CLASSES)[table[["true", "predicted"]]]
    axes = [("predicted", "predicted age (τ)"), ("true", "true age (τ)")]
    cells = apply_options(hv.HeatMap(table, axes, "share"), cmap=_CONFUSION_PALETTE, clim=(0, 1))
    labels = hv.Labels(table.assign(text=table.share.map("{:.0%}".format)), axes, "text")
    plot = cells * apply_options(labels, text_color="black", text_font_size="10pt")
    names = dict(axes) | {"share": "share of the true class"}
    return attach_table(apply_style(plot, show_grid=False), table.rename(columns=names))


def selection_plot(selection: xr.Dataset) -> hv.Overlay:
    """Accuracy against the number of features, from one condition of
    `gx.age_results("feature_selection")` (the age paper's Fig. 2).
    """
    values = accuracy(selection).rename(features="number of features")
    table = _tabulate_means(values, "method", "number of features", _ACCURACY_LABEL)
    full_accuracy, x_limits = float(selection.with_all_features), selection.features.values[[0, -1]]
    reference_line = hv.Curve(
        (x_limits, [full_accuracy] * 2), "number of features", _ACCURACY_LABEL, label="all 120"
    )
    layers = [*_make_curves(table), apply_options(reference_line, color=GRAY, line_dash="dotted")]
    table.loc[len(table)] = ["all features", "by run", 120, full_accuracy, np.nan]
    return _finalize_plot(layers, table, ylim=(0, 1.02))


def accuracy_by_temperature(scores: xr.Dataset) -> hv.Overlay:
    """Accuracy against quench temperature for each model in a `gx.age_results` Dataset (the age
    paper's Fig. 4). Guessing scores 0.25.
    """
    return _plot_by_temperature(accuracy(scores), _ACCURACY_LABEL, ylim=(0, 1.02))


def plot_bias_by_temperature(scores: xr.Dataset) -> hv.Overlay:
    """By how many classes each model of a `gx.age_results` Dataset overestimates the age."""
    return _plot_by_temperature(compute_class_bias(scores), "predicted − true class")


def plot_error_by_temperature(scores: xr.Dataset) -> hv.Overlay:
    """The rms error in decades of each model, from `gx.age_results("compare_age_models")` for one
    value of `told`.
    """
    return _plot_by_temperature(scores.squared_error**0.5, "rms error (decades)", ylim=(0, None))


def _plot_by_temperature(values: xr.DataArray, label: str, **options: Any) -> hv.Overlay:
    passive = values.drop_sel(condition=ACTIVE.label, errors="ignore")
    passive = passive.assign_coords(condition=passive.condition.astype(float)).sortby("condition")
    along = "quench temperature Tq"
    table = _tabulate_means(passive.rename(condition=along), "model", along, label)
    return _finalize_plot(_make_curves(table), table, **options)


def _tabulate_means(values: xr.DataArray, by: str, along: str, label: str) -> pd.DataFrame:
    """Tabulate `values`, with the columns `by`, "split", `along`, mean and deviation over runs."""
    if "split" not in values.dims:
        split = values.split.item() if "split" in values.coords else "by run"
        values = values.drop_vars("split", errors="ignore").expand_dims(split=[split])
    runs = values.transpose(by, "split", along, "run").to_series()
    groups = runs.groupby([by, "split", along], sort=False)
    return pd.DataFrame({label: groups.mean(), _DEVIATION_LABEL: groups.std()}).reset_index()


def _make_curves(table: pd.DataFrame) -> list[hv.Element]:
    by, _, x, y, _ = table.columns
    colors = dict(zip(table[by].unique(), get_line_colors(table[by].nunique()), strict=True))
    layers = []
    for (name, split), rows in table.groupby([by, "split"], sort=False):
        color, label, points = colors[name], format_symbols(name), rows[[x, y]]
        if split == "random":
            line = hv.Curve(points, x, y, label=f"{label}, random")
            layers.append(apply_options(line, color=color, line_dash="dashed", line_width=1.5))
            continue
        bars = hv.ErrorBars(rows.fillna({_DEVIATION_LABEL: 0}), x, [y, _DEVIATION_LABEL])
        layers += [
            apply_options(hv.Curve(points, x, y, label=label), color=color),
            apply_options(hv.Scatter(points, x, y, label=label), color=color, size=6),
            apply_options(bars, color=color, lower_head=None, upper_head=None),
        ]
    return layers


def _finalize_plot(layers: list[hv.Element], table: pd.DataFrame, **options: Any) -> hv.Overlay:
    return attach_table(apply_style(hv.Overlay(layers), 300, padding=0.04, **options), table)
