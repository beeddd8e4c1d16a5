"""Draws Bokeh glyphs and annotations as matplotlib artists."""

from typing import Any

import numpy as np
from matplotlib import collections

from glassexplore.plots.export.glyphs import (
    POINTS_PER_PIXEL,
    Glyph,
    convert_color_mapper,
    escape_text,
)
from glassexplore.support.errors import InputError

_MARKERS = {"square": "s", "triangle": "^", "inverted_triangle": "v", "diamond": "D", "star": "*"}
_MARKERS |= {"x": "X", "cross": "P", "plus": "P"}
_MAX_VECTOR_DISCS = 20_000  # more are rasterized, as viewers cannot open such a file


def draw_glyph(glyph: Glyph, axes: Any) -> Any:
    """Draw `glyph` on `axes`, and return its legend handle, if it has one."""
    if glyph.type_name not in _DRAW_FUNCTIONS:
        raise InputError(f"A plot with {glyph.type_name} marks cannot be exported as a figure.")
    return _DRAW_FUNCTIONS[glyph.type_name](glyph, axes)


def _draw_line(glyph: Glyph, axes: Any) -> Any:
    steps = {"before": "steps-pre", "after": "steps-post", "center": "steps-mid"}
    style = steps.get(getattr(glyph.model, "mode", ""), "default")
    return axes.plot(*glyph.get_coordinates("x", "y"), drawstyle=style, **glyph.line_options)[0]


def _draw_scatter(glyph: Glyph, axes: Any) -> Any:
    markers, sizes = glyph.get_columns("marker", "size")
    marker = _MARKERS.get(next(iter(markers), ""), "o")
    areas = (POINTS_PER_PIXEL * sizes) ** 2
    return axes.scatter(
        *glyph.get_coordinates("x", "y"), areas, marker=marker, **glyph.area_options
    )


def _draw_discs(glyph: Glyph, axes: Any) -> Any:
    x, y, radius = glyph.get_columns("x", "y", "radius")
    placement = {"offsets": np.column_stack([x, y]), "offset_transform": axes.transData}
    discs = collections.EllipseCollection(
        2 * radius, 2 * radius, 0, units="xy", **placement, **glyph.area_options
    )
    discs.set_rasterized(len(x) > _MAX_VECTOR_DISCS)
    axes.add_collection(discs, autolim=False)
    for sign in (-1, 1):
        axes.update_datalim(np.column_stack([x + sign * radius, y + sign * radius]))
    axes.set_aspect("equal")
    return axes.scatter(
        [], [], 30, facecolors=glyph.get_colors("fill")[:1], edgecolors=glyph.line_options["color"]
    )


def _draw_patch(glyph: Glyph, axes: Any) -> Any:
    return axes.fill(
        *glyph.get_columns("x", "y"), facecolor=glyph.get_colors("fill")[0], linewidth=0
    )[0]


def _draw_segments(glyph: Glyph, axes: Any) -> Any:
    paths: Any
    if glyph.type_name == "MultiLine":
        paths = list(
            map(np.column_stack, zip(glyph.get_value("xs"), glyph.get_value("ys"), strict=True))
        )
    elif glyph.type_name == "Segment":
        paths = np.column_stack(glyph.get_coordinates("x0", "y0", "x1", "y1")).reshape(-1, 2, 2)
    else:
        is_vertical = glyph.model.dimension == "height"
        base = glyph.get_axis_coordinates("base", "x" if is_vertical else "y")
        paths = np.stack(
            [np.column_stack([base, e]) for e in glyph.get_columns("lower", "upper")], 1
        )
        paths = paths if is_vertical else paths[:, :, ::-1]
    return axes.add_collection(collections.LineCollection(paths, **glyph.edge_options))


def _draw_rectangles(glyph: Glyph, axes: Any) -> Any:
    def get_bounds(axis: str, size: str, low: str, high: str) -> Any:
        if not hasattr(glyph.model, size):
            return glyph.get_columns(low, high)
        middle, half = glyph.get_axis_coordinates(axis, axis), glyph.get_columns(size)[0] / 2
        return middle - half, middle + half

    (left, right), (low, high) = (
        get_bounds("x", "width", "left", "right"),
        get_bounds("y", "height", "bottom", "top"),
    )
    corners = np.broadcast_arrays(left, low, right, low, right, high, left, high)
    shapes: Any = np.stack(corners, axis=-1).reshape(-1, 4, 2)
    return axes.add_collection(collections.PolyCollection(shapes, **glyph.area_options))


def _draw_image(glyph: Glyph, axes: Any) -> None:
    x, y, width, height = (values[0] for values in glyph.get_columns("x", "y", "dw", "dh"))
    norm, colors = convert_color_mapper(glyph.model.color_mapper)
    placement = {"origin": "lower", "extent": (x, x + width, y, y + height), "aspect": "auto"}
    axes.imshow(glyph.get_value("image")[0], colors, norm, **placement)


def _draw_text(glyph: Glyph, axes: Any) -> None:
    (texts,) = glyph.get_columns("text")
    colors = np.broadcast_to(glyph.get_colors("text"), (len(texts), 4))
    for x, y, text, color in zip(*glyph.get_coordinates("x", "y"), texts, colors, strict=True):
        axes.text(
            x,
            y,
            escape_text(text),
            color=color,
            ha=glyph.get_value("text_align"),
            va="center",
            size=8,
        )


def _draw_infinite_line(glyph: Glyph, axes: Any) -> Any:
    model = glyph.model
    if glyph.type_name == "Slope":
        return axes.axline((0, model.y_intercept), slope=model.gradient, **glyph.line_options)
    return (axes.axhline if model.dimension == "width" else axes.axvline)(
        model.location, **glyph.line_options
    )


def _draw_span(glyph: Glyph, axes: Any) -> Any:
    model, style = glyph.model, {"facecolor": glyph.get_colors("fill")[0], "linewidth": 0}
    if isinstance(model.left, int | float):
        return axes.axvspan(model.left, model.right, **style)
    return axes.axhspan(model.bottom, model.top, **style)


_DRAW_FUNCTIONS = {
    **dict.fromkeys(["Line", "Step"], _draw_line),
    **dict.fromkeys(["MultiLine", "Segment", "Whisker"], _draw_segments),
    **dict.fromkeys(["VBar", "HBar", "Quad", "Rect"], _draw_rectangles),
    **dict.fromkeys(["Span", "Slope"], _draw_infinite_line),
    "Scatter": _draw_scatter,
    "Circle": _draw_discs,
    "Patch": _draw_patch,
    "Image": _draw_image,
    "Text": _draw_text,
    "BoxAnnotation": _draw_span,
}
