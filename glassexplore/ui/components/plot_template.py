"""Splits a HoloViews plot into a reusable Bokeh template and its data.

Rendering a plot costs the server 0.1 s, and a classroom needs dozens per second. So each plot
structure is rendered once, without data, and `web/plot.js` inserts the data.
"""

import json
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
from bokeh.embed import json_item
from bokeh.models import DataRange1d
from holoviews.core.util import dimension_sanitizer

from glassexplore.plots.common.backend import use_bokeh_backend

_PATH_SEPARATOR = [np.nan, np.nan]
_MAX_CACHED_TEMPLATES = 64


class PlotTemplate(NamedTuple):
    document: str  # Bokeh's JSON; the data source of layer k is named "layer k"
    columns: list[list[str]]  # the column names of each layer's data source


@dataclass(frozen=True)
class _TemplateKey:
    """Plots share a template if they differ only in their data and colour limits."""

    description: str
    example: Any = field(compare=False)


def split_plot(plot: Any) -> tuple[str, dict[str, Any]]:
    """Return the template of an element or overlay, and the payload that fills it.

    In the payload, `data` is the concatenated float32 columns. `layers` is JSON with each layer's
    column sizes, string columns and colour limits.
    """
    template = _render_template(
        _TemplateKey(
            repr([_describe_structure(part) for part in (plot, *_list_layers(plot))]), plot
        )
    )
    data, layers = [], []
    for layer, names in zip(_list_layers(plot), template.columns, strict=True):
        columns, sizes, strings = _extract_columns(layer), [], {}
        for name in names:
            if columns[name].dtype.kind in "OU":
                strings[name] = columns[name].tolist()
            else:
                sizes.append((name, len(columns[name])))
                data.append(columns[name].astype("<f4").tobytes())
        layers.append(
            {"sizes": sizes, "strings": strings, "limits": _get_options(layer).get("clim")}
        )
    return template.document, {"layers": json.dumps(layers), "data": b"".join(data)}


@lru_cache(maxsize=_MAX_CACHED_TEMPLATES)
def _render_template(key: _TemplateKey) -> PlotTemplate:
    plot = key.example
    with use_bokeh_backend():
        rendered = hv.renderer("bokeh").get_plot(plot)
    figure, columns = rendered.state, []
    parts = rendered.subplots.values() if rendered.subplots else [rendered]
    for index, part in enumerate(parts):
        source = part.handles["source"]
        columns.append(list(source.data))
        source.update(name=f"layer {index}", data={name: [] for name in source.data})
        if mapper := part.handles.get("color_color_mapper"):
            mapper.name = f"colors {index}"
    for axis in "xy":  # an axis without limits is fitted to the data in the browser
        is_auto_range = isinstance(getattr(figure, f"{axis}_range"), DataRange1d)
        if not is_auto_range and f"{axis}lim" not in _get_options(plot):
            setattr(figure, f"{axis}_range", DataRange1d())
    document = dict(json_item(figure)["doc"])
    document.pop("defs", None)  # Panel's model definitions, ten times the size of the plot
    return PlotTemplate(json.dumps(document), columns)


def _list_layers(plot: Any) -> list[Any]:
    return list(plot) if isinstance(plot, hv.Overlay) else [plot]


def _get_options(part: Any) -> dict[str, Any]:
    return part.opts.get(backend="bokeh", defaults=False).kwargs


def _describe_structure(part: Any) -> tuple[Any, ...]:
    options = {name: value for name, value in _get_options(part).items() if name != "clim"}
    return type(part), part.label, [(d.name, d.pprint_label) for d in part.dimensions()], options


def _extract_columns(layer: Any) -> dict[str, np.ndarray]:
    """Return every column that HoloViews may pass to the glyph of `layer`, by its Bokeh name."""
    if isinstance(layer, hv.Path):  # join its (K, 2) lines, separated by NaN
        xs, ys = np.vstack([part for line in layer.data for part in (_PATH_SEPARATOR, line)])[1:].T
        return {"xs": xs, "ys": ys}
    values = {d.name: layer.dimension_values(d) for d in layer.dimensions()}
    columns = {dimension_sanitizer(name): column for name, column in values.items()}
    for option, value in _get_options(layer).items():
        if isinstance(value, str) and value in values:  # as in color="value"
            columns[option] = values[value]
    if isinstance(layer, hv.Area):  # one polygon
        x, low, high = values.values()
        columns |= {"x": np.r_[x, x[::-1]], "y": np.r_[high, low[::-1]]}
    if isinstance(layer, hv.Rectangles):
        columns |= dict(zip(("left", "bottom", "right", "top"), values.values(), strict=False))
    return columns
