"""Access to an HDF5 file that never leaves it."""

from typing import Any

import h5py
import numpy as np

from glassexplore.support.errors import InputError


def list_nodes(file: h5py.File) -> dict[str, Any]:
    """Return every group and dataset by path, following neither soft nor external links."""
    nodes: dict[str, Any] = {}
    file.visititems(nodes.__setitem__)
    return nodes


def is_local(node: Any) -> bool:
    """Return whether `node` is a dataset whose values are stored in its own file."""
    return (
        isinstance(node, h5py.Dataset)
        and node.shape is not None
        and not (node.external or node.is_virtual)
    )


def load_array(node: Any) -> np.ndarray:
    if not is_local(node):
        raise InputError(f"{node.name!r} holds no data of its own, and other files are not opened.")
    for code, name in zip(node.filter_ids, node.filter_names, strict=True):
        if not h5py.h5z.filter_avail(code):
            raise InputError(
                f"{node.name!r} is compressed with {name or code!r}. Save it without compression "
                "or with gzip (in pandas, complib='zlib')."
            )
    file_type = node.id.get_type()
    is_raw_layout = file_type.get_size() == node.dtype.itemsize and not node.dtype.hasobject
    if is_raw_layout and file_type.detect_class(h5py.h5t.BITFIELD):
        # PyTables stores booleans as bit fields, which HDF5 cannot convert to integers.
        values = np.empty(node.shape, node.dtype)
        node.id.read(h5py.h5s.ALL, h5py.h5s.ALL, values, file_type)
        return values
    return np.asarray(node[()])


def get_text_attribute(node: Any, name: str) -> str:
    """Return the attribute `name`, or "" if it is missing or not text."""
    value = node.attrs.get(name)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str) else ""
