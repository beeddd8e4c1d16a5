"""Energy, forces and stress of a frame under its own potential."""

import numpy as np

from glassexplore.mechanics.interactions import find_interactions, require_potential
from glassexplore.particles import Frame


def compute_particle_energies(frame: Frame) -> np.ndarray:
    """(N,): half of the energy of each of the particle's pairs."""
    pairs = find_interactions(require_potential(frame))
    return pairs.sum_by_particle(pairs.compute_derivatives()[0] / 2, len(frame))


def compute_forces(frame: Frame) -> np.ndarray:
    r"""The force on each particle from the others, $-\nabla_i U$, as (N, 2).

    Units: the potential's energy / length.

    Limits: the frame needs a potential, as for `gx.local_energy`. Walls, drive and activity do
    not contribute.

    >>> pair = gx.Frame([[1, 1], [1.8, 1]], gx.Box((5, 5)), diameters=[1, 1])
    >>> gx.compute_forces(pair.replace(potential=gx.potentials.Harmonic()))[:, 0]
    array([-0.2,  0.2])
    """
    pairs = find_interactions(require_potential(frame))
    forces_on_i = pairs.compute_derivatives()[1, :, None] * pairs.vectors
    return pairs.sum_by_particle(forces_on_i, len(frame), sign=-1)


def compute_stress(frame: Frame, per_particle: bool = False) -> np.ndarray:
    r"""The virial stress of a frame as (2, 2), or with `per_particle` as (N, 2, 2).

    $$
    \sigma_{ab} = \frac{1}{A} \sum_\text{pairs} V'(r) \frac{r_a r_b}{r}
    $$

    It is positive under tension, so the pressure is minus half its trace. Each particle gets half
    of its pairs over the mean area $A / N$, so the mean over particles is the frame's stress.

    Units: the potential's energy / length².

    Limits: the frame needs a potential, as for `gx.local_energy`. $A$ is the area of the box.
    There is no kinetic term, and walls do not contribute.

    >>> bool(gx.compute_stress(gx.Glass(n=1000).frame).trace() < 0)
    True
    """
    pairs = find_interactions(require_potential(frame))
    forces = pairs.compute_derivatives()[1, :, None] * pairs.vectors / frame.box.area
    if not per_particle:
        return np.einsum("pa,pb->ab", forces, pairs.vectors)
    virials = forces[:, :, None] * pairs.vectors[:, None, :]
    return pairs.sum_by_particle(virials * (len(frame) / 2), len(frame))
