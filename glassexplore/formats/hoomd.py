"""HOOMD-blue's GSD files."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import gsd.fl
import numpy as np

from glassexplore.formats.columns import apply_column_setting
from glassexplore.formats.files import InputFile
from glassexplore.formats.properties import Properties, list_component_names
from glassexplore.formats.scan import AXES, Cell, FrameEntry, RawFrame, Scan, check_particle_count
from glassexplore.particles.properties import LazyProperties
from glassexplore.particles.text import escape_control_characters
from glassexplore.support.errors import InputError

GSD = "GSD"
_BOX_CHUNK, _IMAGE_CHUNK = "configuration/box", "particles/image"
_PROPERTY_CHUNK = re.compile(
    r"particles/(mass|charge|body|moment_inertia|orientation|velocity|angmom)|log/particles/.+"
)
_MOMENTUM_CHUNKS = ("particles/velocity", "particles/angmom")
_MIN_FRAMES_TO_KEEP_OPEN = 100
_MAX_IMAGE_FLAG = 2**20  # larger flags are uninitialized memory


@contextmanager
def _translate_errors(location: str) -> Iterator[None]:
    """Convert the many exception types that gsd raises for a damaged file to InputError."""
    try:
        yield
    except InputError:
        raise
    except (RuntimeError, OSError, MemoryError, ValueError, IndexError) as error:
        raise InputError(f"{location}: the GSD file is cut short or damaged.") from error


def scan_gsd(file: InputFile, columns: str) -> Scan:
    apply_column_setting(columns, [], file.name)
    reader, scan = _GsdReader(file), Scan(GSD)
    with _translate_errors(file.name):
        gsd_file = reader.open()
        if gsd_file.schema != "hoomd":
            raise InputError(f"{file.name} has the GSD schema {gsd_file.schema!r}, not 'hoomd'.")
        # By default HOOMD writes image flags once, and later frames inherit the stale values.
        has_images = [
            gsd_file.chunk_exists(index, _IMAGE_CHUNK) for index in range(gsd_file.nframes)
        ]
        for index, has_own_images in enumerate(has_images):
            size = check_particle_count(
                _read_scalar(gsd_file, index, "particles/N"), f"{file.name}, frame {index}"
            )
            has_own_box = not index or gsd_file.chunk_exists(index, _BOX_CHUNK)
            cell = _read_cell(gsd_file, index) if has_own_box else scan.entries[0].cell
            uses_images = has_own_images if index or len(has_images) == 1 else any(has_images[1:])
            load = partial(reader.load, index, size, cell, uses_images)
            scan.add(
                FrameEntry(
                    load, size, _read_scalar(gsd_file, index, "configuration/step"), cell=cell
                )
            )
    return scan


class _GsdReader:
    def __init__(self, file: InputFile) -> None:
        self._file, self._open_file = file, None

    def __reduce__(self) -> tuple[type, tuple[InputFile]]:
        return _GsdReader, (self._file,)

    def open(self) -> Any:
        """Return the open file. Opening checks the whole index, so a long file is kept open.

        Short files are not, as a series of them could exhaust the file descriptors.
        """
        gsd_file = self._open_file or gsd.fl.open(str(self._file.path), "r")
        self._open_file = gsd_file if gsd_file.nframes > _MIN_FRAMES_TO_KEEP_OPEN else None
        return gsd_file

    def load(
        self, index: int, particle_count: int, cell: Cell | None, uses_images: bool
    ) -> RawFrame:
        with _translate_errors(location := f"{self._file.name}, frame {index}"):
            return _read_frame(self.open(), index, particle_count, cell, uses_images, location)


def _read_frame(
    gsd_file: Any,
    index: int,
    particle_count: int,
    cell: Cell | None,
    uses_images: bool,
    location: str,
) -> RawFrame:
    def read_particle_chunk(name: str) -> np.ndarray | None:
        return _read_chunk(gsd_file, index, f"particles/{name}", particle_count)

    positions = read_particle_chunk("position") if particle_count else np.zeros((0, 3))
    if cell is None or positions is None:
        raise InputError(f"{location}: there is no box or there are no positions.")
    names, codes = (
        _read_strings(gsd_file, index, "particles/types") or ["A"],
        read_particle_chunk("typeid"),
    )
    codes = np.zeros(particle_count, int) if codes is None else codes
    if codes.max(initial=0) >= len(names):
        raise InputError(f"{location}: a typeid has no name among the types {names}.")
    raw_frame = RawFrame(location, dict(zip(AXES, positions.T.astype(float), strict=False)), cell)
    raw_frame.species, raw_frame.diameters = (codes, names), read_particle_chunk("diameter")
    shapes = _read_strings(gsd_file, index, "particles/type_shapes")
    if len(shapes) == len(names) and (
        raw_frame.diameters is None or (raw_frame.diameters == 1).all()
    ):
        sizes = np.array([_parse_shape_diameter(shape) for shape in shapes], float)[codes]
        raw_frame.diameters = sizes if np.isfinite(sizes).all() else raw_frame.diameters
    if uses_images:
        images = (
            np.zeros((particle_count, 3))
            if (flags := read_particle_chunk("image")) is None
            else flags.astype(float)
        )
        if np.abs(images).max(initial=0) < _MAX_IMAGE_FLAG:
            raw_frame.images = dict(zip(AXES, images.T, strict=False))
    raw_frame.properties = _read_properties(gsd_file, index, particle_count)
    return raw_frame


def _read_properties(gsd_file: Any, index: int, particle_count: int) -> Properties:
    """Return the other per-particle chunks of frame `index`, with a column per component."""
    columns: dict[str, np.ndarray] = {}
    for name in filter(_PROPERTY_CHUNK.fullmatch, gsd_file.find_matching_chunk_names("")):
        if (
            values := _read_chunk(gsd_file, index, name, particle_count)
        ) is None or not particle_count:
            continue
        if name in _MOMENTUM_CHUNKS and not gsd_file.chunk_exists(index, name):
            values = np.full(values.shape, np.nan)  # by default HOOMD writes only the first frame's
        components = values.reshape(particle_count, -1).T
        label = escape_control_characters(name.partition("particles/")[2])
        columns.update(zip(list_component_names(label, len(components)), components, strict=True))
    return LazyProperties(columns, particle_count, partial(_convert_to_float, columns))


def _convert_to_float(columns: Properties) -> Properties:
    return {name: values.astype(float) for name, values in columns.items()}


def _read_chunk(gsd_file: Any, index: int, name: str, rows: int | None = None) -> np.ndarray | None:
    """Return the chunk `name` of frame `index`, or else of frame 0; None unless it has `rows`."""
    for frame in (index, 0):
        if gsd_file.chunk_exists(frame, name):
            values = gsd_file.read_chunk(frame, name)
            return values if rows in (None, len(values)) else None
    return None


def _read_scalar(gsd_file: Any, index: int, name: str) -> int:
    values = _read_chunk(gsd_file, index, name)
    return 0 if values is None else int(values[0])


def _read_strings(gsd_file: Any, index: int, name: str) -> list[str]:
    rows = _read_chunk(gsd_file, index, name)
    words = [] if rows is None else [row.tobytes().rstrip(b"\0") for row in rows]
    return [escape_control_characters(word.decode(errors="replace")) for word in words]


def _read_cell(gsd_file: Any, index: int) -> Cell | None:
    if (box := _read_chunk(gsd_file, index, _BOX_CHUNK)) is None:
        return None
    lx, ly, lz, xy, xz, yz = box.tolist()
    edges = np.array([[lx, 0, 0], [xy * ly, ly, 0], [xz * lz, yz * lz, lz]])
    return Cell(edges, -edges.sum(axis=0) / 2)


def _parse_shape_diameter(shape: str) -> float:
    """Return the diameter of `shape`, an entry of `type_shapes`; NaN if it is not round."""
    try:
        match json.loads(shape):
            case {"type": "Sphere" | "Disk", "diameter": int(size) | float(size)}:
                return size
            case {"type": "Ellipsoid", "a": int(a) | float(a), "b": b} if a == b:
                return 2 * a
            case {"rounding_radius": int(radius) | float(radius), "vertices": [] | [_]}:
                return 2 * radius
    except ValueError:
        pass
    return np.nan
