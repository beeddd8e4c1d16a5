"""Map of each neighbour's influence on a graph network's prediction for one particle."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from glassexplore.particles import Box, Frame
from glassexplore.plots.common.style import DIVERGING
from glassexplore.plots.particles import particle_map


def plot_influence_map(influence: pd.DataFrame, unit: str = "", **options: Any) -> hv.Overlay:
    """The result of a graph model's `influence` around its particle, which is grey and ringed."""
    positions = np.vstack([[0, 0], influence[["x", "y"]]])
    diameters = np.append(influence.attrs["diameter"], influence.diameter)
    half_width = np.abs(positions).max() + diameters.max()
    box = Box((2 * half_width, 2 * half_width), (False, False), (-half_width, -half_width))
    rows = [influence.attrs["particle"], *influence.index]
    frame = Frame(positions, box, diameters=diameters, ids=rows)
    limit = float(np.abs(influence.influence.to_numpy()).max(initial=0)) or 1.0
    values, clim = np.append(np.nan, influence.influence), (-limit, limit)
    return particle_map(
        frame, values, "influence", cmap=DIVERGING, clim=clim, marked=[0], unit=unit, **options
    )
