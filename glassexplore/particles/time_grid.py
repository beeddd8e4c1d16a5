"""Fitting of a uniform grid to time stamps that have rounding errors or jitter."""

from typing import NamedTuple

import numpy as np

# Errors of an interval, as fractions of the grid's interval.
_NEGLIGIBLE_ERROR = 0.01
_SMALL_ERROR = 0.05
_MAX_JITTER = 0.25
_MAX_BOUNDED_ERROR = 0.4  # if no stamp is far from the grid
_MAX_PHASE_RANGE = 0.8  # of the offsets of such stamps from the grid

_MIN_FRAMES_FOR_ROUNDING = 8
_MIN_FRAMES_FOR_JITTER = 10
_LONG_RUN_FRAMES = 20
_MAX_PERIOD = 16  # frames in a repeated pattern of intervals
_MAX_REPEATED_SHARE = 0.75  # of random intervals that equal the one a period earlier
_MAX_TICKS = 2.0**53


class Grid(NamedTuple):
    """Frame k is `ticks[k] * interval` after the first; stamps deviate by up to `error`."""

    ticks: np.ndarray
    interval: float
    error: float


def fit_grid(elapsed: np.ndarray, round_off: float) -> Grid | None:
    """Return the uniform grid of the increasing times `elapsed` since the first frame, or None.

    Frames may be missing from it. `round_off` is the floating-point error of the stamps.
    """
    gaps = np.diff(elapsed)
    if not len(gaps) or elapsed[-1] > _MAX_TICKS * gaps.min():
        return None
    is_long = len(elapsed) >= _LONG_RUN_FRAMES
    if is_long and _is_coarse_but_complete(elapsed, _find_resolution(gaps, round_off)):
        return _make_grid(elapsed, np.arange(len(elapsed)))
    median_gap = np.quantile(gaps, 0.5, method="lower")
    for interval in (gaps[abs(gaps / median_gap - 1) < 0.55].mean(), gaps.min()):
        counts = np.rint(gaps / interval)
        ticks = np.append(0, counts.cumsum()).astype(np.int64)
        is_dense = np.mean(counts == 1) > 0.5 or (20 if is_long else 2) * len(ticks) > ticks[-1]
        if counts.min() >= 1 and is_dense and _is_stamp_error(elapsed, ticks, round_off):
            return _make_grid(elapsed, ticks)
    return None


def has_exact_intervals(gaps: np.ndarray, round_off: float) -> bool:
    """Return whether `gaps` repeat exactly, without the isolated deviations of noisy stamps."""
    changes = np.diff(gaps)
    changes[abs(changes) <= round_off] = 0
    is_extremum = np.sign(changes[:-1]) * np.sign(changes[1:]) < 0
    is_small = abs(changes[:-1]) < _MAX_JITTER * gaps[1:-1]
    return bool((changes == 0).any() and not (is_extremum & is_small).any())


def _make_grid(elapsed: np.ndarray, ticks: np.ndarray) -> Grid:
    interval = float(elapsed[-1] / ticks[-1])
    return Grid(ticks, interval, float(np.ptp(elapsed - ticks * interval)))


def _is_coarse_but_complete(elapsed: np.ndarray, resolution: float) -> bool:
    """Return whether long intervals that resemble dropped frames come from large stamp errors."""
    ticks = np.arange(len(elapsed))
    offsets = _subtract_trend(elapsed * (ticks[-1] / elapsed[-1]), ticks)
    errors = np.diff(offsets)
    if np.ptp(offsets) >= _MAX_PHASE_RANGE:
        return False
    # As 0.02, 0.03, 0.05 at 60 frames a second. Integers with that pattern are frame numbers.
    if resolution < 1 and _is_rounded(elapsed, ticks, resolution):
        return True
    return _is_random(errors) and np.ptp(offsets) < 2 * abs(errors).max()


def _is_stamp_error(elapsed: np.ndarray, ticks: np.ndarray, round_off: float) -> bool:
    """Return whether rounding or jitter explains the offsets of `elapsed` from `ticks`."""
    offsets = elapsed * (ticks[-1] / elapsed[-1]) - ticks
    errors = np.diff(offsets)
    largest_error, phase_range = abs(errors).max(), np.ptp(offsets)
    if phase_range < _NEGLIGIBLE_ERROR:
        return True
    gaps = np.diff(elapsed)
    resolution = _find_resolution(gaps, round_off)
    is_bounded = largest_error < _MAX_BOUNDED_ERROR and phase_range < _MAX_PHASE_RANGE
    if is_bounded and _is_rounded(elapsed, ticks, resolution):
        return True
    # Random errors add up as a random walk does. A changed interval adds up linearly.
    scatter = np.median(abs(np.diff(errors)))
    if phase_range > max(1.9 * largest_error, 4 * scatter * np.sqrt(len(errors))):
        return False
    if largest_error < _SMALL_ERROR:
        is_last_digit = largest_error <= resolution * ticks[-1] / elapsed[-1] < _SMALL_ERROR
        return bool(is_last_digit or not has_exact_intervals(gaps, round_off))
    # A short run can show independent errors of its stamps, but not a wandering frame rate.
    is_independent = phase_range < 2 * largest_error
    min_frames = _MIN_FRAMES_FOR_JITTER if is_independent else _LONG_RUN_FRAMES
    is_small = is_bounded or largest_error < _MAX_JITTER
    return bool(len(ticks) >= min_frames and is_small and _is_random(errors))


def _is_random(errors: np.ndarray) -> bool:
    """Return whether the interval `errors` are aperiodic, unlike those of a schedule."""
    is_equal = [
        np.isclose(errors[period:], errors[:-period], rtol=0, atol=1e-4)
        for period in range(1, min(len(errors) // 2, _MAX_PERIOD) + 1)
    ]
    return bool(max(map(np.mean, is_equal)) < _MAX_REPEATED_SHARE)


def _is_rounded(elapsed: np.ndarray, ticks: np.ndarray, resolution: float) -> bool:
    """Return whether `elapsed` is a linear function of `ticks`, rounded to `resolution`."""
    if not resolution or len(ticks) < _MIN_FRAMES_FOR_ROUNDING:
        return False
    if np.mean(np.diff(ticks) == 1) <= 0.5:  # a fine enough grid explains any stamps
        return False
    residuals = _subtract_trend(elapsed / resolution, ticks)
    errors = np.diff(residuals)
    # An odd first or last interval is that of a simulation that starts or ends between dumps.
    is_odd = abs(errors - np.quantile(errors, 0.5, method="lower")) > 0.5
    has_carry = (is_odd & (np.diff(ticks) == 1))[1:-1].any()
    return bool(has_carry and np.ptp(errors) < 1.9 and np.ptp(residuals) < 1.3)


def _subtract_trend(values: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    """Return `values` less the least-squares slope against `ticks`."""
    centered = ticks - ticks.mean()
    return values - centered * (centered @ values / (centered @ centered))


def _find_resolution(gaps: np.ndarray, round_off: float) -> float:
    """Return the largest power of ten that divides all `gaps`, or 0 if it is negligible."""
    exponent = np.floor(np.log10(gaps.min() + round_off))
    for resolution in 10 ** (exponent - np.arange(3)):
        if abs(gaps - resolution * np.rint(gaps / resolution)).max() <= round_off:
            return float(resolution)
    return 0.0
