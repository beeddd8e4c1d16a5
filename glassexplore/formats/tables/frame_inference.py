"""Detection of tables that hold several frames under a column name that is not recognised."""

import numpy as np
import pandas as pd

from glassexplore.support.errors import InputError

_MAX_QUERY_POINTS = 5_000
_MIN_PACKED_DISTANCE = 0.45  # in mean spacings, for the closest tenth; 0.18 in an ideal gas
_MIN_ORDERED_SHARE = 0.65  # of consecutive rows
_MIN_EXPECTED_NEIGHBORS = 8  # with the same value, below which their absence may be chance


def describe_missing_frame_column(name: str, evidence: str, others: pd.DataFrame) -> str:
    return (
        f"{name}: {evidence}, but there is no frame or time column to separate them. "
        "State it, as in columns='frame=NAME'; the other columns are "
        f"{', '.join(others.columns)[:200]!r}."
    )


def require_single_frame(points: np.ndarray, others: pd.DataFrame, name: str) -> None:
    """Raise InputError if a column of `others` splits the (N, 2) `points` as frames would.

    Frames cover the same region, and exclude no volume from each other.
    """
    codes = {column: _factorize(cells) for column, cells in others.items()}
    codes = {
        column: group_codes
        for column, group_codes in codes.items()
        if _has_overlapping_groups(group_codes, points)
    }
    if not codes:
        return
    from scipy.spatial import KDTree

    rows = np.arange(0, len(points), -(-len(points) // _MAX_QUERY_POINTS))
    distances, neighbors = KDTree(points, balanced_tree=False).query(points[rows], k=2)
    nearest = np.where(neighbors[:, 1] == rows, neighbors[:, 0], neighbors[:, 1])
    spacing = np.sqrt(np.ptp(points, axis=0).prod() / len(points))
    if np.quantile(distances[:, 1], 0.1) > _MIN_PACKED_DISTANCE * spacing:
        return
    for column, group_codes in codes.items():
        expected_count = ((np.bincount(group_codes) - 1) / (len(group_codes) - 1))[
            group_codes[rows]
        ].sum()
        avoids_own_group = expected_count >= _MIN_EXPECTED_NEIGHBORS and (
            (group_codes[nearest] == group_codes[rows]).sum() < expected_count / 4
        )
        if avoids_own_group or _is_ordered(group_codes):
            raise InputError(
                f"{name}: there is no frame or time column, but {column!r} splits the rows into "
                f"{group_codes.max() + 1:,} groups that overlap like frames. State "
                f"columns='frame={column}' or 'time={column}', or 'frame=' if all are one frame."
            )


def _factorize(cells: pd.Series) -> np.ndarray:
    comparable = cells.astype(str) if cells.dtype == object else cells
    return pd.factorize(comparable, sort=True, use_na_sentinel=False)[0]


def _has_overlapping_groups(codes: np.ndarray, points: np.ndarray) -> bool:
    """Return whether `codes` form groups of similar size that each cover the whole region."""
    sizes = np.bincount(codes)
    if (
        len(sizes) < 2
        or np.median(sizes) < 3
        or np.sort(sizes)[(len(sizes) - 1) // 2] < sizes.max() / 3
    ):
        return False
    spreads = pd.DataFrame(points).groupby(codes).std(ddof=0).median()
    return bool((spreads > 0.5 * points.std(axis=0)).all())


def _is_ordered(codes: np.ndarray) -> bool:
    """Return whether rows go frame by frame, or track by track through the frames."""
    steps = np.diff(codes)
    by_frame = np.count_nonzero(steps) == codes.max()
    return bool(by_frame or (codes.max() > 1 and (steps == 1).mean() > _MIN_ORDERED_SHARE))
