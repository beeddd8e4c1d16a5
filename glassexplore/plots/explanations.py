"""Plots of SHAP values and partial dependence.

`shap` and `features` are tables of shape (samples, features).
"""

import textwrap
from collections.abc import Callable
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from glassexplore.plots.common.style import BLUE, GRAY, ORDERED, RED, apply_options, apply_style
from glassexplore.plots.export.tables import attach_table

_ROW_HEIGHT = 21
_LINE_LENGTH = 17  # characters
_SWARM_BINS = 60


def beeswarm(
    shap: pd.DataFrame,
    features: pd.DataFrame,
    label: str = "SHAP value",
    top: int = 10,
    *,
    tick: Callable[[str], str] = str,
    **options: Any,
) -> hv.Points:
    """A dot per sample for the `top` features, coloured by the rank of the feature's value.

    `shap` and `features` have a row per sample and a column per feature. `tick` turns a feature's
    name into its label.
    """
    names = shap.abs().mean().nlargest(top).index[::-1]
    values = shap[names].to_numpy().T
    edges = np.linspace(values.min(), values.max(), _SWARM_BINS)
    columns = {
        "shap": values.ravel(),
        "row": np.concatenate(
            [row + _compute_swarm_offsets(line, edges) for row, line in enumerate(values)]
        ),
        "rank": 100 * features[names].rank(pct=True).to_numpy().T.ravel(),
        "feature": np.repeat(names.astype(str), len(shap)),
    }
    points = hv.Points(columns, [("shap", label), "row"], ["rank", "feature"])
    table = pd.DataFrame(
        {
            "feature": columns["feature"],
            "sample": np.tile(shap.index.to_flat_index(), len(names)),
            "feature value": features[names].to_numpy().T.ravel(),
            "feature value (percentile)": columns["rank"],
            label: columns["shap"],
        }
    )
    ticks = [_wrap_label(tick(name)) for name in names]
    rows = len(names) * (1 + 0.6 * max(text.count("\n") for text in ticks))
    defaults = {
        "color": "rank",
        "cmap": ORDERED,
        "clim": (0, 100),
        "colorbar": True,
        "colorbar_position": "bottom",  # long names leave a phone no width for it
        "clabel": "feature value (percentile)",
        "colorbar_opts": {"height": 8, "padding": 2, "background_fill_alpha": 0},
        "size": 4,
        "alpha": 0.8,
        "ylabel": "",
        "yticks": list(enumerate(ticks)),
        "ylim": (-0.6, len(names) - 0.4),
        "xticks": 4,
    }
    return attach_table(
        apply_style(points, _compute_height(rows) + 50, **(defaults | options)), table
    )


def importance(sizes: pd.Series, label: str = "mean |SHAP value|", **options: Any) -> hv.Bars:
    """A bar per entry of `sizes` (features, or families of them), the largest on top."""
    return _plot_bars(sizes.sort_values(), label, {"color": BLUE} | options)


def plot_shap_contributions(
    shap: pd.Series, label: str = "SHAP value", top: int = 9, **options: Any
) -> hv.Bars:
    """The `top` largest SHAP values of one sample, by feature, and the sum of the others."""
    contributions = shap[shap.abs().nlargest(top).index[::-1]]
    if len(shap) > top:
        others = pd.Series({f"{len(shap) - top} others": shap.sum() - contributions.sum()})
        contributions = pd.concat([others, contributions])
    defaults = {"color": "effect", "cmap": {"raises": RED, "lowers": BLUE}, "show_legend": False}
    return _plot_bars(contributions, label, defaults | options)


def plot_shap_dependence(
    shap: pd.DataFrame,
    features: pd.DataFrame,
    name: str,
    label: str = "SHAP value",
    **options: Any,
) -> hv.Points:
    """The SHAP value of feature `name` against its value, a dot per sample."""
    points = hv.Points((features[name], shap[name]), [("feature", name), ("shap", label)])
    table = pd.DataFrame({"sample": list(shap.index), name: features[name].to_numpy()})
    table[label] = shap[name].to_numpy()
    return attach_table(
        apply_style(points, **({"color": BLUE, "size": 4, "alpha": 0.6} | options)), table
    )


def plot_partial_dependence(
    curve: pd.Series, label: str = "mean prediction", samples: Any = (), **options: Any
) -> hv.Overlay:
    """The mean prediction against a feature (the named index), over a rug of `samples`."""
    feature = hv.Dimension("feature", label=str(curve.index.name or "feature"))
    output = hv.Dimension("prediction", label=label)
    line = apply_options(
        hv.Curve((curve.index, curve), feature, output), color=BLUE, line_width=2.5
    )
    samples = np.asarray(samples, dtype=float)
    samples = samples[(samples >= curve.index.min()) & (samples <= curve.index.max())]
    rug = hv.Scatter((samples, np.full(len(samples), curve.min())), feature, output)
    plot = apply_style(
        line * apply_options(rug, color=GRAY, size=3, alpha=0.4), **({"padding": 0.05} | options)
    )
    return attach_table(plot, pd.DataFrame({feature.label: curve.index, label: curve.to_numpy()}))


def _plot_bars(values: pd.Series, label: str, options: dict[str, Any]) -> hv.Bars:
    columns = (values.index.astype(str), values, np.where(values > 0, "raises", "lowers"))
    bars = hv.Bars(columns, "feature", [("shap", label), "effect"])
    defaults = {"invert_axes": True, "xlabel": "", "line_color": None}
    table = pd.DataFrame({"feature": columns[0], label: values.to_numpy()})[::-1]
    return attach_table(
        apply_style(bars, _compute_height(len(values)), **(defaults | options)), table
    )


def _wrap_label(name: str) -> str:
    """Wrap `name` to short lines, so that tick labels leave room for the plot on a phone."""
    width = max(_LINE_LENGTH, len(name) // 3 + 1)
    return textwrap.fill(name, width, break_long_words=False)


def _compute_height(row_count: float) -> int:
    return round(_ROW_HEIGHT * row_count) + 90


def _compute_swarm_offsets(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return offsets within ±0.4 that stack `values` of one bin alternately above and below."""
    index_in_bin = pd.Series(values).groupby(np.digitize(values, edges)).cumcount().to_numpy()
    offsets = (index_in_bin + 1) // 2 * np.where(index_in_bin % 2, 1, -1)
    return 0.4 * offsets / max(np.abs(offsets).max(), 4)
