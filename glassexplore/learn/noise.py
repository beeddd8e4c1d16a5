"""Add measurement errors to foam frames, and predict from such a frame by simulating it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glassexplore.features.foam.denoising import denoise_frame
from glassexplore.learn.training.outcomes import compute_cutoffs, compute_outcome
from glassexplore.particles import Frame
from glassexplore.settings.foam import NoiseSettings
from glassexplore.simulate.foam.foam import Foam
from glassexplore.simulate.foam.forces import get_channel, require_diameters

_MAX_NOISE, _MAX_SIZE_ERROR, _SIZE_ERROR_PROBABILITY = 0.11, 0.04, 0.35


def with_noise(frame: Frame, noise: float, seed: int = 0, size_error: float = 0.0) -> Frame:
    """Return `frame` with Gaussian errors on its positions and log-normal errors on its diameters.

    `noise` is the standard deviation of each coordinate, and `size_error` that of ln(diameter).
    """
    NoiseSettings(noise=noise, size_error=size_error)
    rng = np.random.default_rng(seed)
    frame = frame.replace(positions=rng.normal(frame.positions, noise))
    if not size_error:
        return frame
    return frame.replace(
        diameters=require_diameters(frame) * rng.lognormal(0, size_error, len(frame))
    )


def add_random_errors(frame: Frame, rng: np.random.Generator) -> Frame:
    """Add errors of random magnitude, as in training `measured`. The mean diameter must be ~1."""
    noise = _MAX_NOISE * rng.random() ** 2.5  # as often under 0.02 as over
    size_error = _MAX_SIZE_ERROR * rng.random() * (rng.random() < _SIZE_ERROR_PROBABILITY)
    return with_noise(frame, noise, int(rng.integers(2**62)), size_error)


def remove_drive(frame: Frame) -> Frame:
    return frame.replace(channel=replace(get_channel(frame), drive=0.0))


def simulated(frame: Frame, lag: float) -> np.ndarray:
    """(N,) log10 D²min from simulating a noisy frame of mean diameter 1: a baseline."""
    return simulate_lags(frame, [lag])[0, 0]


def simulate_lags(frame: Frame, lags: Sequence[float]) -> np.ndarray:
    """Return (2, lags, N) log10 D²min and neighbour changes, for increasing `lags`.

    Each lag counts from `frame`, so it includes the relaxation. Displacements count from the
    relaxed frame, or the decay of the noise would dominate D²min. If the relaxation takes over
    half of a lag, the simulation still continues for half of that lag.
    """
    relaxation, cutoffs = denoise_frame(frame), compute_cutoffs(frame)
    start = relaxation.end
    relaxation_time = start.time - relaxation.start.time
    durations = [max(lag - relaxation_time, lag / 2) for lag in lags]
    foam = Foam.from_frame(start)
    later_frames = map(foam.advance, np.diff([0, *durations]))
    return np.stack([compute_outcome(start, after, cutoffs)[1:] for after in later_frames], axis=1)
