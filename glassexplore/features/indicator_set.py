"""The feature set "indicators", for any material with a potential."""

import numpy as np
import pandas as pd

from glassexplore.features.averaging import build_averaging_matrix
from glassexplore.features.indicators import FIRST_SHELL, compute_smoothed_indicators
from glassexplore.measure.shear import compute_mean_spacing
from glassexplore.particles import Frame
from glassexplore.simulate.inherent import inherent_structure

_SMOOTHING_STEPS = {"": 0, ", near": 2, ", far": 8}  # by the suffix of a feature's name


def compute_indicator_features(frame: Frame) -> pd.DataFrame:
    """Return the indicators and the thermal offset, at each range of smoothing.

    The offset is a particle's distance from its inherent position, relative to its neighbors and
    in mean spacings. The indicators ignore it, but it predicts thermal motion better than they do.
    """
    minimum, spacing = inherent_structure(frame), compute_mean_spacing(frame)
    tables = compute_smoothed_indicators(minimum, _SMOOTHING_STEPS.values())
    matrix = build_averaging_matrix(minimum, np.inf, FIRST_SHELL * spacing)
    offsets = frame.box.minimum_image(frame.positions - minimum.positions) / spacing
    distances = [np.hypot(*(offsets - matrix @ offsets).T)]
    for _ in range(max(_SMOOTHING_STEPS.values())):
        distances.append(matrix @ distances[-1])
    named = [
        table.assign(**{"heat: offset": distances[step_count]}).add_suffix(suffix)
        for table, (suffix, step_count) in zip(tables, _SMOOTHING_STEPS.items(), strict=True)
    ]
    return pd.concat(named, axis=1)
