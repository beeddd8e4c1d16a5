"""Explain the NaN values in a map or an MSD, and suggest a remedy."""

import numpy as np
import pandas as pd

from glassexplore.analysis.measurement import Analysis
from glassexplore.measure.region import compute_sixth_neighbor_distance
from glassexplore.measure.structure import select_typical_frame
from glassexplore.particles import Frame, Trajectory

_REMEDY_FRACTION = 0.2  # of the particles; with fewer NaN values, no remedy is suggested
_NO_TRACKS_REMEDY = (
    "Link the particles into tracks first, name the column of their ids, "
    "or state that rows keep their order"
)


def explain_missing_values(analysis: Analysis, pair: int, values: np.ndarray) -> str:
    """Describe the causes of NaN in `values`, a map of `pair`, with a remedy for the commonest."""
    is_missing = np.isnan(values)
    if not is_missing.any():
        return "" if len(is_missing) else "This frame is empty."
    before, after = (analysis.frames[k] for k in analysis.pairs[pair])
    counts, unexplained = {}, is_missing
    for mask, *texts in _list_causes(analysis, before, after):
        counts[tuple(texts)] = int((unexplained & mask).sum())
        unexplained = unexplained & ~mask
    causes = sorted(filter(counts.get, counts), key=counts.__getitem__, reverse=True)
    summary = ", ".join(f"{counts[cause]:,} {cause[0]}" for cause in causes)
    remedy = f" {causes[0][1]}." if is_missing.mean() > _REMEDY_FRACTION else ""
    return f"{is_missing.sum():,} of {len(is_missing):,} are grey: {summary}.{remedy}"


def explain_missing_msd(frames: Trajectory, msd: pd.DataFrame) -> str:
    """Describe why `msd` is NaN at some or all lags; return "" if it has no NaN."""
    missing = msd.msd.isna()
    if not missing.any():
        return ""
    prefix = "There is no MSD" if missing.all() else f"{missing.sum():,} lags have no MSD"
    frame = select_typical_frame(frames)
    if any(frame.box.periodic) and not frame.unwrapped:
        return (
            f"{prefix}: particles cross so much of the box between frames that their wrapped "
            "positions do not tell how far they went. Write frames more often, or write "
            "unwrapped positions or image flags."
        )
    return f"{prefix}: no tracks are that long."


def _list_causes(
    analysis: Analysis, before: Frame, after: Frame
) -> list[tuple[np.ndarray, str, str]]:
    """Return an (N,) mask, a description and a remedy per cause. The first match counts."""
    neighborhood, rows = analysis.neighborhood, before.match(after)
    near_edge = (
        neighborhood.is_near_edge(before) | np.append(neighborhood.is_near_edge(after), False)[rows]
    )
    tracked = before.replace(ids=np.arange(len(before)))
    is_isolated = np.isnan(neighborhood.compute_d2min(tracked, tracked))
    sixth_neighbor_distance = compute_sixth_neighbor_distance(before.box.wrap(before.positions))
    cutoff_remedy = (
        f"Try a larger cutoff: {sixth_neighbor_distance:.3g} takes in about six"
        if sixth_neighbor_distance > neighborhood.cutoff
        else ""
    )
    lag_remedy = "Link the tracks over longer gaps, or shorten a stated lag"
    return [
        (before.ids < 0, "without a track", _NO_TRACKS_REMEDY),
        (rows < 0, "missing from the later frame", lag_remedy),
        (
            near_edge,
            "within a cutoff of the edge of the view",
            "If the edges are walls or periodic, state that; otherwise try a smaller cutoff",
        ),
        (is_isolated, "with under three neighbours", cutoff_remedy or "Try a larger cutoff"),
        (rows >= 0, "with a neighbour that is untracked or in only one frame", lag_remedy),
    ]
