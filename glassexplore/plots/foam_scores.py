"""Plots of the foam studies' scores. Bars are standard deviations between runs or folds."""

from typing import Any

import holoviews as hv
import pandas as pd
import xarray as xr

from glassexplore.plots.common.style import (
    GRAY,
    apply_options,
    apply_style,
    get_line_colors,
    get_ordered_colors,
)
from glassexplore.plots.export.tables import attach_table
from glassexplore.settings.foam import ANY_PRESET, MODELS
from glassexplore.studies.foam.ablation.learning_curves import CURVE_MODELS
from glassexplore.studies.foam_paper import get_published_scores

LABELS = {
    "pearson": "Pearson correlation",
    "residual": "residual correlation",
    "f1": "F1 score",
    "authors_f1": "F1 score, authors' rule",
    "lag": "Δt",
    "noise": "position noise (σ)",
    "configurations": "training configurations",
    "f_ext": "driving force",
    "d": "perturbation d (σ)",
    "phi": "packing fraction φ",
    "polydispersity": "polydispersity δ",
    "obstacle_diameter": "obstacle diameter",
}
SWEEP_LABELS = {
    "mobility": "mean velocity / driving force",
    "event_share": "share that changed neighbours",
    "pearson": "Pearson of mechanics",
    "position_pearson": "Pearson of position alone",
}
_SYMBOLS = {"f_ext": "f", "phi": "φ", "polydispersity": "δ", "obstacle_diameter": "obstacle"}
_METRICS = ["accuracy", "precision", "recall", "f1"]
_MIN_BIN_COUNT = 30  # a calibration bin needs more discs than this


def ladder_plot(result: xr.Dataset, score: str = "pearson", authors: bool = True) -> hv.Overlay:
    """Fig. 2 from "regression" or, with "f1", Fig. 4 from "classification".

    With `authors`, rings mark the paper's own values, which are for the preset "published".
    """
    table = _tabulate_means(result[score].dropna("rung", how="all"), "rung", "lag", LABELS[score])
    colors = _assign_colors(result.rung.to_series())  # the same for every score
    layers = _make_curves(table, colors)
    if authors and score != "residual" and result.attrs["preset"] == "published":
        published = get_published_scores(score).to_series().rename("the paper's value")
        table = table.join(published, on=["rung", LABELS["lag"]])
        published_rows = table.dropna(subset=published.name)
        columns = (
            published_rows[LABELS["lag"]],
            published_rows[published.name],
            published_rows.rung.map(colors),
        )
        x, y = _make_dimensions(table)
        rings = hv.Scatter(columns, x, [y, "color"])
        layers.append(
            apply_options(rings, line_color="color", fill_alpha=0, size=8, show_legend=False)
        )
    return _finalize_plot(layers, table)


def metrics_plot(classification: xr.Dataset, rung: str = "coarse-grained") -> hv.Overlay:
    """Accuracy, precision, recall and F1 against lag, for one `rung` of
    `gx.foam_results("classification")` (the foam paper's Fig. 8).
    """
    values = classification[_METRICS].sel(rung=rung).rename(f1="F1").to_dataarray("metric")
    table = _tabulate_means(values, "metric", "lag", "score")
    return _finalize_plot(_make_curves(table), table)


def training_plot(curves: xr.Dataset, model: str) -> hv.Overlay:
    """The learning curve of one `model` of `gx.foam_results("curves")`: the paper's Fig. 7."""
    table = _tabulate_means(
        curves.score.sel(model=model), "subset", "configurations", CURVE_MODELS[model]
    )
    return _finalize_plot(
        _make_curves(table), table, logx=True, xticks=curves.configurations.values.tolist()
    )


def perturbation_plot(result: xr.Dataset) -> hv.Overlay:
    """Correlation with the unperturbed map against d, from `gx.foam_results("perturbation")`."""
    values = result.pearson.expand_dims(average=["10 replicas"])
    table = _tabulate_means(values, "average", "d", "Pearson with d = 0")
    return _finalize_plot(_make_curves(table), table, show_legend=False)


def models_plot(result: xr.Dataset, score: str = "pearson", trained_on: str = "") -> hv.Overlay:
    """A `score` of `gx.foam_results("models")` against lag, with a curve per model.

    `trained_on` selects the models of a preset, or "any". The default is those that the preset of
    `result` gets.
    """
    selected = result.sel(trained_on=trained_on) if trained_on else _select_preset_models(result)
    table = _tabulate_means(
        selected[score].dropna("model", how="all"), "model", "lag", LABELS[score]
    )
    return _finalize_plot(_make_curves(table, _MODEL_COLORS), table)


def plot_random_setting_scores(drawn: xr.Dataset, lag: int = 300) -> hv.Overlay:
    """Each model's Pearson correlation against that of position alone, with a dot for each setting
    of `gx.foam_results("drawn")`.
    """
    scores = drawn.pearson.sel(lag=lag, drop=True)
    x, y = SWEEP_LABELS["position_pearson"], LABELS["pearson"]
    variables = {x: scores.sel(model="position", drop=True), y: scores.drop_sel(model="position")}
    table = xr.Dataset(variables).to_dataframe(["model", "run"]).reset_index()
    table = table[["model", x, y, *_SYMBOLS, "n"]]
    dots = [
        apply_options(
            hv.Scatter(rows, x, y, label=str(name)), color=_MODEL_COLORS[name], size=6, alpha=0.8
        )
        for name, rows in table.groupby("model", sort=False)
    ]
    return _finalize_plot([*dots, _make_diagonal(table, table[x].min(), table[x].max())], table)


def noise_plot(result: xr.Dataset, score: str = "pearson", lag: int = 300) -> hv.Overlay:
    """A `score` of `gx.foam_results("noise")` against the position noise, at one `lag`."""
    table = _tabulate_means(result[score].sel(lag=lag), "model", "noise", LABELS[score])
    levels = table[LABELS["noise"]].map("{:g}".format)  # evenly spaced, as 0 has no logarithm
    return _finalize_plot(
        _make_curves(table.assign(**{LABELS["noise"]: levels}), _MODEL_COLORS), table
    )


def plot_calibration(result: xr.Dataset, lag: int = 300) -> hv.Overlay:
    """The observed frequency of events against their predicted probability, from
    `gx.foam_results("models")`. Bins of up to 30 discs are left out.
    """
    bins = _select_preset_models(result)[["said", "happened", "discs"]].sel(lag=lag)
    table = bins.to_dataframe().reset_index()[["model", "said", "happened", "discs"]]
    table = table[table.discs > _MIN_BIN_COUNT].reset_index(drop=True)
    table.columns = ["model", "predicted probability", "share that changed neighbours", "discs"]
    return _finalize_plot([*_make_curves(table, _MODEL_COLORS), _make_diagonal(table, 0, 1)], table)


def sweep_plot(sweep: xr.Dataset) -> hv.Overlay:
    """Mobility against driving force for each packing fraction of `gx.foam_results("sweep")`."""
    table = _tabulate_means(sweep.mobility, "phi", "f_ext", SWEEP_LABELS["mobility"])
    names = table[LABELS["phi"]].map("φ = {:g}".format)
    colors = dict(zip(names.unique(), get_ordered_colors(names.nunique()), strict=True))
    layers = _make_curves(table.assign(**{LABELS["phi"]: names}), colors)
    ticks = [(force, f"{force:g}") for force in (1e-4, 3e-4, 1e-3, 3e-3)]
    return _finalize_plot(layers, table, logx=True, xticks=ticks)


def plot_campaign_sweep(sweep: xr.Dataset, measure: str = "mobility") -> hv.Overlay:
    """Plot `measure`, a key of `SWEEP_LABELS`, against the setting that has the most values.

    Bars are standard errors.
    """
    along = max(_SYMBOLS, key=sweep.sizes.__getitem__)
    rows = sweep.to_dataframe().reset_index()
    rows = rows[rows.flowing.notna()]  # drop combinations of settings without runs
    symbols = _SYMBOLS | {"n": "N"}
    others = [name for name in symbols if name != along and sweep.sizes.get(name, 1) > 1]
    names = [", ".join(f"{symbols[n]} = {rows[n][k]:g}" for n in others) for k in rows.index]
    columns = {
        LABELS[along]: along,
        SWEEP_LABELS[measure]: measure,
        "standard error": f"{measure}_error",
    }
    table = pd.DataFrame({"setting": names} | {label: rows[n] for label, n in columns.items()})
    colors = dict(
        zip(table.setting.unique(), get_ordered_colors(table.setting.nunique()), strict=True)
    )
    # A point between two arrested settings has no line.
    dots = hv.Scatter(table, *_make_dimensions(table))
    return _finalize_plot(
        [*_make_curves(table, colors), apply_options(dots, color=GRAY, size=4)], table
    )


def _select_preset_models(result: xr.Dataset) -> xr.Dataset:
    """Select each model as trained on the preset of `result` or, failing that, on any foam."""
    has_preset_model = result.pearson.sel(trained_on=result.attrs["preset"], drop=True).notnull()
    source = xr.where(has_preset_model.any(["run", "lag"]), result.attrs["preset"], ANY_PRESET)
    return result.sel(trained_on=source).drop_vars("trained_on")


def _make_diagonal(table: pd.DataFrame, low: float, high: float) -> hv.Path:
    line = hv.Path([[(low, low), (high, high)]], list(_make_dimensions(table)))
    return apply_options(line, color=GRAY, line_width=1, line_dash="dotted")


def _tabulate_means(values: xr.DataArray, by: str, along: str, label: str) -> pd.DataFrame:
    """Tabulate `values`, with the columns `by`, `along`, and mean and deviation over the rest."""
    repeats = [name for name in values.dims if name not in (by, along)]
    columns = {label: values.mean(repeats)}
    if repeats:
        columns[f"standard deviation between {repeats[0]}s"] = values.std(repeats)
    table = xr.Dataset(columns).to_dataframe([by, along])[list(columns)]
    return table.reset_index().rename(
        columns={name: LABELS.get(name, name) for name in (by, along)}
    )


def _make_dimensions(table: pd.DataFrame) -> tuple[hv.Dimension, hv.Dimension]:
    # A layout links axes of equal name, so each is named after its quantity.
    return hv.Dimension(table.columns[1]), hv.Dimension(table.columns[2])


def _assign_colors(names: pd.Series) -> dict[str, str]:
    """Assign a colour to each distinct entry of `names`. The position baseline is grey."""
    colors = iter(get_line_colors(names.nunique()))
    return {name: GRAY if name.startswith("position") else next(colors) for name in names.unique()}


_MODEL_COLORS = _assign_colors(pd.Series([*MODELS, "simulation"]))


def _make_curves(table: pd.DataFrame, colors: dict[str, str] | None = None) -> list[hv.Element]:
    """Create a curve with error bars for each name in the first column of `table`.

    `table` has the columns that `_tabulate_means` returns.
    """
    (x, y), names = _make_dimensions(table), table.iloc[:, 0]
    colors, layers = colors or _assign_colors(names), []
    for spread in table.filter(like="standard "):
        bars = hv.ErrorBars(table[[x.name, y.name, spread]].dropna(), x, [y, spread])
        layers.append(
            apply_options(bars, color=GRAY, line_width=1, lower_head=None, upper_head=None)
        )
    for name, rows in table.groupby(names, sort=False):
        curve = hv.Curve(rows[[x.name, y.name]], x, y, label=str(name))
        dash = "dashed" if colors[name] == GRAY else "solid"
        layers.append(apply_options(curve, color=colors[name], line_dash=dash))
    return layers


def _finalize_plot(layers: list[hv.Element], table: pd.DataFrame, **options: Any) -> hv.Overlay:
    legend_entry_count = sum(bool(layer.label) for layer in layers)
    plot = apply_style(hv.Overlay(layers), 250 + 15 * legend_entry_count, padding=0.04, **options)
    return attach_table(plot, table)
