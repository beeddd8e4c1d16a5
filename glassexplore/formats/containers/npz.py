"""NumPy's .npz archives."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from glassexplore.formats.containers.dataset import ContainerDataset
from glassexplore.formats.containers.groups import StoredArray, list_group_datasets


@contextmanager
def open_datasets(path: Path, columns: str, max_bytes: int) -> Iterator[list[ContainerDataset]]:
    with zipfile.ZipFile(path) as archive:
        members = {n.removesuffix(".npy"): _describe_array(archive, n) for n in archive.namelist()}
        yield list_group_datasets("", members, columns)


def _describe_array(archive: zipfile.ZipFile, name: str) -> StoredArray | None:
    """Return None for pickled objects."""
    with archive.open(name) as stream:
        if np.lib.format.read_magic(stream) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
    load = partial(_load_array, archive, name)
    return None if dtype.hasobject else StoredArray.from_shape(shape, dtype, load)


def _load_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)
