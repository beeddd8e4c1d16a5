"""MATLAB files: up to version 7 by scipy.io, and version 7.3, which is HDF5, by h5py."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.io import matlab

from glassexplore.formats.containers.dataset import ContainerDataset, find_named_roles
from glassexplore.formats.containers.groups import StoredArray, list_group_datasets
from glassexplore.formats.containers.hdf5_nodes import (
    get_text_attribute,
    is_local,
    list_nodes,
    load_array,
)
from glassexplore.formats.tables.arrays import check_table_size
from glassexplore.support.errors import InputError
from glassexplore.support.interrupts import defer_signals

_HEADER_BYTES = 128
_COMPRESSED_ELEMENT = 15  # miCOMPRESSED


@contextmanager
def open_datasets(path: Path, columns: str, max_bytes: int) -> Iterator[list[ContainerDataset]]:
    if matlab.matfile_version(path, appendmat=False)[0] == 2:
        with defer_signals(), h5py.File(path, "r", locking=False) as file:
            yield _list_variables(_Hdf5Reader(file, max_bytes).read_struct(""), columns)
        return
    check_table_size(0, _count_unpacked_bytes(path), "it", max_bytes)
    try:
        variables = matlab.loadmat(path, appendmat=False, simplify_cells=True, spmatrix=False)
    except matlab.MatReadError as error:
        raise ValueError(error) from error
    yield _list_variables(variables, columns)


def _list_variables(variables: dict[str, Any], columns: str) -> list[ContainerDataset]:
    variables = {name: value for name, value in variables.items() if not name.startswith("__")}
    if not (datasets := list(_list_datasets("", variables, columns))):
        raise InputError(
            "it holds no numeric vectors, matrices or structs of them. Convert a MATLAB table with "
            "table2struct(T, 'ToScalar', true) or writetable, and a cell array with cell2mat."
        )
    return datasets


def _count_unpacked_bytes(path: Path) -> int:
    """Return the size of all variables of a version 5 file, from the tag that each starts with."""
    byte_count = 0
    with path.open("rb") as stream:
        tag = struct.Struct("<II" if stream.read(_HEADER_BYTES).endswith(b"IM") else ">II")
        while len(tag_bytes := stream.read(tag.size)) == tag.size:
            kind, size = tag.unpack(tag_bytes)
            end = stream.tell() + size
            if kind == _COMPRESSED_ELEMENT:
                start = zlib.decompressobj().decompress(stream.read(min(size, 1024)), tag.size)
                _, size = tag.unpack(start)
            byte_count += size
            stream.seek(end)
    return byte_count


class _Hdf5Reader:
    """Reads version 7.3 into the dictionaries and lists that `loadmat` gives for version 5."""

    def __init__(self, file: h5py.File, max_bytes: int) -> None:
        self._file, self._nodes = file, list_nodes(file)
        self._max_bytes, self._byte_count = max_bytes, 0

    def read_struct(self, path: str) -> Any:
        """Return a dictionary of fields, or a list of them for a struct array."""
        group = self._nodes[path] if path else self._file
        paths = {name: f"{path}/{name}".lstrip("/") for name in group if not name.startswith("#")}
        nodes = {name: self._nodes.get(child) for name, child in paths.items()}
        if path and nodes and all(map(_is_struct_array_field, nodes.values())):
            fields = [
                [self._read_value(self._file[reference]) for reference in self._load(node).flat]
                for node in nodes.values()
            ]
            return [dict(zip(nodes, values, strict=True)) for values in zip(*fields, strict=True)]
        return {
            name: self.read_struct(paths[name])
            if isinstance(node, h5py.Group) and get_text_attribute(node, "MATLAB_class") == "struct"
            else self._describe(node)
            for name, node in nodes.items()
        }

    def _describe(self, node: Any) -> StoredArray | None:
        if not _is_numeric(node):
            return None
        # MATLAB stores arrays column by column, so HDF5 has their axes reversed.
        return StoredArray.from_shape(node.shape[::-1], node.dtype, lambda: load_array(node).T)

    def _read_value(self, node: Any) -> np.ndarray | None:
        if "MATLAB_empty" in node.attrs:
            return np.empty(0)
        return self._load(node).T.squeeze() if _is_numeric(node) else None

    def _load(self, node: Any) -> np.ndarray:
        self._byte_count += node.nbytes
        check_table_size(0, self._byte_count, "it", self._max_bytes)
        return load_array(node)


def _is_struct_array_field(node: Any) -> bool:
    return is_local(node) and node.dtype == np.object_ and "MATLAB_class" not in node.attrs


def _is_numeric(node: Any) -> bool:
    return (
        is_local(node)
        and node.dtype.kind in "iuf"
        and get_text_attribute(node, "MATLAB_class") != "char"
        and not {"MATLAB_empty", "MATLAB_object_decode"} & set(node.attrs)
    )


def _list_datasets(path: str, fields: dict[str, Any], columns: str) -> Iterator[ContainerDataset]:
    members: dict[str, StoredArray | None] = {}
    for name, value in fields.items():
        child_path = f"{path}/{name}".lstrip("/")
        if (
            isinstance(value, list)
            and value
            and all(isinstance(element, dict) for element in value)
        ):
            value = _concatenate_elements(value, columns)
        if isinstance(value, dict):
            yield from _list_datasets(child_path, value, columns)
        else:
            members[name] = value if isinstance(value, StoredArray) else _describe_value(value)
    yield from list_group_datasets(path, members, columns)


def _describe_value(value: Any) -> StoredArray | None:
    """Return None for anything but numbers and text."""
    if isinstance(value, list | matlab.MatlabOpaque):
        return None
    values = np.asarray(value)
    is_text = values.dtype == np.object_ and all(isinstance(cell, str) for cell in values.flat)
    return StoredArray.from_array(values) if is_text or values.dtype.kind in "biufU" else None


def _concatenate_elements(elements: list[dict[str, Any]], columns: str) -> dict[str, Any]:
    """Return a struct array as one struct of columns. An element is a row, a track or a frame."""
    roles = find_named_roles(list(elements[0]), columns)
    lengths = [np.size(element[roles["x"]]) if "x" in roles else 1 for element in elements]
    fields: dict[str, Any] = {}
    for name in elements[0]:
        arrays = [_describe_value(element.get(name)) for element in elements]
        parts = [array.load().ravel() for array in arrays if array]
        sizes = {part.size for part in parts}
        if len(parts) < len(elements):
            fields[name] = None
        elif all(part.size in (1, n) for part, n in zip(parts, lengths, strict=True)):
            fields[name] = np.concatenate(list(map(np.resize, parts, lengths, strict=True)))
        else:
            fields[name] = np.stack(parts) if len(sizes) == 1 and max(lengths) == 1 else None
    if max(lengths) > 1:
        stamp = roles.get("frame", roles.get("time"))
        is_track = stamp is not None and any(
            np.unique(element[stamp]).size > 1 for element in elements
        )
        name = "track" if is_track and "id" not in roles else "element"
        fields.setdefault(name, np.repeat(np.arange(1, len(elements) + 1), lengths))
    return fields
