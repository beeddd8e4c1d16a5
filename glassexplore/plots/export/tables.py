"""Attaches source tables to plots, and extracts them for CSV export."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

import holoviews as hv
import pandas as pd

# Keyed by element, so that a table stays with its layers when plots are overlaid or laid out.
_TABLES: WeakKeyDictionary[hv.Element, pd.DataFrame] = WeakKeyDictionary()


def attach_table[Plot: hv.core.Dimensioned](plot: Plot, table: pd.DataFrame) -> Plot:
    """Register `table` as the data of `plot`, and return `plot`.

    Column names should include the unit, as in "r (σ)".
    """
    for element in plot.traverse(specs=[hv.Element]):
        _TABLES[element] = table
    return plot


def extract_table(plot: Any) -> pd.DataFrame:
    """Return the data of `plot`. With several panels or series, an extra column names each."""
    if isinstance(plot, hv.Layout | hv.NdLayout):
        panels = [
            (_get_title(panel) or k, extract_table(panel)) for k, panel in enumerate(plot, start=1)
        ]
        return stack_tables(panels, "panel")
    tables = {id(table): (name, table) for name, table in _iter_tables(plot)}
    named = [(name or k, table) for k, (name, table) in enumerate(tables.values(), start=1)]
    return named[0][1] if len(named) == 1 else stack_tables(named, "series")


def stack_tables(tables: list[tuple[Any, pd.DataFrame]], column: str) -> pd.DataFrame:
    """Concatenate the (name, table) pairs `tables`, with the name in a new first `column`."""
    parts = [flatten_index(table).copy() for _, table in tables]
    for (name, _), part in zip(tables, parts, strict=True):
        while column in part:
            column += " of the figure"
        part.insert(0, column, name)
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def flatten_index(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with its index as columns, unless that is an unnamed integer index."""
    is_row_counter = not any(table.index.names) and pd.api.types.is_integer_dtype(table.index)
    if is_row_counter:
        return table
    names = [name or "name" for name in table.index.names]
    return table.rename_axis(names).reset_index(allow_duplicates=True)


def _get_title(plot: Any) -> str:
    return plot.opts.get("plot", backend="bokeh").kwargs.get("title") or plot.label


def _iter_tables(plot: Any, name: str = "") -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield (name, table) for each layer of `plot`.

    An element without a registered table, such as a user's curve, yields its own data. Unlabelled
    paths beside other layers are guides, and are skipped.
    """
    if isinstance(plot, hv.HoloMap):
        yield from _iter_tables(plot.last, name)
    elif isinstance(plot, hv.NdOverlay):
        for key, layer in plot.data.items():
            yield from _iter_tables(layer, ", ".join(map(str, key)))
    elif isinstance(plot, hv.Overlay):
        guides = [layer for layer in plot if isinstance(layer, hv.Path) and not layer.label]
        for layer in [layer for layer in plot if layer not in guides] or guides:
            yield from _iter_tables(layer, name)
    elif plot in _TABLES:
        yield "", _TABLES[plot]
    elif not isinstance(plot, hv.Annotation):
        labels = {dimension.name: dimension.pprint_label for dimension in plot.dimensions()}
        yield plot.label or name, plot.dframe().rename(columns=labels)
