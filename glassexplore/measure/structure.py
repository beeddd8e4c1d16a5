"""Static structure: pair counts, g(r), its first minimum and hexagonal order."""

import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from itertools import combinations_with_replacement
from numbers import Integral

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from glassexplore.measure.bonds import compute_pair_sizes, find_bonds_within, iterate_bond_batches
from glassexplore.measure.ideal_gas import compute_pair_density
from glassexplore.measure.region import (
    REGION_VERSION,
    compute_sixth_neighbor_distance,
    find_region,
    is_near_outline,
    remove_strays,
)
from glassexplore.measure.sizes import RelativeSizes, infer_relative_sizes
from glassexplore.particles import Frame, Trajectory
from glassexplore.particles.neighbors import check_cutoff, iter_pair_batches
from glassexplore.support.errors import InputError
from glassexplore.support.jit import kernel

MAX_PARTIAL_SPECIES = 6  # beyond this, types are size classes or labels and partials are noise
MAX_BINS = 100_000
# Default bins have an edge at the neighbour distance itself. Edges are lowered by this factor, so
# that round-off does not decide the bin of a pair that lies on one.
BIN_EDGE_FACTOR = 1 - 1e-9
_BINS_PER_DISTANCE = 40
_SAMPLE_FRAMES, _SAMPLE_PARTICLES = 50, 300_000


class CutoffNotFoundError(InputError):
    """No neighbor cutoff can be inferred from the frames."""


def check_bins(bins: int) -> None:
    if not (isinstance(bins, Integral) and 1 <= bins <= MAX_BINS):
        raise InputError(f"bins must be an integer from 1 to {MAX_BINS:,}, got {bins!r}.")


def count_pairs(frame: Frame, r_max: float, bins: int) -> np.ndarray:
    """Count the pairs of each two species in equal bins from 0 to `r_max`, as (S, S, bins).

    The result is symmetric in the species, and [a, b] counts each pair once.
    """
    species_count = max(len(frame.species_names), frame.species.max(initial=0) + 1)
    counts = np.zeros((species_count, species_count, bins), np.int64)
    last_edge = BIN_EDGE_FACTOR * r_max
    for pairs in iter_pair_batches(frame, last_edge, name="r_max"):
        counts += _bin_pairs(*pairs, frame.species, species_count, bins / last_edge, bins)
    return counts + counts.transpose(1, 0, 2) * (1 - np.eye(species_count, dtype=int))[:, :, None]


def radial_distribution(
    frames: Frame | Iterable[Frame], r_max: float | None = None, bins: int = 200
) -> pd.DataFrame:
    """g(r) by bin centre: pairs found over pairs expected of an ideal gas in the same region.

    That is the region which the particles fill, such as a channel with its obstacle, a dish or a
    ring; stray points are left out. A periodic box is the region, also around a drop. Column "all"
    ignores species; two to six species add partials such as "A-B". `r_max` defaults to five
    neighbour distances.

    Units: r is in the frames' unit of length.

    Limits: the outline of a dish or ring needs about 100 particles, and a width of five. At most
    100,000 `bins`. The time grows with the square of `r_max`, but memory does not.

    >>> gas = gx.Frame(np.random.default_rng(0).uniform(0, 50, (2500, 2)), gx.Box((50, 50)))
    >>> gx.radial_distribution(gas, r_max=6, bins=2)["all"].round(1).tolist()
    [1.0, 1.0]
    """
    check_bins(bins)
    if r_max is None:
        frames = Trajectory.of(frames)
        typical = remove_strays(select_typical_frame(frames))
        r_max = min(5 * compute_neighbor_distance(typical), max(typical.box.lengths) / 2)
    check_cutoff(r_max, "r_max")
    return compute_radial_distribution(
        [frames] if isinstance(frames, Frame) else frames, r_max, bins, REGION_VERSION
    )


def compute_radial_distribution(
    frames: Iterable[Frame], r_max: float, bins: int, region_version: int
) -> pd.DataFrame:
    """Compute `radial_distribution` in the regions that `region_version` defines."""
    observed: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(bins))
    expected: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(bins))
    subdivisions = math.ceil(50 / bins)  # of a bin, across which the ideal gas's density may vary
    width = r_max / (bins * subdivisions)
    radii = (np.arange(bins * subdivisions) + 0.5) * width
    for frame in frames:
        if len(frame) < 2:
            continue
        if len(frame.species_names) > MAX_PARTIAL_SPECIES:
            frame = frame.replace(species=None, species_names=())
        region = find_region(frame, region_version)
        frame = region.select_core(frame)
        counts, names = count_pairs(frame, r_max, bins), frame.species_names
        density = compute_pair_density(region, frame.channel, radii)
        probabilities = (
            (2 * np.pi * radii * width * density).reshape(bins, subdivisions).sum(axis=1)
        )
        populations = np.bincount(frame.species, minlength=len(names))
        for a, b in combinations_with_replacement(range(len(names)), 2):
            pairs = (
                populations[a] * (populations[a] - 1) / 2
                if a == b
                else populations[a] * populations[b]
            )
            for column in ["all", f"{names[a]}-{names[b]}"][: len(names)]:
                observed[column] += counts[a, b]
                expected[column] += pairs * probabilities
    if not observed:
        raise InputError("g(r) needs a frame with at least two particles.")
    index = pd.Index((np.arange(bins) + 0.5) * r_max / bins, name="r")
    g = pd.DataFrame(observed, index) / pd.DataFrame(expected, index).replace(0, np.nan)
    g.attrs["units"] = asdict(frame.units)
    return g


def select_typical_frame(run: Trajectory) -> Frame:
    """Return the middle frame of `run`, or one of two others if it has more particles."""
    if not len(run):
        raise InputError("There are no frames.")
    middle = len(run) // 2
    return max(run.take(dict.fromkeys([middle, middle // 2, len(run) - 1])), key=len)


def sample_structure_frames(run: Trajectory) -> Trajectory:
    """Return enough frames, spread over `run`, to measure its structure."""
    frame_count = 1 + _SAMPLE_PARTICLES // max(len(select_typical_frame(run)), 1)
    # Three frames at least, as one of them may be empty.
    return run.spread(min(_SAMPLE_FRAMES, max(frame_count, 3)))


def compute_neighbor_distance(frame: Frame) -> float:
    """Return the median nearest-neighbor distance, which is the length scale of the data."""
    if len(frame) > 1:
        frame = remove_strays(frame)
        spacing = math.sqrt(np.prod(np.ptp(frame.box.wrap(frame.positions), axis=0)) / len(frame))
        search_radius = 1.5 * spacing or max(frame.box.lengths) / len(frame)
        for _ in range(8):
            nearest = np.full(len(frame), np.inf)
            for pairs in iter_pair_batches(frame, search_radius):
                for ends in (pairs.i, pairs.j):
                    np.minimum.at(nearest, ends, pairs.distances)
            if 0 < (median := float(np.median(nearest))) < np.inf:
                return median
            search_radius *= 2
    raise CutoffNotFoundError("A frame needs at least two particles at different positions.")


def find_first_minimum(
    frames: Frame | Iterable[Frame], sizes: RelativeSizes | None = None
) -> float:
    """Return the r of the minimum of g(r) between the first and second neighbor shells.

    With `sizes`, r is each pair's distance divided by its size. Raises CutoffNotFoundError if no
    minimum is significant against the noise of one frame.
    """
    run = Trajectory.of(frames)
    typical = select_typical_frame(run)
    distance = compute_neighbor_distance(typical)
    if sizes:
        distance /= float(np.median(sizes.evaluate(typical)))
    r = (np.arange(4 * _BINS_PER_DISTANCE) + 0.5) * distance / _BINS_PER_DISTANCE
    counts, particles = np.zeros(len(r)), 0
    bin_width = BIN_EDGE_FACTOR * distance / _BINS_PER_DISTANCE
    for frame in run:
        frame_sizes = sizes.evaluate(frame) if sizes else None
        for bonds in iterate_bond_batches(frame, 4 * distance, frame_sizes):
            bins = bonds.distances / compute_pair_sizes(bonds, frame_sizes) / bin_width
            counts += np.bincount(bins.astype(int), minlength=len(r))[: len(r)]
        particles += len(frame)
    # Smoothing by a twelfth of the neighbour distance merges the first peaks of a mixture.
    width = _BINS_PER_DISTANCE / 12
    g = gaussian_filter1d(counts / r * (len(typical) / particles), width, truncate=8)
    peak = int(np.argmax(np.where(abs(r / distance - 1.1) < 0.5, g, 0)))
    shell = g[peak : int(2.2 * peak) + 3]
    minima = 1 + np.flatnonzero((shell[1:-1] < shell[:-2]) & (shell[1:-1] <= shell[2:]))
    if len(minima):
        lowest = shell[minima].min()
        minimum = peak + minima[shell[minima] <= lowest + 0.15 * abs(shell[0] - lowest)][0]
        # Frames may be correlated, so the noise is that of a single frame.
        noise = math.sqrt(
            (g[peak] / r[peak] + g[minimum] / r[minimum]) / (2 * math.sqrt(math.pi) * width)
        )
        if g[peak] - g[minimum] > max(4 * noise, 0.2 * g[peak]):
            return float(r[minimum])
    suggestion = compute_sixth_neighbor_distance(typical.box.wrap(typical.positions))
    raise CutoffNotFoundError(
        "g(r) has no clear first minimum, so the structure does not say who is a neighbour. "
        f"State the cutoff: {suggestion:.3g} includes about six neighbours."
    )


def find_first_shell(run: Trajectory) -> tuple[float, RelativeSizes | None]:
    """Return the `find_first_minimum`, and the sizes that scale it if those differ widely."""
    if sizes := infer_relative_sizes(select_typical_frame(run)):
        with suppress(CutoffNotFoundError):  # the sizes may say nothing about the packing
            return find_first_minimum(run, sizes), sizes
    return find_first_minimum(run), None


def psi6(frame: Frame, cutoff: float | None = None) -> np.ndarray:
    r"""Each particle's hexagonal order, as (N,) complex numbers.

    $\psi_6 = \frac{1}{n} \sum_j e^{6 i \theta_j}$ over the directions $\theta_j$ of its $n$
    neighbours, which are those of `gx.d2min`. Its size is 1 in a hexagonal crystal.

    Units: none. `cutoff` is in the frame's unit of length.

    Limits: NaN without a neighbour, and within a cutoff of the edge of a field of view or of the
    outline of a dish or ring in it.

    >>> ring = np.exp(1j * np.pi / 3 * np.arange(6))
    >>> frame = gx.Frame([[0, 0], *zip(ring.real, ring.imag)], gx.Box((9, 9)))
    >>> float(abs(gx.psi6(frame, 1.2)[0]).round(6))
    1.0
    """
    cutoff, sizes = find_first_shell(Trajectory.of(frame)) if cutoff is None else (cutoff, None)
    return compute_psi6(frame, cutoff, sizes)


def compute_psi6(frame: Frame, cutoff: float, sizes: RelativeSizes | None) -> np.ndarray:
    """Compute `psi6` with a given `cutoff` and `sizes`, such as those of the frame's run."""
    frame_sizes = sizes.evaluate(frame) if sizes else None
    order = _average_sixfold_phases(len(frame), *find_bonds_within(frame, cutoff, frame_sizes))
    order[is_near_outline(frame, cutoff, frame_sizes)] = np.nan
    return order


@kernel
def _average_sixfold_phases(
    n: int, i: np.ndarray, j: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    totals, counts = np.zeros(n, np.complex128), np.zeros(n)
    for bond in range(len(i)):
        x, y = vectors[bond, 0], vectors[bond, 1]
        if x or y:
            twofold = complex(x * x - y * y, 2 * x * y) * (1 / (x * x + y * y))
            for end in (i[bond], j[bond]):
                totals[end] += twofold * twofold * twofold
                counts[end] += 1
    return totals * (1 / counts)


@kernel
def _bin_pairs(
    i: np.ndarray,
    j: np.ndarray,
    vectors: np.ndarray,
    species: np.ndarray,
    species_count: int,
    scale: float,
    bins: int,
) -> np.ndarray:
    counts = np.zeros(species_count * species_count * bins, np.int64)
    # In blocks, so that the square roots vectorise apart from the scattered additions.
    bin_indices, flat = np.empty(1024, np.uint32), vectors.reshape(-1)
    for first in range(0, len(i), len(bin_indices)):
        block = flat[2 * first : 2 * (first + len(bin_indices))]
        for k in range(len(block) // 2):
            distance = math.sqrt(block[2 * k] ** 2 + block[2 * k + 1] ** 2)
            bin_indices[k] = np.int32(min(distance * scale, bins - 1))
        block_i, block_j = i[first : first + len(bin_indices)], j[first : first + len(bin_indices)]
        for k in range(len(block_i)):
            pair = species[np.uint32(block_i[k])] * species_count + species[np.uint32(block_j[k])]
            counts[np.uint64(pair * bins + bin_indices[k])] += 1
    return counts.reshape(species_count, species_count, bins)
