"""Where a material has rearranged between two frames.

Particles are matched by id, and results follow the order of `before`. A particle gets NaN if it
or a neighbour is missing from either frame, or if a neighbour could be out of view.
"""

import numpy as np

from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.particles import Frame

_LOG_FLOOR = -6.0
_ROUND_OFF = 1e-10  # of the upper quartile of D²min


def d2min(before: Frame, after: Frame, cutoff: float | None = None) -> np.ndarray:
    r"""How far each particle's neighbours moved in a way that no strain explains, as (N,).

    $$D^2_{\min,i} = \min_E \frac{1}{n_i} \sum_j \lVert r'_{ij} - E\, r_{ij} \rVert^2$$

    over the $n_i$ particles within `cutoff` in `before`. That defaults to the first minimum of
    g(r), scaled by each pair's size if the sizes differ widely. Particles are matched by id.

    Units: the frames' length, squared.

    Limits: NaN with fewer than three neighbours, with collinear ones, or with one that is missing
    or could be out of view.

    >>> frame = gx.Glass(n=1000).frame
    >>> bool(gx.d2min(frame, frame.replace(positions=frame.positions + 0.1), 1.4).max() < 1e-20)
    True
    """
    return Neighborhood.from_frames(before, cutoff).compute_d2min(before, after)


def neighbor_change(
    before: Frame,
    after: Frame,
    inner: float | None = None,
    outer: float | None = None,
    *,
    skip_moved: float | None = None,
) -> np.ndarray:
    """(N,): 1 for both ends of a bond that goes from under `inner` to over `outer` or back, else 0.

    The cutoffs default to either side of that of `d2min`. `skip_moved=1.0` is the rule of the foam
    paper's authors: ignore a bond if both ends moved further than that, drift included.

    Units: the three lengths are in those of the frames.

    Limits: NaN if the particle or a neighbour is missing from either frame, or may be out of view.
    Two frames miss a bond that takes several frames to cross from one cutoff to the other. To count
    the events of a run, use `gx.analyze`.

    >>> before = gx.Frame([[1, 1], [2, 1], [6, 6]], gx.Box((9, 9)))
    >>> gx.neighbor_change(before, before.replace(positions=[[1, 1], [3, 1], [6, 6]]), 1.2, 1.4)
    array([1., 1., 0.])
    """
    cutoff = None if inner is None else outer
    return Neighborhood.from_frames(before, cutoff, inner, outer).mark_changes(
        before, after, skip_moved
    )


def compute_log_d2min(values: np.ndarray) -> np.ndarray:
    """Return the foam paper's log10 D²min, floored at -6. NaN stays NaN."""
    return np.log10(np.maximum(values, 10**_LOG_FLOOR))


def compute_scale_free_log(values: np.ndarray) -> np.ndarray:
    """Return log10 D²min with a floor that is independent of the unit. NaN stays NaN.

    Values ten decades below the upper quartile, as of pinned particles, are raised to the minimum
    of the others. If no value is positive, all results are NaN.
    """
    moved = values[values > 0]
    if not len(moved):
        return np.full(np.shape(values), np.nan)
    return np.log10(np.maximum(values, moved[moved > _ROUND_OFF * np.quantile(moved, 0.75)].min()))
