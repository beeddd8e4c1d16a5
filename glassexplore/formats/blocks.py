"""Text formats in which each frame is a header and a block of rows: LAMMPS files and XYZ."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product
from urllib.parse import unquote

import numpy as np
import pandas as pd

from glassexplore.formats.annotations import Annotations, encode_word
from glassexplore.formats.columns import ROLES
from glassexplore.formats.files import InputFile, LineReader, RowSpan
from glassexplore.formats.properties import Properties, convert_column, make_unique_names
from glassexplore.formats.rows import parse_rows
from glassexplore.formats.scan import AXES, Cell, DamagedDataError, FrameEntry, RawFrame, Scan
from glassexplore.particles.properties import LazyProperties
from glassexplore.support.errors import InputError

# In order of preference: u is unwrapped, and s is in units of the box.
_COORDINATE_SUFFIXES = ("u", "su", "", "s")
_NO_ANNOTATIONS = Annotations()
_GEOMETRY_NAME = re.compile("id|track|radius|diameter|i[xyz]|[xyz]s?u?")
_MISSING_NUMBERS = ["nan", "-nan", "NaN", "NAN"]


@dataclass(slots=True)
class RowBlock:
    """A frame's rows, whose columns have LAMMPS's `names`. Calling it parses them."""

    file: InputFile
    span: RowSpan
    names: tuple[str, ...]
    cell: Cell | None
    annotations: Annotations = _NO_ANNOTATIONS
    is_yaml: bool = False  # rows are YAML's "- [ 1 , 2, ]"
    labels: tuple[str, ...] = ()  # each column's name as written, "_" to omit it; default `names`
    text_columns: frozenset[int] = frozenset()  # declared as text, even where they hold digits

    def __call__(self) -> RawFrame:
        span, names, cell = self.span, self.names, self.cell
        location, text = f"{self.file.name}, line {span.line}", self.file.read_span(span)
        if self.is_yaml:
            text = text.replace(b"- [", b"").translate(bytes.maketrans(b",]", b"  "))
        best_suffix, suffixes = _require_coordinate_suffixes(names, location)
        species_name = next((name for name in ROLES["species"] if name in names), "")
        id_name = "track" if "track" in names else "id"
        image_names = {
            axis: f"i{axis}" for axis in AXES if f"i{axis}" in names and "u" not in best_suffix
        }
        numeric_names = {
            *(axis + suffix for axis, suffix in suffixes.items()),
            *image_names.values(),
        }
        numeric_names |= {id_name, "radius", "diameter"}
        values, species = parse_rows(
            text, span.rows, list(names), numeric_names, species_name, self.file.name, span.line
        )
        coordinates = {axis: values[axis + suffix] for axis, suffix in suffixes.items()}
        scaled = {axis: coordinates[axis] for axis in suffixes if "s" in suffixes[axis]}
        if cell and scaled:
            coordinates |= _unscale_coordinates(scaled, cell)
        ids = None
        if id_name in values:
            with np.errstate(invalid="ignore"):
                ids = values[id_name].astype(np.int64)
            if (is_fractional := ids != values[id_name]).any():
                line = span.line + is_fractional.argmax()
                raise DamagedDataError(
                    f"{self.file.name}, line {line}: the id is not a whole number."
                )
            ids -= self.annotations.id_offset
        diameters = 2 * values["radius"] if "radius" in values else values.get("diameter")
        unwrapped = "u" in best_suffix or "unwrapped" in self.annotations.flags
        images = {axis: values[name] for axis, name in image_names.items()}
        properties: Properties = {}
        if columns := _find_property_columns(names, self.labels or names, species_name):
            load = partial(_parse_properties, text, columns, self.text_columns)
            properties = LazyProperties(columns, span.rows, load)
        return RawFrame(
            location,
            coordinates,
            cell,
            ids,
            species,
            diameters,
            unwrapped,
            images,
            self.annotations,
            properties,
        )


def _unscale_coordinates(scaled: dict[str, np.ndarray], cell: Cell) -> dict[str, np.ndarray]:
    """Convert the (N,) coordinates `scaled`, in units of the edges of `cell`, to lengths."""
    coordinates = {}
    for axis in scaled:
        index = AXES.index(axis)
        terms = [cell.edges[AXES.index(edge), index] * values for edge, values in scaled.items()]
        coordinates[axis] = np.sum(terms, 0) + (0 if cell.origin is None else cell.origin[index])
    return coordinates


@lru_cache(16)
def _find_property_columns(
    names: tuple[str, ...], labels: tuple[str, ...], species_name: str
) -> dict[str, int]:
    """Return the index of each column without a role, by the name of its property."""
    indices = [
        index
        for index, name in enumerate(names)
        if name != species_name and not _GEOMETRY_NAME.fullmatch(name) and labels[index] != "_"
    ]
    return dict(zip(make_unique_names(unquote(labels[k]) for k in indices), indices, strict=True))


def _parse_properties(
    text: bytes, columns: dict[str, int], text_columns: frozenset[int]
) -> Properties:
    """Parse the `columns` of `text`, whose row lengths `parse_rows` has already checked."""
    if not text:
        return {name: np.empty(0) for name in columns}
    table = pd.read_csv(
        io.BytesIO(re.sub(rb"\s#.*", b"", re.sub(rb"[\r\v\f]", b" ", text))),
        sep=r"\s+",
        header=None,
        usecols=list(columns.values()),
        dtype=dict.fromkeys(text_columns, str),
        na_values={k: _MISSING_NUMBERS for k in columns.values() if k not in text_columns},
        keep_default_na=False,
        quoting=csv.QUOTE_NONE,
        encoding_errors="replace",
        low_memory=False,
    )
    for index, cells in table.items():
        if not pd.api.types.is_numeric_dtype(cells):
            table[index] = cells.replace(encode_word(""), "").map(unquote, na_action="ignore")
    return {name: convert_column(table[index]) for name, index in columns.items()}


@lru_cache(16)
def _find_coordinate_suffixes(names: tuple[str, ...]) -> tuple[str, dict[str, str]] | None:
    for best_suffix in _COORDINATE_SUFFIXES:
        if sum(axis + best_suffix in names for axis in AXES) >= 2:
            suffixes: dict[str, str] = {}
            for axis, suffix in product(AXES, (best_suffix, *_COORDINATE_SUFFIXES)):
                if axis + suffix in names:
                    suffixes.setdefault(axis, suffix)
            return best_suffix, suffixes
    return None


def _require_coordinate_suffixes(
    names: tuple[str, ...], location: str
) -> tuple[str, dict[str, str]]:
    """Return the best coordinate suffix that two axes share, and the suffix for each axis."""
    if result := _find_coordinate_suffixes(names):
        return result
    missing = "y" if any(f"x{suffix}" in names for suffix in _COORDINATE_SUFFIXES) else "x"
    raise InputError(
        f"{location}: there is no {missing} column among {' '.join(names)[:200]!r}. "
        "Positions are read from x y, xs ys, xu yu or xsu ysu."
    )


type ParsedHeader = tuple[RowBlock, float | None, float | None]  # with the step and the time
# Takes a line and the reader after it. Returns None if it consumed an item that is not a frame.
type FrameParser = Callable[[str, LineReader], ParsedHeader | None]


def scan_blocks(
    file: InputFile, scan: Scan, parse_frame: FrameParser, frame_start_pattern: bytes
) -> Scan:
    """Add all valid frames of `file` to `scan`, and return it.

    After damage, scanning resumes at the next match of `frame_start_pattern`: a restarted job may
    have appended its frames to one that a killed job left incomplete.
    """
    errors: list[DamagedDataError] = []
    with file.path.open("rb") as stream:
        lines = LineReader(stream, file.name)
        while failure := _scan_until_damage(lines, scan, parse_frame):
            errors.append(failure[0])
            if not lines.seek_match(failure[1], re.compile(frame_start_pattern)):
                break
        stream.seek(-1, 2)
        if not errors and not stream.read().isspace():
            scan.notes.append(
                f"{lines.location} has no line end, so its last number may be cut short."
            )
    if errors and not scan.entries:
        raise errors[0]
    if errors:
        scan.damage.append(f"{errors[0]} Complete frames kept: {len(scan.entries):,}.")
    return scan


def _scan_until_damage(
    lines: LineReader, scan: Scan, parse_frame: FrameParser
) -> tuple[DamagedDataError, tuple[int, int]] | None:
    """Add frames to `scan`. At damage, return the error and the reader's position before it."""
    previous_block, failure = None, None
    while (line := lines.read_nonblank_line()) is not None:
        position = lines.get_position()
        try:
            parsed = parse_frame(line, lines)
        except DamagedDataError as error:
            failure = error, position
            break
        if parsed is None:
            continue
        block, step, time = parsed
        if previous_block and previous_block.names == block.names:
            block.names = previous_block.names  # one tuple for all frames
            if previous_block.labels == block.labels:
                block.labels = previous_block.labels
        else:
            _require_coordinate_suffixes(
                block.names, f"{block.file.name}, line {block.span.line - 1}"
            )
        if block.span.rows and "columns" not in scan.metadata:
            scan.metadata["columns"] = " ".join(block.names)
        scan.add(FrameEntry(block, block.span.rows, step, time, block.cell))
        previous_block = block
    if previous_block:
        try:
            previous_block()
        except DamagedDataError as error:
            scan.entries.pop()
            return error, (previous_block.span.offset, previous_block.span.line - 1)
    return failure
