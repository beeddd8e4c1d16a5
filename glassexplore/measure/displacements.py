"""The mean squared displacement."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy import fft

from glassexplore.measure.dynamics.schedule import check_origins
from glassexplore.measure.tracks import Tracks
from glassexplore.particles import Frame, Trajectory
from glassexplore.support.jit import kernel
from glassexplore.support.progress import Progress, ignore_progress, scale_progress

_TASK = "Mean squared displacement"
_POINTS_PER_BLOCK = 500_000
_MAX_TICKS_PER_FRAME = 4  # for the Fourier transform, which pads dropped frames
# Sums over the origins of one lag: particles present; origins with two or more displacements, and
# those displacements; their squares less the drift; the drift; and the count and squares of
# displacements that are alone at their origin.
_SUMS = ["seen", "origins", "shared", "own", "drift", "lone", "lone_squares"]


def msd(
    frames: Sequence[Frame], origins: int | None = None, progress: Progress = ignore_progress
) -> pd.DataFrame:
    r"""Mean squared displacement by lag, without the motion that all particles share.

    `drift` is $\langle d_i \cdot d_j \rangle$ over particles $i \ne j$ between the same two frames,
    and `msd` is $\langle d_i^2 \rangle$ less that, which has no bias however few are in view.
    `counted` and `lost` are numbers of displacements. In a deforming box, the box's own affine flow
    is left out too. Every frame is an origin, or `origins` of them spread over the run; 1 is the
    first alone.

    Units: those of the frames.

    Limits: two frames or more, with tracks. Positions wait in a temporary file, at 28 bytes each.

    >>> box, moves = gx.Box((9, 9)), np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
    >>> table = gx.msd([gx.Frame(4 + t * moves, box, time=t) for t in range(3)])
    >>> (table.msd + table.drift).round(6).tolist()
    [1.0, 4.0]
    """
    run = Trajectory.of(frames).increasing()
    check_origins(origins)
    with Tracks.open(run, scale_progress(progress, 0, 0.7)) as tracks:
        axis, sum_progress = tracks.time_axis, scale_progress(progress, 0.7, 1)
        ticks = axis.ticks if origins is None and tracks.is_complete else None
        if ticks is not None and ticks[-1] < _MAX_TICKS_PER_FRAME * len(ticks):
            sums = _sum_by_fft(tracks, ticks, axis.elapsed[-1] / ticks[-1], sum_progress)
        else:
            sums = _sum_by_frame_pair(tracks, origins, sum_progress)
    table = _compute_averages(sums)
    table.index = pd.Index(axis.round_lags(table.index), name="lag")
    table.attrs["units"] = asdict(tracks.units)
    return table


def _compute_averages(sums: pd.DataFrame) -> pd.DataFrame:
    # A single particle in view cannot be distinguished from drift, so it counts only if the other
    # origins show no drift above their noise.
    raw = (sums.own + sums.drift + sums.lone_squares) / (sums.shared + sums.lone)
    is_drift_free = ~(sums.drift > 3 * raw * np.sqrt(2 * sums.origins))
    counted = sums.shared + sums.lone * is_drift_free
    return pd.DataFrame(
        {
            "msd": ((sums.own + sums.lone_squares * is_drift_free) / counted).clip(lower=0),
            "counted": counted.astype(int),
            "lost": (sums.seen - counted).astype(int),
            "drift": (sums.drift / counted).where(sums.shared > 0),
        }
    )


def _sum_by_fft(tracks: Tracks, ticks: np.ndarray, step: float, progress: Progress) -> pd.DataFrame:
    """Return `_SUMS` for every lag by FFT correlation. Frame k is at time `numbers[k] * step`."""
    n, lags = int(tracks.bounds[1]), np.arange(1, ticks[-1] + 1)
    length = fft.next_fast_len(2 * int(ticks[-1]) + 1)

    def compute_spectrum(series: np.ndarray) -> np.ndarray:
        padded = np.zeros((*series.shape[:-1], length), complex)
        padded[..., ticks] = series
        return fft.fft(padded, overwrite_x=True)

    def sum_squared_displacements(positions: np.ndarray) -> np.ndarray:
        """Return Σ |position(t + lag) − position(t)|² over rows and origins."""
        positions = positions - positions[:, :1]
        squares = compute_spectrum((positions.real**2 + positions.imag**2).sum(axis=0))
        spectra = compute_spectrum(positions)
        power = (spectra.real**2 + spectra.imag**2).sum(axis=0)
        return 2 * fft.ifft((squares * present.conj()).real - power).real[lags]

    present, block_size = (
        compute_spectrum(np.ones(len(ticks))),
        max(16, _POINTS_PER_BLOCK // len(ticks)),
    )
    # Positions are relative to one particle, or a fast drift would cause large round-off errors.
    reference = tracks.read_positions(0, min(block_size, n))[:1].copy()
    squares, center = np.zeros(len(lags)), np.zeros_like(reference)
    for start in range(0, n, block_size):
        progress(start / n, _TASK)
        positions = tracks.read_positions(start, start + block_size) - reference
        squares += sum_squared_displacements(positions)
        center += positions.sum(axis=0) / n
    relative_squares = (squares - n * sum_squared_displacements(center)) * n / (n - 1)
    origins = np.rint(fft.ifft(abs(present) ** 2).real[lags])
    seen = np.rint(fft.ifft(compute_spectrum(tracks.particle_counts).conj() * present).real[lags])
    drift = n * sum_squared_displacements(center + reference) - relative_squares / n
    sums = np.column_stack(
        [seen, origins, n * origins, relative_squares, drift, 0 * lags, 0 * lags]
    )
    return pd.DataFrame(sums, lags * step, _SUMS)[origins > 0]


def _sum_by_frame_pair(tracks: Tracks, origins: int | None, progress: Progress) -> pd.DataFrame:
    """Return `_SUMS` by comparing pairs of frames, for any time axis and incomplete tracks."""
    axis, points, rows = tracks.time_axis, tracks.map_points(), {}
    candidates = axis.select_origins(origins or len(axis))
    lags = axis.elapsed[1:] if origins == 1 else axis.list_lags()
    for index, lag in enumerate(lags):
        progress(index / len(lags), _TASK)
        ends = np.array([index + 1]) if origins == 1 else axis.find_ends(candidates, lag)
        starts, ends = candidates[ends >= 0], ends[ends >= 0]
        if len(starts):
            sums = _sum_displacements(
                points["track"], points["position"], tracks.bounds, starts, ends
            )
            rows[lag] = (tracks.particle_counts[starts].sum(), *sums)
    return pd.DataFrame.from_dict(rows, orient="index", columns=_SUMS)


@kernel
def _sum_displacements(
    tracks: np.ndarray,
    positions: np.ndarray,
    bounds: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> tuple[int, int, float, float, int, float]:
    """Return all `_SUMS` but the first, over the pairs of frames `starts` and `ends`."""
    origins, shared, relative_squares, drift, single, single_squares = 0, 0, 0.0, 0.0, 0, 0.0
    for pair in range(len(starts)):
        a, a_stop = bounds[starts[pair]], bounds[starts[pair] + 1]
        b, b_stop = bounds[ends[pair]], bounds[ends[pair] + 1]
        n, reference, total, squares = 0, 0j, 0j, 0.0
        while a < a_stop and b < b_stop:
            if tracks[a] < tracks[b]:
                a += 1
            elif tracks[a] > tracks[b]:
                b += 1
            else:
                if n == 0:
                    reference = positions[b] - positions[a]
                displacement = positions[b] - positions[a] - reference
                total += displacement
                squares += displacement.real**2 + displacement.imag**2
                n, a, b = n + 1, a + 1, b + 1
        if n == 1:
            single, single_squares = single + 1, single_squares + abs(reference) ** 2
        elif n > 1:
            variance = (squares - abs(total) ** 2 / n) / (n - 1)
            origins, shared, relative_squares = (
                origins + 1,
                shared + n,
                relative_squares + n * variance,
            )
            drift += n * abs(reference + total / n) ** 2 - variance
    return origins, shared, relative_squares, drift, single, single_squares
