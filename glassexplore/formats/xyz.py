"""XYZ and extended XYZ, with two coordinates or three."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glassexplore.formats.annotations import (
    LONG_POTENTIAL,
    LONG_POTENTIAL_PREFIX,
    MAX_POTENTIAL_LINE_BYTES,
    Annotations,
    decode_potential,
    parse_entries,
    read_annotations,
)
from glassexplore.formats.blocks import ParsedHeader, RowBlock, scan_blocks
from glassexplore.formats.columns import apply_column_setting, label_columns
from glassexplore.formats.files import MAX_LINE_BYTES, InputFile, LineReader, RowSpan
from glassexplore.formats.properties import list_component_names
from glassexplore.formats.scan import Cell, DamagedDataError, Scan, check_particle_count

XYZ, EXTENDED_XYZ = "XYZ", "extended XYZ"
_STEP_KEYS, _TIME_KEYS = ("timestep", "step", "frame"), ("time", "t")
_VECTOR_COLUMNS = {"pos": "x y z", "position": "x y z", "positions": "x y z", "image": "ix iy iz"}
_UNRELATED_TIME = re.compile(r"\b(cpu|wall|elapsed|real|run|relaxation|persistence)[ -]time", re.I)
_LEES_EDWARDS_KEY = re.compile(r"delrx|(le|lees_?edwards|shear)_?(offset|shift)")


class _Columns(NamedTuple):
    names: list[str]  # as LAMMPS would call them
    labels: list[str]  # as written
    text_indices: frozenset[int] = frozenset()


def scan_xyz(file: InputFile, columns: str) -> Scan:
    scan, default_names = Scan(XYZ), dict[int, list[str]]()
    header_cache: dict[str, tuple[Cell | None, _Columns, Annotations]] = {}
    long_potential = None  # the last one that was written

    def parse_frame(line: str, lines: LineReader) -> ParsedHeader:
        nonlocal long_potential
        if not re.fullmatch("[0-9]{1,18}", line):
            raise DamagedDataError(
                f"{lines.location}: expected a particle count, found {line[:40]!r}."
            )
        count = check_particle_count(int(line), lines.location)
        comment, location = lines.read_line(MAX_POTENTIAL_LINE_BYTES), lines.location
        comment, _, potential_text = comment.partition(f" {LONG_POTENTIAL_PREFIX}")
        entries = parse_entries(_UNRELATED_TIME.sub("_", comment[:MAX_LINE_BYTES]))
        cache_key = str(
            [entry for entry in entries.items() if entry[0] not in _STEP_KEYS + _TIME_KEYS]
        )
        if cache_key not in header_cache:  # often only the time differs between frames
            header_cache.clear()
            header_cache[cache_key] = (
                _parse_cell(entries, location),
                _parse_columns(entries, location),
                read_annotations(entries, location),
            )
        cell, (names, file_labels, text_indices), annotations = header_cache[cache_key]
        if LONG_POTENTIAL in annotations.flags:
            if potential_text:
                long_potential = decode_potential(potential_text, location)
            annotations = replace(annotations, potential=long_potential)
        if names or cell:
            scan.format = EXTENDED_XYZ
        width = len(lines.peek_words()) if count else 0
        if count and not names and width < 2:
            raise DamagedDataError(f"{location}: a row with x and y must follow.")
        span = lines.skip_rows(count)
        if not names and count and width not in default_names:
            default_names[width] = _infer_default_names(file, span, width)
        names = (
            apply_column_setting(columns, names or default_names[width], location)
            if count
            else ["x", "y", "z"]
        )
        labels = label_columns(columns, names, file_labels or default_names[width]) if count else ()
        step = _find_number(entries, *_STEP_KEYS)
        if step is not None and not step.is_integer():  # a time step, not a step number
            step = None
        block = RowBlock(file, span, tuple(names), cell, annotations, False, labels, text_indices)
        return block, step, _find_number(entries, *_TIME_KEYS)

    return scan_blocks(file, scan, parse_frame, rb"^\s*\d+\s*$")


def _find_number(entries: dict[str, str], *keys: str) -> float | None:
    """Return the first value of `keys` that is a number, with any unit, and not a date or clock."""
    number = r"([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)(?![-:/.]?\d)"
    matches = filter(None, (re.match(number, entries[key]) for key in keys if key in entries))
    return next((float(match[1]) for match in matches), None)


def _parse_cell(entries: dict[str, str], location: str) -> Cell | None:
    def parse_array(key: str) -> np.ndarray:
        try:
            return np.array(re.findall(r"[^\s,\[\]{}]+", entries.get(key, "")), dtype=float)
        except ValueError:
            raise DamagedDataError(
                f"{location}: {key} is {entries[key][:60]!r}, not numbers."
            ) from None

    if "lattice" in entries and not entries["lattice"].isalpha():
        lattice = parse_array("lattice")
        if len(lattice) not in (4, 6, 9):
            raise DamagedDataError(f"{location}: Lattice has {len(lattice)} numbers, not 9 or 4.")
        vectors = lattice.reshape(-1, 2 if len(lattice) == 4 else 3)
    elif "cell" in entries and "columns" in entries and len(parse_array("cell")) > 1:
        vectors = np.diag(parse_array("cell")[:3])
    else:
        return None
    if not vectors.any():
        return None
    edges = np.zeros((3, 3))
    edges[: len(vectors), : vectors.shape[1]] = vectors
    edges[1, 0] = (
        edges[1, 0] or _find_number(entries, *filter(_LEES_EDWARDS_KEY.fullmatch, entries)) or 0
    )
    flags = [word[0] in "Tt1" for word in re.findall(r"\w+", entries.get("pbc", ""))] or [True]
    origin = parse_array("origin" if "origin" in entries else "cell_origin")
    periodic = tuple((flags + flags[-1:] * 2)[:3])
    return Cell(edges, np.append(origin, 0)[:3] if len(origin) > 1 else None, periodic)


def _parse_columns(entries: dict[str, str], location: str) -> _Columns:
    if "properties" in entries:
        fields = re.findall(r"([^:]+):([SRILsril]):(\d{1,3})(?::|$)", entries["properties"])
        if not fields:
            raise DamagedDataError(
                f"{location}: cannot read Properties={entries['properties'][:60]!r}."
            )
    else:
        dimensions = str(entries.get("cell", ",,").count(",") + 1)
        listed_names = filter(None, entries.get("columns", "").split(","))
        fields = [
            (name, "R", dimensions if name in _VECTOR_COLUMNS else "1") for name in listed_names
        ]
        fields = [("species" if name == "id" else name, *rest) for name, *rest in fields]
    names, labels, text_indices = list[str](), list[str](), set[int]()
    for name, type_code, width_text in fields:
        width = int(width_text)
        if type_code in "Ss":
            text_indices.update(range(len(names), len(names) + width))
        parts = _VECTOR_COLUMNS.get(name.lower(), "_" if name == "Z" else name.lower()).split()
        components = ["_"] * width if name == "Z" else list_component_names(name, width)
        if width > 1 and name.lower() not in _VECTOR_COLUMNS:
            parts = [component.lower() for component in components]
        names += (parts + ["_"] * width)[:width]
        labels += components
    return _Columns(names, labels, frozenset(text_indices))


def _infer_default_names(file: InputFile, span: RowSpan, width: int) -> list[str]:
    if width > 3:
        return ["species", "x", "y", "z"] + [f"column{c + 1}" for c in range(4, width)]
    start = file.read_span(span._replace(size=min(span.size, 4096)))
    # A first column of words or whole numbers is the species.
    if width == 3 and not re.search(rb"^\s*[-+]?\d*\.\d", start, re.MULTILINE):
        return ["species", "x", "y"]
    return ["x", "y", "z"][:width]
