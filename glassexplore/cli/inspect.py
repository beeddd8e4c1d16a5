"""`glassexplore inspect`: print how a trajectory file was interpreted."""

from __future__ import annotations  # or inspect.signature fails on names imported only for typing

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glassexplore.cli.flags import make_flags_type
from glassexplore.settings.own_data import ReadSettings

if TYPE_CHECKING:
    from glassexplore.particles import Trajectory

ReadFlags: Any = make_flags_type(ReadSettings)


def inspect(*files: Path, stated: ReadFlags = None) -> None:
    """Say what was understood of a trajectory.

    Parameters
    ----------
    files
        A LAMMPS, GSD, XYZ, CSV, parquet, Excel, HDF5, MATLAB or NumPy file; or a file per frame,
        or their directory.
    """
    print_rows(read_run(files, stated).describe())


def read_run(files: tuple[Path, ...], flags: Any) -> Trajectory:
    """Read `files` as one run, with the options in `stated`, an instance of `ReadFlags` or None."""
    from glassexplore.formats.reading import DamageWarning, read

    with warnings.catch_warnings(action="ignore", category=DamageWarning):  # `describe` reports it
        return read(files[0] if len(files) == 1 else files, **(asdict(flags) if flags else {}))


def print_rows(rows: list[tuple[str, str]]) -> None:
    for name, text in rows:
        print(f"{name:<12}", text)
