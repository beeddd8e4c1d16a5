"""Named arrays side by side as one table: an HDF5 group, a MATLAB struct or an .npz file."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from glassexplore.formats.columns import FALLBACK_TIME_NAMES, normalize_name
from glassexplore.formats.containers.dataset import FLOAT_BYTES, ContainerDataset, find_named_roles
from glassexplore.formats.scan import AXES
from glassexplore.formats.tables.arrays import (
    POSITION_NAMES,
    convert_to_native,
    list_record_columns,
    list_vector_columns,
)
from glassexplore.support.errors import InputError

_MAX_VECTOR_WIDTH = 9  # components of a per-particle vector or tensor


@dataclass(frozen=True)
class StoredArray:
    """An array that is not loaded yet. Its `shape` has no axes of length 1."""

    shape: tuple[int, ...]
    dtype: np.dtype
    load: Callable[[], np.ndarray]

    @classmethod
    def from_shape(
        cls, shape: tuple[int, ...], dtype: np.dtype, load: Callable[[], np.ndarray]
    ) -> StoredArray:
        return cls(tuple(n for n in shape if n != 1), dtype, lambda: np.squeeze(load()))

    @classmethod
    def from_array(cls, values: np.ndarray) -> StoredArray:
        return cls.from_shape(values.shape, values.dtype, lambda: values)

    @property
    def byte_count(self) -> int:
        return math.prod(self.shape) * max(self.dtype.itemsize, FLOAT_BYTES)


type Members = Mapping[str, StoredArray | None]  # None for an object that is never loaded


def list_group_datasets(path: str, members: Members, columns: str) -> list[ContainerDataset]:
    """Return the table that the `members` at `path` form, and each standalone dataset."""
    arrays = {name: array for name, array in members.items() if array}
    datasets = [
        ContainerDataset(
            f"{path}/{name}".lstrip("/"),
            list_record_columns(array.dtype) if array.dtype.names else None,
            math.prod(array.shape) if array.dtype.names else math.prod(array.shape[:-1]),
            array.byte_count,
            array.load,
        )
        for name, array in arrays.items()
        if array.dtype.names or (len(array.shape) > 1 and array.dtype.kind in "iuf")
    ]
    plain_arrays = {name: array for name, array in arrays.items() if not array.dtype.names}
    unreadable = [name for name in members if name not in arrays]
    table = _find_table(path or "/", plain_arrays, unreadable, columns)
    return [table, *datasets] if table else datasets


def _find_table(
    path: str, arrays: dict[str, StoredArray], unreadable: list[str], columns: str
) -> ContainerDataset | None:
    """Return the arrays that have the shape of x, or can be broadcast to it."""
    is_frame_major = False
    if "x" not in find_named_roles(list(arrays), columns):
        for name, array in arrays.items():
            if (
                normalize_name(name) in POSITION_NAMES
                and array.shape[1:]
                and array.shape[-1] in (2, 3)
            ):
                arrays = _split_components(name, array) | _remove_array(arrays, name)
                is_frame_major = True
                break
    roles = find_named_roles(list(arrays), columns)
    shapes = [arrays[roles[axis]].shape for axis in AXES if axis in roles] or [
        shape
        for shape, _ in Counter(a.shape for a in arrays.values()).most_common()
        if len(shape) == 1
    ]
    if not shapes or len(shape := shapes[0]) not in (1, 2):
        return None
    selected = {}
    for name, array in arrays.items():
        if array.shape == shape or name in roles.values():
            selected[name] = array
        elif array.shape[:-1] == shape and array.shape[-1] <= _MAX_VECTOR_WIDTH:
            selected |= _split_components(name, array)
        elif normalize_name(name) in FALLBACK_TIME_NAMES and len(array.shape) == 1:
            selected[name] = array
    row_count = math.prod(shape)
    byte_count = sum(max(a.byte_count, row_count * FLOAT_BYTES) for a in selected.values())
    load = partial(_load_table, selected, shape, roles, is_frame_major)
    return ContainerDataset(path, list(selected), row_count, byte_count, load, unreadable)


def _remove_array(arrays: dict[str, StoredArray], omitted_name: str) -> dict[str, StoredArray]:
    return {name: array for name, array in arrays.items() if name != omitted_name}


def _split_components(name: str, array: StoredArray) -> dict[str, StoredArray]:
    """Return an array for each index of the last axis."""
    load = cache(array.load)

    def load_component(index: int) -> np.ndarray:
        return load()[..., index]

    return {
        column: StoredArray(array.shape[:-1], array.dtype, partial(load_component, index))
        for index, column in enumerate(list_vector_columns(name, array.shape[-1]))
    }


def _load_table(
    arrays: dict[str, StoredArray],
    shape: tuple[int, ...],
    roles: dict[str, str],
    is_frame_major: bool,
) -> pd.DataFrame:
    """Return `arrays` as a table. A 2D `shape` has a frame axis and a particle axis."""
    stamp_names = [roles[role] for role in ("frame", "time") if role in roles]
    stamp_names += [name for name in arrays if normalize_name(name) in FALLBACK_TIME_NAMES]
    values = {name: array.load() for name, array in arrays.items()}
    if len(shape) == 2:
        stamps = [values[name] for name in stamp_names]
        frame_axis = 0 if is_frame_major else _find_frame_axis(stamps, shape)
        for name, column in values.items():
            axis = frame_axis if name in stamp_names else 1 - frame_axis
            if column.shape == (shape[axis],):
                values[name] = np.expand_dims(column, 1 - axis)
        indices = np.indices(shape, sparse=True)
        values |= {} if "id" in roles else {"particle": indices[1 - frame_axis]}
        values |= {} if stamp_names else {"frame": indices[frame_axis]}
    table = {}
    for name, column in values.items():
        if column.ndim and (
            column.ndim != len(shape)
            or any(n not in (1, m) for n, m in zip(column.shape, shape, strict=True))
        ):
            raise InputError(
                f"{name!r} has the shape {column.shape}, but the positions have {shape}."
            )
        table[name] = convert_to_native(np.broadcast_to(column, shape).ravel())
    return pd.DataFrame(table, copy=False)


def _find_frame_axis(stamps: list[np.ndarray], shape: tuple[int, ...]) -> int:
    """Return the one axis of the position matrices along which the frame numbers or times run."""
    axes = {
        axis
        for values in stamps
        for axis in (0, 1)
        if values.shape == (shape[axis],)
        or (values.shape == shape and (np.abs(np.diff(values, axis=axis)) > 0).any())
    }
    if len(axes) != 1:
        raise InputError(
            f"the positions have the shape {shape}, and no 'frame' or 'time' vector says which "
            "axis is the frames. Save one with them, or save 'positions' as (frames, N, 2)."
        )
    return axes.pop()
