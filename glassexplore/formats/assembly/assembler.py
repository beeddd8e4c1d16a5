"""Conversion of a file's raw frames, with the user's settings, to Frames."""

import re
from dataclasses import replace

import numpy as np

from glassexplore.formats.assembly.boxes import (
    MAX_RELATIVE_THICKNESS,
    find_plane,
    make_box,
    make_channel,
    project_cell,
)
from glassexplore.formats.properties import select_rows
from glassexplore.formats.scan import AXES, Cell, FrameEntry, RawFrame
from glassexplore.particles import Box, Frame, Units
from glassexplore.particles.potentials import Potential
from glassexplore.settings.own_data import ReadSettings
from glassexplore.support.errors import InputError


class FrameAssembler:
    """Builds frames that share their plane, their species and, if the file has none, their box.

    `samples` are some nonempty frames, and `extent` is the (2, 3) range of all positions, if known.
    Lengths are multiplied by `scale`.
    """

    def __init__(
        self,
        samples: list[RawFrame],
        extent: np.ndarray | None,
        settings: ReadSettings,
        scale: float,
        units: Units,
    ) -> None:
        self.settings, self.scale, self.units = settings, scale, units
        self.trust_images = True
        self.initial_images: dict[str, np.ndarray] = {}  # subtracted from the image flags
        self.potential: Potential | None = None  # overrides a potential stored in the file
        self.cropped = False  # marks a field of view even if the file has a box
        self._first_cell = samples[0].cell
        self._box_cache: tuple = ()
        annotated_names = [name for sample in samples for name in sample.annotations.names.values()]
        sampled_names = {name for sample in samples for name in _get_species(sample)[1]}
        self.species_names = (
            *dict.fromkeys(annotated_names),
            *_sort_naturally(sampled_names - set(annotated_names)),
        )
        if extent is None:
            columns = [[sample.coordinates.get(a, 0.0) for sample in samples] for a in AXES]
            extent = np.array(
                [
                    [extreme(list(map(extreme, column))) for column in columns]
                    for extreme in (np.min, np.max)
                ]
            )
        self.plane = find_plane(samples, extent)
        self._extent = extent[:, [AXES.index(axis) for axis in self.plane]]

    def load(self, entry: FrameEntry) -> Frame:
        return self.assemble(entry.load(), entry)

    def assemble(self, raw_frame: RawFrame, entry: FrameEntry) -> Frame:
        try:
            return self._build_frame(raw_frame, entry)
        except InputError as error:
            raise InputError(f"{raw_frame.location}: {error}") from error

    def _build_frame(self, raw_frame: RawFrame, entry: FrameEntry) -> Frame:
        box, transform, cell, edges = self._get_box(raw_frame)
        self._require_flat(raw_frame, box)
        positions, unwrapped = raw_frame.get_positions(self.plane), raw_frame.unwrapped
        if cell and (images := self._get_images(raw_frame, cell, edges)) is not None:
            positions, unwrapped = positions + images @ cell.edges, True
        codes, frame_names = _get_species(raw_frame)
        new_names = set(frame_names) - set(self.species_names)
        names = self.species_names + _sort_naturally(new_names) if new_names else self.species_names
        index = {name: k for k, name in enumerate(names)}
        species = np.array([index[name] for name in frame_names], int)[codes]
        diameters = self._get_diameters(raw_frame.diameters, species, names)
        rows, ids = self._sort_by_id(raw_frame, entry)
        properties = raw_frame.properties
        if rows is not None:
            properties = select_rows(properties, rows)
            positions, species = positions.take(rows, axis=0), species.take(rows)
            diameters = None if diameters is None else diameters.take(rows)
        return Frame(
            positions if transform.tolist() == [[1, 0], [0, 1]] else positions @ transform,
            box,
            species,
            diameters,
            ids,
            entry.time or 0.0,
            make_channel(raw_frame.annotations.channel, self.settings, transform, self.scale),
            unwrapped and self.trust_images,
            names,
            self.units,
            "active" in raw_frame.annotations.flags,
            self.potential or (raw_frame.annotations.potential if self.scale == 1 else None),
            properties,
        )

    def _get_box(self, raw_frame: RawFrame) -> tuple[Box, np.ndarray, Cell | None, str]:
        """Return the box, the (2, 2) position transform, the 2D cell and its edges' names."""
        settings, flags = self.settings, raw_frame.annotations.flags
        cell = raw_frame.cell if len(raw_frame) else self._get_empty_frame_cell(raw_frame.cell)
        key = cell and (cell.edges.tobytes(), np.array(cell.origin).tolist(), cell.periodic)
        cached = self._box_cache  # read once, as threads share this object
        if cached and cached[0] == (key, flags, self.cropped):
            return cached[1]
        plane_cell, edges = project_cell(cell, self.plane, settings.flatten) if cell else (None, "")
        box, transform = make_box(plane_cell, self._extent, settings, self.scale)
        is_view, is_bounded = not cell or "cropped" in flags or self.cropped, not all(box.periodic)
        guessed = (not cell or "guessed" in flags) and not settings.box
        box = replace(box, cropped=is_view and is_bounded and not settings.closed, guessed=guessed)
        result = box, transform, plane_cell, edges
        self._box_cache = (key, flags, self.cropped), result
        return result

    def _get_empty_frame_cell(self, cell: Cell | None) -> Cell | None:
        """Return `cell`, or the first frame's if an empty frame has none or a degenerate one."""
        return cell if cell and np.linalg.matrix_rank(cell.edges) > 1 else self._first_cell

    def _require_flat(self, raw_frame: RawFrame, box: Box) -> None:
        normal = AXES.strip(self.plane) or "y"
        depth = raw_frame.coordinates.get(normal)
        if depth is None or not len(depth) or self.settings.flatten:
            return
        spacing = (box.area / len(depth)) ** 0.5
        if (depth.max() - depth.min()) * self.scale > MAX_RELATIVE_THICKNESS * spacing:
            raise InputError(
                f"the data is 3D: {normal} runs from {depth.min():g} to {depth.max():g}. "
                f"Only 2D data is analysed; 'flatten' ignores the {normal} of a thin layer."
            )

    def _get_images(self, raw_frame: RawFrame, cell: Cell, edges: str) -> np.ndarray | None:
        """Return the (N, 2) image flags, or None unless each periodic edge has them."""
        flags, particle_count = raw_frame.images, len(raw_frame)
        periodic_edges = {
            edge for edge, periodic in zip(edges, cell.periodic, strict=True) if periodic
        }
        if not (self.trust_images and set(edges) & set(flags) and periodic_edges <= set(flags)):
            return None
        initial = {
            edge: values
            for edge, values in self.initial_images.items()
            if len(values) == particle_count
        }
        return np.column_stack(
            [flags.get(edge, np.zeros(particle_count)) - initial.get(edge, 0) for edge in edges]
        )

    def _get_diameters(
        self, diameters: np.ndarray | None, species: np.ndarray, names: tuple[str, ...]
    ) -> np.ndarray | None:
        if explicit_diameters := self.settings.diameters:
            if len(explicit_diameters) not in (1, len(names)):
                raise InputError(
                    f"diameters must be one value, or one for each of {', '.join(names)}, "
                    f"got {explicit_diameters}."
                )
            diameters = np.resize(explicit_diameters, len(names))[species]
        elif diameters is None or not diameters.any():
            return None  # point particles
        if diameters.min(initial=0) < 0:
            raise InputError(f"diameters must be at least 0, got {diameters.min():g}.")
        return diameters.astype(float) * self.scale

    def _sort_by_id(
        self, raw_frame: RawFrame, entry: FrameEntry
    ) -> tuple[np.ndarray | None, np.ndarray]:
        """Return the row order by id, untracked rows first (None if sorted), and the sorted ids."""
        ids, rows = raw_frame.ids, np.arange(len(raw_frame))
        if ids is None:
            first = 0 if self.settings.ordered else entry.first_id
            return None, -1 - rows if first is None else first + rows
        if not len(ids) or (ids[0] >= 0 and (ids[1:] > ids[:-1]).all()):
            return None, ids
        order = np.full(len(ids), -1)
        if (low := ids.min()) >= 0 and ids.max() - low == len(ids) - 1:
            order[ids - low] = rows
            if order.min() >= 0:  # ids without gaps, the usual case, need no sort
                return order, low + rows
        order = np.argsort(ids.clip(-1), kind="stable" if low < 0 else None)
        return order, np.where(ids[order] < 0, -1 - rows, ids[order])


def _get_species(raw_frame: RawFrame) -> tuple[np.ndarray, list[str]]:
    if raw_frame.species is None:
        return np.zeros(len(raw_frame), int), ["all"] * bool(len(raw_frame))
    codes, words = raw_frame.species
    return codes, [raw_frame.annotations.names.get(word, word) for word in words]


def _sort_naturally(names: set[str]) -> tuple[str, ...]:
    """Return `names` sorted with their numbers compared by value: 2 before 10."""
    return tuple(sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name)))
