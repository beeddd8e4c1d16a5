"""The foam's contacts, forces and boundaries in one frame, in float64."""

from typing import NamedTuple

import numpy as np

from glassexplore.particles import Channel, Frame, find_pairs
from glassexplore.support.errors import InputError

# Maximum distance from a wall or the obstacle at which a center is in contact with it.
_CONTACT_TOLERANCE = 1e-5


class Bonds(NamedTuple):
    """Pairs of discs that touch or nearly do, each once."""

    i: np.ndarray  # (P,)
    j: np.ndarray  # (P,)
    vectors: np.ndarray  # (P, 2), from i to j
    lengths: np.ndarray  # (P,)
    sizes: np.ndarray  # (P,) σij, the length at which they touch

    @property
    def overlaps(self) -> np.ndarray:
        return np.maximum(1 - self.lengths / self.sizes, 0.0)

    @property
    def directions(self) -> np.ndarray:
        return self.vectors / np.maximum(self.lengths, 1e-12)[:, None]

    @property
    def repulsions(self) -> np.ndarray:
        return self.overlaps**1.5 / self.sizes


def require_diameters(frame: Frame) -> np.ndarray:
    if frame.diameters is None or not len(frame) or frame.diameters.min() <= 0:
        raise InputError("This needs a positive diameter for every particle of the frame.")
    return frame.diameters


def get_channel(frame: Frame) -> Channel:
    """Return `frame.channel`, or a `Channel` without walls, obstacle or drive."""
    return frame.channel or Channel()


def find_bonds(frame: Frame, gap: float = 0.0) -> Bonds:
    """Find the pairs whose surfaces are closer than `gap`."""
    diameters = require_diameters(frame)
    pairs = find_pairs(frame, diameters.max() + gap)
    lengths, sizes = pairs.distances, (diameters.take(pairs.i) + diameters.take(pairs.j)) / 2
    indices = np.flatnonzero(lengths < sizes + gap)
    return Bonds(*(values.take(indices, axis=0) for values in (*pairs, lengths, sizes)))


def get_obstacle_center(frame: Frame) -> np.ndarray:
    """Return the (2,) center of the obstacle, or of the box if there is no obstacle."""
    middle = frame.box.origin + frame.box.edges.sum(axis=0) / 2
    return np.array(get_channel(frame).obstacle_center or middle, float)


def compute_obstacle_offsets(frame: Frame) -> np.ndarray:
    """Return the (N, 2) minimum-image vectors from the obstacle's center to the discs."""
    return frame.box.minimum_image(frame.positions - get_obstacle_center(frame))


def compute_boundary_normals(frame: Frame, tolerance: float = _CONTACT_TOLERANCE) -> np.ndarray:
    """Return the (N, 2) inward normal of the boundary within `tolerance` of each disc, else 0."""
    channel = get_channel(frame)
    normals = np.zeros((len(frame), 2))
    if channel.walls:
        normals[frame.positions[:, 1] < channel.walls[0] + tolerance, 1] = 1
        normals[frame.positions[:, 1] > channel.walls[1] - tolerance, 1] = -1
    if channel.obstacle_diameter:
        offsets = compute_obstacle_offsets(frame)
        distances = np.maximum(np.hypot(*offsets.T), 1e-12)
        is_near = distances < channel.obstacle_diameter / 2 + tolerance
        normals[is_near] = offsets[is_near] / distances[is_near, None]
    return normals


def compute_disc_forces(frame: Frame, bonds: Bonds) -> np.ndarray:
    """Return the (N, 2) sum of the drive and the repulsions along `bonds`."""
    pair_forces = (bonds.directions * bonds.repulsions[:, None]).T
    n = len(frame)
    forces = [
        np.bincount(bonds.j, component, n) - np.bincount(bonds.i, component, n)
        for component in pair_forces
    ]
    return np.column_stack([forces[0] + get_channel(frame).drive, forces[1]])


def compute_disc_velocities(frame: Frame) -> np.ndarray:
    """Return the (N, 2) forces without their components into a wall or the obstacle."""
    forces, normals = compute_disc_forces(frame, find_bonds(frame)), compute_boundary_normals(frame)
    return forces - normals * np.minimum((forces * normals).sum(axis=1, keepdims=True), 0)


def compute_foam_energy(frame: Frame) -> float:
    """Return the potential energy per disc, Σ (2/5) (1 − r/σij)^(5/2) / N."""
    return float(0.4 * (find_bonds(frame).overlaps ** 2.5).sum() / len(frame))
