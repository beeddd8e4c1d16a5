"""A file's other per-particle columns, as `Frame.properties`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from glassexplore.particles.properties import LazyProperties
from glassexplore.particles.text import escape_control_characters

type Properties = Mapping[str, np.ndarray]


def list_component_names(name: str, width: int) -> list[str]:
    """Return the column names of a vector, numbered from 1 as in LAMMPS: c_d[1], c_d[2]."""
    return [name] if width == 1 else [f"{name}[{k + 1}]" for k in range(width)]


def make_unique_names(names: Iterable[str]) -> list[str]:
    """Return `names` made printable and unique: a repeated one gets the suffix .1, .2, ..."""
    unique: dict[str, None] = {}
    for name in map(escape_control_characters, names):
        candidate, copy_count = name, 0
        while candidate in unique:
            copy_count += 1
            candidate = f"{name}.{copy_count}"
        unique[candidate] = None
    return list(unique)


def convert_column(cells: pd.Series) -> np.ndarray:
    """Return `cells` as float64 with NaN for missing values, or else as text with ""."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(float, na_value=np.nan)
    return cells.astype(str).to_numpy(object, na_value="").astype(np.dtypes.StringDType())


def select_rows(properties: Properties, rows: np.ndarray) -> Properties:
    """Return the `rows` of each of `properties`, without loading any."""
    if not properties:
        return properties
    return LazyProperties(properties, len(rows), partial(_index_columns, properties, rows))


def _index_columns(properties: Properties, rows: np.ndarray) -> Properties:
    return {name: values[rows] for name, values in properties.items()}


def concatenate_properties(parts: Sequence[Properties], row_count: int) -> Properties:
    """Concatenate the columns that all `parts` have, without loading any."""
    names = [name for name in parts[0] if all(name in part for part in parts)]
    return LazyProperties(names, row_count, partial(_concatenate_columns, parts, names))


def _concatenate_columns(parts: Sequence[Properties], names: list[str]) -> Properties:
    series = {name: pd.concat([pd.Series(part[name]) for part in parts]) for name in names}
    return {name: convert_column(cells) for name, cells in series.items()}
