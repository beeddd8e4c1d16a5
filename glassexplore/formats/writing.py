"""Frames and per-particle results as files that OVITO, ASE and LAMMPS open."""

import gzip
import re
from collections.abc import Iterable, Mapping
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from glassexplore.formats.annotations import encode_word, format_annotations, format_long_potential
from glassexplore.formats.columns import ROLES
from glassexplore.formats.lammps.export import (
    MAX_PRESERVED_ID,
    format_data_file,
    format_dump_footer,
    format_dump_header,
)
from glassexplore.particles import Frame
from glassexplore.particles.potentials import Potential
from glassexplore.support.errors import InputError
from glassexplore.support.storage import PathLike, write_file_atomically

_XYZ_SUFFIXES, _DATA_SUFFIXES = (".xyz", ".extxyz"), (".data", ".lmp")
_SUFFIXES = (*_XYZ_SUFFIXES, ".dump", ".lammpstrj", *_DATA_SUFFIXES)
# Names that would be read back as something else.
_RESERVED_NAME = re.compile(
    "|".join(["id|track|pos|positions?|radius|diameter|image|i[xyz]|[xyz]s?u?", *ROLES["species"]])
)
_ELEMENTS = """X H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga
Ge As Se Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb
Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu"""


def write(
    path: PathLike,
    frames: Frame | Iterable[Frame],
    values: Mapping[str, ArrayLike | Iterable[ArrayLike]] | None = None,
    *,
    overwrite: bool = False,
) -> None:
    """Write `frames` as extended XYZ, a LAMMPS dump or a LAMMPS data file.

    The suffix of `path` selects the format: .xyz or .extxyz, .dump or .lammpstrj, .data or .lmp.
    Add .gz to compress it. Each frame's `properties` are written as columns. `values` adds to them,
    or replaces those of the same name: (N,) for one frame, otherwise one such array for each frame.
    `id` counts from 1, as LAMMPS needs; the column `track` keeps the frames' own ids. OVITO and ASE
    open the file, and `gx.read` gives the same frames back.

    Units: the frames' own, whose names are stored.

    Limits: a name in `values` is one word that the format does not use itself. A dump holds no
    properties that are text. A data file holds one frame, without properties or `values`. A file is
    written completely or not at all, and replaced only with `overwrite`.

    >>> frame = gx.Frame([[1, 1], [2, 3]], gx.Box((5, 5)))
    >>> gx.write("two.xyz", frame, {"softness": [0.2, 0.7]})
    >>> gx.read("two.xyz")[0].positions.tolist()
    [[1.0, 1.0], [2.0, 3.0]]
    """
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in _SUFFIXES:
        raise InputError(f"path must end in one of {', '.join(_SUFFIXES)}, got {Path(path).name}.")
    columns: dict[str, Any] = dict(values or {})
    for column in columns:
        if not re.fullmatch(r"[A-Za-z]\w*", column) or _RESERVED_NAME.fullmatch(column.lower()):
            raise InputError(
                f"A name in values must be one word that the format does not use, got {column!r}."
            )
    if columns and suffix in _DATA_SUFFIXES:
        raise InputError(
            f"values must be empty for a LAMMPS data file, got {', '.join(columns)}. "
            "Write a .dump or .xyz file."
        )
    if isinstance(frames, Frame):
        frames, columns = [frames], {column: [array] for column, array in columns.items()}
    open_file: Any = gzip.open if name.endswith(".gz") else open
    with (
        write_file_atomically(path, overwrite=overwrite) as temporary_path,
        open_file(temporary_path, "wt", encoding="utf-8", newline="\n") as stream,
    ):
        if suffix in _DATA_SUFFIXES:
            _write_data_file(stream, frames)
        else:
            _write_trajectory(stream, frames, columns, is_xyz=suffix in _XYZ_SUFFIXES)


def _write_data_file(stream: TextIO, frames: Iterable[Frame]) -> None:
    first_frames = list(islice(frames, 2))
    if len(first_frames) != 1:
        raise InputError(
            "frames must be one frame for a LAMMPS data file, such as run[-1], got "
            f"{'several' if first_frames else 'none'}."
        )
    if not len(first_frames[0]):
        raise InputError("frames must have particles for a LAMMPS data file, got an empty frame.")
    header, columns, footer = format_data_file(first_frames[0])
    stream.write(header)
    _write_rows(stream, columns)
    stream.write(footer)


def _write_trajectory(
    stream: TextIO, frames: Iterable[Frame], values: Mapping[str, Iterable[ArrayLike]], is_xyz: bool
) -> None:
    """Write `frames` as extended XYZ or else as a dump, with an array of each of `values`."""
    value_iterators = {name: iter(arrays) for name, arrays in values.items()}
    frame_iterator = iter(frames)
    first_frames = list(islice(frame_iterator, 2))
    is_triclinic = any(frame.box.tilt for frame in first_frames)  # LAMMPS needs one box type
    id_allocator, previous_potential = _IdAllocator(), None
    for index, frame in enumerate(chain(first_frames, frame_iterator)):
        extra = {} if frame.diameters is None else {"radius": frame.diameters / 2}
        extra |= _encode_properties(frame, with_text=is_xyz)
        for name, arrays in value_iterators.items():
            extra[name] = np.asarray(next(arrays, ()), dtype=float)
            if extra[name].shape != (len(frame),):
                raise InputError(
                    f"values[{name!r}] must have {len(frame):,} values for frame {index}, got "
                    f"shape {extra[name].shape}."
                )
        extra["track"], ids = frame.ids, id_allocator.assign_ids(frame)
        if is_xyz:
            header, leading = _format_xyz_header(frame, ids, extra, previous_potential)
        else:
            header, leading = format_dump_header(frame, ids, list(extra), index, is_triclinic)
        stream.write(header)
        _write_rows(stream, leading | extra)
        previous_potential = frame.potential
    if first_frames and not is_xyz:
        stream.write(format_dump_footer(first_frames[0]))


def _write_rows(stream: TextIO, columns: dict[str, Any]) -> None:
    pd.DataFrame(columns).to_csv(
        stream, sep=" ", header=False, index=False, na_rep="nan", lineterminator="\n"
    )


def _encode_properties(frame: Frame, with_text: bool) -> dict[str, np.ndarray]:
    """Return `frame.properties` with names and text as single words that `unquote` restores."""
    columns = {}
    for name, values in frame.properties.items():
        word = encode_word(name).replace("%5B", "[").replace("%5D", "]")  # as in LAMMPS's c_d[1]
        if _RESERVED_NAME.fullmatch(word.lower()) or word == "_":
            word = _escape_first_character(word)
        if values.dtype.kind in "biuf":
            columns[_escape_formula(word)] = values.astype(int) if values.dtype == bool else values
        elif with_text:
            words = [_escape_formula(encode_word(text)) for text in values.tolist()]
            columns[_escape_formula(word)] = np.array(words, object)
    return columns


def _escape_formula(word: str) -> str:
    """Encode the first character of `word` if it would start a formula in a spreadsheet."""
    return _escape_first_character(word) if word.startswith(tuple("=+-@")) else word


def _escape_first_character(word: str) -> str:
    return f"%{ord(word[0]):02X}{word[1:]}"


class _IdAllocator:
    """Allocates 32-bit ids from 1: one per track, and a new one for each untracked particle."""

    def __init__(self) -> None:
        self._id_by_track: dict[int, int] = {}
        self._unused_ids, self._has_started = count(1), False

    def assign_ids(self, frame: Frame) -> np.ndarray:
        tracks, id_by_track = (
            np.where(frame.find(frame.ids) < 0, -1, frame.ids).tolist(),
            self._id_by_track,
        )
        if tracks and not self._has_started and 0 < min(tracks) <= max(tracks) <= MAX_PRESERVED_ID:
            # LAMMPS's own ids stay, so that it can read the file into the run that it came from.
            id_by_track.update(zip(tracks, tracks, strict=True))
            self._unused_ids = count(max(tracks) + 1)
        self._has_started |= bool(tracks)
        for track in tracks:
            if track >= 0 and track not in id_by_track:
                id_by_track[track] = next(self._unused_ids)
        return np.array([id_by_track.get(track) or next(self._unused_ids) for track in tracks], int)


def _format_xyz_header(
    frame: Frame,
    ids: np.ndarray,
    extra: dict[str, np.ndarray],
    previous_potential: Potential | None,
) -> tuple[str, dict[str, Any]]:
    """Return the first two lines of `frame`, and the columns that precede `extra`.

    A long potential is written only where it differs from `previous_potential`.
    """
    box, labels = frame.box, [encode_word(name) for name in frame.species_names]
    (lx, ly), (x0, y0), (x, y) = box.lengths, box.origin, frame.positions.T
    leading = {"species": np.array(labels)[frame.species], "x": x, "y": y, "z": 0, "id": ids}
    columns = ["species:S:1:pos:R:3:id:I:1"]
    for name, values in extra.items():
        columns.append(f"{name}:{'S' if values.dtype == object else 'R'}:1")
    if not set(labels) <= set(_ELEMENTS.split()):  # ASE needs elements, and takes Z before names
        leading["Z"] = frame.species % 94 + 1
        columns.insert(1, "Z:I:1")
    px, py = ("FT"[flag] for flag in box.periodic)
    header = (
        f'{len(frame)}\nLattice="{lx} 0 0 {box.tilt} {ly} 0 0 0 1" Origin="{x0} {y0} -0.5" '
        f'Properties={":".join(columns)} pbc="{px} {py} F" Time={frame.time} '
    )
    header += f"unwrapped={'FT'[bool(frame.unwrapped)]} {format_annotations(frame, labels)}"
    if frame.potential != previous_potential and (entry := format_long_potential(frame.potential)):
        header += f" {entry}"
    return f"{header}\n", leading
