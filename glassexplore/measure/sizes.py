"""The sizes of a mixture whose particles differ too much to share one cutoff."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from glassexplore.measure.region import sample_points
from glassexplore.particles import Frame
from glassexplore.support.errors import InputError

_MIN_SIZE_RATIO = 1.75
_MAX_SPECIES = 50
# A sample of each species rules out most mixtures quickly: those whose ratio is under this.
_SAMPLE_SIZE, _SAMPLE_RATIO = 300, 1.55
_IMAGE_MARGIN = 20  # mean spacings around a periodic box


@dataclass(frozen=True)
class RelativeSizes:
    """Sizes relative to the median particle: diameters divided by `diameter`, or `by_species`."""

    diameter: float | None = None
    by_species: dict[str, float] | None = None

    def evaluate(self, frame: Frame) -> np.ndarray:
        """Return the (N,) relative sizes of the particles of `frame`."""
        if self.by_species is not None:
            species_sizes = [self.by_species.get(name, 1.0) for name in frame.species_names]
            return np.array(species_sizes)[frame.species]
        if frame.diameters is None and len(frame):
            raise InputError("Neighbours in this mixture depend on the diameters. State them.")
        return np.empty(0) if frame.diameters is None else frame.diameters / self.diameter


def infer_relative_sizes(frame: Frame) -> RelativeSizes | None:
    """Infer sizes from diameters or species. None if they are similar or cannot be inferred."""
    diameters = frame.diameters
    sizes: RelativeSizes | None
    if diameters is not None and len(frame) and 0 < diameters.min() < diameters.max():
        sizes = RelativeSizes(diameter=float(np.median(diameters)))
    elif 1 < len(frame.species_names) <= _MAX_SPECIES and len(frame) > 20:
        sampled = _estimate_species_sizes(frame, _SAMPLE_SIZE)
        if not sampled or _get_size_ratio(sampled, frame) < _SAMPLE_RATIO:
            return None
        sizes = _estimate_species_sizes(frame, None)
    else:
        return None
    return sizes if sizes and _get_size_ratio(sizes, frame) >= _MIN_SIZE_RATIO else None


def _get_size_ratio(sizes: RelativeSizes, frame: Frame) -> float:
    small, large, largest = np.quantile(sizes.evaluate(frame), [0.05, 0.95, 1])
    return max(large / small, largest)


def _estimate_species_sizes(frame: Frame, sample_size: int | None) -> RelativeSizes | None:
    radii = _estimate_contact_radii(frame, sample_size)
    if not radii.min() > 0:
        return None
    relative = radii / np.median(radii[frame.species])
    return RelativeSizes(by_species=dict(zip(frame.species_names, relative.tolist(), strict=True)))


def _add_periodic_images(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions and species of the wrapped particles, then of images near the box."""
    box, points = frame.box, frame.box.wrap(frame.positions)
    fractions = box.fractional(points - box.origin)
    margins = _IMAGE_MARGIN * math.sqrt(box.area / len(frame)) / np.array(box.lengths)
    limits = np.where(box.periodic, 0.5 + margins, np.inf)
    images, species = [], []
    for shift in product(*((0, -1, 1) if flag else (0,) for flag in box.periodic)):
        is_near_x, is_near_y = (abs(fractions[:, k] + shift[k] - 0.5) < limits[k] for k in (0, 1))
        images.append(points[is_near_x & is_near_y] + np.array(shift) @ box.edges)
        species.append(frame.species[is_near_x & is_near_y])
    return np.concatenate(images), np.concatenate(species)


def _estimate_contact_radii(frame: Frame, sample_size: int | None) -> np.ndarray:
    """Estimate a radius for each species, at which its median particle just touches another."""
    from scipy.spatial import KDTree

    (points, point_species), species_indices = (
        _add_periodic_images(frame),
        range(len(frame.species_names)),
    )
    tree, neighbors = KDTree(points, balanced_tree=False), {}
    for index in species_indices:
        members = points[: len(frame)][frame.species == index]
        if len(members):
            queries = sample_points(members, sample_size) if sample_size else members
            distances, others = tree.query(queries, range(2, 10))
            neighbors[index] = distances, point_species[others]
    radii = np.full(
        len(species_indices), min(np.median(near[:, 0]) for near, _ in neighbors.values()) / 2
    )
    for _ in range(12):
        previous = radii.copy()  # so that the order of the species does not matter
        for index, (distances, species) in neighbors.items():
            clearance = np.median((distances - previous[species]).min(axis=1))
            radii[index] = (radii[index] + clearance) / 2
    return radii
