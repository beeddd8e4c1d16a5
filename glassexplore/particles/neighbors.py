"""The neighbour search: a cell list for tilted, periodic and open boxes of any size."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glassexplore.particles.box import Box
from glassexplore.particles.frame import Frame
from glassexplore.support.errors import InputError
from glassexplore.support.jit import kernel

# A list holds at most the larger of these two, at 24 bytes a pair.
MAX_PAIRS, MAX_PAIRS_PER_PARTICLE = 2_000_000, 25
_MAX_IMAGE_PAIRS = 100_000_000  # in batches, if the cutoff exceeds a periodic box
_MIN_SUBSAMPLE = 1000  # particles, to estimate the largest cutoff for an error message
_LIMIT_MARGIN = 0.9  # for its sampling error, and for an outer cutoff of 14/13 of it


class Pairs(NamedTuple):
    """Each close pair once. In a box under two cutoffs wide, once per periodic image."""

    i: np.ndarray  # (P,)
    j: np.ndarray  # (P,)
    vectors: np.ndarray  # (P, 2), from i to j

    @property
    def distances(self) -> np.ndarray:
        return np.sqrt(self.vectors[:, 0] ** 2 + self.vectors[:, 1] ** 2)


class Neighbors(NamedTuple):
    """Each close pair both ways: particle i's entries are `start[i]:start[i + 1]`."""

    start: np.ndarray  # (N + 1,)
    j: np.ndarray  # (2P,)
    vectors: np.ndarray  # (2P, 2), from i to j


class CellList(NamedTuple):
    """Particles sorted into cells in row-major order: cell c has slots `start[c]:start[c + 1]`."""

    start: np.ndarray
    order: np.ndarray  # (N,) the particle in each slot
    points: np.ndarray  # (2, N) wrapped, by slot
    cells: np.ndarray  # (2,) columns and rows
    reach: np.ndarray  # (2,) the cutoff, in cells
    edges: np.ndarray
    periodic: tuple[bool, bool]
    cutoff: float


def find_pairs(
    frame: Frame,
    cutoff: float,
    *,
    name: str = "cutoff",
    max_pairs_per_particle: int = MAX_PAIRS_PER_PARTICLE,
) -> Pairs:
    """Return the pairs of particles in `frame` that are closer than `cutoff`.

    Raises InputError, for the parameter `name`, if there are more than `MAX_PAIRS` and more than
    `max_pairs_per_particle` for each particle.
    """
    check_cutoff(cutoff, name)
    max_pairs = get_pair_limit(len(frame), max_pairs_per_particle)
    pairs = _search_within_limit(frame.positions, frame.box, cutoff, max_pairs)
    if pairs is None:
        raise make_cutoff_error(frame, cutoff, name, max_pairs)
    return pairs


def iter_pair_batches(
    frame: Frame, cutoff: float, batch_size: int = 500_000, *, name: str = "cutoff"
) -> Iterator[Pairs]:
    """Yield the pairs of `find_pairs`, about `batch_size` at a time, in bounded memory."""
    check_cutoff(cutoff, name)
    box, particle_count = frame.box, len(frame)
    _check_image_count(frame, cutoff, name)
    grid = _make_grid(frame.positions, box, cutoff)
    pairs_per_slot = _estimate_pair_count(particle_count, box, cutoff) / max(particle_count, 1)
    first, slot_count = 0, max(1, int(batch_size / max(pairs_per_slot, 1e-3)))
    while True:
        last = min(first + slot_count, particle_count)
        expected_count = int(min(batch_size, pairs_per_slot * (last - first)))
        is_single = last - first == 1
        max_pairs = get_pair_limit(particle_count) if is_single else 2 * batch_size
        pairs, is_complete = _search_slots(grid, (first, last), expected_count, max_pairs)
        if is_complete:
            yield pairs
            if last == particle_count:
                return
            pairs_per_slot = max(len(pairs.i), 1) / (last - first)
            first, slot_count = last, max(1, int(min(4 * slot_count, batch_size / pairs_per_slot)))
        elif is_single:
            raise make_cutoff_error(frame, cutoff, name, max_pairs)
        else:
            slot_count = (last - first) // 2


def find_neighbors(frame: Frame, cutoff: float) -> Neighbors:
    """Return, for each particle of `frame`, the others closer than `cutoff`."""
    return Neighbors(*_make_neighbor_lists(len(frame), *find_pairs(frame, cutoff)))


def check_cutoff(cutoff: float, name: str) -> None:
    if not 0 < cutoff < math.inf:
        raise InputError(f"{name} must be a positive finite number, got {cutoff}.")


def get_pair_limit(
    particle_count: int, max_pairs_per_particle: int = MAX_PAIRS_PER_PARTICLE
) -> int:
    return max(MAX_PAIRS, max_pairs_per_particle * particle_count)


def make_cutoff_error(frame: Frame, cutoff: float, name: str, max_pairs: int) -> InputError:
    """Return the error for a `cutoff` that exceeds `max_pairs`, with the largest valid one."""
    sample_size = min(len(frame), max(_MIN_SUBSAMPLE, len(frame) // 8))
    sample = np.random.default_rng(0).choice(frame.positions, sample_size, replace=False)
    sample_limit = int(max_pairs * (sample_size / len(frame)) ** 2)
    size = max(frame.box.lengths)
    low, high = 1e-12 * min(size, cutoff), min(cutoff, size * max_pairs)
    while high > 1.01 * low:
        middle = math.sqrt(low) * math.sqrt(high)
        if _search_within_limit(sample, frame.box, middle, sample_limit) is None:
            high = middle
        else:
            low = middle
    return InputError(
        f"{name}={cutoff:g} gives more than {max_pairs:,} pairs of {len(frame):,} particles. "
        f"{name} must be at most about {_LIMIT_MARGIN * low:.3g}, "
        "in the same unit as the positions."
    )


def _check_image_count(frame: Frame, cutoff: float, name: str) -> None:
    """Refuse a `cutoff` that spans so many periodic images that the search would not end."""
    box = frame.box
    periods = [length for length, flag in zip(box.lengths, box.periodic, strict=True) if flag]
    if periods and len(frame):
        image_count = _MAX_IMAGE_PAIRS / (0.5 * len(frame) ** 2)
        if len(periods) == 2:
            max_cutoff = math.sqrt(image_count * box.area / math.pi)
        else:
            max_cutoff = image_count * periods[0] / 2
        if cutoff > (max_cutoff := max(max_cutoff, *box.lengths)):
            raise InputError(
                f"{name} must be at most {max_cutoff:.4g} for {len(frame):,} particles in this "
                f"periodic box, got {cutoff:g}. It is in the same unit as the positions."
            )


def _estimate_pair_count(particle_count: int, box: Box, cutoff: float) -> float:
    """Return the number of pairs within `cutoff` at a uniform density."""
    area_fraction = math.pi * cutoff * cutoff / box.area
    return 0.5 * particle_count**2 * min(area_fraction, MAX_PAIRS if any(box.periodic) else 1)


def _make_grid(positions: np.ndarray, box: Box, cutoff: float) -> CellList:
    return sort_into_cells(positions, box.edges, box.periodic, float(cutoff))


def _search_within_limit(
    positions: np.ndarray, box: Box, cutoff: float, max_pairs: int
) -> Pairs | None:
    """Return the pairs within `cutoff`, or None as soon as there are over `max_pairs`."""
    periods = [length for length, flag in zip(box.lengths, box.periodic, strict=True) if flag]
    if len(positions) and cutoff > max_pairs * min(periods, default=math.inf):
        return None  # one particle's own images are too many, and their count could overflow
    expected_count = int(min(_estimate_pair_count(len(positions), box, cutoff), max_pairs))
    grid = _make_grid(positions, box, cutoff)
    pairs, is_complete = _search_slots(grid, (0, len(positions)), expected_count, max_pairs)
    return pairs if is_complete else None


@kernel
def sort_into_cells(
    positions: np.ndarray, edges: np.ndarray, periodic: tuple[bool, bool], cutoff: float
) -> CellList:
    """Return the cell list of (N, 2) `positions` in the box with (2, 2) `edges`."""
    n = len(positions)
    lx, tilt, ly = edges[0, 0], edges[1, 0], edges[1, 1]
    fractions = np.empty((2, n))
    for p in range(n):
        fractions[1, p] = positions[p, 1] / ly
        fractions[0, p] = (positions[p, 0] - tilt * fractions[1, p]) / lx
    images = np.zeros((2, n))
    cells = np.ones(2, np.int64)
    reach = np.ones(2, np.int64)
    cell = np.zeros(n, np.int64)
    for axis in (1, 0):
        width = ly if axis else lx * ly / math.hypot(tilt, ly)
        low, high = _find_inlier_range(fractions[axis]) if n and not periodic[axis] else (0.0, 1.0)
        for p in range(n if periodic[axis] else 0):
            images[axis, p] = np.floor(fractions[axis, p])
        span = max(high - low, 1e-12 * cutoff / width)
        cells[axis] = max(1, int(min(2 * span * width / cutoff, 2 * math.sqrt(n))))
        reach[axis] = math.ceil(cutoff * cells[axis] / (span * width))
        if not periodic[axis]:
            reach[axis] = min(reach[axis], cells[axis])
        scale = cells[axis] / span
        for p in range(n):
            along = (fractions[axis, p] - images[axis, p] - low) * scale
            cell[p] = cell[p] * cells[axis] + int(max(0.0, min(along, cells[axis] - 1.0)))
    start = np.zeros(cells[0] * cells[1] + 2, np.int64)
    for p in range(n):
        start[cell[p] + 2] += 1
    for c in range(2, len(start)):
        start[c] += start[c - 1]
    order = np.empty(n, np.int32)
    points = np.empty((2, n))
    for p in range(n):
        slot = start[cell[p] + 1]
        start[cell[p] + 1] += 1
        order[slot] = p
        points[0, slot] = positions[p, 0] - images[0, p] * lx - images[1, p] * tilt
        points[1, slot] = positions[p, 1] - images[1, p] * ly
    return CellList(start, order, points, cells, reach, edges, periodic, cutoff)


@kernel
def _find_inlier_range(values: np.ndarray) -> tuple[float, float]:
    """Return the range of `values` without far outliers, which go into the outermost cells."""
    center, max_deviation, low, high = values[0], np.inf, 0.0, 0.0
    for _ in range(8):
        count, total, squares, low, high = 0, 0.0, 0.0, np.inf, -np.inf
        for value in values:
            if abs(value - center) <= max_deviation:
                count, total = count + 1, total + (value - center)
                squares += (value - center) ** 2
                low, high = min(low, value), max(high, value)
        center += total / count
        max_deviation = 4 * math.sqrt(max(squares / count - (total / count) ** 2, 0.0))
        if not max_deviation or (center - max_deviation <= low and high <= center + max_deviation):
            break
    return low, high


@kernel
def find_pairs_in_rows(grid: CellList, rows: tuple[int, int], expected_count: int) -> Pairs:
    """Return the pairs whose first particle is in the range `rows` of the grid's rows."""
    slots = (grid.start[rows[0] * grid.cells[0]], grid.start[rows[1] * grid.cells[0]])
    max_pairs = max(MAX_PAIRS, MAX_PAIRS_PER_PARTICLE * len(grid.order))
    pairs, is_complete = _search_slots(grid, slots, expected_count, max_pairs)
    if not is_complete:
        raise InputError("Too many pairs of particles overlap. Check positions and diameters.")
    return pairs


@kernel
def _search_slots(
    grid: CellList, slots: tuple[int, int], expected_count: int, max_pairs: int
) -> tuple[Pairs, bool]:
    """Return the pairs that start in the range `slots`, and False if over `max_pairs`."""
    capacity = min(int(1.2 * expected_count) + 1024, max_pairs)
    while True:
        size = capacity + len(grid.order)  # one particle's candidates are written before the test
        i, j, vectors = np.empty(size, np.int32), np.empty(size, np.int32), np.empty((size, 2))
        count = _collect_pairs(grid, slots, i, j, vectors)
        if count >= 0 or capacity == max_pairs:
            end = max(count, 0)
            return Pairs(i[:end], j[:end], vectors[:end]), 0 <= count <= max_pairs
        capacity = min(2 * capacity, max_pairs)


@kernel
def _collect_pairs(
    grid: CellList, slots: tuple[int, int], i: np.ndarray, j: np.ndarray, vectors: np.ndarray
) -> int:
    """Fill `i`, `j` and `vectors` from the range `slots`; return the count, or -1 if full."""
    start, order, points, cells, reach, edges, periodic, cutoff = grid
    columns, rows = cells[0], cells[1]
    count = np.uint64(0)
    for row in range(rows):
        if max(start[row * columns], slots[0]) >= min(start[(row + 1) * columns], slots[1]):
            continue
        for unwrapped_row in range(row, row + reach[1] + 1):
            image_y, other_row = divmod(unwrapped_row, rows)
            if image_y and not periodic[1]:
                break
            for column in range(columns):
                first = max(start[row * columns + column], slots[0])
                last = min(start[row * columns + column + 1], slots[1])
                left = column if unwrapped_row == row else column - reach[0]
                right = column + reach[0]
                if not periodic[0]:
                    left, right = max(left, 0), min(right, columns - 1)
                # Cells in a row are contiguous, up to the periodic edge.
                while left <= right and first < last:
                    image_x, begin = (0, left) if 0 <= left < columns else divmod(left, columns)
                    end = min(columns, begin + right - left + 1)
                    low, high = start[other_row * columns + begin], start[other_row * columns + end]
                    for a in range(first, last):
                        if np.int64(count) + high - low > len(i):
                            return -1
                        x = points[0, a] - image_x * edges[0, 0] - image_y * edges[1, 0]
                        y = points[1, a] - image_y * edges[1, 1]
                        particle = order[a]
                        first_candidate = a + 1 if unwrapped_row == row and left == column else low
                        for b in range(np.uint64(first_candidate), np.uint64(high)):
                            dx, dy = points[0, b] - x, points[1, b] - y
                            # Always write and advance only on a hit: no branch to mispredict.
                            i[count], j[count] = particle, order[b]
                            vectors[count, 0], vectors[count, 1] = dx, dy
                            count += np.uint64(dx * dx + dy * dy < cutoff * cutoff)
                    left += end - begin
    return np.int64(count)  # type: ignore[return-value]


@kernel
def _make_neighbor_lists(
    n: int, i: np.ndarray, j: np.ndarray, vectors: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return the fields of `Neighbors` for `n` particles, with each pair in both directions."""
    start = np.zeros(n + 2, np.int64)
    for pair in range(len(i)):
        start[i[pair] + 2] += 1
        start[j[pair] + 2] += 1
    for p in range(2, n + 2):
        start[p] += start[p - 1]
    others = np.empty(2 * len(i), np.int32)
    bonds = np.empty((2 * len(i), 2))
    for pair in range(len(i)):
        for particle, other, sign in ((i[pair], j[pair], 1.0), (j[pair], i[pair], -1.0)):
            slot = start[particle + 1]
            start[particle + 1] += 1
            others[slot] = other
            bonds[slot, 0], bonds[slot, 1] = sign * vectors[pair, 0], sign * vectors[pair, 1]
    return start[:-1], others, bonds
