"""Finds the bonds of one frame, and tracks their vectors into another."""

from collections.abc import Iterator

import numpy as np

from glassexplore.particles import Frame, Pairs, find_pairs
from glassexplore.particles.neighbors import (
    get_pair_limit,
    iter_pair_batches,
    make_cutoff_error,
)
from glassexplore.support.jit import kernel

_MAX_OVERSIZED = (
    16  # this many oversized particles are searched individually, so that cells stay small
)
_MAX_BONDS_PER_PARTICLE = 5  # lower than for pairs, as each bond also has results of its own
_CHUNK_SIZE = 200_000  # bonds whose temporary arrays exist at one time


def find_bonds_within(
    frame: Frame, cutoff: float, sizes: np.ndarray | None, name: str = "cutoff"
) -> Pairs:
    """Find the pairs closer than `cutoff`, scaled by their mean `sizes` if those are given.

    `name` is the parameter that an error about too many pairs refers to.
    """
    if sizes is None or not len(frame):
        return find_pairs(frame, cutoff, name=name, max_pairs_per_particle=_MAX_BONDS_PER_PARTICLE)
    batches, bond_count = [], 0
    max_bonds = get_pair_limit(len(frame), _MAX_BONDS_PER_PARTICLE)
    for batch in iterate_bond_batches(frame, cutoff, sizes):
        batches.append(batch)
        if (bond_count := bond_count + len(batch.i)) > max_bonds:
            raise make_cutoff_error(frame, cutoff, name, max_bonds)
    return Pairs(*map(np.concatenate, zip(*batches, strict=True)))


def iterate_bond_batches(frame: Frame, cutoff: float, sizes: np.ndarray | None) -> Iterator[Pairs]:
    """Yield the pairs of `find_bonds_within` in batches, to bound the memory of a sum."""
    if sizes is None or not len(frame):
        yield from iter_pair_batches(frame, cutoff)
        return

    def select_bonds(pairs: Pairs, candidates: np.ndarray) -> Pairs:
        selected = candidates & (pairs.distances < cutoff * compute_pair_sizes(pairs, sizes))
        return Pairs(*(part[selected] for part in pairs))

    is_oversized = sizes > 2 * np.sort(sizes)[-_MAX_OVERSIZED:][0]
    for pairs in iter_pair_batches(frame, cutoff * sizes[~is_oversized].max()):
        yield select_bonds(pairs, ~is_oversized[pairs.i] & ~is_oversized[pairs.j])
    rows = np.arange(len(frame), dtype=np.int32)
    for row in rows[is_oversized]:
        vectors = frame.box.minimum_image(frame.positions - frame.positions[row])
        yield select_bonds(
            Pairs(np.full_like(rows, row), rows, vectors), ~is_oversized | (rows > row)
        )


def compute_pair_sizes(pairs: Pairs, sizes: np.ndarray | None) -> np.ndarray | float:
    return 1.0 if sizes is None else (sizes[pairs.i] + sizes[pairs.j]) / 2


def get_positions(frame: Frame, rows: np.ndarray) -> np.ndarray:
    """Return the positions at `rows`; NaN for -1."""
    return np.vstack([frame.positions, [np.nan, np.nan]]).take(rows, axis=0)


def track_bonds(bonds: Pairs, start: Frame, end: Frame, rows: np.ndarray) -> np.ndarray:
    """Return the (P, 2) vectors in `end` of `bonds` of `start`; `rows` is `start.match(end)`."""
    positions, vectors = get_positions(end, rows), np.empty_like(bonds.vectors)
    # Unwrapped positions stay correct when partners separate by over half the box.
    is_unwrapped = start.unwrapped and end.unwrapped and start.box == end.box
    half_x, half_y = np.array(start.box.lengths) / 2
    crossing_count = slipped_count = 0
    for chunk, (i, j, old) in _split_into_chunks(bonds):
        separations = _subtract_ends(positions, i, j)
        # The image nearest to the old bond does not depend on wrapping, shear or a flip of the box.
        vectors[chunk] = nearest = old + end.box.minimum_image(separations - old)
        if is_unwrapped:
            image = old - _subtract_ends(start.positions, i, j)
            vectors[chunk] = unwrapped = separations + image
            crossing = np.abs(image[:, 1]) > half_y
            slips = np.abs(unwrapped[crossing, 0] - nearest[crossing, 0])
            crossing_count += len(slips)
            slipped_count += int(np.count_nonzero(slips > half_x))
    if 2 * slipped_count > crossing_count:
        # The boxes are equal only because of a shear by a whole period.
        del vectors
        return track_bonds(bonds, start.replace(unwrapped=False), end, rows)
    return vectors


def _split_into_chunks(bonds: Pairs) -> Iterator[tuple[slice, Pairs]]:
    for first in range(0, len(bonds.i), _CHUNK_SIZE):
        chunk = slice(first, first + _CHUNK_SIZE)
        yield chunk, Pairs(*(part[chunk] for part in bonds))


def _subtract_ends(points: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    return points.take(j, axis=0) - points.take(i, axis=0)


@kernel
def compute_affine_residuals(
    n: int, i: np.ndarray, j: np.ndarray, old: np.ndarray, new: np.ndarray
) -> np.ndarray:
    """Return the (n,) mean squared residuals of the local affine fits of `old` to `new` bonds."""
    sums = np.zeros((n, 8))
    for bond in range(len(i)):
        x, y, u, v = old[bond, 0], old[bond, 1], new[bond, 0], new[bond, 1]
        for p in (i[bond], j[bond]):
            for k, term in enumerate((1.0, x * x, x * y, y * y, u * x, u * y, v * x, v * y)):
                sums[p, k] += term
    strain = np.full((n, 4), np.nan)
    squares = np.full(n, np.nan)
    for p in range(n):
        count, xx, xy, yy, ux, uy, vx, vy = sums[p]
        det = xx * yy - xy * xy
        if count >= 3 and det > 1e-9 * (xx + yy) ** 2:
            strain[p, 0], strain[p, 1] = (ux * yy - uy * xy) / det, (uy * xx - ux * xy) / det
            strain[p, 2], strain[p, 3] = (vx * yy - vy * xy) / det, (vy * xx - vx * xy) / det
            squares[p] = 0.0
    # A second pass, because expanding the square would cancel away small residuals.
    for bond in range(len(i)):
        x, y, u, v = old[bond, 0], old[bond, 1], new[bond, 0], new[bond, 1]
        for p in (i[bond], j[bond]):
            du, dv = (
                u - strain[p, 0] * x - strain[p, 1] * y,
                v - strain[p, 2] * x - strain[p, 3] * y,
            )
            squares[p] += (du * du + dv * dv) / sums[p, 0]
    return squares
