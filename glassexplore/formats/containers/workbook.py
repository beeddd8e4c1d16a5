"""Excel workbooks, read by calamine."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from glassexplore.formats.containers.dataset import FLOAT_BYTES, ContainerDataset
from glassexplore.formats.tables.arrays import check_table_size
from glassexplore.formats.tables.header_rows import (
    SAMPLE_ROW_COUNT,
    count_numbers,
    find_named_header,
    find_unnamed_header,
    make_default_names,
    read_labels,
)
from glassexplore.formats.tables.text_numbers import find_decimal_mark, infer_numbers
from glassexplore.settings.own_data import MAX_WORKBOOK_CELLS
from glassexplore.support.errors import InputError

_CELL_REFERENCE = re.compile(rb"""\br=["']([A-Z]{1,3})(\d+)""")
_MISSING_MARKERS = ["", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "None", "null", "NULL"]
_TOO_MANY_CELLS = (
    f"its sheets span over {MAX_WORKBOOK_CELLS:,} cells, the limit. "
    "Delete any stray cells, or save the table as CSV."
)
_READ_BYTES = 1 << 22


@contextmanager
def open_datasets(path: Path, columns: str, max_bytes: int) -> Iterator[list[ContainerDataset]]:
    if zipfile.is_zipfile(path):
        _check_xlsx_size(path, max_bytes)
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            names = [s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            sheets = [workbook.get_sheet_by_name(n, load_merged_cells=False) for n in names]
            if sum(sheet.height * sheet.width for sheet in sheets) > MAX_WORKBOOK_CELLS:
                raise InputError(_TOO_MANY_CELLS)  # an .xls file can be measured only once loaded
            yield list(filter(None, (_find_table(sheet, columns) for sheet in sheets)))
    except CalamineError as error:
        raise ValueError(error) from error


def _check_xlsx_size(path: Path, max_bytes: int) -> None:
    """Refuse a workbook that is too large, before calamine allocates each sheet's rectangle.

    One stray cell could otherwise exhaust memory.
    """
    cell_count = 0
    with zipfile.ZipFile(path) as archive:
        check_table_size(0, sum(entry.file_size for entry in archive.infolist()), "it", max_bytes)
        for entry in archive.infolist():
            row_count = column_count = 0
            with archive.open(entry) as stream:
                tail = b""
                while block := stream.read(_READ_BYTES):
                    if references := _CELL_REFERENCE.findall(tail + block):
                        letters, digits = map(set, zip(*references, strict=True))
                        row_count = max(row_count, *map(int, digits))
                        column_count = max(column_count, *map(_to_column_number, letters))
                    tail = block[-20:]
                    if cell_count + row_count * column_count > MAX_WORKBOOK_CELLS:
                        raise InputError(_TOO_MANY_CELLS)
            cell_count += row_count * column_count


def _to_column_number(letters: bytes) -> int:
    return sum(26**k * (letter - ord("A") + 1) for k, letter in enumerate(reversed(letters)))


def _find_table(sheet: Any, columns: str) -> ContainerDataset | None:
    """Return the table under any title rows; None if the sheet has no numbers."""
    sample = sheet.to_python(nrows=SAMPLE_ROW_COUNT)
    rows = [[str(cell) for cell in row] for row in sample]
    if not any(map(count_numbers, rows)):
        return None
    index = find_named_header(rows, columns)
    header = find_unnamed_header(rows) if index is None else (index, rows[index])
    if header is None:
        return None
    index, names = header
    names = names if any(names) else make_default_names(len(names))
    labels, start = read_labels(rows, index, names, columns)
    row_count = sheet.height - start
    load = partial(_load_table, sheet, labels, names, start)
    byte_count, first_row = FLOAT_BYTES * row_count * len(labels), sheet.start[0] + start + 1
    return ContainerDataset(sheet.name, labels, row_count, byte_count, load, first_row=first_row)


def _load_table(sheet: Any, labels: list[str], header_row: list[str], start: int) -> pd.DataFrame:
    rows = sheet.to_python(empty_as_none=True)[start:]
    repeated_header = [name or None for name in header_row]
    blank_row = [None] * len(labels)
    rows = [blank_row if row == repeated_header else row for row in rows]
    table = pd.DataFrame(rows, dtype=object)
    columns = {index: _convert_cells(cells) for index, cells in table.items()}
    return pd.DataFrame(columns, copy=False).set_axis(labels, axis=1)


def _convert_cells(cells: pd.Series) -> pd.Series:
    """Return a column of Python objects in its own dtype. Text is read as it is in a CSV file."""
    cells = cells.mask(cells.isin(_MISSING_MARKERS), None).infer_objects()
    if cells.dtype.kind != "O":
        return cells
    sample = [cell.strip() for cell in cells.iloc[:SAMPLE_ROW_COUNT] if isinstance(cell, str)]
    decimal = find_decimal_mark(sample)
    return infer_numbers(cells, decimal) if decimal else cells
