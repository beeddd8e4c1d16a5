"""Features of a particle's position relative to the walls and the obstacle."""

import numpy as np
import pandas as pd

from glassexplore.features.foam.shells import Columns, add_family_prefix, as_table
from glassexplore.particles import Frame
from glassexplore.simulate.foam.forces import compute_obstacle_offsets, get_channel

OBSTACLE_LENGTHS = (0.5, 1.0, 2.0, 5.0)
WALL_LENGTHS = (0.5, 1.0, 2.0, 5.0, 10.0)
MODES = range(5)


def compute_boundary_features(frame: Frame) -> pd.DataFrame:
    """Return the paper's 41 boundary features. Those of a missing obstacle or wall are 0.

    They are cos mθ and sin mθ times exp(−d/ℓ) from the obstacle's center, and exp(−d/ℓ) from the
    nearest wall.
    """
    x, y = compute_obstacle_offsets(frame).T
    angle, distance = np.arctan2(y, x), np.hypot(x, y)
    harmonics = {f"cos {m}θ": np.cos(m * angle) for m in MODES}
    harmonics |= {f"sin {m}θ": np.sin(m * angle) for m in MODES[1:]}
    columns: Columns = {}
    for length in OBSTACLE_LENGTHS:
        decay = np.exp(-distance / length) * (get_channel(frame).obstacle_diameter > 0)
        columns |= {
            f"obstacle {name} ℓ={length:g}": harmonic * decay
            for name, harmonic in harmonics.items()
        }
    to_wall = compute_wall_distances(frame)
    columns |= {f"wall ℓ={length:g}": np.exp(-to_wall / length) for length in WALL_LENGTHS}
    return pd.DataFrame(np.column_stack(list(columns.values())), columns=list(columns))


def compute_wall_distances(frame: Frame) -> np.ndarray:
    """Return the (N,) distances to the nearest wall; infinite without walls."""
    lower, upper = get_channel(frame).walls or (-np.inf, np.inf)
    y = frame.positions[:, 1]
    return np.maximum(np.minimum(y - lower, upper - y), 0)


def compute_position_features(frame: Frame) -> pd.DataFrame:
    """Return 12 bounded position features, equal for a disc and its mirror image."""
    x, y = compute_obstacle_offsets(frame).T
    radius, distance = get_channel(frame).obstacle_diameter / 2, np.hypot(x, y) + 1e-12
    to_obstacle, to_wall = np.maximum(distance - radius, 0), compute_wall_distances(frame)
    columns = {
        "along the channel": np.tanh(x / 15),
        "off the axis": np.tanh(np.abs(y) / 8),
        "cos θ": x / distance,
        "|sin θ|": np.abs(y) / distance,
        "cos 2θ": (x * x - y * y) / distance**2,
        **{f"obstacle within {ell:g}": np.exp(-to_obstacle / ell) for ell in (0.1, 0.5, 2, 8)},
    }
    columns = {name: values * (radius > 0) for name, values in columns.items()}
    columns |= {f"wall within {ell:g}": np.exp(-to_wall / ell) for ell in (0.1, 0.5, 2)}
    return as_table(add_family_prefix("position", columns))
