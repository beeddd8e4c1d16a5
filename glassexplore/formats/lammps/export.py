"""The text of a LAMMPS data file, and of a dump apart from its rows."""

import re
from typing import Any

import numpy as np

from glassexplore.formats.annotations import format_annotations, format_long_potential
from glassexplore.particles import Frame

DATA_TITLE = "LAMMPS data file written by glassexplore:"
POTENTIAL_ITEM = "ITEM: POTENTIAL"
MAX_PRESERVED_ID = 2**30 - 1  # leaves room for new ids within LAMMPS's 32 bits


def format_dump_header(
    frame: Frame, ids: np.ndarray, extra_names: list[str], index: int, is_triclinic: bool
) -> tuple[str, dict[str, Any]]:
    """Return the header of the frame at `index`, and the columns that precede `extra_names`."""
    box, tilt, labels = frame.box, frame.box.tilt, _list_type_labels(frame)
    (lx, ly), (x0, y0), (x, y) = box.lengths, box.origin, frame.positions.T
    boundaries = " ".join("pp" if flag else "ff" for flag in (*box.periodic, True))
    bounds = [[x0 + min(0, tilt), x0 + lx + max(0, tilt), tilt], [y0, y0 + ly, 0], [-0.5, 0.5, 0]]
    is_triclinic = is_triclinic or bool(tilt)
    rows = "\n".join(" ".join(map(str, row if is_triclinic else row[:2])) for row in bounds)
    axes = ["xu", "yu", "zu"] if frame.unwrapped else ["x", "y", "z"]
    # UNITS is the only item with free text that LAMMPS skips. OVITO accepts it only once.
    units_item = "" if index else f"ITEM: UNITS\n{format_annotations(frame, labels) or 'none'}\n"
    header = (
        f"{units_item}ITEM: TIME\n{frame.time}\n"
        f"ITEM: TIMESTEP\n{index}\nITEM: NUMBER OF ATOMS\n{len(frame)}\n"
        f"ITEM: BOX BOUNDS {'xy xz yz ' * is_triclinic}{boundaries}\n{rows}\n"
        f"ITEM: ATOMS {' '.join(['id', 'type', *axes, *extra_names])}\n"
    )
    return header, {"id": ids, "type": np.array(labels)[frame.species], "x": x, "y": y, "z": 0}


def format_dump_footer(first_frame: Frame) -> str:
    """Return an item with a long potential, or "". LAMMPS would reject it before any frame."""
    entry = format_long_potential(first_frame.potential)
    return entry and f"{POTENTIAL_ITEM}\n{entry}\n"


def format_data_file(frame: Frame) -> tuple[str, dict[str, Any], str]:
    """Return the text before the rows of Atoms, their columns, and the text after them."""
    box, labels = frame.box, _list_type_labels(frame)
    (lx, ly), (x0, y0), type_count = box.lengths, box.origin, max(map(int, labels))
    ids, id_offset = _make_atom_ids(frame)
    px, py = ("FT"[flag] for flag in box.periodic)
    lines = [
        f'{DATA_TITLE} time={frame.time} pbc="{px} {py}" id_offset={id_offset} '
        f"unwrapped={'FT'[bool(frame.unwrapped)]} {format_annotations(frame, labels)}",
        "",
        f"{len(frame)} atoms",
        f"{type_count} atom types",
        "",
        f"{x0} {x0 + lx} xlo xhi",
        f"{y0} {y0 + ly} ylo yhi",
        "-0.5 0.5 zlo zhi",
    ]
    if box.tilt:
        lines.append(f"{box.tilt} 0 0 xy xz yz")
    columns: dict[str, Any] = {"id": ids, "type": np.array(labels)[frame.species]}
    if frame.diameters is None:
        lines += ["", "Masses", "", *(f"{index + 1} 1" for index in range(type_count))]
        lines += ["", "Atoms # atomic"]
    else:
        # Unit masses. LAMMPS multiplies by a sphere's volume even in 2D, unless the diameter is 0.
        volumes = np.where(frame.diameters > 0, np.pi / 6 * frame.diameters**3, 1)
        columns |= {"diameter": frame.diameters, "density": 1 / volumes}
        lines += ["", "Atoms # sphere"]
    positions, image_columns = frame.positions, {}
    if frame.unwrapped:
        positions = box.wrap(frame.positions)
        ix, iy = np.rint(box.fractional(frame.positions - positions)).astype(int).T
        image_columns = {"ix": ix, "iy": iy, "iz": 0}
    columns |= {"x": positions[:, 0], "y": positions[:, 1], "z": 0} | image_columns
    entry = format_long_potential(frame.potential)
    return "\n".join(lines) + "\n\n", columns, entry and f"\n# {entry}\n"


def _list_type_labels(frame: Frame) -> list[str]:
    """Return each species' atom type: its name if all are type numbers, else its index + 1."""
    if all(re.fullmatch(r"[1-9]\d{0,5}", name) for name in frame.species_names):
        return list(frame.species_names)
    return [str(index + 1) for index in range(len(frame.species_names))]


def _make_atom_ids(frame: Frame) -> tuple[np.ndarray, int]:
    """Return unique ids from 1, and the offset that restores the frame's ids if one does."""
    if (frame.find(frame.ids) < 0).any() or frame.ids.max() > MAX_PRESERVED_ID:
        return np.arange(1, len(frame) + 1), 0
    offset = int(frame.ids.min() == 0)
    return frame.ids + offset, offset
