"""Sums over the displacements from one origin frame, which can be pooled over origins and runs."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import j0

from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.particles import Frame
from glassexplore.support.jit import kernel

# Over particles. The last three are over samples of n particles, of which Q overlap.
SUMS = ("counted", "fs", "overlap", "msd", "nn", "nQ", "QQ")
BOND_SUMS = ("bonds", "unbroken")
_BREAK_RATIO = 1.8 / 1.4  # of the cutoff
_TABLE_RESOLUTION, _TABLE_RANGE = 256, 128  # J0 is then right to 1e-6, and beyond the table to 1e-4


class CorrelationParameters(NamedTuple):
    """The wavenumber `k`, overlap length `a`, neighborhood and particle selection of a measure."""

    k: float
    a: float
    neighborhood: Neighborhood | None
    species: str | None
    regions: int  # along each edge of the box


class Origin(NamedTuple):
    """The tracked particles of a frame, in order of track."""

    region: np.ndarray  # (n,); -1 for those of another species
    has_full_cage: np.ndarray  # (n,) whether all its neighbours are in view
    i: np.ndarray  # (P,) bonds
    j: np.ndarray  # (P,)
    vectors: np.ndarray  # (P,) as x + iy
    squared_break_lengths: np.ndarray  # (P,) squared lengths at which they break

    @classmethod
    def from_frame(
        cls, frame: Frame, rows: np.ndarray, parameters: CorrelationParameters
    ) -> Origin:
        region = _assign_regions(frame, parameters.regions)
        if parameters.species is not None:
            region[(np.array(frame.species_names) != parameters.species)[frame.species]] = -1
        if parameters.neighborhood is None:
            no_indices = np.empty(0, np.int32)
            return cls(
                region[rows], rows < 0, no_indices, no_indices, np.empty(0, complex), np.empty(0)
            )
        point_indices = np.full(len(frame), -1, np.int32)
        point_indices[rows] = np.arange(len(rows))
        pairs, cutoffs = parameters.neighborhood.find_bonds(frame)
        i, j = point_indices[pairs.i], point_indices[pairs.j]
        is_tracked, caged = (i >= 0) & (j >= 0), ~parameters.neighborhood.is_near_edge(frame)
        vectors, limits = (
            pairs.vectors.view(complex)[is_tracked, 0],
            (_BREAK_RATIO * cutoffs[is_tracked]) ** 2,
        )
        return cls(region[rows], caged[rows], i[is_tracked], j[is_tracked], vectors, limits)

    def compute_sums(
        self,
        points: np.ndarray,
        bounds: np.ndarray,
        start: int,
        ends: np.ndarray,
        parameters: CorrelationParameters,
    ) -> np.ndarray:
        """Return a row for each of `ends`: `SUMS`, cage-relative `SUMS`, and `BOND_SUMS`."""
        scales = float(parameters.k), float(parameters.a), parameters.regions**2
        tracks, positions = points["track"], points["position"]
        return _sum_over_ends(
            self, tracks, positions, bounds, start, ends, scales, _tabulate_bessel()
        )


def _assign_regions(frame: Frame, count: int) -> np.ndarray:
    """Return (N,) indices of `count` × `count` regions with equal numbers of particles."""
    region = np.zeros(len(frame), np.int64)
    if count > 1:
        x, y = frame.box.wrap(frame.positions).T
        ranks = np.arange(len(frame))
        region[np.argsort(y)] = ranks * count // len(frame)
        region[np.lexsort((x, region))] = ranks * count**2 // len(frame)
    return region


@cache
def _tabulate_bessel() -> np.ndarray:
    return j0(np.arange(_TABLE_RESOLUTION * _TABLE_RANGE + 2) / _TABLE_RESOLUTION)


@kernel
def _sum_over_ends(
    origin: Origin,
    tracks: np.ndarray,
    positions: np.ndarray,
    bounds: np.ndarray,
    start: int,
    ends: np.ndarray,
    scales: tuple[float, float, int],
    bessel: np.ndarray,
) -> np.ndarray:
    n, width = len(origin.region), len(SUMS)
    sums = np.zeros((len(ends), 2 * width + 2))
    displacements, squares = np.empty(n, np.complex128), np.empty(n)
    cage_sums, neighbor_counts = np.empty(n, np.complex128), np.empty(n)
    for row, end in enumerate(ends):
        count, total, b = 0, 0j, bounds[end]
        for p in range(n):
            a = bounds[start] + p
            while b < bounds[end + 1] and tracks[b] < tracks[a]:
                b += 1
            if b < bounds[end + 1] and tracks[b] == tracks[a]:
                displacements[p] = positions[b] - positions[a]
                if origin.region[p] >= 0:  # the drift is that of the measured species
                    count, total = count + 1, total + displacements[p]
            else:
                displacements[p] = np.nan
        if count > 1:
            # Subtracting the mean shrinks moves, and the factor restores their variance.
            drift, factor = total / count, count / (count - 1)
            for p in range(n):
                squares[p] = factor * _square_norm(displacements[p] - drift)
            _sum_particles(sums[row, :width], squares, origin.region, scales, bessel)
        sums[row, -2], sums[row, -1] = _sum_bonds(origin, displacements, cage_sums, neighbor_counts)
        for p in range(n):
            squares[p] = (
                _square_norm(cage_sums[p]) / neighbor_counts[p] ** 2
                if origin.has_full_cage[p]
                else np.nan
            )
        _sum_particles(sums[row, width:], squares, origin.region, scales, bessel)
    return sums


@kernel
def _sum_bonds(
    origin: Origin, displacements: np.ndarray, cage_sums: np.ndarray, neighbor_counts: np.ndarray
) -> tuple[int, int]:
    """Count all and unbroken bonds. Fills `cage_sums` with the cage-relative displacement sums."""
    cage_sums[:], neighbor_counts[:] = 0, 0
    bonds, unbroken = 0, 0
    for bond in range(len(origin.i)):
        i, j = np.uint32(origin.i[bond]), np.uint32(origin.j[bond])
        change = displacements[j] - displacements[i]
        if not math.isnan(change.real):
            cage_sums[i] -= change
            cage_sums[j] += change
            neighbor_counts[i] += 1
            neighbor_counts[j] += 1
            ends = (origin.region[i] >= 0) + (origin.region[j] >= 0)
            bonds += ends
            unbroken += ends * (
                _square_norm(origin.vectors[bond] + change) < origin.squared_break_lengths[bond]
            )
    return bonds, unbroken


@kernel
def _sum_particles(
    sums: np.ndarray,
    squares: np.ndarray,
    region: np.ndarray,
    scales: tuple[float, float, int],
    bessel: np.ndarray,
) -> None:
    """Write `SUMS` into `sums`, from the squared displacements `squares`; NaN is skipped."""
    k, a, regions = scales
    members, overlapping = np.zeros(regions), np.zeros(regions)
    fs, msd = 0.0, 0.0
    for p in range(len(squares)):
        if region[p] >= 0 and not math.isnan(squares[p]):
            members[region[p]] += 1
            overlapping[region[p]] += squares[p] < a * a
            msd += squares[p]
            x = k * math.sqrt(squares[p])
            if x < _TABLE_RANGE:
                index = np.uint32(x * _TABLE_RESOLUTION)
                fs += bessel[index] + (x * _TABLE_RESOLUTION - index) * (
                    bessel[index + 1] - bessel[index]
                )
            else:
                fs += math.sqrt(2 / (math.pi * x)) * math.cos(x - math.pi / 4)
    sums[0], sums[1], sums[2], sums[3] = members.sum(), fs, overlapping.sum(), msd
    sums[4], sums[5], sums[6] = (
        (members**2).sum(),
        (members * overlapping).sum(),
        (overlapping**2).sum(),
    )


@kernel
def _square_norm(vector: complex) -> float:
    return vector.real**2 + vector.imag**2
