"""The reader of LAMMPS data files."""

import re
from dataclasses import replace

import numpy as np

from glassexplore.formats.annotations import (
    LONG_POTENTIAL,
    LONG_POTENTIAL_PREFIX,
    MAX_POTENTIAL_LINE_BYTES,
    decode_potential,
    parse_entries,
    read_annotations,
)
from glassexplore.formats.blocks import RowBlock
from glassexplore.formats.columns import apply_column_setting
from glassexplore.formats.files import InputFile, LineReader, RowSpan
from glassexplore.formats.lammps.dump import UNITS
from glassexplore.formats.lammps.export import DATA_TITLE
from glassexplore.formats.lammps.hybrid import find_diameter_column
from glassexplore.formats.rows import parse_rows
from glassexplore.formats.scan import Cell, FrameEntry, RawFrame, Scan, check_particle_count
from glassexplore.support.errors import InputError

_ATOM_STYLES = {
    "atomic": "id type x y z",
    "molecular": "id mol type x y z",
    "charge": "id type q x y z",
    "full": "id mol type q x y z",
    "sphere": "id type diameter density x y z",
    "ellipsoid": "id type flag density x y z",
    "dipole": "id type q x y z mux muy muz",
    "bond": "id mol type x y z",
    "angle": "id mol type x y z",
    "peri": "id type volume density x y z",
    "body": "id type flag mass x y z",
    "line": "id mol type flag density x y z",
    "bpm/sphere": "id mol type diameter density x y z",
}
_INFERABLE_STYLES = ("atomic", "molecular", "charge", "full", "sphere", "dipole")
_HEADER_LINE = re.compile(r"((?:[-+.\d]\S*\s+)+)([a-z].*)")


def scan_data(file: InputFile, columns: str) -> Scan:
    with file.path.open("rb") as stream:
        lines = LineReader(stream, file.name)
        title = lines.read_line()
        header, (style, *substyles) = _read_header(lines)
        count = check_particle_count(int(header["atoms"][0]), file.name)
        width = len(lines.peek_words())
        span = lines.skip_rows(count)
        has_angular_velocities = (
            lines.read_nonblank_line() != "Velocities" or len(lines.peek_words()) > 4
        )
    cell = _make_cell(header, file.name)
    if columns and "=" not in columns:
        names = ["_"] * width
    elif style == "hybrid":
        fields = " ".join(
            _ATOM_STYLES.get(substyle, "") for substyle in ["atomic", *substyles]
        ).split()
        names = _match_layout(" ".join(dict.fromkeys(fields)), width) if substyles else []
        names = names or _infer_hybrid_columns(
            file, span, width, header, cell, has_angular_velocities, "write_data" in title
        )
    else:
        names = _match_layout(_ATOM_STYLES.get(style, ""), width) or _infer_columns(
            file, span, width, header, cell
        )
    names = apply_column_setting(columns, names, f"{file.name}, line {span.line}")
    scan, title_values = Scan("LAMMPS data"), dict(re.findall(r"(timestep|units) = (\w+)", title))
    scan.units = UNITS.get(title_values.get("units", ""), scan.units)
    scan.metadata["columns"] = " ".join(names)
    block = RowBlock(file, span, tuple(names), cell)
    if title.startswith(DATA_TITLE):
        scan.add(_make_exported_entry(block, cell, title.removeprefix(DATA_TITLE)))
        return scan
    scan.notes.append("A data file does not state its boundaries: they are periodic by default.")
    step = int(title_values["timestep"]) if title_values.get("timestep", "").isdecimal() else None
    scan.add(FrameEntry(block, count, step, cell=cell))
    return scan


def _make_exported_entry(block: RowBlock, cell: Cell, title: str) -> FrameEntry:
    """Return the entry of a file that `gx.write` wrote, with the annotations in its `title`."""
    entries, location = parse_entries(title), f"{block.file.name}, line 1"
    try:
        time, id_offset = float(entries["time"]), int(entries["id_offset"])
        px, py = entries["pbc"].split()
    except KeyError, ValueError:
        raise InputError(
            f"{location}: the title must have a valid time, pbc and id_offset, got {title[:80]!r}."
        ) from None
    annotations = replace(read_annotations(entries, location), id_offset=id_offset)
    if LONG_POTENTIAL in annotations.flags:
        end = block.span.offset + block.span.size
        footer = block.file.read_span(
            block.span._replace(offset=end, size=MAX_POTENTIAL_LINE_BYTES)
        )
        text = (
            footer.decode(errors="replace").partition(LONG_POTENTIAL_PREFIX)[2].partition("\n")[0]
        )
        annotations = replace(
            annotations, potential=decode_potential(text.strip(), block.file.name)
        )
    cell = replace(cell, periodic=(px == "T", py == "T", True))
    # The densities only set the masses to 1, and are not a property of the frame.
    labels = tuple("_" if name == "density" else name for name in block.names)
    block = replace(block, cell=cell, annotations=annotations, labels=labels)
    return FrameEntry(block, block.span.rows, time=time, cell=cell)


def _read_header(lines: LineReader) -> tuple[dict[str, list[float]], list[str]]:
    """Return the header's numbers by keyword, and the words of the style beside 'Atoms'."""
    header: dict[str, list[float]] = {}
    while (line := lines.read_nonblank_line()) is not None:
        text, _, comment = line.partition("#")
        if text.strip() == "Atoms" and "atoms" in header:
            return header, re.sub(r"/(kk|omp)\b", "", comment).split() or [""]
        if entry := _HEADER_LINE.fullmatch(text.strip()):
            try:
                numbers = [float(word) for word in entry[1].lower().replace("d", "e").split()]
            except ValueError:
                raise InputError(f"{lines.location}: cannot read {text[:60]!r}.") from None
            header.setdefault(" ".join(entry[2].split()), numbers)
    raise InputError(f"{lines.location}: the file ends without an Atoms section.")


def _make_cell(header: dict[str, list[float]], name: str) -> Cell:
    try:
        if "avec" in header:
            edges = np.array([header["avec"], header["bvec"], header.get("cvec", [0, 0, 1])])
            return Cell(edges.reshape(3, 3), np.reshape(header.get("abc origin", [0.0] * 3), 3))
        (x0, x1), (y0, y1) = header["xlo xhi"], header["ylo yhi"]
        (z0, z1), (xy, xz, yz) = header.get("zlo zhi", (-0.5, 0.5)), header.get("xy xz yz", [0] * 3)
    except KeyError, ValueError:
        raise InputError(f"{name}: the header lacks the box's 'xlo xhi' or 'ylo yhi'.") from None
    edges = np.array([[x1 - x0, 0, 0], [xy, y1 - y0, 0], [xz, yz, z1 - z0]])
    return Cell(edges, np.array([x0, y0, z0]))


def _match_layout(layout: str, width: int) -> list[str]:
    """Return the names in `layout`, with any image flags; empty unless there are `width`."""
    names = layout.split()
    if names and width == len(names) + 3:
        return [*names, "ix", "iy", "iz"]
    return names if width == len(names) else []


def _infer_hybrid_columns(
    file: InputFile,
    span: RowSpan,
    width: int,
    header: dict,
    cell: Cell,
    has_angular_velocities: bool,
    has_image_flags: bool,
) -> list[str]:
    """Return the column names of a hybrid style whose substyles are not named.

    Only a style with angular velocities can have diameters.
    """
    flags = ["ix", "iy", "iz"] if has_image_flags and width >= 8 else []
    extras = [f"column{index + 1}" for index in range(5, width - len(flags))]
    names = [*_ATOM_STYLES["atomic"].split(), *extras, *flags]
    if has_angular_velocities and span.rows and len(extras) > 1:
        text, location = file.read_span(span), f"{file.name}, line {span.line}"
        numbers = parse_rows(text, span.rows, names, set(extras), "", file.name, span.line).numbers
        area = np.prod(np.sort(np.linalg.norm(cell.edges, axis=1))[1:])
        values = np.array([numbers[name] for name in extras])
        shape_count = sum(header.get(shape, [0])[0] for shape in ("ellipsoids", "lines", "bodies"))
        for index, column in enumerate(values):
            if shape_count and np.isin(column, (0, 1)).all() and column.sum() == shape_count:
                values[index : index + 2] = 0  # that shape's flag and density
        diameter_index = find_diameter_column(
            values, area, header.get("bonds", [0])[0] > 0, location
        )
        if diameter_index is not None:
            names[5 + diameter_index : 7 + diameter_index] = "diameter", "density"
    return names


def _infer_columns(
    file: InputFile, span: RowSpan, width: int, header: dict, cell: Cell
) -> list[str]:
    """Return the column names of the only atom style whose types agree with `header`."""
    type_count = int(header.get("atom types", [1])[0])
    candidates: list[tuple[list[str], RawFrame]] = []
    failure = None
    for names in filter(
        None, (_match_layout(_ATOM_STYLES[style], width) for style in _INFERABLE_STYLES)
    ):
        try:
            raw_frame = RowBlock(file, span, tuple(names), cell)()
        except InputError as error:
            failure = error
            continue
        types = raw_frame.species[1] if raw_frame.species else []
        is_valid = all(
            1 <= int(label) <= type_count if label.isdigit() else label[0].isalpha()
            for label in types
        )
        if is_valid and (raw_frame.diameters is None or (raw_frame.diameters > 0).all()):
            candidates.append((names, raw_frame))
    if header.get("bonds", [0])[0]:
        candidates = [candidate for candidate in candidates if "mol" in candidate[0]]
    elif type_count == 1 and all(raw_frame.diameters is None for _, raw_frame in candidates):
        candidates = candidates[:1]  # a molecule or a charge: the particles are the same
    if len(candidates) == 1:
        return candidates[0][0]
    if failure and not candidates:
        raise failure
    layouts = " or ".join(repr(" ".join(names)) for names, _ in candidates) or "no usual atom style"
    raise InputError(
        f"{file.name}, line {span.line}: the {width} columns of Atoms fit {layouts}. "
        "Name the style, as in 'Atoms # sphere', or state the columns."
    )
