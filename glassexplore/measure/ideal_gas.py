"""The pair-distance density of an ideal gas in a bounded region, which normalizes g(r)."""

import numpy as np
from scipy import fft, ndimage

from glassexplore.measure.region import Region
from glassexplore.particles import Box, Channel

_ANGLES = (np.arange(64) + 0.5) * np.pi / 32
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_CHUNK_SIZE = 256  # radii at a time; with an obstacle, each takes 100 kB


def compute_pair_density(region: Region, channel: Channel | None, radii: np.ndarray) -> np.ndarray:
    """The probability per area that two random points of `region` lie `radii` apart.

    That is the region's overlap with its shifted self, averaged over directions, over its area².
    """
    box, mask = region.box, region.core
    chunks = np.split(radii, range(_CHUNK_SIZE, len(radii), _CHUNK_SIZE))
    if mask is None:
        return np.concatenate([_compute_in_box(box, channel or Channel(), r) for r in chunks])
    shape = np.where(box.periodic, 1, 2) * mask.shape  # padded along open axes
    overlaps = fft.irfft2(abs(fft.rfft2(mask, shape)) ** 2, shape)
    return np.concatenate([_compute_in_mask(mask, overlaps, box, r) for r in chunks])


def _compute_in_box(box: Box, channel: Channel, radii: np.ndarray) -> np.ndarray:
    if all(box.periodic) and not channel.obstacle_diameter:
        return np.full(len(radii), 1 / box.area)
    open_axes = ~np.array(box.periodic)
    shifts = radii[:, None, None] * box.fractional(_DIRECTIONS)[:, open_axes]
    overlap = box.area * (1 - np.abs(shifts)).clip(0).prod(axis=2).mean(axis=1)
    area = box.area
    if channel.obstacle_center and channel.obstacle_diameter:
        radius = channel.obstacle_diameter / 2
        disc = np.pi * radius**2
        points = _fill_disc(channel.obstacle_center, radius) - box.origin
        moved = box.fractional(points)[:, None, None, open_axes] + shifts
        in_box = ((moved >= 0) & (moved <= 1)).all(axis=3).mean(axis=(0, 2))
        half = (radii / (2 * radius)).clip(max=1)
        lens = 2 * radius**2 * (np.arccos(half) - half * np.sqrt(1 - half**2))
        overlap, area = overlap - 2 * disc * in_box + lens, area - disc
    return overlap.clip(0) / area**2


def _compute_in_mask(
    mask: np.ndarray, overlaps: np.ndarray, box: Box, radii: np.ndarray
) -> np.ndarray:
    """Return the pair density in `mask`, which covers `box`; `overlaps` is its autocorrelation."""
    shifts = radii[:, None, None] * box.fractional(_DIRECTIONS) * mask.shape
    shifts = np.where(box.periodic, shifts, shifts.clip(-np.array(mask.shape), mask.shape))
    overlap = ndimage.map_coordinates(overlaps, shifts.T, order=1, mode="grid-wrap").mean(axis=0)
    return overlap.round(6).clip(0) / mask.sum() ** 2 * mask.size / box.area


def _fill_disc(center: tuple[float, float], radius: float, count: int = 64) -> np.ndarray:
    """Return (`count`, 2) points spread evenly over a disc, on a golden-angle spiral."""
    k = np.arange(count) + 0.5
    points = radius * np.sqrt(k / count) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * k)
    return np.column_stack([points.real, points.imag]) + center
