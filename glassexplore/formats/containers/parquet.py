"""Parquet files, read by pyarrow."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from glassexplore.formats.columns import normalize_name
from glassexplore.formats.containers.dataset import FLOAT_BYTES, ContainerDataset
from glassexplore.formats.tables.arrays import POSITION_NAMES, list_vector_columns
from glassexplore.support.errors import InputError


@contextmanager
def open_datasets(path: Path, columns: str, max_bytes: int) -> Iterator[list[ContainerDataset]]:
    metadata = pq.read_metadata(path)
    schema = metadata.schema.to_arrow_schema()
    chunks = [
        metadata.row_group(group).column(column)
        for group in range(metadata.num_row_groups)
        for column in range(metadata.num_columns)
    ]
    # The encoded size alone is too low, as runs of equal values take almost no space.
    byte_count = sum(max(c.total_uncompressed_size, FLOAT_BYTES * c.num_values) for c in chunks)
    names = [
        f.name for f in schema if not f.type.num_fields or normalize_name(f.name) in POSITION_NAMES
    ]
    nested_names = [name for name in schema.names if name not in names]
    load = partial(_load_table, path, names, [f.name for f in schema if not f.type.num_fields])
    yield [ContainerDataset("", names, metadata.num_rows, byte_count, load, nested_names)]


def _load_table(path: Path, names: list[str], flat_names: list[str]) -> pd.DataFrame:
    # As a dictionary, a long string that many rows share is held once.
    with pq.ParquetFile(path, read_dictionary=flat_names) as file:
        table = file.read(names)
        index_columns = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    columns: dict[str, Any] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.type.num_fields:
            columns |= _split_positions(name, column)
        elif not name.startswith("__index_level_"):
            is_decimal = pa.types.is_decimal(column.type)
            columns[name] = (column.cast(pa.float64()) if is_decimal else column).to_pandas()
    for index in index_columns:  # pandas stores an evenly spaced index as its range
        if isinstance(index, dict) and index["name"] and index["name"] not in columns:
            columns[index["name"]] = index["start"] + index["step"] * pd.RangeIndex(len(table))
    return pd.DataFrame(columns, copy=False)


def _split_positions(name: str, column: pa.ChunkedArray) -> dict[str, pd.Series]:
    widths = pc.unique(pc.list_value_length(column)).drop_null().to_pylist()
    if widths not in ([2], [3]):
        raise InputError(f"{name!r} must hold 2 or 3 coordinates in each row, got {widths[:5]}.")
    axes = list_vector_columns(name, widths[0])
    return {axis: pc.list_element(column, k).to_pandas() for k, axis in enumerate(axes)}
