"""The header among the first rows of a CSV file or a worksheet, which may start with titles."""

import re

from glassexplore.formats.columns import apply_column_setting, find_roles
from glassexplore.formats.scan import AXES
from glassexplore.particles.text import escape_control_characters

SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"  # which may separate thousands
NUMBER = re.compile(rf"[-+\N{{MINUS SIGN}}]?[.,]?\d([\d.,]|[{SPACES}]\d{{3}})*([eE][-+]?\d+)?")
SAMPLE_ROW_COUNT = 400
_MAX_TITLE_ROWS = 60

type Rows = list[list[str]]


def count_numbers(row: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell.strip())) for cell in row)


def find_named_header(rows: Rows, columns: str) -> int | None:
    """Return the index of the row that names two coordinates, if any does."""
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        roles = find_roles(apply_column_setting(columns if "=" in columns else "", row, None))
        axes = [roles[axis] for axis in AXES if axis in roles]
        if len(axes) < 2:
            continue
        # A title may mention x and y too, but has no numbers under them.
        if not any(map(any, rows[1:])) or any(
            len(below) >= len(row) - 1 and count_numbers([[*below, ""][c] for c in axes]) > 1
            for below in rows[index + 1 : index + 12]
        ):
            return index
    return None


def find_unnamed_header(rows: Rows) -> tuple[int, list[str]] | None:
    """Return the index of the row above the numbers (or -1) and the names; None without numbers."""
    numeric = [k for k, row in enumerate(rows) if 2 * count_numbers(row) >= max(len(row), 3)]
    if not numeric or 2 * len(numeric) < sum(map(any, rows[numeric[0] :])):
        return None
    index, width = numeric[0] - 1, len(rows[numeric[0]])
    if index >= 0 and len(rows[index]) == width:
        return index, rows[index]
    return index, make_default_names(width)


def make_default_names(width: int) -> list[str]:
    return ["x", "y"] if width == 2 else [f"column {c + 1}" for c in range(width)]


def read_labels(
    rows: Rows, header_index: int, names: list[str], columns: str
) -> tuple[list[str], int]:
    """Return `names`, and the index of the first row of data.

    A name with a role gets the unit in any row under it. The others stay as they are written.
    """
    start = next(k for k in range(header_index + 1, len(rows)) if count_numbers(rows[k]))
    labels = [escape_control_characters(" ".join(name.splitlines())) for name in names]
    role_indices = find_roles(apply_column_setting(columns, names, None)[: len(names)]).values()
    for row in rows[header_index + 1 : start]:  # TrackMate has a row of units
        for column, cell in enumerate(row):
            if column in role_indices and re.fullmatch(r"[(\[]\w+[)\]]", cell.strip()):
                labels[column] += f" {cell.strip()}"
    return labels, start
