"""The track id of each row of a table."""

import numpy as np
import pandas as pd

from glassexplore.formats.columns import ROLES, normalize_name
from glassexplore.formats.tables.column_inference import TableHeader, demote_role
from glassexplore.formats.tables.frame_inference import describe_missing_frame_column
from glassexplore.support.errors import InputError

_TRACKS_PER_CLUSTER = 10**7  # fixed, so that a track has the same id in each file of a series


def factorize_labels(cells: pd.Series) -> tuple[np.ndarray, np.ndarray, pd.Series]:
    """Return codes (-1 if empty), and the distinct `cells` as numbers (or NaN) and as text."""
    codes, distinct = pd.factorize(cells)
    words = pd.Series(distinct.astype(str)).str.strip()
    codes[np.append(words == "", False)[codes]] = -1
    return codes, pd.to_numeric(words, errors="coerce").to_numpy(float), words


def _convert_ids(cells: pd.Series) -> np.ndarray:
    """Return `cells` as integer ids, with -1 for a spot without a track."""
    codes, numbers, words = factorize_labels(cells)
    is_integer = np.isfinite(numbers) & (numbers == numbers.round()) & (np.abs(numbers) < 2**53)
    # A hash gives a named track the same id in each file of a series.
    hashed = (pd.util.hash_array(words.to_numpy(object)) >> 11).astype(np.int64)
    ids = np.where(is_integer, np.where(is_integer, numbers, 0).astype(np.int64), hashed)
    return np.append(ids, -1)[codes].clip(-1)


def find_track_ids(
    table: pd.DataFrame, others: pd.DataFrame, header: TableHeader, has_several_frames: bool
) -> tuple[np.ndarray | None, list[str]]:
    """Return each row's track (None without tracks), and notes on id columns that were rejected.

    A rejected column moves from `table` to `others`, and the next candidate takes its role.
    """
    notes: list[str] = []
    candidates = [name for alias in ROLES["id"] for name in others if normalize_name(name) == alias]
    while "id" in header.roles:
        ids = _convert_ids(table["id"])
        if header.get_inferred_name("id") == "tid":
            ids = _add_clusters(ids, others)
        if not (has_several_frames and header.get_inferred_name("id")) or _has_repeats(
            ids[ids >= 0]
        ):
            return ids, notes
        notes.append(demote_role("id", "no value occurs twice", table, others, header))
        if candidates:
            name = candidates.pop(0)
            header.roles["id"], table["id"] = header.labels.index(name), others.pop(name)
    return None, notes


def _has_repeats(ids: np.ndarray) -> bool:
    return len(ids) > 1 and (len(ids) > np.ptp(ids) + 1 or not pd.Index(ids).is_unique)


def _add_clusters(ids: np.ndarray, others: pd.DataFrame) -> np.ndarray:
    """Return `ids` made unique over clusters: MTrackJ restarts TID at 1 in each CID."""
    for name in others:
        if normalize_name(name) == "cid":
            clusters = _convert_ids(others[name]) % _TRACKS_PER_CLUSTER
            offsets = np.where(clusters == 0, _TRACKS_PER_CLUSTER, clusters - 1)
            return np.where(ids < 0, -1, ids + offsets * _TRACKS_PER_CLUSTER)
    return ids


def find_repeated_rows(ids: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Return whether each row's track has an earlier row in the same frame."""
    is_later_frame, is_same_frame = np.diff(frame) > 0, np.diff(frame) == 0
    if (is_later_frame | (is_same_frame & (np.diff(ids) > 0))).all():  # sorted, as most tables are
        return np.zeros(len(ids), bool)
    return pd.DataFrame({"id": ids, "frame": frame}).duplicated().to_numpy() & (ids >= 0)


def mask_split_tracks(
    ids: np.ndarray, frame: np.ndarray, others: pd.DataFrame, name: str, has_stamps: bool
) -> tuple[np.ndarray, dict[str, str]]:
    """Return the `ids` with -1 on tracks that split, and the counts of tracks.

    `others` must be in the same row order as `ids`.
    """
    repeated = find_repeated_rows(ids, frame)
    if repeated.any() and not has_stamps:
        raise InputError(describe_missing_frame_column(name, "ids repeat", others))
    tracks, lengths = np.unique(ids[ids >= 0], return_counts=True)
    split = np.isin(tracks, ids[repeated])
    if 2 * split.sum() > len(tracks):
        _require_one_run(ids, frame, others, name)
    counts = {
        "in all": len(tracks),
        "missing from some frames": ((lengths <= frame[-1]) & ~split).sum(),
        "that split or merge (not followed)": split.sum(),
        "spots without a track": (ids < 0).sum(),
    }
    metadata = {
        "tracks": ", ".join(f"{count:,} {label}" for label, count in counts.items() if count)
    }
    return np.where(np.isin(ids, tracks[split]), -1, ids), metadata


def _require_one_run(ids: np.ndarray, frame: np.ndarray, others: pd.DataFrame, name: str) -> None:
    """Refuse a table whose track numbers restart with another column, as for several movies."""
    keys = pd.DataFrame({"id": ids, "frame": frame})[ids >= 0]
    copy_count = keys.value_counts().max()
    for column, cells in others.items():
        if cells.dtype == object:
            cells = cells.astype(str)
        codes, distinct = pd.factorize(cells[ids >= 0])
        if len(distinct) <= 2 * copy_count and not keys.assign(run=codes).duplicated().any():
            raise InputError(
                f"{name}: each id occurs once per frame for every value of {column!r}, so the "
                f"table may hold {len(distinct)} runs. Read the rows of one {column!r} at a time."
            )
