"""The potential energy of each particle."""

import numpy as np

from glassexplore.features.glass.ageing import minimize_in_stages
from glassexplore.measure.smoothing import smooth_values
from glassexplore.mechanics.interactions import require_potential
from glassexplore.mechanics.stress import compute_particle_energies
from glassexplore.particles import Frame
from glassexplore.particles.potentials import KOB_ANDERSEN
from glassexplore.simulate.glass.initialization import as_mixture
from glassexplore.simulate.inherent import inherent_structure


def local_energy(frame: Frame, width: float = 0.0, minimised: bool = False) -> np.ndarray:
    r"""Each particle's potential energy, as (N,).

    That is half of each of its pairs, $u_i = \frac12 \sum_j V(r_{ij})$, so the mean is $U/N$. With
    a `width` $w$, each value is the mean of those around it, weighted by $\exp(-r^2 / 2 w^2)$. If
    `minimised`, the heat is first taken out of the frame: by 300 steps of descent in an unsheared
    Kob-Andersen glass, as for the age models, and otherwise by `gx.inherent_structure`.

    Units: the energy and length of `frame.potential`.

    Limits: a frame without a potential must be the Kob-Andersen mixture. Walls do not contribute.
    `width` is 0, or at least a third of the mean distance between particles.

    >>> glass = gx.Glass(n=1000)
    >>> bool(np.isclose(gx.local_energy(glass.frame).mean(), glass.energy))
    True
    """
    frame = measured = require_potential(frame)
    if minimised and frame.potential == KOB_ANDERSEN and not frame.box.tilt:
        measured = minimize_in_stages(as_mixture(frame))[-1]
    elif minimised:
        measured = inherent_structure(frame)
    return smooth_values(frame, compute_particle_energies(measured), width)
