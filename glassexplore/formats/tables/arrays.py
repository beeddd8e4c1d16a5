"""Positions as NumPy arrays."""

import math
from functools import partial
from tokenize import TokenError

import numpy as np
import pandas as pd

from glassexplore.formats.columns import apply_column_setting, normalize_name
from glassexplore.formats.files import InputFile
from glassexplore.formats.properties import list_component_names
from glassexplore.formats.scan import AXES, FrameEntry, RawFrame, Scan, check_particle_count
from glassexplore.formats.tables.table import scan_dataframe
from glassexplore.settings.own_data import MAX_TABLE_BYTES, MAX_TABLE_ROWS
from glassexplore.support.errors import InputError

POSITION_NAMES = ("pos", "position", "positions", "xy", "xyz", "coords", "coordinates", "centroid")


def scan_npy(file: InputFile, columns: str) -> Scan:
    try:
        array = np.load(file.path, mmap_mode="r", allow_pickle=False)
    except (ValueError, SyntaxError, TokenError) as error:
        raise InputError(f"{file.name} is not a complete array of numbers: {error}") from error
    if array.dtype.names:
        check_table_size(array.size, array.nbytes, file.name)
    return scan_array(array, columns, file.name)


def check_table_size(
    row_count: int, byte_count: int, name: str, max_bytes: int = MAX_TABLE_BYTES
) -> None:
    """Raise InputError if a table is too large to hold in memory."""
    if row_count > MAX_TABLE_ROWS:
        raise InputError(f"{name} has {row_count:,} rows; the limit is {MAX_TABLE_ROWS:,}.")
    if byte_count > max_bytes:
        raise InputError(
            f"{name} unpacks to {byte_count / 1e9:.3g} GB; the limit is {max_bytes / 1e9:.3g} GB."
        )


def list_vector_columns(name: str, width: int) -> list[str]:
    """Return the column names of an (N, `width`) field: x and y if it holds positions."""
    if normalize_name(name) in POSITION_NAMES and width in (2, 3):
        return list(AXES[:width])
    return list_component_names(name, width)


def list_record_columns(dtype: np.dtype) -> list[str]:
    """Return the column names that `convert_records` gives an array of `dtype`."""
    widths = {name: math.prod(dtype[name].shape) for name in dtype.names or ()}
    return [column for name, width in widths.items() for column in list_vector_columns(name, width)]


def convert_records(records: np.ndarray) -> pd.DataFrame:
    """Return the structured array `records` as a table, with a column per vector component."""
    records, columns = records.ravel(), list[np.ndarray]()
    for name in records.dtype.names or ():
        width = math.prod(records.dtype[name].shape)
        columns += map(convert_to_native, records[name].reshape(len(records), width).T)
    table = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return table.set_axis(list_record_columns(records.dtype), axis=1)


def convert_to_native(values: np.ndarray) -> np.ndarray:
    """Return a copy of `values` that pandas accepts: native byte order, bytes decoded as UTF-8."""
    if values.dtype.kind in "SOV":
        cells = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in values.tolist())
        return np.fromiter(cells, object, len(values))
    return np.array(values, float if values.dtype.kind == "f" else values.dtype.newbyteorder("="))


def scan_array(array: np.ndarray, columns: str, name: str = "The array") -> Scan:
    """Scan (N, 2) or (frames, N, 2) positions, with or without z, or a table with named columns."""
    if array.dtype.names:
        return scan_dataframe(convert_records(array), columns, "array", name)
    if columns and array.ndim == 2:
        table = pd.DataFrame(convert_to_native(array.ravel()).reshape(array.shape))
        return scan_dataframe(table, columns, "array", name)
    if array.ndim not in (2, 3) or array.shape[-1] not in (2, 3) or array.dtype.kind not in "iuf":
        raise InputError(
            f"{name} holds {array.dtype} in the shape {array.shape}, not numbers in the shape "
            "(N, 2) or (frames, N, 2). For a table, state its columns, as in 'frame id x y'."
        )
    axes = apply_column_setting(columns, AXES[: array.shape[-1]], name)
    if not set(axes) <= set(AXES) or len(set(axes)) < len(axes):
        raise InputError(f"{name} holds only positions, so its columns are named x, y and z.")
    stack, scan = array if array.ndim == 3 else array[None], Scan("array")
    size = check_particle_count(stack.shape[1], name)
    for index, positions in enumerate(stack):
        finite_count = (
            size if np.isfinite(positions).all() else int(np.isfinite(positions).all(axis=1).sum())
        )
        scan.add(
            FrameEntry(
                partial(_make_raw_frame, f"{name}, frame {index}", positions, axes), finite_count
            )
        )
    if any(entry.size for entry in scan.entries):
        scan.extent = np.zeros((2, 3))
        limits = [np.nanmin(stack, axis=(0, 1)), np.nanmax(stack, axis=(0, 1))]
        scan.extent[:, list(map(AXES.index, axes))] = limits
    return scan


def _make_raw_frame(location: str, positions: np.ndarray, axes: list[str]) -> RawFrame:
    rows = np.flatnonzero(np.isfinite(positions).all(axis=1))  # NaN marks a lost particle
    return RawFrame(
        location, dict(zip(axes, np.array(positions[rows].T, float), strict=True)), ids=rows
    )
