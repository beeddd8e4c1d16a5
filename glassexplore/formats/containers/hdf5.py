"""HDF5 files, opened with h5py. Only data that the file itself holds is read."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from glassexplore.formats.containers.dataset import ContainerDataset
from glassexplore.formats.containers.groups import StoredArray, list_group_datasets
from glassexplore.formats.containers.hdf5_nodes import is_local, list_nodes, load_array
from glassexplore.formats.containers.pandas_store import find_stored_dataframe
from glassexplore.support.errors import InputError
from glassexplore.support.interrupts import defer_signals


@contextmanager
def open_datasets(path: Path, columns: str, max_bytes: int) -> Iterator[list[ContainerDataset]]:
    with defer_signals(), h5py.File(path, "r", locking=False) as file:
        nodes = list_nodes(file)
        if "h5md" in nodes or "_NCProperties" in file.attrs:
            raise InputError("it is H5MD or netCDF. Convert it to a text dump, GSD or XYZ.")
        children: dict[str, dict[str, Any]] = defaultdict(dict)
        for node_path, node in nodes.items():
            parent, _, name = node_path.rpartition("/")
            children[parent][name] = node
        yield list(_list_datasets("", file, nodes, children, columns))


def _list_datasets(
    path: str, group: Any, nodes: dict[str, Any], children: dict[str, dict[str, Any]], columns: str
) -> Iterator[ContainerDataset]:
    if "pandas_type" in group.attrs:
        yield from filter(None, [find_stored_dataframe(path, group, nodes)])
        return
    members: dict[str, StoredArray | None] = {}
    for name in group:
        node = children[path].get(name)
        if isinstance(node, h5py.Group):
            yield from _list_datasets(f"{path}/{name}".lstrip("/"), node, nodes, children, columns)
        else:
            members[name] = _describe_array(node)
    yield from list_group_datasets(path, members, columns)


def _describe_array(node: Any) -> StoredArray | None:
    """Return None for a link, for data in another file, and for objects other than strings."""
    if not is_local(node) or (node.dtype == np.object_ and not h5py.check_string_dtype(node.dtype)):
        return None
    return StoredArray.from_shape(node.shape, node.dtype, partial(load_array, node))
