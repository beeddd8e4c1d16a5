"""`read`, the entry point for every supported format."""

import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from glassexplore.formats.assembly.read_options import infer_read_options
from glassexplore.formats.files import list_files
from glassexplore.formats.scan import Scan
from glassexplore.formats.series import scan_files
from glassexplore.formats.tables.arrays import scan_array
from glassexplore.formats.tables.table import scan_dataframe
from glassexplore.particles import Box, Source, Trajectory
from glassexplore.particles.potential_text import parse_potential
from glassexplore.particles.potentials import Potential
from glassexplore.particles.text import escape_control_characters
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.own_data import MAX_UNPACKED_BYTES, ReadSettings
from glassexplore.support.errors import InputError
from glassexplore.support.storage import PathLike

Numbers = Sequence[float] | np.ndarray


class DamageWarning(UserWarning):
    """Part of a file could not be read, and was skipped."""


@validate_keywords
def read(
    source: PathLike | Iterable[PathLike] | Sequence[np.ndarray] | np.ndarray | pd.DataFrame,
    *,
    length_unit: str = ReadSettings.length_unit,
    time_unit: str = ReadSettings.time_unit,
    periodic: str | bool | Sequence[bool] | None = None,
    box: Box | Numbers | None = None,
    origin: Numbers | None = None,
    closed: bool | None = None,
    flow: str = ReadSettings.flow,
    walls: Numbers | None = None,
    obstacle: Numbers | None = None,
    drive: float = ReadSettings.drive,
    diameters: float | Numbers | None = None,
    length_scale: float = ReadSettings.length_scale,
    time_step: float | None = None,
    columns: str | Mapping[str, str] | Sequence[str] = "",
    dataset: str = ReadSettings.dataset,
    potential: Potential | str | None = None,
    ordered: bool = ReadSettings.ordered,
    quasistatic: bool = ReadSettings.quasistatic,
    flatten: bool = ReadSettings.flatten,
    max_unpacked_bytes: int = MAX_UNPACKED_BYTES,
) -> Trajectory:
    """Read a file, several files (directory, pattern or list), an array or a DataFrame.

    It reads LAMMPS dumps and data files, GSD, XYZ, arrays, and tables such as trackpy's and
    TrackMate's in CSV, parquet, Excel, HDF5, MATLAB or NumPy files; any may be packed with gzip or
    zstd. The format is detected from the content. The keywords supply what the data lacks, as
    `ReadSettings` explains; `potential` is one of `gx.potentials`, or text such as
    "harmonic epsilon=2". Frames are parsed on access, sorted by id, and unwrapped if the file
    allows. Their other columns are in `frame.properties`. The result's `describe()` lists what was
    detected and assumed.

    Units: the file's, unless `length_unit` or `time_unit` scales them. State the box, walls,
    obstacle and diameters in the file's own unit, and `potential` in the scaled one. Properties
    are neither scaled nor turned.

    Limits: flat data, of up to 2,000,000 particles a frame and 1,000,000 frames. A table is held
    in memory, up to 30,000,000 rows. A text file that is cut short gives its complete frames and a
    warning.

    >>> pixels = np.random.default_rng(0).uniform(0, 512, (3, 200, 2))  # frames, particles, x y
    >>> gx.read(pixels, length_unit="0.13 µm", time_unit="0.1 s")
    <Trajectory of 3 frames from t = 0 to 0.2>
    """
    arguments = {
        name: value for name, value in locals().items() if name in ReadSettings.get_names()
    }
    if isinstance(potential, Potential):
        del arguments["potential"]  # `ReadSettings` holds only the text form
    elif not isinstance(potential, str | None):
        raise InputError(
            f"potential must be one of gx.potentials, its name or None, got {potential!r}."
        )
    settings = ReadSettings(**_normalize_arguments(arguments))
    if isinstance(potential, str):
        potential = parse_potential(potential) if potential.strip() else None
    name, scan = _scan_source(source, settings, max_unpacked_bytes)
    if not any(entry.size for entry in scan.entries):
        raise InputError(f"{name} holds no {'particles' if scan.entries else 'frames'}.")
    assembler = infer_read_options(scan, settings)
    assembler.potential = potential
    sizes = [entry.size for entry in scan.entries]
    low, high = min(sizes), max(sizes)
    metadata = {"particles": f"{low:,}" + (f" to {high:,}" if high > low else "")} | scan.metadata
    for message in scan.damage:
        warnings.warn(message, DamageWarning, stacklevel=3)
    changed = {
        name: value
        for name, value in settings.to_dict().items()
        if value != ReadSettings.param[name].default
    }
    changed |= {"potential": potential} if potential else {}
    report = Source(name, scan.format, metadata, tuple(scan.notes), tuple(scan.damage), changed)
    times = [entry.time or 0.0 for entry in scan.entries]
    return Trajectory(assembler.load, times, report, keys=scan.entries)


def _normalize_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Convert `arguments` such as a Box, arrays or a mapping to the types of `ReadSettings`."""
    values = {name: value for name, value in arguments.items() if value is not None}
    if isinstance(box := values.get("box"), Box):
        if box.tilt:
            raise InputError(f"box must have no tilt, got tilt={box.tilt:g}.")
        box_values = {"periodic": box.periodic, "origin": box.origin, "closed": not box.cropped}
        values = box_values | values | {"box": box.lengths}
    if not isinstance(flags := values.get("periodic", ""), str):
        if np.size(flags) > 2:
            raise InputError(f"periodic must be one flag for x and one for y, got {flags}.")
        axes = [axis for axis, flag in zip("xy", np.broadcast_to(flags, 2), strict=True) if flag]
        values["periodic"] = "".join(axes) or "none"
    for name in {"box", "origin", "walls", "obstacle", "diameters"} & set(values):
        numbers = np.ravel(values[name]).tolist()
        if not all(isinstance(number, int | float) and math.isfinite(number) for number in numbers):
            raise InputError(f"{name} must be finite numbers, got {values[name]!r}.")
        values[name] = numbers if name == "diameters" else tuple(numbers)
    if isinstance(columns := values.get("columns"), Mapping):
        values["columns"] = ", ".join(f"{role}={name}" for role, name in columns.items())
    elif isinstance(columns, list | tuple):
        values["columns"] = " ".join(columns)
    return values


def _scan_source(source: Any, settings: ReadSettings, max_bytes: int) -> tuple[str, Scan]:
    """Return the display name and the scan of `source`."""
    if isinstance(source, list | tuple) and source and not isinstance(source[0], str | os.PathLike):
        if len({np.shape(part) for part in source}) > 1:
            raise InputError(
                "The arrays differ in shape. Pass a DataFrame with frame, id, x and y."
            )
        source = np.asarray(source)
    if isinstance(source, pd.DataFrame):
        return "DataFrame", scan_dataframe(source, settings.columns)
    if isinstance(source, np.ndarray):
        return "array", scan_array(source, settings.columns)
    paths = list_files(source)
    name = paths[0].name + (f" … {paths[-1].name}" if len(paths) > 1 else "")
    scan = scan_files(paths, settings.columns, settings.dataset, max_bytes)
    return escape_control_characters(name), scan
