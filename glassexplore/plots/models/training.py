"""Plot of a model's loss during training."""

from typing import Any

import holoviews as hv
import pandas as pd

from glassexplore.plots.common.style import GRAY, apply_options, apply_style, get_line_colors
from glassexplore.plots.export.tables import attach_table


def plot_training_curve(history: pd.DataFrame, label: str = "loss", **options: Any) -> hv.Overlay:
    """One curve per column of `history`, against its named index. Baselines are dashed grey."""
    step = hv.Dimension("step", label=str(history.index.name or "epoch"))
    score = hv.Dimension("score", label=label)
    curves = []
    for color, (name, column) in zip(
        get_line_colors(history.shape[1]), history.items(), strict=True
    ):
        is_baseline = "baseline" in str(name).lower()
        curves.append(
            apply_options(
                hv.Curve((history.index, column), step, score, label=str(name)),
                color=GRAY if is_baseline else color,
                line_dash="dashed" if is_baseline else "solid",
                line_width=2,
            )
        )
    options.setdefault("padding", 0.05)
    plot = apply_style(hv.Overlay(curves), **options)
    return attach_table(plot, history.add_prefix(f"{label}, ").rename_axis(step.label))
