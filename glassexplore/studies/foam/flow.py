"""The mean velocity of a flowing foam against time."""

import numpy as np
import pandas as pd

from glassexplore.simulate.foam.foam import Foam
from glassexplore.simulate.foam.forces import get_channel

SAMPLE_TIME = 200  # time between measurements of velocity and order
VELOCITY_TIME = 175  # time over which a velocity is averaged


def simulate_flow_history(foam: Foam, start: int, stop: int) -> pd.Series:
    """The mean velocity along the channel over the driving force, from time `start` to `stop`.

    It is sampled every 200 time units, and averaged over 175. This advances `foam`.
    """
    velocities = []
    for time in range(start, stop, SAMPLE_TIME):
        positions = foam.advance(time - foam.time).positions
        velocities.append((foam.advance(VELOCITY_TIME).positions - positions) / VELOCITY_TIME)
    return compute_flow_history(get_channel(foam.frame).drive, start, np.array(velocities))


def compute_flow_history(drive: float, start: float, velocities: np.ndarray) -> pd.Series:
    """Compute `simulate_flow_history` from (samples, N, 2) `velocities` that begin at `start`."""
    times = start + SAMPLE_TIME * np.arange(len(velocities), dtype=float)
    return pd.Series(velocities[..., 0].mean(axis=1, dtype=float) / drive, times)
