"""Handles features that are almost constant, as on a perfect lattice or among equal discs.

A scaler would amplify their round-off to the size of a signal, and a tree would split on it.
"""

import numpy as np
import pandas as pd

from glassexplore.features.foam.feature_sets import (
    PAPER_FAMILIES,
    SUMMED_FAMILIES,
    get_feature_family,
)

_FLOAT32_ERROR, _FLOAT64_ERROR = (
    1e-5,
    1e-12,
)  # the relative error of a long sum in float32, and in float64
# The size of the terms that cancel in a feature near 0. That of a user's feature is unknown.
_TERM_SIZES = dict.fromkeys(SUMMED_FAMILIES, 1.0) | dict.fromkeys(PAPER_FAMILIES.values(), 1e-4)


def flatten_round_off(values: np.ndarray, dtypes: pd.Series) -> None:
    """Make the columns of `values` that vary only by round-off constant, in place.

    `dtypes` maps each column's name to the dtype in which it was computed.
    """
    low, high = values.min(axis=0), values.max(axis=0)
    term_sizes = [_TERM_SIZES.get(get_feature_family(name), 0.0) for name in dtypes.index]
    errors = np.where(dtypes == np.float32, _FLOAT32_ERROR, _FLOAT64_ERROR) * np.maximum(
        np.abs(high), term_sizes
    )
    is_constant = high - low <= errors
    values[:, is_constant] = values[0, is_constant]


def compute_feature_bounds(values: np.ndarray, names: pd.Index) -> np.ndarray:
    """Return (2, features) bounds: the range of `values`, extended by its width on each side.

    Custom features are unbounded. Without bounds, an almost empty radial bin would be scaled to
    millions in a frame that fills it.
    """
    low, high = values.min(axis=0), values.max(axis=0)
    margin = np.where(
        [get_feature_family(name) in _TERM_SIZES for name in names], high - low, np.inf
    )
    return np.array([low - margin, high + margin])
