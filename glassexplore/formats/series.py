"""Merging of a run's files, written per processor, job or step, into one index of frames."""

import re
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

import numpy as np

from glassexplore.formats.assembly.parts import join_parts
from glassexplore.formats.containers.selection import find_container, scan_container
from glassexplore.formats.files import InputFile, parse_numbers_in_name
from glassexplore.formats.hoomd import scan_gsd
from glassexplore.formats.lammps.bounds import correct_bounds
from glassexplore.formats.lammps.data import scan_data
from glassexplore.formats.lammps.dump import DUMP, scan_dump
from glassexplore.formats.scan import DamagedDataError, Scan
from glassexplore.formats.tables.arrays import scan_npy
from glassexplore.formats.tables.delimited import scan_csv
from glassexplore.formats.xyz import EXTENDED_XYZ, XYZ, scan_xyz
from glassexplore.particles import Units
from glassexplore.particles.restarts import has_constant_interval
from glassexplore.support.errors import InputError

_UNSUPPORTED_SIGNATURES = {
    rb"BZh\d1AY|\xfd7zXZ": "is compressed with bzip2 or xz. Unpack it, or use gzip or zstd",
    rb"CDF[\x01\x02\x05]": "is netCDF. Convert it to a text dump, GSD or XYZ",
    rb"(?s).{4}CORD": "is a DCD file. Convert it to a text dump, GSD or XYZ",
    rb"(?s).{8}DUMP(ATOM|CUSTOM)": "is a binary dump. Convert it with LAMMPS's binary2txt",
    rb"LammpS RestartT": "is a LAMMPS restart file. Convert it with lmp -restart2data",
    rb"Number of particles =": "is a CFG dump. Use the dump style atom, custom or yaml",
    rb"\s*(ITEM:|LAMMPS|\d+\r)[^\n]*\r[^\n\r]": "ends its lines with CR alone. Save it with LF",
}


def scan_files(paths: list[Path], columns: str, dataset: str, max_bytes: int) -> Scan:
    """Return one scan of all `paths`. Compressed files may unpack to `max_bytes` in total."""
    merged, errors = Scan(""), []
    for file_index, path in enumerate(paths):
        try:
            file = InputFile(path)
            if container := find_container(file):
                file_size = file.unpack(max_bytes)
                scan, byte_count = scan_container(file, container, columns, dataset, max_bytes)
                max_bytes -= max(file_size, byte_count)
            elif dataset:
                raise InputError(f"dataset={dataset!r} was stated, but {file.name} has none.")
            else:
                scan_file = _detect_scanner(file)
                max_bytes -= file.unpack(max_bytes)
                scan = scan_file(file, columns)
        except (
            DamagedDataError
        ) as error:  # the newest file of a running simulation may be half-written
            errors.append(error)
            continue
        if merged.format and _get_format_family(merged.format) != _get_format_family(scan.format):
            raise InputError(
                f"{file.name} is {scan.format}, but the files before it {merged.format}."
            )
        merged.metadata = (
            {"columns": scan.metadata.get("columns", "")} if merged.format else scan.metadata
        )
        merged.format, merged.step_name = scan.format, scan.step_name
        merged.is_wall_clock |= scan.is_wall_clock
        if Units() != merged.units != scan.units != Units():
            raise InputError(
                f"{file.name} has {scan.units}, but the files before it {merged.units}."
            )
        merged.units = merged.units if scan.units == Units() else scan.units
        merged.notes += [note for note in scan.notes if note not in merged.notes]
        merged.damage += file.damage + scan.damage
        if scan.extent is not None:
            extents = np.vstack(
                [scan.extent, scan.extent if merged.extent is None else merged.extent]
            )
            merged.extent = np.array([extents.min(axis=0), extents.max(axis=0)])
        for entry in scan.entries:
            entry.file_index = file_index
            merged.add(entry)
    if not merged.entries:
        raise errors[0] if errors else InputError(f"{file.name} holds no frames.")
    merged.damage += [f"{error} That file is left out." for error in errors]
    if merged.format == DUMP:
        correct_bounds(merged)
    join_parts(merged)
    _sort_files(merged, paths)
    return merged


def _get_format_family(format: str) -> str:
    return XYZ if format == EXTENDED_XYZ else format


def _detect_scanner(file: InputFile) -> Callable[[InputFile, str], Scan]:
    """Return the scanning function for the format that the content of `file` shows."""
    raw = file.read_head()
    head = raw.lstrip()
    if not head:
        raise DamagedDataError(f"{file.name} is empty.")
    for signature, cause in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, raw):
            raise InputError(f"{file.name} {cause}.")
    if re.match(rb"ITEM:|---\s+creator: LAMMPS", head):
        return scan_dump
    if head.startswith(b"\xdf\x65" * 4):
        return scan_gsd
    if head.startswith(b"\x93NUMPY"):
        return scan_npy
    if b"\0" in head[:1024]:
        raise InputError(
            f"{file.name} is not a trajectory: it is neither plain text nor a known binary "
            "format. Save UTF-16 text as CSV (UTF-8), and unpack an archive."
        )
    if re.search(rb"^[ \t]*\d+[ \t]+atoms\s*(#.*)?$", head, re.MULTILINE) and (
        re.search(rb"xlo\s+xhi|avec|^\s*Atoms", head, re.MULTILINE)
    ):
        return scan_data
    if head.startswith((b"---\n", b"---\r", b"%YAML")):
        raise InputError(f"{file.name} is YAML, but not as LAMMPS's dump yaml writes it.")
    return scan_xyz if re.match(rb"\d+[ \t\r]*\n", head) else scan_csv


def _sort_files(scan: Scan, paths: list[Path]) -> None:
    """Sort the files of `scan` by step. Files without steps take them from their names."""
    files = [list(entries) for _, entries in groupby(scan.entries, lambda entry: entry.file_index)]
    has_one_frame_per_file, attribute = (
        len(files) == len(scan.entries),
        "time" if scan.get_stamps("step") is None else "step",
    )
    if len(files) < 2:
        return
    if scan.get_stamps("step") is None and has_one_frame_per_file:
        numbers = zip(
            *(parse_numbers_in_name(paths[entry.file_index].name) for entry in scan.entries),
            strict=False,
        )
        steps = next((n for n in numbers if len(set(n)) == len(files)), ())
        for entry, step in zip(scan.entries, steps, strict=False):
            entry.step = step
    if scan.get_stamps(attribute) is not None:
        ends = np.array([[getattr(entries[k], attribute) for k in (0, -1)] for entries in files])
        order = np.argsort(ends[:, 0])
        gaps = np.diff(ends[order], axis=0)
        if (gaps > 0).all() and (not has_one_frame_per_file or has_constant_interval(gaps[:, 0])):
            scan.entries = [entry for k in order for entry in files[k]]
