"""Converts the data, colours and line styles of Bokeh glyphs to matplotlib arguments."""

from typing import Any

import numpy as np
from bokeh import models
from matplotlib.colors import Colormap, ListedColormap, LogNorm, Normalize, to_rgba_array

from glassexplore.particles.text import escape_control_characters

POINTS_PER_PIXEL = 0.7
_Z_ORDER = 1  # matplotlib's default for patches; equal for all, so artists stack in drawing order


class Glyph:
    """A glyph renderer or an annotation of the Bokeh figure `panel`."""

    def __init__(self, renderer: Any, panel: Any) -> None:
        self.model = getattr(renderer, "glyph", renderer)
        self.type_name = type(self.model).__name__
        self._source: Any = getattr(renderer, "data_source", None) or getattr(
            renderer, "source", None
        )
        self._panel = panel

    def get_value(self, name: str) -> Any:
        """Return the constant or the data column of the property `name`."""
        spec = self._get_spec(name)
        return (
            self._source.data[spec.field]
            if hasattr(spec, "field")
            else getattr(spec, "value", spec)
        )

    def get_columns(self, *names: str) -> Any:
        """Return the properties `names` as arrays of one shape."""
        return np.broadcast_arrays(*(np.atleast_1d(self.get_value(name)) for name in names))

    def get_axis_coordinates(self, name: str, axis: str) -> np.ndarray:
        """Return the property `name` as coordinates along `axis`. Category k is at k + 1/2."""
        factors = getattr(getattr(self._panel, f"{axis}_range"), "factors", None)
        (values,) = self.get_columns(name)
        if factors is None or values.dtype.kind in "iuf":
            return values
        positions = {factor: k + 0.5 for k, factor in enumerate(factors)}
        return np.array(
            [positions[v if isinstance(v, str) else tuple(v)] for v in self.get_value(name)]
        )

    def get_coordinates(self, *names: str) -> list[np.ndarray]:
        return [self.get_axis_coordinates(name, axis=name[0]) for name in names]

    def get_colors(self, prefix: str) -> np.ndarray:
        """Return the "fill", "line" or "text" colours as RGBA, of shape (1, 4) or (N, 4)."""
        values = self.get_value(f"{prefix}_color")
        mapper = getattr(self._get_spec(f"{prefix}_color"), "transform", None)
        if isinstance(mapper, models.CategoricalColorMapper):
            palette = dict(zip(mapper.factors, mapper.palette, strict=False))
            colors = _to_rgba([palette.get(value, mapper.nan_color) for value in values])
        elif isinstance(mapper, models.ContinuousColorMapper):
            norm, scale = convert_color_mapper(mapper)
            colors = scale(norm(np.asarray(values, dtype=float))) if len(values) else _to_rgba(None)
        else:
            colors = _to_rgba(values)
        (alpha,) = self.get_columns(f"{prefix}_alpha")
        return colors * np.column_stack([np.ones((len(alpha), 3)), alpha])

    @property
    def edge_options(self) -> dict[str, Any]:
        """Options for a collection of lines."""
        dashes = self.model.line_dash
        style = "-" if dashes in ([], "solid") else ":" if dashes in ([2, 4], "dotted") else "--"
        widths = POINTS_PER_PIXEL * self.get_columns("line_width")[0]
        return {
            "edgecolors": self.get_colors("line"),
            "linewidths": widths,
            "linestyles": style,
            "zorder": _Z_ORDER,
        }

    @property
    def area_options(self) -> dict[str, Any]:
        """Options for a collection of shapes."""
        return self.edge_options | {"facecolors": self.get_colors("fill")}

    @property
    def line_options(self) -> dict[str, Any]:
        """Options for a single line."""
        colors, widths, style, z_order = self.edge_options.values()
        color = colors[0] if len(colors) else "none"
        return {
            "color": color,
            "linewidth": widths.max(initial=0),
            "linestyle": style,
            "zorder": z_order,
        }

    def _get_spec(self, name: str) -> Any:
        return self.model.lookup(name).get_value(self.model)


def escape_text(text: Any) -> str:
    """Escape `text`, so that matplotlib parses no mathtext in it and an SVG stays valid XML."""
    return "\n".join(map(escape_control_characters, str(text).split("\n"))).replace("$", r"\$")


def convert_color_mapper(mapper: Any) -> tuple[Normalize, Colormap]:
    norm = LogNorm if isinstance(mapper, models.LogColorMapper) else Normalize
    colors = ListedColormap(_to_rgba(list(mapper.palette)))
    return norm(mapper.low, mapper.high), colors.with_extremes(bad=_to_rgba(mapper.nan_color)[0])


def _to_rgba(colors: Any) -> np.ndarray:
    is_transparent = colors is None or (
        isinstance(colors, str) and colors in ("transparent", "rgba(0, 0, 0, 0)")
    )
    return np.zeros((1, 4)) if is_transparent else to_rgba_array(colors)
