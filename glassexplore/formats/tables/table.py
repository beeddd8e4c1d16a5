"""Grouping of a table's rows into frames, once its columns have roles."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from glassexplore.formats.columns import normalize_name
from glassexplore.formats.properties import Properties, convert_column
from glassexplore.formats.scan import AXES, FrameEntry, RawFrame, Scan, check_particle_count
from glassexplore.formats.tables.column_inference import (
    TableHeader,
    demote_contradicted_roles,
    read_header,
)
from glassexplore.formats.tables.frame_inference import require_single_frame
from glassexplore.formats.tables.header_rows import count_numbers
from glassexplore.formats.tables.times import convert_times, has_clock_times
from glassexplore.formats.tables.tracks import (
    factorize_labels,
    find_repeated_rows,
    find_track_ids,
    mask_split_tracks,
)
from glassexplore.particles.properties import LazyProperties
from glassexplore.particles.restarts import has_constant_interval
from glassexplore.particles.text import escape_control_characters
from glassexplore.support.errors import InputError

NUMERIC_ROLES = ("x", "y", "z", "frame", "time", "radius", "diameter")


def scan_dataframe(
    data: pd.DataFrame,
    columns: str,
    format: str = "DataFrame",
    name: str = "The DataFrame",
    first_row: int = 0,
) -> Scan:
    """Scan `data`. Error messages call it `name`, and count its rows from `first_row`."""
    data = move_index_to_columns(data).set_axis(range(first_row, first_row + len(data)))
    header = read_header(
        [escape_control_characters(str(column)) for column in data.columns], columns, name
    )
    table = select_columns(data, header.roles)
    for role in table.columns.intersection(NUMERIC_ROLES):
        if not has_text_stamps(table[role], header):
            table[role] = convert_to_numbers(table[role], lambda row: f"{name}, row {row}")
    others = select_columns(data, header.list_other_columns())
    return scan_table(table, others, header, format, name, "row")


def has_text_stamps(cells: pd.Series, header: TableHeader) -> bool:
    """Return whether `cells` hold clock times, or frame names such as image file names."""
    if cells.name == "time":
        return has_clock_times(cells)
    if cells.name != "frame" or "frame" not in header.explicit_roles or cells.dtype.kind != "O":
        return False
    return not (count_numbers(list(map(str, cells.head()))) or has_clock_times(cells))


def _convert_frame_names(cells: pd.Series) -> pd.Series:
    """Return the frame names `cells` as 0, 1, ..., with image2 before image10."""
    codes, names = pd.factorize(cells)
    keys = pd.Index(names.astype(str)).str.replace(r"\d+", lambda n: n[0].zfill(20), regex=True)
    return pd.Series(np.append(keys.argsort().argsort(), np.nan)[codes], cells.index)


def move_index_to_columns(data: pd.DataFrame) -> pd.DataFrame:
    """Return `data` with each named level of its index as a column."""
    levels = [name for name in data.index.names if name is not None and name not in data]
    return data.reset_index(levels) if levels else data


def select_columns(data: pd.DataFrame, indices: dict[str, int]) -> pd.DataFrame:
    """Return the columns of `data` at `indices`, named by its keys, without a copy."""
    columns = {name: data.iloc[:, index] for name, index in indices.items()}
    return pd.DataFrame(columns, data.index, copy=False)


def scan_table(
    table: pd.DataFrame,
    others: pd.DataFrame,
    header: TableHeader,
    format: str,
    name: str,
    row_label: str,
) -> Scan:
    """Scan `table`, whose columns are named by role and whose index numbers each `row_label`.

    `others` has the same index, and the columns without a role, which become properties.
    """
    is_nonempty = table.notna().any(axis=1)
    table, others = (
        (table, others) if is_nonempty.all() else (table[is_nonempty], others[is_nonempty])
    )
    if "frame" in table and not pd.api.types.is_numeric_dtype(table["frame"]):
        table["frame"] = _convert_frame_names(table["frame"])
    units, is_wall_clock = header.get_units(name), False
    if "time" in table and has_clock_times(table["time"]):
        dates = next(
            (others[column] for column in others if normalize_name(column) == "date"), None
        )
        table["time"], is_wall_clock = convert_times(table["time"], dates, table.get("frame"), name)
        units = replace(units, time="s")
    notes = demote_contradicted_roles(table, others, header, name)
    stamp = next((role for role in ("frame", "time") if role in table), None)
    axes = [axis for axis in AXES if axis in table]
    varying = [axis for axis in axes if table[axis].max() > table[axis].min()]
    required = [*(varying if len(varying) == 2 else axes[:2]), *([stamp] if stamp else [])]
    is_complete = np.isfinite(table[required]).all(axis=1)
    if not is_complete.all():
        first_incomplete = f"{row_label} {table.index[~is_complete][0]}"
        notes.append(
            f"Rows left out for lack of {' or '.join(required)}: {(~is_complete).sum():,} "
            f"({first_incomplete})."
        )
        table, others = table[is_complete], others[is_complete]
    if table.empty:
        raise InputError(f"{name} has no row with {' and '.join(required)}.")
    stamps = table[stamp].to_numpy() if stamp else np.zeros(len(table))
    ids, id_notes = find_track_ids(table, others, header, bool(np.ptp(stamps)))
    frame_indices = (
        _find_frames_in_row_order(stamps, ids, "step" in header.get_inferred_name("frame"))
        if stamp
        else None
    )
    if frame_indices is None:
        if (np.diff(stamps) < 0).any():
            order = np.argsort(stamps, kind="stable")
            table, others, stamps = table.iloc[order], others.iloc[order], stamps[order]
            ids = None if ids is None else ids[order]
        frame_indices = _label_equal_runs(stamps)
    metadata: dict[str, str] = {}
    if ids is not None:
        ids, metadata = mask_split_tracks(ids, frame_indices, others, name, bool(stamp))
    if not stamp and "frame" not in header.explicit_roles:
        check_particle_count(len(table), name)
        require_single_frame(table[required].to_numpy(), others, name)
    diameters = 2 * table["radius"] if "radius" in table else table.get("diameter")
    if diameters is not None and not (has_size := np.isfinite(diameters)).all():
        notes.append(f"Sizes are ignored: {row_label} {table.index[~has_size][0]} has none.")
        diameters = None
    all_rows = RawFrame(
        f"{name}, the frame at {row_label}",
        {axis: table[axis].fillna(table[axis].max()).fillna(0).to_numpy(float) for axis in axes},
        ids=ids,
        species=_factorize_species(table["species"]) if "species" in table else None,
        diameters=None if diameters is None else diameters.to_numpy(),
    )
    limits = [
        [extreme(all_rows.coordinates.get(axis, 0.0)) for axis in AXES]
        for extreme in (np.min, np.max)
    ]
    metadata["columns"] = header.describe()
    units = units if "time" in table else replace(units, time="")
    scan = Scan(format, [], np.array(limits), units, metadata, notes + id_notes)
    scan.is_wall_clock = is_wall_clock
    scan.step_name = "step" if "step" in header.get_inferred_name("frame") else "frame"
    others = others.loc[:, others.notna().any()]
    sizes = np.bincount(frame_indices)
    starts = np.cumsum(sizes) - sizes
    steps = stamps[starts] if stamp == "frame" else [None] * len(sizes)
    times = table["time"].to_numpy()[starts] if "time" in table else [None] * len(sizes)
    for start, size, line, step, time in zip(
        starts, sizes, table.index[starts], steps, times, strict=True
    ):
        load = partial(_slice_frame, all_rows, others, slice(int(start), int(start + size)), line)
        scan.add(FrameEntry(load, check_particle_count(int(size), name), step, time))
    return scan


def _slice_frame(all_rows: RawFrame, others: pd.DataFrame, rows: slice, line: int) -> RawFrame:
    load_properties = partial(_convert_rows, others, rows)
    return RawFrame(
        f"{all_rows.location} {line}",
        {axis: values[rows] for axis, values in all_rows.coordinates.items()},
        ids=None if all_rows.ids is None else all_rows.ids[rows],
        species=all_rows.species and (all_rows.species[0][rows], all_rows.species[1]),
        diameters=None if all_rows.diameters is None else all_rows.diameters[rows],
        properties=LazyProperties(others.columns.tolist(), rows.stop - rows.start, load_properties),
    )


def _convert_rows(others: pd.DataFrame, rows: slice) -> Properties:
    return {str(name): convert_column(cells.iloc[rows]) for name, cells in others.items()}


def _label_equal_runs(values: np.ndarray) -> np.ndarray:
    """Return, for each of `values`, the index of its run of consecutive equal values."""
    return np.cumsum(np.diff(values, prepend=values[0]) != 0)


def _find_frames_in_row_order(
    stamps: np.ndarray, ids: np.ndarray | None, is_step: bool
) -> np.ndarray | None:
    """Return each row's frame index if the row order matters; None if rows may be sorted.

    It matters where whole frames follow each other, and a restart writes some of them again or the
    steps count iterations.
    """
    frame_indices = _label_equal_runs(stamps)
    frame_stamps = stamps[np.flatnonzero(np.diff(frame_indices, prepend=-1))]
    if 3 * len(frame_stamps) > len(stamps):
        return None
    if ids is not None and (is_repeated := find_repeated_rows(ids, stamps)).any():
        copy_indices = (
            pd.DataFrame({"id": ids, "frame": frame_indices}).groupby(["id", "frame"]).cumcount()
        )
        frame_indices = _label_equal_runs(
            frame_indices
            + _label_equal_runs(
                copy_indices.where(ids >= 0, 0).groupby(frame_indices).cummax().to_numpy()
            )
        )
        is_repeated_frame = np.bincount(frame_indices, is_repeated) > np.maximum(
            np.bincount(frame_indices) / 2, 2
        )
        return (
            frame_indices
            if is_repeated_frame.any() and not find_repeated_rows(ids, frame_indices).any()
            else None
        )
    distinct, restart_stamps = np.unique(frame_stamps), frame_stamps[1:][np.diff(frame_stamps) < 0]
    if len(distinct) < len(frame_stamps):  # a restart, or one species after another
        return frame_indices if ids is None and (restart_stamps > frame_stamps[0]).all() else None
    return frame_indices if is_step and not has_constant_interval(np.diff(distinct)) else None


def convert_to_numbers(cells: pd.Series, format_location: Callable[[int], str]) -> pd.Series:
    """Return `cells` as floats, NaN where empty. Errors name `format_location(row)`."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float)
    words = cells.astype("string").str.strip().replace("", pd.NA)
    numbers = pd.to_numeric(words, errors="coerce").astype(float)
    if (is_invalid := numbers.isna() & words.notna()).any():
        row = is_invalid.idxmax()
        raise InputError(
            f"{format_location(row)}: {cells.name} is {words[row][:40]!r}, not a number."
        )
    return numbers


def _factorize_species(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, numbers, words = factorize_labels(cells)
    names = [
        escape_control_characters(word) if np.isnan(number) else f"{number:.12g}"
        for number, word in zip(numbers, words, strict=True)
    ]
    return codes % (len(names) + 1), names + ["unknown"] * bool((codes < 0).any())
