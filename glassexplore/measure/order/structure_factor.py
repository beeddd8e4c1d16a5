"""S(k), from the wavevectors that are commensurate with the box."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy import fft

from glassexplore.measure.region import find_region, remove_strays
from glassexplore.measure.structure import (
    MAX_PARTIAL_SPECIES,
    check_bins,
    compute_neighbor_distance,
    select_typical_frame,
)
from glassexplore.particles import Box, Channel, Frame, Trajectory
from glassexplore.particles.neighbors import check_cutoff
from glassexplore.support.errors import InputError
from glassexplore.support.jit import kernel

# The rectangle of waves up to k_max holds at most the larger of these two, at 100 bytes a wave.
_MAX_WAVES, _MAX_WAVES_PER_PARTICLE = 2_000_000, 15
_DEFAULT_LIMIT_FRACTION = 0.9  # of the largest k_max, as other frames may have a larger box
_CHUNK_SIZE = 200_000  # values whose temporary arrays exist at one time
# Particles are spread with a Gaussian onto a grid that oversamples the shortest wave twice, and the
# result is deconvolved. With this radius and variance, in cells, amplitudes are accurate to 1e-4.
_GAUSSIAN_RADIUS, _GAUSSIAN_VARIANCE = 5, 1.06
_OBSTACLE_PIXELS = 512


def structure_factor(
    frames: Frame | Iterable[Frame], k_max: float | None = None, bins: int = 100
) -> pd.DataFrame:
    r"""The static structure factor S(k), by the mean wavenumber of each bin.

    $S = \langle \lvert \sum_j e^{-i k \cdot r_j} \rvert^2 \rangle / N$ over the waves that fit the
    box, in column "all". Two to six species add partials such as "A-B", so that `all` is
    A-A + 2 A-B + B-B. The outline of a dish, ring or obstacle is taken out, so a gas gives 1 in any
    region. A drop in a periodic box is structure. `k_max` defaults to two and a half times 2π over
    the neighbour distance, or less if that exceeds its limit.

    Units: k is in radians per unit of length.

    Limits: bins without a wave are left out, and the lowest hold few. At most 100,000 `bins`.
    `k_max` is limited to 2 million waves, or to 15 for each particle if that is more.

    >>> gas = gx.Frame(np.random.default_rng(0).uniform(0, 50, (500, 2)), gx.Box((50, 50)))
    >>> gx.structure_factor(gas, k_max=16, bins=2)["all"].round(1).tolist()
    [1.0, 1.0]
    """
    check_bins(bins)
    run = Trajectory.of(frames)
    typical = select_typical_frame(run)
    max_waves = max(_MAX_WAVES, _MAX_WAVES_PER_PARTICLE * len(typical))
    if k_max is None:
        limit = _get_k_limit(remove_strays(typical).box, max_waves)
        k_max = min(
            5 * math.pi / compute_neighbor_distance(typical), _DEFAULT_LIMIT_FRACTION * limit
        )
    check_cutoff(k_max, "k_max")
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(bins))
    for frame in (frame for frame in run if len(frame) > 1):
        if len(frame.species_names) > MAX_PARTIAL_SPECIES:
            frame = frame.replace(species=None, species_names=())
        for name, values in _sum_powers(frame, k_max, bins, max_waves):
            sums[name] += values
    if not sums:
        raise InputError("S(k) needs a frame with at least two particles.")
    counts = sums.pop("waves")
    table = pd.DataFrame(sums).div(counts, axis=0)[counts > 0].set_index("k")
    table.attrs["units"] = asdict(frame.units)
    return table


def _sum_powers(
    frame: Frame, k_max: float, bins: int, max_waves: int
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each column's name and a (bins,) part of its sum; "waves" is the number of terms."""
    region = find_region(frame)
    frame, box = region.select_core(frame), region.box
    if k_max > (limit := _get_k_limit(box, max_waves)):
        raise InputError(
            f"k_max must be at most {0.995 * limit:.3g} for this box ({max_waves:,} waves), "
            f"got {k_max:g}. It is in radians per unit of length."
        )
    waves, k = _list_waves(box, k_max)
    mask = _make_obstacle_mask(box, frame.channel) if region.core is None else region.core
    mask_spectrum = None if mask is None else fft.fft2(mask) / mask.sum()
    fractions, names = box.fractional(frame.positions - box.origin) % 1, frame.species_names
    parts = [fractions[frame.species == species] for species in range(len(names))]
    amplitudes = [_compute_amplitudes(part, waves) for part in parts]
    for first in range(0, len(k), _CHUNK_SIZE):
        chunk = slice(first, first + _CHUNK_SIZE)
        background = (
            0 if mask_spectrum is None else _compute_mask_amplitudes(mask_spectrum, waves[:, chunk])
        )
        densities = [
            values[chunk] - len(part) * background
            for values, part in zip(amplitudes, parts, strict=True)
        ]
        powers = {"k": k[chunk], "waves": None, "all": abs(sum(densities)) ** 2 / len(frame)}
        for a, b in combinations_with_replacement(range(len(names) * (len(names) > 1)), 2):
            product = densities[a] * densities[b].conj()
            powers[f"{names[a]}-{names[b]}"] = product.real / len(frame)
        bin_indices = (k[chunk] * (bins / k_max)).astype(int).clip(max=bins - 1)
        for name, weights in powers.items():
            yield name, np.bincount(bin_indices, weights, bins)


def _get_k_limit(box: Box, max_waves: int) -> float:
    """Return the k at which (2 a k + 1)(b k + 1) = `max_waves`, for edges of 2πa and 2πb."""
    a, b = np.hypot(*box.edges.T) / (2 * math.pi)
    linear = 2 * a + b
    return 2 * (max_waves - 1) / (linear + math.sqrt(linear**2 + 8 * a * b * (max_waves - 1)))


def _list_waves(box: Box, k_max: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the (2, W) integer indices of the half-plane of waves, and their (W,) wavenumbers."""
    max_indices = np.hypot(*box.edges.T) * k_max / (2 * math.pi)
    index_x, index_y = np.ogrid[
        -int(max_indices[0]) : int(max_indices[0]) + 1, : int(max_indices[1]) + 1
    ]
    kx = 2 * math.pi * index_x / box.lengths[0]
    squares = kx**2 + ((2 * math.pi * index_y - kx * box.tilt) / box.lengths[1]) ** 2
    is_selected = (squares < k_max**2) & ((index_y > 0) | (index_x > 0))
    if not is_selected.any():
        raise InputError(f"No wave with k under {k_max:.3g} fits this box. Raise k_max.")
    waves = np.array(np.nonzero(is_selected), np.int32)
    waves[0] -= int(max_indices[0])
    return waves, np.sqrt(squares[is_selected])


def _compute_amplitudes(fractions: np.ndarray, waves: np.ndarray) -> np.ndarray:
    """Return the (W,) sums of exp(−2πi wave · fraction) over fractional coordinates `fractions`."""
    max_indices = abs(waves).max(axis=1)
    shape = tuple(
        fft.next_fast_len(4 * int(count) + 2 * _GAUSSIAN_RADIUS, real=True) for count in max_indices
    )
    # Factors that deconvolve the Gaussian.
    correction_x, correction_y = (
        np.exp(2 * _GAUSSIAN_VARIANCE * (math.pi * fft.fftfreq(size)) ** 2, dtype=np.float32)
        for size in shape
    )
    column_count, row_count = max_indices[1] + 1, 1 + _CHUNK_SIZE // shape[1]
    grid, spectrum = (
        _scatter_onto_grid(fractions, shape),
        np.empty((shape[0], column_count), np.complex64),
    )
    for first in range(0, shape[0], row_count):
        rows = slice(first, first + row_count)
        np.multiply(
            fft.rfft(grid[rows])[:, :column_count], correction_y[:column_count], out=spectrum[rows]
        )
    del grid
    spectrum = fft.fft(spectrum, axis=0, overwrite_x=True)
    return spectrum[waves[0], waves[1]] * correction_x[waves[0]]


def _compute_mask_amplitudes(mask_spectrum: np.ndarray, waves: np.ndarray) -> np.ndarray:
    """Return the (W,) amplitudes of one particle spread uniformly over the pixels of a mask."""
    shape = np.array(mask_spectrum.shape)[:, None]
    pixel = (np.sinc(waves / shape) * np.exp(-1j * np.pi * waves / shape)).prod(axis=0)
    return mask_spectrum[tuple(waves % shape)] * pixel


def _make_obstacle_mask(box: Box, channel: Channel | None) -> np.ndarray | None:
    """Return a pixel mask of `box` that is False in the obstacle, or None without an obstacle."""
    if not (channel and channel.obstacle_center and channel.obstacle_diameter):
        return None
    centers = (np.indices((_OBSTACLE_PIXELS,) * 2).reshape(2, -1).T + 0.5) / _OBSTACLE_PIXELS
    offsets = box.minimum_image(centers @ box.edges + box.origin - channel.obstacle_center)
    return (np.hypot(*offsets.T) > channel.obstacle_diameter / 2).reshape(_OBSTACLE_PIXELS, -1)


@kernel
def _scatter_onto_grid(fractions: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    grid = np.zeros(shape, np.float32)
    cells, weights = (
        np.empty((2, 2 * _GAUSSIAN_RADIUS), np.int64),
        np.empty((2, 2 * _GAUSSIAN_RADIUS)),
    )
    for fraction in fractions:
        for axis in range(2):
            center = fraction[axis] * shape[axis]
            for step in range(2 * _GAUSSIAN_RADIUS):
                cell = int(center) + 1 - _GAUSSIAN_RADIUS + step
                cells[axis, step] = cell % shape[axis]
                weights[axis, step] = math.exp(-((cell - center) ** 2) / (2 * _GAUSSIAN_VARIANCE))
        for a in range(2 * _GAUSSIAN_RADIUS):
            for b in range(2 * _GAUSSIAN_RADIUS):
                weight = weights[0, a] * weights[1, b] / (2 * math.pi * _GAUSSIAN_VARIANCE)
                grid[cells[0, a], cells[1, b]] += weight
    return grid
