"""Maps of particles at their true size."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import BoxZoomTool, DataRange1d, WheelZoomTool
from numpy.typing import ArrayLike

from glassexplore.particles import Frame
from glassexplore.particles.discs import GRAY, DiscLayout, color_limits, compute_outlines
from glassexplore.plots.common.style import HIGHLIGHT, SEQUENTIAL, apply_options, apply_style
from glassexplore.plots.export.tables import attach_table

__all__ = ["color_limits", "finalize_map", "make_map_axes", "particle_map"]

_COLORBAR_OPTIONS = {"width": 10, "padding": 4, "title_standoff": 6, "background_fill_alpha": 0}
# An outline keeps discs visible on a background of their colour, but is slow to draw.
_MAX_OUTLINED_PARTICLES = 5_000


def particle_map(
    frame: Frame,
    values: ArrayLike | None = None,
    label: str = "value",
    *,
    cmap: Sequence[str] | str = SEQUENTIAL,
    clim: tuple[float, float] | None = None,
    marked: ArrayLike | None = None,
    ring: str = HIGHLIGHT,
    unit: str | None = None,
    **options: Any,
) -> hv.Overlay:
    """Discs coloured by `values` (N,), or by species, with the box, walls and obstacle.

    NaN is grey. `marked` (a mask or indices) rings some discs in the colour `ring`. `unit` replaces
    the frame's unit of length. `cmap` is a list of colours or the name of a colour map, and `clim`
    its range. `options` are HoloViews options for Bokeh. `gx.save_figure` writes the plot.

    Units: the axes are in the frame's unit of length.

    Limits: without `clim`, the colour scale spans the 1st to the 99th percentile of `values`.

    >>> frame = gx.Frame([[1, 1], [3, 2]], gx.Box((4, 4)))
    >>> type(gx.particle_map(frame, [0.2, 0.9], "speed")).__name__
    'Overlay'
    """
    discs, axes = DiscLayout.from_frame(frame, values, limits=clim), make_map_axes(frame, unit)
    columns = {"x": discs.centers[:, 0], "y": discs.centers[:, 1], "radius": discs.radii}
    color_options: dict[str, Any]
    if discs.values is None:
        color_dimension, names = hv.Dimension("species"), frame.species_names
        field = np.array(names)[frame.species]
        colors = {name: discs.palette[k % len(discs.palette)] for k, name in enumerate(names)}
        color_options = {"cmap": colors, "show_legend": len(names) > 1}
    else:
        color_dimension, field = hv.Dimension("value", label=label), discs.values
        color_options = {
            "cmap": cmap,
            "clim": discs.limits,
            "colorbar": True,
            "clabel": label,
            "cticks": 4,
            "colorbar_opts": dict(_COLORBAR_OPTIONS),  # HoloViews mutates it
            "clipping_colors": {"NaN": GRAY},
            "show_legend": False,
        }
    points = hv.Points(
        columns | {color_dimension.name: field, "id": frame.ids},
        axes,
        [color_dimension, "radius", "id"],
    )
    layers: Any = apply_options(
        points,
        radius="radius",
        color=color_dimension.name,
        line_color=GRAY if len(frame) <= _MAX_OUTLINED_PARTICLES else None,
        line_width=0.4,
        tools=["hover"],
        hover_tooltips=[color_dimension.name, "id"],
        **color_options,
    )
    if marked is not None:
        rows = np.arange(len(frame))[np.asarray(marked)] if np.size(marked) else []
        rings = hv.Points({name: column[rows] for name, column in columns.items()}, axes, "radius")
        layers *= apply_options(rings, radius="radius", fill_alpha=0, line_color=ring, line_width=2)
    table = {"id": frame.ids} | {axis.pprint_label: columns[axis.name] for axis in axes}
    if frame.diameters is not None:
        table[axes[0].clone("diameter").pprint_label] = frame.diameters
    table[color_dimension.label] = field
    return attach_table(finalize_map(layers, frame, unit, **options), pd.DataFrame(table))


def make_map_axes(frame: Frame, unit: str | None = None) -> list[hv.Dimension]:
    """Create the x and y dimensions in `unit` or, by default, the frame's unit of length."""
    unit = frame.units.length if unit is None else unit
    return [hv.Dimension(name, unit=unit or None) for name in "xy"]


def finalize_map(layers: Any, frame: Frame, unit: str | None = None, **options: Any) -> hv.Overlay:
    """Overlay `layers` with the outlines of `frame`, and style them at equal aspect.

    Without a `height` option, the height follows the width, up to the CSS variable
    --picture-height.
    """
    paths = hv.Path(compute_outlines(frame), make_map_axes(frame, unit))
    width, height = frame.box.lengths
    hooks: list[Any] = [_set_equal_aspect]
    if "height" not in options:
        hooks.append(partial(_set_css_aspect_ratio, round(height / width, 6)))
    defaults = {"height": int(np.clip(430 * height / width + 90, 200, 440)), "show_grid": False}
    options = defaults | options | {"hooks": [*hooks, *options.get("hooks", ())]}
    return apply_style(layers * apply_options(paths, color=GRAY, line_width=1.5), **options)


def _set_equal_aspect(plot: Any, element: Any) -> None:
    """Keep equal aspect at any size and zoom. HoloViews' `data_aspect` ignores the colour bar."""
    figure = plot.state
    if not figure.match_aspect:
        figure.x_range = DataRange1d(range_padding=0.01)
        figure.y_range = DataRange1d(range_padding=0.01)
        figure.match_aspect = True
    for tool in figure.tools:
        if isinstance(tool, BoxZoomTool):
            tool.match_aspect = True
        elif isinstance(tool, WheelZoomTool):
            tool.zoom_on_axis = False


def _set_css_aspect_ratio(aspect_ratio: float, plot: Any, element: Any) -> None:
    """Tie the height to the width, of which axes, toolbar and colour bar take about a fifth."""
    plot.state.styles = {
        "flex": "none",
        "height": "auto",
        "aspect-ratio": f"1 / {0.8 * aspect_ratio + 0.12:.3f}",
        "min-height": "200px",
        "max-height": "var(--picture-height, 72vh)",
    }
