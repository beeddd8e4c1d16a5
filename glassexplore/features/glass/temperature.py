"""The configurational temperature of a Kob-Andersen frame."""

import numpy as np

from glassexplore.features.glass.vibrations import find_close_interactions
from glassexplore.particles import Frame


@np.errstate(divide="ignore", invalid="ignore")
def compute_configurational_temperature(frame: Frame) -> float:
    """Return ⟨F²⟩ / ⟨∇²U⟩, which equals the temperature once the vibrations have equilibrated.

    It is NaN if two particles coincide.
    """
    pairs = find_close_interactions(frame)
    _, first, second, _ = pairs.compute_derivatives()
    forces = pairs.sum_by_particle(first[:, None] * pairs.vectors, len(frame), sign=-1)
    laplacian = 2 * np.sum(2 * first + second * pairs.distances**2)
    return float(np.sum(forces**2) / laplacian)
