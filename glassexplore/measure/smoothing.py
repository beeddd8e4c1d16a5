"""Gaussian means of per-particle values, on a grid so that time does not grow with the width."""

import math
from dataclasses import replace

import numpy as np
from scipy.fft import fftfreq, irfft2, next_fast_len, rfft2, rfftfreq

from glassexplore.particles import Box, Frame
from glassexplore.support.errors import InputError

_CELLS_PER_WIDTH = 5
_MAX_CELLS_PER_PARTICLE = 250
_PADDING_WIDTHS = 6  # between the periodic images of a box that is not periodic


def smooth_values(frame: Frame, values: np.ndarray, width: float) -> np.ndarray:
    """Average (N,) `values` around each particle, with weights exp(−r² / 2 `width`²)."""
    if width == 0:
        return values
    min_width = _CELLS_PER_WIDTH * math.sqrt(frame.box.area / len(frame) / _MAX_CELLS_PER_PARTICLE)
    if not min_width <= width < math.inf:
        raise InputError(f"width must be 0 or at least {min_width:.3g}, got {width}.")
    box = _make_periodic_box(frame.box, width)
    shape = [next_fast_len(math.ceil(side * _CELLS_PER_WIDTH / width)) for side in box.lengths]
    cells, weights = _interpolate_on_grid(box.fractional(frame.positions), shape)
    # In radians per cell, and then per unit of length.
    phase_x, phase_y = 2 * np.pi * fftfreq(shape[0])[:, None], 2 * np.pi * rfftfreq(shape[1])
    kx = phase_x * shape[0] / box.lengths[0]
    ky = (phase_y * shape[1] - box.tilt * kx) / box.lengths[1]
    # Interpolating twice already adds a variance of 1/3 cell².
    exponents = width**2 * (kx**2 + ky**2) - (phase_x**2 + phase_y**2) / 3
    transfer = np.exp(-exponents.clip(min=0) / 2)

    def convolve(masses: np.ndarray) -> np.ndarray:
        grid = np.bincount(cells.ravel(), (weights * masses).ravel(), math.prod(shape))
        blurred = irfft2(transfer * rfft2(grid.reshape(shape)), shape)
        return (blurred.ravel()[cells] * weights).sum(axis=0)

    return convolve(values) / convolve(np.ones(len(frame)))


def _make_periodic_box(box: Box, width: float) -> Box:
    """Return `box` with the least tilt that gives the same images, padded along open axes."""
    lx, ly = np.add(box.lengths, _PADDING_WIDTHS * width * np.logical_not(box.periodic))
    tilt = math.remainder(box.tilt, lx) if all(box.periodic) else box.tilt * ly / box.lengths[1]
    return replace(box, lengths=(lx, ly), tilt=tilt)


def _interpolate_on_grid(fractions: np.ndarray, shape: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """(4, N) flat cell indices and bilinear weights, for (N, 2) positions in units of the box.

    The grid starts at the circular mean of the positions, so a translation changes nothing.
    """
    origin = np.angle(np.exp(2j * np.pi * fractions).sum(axis=0)) / (2 * np.pi)
    lower, remainders = np.divmod(((fractions - origin) * shape).T, 1)
    x, y = (lower.astype(int)[:, None] + [[0], [1]]) % np.reshape(shape, (2, 1, 1))
    along_x, along_y = np.stack([1 - remainders, remainders], axis=1)
    return (x[:, None] * shape[1] + y).reshape(4, -1), (along_x[:, None] * along_y).reshape(4, -1)
