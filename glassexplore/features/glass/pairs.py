"""The age paper's features: the three partial g(r) of a binary glass, in bins of 0.05."""

import numpy as np
import pandas as pd

from glassexplore.measure.structure import count_pairs
from glassexplore.mechanics.identification import require_kob_andersen
from glassexplore.particles import Frame
from glassexplore.support.errors import InputError

BIN_WIDTH = 0.05
PAIRS = {"AA": (0, 0), "BB": (1, 1), "AB": (0, 1)}
STORED_BINS = 43  # g takes the first 40 and ĝ, which leaves out the first peak, the last 40
_FEATURE_BINS = 40
_FIRST_BIN = np.array([20, 18, 16])  # r = 1.00, 0.90 and 0.80
_BINS = _FIRST_BIN[:, None] + np.arange(STORED_BINS)
LEFT_EDGES = _BINS * BIN_WIDTH  # (3, 43)
PAIR_FEATURE_NAMES = pd.Index(
    [f"g_{pair}({r:.2f})" for pair, edges in zip(PAIRS, LEFT_EDGES, strict=True) for r in edges]
)


def pair_features(frame: Frame, first_peak: bool = True) -> pd.Series:
    """g_AA, g_BB and g_AB in 40 bins each, named by their left edge, as in "g_AA(1.65)".

    They start at r = 1.00, 0.90 and 0.80, or 0.15 later without the `first_peak` (the paper's ĝ).
    Pair counts are divided by ring area and by Na (Na − 1) / 2 or Na Nb pairs per box area.

    Units: g has none. Lengths must be in σ_AA.

    Limits: the Kob-Andersen mixture, in either order of species, in a periodic box. For other
    materials there is `gx.radial_distribution`.

    >>> features = gx.pair_features(gx.Glass(n=1000).frame)
    >>> len(features), features.index[0]
    (120, 'g_AA(1.00)')
    """
    frame = require_kob_andersen(frame)
    g = normalize_counts(count_pairs_by_bin(frame), np.bincount(frame.species), frame.box.area)
    columns = get_feature_columns(first_peak)
    return pd.Series(g.ravel()[columns], PAIR_FEATURE_NAMES[columns])


def count_pairs_by_bin(frame: Frame) -> np.ndarray:
    """Count the AA, BB and AB pairs in each stored bin, as (3, 43)."""
    populations = np.bincount(frame.species)
    if len(populations) != 2 or populations.min() < 2:
        raise InputError(
            f"Pair features need two species, A and B; this frame has {populations.tolist()} "
            "particles per species. Use radial_distribution for other mixtures."
        )
    if not all(frame.box.periodic):
        raise InputError("Pair features need a periodic box. Use radial_distribution for others.")
    bins = int(_BINS.max()) + 1
    counts = count_pairs(frame, bins * BIN_WIDTH, bins)
    return np.array(
        [counts[pair][bin_indices] for pair, bin_indices in zip(PAIRS.values(), _BINS, strict=True)]
    )


def normalize_counts(counts: np.ndarray, populations: np.ndarray, area: float) -> np.ndarray:
    """Return g(r) from (..., 3, 43) `counts`, for the (2,) `populations` in a box of `area`."""
    a, b = populations.astype(float)
    pairs = np.array([a * (a - 1) / 2, b * (b - 1) / 2, a * b])
    ring_areas = np.pi * BIN_WIDTH**2 * (2 * _BINS + 1)
    return counts / (ring_areas * pairs[:, None] / area)


def get_feature_columns(first_peak: bool) -> np.ndarray:
    """Return the indices of the 120 features of g or ĝ among the 129 `PAIR_FEATURE_NAMES`."""
    skipped = 0 if first_peak else STORED_BINS - _FEATURE_BINS
    return (np.arange(3)[:, None] * STORED_BINS + skipped + np.arange(_FEATURE_BINS)).ravel()
