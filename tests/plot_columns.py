"""Checks that a CSV holds each drawn point in one row, under the headers that name its axes."""

import re

import holoviews as hv
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from glassexplore.plots.common.style import GRAY, format_symbols

DATA_ELEMENTS = [hv.element.Chart, hv.Points, hv.HeatMap, hv.Segments, hv.Rectangles]
# Dimensions that only place or style a glyph.
LAYOUT_DIMENSIONS = {
    "row",
    "radius",
    "effect",
    "color",
    "x1",
    "y1",
    "left",
    "bottom",
    "right",
    "top",
}
# Header patterns that do not follow from the labels, by "element type|layer label|dimension name".
HEADER_PATTERNS = {
    r"Area\|told the activity\|estimate": "lower end, told.*",
    r"Area\|told the activity\|high": "upper end, told.*",
    r"Curve\|told the activity\|estimate": "age, told.*",
    r"Area\|.*\|high": r"(90% interval, upper|95% bound|plus its).*",
    r"Area\|.*\|(estimate|passive age|temperature|change)": "(.*, lower|5% bound|less its).*",
    r"Scatter\|class\|estimate": "middle of the class.*",
    r"Scatter\|at least\|tau": "τα is at least.*",
    r"Scatter\|\|(Pearson correlation|F1 score)": "the paper's value",
    r"Curve\|fictive\|temperature": "fictive temperature.*",
    r"Curve\|temperature\|value": r"T \(ε\)",
    r"Curve\|active force\|value": r"f \(ε/σ\)",
    r"Curve\|\|value": r"T \(ε\)|f \(ε/σ\)",
    r"Curve\|\|g": r"g\(r\) .*, liquid",
    r"Points\|\|rank": r"feature value \(percentile\)",
    r"HeatMap\|\|share": "share of the true class",
    r"Segments\|\|vx": "velocity x",
    r"Segments\|\|vy": "velocity y",
}


def assert_table_holds_plot(table, plot):
    for layer in plot.traverse(specs=DATA_ELEMENTS):
        if len(layer) and not is_guide(layer):
            assert_table_holds_layer(table, layer)


def is_guide(layer):
    """Unlabelled grey layers, rings around points, and the diagonals that ages should follow."""
    style = layer.opts.get("style", backend="bokeh").kwargs
    is_ring = isinstance(layer, hv.Points) and style.get("fill_alpha") == 0
    is_diagonal = layer.label in ("truth", "time since the quench")
    return is_ring or is_diagonal or (style.get("color") == GRAY and not layer.label)


def assert_table_holds_layer(table, layer):
    dimensions = [d for d in layer.dimensions() if d.name not in LAYOUT_DIMENSIONS]
    if layer.label == "all 120":  # a horizontal line across the plot
        dimensions = layer.vdims
    headers = [find_headers(table, layer, dimension) for dimension in dimensions]
    drawn = [layer.dimension_values(dimension) for dimension in dimensions]
    if isinstance(layer, hv.Area):  # a band crosses a gap with zero width
        drawn = [values[drawn[1] != drawn[2]] for values in drawn]
    # Only an unlabelled layer can have several candidates, such as one dotted curve per species.
    candidates = pd.MultiIndex.from_product(headers)
    assert any(contains_rows([table[h] for h in names], drawn) for names in candidates), (
        f"{type(layer).__name__} {layer.label!r} is not in the columns {headers}"
    )


def find_headers(table, layer, dimension):
    """The columns for `dimension`, chosen by name alone."""
    key = f"{type(layer).__name__}|{layer.label}|{dimension.name}"
    patterns = [header for pattern, header in HEADER_PATTERNS.items() if re.fullmatch(pattern, key)]
    axis, series = re.escape(dimension.pprint_label), re.escape(layer.label)
    if layer.label and dimension in layer.vdims[:1]:
        patterns += [f"{axis}(,| of)? {series}", rf"{series}( \(.*\))?"]
    for pattern in [*patterns, axis]:
        if headers := [
            h for h in table if any(re.fullmatch(pattern, t) for t in (h, format_symbols(h)))
        ]:
            return headers
    raise AssertionError(f"No column of {list(table)} is named for {key}")


def contains_rows(columns, drawn):
    """Whether each drawn point without a NaN equals one row of `columns`."""
    pairs = [to_numbers(column, values) for column, values in zip(columns, drawn, strict=True)]
    rows, points = (np.column_stack(side) for side in zip(*pairs, strict=True))
    points = points[np.isfinite(points).all(axis=1)]
    rows = np.nan_to_num(rows)  # a missing error is drawn as 0
    scale = np.abs(rows).max(axis=0).clip(1e-300)
    _, nearest = KDTree(rows / scale).query(np.clip(points / scale, -2, 2))
    return np.allclose(points, rows[nearest], rtol=1e-5, atol=0)


def to_numbers(column, values):
    """Both as floats. Text becomes category codes, with -1 for a value that `column` lacks."""
    try:
        return column.to_numpy(float), np.asarray(values, float)
    except ValueError:
        categories = pd.Index(column.astype(str).unique())
        return [categories.get_indexer(np.asarray(side, str)) for side in (column, values)]
