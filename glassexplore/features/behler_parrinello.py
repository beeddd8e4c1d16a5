"""Behler-Parrinello descriptors of each particle's surroundings."""

import math
from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd

from glassexplore.features.units import compute_mean_diameter, rescale_frame
from glassexplore.measure.structure import compute_neighbor_distance
from glassexplore.particles import Box, Frame, find_pairs
from glassexplore.simulate.foam.forces import require_diameters
from glassexplore.simulate.lanes.operations import broadcast, load, store
from glassexplore.simulate.lanes.vector import WIDTH
from glassexplore.support.errors import InputError
from glassexplore.support.jit import kernel

_MAX_PAIRS_PER_PARTICLE = 100  # a dense packing has 40 to 80
_MAX_TILED_PARTICLES = 100_000
CUTOFF = 5.0
RADIAL_WIDTH = 0.1  # also the spacing of the shells
FIRST_SHELL, SHELLS = 3, 48
RADIAL_CENTERS = RADIAL_WIDTH * np.arange(FIRST_SHELL, FIRST_SHELL + SHELLS)
ANGULAR_SETS = (  # ξ, ζ, λ
    *product([14.633], [1], [-1, 1]),
    *product([14.638], [2], [-1, 1]),
    *product([2.554], [1, 2], [-1, 1]),
    *product([1.648], [1, 2], [1]),
    *product([1.204, 0.933, 0.695], [1, 2, 4, 16], [1]),
)

# Each (ξ, λ) has a vector lane, and each ζ a vector.
_LANES = list(dict.fromkeys((xi, sign) for xi, _, sign in ANGULAR_SETS))
_POWERS = (1, 2, 4, 16)
_SUM_INDICES = np.array(
    [_POWERS.index(zeta) * WIDTH + _LANES.index((xi, sign)) for xi, zeta, sign in ANGULAR_SETS]
)
_DECAYS = np.zeros(WIDTH, np.float32)
_DECAYS[: len(_LANES)] = [-1 / xi**2 for xi, _ in _LANES]
_HALF_SIGNS = np.zeros(WIDTH, np.float32)
_HALF_SIGNS[: len(_LANES)] = [sign / 2 for _, sign in _LANES]
_GAUSSIAN_RANGE = 6  # in shells; beyond it a Gaussian is under 1e-15


def behler_parrinello(
    frame: Frame, components: int = 3, *, unit: float | None = None
) -> pd.DataFrame:
    r"""N × 276 descriptors for small, medium and large neighbours, or N × 70 for one component.

    These are Behler and Parrinello's radial and angular sums, with the foam paper's parameters:

    $$G_i = \sum_j e^{-(r_{ij} - \mu)^2 / 0.1^2} f_c(r_{ij})$$

    $$
    \Psi_i = 2^{1-\zeta} \sum_{j \ne k} e^{-(r_{ij}^2 + r_{ik}^2 + r_{jk}^2) / \xi^2}
    (1 + \lambda \cos\theta_{jik})^\zeta f_c(r_{ij}) f_c(r_{ik}) f_c(r_{jk})
    $$

    with $f_c(r) = \cos^2(\pi r / 10)$ below $r = 5$. There are 48 shells $\mu$ from 0.3 to 5, and
    22 sets of $(\xi, \zeta, \lambda)$. The sum over $j \ne k$ takes each pair in both orders.

    Units: lengths count in `unit`: by default the frame's mean diameter or, without diameters, its
    median distance to the nearest neighbour. State it to compare frames whose sizes or densities
    differ.

    Limits: three `components` need diameters. Ψ is summed in float32, to about six digits.

    >>> gx.behler_parrinello(gx.Foam("published", n=300).frame, components=1).shape
    (300, 70)
    """
    if components not in (1, 3):
        raise InputError(f"components must be 1 or 3, got {components}.")
    classes = classify_sizes(frame) if components == 3 else np.zeros(len(frame), np.int64)
    if unit is None:
        has_diameters = frame.diameters is not None and frame.diameters.sum() > 0
        unit = compute_mean_diameter(frame) if has_diameters else compute_neighbor_distance(frame)
    if not 0 < unit < math.inf:
        raise InputError(f"unit must be a positive length, got {unit}.")
    tiled = _tile_narrow_box(rescale_frame(frame, unit))
    classes = np.tile(classes, len(tiled) // max(len(frame), 1))
    # Sorted by class and then by position, the neighbors of each class are close in memory.
    x, y = tiled.box.wrap(tiled.positions).T
    order = np.lexsort((y, np.floor(x / 2), classes))
    visit_order = np.lexsort((y[order], np.floor(x[order] / 2)))
    parts = _compute_descriptors(
        Frame(tiled.positions[order], tiled.box), classes[order], components, visit_order
    )
    rows = np.argsort(order)[: len(frame)]
    parts = [part[rows] for part in parts]
    return pd.DataFrame(np.hstack(parts), columns=list_descriptor_names(components), copy=False)


def classify_sizes(frame: Frame) -> np.ndarray:
    """Return (N,) size classes 0, 1 and 2 of equal count. Ties are ordered by id."""
    ranks = np.argsort(np.lexsort((frame.ids, require_diameters(frame))))
    return 3 * ranks // len(frame)


def list_descriptor_names(components: int) -> list[str]:
    sizes = "SML" if components == 3 else [""]
    size_pairs = map("".join, combinations_with_replacement(sizes, 2))
    radial = [f"G {size} μ={center:.1f}" for size in sizes for center in RADIAL_CENTERS]
    angular = [f"Ψ {pair} ξ={xi} ζ={z} λ={s:+}" for pair in size_pairs for xi, z, s in ANGULAR_SETS]
    return [name.replace("  ", " ") for name in radial + angular]


def _compute_descriptors(
    frame: Frame, size_classes: np.ndarray, components: int, visit_order: np.ndarray
) -> list[np.ndarray]:
    """Return G and Ψ. There are about forty pairs per particle, so their arrays are freed early."""
    pairs = find_pairs(frame, CUTOFF, max_pairs_per_particle=_MAX_PAIRS_PER_PARTICLE)
    start, partner, vectors, low, high = _sort_pairs(*pairs, size_classes, components)
    del pairs
    squares = vectors[:, 0] ** 2 + vectors[:, 1] ** 2
    lengths = np.sqrt(squares)
    cutoff_weights = np.cos(np.pi / (2 * CUTOFF) * lengths) ** 2
    vectors /= np.maximum(lengths, 1e-300)[:, None]
    radial = _sum_radial(start, partner, lengths, cutoff_weights, size_classes, components)
    directions, squares, cutoff_weights = (
        part.astype(np.float32) for part in (vectors, squares, cutoff_weights)
    )
    del vectors, lengths
    # Floored, because products of smaller weights would be slow subnormal numbers.
    weights = np.multiply.outer(squares, _DECAYS)
    np.exp(np.maximum(weights, -32, out=weights), out=weights)
    weights *= cutoff_weights[:, None]
    return [
        radial,
        _sum_angular(
            visit_order, start, partner, low, high, directions, weights.ravel(), size_classes
        ),
    ]


def _tile_narrow_box(frame: Frame) -> Frame:
    """Tile a periodic box to a width of three cutoffs, so that no triangle wraps around it."""
    box = frame.box
    widths = box.area / np.hypot(*box.edges[::-1].T)
    nx, ny = np.where(box.periodic, np.ceil(3 * CUTOFF / widths), 1).astype(int)
    if nx * ny * len(frame) > max(len(frame), _MAX_TILED_PARTICLES):
        raise InputError(
            f"The box is {widths.min():.3g} units wide, far narrower than the cutoff of "
            f"{CUTOFF:g}. Check its unit."
        )
    shifts = np.array(list(product(range(nx), range(ny)))) @ box.edges
    lengths = (nx * box.lengths[0], ny * box.lengths[1])
    positions = (shifts[:, None] + frame.positions).reshape(-1, 2)
    return Frame(positions, Box(lengths, box.periodic, box.origin, ny * box.tilt))


@kernel
def _sort_pairs(
    i: np.ndarray, j: np.ndarray, vectors: np.ndarray, size_classes: np.ndarray, components: int
) -> tuple[np.ndarray, ...]:
    """Sort the pairs by their lower particle, then by the class of the higher: their `partner`.

    Those of p with class c are start[p * components + c] up to the next start.
    `high[low[p] : low[p + 1]]` are the (pair, lower particle) in which p is the partner.
    """
    n = len(size_classes)
    start, low = np.zeros(n * components + 2, np.int64), np.zeros(n + 2, np.int64)
    for pair in range(len(i)):
        a, b = min(i[pair], j[pair]), max(i[pair], j[pair])
        start[a * components + size_classes[b] + 2] += 1
        low[b + 2] += 1
    start, low = np.cumsum(start), np.cumsum(low)
    partner, high = np.empty(len(i), np.uint32), np.empty((len(i), 2), np.uint32)
    sorted_vectors = np.empty_like(vectors)
    for pair in range(len(i)):
        a, b = min(i[pair], j[pair]), max(i[pair], j[pair])
        index, sign = start[a * components + size_classes[b] + 1], 1.0 - 2.0 * (a != i[pair])
        partner[index], sorted_vectors[index, 0], sorted_vectors[index, 1] = (
            b,
            sign * vectors[pair, 0],
            sign * vectors[pair, 1],
        )
        high[low[b + 1], 0], high[low[b + 1], 1] = index, a
        start[a * components + size_classes[b] + 1] += 1
        low[b + 1] += 1
    return start[:-1], partner, sorted_vectors, low[:-1], high


@kernel
def _sum_radial(
    start: np.ndarray,
    partner: np.ndarray,
    lengths: np.ndarray,
    cutoff_weights: np.ndarray,
    size_classes: np.ndarray,
    components: int,
) -> np.ndarray:
    """Return the (N, components × SHELLS) radial sums G."""
    n = len(size_classes)
    sums = np.zeros((n, components, FIRST_SHELL + SHELLS + 2 * _GAUSSIAN_RANGE + 1))
    gaussian = np.exp(-(np.arange(_GAUSSIAN_RANGE + 1.0) ** 2))
    for a in range(n):
        for pair in range(start[a * components], start[(a + 1) * components]):
            b, shells = partner[pair], lengths[pair] / RADIAL_WIDTH
            nearest = int(shells + 0.5)
            # exp(−(off − k)²) = exp(−off²) exp(2 off)^k exp(−k²)
            offset, index = shells - nearest, np.uint64(nearest + _GAUSSIAN_RANGE)
            outer = inner = cutoff_weights[pair] * math.exp(-offset * offset)
            grow = math.exp(2 * offset)
            shrink = 1 / grow
            sums_a, sums_b = sums[a, size_classes[b]], sums[b, size_classes[a]]
            sums_a[index] += outer
            sums_b[index] += outer
            for k in range(1, _GAUSSIAN_RANGE + 1):
                outer, inner = outer * grow, inner * shrink
                sums_a[index + np.uint64(k)] += outer * gaussian[k]
                sums_b[index + np.uint64(k)] += outer * gaussian[k]
                sums_a[index - np.uint64(k)] += inner * gaussian[k]
                sums_b[index - np.uint64(k)] += inner * gaussian[k]
    first = FIRST_SHELL + _GAUSSIAN_RANGE
    return sums[:, :, first : first + SHELLS].copy().reshape(n, components * SHELLS)


@kernel
def _sum_angular(
    visit_order: np.ndarray,
    start: np.ndarray,
    partner: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    directions: np.ndarray,
    weights: np.ndarray,
    size_classes: np.ndarray,
) -> np.ndarray:
    """Return Ψ. A triangle's weight is the product of three pair weights, so no exp is needed."""
    n = len(size_classes)
    components = (len(start) - 1) // max(n, 1) if n else 1
    groups = components * (components + 1) // 2
    result = np.empty((n, groups * len(_SUM_INDICES)))
    # Weight and direction from the center to every particle; 0 beyond the cutoff.
    weight_to, direction_to = np.zeros(n * WIDTH, np.float32), np.zeros((n, 2), np.float32)
    neighbors = np.empty(n, np.int64)
    sums = np.zeros(groups * 4 * WIDTH, np.float32)
    half_signs = load(_HALF_SIGNS.copy(), 0)
    for center in visit_order:
        first_pair, lower = start[center * components], low[center + 1] - low[center]
        total = lower + start[(center + 1) * components] - first_pair
        for entry in range(total):
            if entry < lower:
                pair, j = np.int64(high[low[center] + entry, 0]), high[low[center] + entry, 1]
            else:
                pair, j = first_pair + entry - lower, partner[first_pair + entry - lower]
            sign = -1 if entry < lower else 1
            neighbors[entry] = j
            direction_to[j, 0], direction_to[j, 1] = (
                sign * directions[pair, 0],
                sign * directions[pair, 1],
            )
            store(weight_to, j * WIDTH, load(weights, pair * WIDTH))
        sums[:] = 0
        for j in neighbors[:total]:
            along_x, along_y = half_signs * direction_to[j, 0], half_signs * direction_to[j, 1]
            for size_class in range(size_classes[j], components):
                first = second = fourth = sixteenth = broadcast(0)
                segment = j * components + size_class
                for jk in range(np.uint64(start[segment]), np.uint64(start[segment + 1])):
                    k = partner[jk]
                    weight = load(weight_to, k * WIDTH) * load(weights, np.int64(jk) * WIDTH)
                    angle = (0.5 + along_x * direction_to[k, 0]) + along_y * direction_to[k, 1]
                    first += weight * angle
                    angle *= angle
                    second += weight * angle
                    angle *= angle
                    fourth += weight * angle
                    angle *= angle
                    sixteenth += weight * (angle * angle)
                index = (
                    (size_classes[j] * (2 * components - 1 - size_classes[j]) // 2 + size_class)
                    * 4
                    * WIDTH
                )
                for power in (first, second, fourth, sixteenth):
                    store(sums, index, load(sums, index) + power * load(weight_to, j * WIDTH))
                    index += WIDTH
        for j in neighbors[:total]:
            store(weight_to, j * WIDTH, broadcast(0))
        for group in range(groups):
            for column, sum_index in enumerate(_SUM_INDICES):
                result[center, group * len(_SUM_INDICES) + column] = (
                    4 * sums[group * 4 * WIDTH + sum_index]
                )
    return result
