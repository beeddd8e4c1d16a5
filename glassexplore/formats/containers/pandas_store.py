"""DataFrames that `to_hdf` wrote, read with h5py because PyTables unpickles what it opens."""

import pickletools
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glassexplore.formats.containers.dataset import FLOAT_BYTES, ContainerDataset
from glassexplore.formats.containers.hdf5_nodes import get_text_attribute, load_array
from glassexplore.formats.tables.arrays import convert_to_native
from glassexplore.support.errors import InputError

_PICKLED_NONE = "N."
_MAX_COLUMN_NAME_BYTES = 10**6


def find_stored_dataframe(path: str, group: Any, nodes: dict[str, Any]) -> ContainerDataset | None:
    """Describe the DataFrame in `group`; None for a Series. `nodes` are the file's, by path."""
    kind = get_text_attribute(group, "pandas_type")
    if kind == "frame":
        return _find_fixed(path, group, nodes)
    return _find_table(path, group, nodes) if kind == "frame_table" else None


def _find_fixed(path: str, group: Any, nodes: dict[str, Any]) -> ContainerDataset:
    """Describe a format="fixed" store: an (N, columns) array per dtype, and the index."""
    blocks, unreadable = [], []
    for index in range(int(group.attrs["nblocks"])):
        if (items := nodes.get(f"{path}/block{index}_items")) is None:
            raise InputError(
                f"{path!r} has a MultiIndex for its columns. Flatten it before saving."
            )
        if items.nbytes > _MAX_COLUMN_NAME_BYTES:
            raise InputError(
                f"{path!r} has {items.size:,} columns, too many for a table of tracks."
            )
        names = [str(name) for name in convert_to_native(load_array(items))]
        values = nodes[f"{path}/block{index}_values"]
        if values.dtype == np.object_:  # pickled text
            unreadable += names
        elif "shape" not in values.attrs:  # which marks the placeholder of an empty array
            blocks.append((names, values))
    levels = {}
    for level, codes in _list_index_levels(path, group, nodes):
        if (name := get_text_attribute(level, "name")) in ("", _PICKLED_NONE):
            continue
        if level.dtype == np.object_:
            unreadable.append(name)
        elif all(name not in names for names, _ in blocks):
            levels[name] = level, codes
    stored = [values for _, values in blocks]
    stored += [node for pair in levels.values() for node in pair if node is not None]
    return ContainerDataset(
        path,
        [*(name for names, _ in blocks for name in names), *levels],
        max((len(values) for _, values in blocks), default=0),
        sum(node.size * max(node.dtype.itemsize, FLOAT_BYTES) for node in stored),
        partial(_load_fixed, blocks, levels),
        unreadable,
    )


def _list_index_levels(path: str, group: Any, nodes: dict[str, Any]) -> list[tuple[Any, Any]]:
    """Return each level's values, and for a MultiIndex each row's code into them."""
    if get_text_attribute(group, "axis1_variety") != "multi":
        return [(nodes[f"{path}/axis1"], None)]
    return [
        (nodes[f"{path}/axis1_level{k}"], nodes[f"{path}/axis1_label{k}"])
        for k in range(int(group.attrs["axis1_nlevels"]))
    ]


def _load_fixed(
    blocks: list[tuple[list[str], Any]], levels: dict[str, tuple[Any, Any]]
) -> pd.DataFrame:
    columns = {}
    for names, node in blocks:
        values = load_array(node).reshape(-1, len(names))
        for name, column in zip(names, values.T, strict=True):
            columns[name] = _restore_dtype(column, get_text_attribute(node, "value_type"))
    for name, (level, codes) in levels.items():
        values = _restore_dtype(load_array(level), get_text_attribute(level, "kind"))
        columns[name] = values if codes is None else _decode_categories(load_array(codes), values)
    return pd.DataFrame(columns, copy=False)


def _find_table(path: str, group: Any, nodes: dict[str, Any]) -> ContainerDataset:
    """Describe a format="table" store: a compound dataset whose attributes name its columns."""
    table = nodes[f"{path}/table"]
    fields = {}
    for field in table.dtype.names[1:]:
        names = _list_pickled_strings(table.attrs[f"{field}_kind"])
        width = int(np.prod(table.dtype[field].shape))
        fields[field] = names if len(names) == width else [f"{field}_{k}" for k in range(width)]
    column_names = [name for names in fields.values() for name in names]
    if (index_name := _find_index_name(group)) and index_name not in column_names:
        fields[table.dtype.names[0]] = [index_name]
        column_names.append(index_name)
    categories = {
        field: nodes[f"{path}/meta/{field}/meta/table"]
        for field in fields
        if f"{path}/meta/{field}/meta/table" in nodes
    }
    byte_count = table.nbytes + sum(node.nbytes for node in categories.values())
    load = partial(_load_table, table, fields, categories, get_text_attribute(group, "nan_rep"))
    return ContainerDataset(path, column_names, len(table), byte_count, load)


def _load_table(
    table: Any, fields: dict[str, list[str]], categories: dict[str, Any], missing_text: str
) -> pd.DataFrame:
    records, columns = load_array(table), {}
    for field, names in fields.items():
        dtype = get_text_attribute(table, "index_kind" if field == "index" else f"{field}_dtype")
        for name, column in zip(names, records[field].reshape(-1, len(names)).T, strict=True):
            values = _restore_dtype(column, dtype)
            if field in categories:
                labels = convert_to_native(load_array(categories[field])["values"])
                values = _decode_categories(column, labels)
            elif values.dtype == np.object_:
                values[np.isin(values, [missing_text, "nan"])] = None
            columns[name] = values
    return pd.DataFrame(columns, copy=False)


def _list_pickled_strings(attribute: bytes) -> list[str]:
    """Return the string literals of a pickle by disassembly, without executing any of it."""
    operations = pickletools.genops(bytes(attribute))
    return [
        argument
        for operation, argument, _ in operations
        if isinstance(argument, str) and operation.name.endswith(("UNICODE", "STRING"))
    ]


def _find_index_name(group: Any) -> str:
    """Return the literal after "index_name" in the pickled dictionary `info`, or ""."""
    operations = pickletools.genops(bytes(group.attrs.get("info", _PICKLED_NONE.encode())))
    arguments = [argument for op, argument, _ in operations if not op.name.endswith("PUT")]
    if "index_name" not in arguments:
        return ""
    name = arguments[arguments.index("index_name") + 1]
    return name if isinstance(name, str) else ""


def _restore_dtype(values: np.ndarray, dtype: str) -> np.ndarray:
    """Return `values` as `dtype`. Times are stored as integers, by default in nanoseconds."""
    values = convert_to_native(values)
    if not dtype.startswith(("datetime64", "timedelta64")):
        return values
    kind, _, unit = dtype.partition("[")
    return values.view(f"{kind}[{unit.partition(',')[0].rstrip(']') or 'ns'}]")


def _decode_categories(codes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return `labels[codes]`, with a missing value where the code is -1."""
    return pd.Series(labels).reindex(codes).to_numpy()
