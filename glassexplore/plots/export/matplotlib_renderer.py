"""Redraws a plot with matplotlib, including its axes, legend and colour bar.

It is drawn from the Bokeh figure that the page shows. HoloViews' own matplotlib back end would
need every option stated twice, cannot size discs in data units, and works through pyplot.
"""

from typing import Any

import holoviews as hv
import numpy as np
from bokeh import models
from bokeh.models.annotations.legends import ColorBar, Legend
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogFormatter

from glassexplore.plots.common.backend import use_bokeh_backend
from glassexplore.plots.export.artists import draw_glyph
from glassexplore.plots.export.glyphs import Glyph, convert_color_mapper, escape_text

_PANEL_WIDTH = 4.8  # inches
_LEGEND_WIDTH = 1.2  # inches
_DEFAULT_HEIGHT_PIXELS = 280
_INCHES_PER_PIXEL = 0.0115


def to_matplotlib_figure(plot: Any) -> Figure:
    """Convert `plot`, an element, overlay or layout, to a matplotlib figure."""
    is_layout = isinstance(plot, hv.Layout | hv.NdLayout)
    with use_bokeh_backend():
        panels = [
            hv.render(panel.last if isinstance(panel, hv.HoloMap) else panel)
            for panel in (plot if is_layout else [plot])
        ]
    rows, columns = plot.shape if is_layout else (1, 1)
    height = (
        max(panel.height or panel.frame_height or _DEFAULT_HEIGHT_PIXELS for panel in panels)
        * _INCHES_PER_PIXEL
    )
    width = _PANEL_WIDTH + _LEGEND_WIDTH * any(list(panel.select(Legend)) for panel in panels)
    figure = Figure((width * columns, height * rows), layout="compressed")
    for k, panel in enumerate(panels, start=1):
        _draw_panel(panel, figure.add_subplot(rows, columns, k))
    return figure


def _draw_panel(panel: Any, axes: Axes) -> None:
    artists = {
        renderer: draw_glyph(Glyph(renderer, panel), axes)
        for renderer in panel.renderers + panel.center
        if renderer.visible and not isinstance(renderer, models.Grid | Legend)
    }
    _configure_axis(axes, "x", panel.xaxis, panel.x_range, panel.x_scale)
    _configure_axis(axes, "y", panel.yaxis, panel.y_range, panel.y_scale)
    if panel.match_aspect:
        axes.set_aspect("equal")
        axes.margins(0.01)
    if any(grid.grid_line_color for grid in panel.grid):
        axes.grid(color="0.92", linewidth=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(escape_text(getattr(panel.title, "text", "")), loc="left")
    for bar in panel.select(ColorBar):
        scale = ScalarMappable(*convert_color_mapper(bar.color_mapper))
        axes.figure.colorbar(
            scale, ax=axes, label=escape_text(bar.title or ""), aspect=25, pad=0.03
        )
    entries = {}
    for item in (item for legend in panel.legend if legend.visible for item in legend.items):
        if hasattr(item.label, "field"):
            legend_renderer = item.renderers[0]
            names = legend_renderer.data_source.data[item.label.field]
            colors = np.broadcast_to(
                Glyph(legend_renderer, panel).get_colors("fill"), (len(names), 4)
            )
            for name, row in zip(*np.unique(names, return_index=True), strict=True):
                entries[escape_text(name)] = Patch(color=colors[row])
        elif item.renderers and artists.get(item.renderers[0]):
            entries[escape_text(item.label.value)] = artists[item.renderers[0]]
    if entries:
        axes.legend(entries.values(), entries, loc="upper left", bbox_to_anchor=(1, 1))


def _configure_axis(axes: Axes, name: str, bokeh_axes: Any, axis_range: Any, scale: Any) -> None:
    axis = getattr(axes, f"{name}axis")
    if isinstance(scale, models.LogScale):
        axes.set(**{f"{name}scale": "log"})
        axis.set_minor_formatter(LogFormatter(minor_thresholds=(0.9, 0.4)))
    axis.set_visible(bool(bokeh_axes) and bokeh_axes[0].visible)
    if bokeh_axes:
        axis.set_label_text(escape_text(bokeh_axes[0].axis_label or ""))
        if isinstance(bokeh_axes[0].ticker, models.FixedTicker):
            ticks, labels = bokeh_axes[0].ticker.ticks, bokeh_axes[0].major_label_overrides
            axis.set_ticks(ticks, [escape_text(labels.get(tick, f"{tick:g}")) for tick in ticks])
            axis.set_ticks([], minor=True)
        if isinstance(angle := bokeh_axes[0].major_label_orientation, float):
            axis.set_tick_params(labelrotation=np.degrees(angle))
    if isinstance(axis_range, models.FactorRange):
        labels = [f if isinstance(f, str) else "\n".join(f[::-1]) for f in axis_range.factors]
        axis.set_ticks(np.arange(len(labels)) + 0.5, map(escape_text, labels))
        axes.set(**{f"{name}lim": (0, len(labels) or 1)})
    elif (
        isinstance(axis_range, models.Range1d)
        and np.isfinite(np.array([axis_range.start, axis_range.end], float)).all()
    ):
        axes.set(**{f"{name}lim": (axis_range.start, axis_range.end)})
    else:
        axes.autoscale(axis=name)  # type: ignore[arg-type]
