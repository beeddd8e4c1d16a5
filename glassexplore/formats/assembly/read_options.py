"""Inference, from a few sample frames, of the options with which all frames are read."""

import math
from contextlib import suppress
from itertools import pairwise

import numpy as np

from glassexplore.formats.assembly.assembler import FrameAssembler
from glassexplore.formats.assembly.boxes import project_cell
from glassexplore.formats.assembly.periodicity import find_discontinuous_axes, has_invalid_images
from glassexplore.formats.assembly.sequence import assign_row_ids, set_times
from glassexplore.formats.hoomd import GSD
from glassexplore.formats.scan import DamagedDataError, FrameEntry, RawFrame, Scan
from glassexplore.formats.xyz import EXTENDED_XYZ, XYZ
from glassexplore.particles import Frame, Units
from glassexplore.settings.own_data import ReadSettings, parse_unit
from glassexplore.support.errors import InputError

# The position of the second sample in the run. An oscillating strain is zero again at 0.5.
_SAMPLE_FRACTION = 0.38


def infer_read_options(scan: Scan, settings: ReadSettings) -> FrameAssembler:
    """Set the times and ids of `scan`, note each assumption, and return its assembler."""
    length_factor, length_name = parse_unit(settings.length_unit, "length_unit")
    time_factor, time_name = parse_unit(settings.time_unit, "time_unit")
    if (length_factor and settings.length_scale != 1) or (time_factor and settings.time_step):
        raise InputError(
            "A unit with a number already scales the data: omit length_scale or time_step. Got "
            f"length_unit={settings.length_unit!r}, length_scale={settings.length_scale}, "
            f"time_unit={settings.time_unit!r} and time_step={settings.time_step}."
        )
    time_step = time_factor or settings.time_step
    count_unit = set_times(scan, time_step, settings.quasistatic)
    full_entries = _select_full_entries(scan.entries)
    has_row_identity = scan.format in (GSD, XYZ, EXTENDED_XYZ)
    is_matched = has_row_identity and assign_row_ids(full_entries)
    entries, samples = full_entries[:1], [full_entries[0].load()]
    last_index = len(full_entries) - 1
    for index in sorted({math.ceil(_SAMPLE_FRACTION * last_index), last_index} - {0}):
        with suppress(DamagedDataError):  # reported when that frame is loaded
            samples.append(full_entries[index].load())
            entries.append(full_entries[index])
    first = samples[0]
    file_units = scan.units if first.annotations.units == Units() else first.annotations.units
    length_name = length_name or ("" if length_factor else file_units.length)
    time_name = time_name or ("" if time_step else count_unit or file_units.time)
    units = Units(length_name if settings.length_scale == 1 else "", time_name)
    scale = (length_factor or 1) / settings.length_scale
    assembler = FrameAssembler(samples, scan.extent, settings, scale, units)
    if scan.format == GSD:
        assembler.initial_images = first.images  # the first frame stays as it is stored
    # Refuses 3D data here, not at first use.
    frames = list(map(assembler.assemble, samples, entries, strict=True))
    if len(full_entries) > 1 and (frames[0].unwrapped or frames[0].box.cropped):
        with suppress(DamagedDataError):
            _check_jumps(scan, assembler, full_entries, frames)
    _check_periodicity(first, assembler, frames)
    if assembler.plane != "xy":
        x, y = assembler.plane[0], assembler.plane[1]
        scan.notes.append(f"The layer lies in the {x}-{y} plane: {x} is read as x, {y} as y.")
    if first.ids is None and len(full_entries) > 1 and not (is_matched or settings.ordered):
        tracking = (
            "followed only while their count is fixed" if has_row_identity else "not followed"
        )
        scan.notes.append(
            f"There are no ids, so particles are {tracking}. "
            "If rows keep their order, set 'ordered'."
        )
    if frames[0].box.guessed:
        scan.notes.append("There is no box: the bounding rectangle of the particles is used.")
    return assembler


def _select_full_entries(entries: list[FrameEntry]) -> list[FrameEntry]:
    """Return the `entries` with at least half the median particle count of nonempty frames."""
    sizes = [entry.size for entry in entries if entry.size]
    if not sizes:
        raise InputError("The frames that a restart left have no particles.")
    min_size = np.median(sizes) / 2
    return [entry for entry in entries if entry.size >= min_size]


def _check_jumps(
    scan: Scan, assembler: FrameAssembler, full_entries: list[FrameEntry], frames: list[Frame]
) -> None:
    """Note jumps across a field of view, and disable image flags that are invalid.

    `frames` are the first of `full_entries` and samples from the rest of the run.
    """
    second = assembler.load(full_entries[1])
    if len(frames[0].jumpers(second)):
        scan.notes.append(
            "Some particles jump from edge to edge, and count as lost. If the box is periodic, "
            "state that and its lengths."
        )
    if not frames[0].unwrapped:
        return
    pairs = [(frames[0], second), *pairwise(frames)]
    for old, new in pairwise(full_entries[1:]):
        if old.file_index != new.file_index:  # a new job may count its images from zero
            pairs.append((assembler.load(old), assembler.load(new)))
            break
    if any(has_invalid_images(*pair) for pair in pairs):
        assembler.trust_images = False
        scan.notes.append("Image flags or unwrapped positions jump whole boxes: read as wrapped.")


def _check_periodicity(first: RawFrame, assembler: FrameAssembler, frames: list[Frame]) -> None:
    """Refuse a periodic boundary that is discontinuous. If set as open, mark a field of view."""
    box, settings = frames[0].box, assembler.settings
    axis_order = -1 if "y" in settings.flow else 1
    file_periodic: tuple[bool, ...] = (False, False)
    if first.cell:
        cell, _ = project_cell(first.cell, assembler.plane, settings.flatten)
        file_periodic = cell.periodic[::axis_order]
    discontinuous = find_discontinuous_axes(
        frames, [axis for axis in (0, 1) if box.periodic[axis] or file_periodic[axis]]
    )
    assembler.cropped = bool(discontinuous)
    if invalid_axes := [axis for axis in discontinuous if box.periodic[axis]]:
        names = "xy"[::axis_order]
        valid_names = [
            names[axis] for axis in (0, 1) if box.periodic[axis] and axis not in discontinuous
        ]
        raise InputError(
            f"{first.location}: the box does not join up along {names[invalid_axes[0]]}: "
            "particles overlap or slide where its edges meet. A Lees-Edwards offset, a tilt or a "
            "length is missing or wrong. Write the offset as the box's tilt, with bounds as "
            f"LAMMPS writes them, or state periodic={''.join(valid_names) or 'none'!r} to leave "
            "those edges out."
        )
