"""Selection of the one table or array, among a container's datasets, that holds the run."""

import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from tokenize import TokenError
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassexplore.formats.containers.dataset import ContainerDataset, find_named_roles
from glassexplore.formats.files import InputFile, parse_numbers_in_name
from glassexplore.formats.scan import AXES, Scan
from glassexplore.formats.tables.arrays import check_table_size, convert_records, scan_array
from glassexplore.formats.tables.table import scan_dataframe
from glassexplore.particles.text import escape_control_characters
from glassexplore.settings.own_data import MAX_TABLE_BYTES
from glassexplore.support.errors import InputError


class Container(NamedTuple):
    format: str
    module: str  # in this package, with `open_datasets`; imported on first use, with its library


_EXCEL = Container("Excel", "workbook")
_SIGNATURES = {
    rb"PAR1[\x00-\x1f]": Container("parquet", "parquet"),
    rb"MATLAB \d\.\d MAT-file": Container("MATLAB", "matlab"),
    rb"\x89HDF": Container("HDF5", "hdf5"),
    rb"\xd0\xcf\x11\xe0": _EXCEL,
    rb"(?s)PK\x03\x04.{26}[^\0]{1,255}?\.npy": Container("npz", "npz"),
    rb"(?s)PK\x03\x04.*(\[Content_Types\]\.xml|xl/|docProps/)": _EXCEL,
}
# What the libraries raise for a damaged file.
_LIBRARY_ERRORS = (
    *(OSError, ValueError, LookupError, TypeError, RuntimeError, EOFError, MemoryError),
    *(zipfile.BadZipFile, zlib.error, struct.error, SyntaxError, TokenError),
)
_FRAME_NAME = re.compile(r"(?i)(.*/)?frames?[\W_]*\d+")  # as in trackpy's stores: Frame_12
_MAX_LISTED_DATASETS = 12
_MAX_COLUMNS = 10_000


def find_container(file: InputFile) -> Container | None:
    head = file.read_head()
    return next(
        (container for signature, container in _SIGNATURES.items() if re.match(signature, head)),
        None,
    )


def scan_container(
    file: InputFile, container: Container, columns: str, dataset_name: str, max_bytes: int
) -> tuple[Scan, int]:
    """Return the scan of `file` and its decompressed size, which is checked before loading."""
    module = import_module(f"glassexplore.formats.containers.{container.module}")
    max_bytes = min(max_bytes, MAX_TABLE_BYTES)
    with (
        _translate_errors(file.name, container.format),
        module.open_datasets(file.path, columns, max_bytes) as datasets,
    ):
        dataset = _select_dataset(datasets, columns, dataset_name)
        check_table_size(dataset.row_count, dataset.byte_count, "its table", max_bytes)
        if (column_count := len(dataset.column_names or ())) > _MAX_COLUMNS:
            raise InputError(f"it has {column_count:,} columns; the limit is {_MAX_COLUMNS:,}.")
        notes = _check_unreadable_columns(dataset, columns)
        data = dataset.load()
    label = escape_control_characters(dataset.name.strip("/"))
    name = f"{file.name}, {label!r}" if label else file.name
    if isinstance(data, np.ndarray):
        scan = scan_array(data, columns, name)
    else:
        scan = scan_dataframe(data, columns, container.format, name, dataset.first_row)
    scan.format = container.format
    scan.metadata |= {"dataset": label} if label else {}
    scan.notes += notes
    return scan, dataset.byte_count


@contextmanager
def _translate_errors(file_name: str, format: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file_name}: {escape_control_characters(str(error))}") from error
    except _LIBRARY_ERRORS as error:
        raise InputError(
            f"{file_name} cannot be read as {format}; it may be cut short or damaged: "
            f"{escape_control_characters(str(error)[:200])}"
        ) from error


def _select_dataset(
    datasets: list[ContainerDataset], columns: str, dataset_name: str
) -> ContainerDataset:
    """Return the dataset that is named, or else the only one that can hold positions."""
    if dataset_name:
        path = dataset_name.strip("/")
        if exact := [dataset for dataset in datasets if dataset.name.strip("/") == path]:
            return exact[0]
        if not (
            members := [dataset for dataset in datasets if dataset.name.startswith(f"{path}/")]
        ):
            raise InputError(
                f"dataset must be one of {_list_names(datasets)}, got {dataset_name!r}."
            )
        datasets = members
    arrays = [dataset for dataset in datasets if dataset.column_names is None]
    tables = [dataset for dataset in datasets if dataset.column_names is not None]
    position_tables = [
        table for table in tables if len({*AXES} & {*_find_roles(table, columns)}) > 1
    ]
    candidates = position_tables or arrays or tables
    if not candidates:
        raise InputError("it holds no table or array of positions.")
    if len(candidates) == 1:
        return candidates[0]
    parents = {dataset.name.rpartition("/")[0] for dataset in position_tables}
    if len(parents) == 1 and all(
        _FRAME_NAME.fullmatch(dataset.name) for dataset in position_tables
    ):
        return _concatenate_frames(position_tables, columns)
    raise InputError(
        f"the positions may be in {_list_names(candidates)}. State which, as in "
        f"dataset={candidates[0].name!r}."
    )


def _find_roles(dataset: ContainerDataset, columns: str) -> dict[str, str]:
    return find_named_roles(dataset.column_names or [], columns)


def _list_names(datasets: list[ContainerDataset]) -> str:
    names = [repr(dataset.name) for dataset in datasets[:_MAX_LISTED_DATASETS]]
    return ", ".join(names + ["…"] * (len(datasets) > len(names)))


def _concatenate_frames(datasets: list[ContainerDataset], columns: str) -> ContainerDataset:
    """Return one table from a table for each frame."""
    datasets = sorted(datasets, key=lambda dataset: parse_numbers_in_name(dataset.name))
    return replace(
        datasets[0],
        name=f"{datasets[0].name} … {datasets[-1].name}",
        row_count=sum(dataset.row_count for dataset in datasets),
        byte_count=sum(dataset.byte_count for dataset in datasets),
        load=partial(_load_frames, datasets, columns),
    )


def _load_frames(datasets: list[ContainerDataset], columns: str) -> pd.DataFrame:
    tables = []
    for dataset in datasets:
        data = dataset.load()
        table = convert_records(data) if isinstance(data, np.ndarray) else data
        if "frame" not in _find_roles(dataset, columns):
            table = table.assign(frame=parse_numbers_in_name(dataset.name)[-1])
        tables.append(table)
    return pd.concat(tables)


def _check_unreadable_columns(dataset: ContainerDataset, columns: str) -> list[str]:
    """Return a note on unreadable columns. Raises InputError if one of them has a role."""
    if not dataset.unreadable_columns:
        return []
    names = [*(dataset.column_names or []), *dataset.unreadable_columns]
    for role, name in find_named_roles(names, columns).items():
        if name in dataset.unreadable_columns:
            raise InputError(
                f"{name!r} is a link or is stored as objects, which are never loaded. Save it as "
                f"numbers or plain text (in pandas, format='table'), or state columns='{role}='."
            )
    listed = escape_control_characters(", ".join(dataset.unreadable_columns)[:200])
    return [f"Links and columns of objects are left out: {listed}."]
