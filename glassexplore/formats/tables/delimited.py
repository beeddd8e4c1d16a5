"""CSV from trackpy, TrackMate and spreadsheets."""

import csv
import re
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from glassexplore.formats.columns import ROLES, normalize_name
from glassexplore.formats.files import InputFile
from glassexplore.formats.scan import AXES, DamagedDataError, Scan
from glassexplore.formats.tables.column_inference import TableHeader, read_header
from glassexplore.formats.tables.header_rows import (
    SAMPLE_ROW_COUNT,
    Rows,
    count_numbers,
    find_named_header,
    find_unnamed_header,
    read_labels,
)
from glassexplore.formats.tables.table import (
    NUMERIC_ROLES,
    convert_to_numbers,
    has_text_stamps,
    scan_table,
    select_columns,
)
from glassexplore.formats.tables.text_numbers import (
    find_decimal_mark,
    infer_numbers,
    normalize_numbers,
)
from glassexplore.settings.own_data import MAX_CSV_PROPERTY_BYTES, MAX_TABLE_ROWS
from glassexplore.support.errors import InputError

_WHITESPACE = r"\s+"
_SEPARATORS = (";", "\t", ",", "|", _WHITESPACE)
_CHUNK_ROWS = 100_000
_AUXILIARY_NAMES = {*ROLES["id"], "cid", "date"}  # other columns that ids or times depend on
_TOO_MANY_PROPERTIES = (
    f"The other columns exceed {MAX_CSV_PROPERTY_BYTES / 1e6:g} MB, and are not kept as "
    "properties. To keep some, pass a DataFrame with those."
)


@dataclass
class _Layout:
    separator: str
    header: TableHeader
    first_coordinate: tuple[str, str]  # its role, and its name as written
    skipped_line_count: int  # before the first row of data
    width: int
    decimal: str


def scan_csv(file: InputFile, columns: str) -> Scan:
    layout = _detect_layout(file, columns)
    table, others, notes = _read_columns(file, layout)
    damage, names = [], layout.header.names
    with file.path.open("rb") as stream:
        stream.seek(max(0, file.path.stat().st_size - 4096))
        last_line = stream.read().decode(errors="replace").rpartition("\n")[2]
    closes_quoted_cell = last_line.count('"') % 2 == 1  # so its row began on an earlier line
    if last_line.strip() and (
        file.damage
        or (
            len(_split_rows([last_line], layout.separator)[0]) < len(names)
            and not closes_quoted_cell
        )
    ):
        damage.append(f"{file.name}, line {table.index[-1]}: the last row is cut short.")
        table = table.iloc[:-1]
        stamps = table.get("frame", table.get("time"))
        if stamps is not None and stamps.is_monotonic_increasing and stamps.nunique() > 1:
            table = table[stamps < stamps.max()]
            damage[0] += " The frames before its own are kept."
        others = others.loc[table.index]
    normalized_names = {normalize_name(name) for name in names}
    program = (
        "TrackMate "
        if "positionx" in normalized_names
        else "trackpy "
        if {"particle", "ecc"} <= normalized_names
        else ""
    )
    scan = scan_table(table, others, layout.header, f"{program}CSV", file.name, "line")
    scan.damage += damage
    scan.notes += notes
    return scan


def _split_rows(lines: list[str], separator: str) -> Rows:
    """Return the first rows of `lines` as cells. A quoted cell may span several lines."""
    stripped = (line.rstrip("\r").replace("\r", " ").removeprefix("#") for line in lines)
    if separator == _WHITESPACE:
        return [line.split() for line in islice(stripped, SAMPLE_ROW_COUNT)]
    rows = csv.reader(
        (f"{line}\n" for line in stripped), delimiter=separator, skipinitialspace=True
    )
    return list(islice(rows, SAMPLE_ROW_COUNT))


def _find_header(file: InputFile, columns: str) -> tuple[str, Rows, int, list[str]]:
    """Return the separator, the first rows split by it, and the header's row index and names."""
    lines = re.split(r"\r\n?|\n", file.read_head().decode(errors="replace"))
    options = [(separator, _split_rows(lines, separator)) for separator in _SEPARATORS]
    for separator, rows in options:
        if (index := find_named_header(rows, columns)) is not None:
            if not any(map(any, rows[1:])):
                raise DamagedDataError(f"{file.name} has a header, but no rows.")
            return separator, rows, index, rows[index]
    separator, rows = max(options, key=lambda option: sum(map(count_numbers, option[1])))
    if header := find_unnamed_header(rows):
        return separator, rows, *header
    raise InputError(
        f"{file.name} is not a trajectory: it starts with {lines[0][:40]!r}, and is no LAMMPS "
        "dump or data file, GSD, XYZ or table with rows of x and y."
    )


def _detect_layout(file: InputFile, columns: str) -> _Layout:
    separator, rows, index, names = _find_header(file, columns)
    labels, skipped_line_count = read_labels(rows, index, names, columns)
    header = read_header(labels, columns, f"{file.name}, line {max(index, 0) + 1}")
    axes = {axis: header.roles[axis] for axis in AXES if axis in header.roles}
    data = rows[skipped_line_count:]
    for line, row in enumerate(data, start=skipped_line_count + 1):
        if any(cell.strip() for cell in row[len(names) :]):
            raise InputError(
                f"{file.name}, line {line}: {len(row)} values under {len(names)} column names. "
                "Numbers with decimal commas need semicolons between them, or quotes."
            )
    cells = [row[column].strip() for row in data for column in axes.values() if len(row) > column]
    width = max(len(names), *map(len, data))
    first = next((axis, names[column]) for axis, column in axes.items())
    return _Layout(
        separator,
        header,
        first,
        skipped_line_count,
        width,
        _detect_decimal_mark(cells, separator, file.name),
    )


def _detect_decimal_mark(cells: list[str], separator: str, name: str) -> str:
    """Return the decimal mark of `cells`, a sample of coordinates in the file `name`."""
    if decimal := find_decimal_mark(cells):
        return decimal
    if separator == ";":
        return ","
    example = next(cell for cell in cells if "," in cell)
    raise InputError(
        f"{name}: the comma in {example!r} may mark decimals or thousands. "
        "Save the table with decimal points and without thousands separators."
    )


def _read_columns(file: InputFile, layout: _Layout) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Return the columns with a role and the other columns, indexed by line, and any notes."""
    parts, other_parts, notes = [], [], list[str]()
    other_columns, byte_count = layout.header.list_other_columns(), 0
    try:
        with pd.read_csv(
            file.path,
            sep=layout.separator,
            names=range(layout.width),
            skiprows=layout.skipped_line_count,
            decimal=layout.decimal,
            skip_blank_lines=False,
            skipinitialspace=True,
            encoding="utf-8-sig",
            encoding_errors="replace",
            compression=None,
            chunksize=_CHUNK_ROWS,
            low_memory=False,
        ) as chunks:
            for chunk in chunks:
                if chunk.empty:
                    raise InputError(f"{file.name}: a quotation mark above the data is not closed.")
                if chunk.index[-1] >= MAX_TABLE_ROWS:
                    raise InputError(f"{file.name} has over {MAX_TABLE_ROWS:,} rows, the limit.")
                chunk.index += layout.skipped_line_count + 1
                chunk = _drop_repeated_headers(chunk, layout)
                parts.append(_convert_role_columns(chunk, layout, file.name))
                other_parts.append(select_columns(chunk, other_columns))
                byte_count += other_parts[-1].memory_usage(index=False).sum()
                if byte_count > MAX_CSV_PROPERTY_BYTES and not notes:
                    other_columns = {
                        name: index
                        for name, index in other_columns.items()
                        if normalize_name(name) in _AUXILIARY_NAMES
                    }
                    other_parts = [part[list(other_columns)].copy() for part in other_parts]
                    notes.append(_TOO_MANY_PROPERTIES)
    except pd.errors.ParserError as error:
        raise InputError(f"{file.name}: {str(error).rpartition('error: ')[2].strip()}.") from error
    others = pd.concat(other_parts)
    for name in others:
        others[name] = infer_numbers(others[name], layout.decimal)
    return pd.concat(parts), others, notes


def _drop_repeated_headers(chunk: pd.DataFrame, layout: _Layout) -> pd.DataFrame:
    """Return `chunk` without the header rows that concatenated files repeat."""
    axis, heading = layout.first_coordinate
    cells = chunk[layout.header.roles[axis]]
    return chunk if pd.api.types.is_numeric_dtype(cells) else chunk[cells != heading]


def _convert_role_columns(chunk: pd.DataFrame, layout: _Layout, name: str) -> pd.DataFrame:
    table = select_columns(chunk, layout.header.roles)
    for role in table.columns.intersection([*NUMERIC_ROLES, "id"]):
        cells = table[role]
        if pd.api.types.is_numeric_dtype(cells) or has_text_stamps(cells, layout.header):
            continue
        cells = normalize_numbers(cells, layout.decimal)
        table[role] = (
            cells
            if role == "id"
            else convert_to_numbers(cells, lambda index: f"{name}, line {index}")
        )
    return table
