"""Merging of frames that are stored in parts, as when each processor writes its own dump."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from glassexplore.formats.lammps.dump import DUMP
from glassexplore.formats.properties import concatenate_properties
from glassexplore.formats.scan import FrameEntry, RawFrame, Scan
from glassexplore.support.errors import InputError

_MAX_COPY_COUNT = 4  # of one step; with more, they are not searched for parts
_MAX_DOMAIN_OVERLAP = 0.3  # of the smaller extent


def join_parts(scan: Scan) -> None:
    """Merge the entries of `scan` that have the same stamp and box, but disjoint particles."""
    counts: Counter[tuple] = Counter()
    occurrences = []  # if a file repeats a step, so do the files of the other processors
    for entry in scan.entries:
        occurrences.append(counts[key := (entry.file_index, entry.step, entry.time)])
        counts[key] += 1
    frames = _group_parts(scan.entries, occurrences, scan.format == DUMP)
    if len(frames) == len(scan.entries) and any(occurrences):  # files that were joined end to end
        frames = _group_parts(scan.entries, [0] * len(occurrences), scan.format == DUMP)
    if len(frames) == len(scan.entries):
        return
    scan.entries = [_merge_entries(parts) for parts in frames]
    usual_part_count = Counter(map(len, frames)).most_common(1)[0][0]
    max_part_count = max(map(len, frames))
    scan.notes.append(
        f"Up to {max_part_count:,} parts with the same step are put together as one frame."
    )
    if scan.format == DUMP:
        pairs = list(zip(scan.entries, map(len, frames), strict=True))
        min_size = min(entry.size for entry, parts in pairs if parts >= usual_part_count)
        scan.entries = [
            entry for entry, parts in pairs if parts >= usual_part_count or entry.size >= min_size
        ]
        if dropped_count := len(frames) - len(scan.entries):
            scan.damage.append(
                f"Frames left out because a processor's part is missing: {dropped_count:,}."
            )


def _group_parts(
    entries: list[FrameEntry], occurrences: list[int], has_domains: bool
) -> list[list[FrameEntry]]:
    """Return the parts of each frame. Only one step per pattern of empty parts is parsed."""
    groups = defaultdict(list)
    for k, (entry, occurrence) in enumerate(zip(entries, occurrences, strict=True)):
        stamp = entry.time if entry.step is None else entry.step
        box = entry.cell and entry.cell.edges.tobytes()
        groups[k if stamp is None else (stamp, occurrence, box)].append(k)
    patterns: dict[tuple, list[list[int]]] = {(True,): [[0]], (False,): [[0]]}
    frames = []
    for group in groups.values():
        is_nonempty = tuple(entries[k].size > 0 for k in group)
        if is_nonempty not in patterns:
            patterns[is_nonempty] = _partition_group([entries[k] for k in group], has_domains)
        frames += [[group[member] for member in members] for members in patterns[is_nonempty]]
    return [[entries[k] for k in frame] for frame in sorted(frames)]


def _partition_group(group: list[FrameEntry], has_domains: bool) -> list[list[int]]:
    """Return indices into `group` by frame. A part joins the first frame without its particles."""
    frames: list[tuple[list[int], set[int], list[np.ndarray]]] = []
    for k, entry in enumerate(group):
        if len(frames) > _MAX_COPY_COUNT:
            return [[member] for member in range(len(group))]
        part = entry.load()
        if part.ids is None and not has_domains:
            return [[member] for member in range(len(group))]
        ids, regions = set(), []
        if part.ids is not None and part.ids.max(initial=-1) >= 0:
            ids = set(part.ids[part.ids >= 0].tolist())
        elif len(part):
            regions = [np.sort(part.get_positions(), axis=0)[[0, -1]]]
        for members, known_ids, known_regions in frames:
            if known_ids.isdisjoint(ids) and all(
                _is_disjoint(a, b) for a in regions for b in known_regions
            ):
                members.append(k)
                known_ids |= ids
                known_regions += regions
                break
        else:
            frames.append(([k], ids, regions))
    return [members for members, *_ in frames]


def _is_disjoint(extent: np.ndarray, other_extent: np.ndarray) -> bool:
    """Return whether two (2, 3) extents lie side by side, like the domains of processors."""
    overlap = np.minimum(extent[1], other_extent[1]) - np.maximum(extent[0], other_extent[0])
    return bool(
        (
            overlap
            < _MAX_DOMAIN_OVERLAP
            * np.minimum(extent[1] - extent[0], other_extent[1] - other_extent[0])
        ).any()
    )


def _merge_entries(parts: list[FrameEntry]) -> FrameEntry:
    nonempty = [part for part in parts if part.size] or parts[:1]
    return replace(
        parts[0], load=partial(_load_merged, nonempty), size=sum(part.size for part in parts)
    )


def _load_merged(entries: list[FrameEntry]) -> RawFrame:
    parts = [entry.load() for entry in entries]
    first = parts[0]

    def list_fields(part: RawFrame) -> list:
        optional = (part.ids, part.species, part.diameters)
        return [set(part.coordinates), set(part.images), *(value is None for value in optional)]

    def concatenate_field(field: str) -> np.ndarray | None:
        arrays = [getattr(part, field) for part in parts]
        return None if arrays[0] is None else np.concatenate(arrays)

    if mismatched := [part for part in parts if list_fields(part) != list_fields(first)]:
        raise InputError(
            f"{mismatched[0].location} has other columns than {first.location}, of the same step."
        )
    names, codes = list[str](), []
    for part_codes, words in filter(None, (part.species for part in parts)):
        codes.append(part_codes + len(names))
        names += words
    return replace(
        first,
        coordinates={
            axis: np.concatenate([part.coordinates[axis] for part in parts])
            for axis in first.coordinates
        },
        images={
            axis: np.concatenate([part.images[axis] for part in parts]) for axis in first.images
        },
        ids=concatenate_field("ids"),
        diameters=concatenate_field("diameters"),
        properties=concatenate_properties(
            [part.properties for part in parts], sum(map(len, parts))
        ),
        species=first.species and (np.concatenate(codes), names),
    )
