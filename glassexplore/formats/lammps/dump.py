"""The reader of LAMMPS dumps of the styles atom, custom and yaml."""

import re
from dataclasses import replace
from functools import lru_cache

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
from glassexplore.formats.files import InputFile, LineReader
from glassexplore.formats.lammps.bounds import make_cell_from_bounds
from glassexplore.formats.lammps.export import POTENTIAL_ITEM
from glassexplore.formats.scan import Cell, DamagedDataError, Scan, check_particle_count
from glassexplore.particles import Units
from glassexplore.support.errors import InputError

DUMP = "LAMMPS dump"
UNITS = {
    "lj": Units("σ", "τ"),
    "real": Units("Å", "fs"),
    "metal": Units("Å", "ps"),
    "si": Units("m", "s"),
    "cgs": Units("cm", "s"),
    "electron": Units("Bohr", "fs"),
    "micro": Units("µm", "µs"),
    "nano": Units("nm", "ns"),
}


def scan_dump(file: InputFile, columns: str) -> Scan:
    scan, is_yaml = Scan(DUMP), not file.read_head().lstrip().startswith(b"ITEM:")
    annotations = Annotations()

    def parse_frame(line: str, lines: LineReader) -> ParsedHeader | None:
        nonlocal annotations
        if line == POTENTIAL_ITEM and LONG_POTENTIAL in annotations.flags:
            _read_long_potential(lines, scan, annotations)
            return None
        items = _read_yaml_header(line, lines) if is_yaml else _read_text_header(line, lines)
        if not {"count", "cell", "names"} <= set(items):
            raise DamagedDataError(f"{lines.location}: the number of atoms or the box is missing.")
        if items["count"] < 0:
            raise DamagedDataError(f"{lines.location}: the number of atoms is negative.")
        units_text = items.get("units", "")
        if units_text in UNITS:
            scan.units, scan.metadata["units"] = UNITS[units_text], units_text
        elif units_text:  # annotations of `gx.write`: the first frame's apply to all
            annotations = read_annotations(parse_entries(units_text), lines.location)
        names = apply_column_setting(
            columns, [name.lower() for name in items["names"]], lines.location
        )
        labels = label_columns(columns, names, items["names"])
        span = lines.skip_rows(check_particle_count(int(items["count"]), lines.location))
        if is_yaml and lines.peek_words() == ["..."]:
            lines.read_line()
        block = RowBlock(file, span, tuple(names), items["cell"], annotations, is_yaml, labels)
        return block, items.get("step"), items.get("time")

    return scan_blocks(file, scan, parse_frame, rb"---\s*$" if is_yaml else rb"ITEM: (UNITS|TIME)")


def _read_long_potential(lines: LineReader, scan: Scan, annotations: Annotations) -> None:
    """Read the potential after an export's last frame into the frames that have `annotations`."""
    text = lines.read_line(MAX_POTENTIAL_LINE_BYTES).removeprefix(LONG_POTENTIAL_PREFIX)
    try:
        completed = replace(annotations, potential=decode_potential(text, lines.location))
    except InputError as error:
        raise DamagedDataError(str(error)) from error
    for entry in scan.entries:
        if isinstance(entry.load, RowBlock) and entry.load.annotations is annotations:
            entry.load.annotations = completed


def _read_text_header(line: str, lines: LineReader) -> dict:
    """Read from the item in `line` up to and including ITEM: ATOMS."""
    items: dict = {}
    while True:
        match line.split():
            case ["ITEM:", "UNITS"]:
                items["units"] = lines.read_line()
            case ["ITEM:", "TIME"]:
                items["time"] = lines.read_numbers("the time")[0]
            case ["ITEM:", "TIMESTEP"]:
                items["step"] = lines.read_numbers("the step")[0]
            case ["ITEM:", "NUMBER", "OF", "ATOMS"]:
                items["count"] = lines.read_numbers("the number of atoms")[0]
                check_particle_count(int(items["count"]), lines.location)
            case ["ITEM:", "NUMBER", "OF", _] | ["ITEM:", "DIMENSION"]:
                raise InputError(
                    f"{lines.location}: this is a local or grid dump, without particles."
                )
            case ["ITEM:", "BOX", "BOUNDS", *flags]:
                items["cell"] = _read_cell(flags, lines)
            case ["ITEM:", "ATOMS", *names]:
                return items | {"names": names}
            case ["ITEM:", _, *_]:  # another program's addition, with one line of content
                lines.read_line()
            case _:
                raise DamagedDataError(
                    f"{lines.location}: expected an ITEM of a header, found {line[:40]!r}."
                )
        line = lines.read_nonblank_line() or lines.read_line()


def _read_cell(flags: list[str], lines: LineReader) -> Cell:
    is_tilted = "xy" in flags or len(lines.peek_words()) == 3  # some programs omit the tilt flags
    width = 4 if "abc" in flags else 3 if is_tilted else 2
    x, y = (lines.read_numbers(f"{width} numbers for the box", width) for _ in "xy")
    z = (
        [0.0] * width
        if lines.peek_words()[:1] == ["ITEM:"]
        else lines.read_numbers("the box's z", width)
    )
    boundaries = [flag for flag in flags if len(flag) == 2 and set(flag) <= set("pfsm")] or ["pp"]
    periodic = tuple(boundary == "pp" for boundary in (boundaries + boundaries[-1:] * 2)[:3])
    if "abc" in flags:
        return Cell(np.array([x, y, z])[:, :3], np.array([x[3], y[3], z[3]]), periodic)
    return make_cell_from_bounds(
        [x[:2], y[:2], z[:2]], [x[2], y[2], z[2]] if is_tilted else [0, 0, 0], periodic
    )


def _read_yaml_header(line: str, lines: LineReader) -> dict:
    """Read from "---" up to and including "data:". LAMMPS lays each value out on one line."""
    if line != "---":
        raise DamagedDataError(f"{lines.location}: expected '---', found {line[:40]!r}.")
    values, box, keywords = {}, [], ""
    while (line := lines.read_line()) != "data:":
        keywords = line if line.startswith("keywords:") else keywords
        key, colon, value = re.sub(r"[\[\],]", " ", line).partition(":")
        if colon:
            values[key] = value.strip()
        else:
            box.append(key.split()[1:])
    try:
        keys = {"count": "natoms", "step": "timestep", "time": "time"}
        items: dict = {item: float(values[key]) for item, key in keys.items() if key in values}
        bounds, tilts = np.array(box[:3], float).reshape(3, 2), np.array([*box, [0] * 3][3], float)
        periodic = tuple(boundary == "p" for boundary in values["boundary"].split()[::2])
        if len(periodic) != 3 or not np.isfinite(list(items.values())).all():
            raise ValueError
        cell = make_cell_from_bounds(bounds.tolist(), tilts.tolist(), periodic)
        names = _parse_yaml_keywords(keywords)
        return items | {"cell": cell, "names": names, "units": values.get("units", "")}
    except KeyError, ValueError:
        raise DamagedDataError(
            f"{lines.location}: the header above is not that of a YAML dump."
        ) from None


@lru_cache(16)
def _parse_yaml_keywords(line: str) -> tuple[str, ...]:
    """Return the names in "keywords: [ id, 'c_d[1]', ]". Older LAMMPS omits the quotes."""
    if not (match := re.fullmatch(r"keywords:\s*\[(.*)\]", line)):
        raise ValueError(line)
    return tuple(word.strip("'\"") for word in match[1].replace(",", " ").split())
