"""A parser for rows of numbers and labels separated by whitespace, which works on bytes."""

from typing import NamedTuple

import numpy as np

from glassexplore.formats.scan import DamagedDataError
from glassexplore.particles.text import escape_control_characters
from glassexplore.support.jit import kernel

_SKIP, _NUMBER, _LABEL = range(3)
_TAB, _NEWLINE, _RETURN, _SPACE, _HASH, _PLUS, _MINUS, _POINT, _ZERO, _D, _E = b"\t\n\r #+-.0de"
_POWERS_OF_TEN = np.array([float(10**k) for k in range(309)])
_MAX_EXPONENT = 280  # above it, 18 digits could overflow
_MIN_ROWS_FOR_TRUNCATION_CHECK, _TRUNCATION_SAMPLE_ROWS = 10, 200


class ParsedRows(NamedTuple):
    numbers: dict[str, np.ndarray]
    labels: tuple[np.ndarray, list[str]] | None  # indices into the distinct words


def parse_rows(
    text: bytes,
    row_count: int,
    names: list[str],
    numeric_names: set[str],
    label_name: str,
    file_name: str,
    first_line: int,
) -> ParsedRows:
    """Parse the columns `numeric_names` and `label_name` of the `row_count` rows in `text`.

    `names` lists all columns. `file_name` and `first_line` locate the rows in error messages.
    """
    column_types = np.array(
        [_LABEL if n == label_name else _NUMBER if n in numeric_names else _SKIP for n in names]
    )
    values, starts = np.empty((len(names), row_count)), np.empty(row_count, np.int64)
    terminated_text = text if text.endswith(b"\n") else text + b"\n"
    row, column = _parse_values(
        np.frombuffer(terminated_text, np.uint8), column_types, _POWERS_OF_TEN, values, starts
    )

    def split_row(row: int) -> list[str]:
        end = text.find(b"\n", starts[row])
        words = text[starts[row] : end if end >= 0 else None].split()
        return [word.decode(errors="replace") for word in words]

    if row < row_count:
        words, location = split_row(row), f"{file_name}, line {first_line + row}"
        if len(words) != len(names) or column >= len(names):
            raise DamagedDataError(
                f"{location}: {len(words)} values where particle {row + 1:,} of {row_count:,} "
                f"should have {len(names)} ({' '.join(names)}); the frame is "
                "truncated or malformed."
            )
        raise DamagedDataError(
            f"{location}: {names[column]} is {words[column][:40]!r}, not a finite number."
        )
    if (
        row_count > _MIN_ROWS_FOR_TRUNCATION_CHECK
        and column_types[-1] == _NUMBER
        and not text[-1:].isspace()
        and first_line > row_count  # a later frame than the first
    ):
        shortest = min(
            len(split_row(k)[-1]) for k in range(min(row_count - 1, _TRUNCATION_SAMPLE_ROWS))
        )
        if len(split_row(row_count - 1)[-1]) < shortest:
            raise DamagedDataError(
                f"{file_name}, line {first_line + row_count - 1}: the last number seems cut short."
            )
    labels = None
    if label_name in names:
        codes, first_rows = _factorize_hashes(values[names.index(label_name)])
        labels = (
            codes,
            [
                escape_control_characters(split_row(row)[names.index(label_name)])
                for row in first_rows
            ],
        )
    return ParsedRows(
        {n: values[names.index(n)] for n in numeric_names.intersection(names)}, labels
    )


@kernel
def _is_blank(byte: int) -> bool:
    """Return whether `byte` is whitespace for `bytes.split`. Other control bytes are not."""
    return (byte == _SPACE) | ((byte >= _TAB) & (byte <= _RETURN))


@kernel
def _parse_values(
    text: np.ndarray,
    column_types: np.ndarray,
    powers: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
) -> tuple[int, int]:
    """Fill the (columns, rows) `values`, with hashes for labels, and the row offsets `starts`.

    Return the row and the column reached. `text` must end with a newline.

    Decimals are exact to 15 digits and to the last bit or two beyond. It is one function because
    passing an array to another would cost more than reading a number.
    """
    one, offset = np.uint64(1), np.uint64(0)
    for row in range(values.shape[1]):
        starts[row] = offset
        if offset >= len(text):
            return row, 0
        for column in range(len(column_types) + 1):
            while _is_blank(text[offset]) and text[offset] != _NEWLINE:
                offset += one
            if (text[offset] == _NEWLINE or text[offset] == _HASH) != (column == len(column_types)):
                return row, len(column_types)
            if column == len(column_types):
                break
            digits = 0
            if column_types[column] != _NUMBER:
                while not _is_blank(text[offset]):
                    digits = digits * 257 + text[offset]
                    offset += one
                values[column, row] = digits & (2**53 - 1)
                continue
            negative = text[offset] == _MINUS
            offset += np.uint64(negative | (text[offset] == _PLUS))
            exponent, first = 0, offset
            while np.uint8(text[offset] - _ZERO) < 10:
                if digits < 10**17:
                    digits = 10 * digits + (text[offset] - _ZERO)
                else:
                    exponent += 1
                offset += one
            if text[offset] == _POINT:
                offset, first = offset + one, first + one
                while np.uint8(text[offset] - _ZERO) < 10:
                    if digits < 10**17:
                        digits, exponent = 10 * digits + (text[offset] - _ZERO), exponent - 1
                    offset += one
            # The exponent follows e or Fortran's d, in either case.
            if offset != first and _D <= text[offset] | _SPACE <= _E:
                offset += one
                sign = -1 if text[offset] == _MINUS else 1
                offset += np.uint64((text[offset] == _MINUS) | (text[offset] == _PLUS))
                written_exponent, first = 0, offset
                while np.uint8(text[offset] - _ZERO) < 10:
                    written_exponent = min(10 * written_exponent + (text[offset] - _ZERO), 9999)
                    offset += one
                exponent += sign * written_exponent
            if offset == first or text[offset] > _SPACE or exponent > _MAX_EXPONENT:
                return row, column
            power = powers[min(abs(exponent), len(powers) - 1)]
            value = digits / power if exponent < 0 else digits * power
            values[column, row] = -value if negative else value
        while text[offset] != _NEWLINE:
            offset += one
        offset += one
    return values.shape[1], 0


@kernel
def _factorize_hashes(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's index among the distinct `hashes`, and the first row of each of those."""
    codes, first_rows, distinct_count = (
        np.empty(len(hashes), np.int64),
        np.empty(len(hashes), np.int64),
        0,
    )
    size = np.uint64(2 * len(hashes) + 1)
    slots = np.full(size, -1, np.int32)
    for row, value in enumerate(hashes):
        slot = np.uint64(value)
        slot = slot if slot < size else slot % size  # short labels need no slow division
        while slots[slot] >= 0 and hashes[first_rows[slots[slot]]] != value:
            slot = (slot + np.uint64(1)) % size
        if slots[slot] < 0:
            slots[slot], first_rows[distinct_count] = distinct_count, row
            distinct_count += 1
        codes[row] = slots[slot]
    return codes, first_rows[:distinct_count]
