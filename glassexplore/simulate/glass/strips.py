"""The glass's neighbor search structure, which needs no gather instructions.

Particles are sorted into horizontal strips of equal count, each ordered by x and padded at both
ends with periodic ghosts. The neighbours of a block of WIDTH consecutive particles then lie in a
few windows: runs of consecutive offsets into its own strip and those above it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from glassexplore.mechanics.kob_andersen import CUTOFF, SIGMA
from glassexplore.simulate.lanes.operations import count_less, load, select_less
from glassexplore.simulate.lanes.vector import WIDTH
from glassexplore.support.jit import kernel

NEAR, FAR = 0, 1  # the two tiers of windows

_UNUSED_LANE_SHIFT = 1e3  # added to y in unused lanes, to put them out of range of every particle
# A far pair must approach by this fraction of the skin to reach the repulsive core.
_APPROACH_FRACTION = 0.7
_CORE_RADIUS = 1.1  # in units of the pair's sigma


class StripParameters(NamedTuple):
    """The strips hold every interacting pair until some particle has moved by `skin` / 2.

    If `far_interval` > 1, offsets with only the weak tail of the potential form a separate tier.
    Its forces are multiplied by `far_interval` and applied once in that many steps.
    """

    skin: float = 0.6
    far_interval: int = 1


class Strips(NamedTuple):
    """Arrays are per slot (with ghosts), per lane (without), per block or per window."""

    pad: int  # ghost slots at the start of a strip, and at least as many at its end
    stride: int  # slots per strip
    counts: np.ndarray  # per strip: its particles
    x: np.ndarray  # per slot, from the centre of the box
    y: np.ndarray
    species: np.ndarray  # per slot: 0.0 for A, 1.0 for B
    ids: np.ndarray  # per lane; N in unused lanes
    lane_shifts: np.ndarray  # per lane: 0, or _AWAY in unused lanes
    slots: np.ndarray  # per block: its first slot
    ghosts: np.ndarray  # per strip: how many ghosts its windows reach, left and right
    window_start: np.ndarray  # per tier and block, plus one
    windows: np.ndarray  # per tier and window: first slot, end slot, periodic image in y


@kernel
def allocate_aligned(size: int) -> np.ndarray:
    """Return `size` float32 zeros that start on a cache line."""
    buffer = np.zeros(size + WIDTH, np.float32)
    skip = -(np.int64(buffer.ctypes.data) // 4) % WIDTH
    return buffer[skip : skip + size]


@kernel
def build_strips(
    positions: np.ndarray,
    species: np.ndarray,
    lengths: np.ndarray,
    strip_parameters: StripParameters,
) -> Strips:
    """Sort the particles into strips, and double the ghost padding until the windows fit."""
    n = len(positions)
    wrapped = np.empty((2, n), np.float32)
    for axis in range(2):
        length = lengths[axis]
        for p in range(n):
            wrapped[axis, p] = positions[p, axis] - length * (
                np.floor(positions[p, axis] / length) + 0.5
            )
    # Two strips should just span the range, and their counts should just fill whole blocks.
    ideal_count = n * 0.53 * (CUTOFF + strip_parameters.skin) / lengths[1]
    # At least two blocks, so that a strip is longer than a vector of its ghosts.
    blocks = max(2, int(ideal_count / WIDTH + 0.7))
    order, counts = _sort_into_strips(wrapped, lengths, math.ceil(n / (blocks * WIDTH)))
    pad = 2 * WIDTH
    while True:
        strips = _fill_strips(wrapped, species, lengths, order, counts, blocks, pad)
        if _find_windows(strips, lengths[1], strip_parameters):
            return strips
        pad *= 2


@kernel
def _sort_approximately(values: np.ndarray, length: float) -> np.ndarray:
    """Return indices that approximately sort `values`, which lie within `length` / 2 of zero."""
    n = len(values)
    bins = np.empty(n, np.uint32)
    for p in range(n):
        bins[p] = min(max(int((values[p] / length + 0.5) * n), 0), n - 1)
    start = np.zeros(n + 1, np.uint32)
    for p in range(n):
        start[bins[p] + np.uint32(1)] += 1
    total = np.uint32(0)
    for b in range(n):
        total += start[b]
        start[b] = total
    order = np.empty(n, np.uint32)
    for p in range(n):
        order[start[bins[p]]] = p
        start[bins[p]] += 1
    return order


@kernel
def _sort_into_strips(
    wrapped: np.ndarray, lengths: np.ndarray, n_strips: int
) -> tuple[np.ndarray, np.ndarray]:
    x, n = wrapped[0], wrapped.shape[1]
    start = np.arange(n_strips + 1) * n // n_strips
    y_order = _sort_approximately(wrapped[1], lengths[1])
    strip_of = np.empty(n, np.uint32)
    for strip in range(n_strips):
        for rank in range(start[strip], start[strip + 1]):
            strip_of[y_order[rank]] = strip
    order = np.empty(n, np.uint32)
    end = start.copy()
    for p in _sort_approximately(x, lengths[0]):
        strip = strip_of[p]
        index = end[strip]
        end[strip] += 1
        while index > start[strip] and x[order[index - 1]] > x[p]:
            order[index] = order[index - 1]
            index -= 1
        order[index] = p
    return order, start[1:] - start[:-1]


@kernel
def _fill_strips(
    wrapped: np.ndarray,
    species: np.ndarray,
    lengths: np.ndarray,
    order: np.ndarray,
    counts: np.ndarray,
    blocks: int,
    pad: int,
) -> Strips:
    n_strips, lanes = len(counts), blocks * WIDTH
    stride = lanes + 2 * pad
    size = n_strips * stride
    x, y, slot_species = allocate_aligned(size), allocate_aligned(size), allocate_aligned(size)
    ids = np.full(n_strips * lanes, len(order), np.uint32)
    lane_shifts = allocate_aligned(n_strips * lanes)
    slots = np.empty(n_strips * blocks, np.int64)
    first_index = 0
    for strip in range(n_strips):
        count, base = counts[strip], strip * stride + pad
        for k in range(count):
            p, slot = order[np.uint64(first_index + k)], np.uint64(base + k)
            x[slot], y[slot], slot_species[slot] = wrapped[0, p], wrapped[1, p], species[p]
            ids[np.uint64(strip * lanes + k)] = p
        first_index += count
        lane_shifts[strip * lanes + count : (strip + 1) * lanes] = _UNUSED_LANE_SHIFT
        for block in range(blocks):
            slots[strip * blocks + block] = base + block * WIDTH
        for values, period in ((x, lengths[0]), (y, 0.0), (slot_species, 0.0)):
            _copy_ghosts(values, base, count, pad, lanes + pad - count, np.float32(period))
    ghosts = np.zeros((n_strips, 2), np.int64)
    window_start = np.zeros((2, len(slots) + 1), np.uint32)
    windows = np.empty((2, len(slots) * pad // 4, 3), np.uint32)
    return Strips(
        pad,
        stride,
        counts,
        x,
        y,
        slot_species,
        ids,
        lane_shifts,
        slots,
        ghosts,
        window_start,
        windows,
    )


@kernel
def _copy_ghosts(
    values: np.ndarray, base: int, count: int, left: int, right: int, period: np.float32
) -> None:
    """Repeat values[base : base + count] over `left` slots before it and `right` after it."""
    for slot in range(base + count, base + count + right):
        values[np.uint64(slot)] = values[np.uint64(slot - count)] + period
    for slot in range(base - 1, base - 1 - left, -1):
        values[np.uint64(slot)] = values[np.uint64(slot + count)] - period


@kernel
def _find_windows(strips: Strips, height: float, strip_parameters: StripParameters) -> bool:
    """Fill in the windows of `strips`. Returns False if they exceed the padding."""
    x, y, species, counts = strips.x, strips.y, strips.species, strips.counts
    pad, stride, lane_shifts, ghosts = strips.pad, strips.stride, strips.lane_shifts, strips.ghosts
    windows, window_start = strips.windows, strips.window_start
    n_strips = len(counts)
    blocks = len(strips.slots) // n_strips
    far_range = CUTOFF * SIGMA + strip_parameters.skin
    near_range = (
        _CORE_RADIUS * SIGMA + _APPROACH_FRACTION * strip_parameters.skin
        if strip_parameters.far_interval > 1
        else far_range
    )
    far_squared, near_squared, max_range = (
        far_range * far_range,
        near_range * near_range,
        far_range.max(),
    )
    # The lowest y in each strip or any above it, less the error of the approximate sort.
    min_y = np.empty(n_strips)
    for strip in range(n_strips):
        min_y[strip] = y[strip * stride + pad : strip * stride + pad + counts[strip]].min()
    min_y -= 2 * height / counts.sum()
    n_near = n_far = 0
    for block in range(n_strips * blocks):
        strip, slot = block // blocks, strips.slots[block]
        xi, yi = load(x, slot), load(y, slot) - load(lane_shifts, block * WIDTH)
        far_a, far_b = select_by_partner(load(species, slot), far_squared)
        near_a, near_b = select_by_partner(load(species, slot), near_squared)
        image, other = 0, strip
        while count_less(min_y[other] + image * height - max_range, yi):
            is_same_strip = other == strip and image == 0
            min_slot, max_slot = other * stride, (other + 1) * stride - WIDTH - 1
            j = slot + 1 if is_same_strip else slot + (other - strip) * stride
            while not is_same_strip and count_less(xi - max_range, load(x, j)):
                j -= 1
                if j < min_slot:
                    return False
            begin = near_begin = max_slot
            end = near_end = min_slot
            image_y = yi - image * height
            while True:
                dx, dy, is_b = load(x, j) - xi, load(y, j) - image_y, load(species, j)
                if not count_less(dx, max_range):
                    break
                r2 = dx * dx + dy * dy
                hit = count_less(r2, select_less(is_b, 0.5, far_a, far_b))
                begin, end = min(begin, j if hit else max_slot), j + 1 if hit else end
                hit = count_less(r2, select_less(is_b, 0.5, near_a, near_b))
                near_begin, near_end = (
                    min(near_begin, j if hit else max_slot),
                    j + 1 if hit else near_end,
                )
                j += 1
                if j > max_slot:
                    return False
            if max(n_near, n_far) + 3 > windows.shape[1]:
                return False
            if near_begin >= near_end:
                near_begin = near_end = end
            n_near = _append_window(windows, NEAR, n_near, near_begin, near_end, image)
            n_far = _append_window(windows, FAR, n_far, begin, near_begin, image)
            n_far = _append_window(windows, FAR, n_far, near_end, end, image)
            if begin < end:
                ghosts[other, 0] = max(ghosts[other, 0], min_slot + pad - begin)
                ghosts[other, 1] = max(
                    ghosts[other, 1], end + WIDTH - min_slot - pad - counts[other]
                )
            image, other = (image + 1, 0) if other + 1 == n_strips else (image, other + 1)
        window_start[NEAR, block + 1], window_start[FAR, block + 1] = n_near, n_far
    return True


@kernel
def _append_window(
    windows: np.ndarray, tier: int, count: int, begin: int, end: int, image: int
) -> int:
    """Write a window at index `count` of `tier`. Returns the new count, unchanged if empty."""
    windows[tier, count, 0], windows[tier, count, 1], windows[tier, count, 2] = begin, end, image
    return count + (begin < end)


@kernel
def select_by_partner(is_b: Any, table: np.ndarray) -> tuple[Any, Any]:
    """Return Lanes of the (2, 2) pair `table`, for an A partner and for a B partner."""
    with_a = select_less(is_b, 0.5, table[0, 0], table[1, 0])
    return with_a, select_less(is_b, 0.5, table[0, 1], table[1, 1])
