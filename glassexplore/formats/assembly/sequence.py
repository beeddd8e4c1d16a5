"""The time of each frame, and particle ids for formats that identify particles by row."""

from itertools import groupby

import numpy as np

from glassexplore.formats.scan import FrameEntry, Scan
from glassexplore.particles.restarts import has_constant_interval, select_chronological_frames
from glassexplore.particles.time_axis import TimeAxis


def set_times(scan: Scan, time_step: float | None, quasistatic: bool) -> str | None:
    """Set the time of each entry of `scan`, and drop the entries that a restart replaces.

    Without times, or with a `time_step`, frames are counted by their step or else their order.
    Returns None if the times are the file's, and otherwise what they count: "step" or "frame".
    """
    steps, times = scan.get_stamps("step"), scan.get_stamps("time")
    candidates = [values for values in (steps, times) if values is not None]
    stamps = next(filter(_is_increasing, candidates), candidates[0] if candidates else None)
    kept = None
    if stamps is not None and not (quasistatic or _has_uniform_strain_steps(scan, stamps)):
        file_indices = [entry.file_index for entry in scan.entries]
        file_starts = np.flatnonzero(np.diff(file_indices, prepend=-1)).tolist()
        kept = select_chronological_frames(
            stamps, lambda k: scan.entries[k].load().get_positions(), file_starts
        )
    count_unit: str | None = "frame"
    if stamps is None or kept is None:
        if stamps is not None and not quasistatic:
            scan.notes.append(
                "The steps are not times, as in a quasistatic run: frames are counted."
            )
        values, description = np.arange(len(scan.entries)), "position in the data"
    else:
        if replaced_count := len(scan.entries) - len(kept):
            scan.notes.append(
                f"Frames that a restart wrote again, and replaces: {replaced_count:,}."
            )
        scan.entries, values = [scan.entries[k] for k in kept], stamps[kept]
        description = "step or frame number"
        count_unit = scan.step_name if stamps is steps else "frame"
        if times is not None and not time_step and (stamps is times or _is_increasing(times[kept])):
            values, description, count_unit = times[kept], "as written", None
            if scan.is_wall_clock:  # float64 resolves today's dates to a microsecond
                values = np.round(values - values[0], 6)
                description = "seconds since the first frame"
        elif stamps is times and _is_increasing(values):
            values = _count_intervals(values)
        elif stamps is times:
            values, description = np.arange(len(kept)), "position in the data"
    scan.metadata["time"] = description + (f" × {time_step:g}" if time_step else "")
    if not _is_increasing(values):
        scan.notes.append(f"Time goes backwards at frame {np.argmax(np.diff(values) < 0) + 1}.")
    for entry, time in zip(scan.entries, (values * (time_step or 1.0)).tolist(), strict=True):
        entry.time = time
    return count_unit


def _count_intervals(times: np.ndarray) -> np.ndarray:
    """Return the frame number at each of the increasing `times`, skipping missing frames."""
    if (ticks := TimeAxis.from_stamps(times).ticks) is not None:
        return ticks
    gaps = np.diff(times)
    return np.append(0, np.cumsum(np.rint(gaps / gaps.min(initial=np.inf))))


def _is_increasing(stamps: np.ndarray) -> bool:
    return bool((np.diff(stamps) > 0).all())


def _has_uniform_strain_steps(scan: Scan, stamps: np.ndarray) -> bool:
    """Return whether the box changes by equal amounts while `stamps` (iterations) do not."""
    gaps = np.diff(stamps)
    if (
        len(gaps) < 3
        or has_constant_interval(gaps[gaps > 0])
        or not all(entry.cell for entry in scan.entries)
    ):
        return False
    edges = np.array([entry.cell.edges for entry in scan.entries if entry.cell])
    return has_constant_interval(np.abs(np.diff(edges, axis=0)).max(axis=(1, 2)))


def assign_row_ids(full_entries: list[FrameEntry]) -> bool:
    """Use row indices as ids, as GSD and XYZ intend, within segments of constant particle count.

    Each segment gets new ids. If the count changes in most frames, no ids are assigned. Returns
    whether all `full_entries`, the frames that are not sparse, form one segment.
    """
    segments = [list(entries) for _, entries in groupby(full_entries, lambda entry: entry.size)]
    first_id = 0
    for segment in segments if 2 * (len(segments) - 1) < len(full_entries) else []:
        for entry in segment:
            entry.first_id = first_id
        first_id += segment[0].size
    return len(segments) == 1
