"""The settings for reading a user's data, and the limits on its size."""

import math
import re
from typing import Any

import param

from glassexplore.settings.base import POSITIVE, Settings
from glassexplore.support.errors import InputError

MAX_PARTICLES = 2_000_000  # in one frame
MAX_FRAMES = 1_000_000
MAX_TABLE_ROWS = 30_000_000  # a table is held in memory, unlike the other formats
MAX_TABLE_BYTES = 2 * 10**9  # of a table in a binary file, once decompressed
MAX_CSV_PROPERTY_BYTES = 500 * 10**6  # of the columns without a role
MAX_WORKBOOK_CELLS = 10_000_000  # in the used rectangles of all sheets
MAX_LEARNED_PARTICLES = 200_000  # in a frame whose per-particle features are computed
MAX_UPLOAD_BYTES = 2 * 10**9
MAX_UPLOAD_FILES = 10_000
MAX_UNPACKED_BYTES = 100 * 10**9  # total size of compressed files after decompression
MAX_UNPACKED_UPLOAD_BYTES = 8 * 10**9


class ReadSettings(Settings):
    """Options that a file does not specify. Lengths are in the file's unit, along its axes."""

    periodic: Any = param.Selector(
        default="file",
        objects=["file", "xy", "x", "y", "none"],
        label="Periodic along",
        doc="The periodic axes; 'file' takes them from the file.",
    )
    box = param.NumericTuple(None, length=2, label="Box Lx Ly", doc="Lengths of the box.")
    origin = param.NumericTuple(None, length=2, label="Origin x y", doc="Lower left of the box.")
    closed = param.Boolean(
        False,
        label="Edges are walls",
        doc="Data without a box of its own fills a container, not just a field of view.",
    )
    flow: Any = param.Selector(
        default="+x",
        objects=["+x", "-x", "+y", "-y"],
        label="Flow direction",
        doc="Direction of the flow. Frames are turned so that it runs along +x.",
    )
    walls = param.NumericTuple(
        None, length=2, label="Walls at", doc="Positions of two walls that run along the flow."
    )
    obstacle = param.NumericTuple(
        None, length=3, label="Obstacle x y diameter", doc="Centre and diameter of an obstacle."
    )
    drive = param.Number(
        0.0,
        bounds=(0, None),
        label="Driving force",
        doc="Force on each particle along the flow, in the foam's units; for models of mechanics.",
    )
    diameters = param.List(
        [],
        item_type=(int, float),
        label="Diameters",
        doc="One diameter for all particles, or one for each species.",
    )
    length_unit = param.String(
        "",
        label="1 pixel =",
        doc="What one pixel, or other length of the file, is: '0.13 µm' or '7.7 px/µm'. "
        "A name alone, as in 'µm', only names it.",
    )
    time_unit = param.String(
        "",
        label="1 frame =",
        doc="What one frame or step of the file is: '0.1 s' or '30 fps'. It replaces any times in "
        "the file. A name alone, as in 's', only names them.",
    )
    length_scale = param.Number(
        1.0, **POSITIVE, label="Length scale", doc="The length in the file that counts as 1."
    )
    time_step = param.Number(
        None,
        **POSITIVE,
        label="Time step",
        doc="Time per step or frame number. It replaces any times in the file.",
    )
    columns = param.String(
        "",
        label="Columns",
        doc="Names for unnamed columns, as in 'frame id x y', or roles for unusual names, as in "
        "'x=cx, y=cy'. The roles are x, y, z, id, frame, time, species, radius and diameter.",
    )
    dataset = param.String(
        "",
        label="Sheet or dataset",
        doc="The sheet, HDF5 dataset or MATLAB variable to read, if the file holds several.",
    )
    potential = param.String(
        "",
        label="Pair potential",
        doc="kob-andersen, harmonic, hertzian, inverse-power-law or lennard-jones, with any "
        "parameters as in 'lennard-jones sigma=1.1 cutoff=3'. Its lengths are in the scaled unit.",
    )
    ordered = param.Boolean(
        False, label="Rows keep their order", doc="Without ids, match particles by their row."
    )
    quasistatic = param.Boolean(
        False,
        label="Time is the frames' order",
        doc="Count the frames, and ignore the steps and times in the file.",
    )
    flatten = param.Boolean(False, label="Ignore z", doc="Project a thin layer onto its plane.")


_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PER = r"(?:\s*/\s*|\s*\bper\s+)"
_FILE_UNIT = r"(?:px|pxl|pix|pixels?|f|fr|frames?|steps?|images?)"
# Names of rates, each with the unit of its reciprocal.
_RATE_NAMES = {"fps": "s", "hz": "s", "khz": "ms", "fpm": "min", "dpi": "inch", "ppi": "inch"}
_UNIT_EXAMPLES = {"length_unit": "'0.13 µm' or '7.7 px/µm'", "time_unit": "'1/30 s' or '30 fps'"}
# A second number or a leftover rate in a name would be ignored, as in '1 px = 0.13 µm'.
_UNPARSED_SCALE = re.compile(
    rf"(?i)^[\W\d]|=|\s\.?\d|\b({'|'.join(_RATE_NAMES)}|per)\b|\b{_FILE_UNIT}\s*/|hz\b"
)


def parse_unit(text: str, parameter: str) -> tuple[float | None, str]:
    """Return the scale and the unit name in `text`, such as '0.13 µm', '1/30 s' or 's'.

    Either may be missing. A rate such as '30 fps' or '7.7 px/µm' gives its reciprocal. `parameter`
    is the setting's name in error messages.
    """
    match = re.fullmatch(rf"(?:({_NUMBER})(?:\s*/\s*({_NUMBER}))?)?\s*(.{{0,30}})", text.strip())
    if match:
        numerator, denominator = float(match[1] or 1), float(match[2] or 1)
        name, is_rate = _parse_unit_name(match[3])
        if is_rate:
            numerator, denominator = denominator, numerator
        has_scale = denominator > 0 and 0 < numerator / denominator < math.inf
        if has_scale and (match[1] or not is_rate) and not _UNPARSED_SCALE.search(name):
            return numerator / denominator if match[1] else None, name
    raise InputError(
        f"{parameter} must be a positive number and a unit name, as in "
        f"{_UNIT_EXAMPLES[parameter]}, got {text!r}."
    )


def _parse_unit_name(name: str) -> tuple[str, bool]:
    """Return the physical unit in `name`, and whether `name` is a count per that unit."""
    if name.lower() in _RATE_NAMES:
        return _RATE_NAMES[name.lower()], True
    inverse = rf"(?:{_FILE_UNIT}[ ·*])?(\w+?)(?:⁻¹|\^?-1)"
    if match := re.fullmatch(rf"(?i)(?:{_FILE_UNIT}|1)?{_PER}(\w+)|{inverse}", name):
        return match[1] or match[2], True
    if match := re.fullmatch(rf"(?i)(\w+){_PER}{_FILE_UNIT}", name):
        return match[1], False
    return name, False
