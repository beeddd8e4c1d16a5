"""Kob-Andersen forces on particles laid out in strips."""

import numpy as np

from glassexplore.mechanics.kob_andersen import CUTOFF, EPSILON, SIGMA
from glassexplore.simulate.glass.strips import FAR, NEAR, Strips, select_by_partner
from glassexplore.simulate.lanes.operations import (
    broadcast,
    get_first_lane,
    load,
    select_less,
    shift_in,
    store,
)
from glassexplore.simulate.lanes.vector import WIDTH
from glassexplore.support.jit import kernel

# With s = σ²/r², the force on j from i is STRENGTH s⁴ (s³ − ½) times the vector from i to j.
_SIGMA2 = (SIGMA**2).astype(np.float32)
_STRENGTH = (48 * EPSILON / SIGMA**2).astype(np.float32)


@kernel
def add_forces(
    strips: Strips, lengths: np.ndarray, far_weight: int, fx: np.ndarray, fy: np.ndarray
) -> None:
    """Add each particle's force to its slot of fx and fy, whose ghost slots stay zero."""
    x, y, counts, ghosts = strips.x, strips.y, strips.counts, strips.ghosts
    width, height = np.float32(lengths[0]), np.float32(lengths[1])
    for strip in range(len(counts)):
        count, base = counts[strip], strip * strips.stride + strips.pad
        for slot in range(base + count, base + count + ghosts[strip, 1], WIDTH):
            slot = min(slot, base - strips.pad + strips.stride - WIDTH)
            store(x, slot, load(x, slot - count) + width)
            store(y, slot, load(y, slot - count))
        for slot in range(base - WIDTH, base - WIDTH - ghosts[strip, 0], -WIDTH):
            store(x, slot, load(x, slot + count) - width)
            store(y, slot, load(y, slot + count))
    for tier, weight in ((NEAR, 1), (FAR, far_weight)):
        if weight:
            _add_tier_forces(strips, tier, weight, height, fx, fy)
    for strip in range(len(counts)):
        count, base = counts[strip], strip * strips.stride + strips.pad
        for vector in range((ghosts[strip, 1] - 1) // WIDTH, -1, -1):
            slot = min(base + count + vector * WIDTH, base - strips.pad + strips.stride - WIDTH)
            _fold_ghost_forces(fx, slot, slot - count)
            _fold_ghost_forces(fy, slot, slot - count)
        for vector in range((ghosts[strip, 0] - 1) // WIDTH, -1, -1):
            slot = base - (vector + 1) * WIDTH
            _fold_ghost_forces(fx, slot, slot + count)
            _fold_ghost_forces(fy, slot, slot + count)


@kernel
def _add_tier_forces(
    strips: Strips, tier: int, weight: int, height: np.float32, fx: np.ndarray, fy: np.ndarray
) -> None:
    x, y, species, lane_shifts, slots = (
        strips.x,
        strips.y,
        strips.species,
        strips.lane_shifts,
        strips.slots,
    )
    window_start, windows = strips.window_start[tier], strips.windows[tier]
    for block in range(len(slots)):
        slot = slots[block]
        xi, yi, is_b = (
            load(x, slot),
            load(y, slot) - load(lane_shifts, block * WIDTH),
            load(species, slot),
        )
        sigma2_a, sigma2_b = select_by_partner(is_b, _SIGMA2)
        strength_a, strength_b = select_by_partner(is_b, _STRENGTH)
        strength_a, strength_b = weight * strength_a, weight * strength_b
        block_fx, block_fy = broadcast(0.0), broadcast(0.0)
        for window in range(window_start[block], window_start[block + 1]):
            begin, end = np.uint64(windows[window, 0]), np.uint64(windows[window, 1])
            image_y = yi - np.float32(windows[window, 2]) * height
            # The partners' forces slide through a register, one slot in and one out per offset:
            # overlapping stores to memory would stall.
            partner_fx, partner_fy = load(fx, begin), load(fy, begin)
            for j in range(begin, end):
                dx, dy, partner_is_b = load(x, j) - xi, load(y, j) - image_y, load(species, j)
                s = select_less(partner_is_b, 0.5, sigma2_a, sigma2_b) / (dx * dx + dy * dy)
                s2 = s * s
                strength = select_less(partner_is_b, 0.5, strength_a, strength_b)
                force = (strength * s2) * (s2 * (s2 * s - 0.5))
                force = select_less(1 / CUTOFF**2, s, force, 0.0)
                pair_fx, pair_fy = force * dx, force * dy
                block_fx, block_fy = block_fx - pair_fx, block_fy - pair_fy
                partner_fx, partner_fy = partner_fx + pair_fx, partner_fy + pair_fy
                fx[j], fy[j] = get_first_lane(partner_fx), get_first_lane(partner_fy)
                partner_fx = shift_in(partner_fx, fx[j + np.uint64(WIDTH)])
                partner_fy = shift_in(partner_fy, fy[j + np.uint64(WIDTH)])
            store(fx, end, partner_fx)
            store(fy, end, partner_fy)
        store(fx, slot, load(fx, slot) + block_fx)
        store(fy, slot, load(fy, slot) + block_fy)


@kernel
def _fold_ghost_forces(forces: np.ndarray, ghosts: int, originals: int) -> None:
    """Add the forces on the WIDTH ghosts from slot `ghosts` to those from slot `originals`."""
    store(forces, originals, load(forces, originals) + load(forces, ghosts))
    store(forces, ghosts, broadcast(0.0))
