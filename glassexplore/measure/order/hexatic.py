"""The spatial correlation of hexagonal order, g6(r)."""

import math
from collections.abc import Iterable
from dataclasses import asdict

import numpy as np
import pandas as pd

from glassexplore.measure.region import remove_strays
from glassexplore.measure.structure import (
    BIN_EDGE_FACTOR,
    check_bins,
    compute_neighbor_distance,
    compute_psi6,
    find_first_shell,
    sample_structure_frames,
    select_typical_frame,
)
from glassexplore.particles import Frame, Trajectory
from glassexplore.particles.neighbors import check_cutoff, iter_pair_batches
from glassexplore.support.jit import kernel


def psi6_correlation(
    frames: Frame | Iterable[Frame],
    r_max: float | None = None,
    bins: int = 100,
    cutoff: float | None = None,
) -> pd.DataFrame:
    r"""$g_6(r) = \mathrm{Re} \langle \psi_{6,i}\, \psi_{6,j}^* \rangle$ of pairs r apart.

    It levels off in a crystal, falls as a power in a hexatic phase, and exponentially in a liquid
    or a glass. The columns are `g6` and the number of `pairs`, by bin centre. `cutoff` is that of
    `gx.psi6`, by default the whole run's, and `r_max` defaults to ten neighbour distances.

    Units: r is in the frames' unit of length.

    Limits: NaN in a bin without pairs. At most 100,000 `bins`. The time grows with the square of
    `r_max`, but memory does not.

    >>> gx.psi6_correlation(gx.Glass(n=1000).frame, r_max=5, bins=10).shape
    (10, 2)
    """
    check_bins(bins)
    run = Trajectory.of(frames)
    typical = remove_strays(select_typical_frame(run))
    if r_max is None:
        r_max = min(10 * compute_neighbor_distance(typical), max(typical.box.lengths) / 2)
    check_cutoff(r_max, "r_max")
    cutoff, sizes = (
        find_first_shell(sample_structure_frames(run)) if cutoff is None else (cutoff, None)
    )
    sums, counts = np.zeros(bins), np.zeros(bins, np.int64)
    last_edge = BIN_EDGE_FACTOR * r_max
    for frame in (frame for frame in run if 2 * len(frame) > len(typical)):
        order = compute_psi6(frame, cutoff, sizes)
        for pairs in iter_pair_batches(frame, last_edge, batch_size=100_000, name="r_max"):
            _add_products(*pairs, order, bins / last_edge, sums, counts)
    index = pd.Index((np.arange(bins) + 0.5) * r_max / bins, name="r")
    table = pd.DataFrame({"g6": sums / np.where(counts, counts, np.nan), "pairs": counts}, index)
    table.attrs["units"] = asdict(typical.units)
    return table


@kernel
def _add_products(
    i: np.ndarray,
    j: np.ndarray,
    vectors: np.ndarray,
    order: np.ndarray,
    scale: float,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    for pair in range(len(i)):
        a, b = order[np.uint32(i[pair])], order[np.uint32(j[pair])]
        product = a.real * b.real + a.imag * b.imag
        if not math.isnan(product):
            distance = math.sqrt(vectors[pair, 0] ** 2 + vectors[pair, 1] ** 2)
            bin_index = np.uint32(min(distance * scale, len(sums) - 1))
            sums[bin_index] += product
            counts[bin_index] += 1
