"""Numbers that a table holds as text, with decimal commas or thousands separators."""

import re

import pandas as pd

from glassexplore.formats.tables.header_rows import NUMBER, SAMPLE_ROW_COUNT, SPACES, count_numbers


def find_decimal_mark(cells: list[str]) -> str | None:
    """Return the decimal mark of the numbers `cells`; None if commas may mark thousands."""
    commas = [cell for cell in cells if "," in cell and NUMBER.fullmatch(cell)]
    for cell in commas:
        if "." in cell:
            return "," if cell.rindex(",") > cell.rindex(".") else "."
    if not all(re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", cell) for cell in commas):
        return ","
    return "." if not commas or any("." in cell for cell in cells) else None


def normalize_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """Return `cells` as text with decimal points, ASCII signs and no thousands separators."""
    separators = SPACES + ("," if decimal == "." else ".")
    text = cells.astype("string").str.replace(
        rf"(?<=\d)[{separators}](?=\d{{3}}\b)", "", regex=True
    )
    return text.str.replace(decimal, ".").str.replace("\N{MINUS SIGN}", "-")


def infer_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """Return `cells` as floats if each is a number or the text of one, and otherwise unchanged."""
    if cells.dtype.kind in "biufMm":
        return cells
    sample = cells.iloc[:SAMPLE_ROW_COUNT].dropna().astype(str).tolist()
    if count_numbers(sample) < len(sample):
        return cells
    is_text = cells.map(lambda cell: isinstance(cell, str))  # numbers have decimal points already
    text = cells.astype("string").mask(is_text, normalize_numbers(cells, decimal))
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    return numbers if numbers.count() == cells.count() else cells
