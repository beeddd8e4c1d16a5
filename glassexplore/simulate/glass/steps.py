"""The stepping kernel of the glass, which serves every integrator and the minimiser."""

from typing import NamedTuple

import numpy as np

from glassexplore.simulate.glass.forces import add_forces
from glassexplore.simulate.glass.noise import compute_cos_sin, fill_gaussian
from glassexplore.simulate.glass.strips import (
    StripParameters,
    Strips,
    allocate_aligned,
    build_strips,
)
from glassexplore.simulate.lanes.operations import (
    broadcast,
    count_less,
    load,
    maximum,
    minimum,
    select_less,
    store,
)
from glassexplore.simulate.lanes.vector import WIDTH
from glassexplore.support.jit import kernel


class Scheme(NamedTuple):
    """The coefficients of one step, in which ξ is standard normal noise.

    First move = carry + mobility F + kick ξ, then carry = inertia move + carry_kick ξ. The memory,
    which is 0 in most schemes, is added to both sums, and is then updated to
    memory_decay memory − memory_drag move + memory_kick ξ.
    """

    mobility: float
    kick: float = 0.0
    inertia: float = 0.0
    carry_kick: float = 0.0
    active_force: float = 0.0
    angular_noise: float = 0.0  # standard deviation of the rotation in one step, in turns
    max_force: float = np.inf  # per component
    memory_decay: float = 0.0
    memory_drag: float = 0.0
    memory_kick: float = 0.0
    active_noise: float = 0.0  # self-propulsion that is added to ξ instead of F


class Particles(NamedTuple):
    """The state in particle order, as of the last sorting into strips."""

    positions: np.ndarray  # (N, 2) float64, unwrapped
    carry: np.ndarray  # (N, 2) float32
    heading: np.ndarray  # (N,) float32, in turns
    memory: np.ndarray  # (N, 2) float32
    species: np.ndarray  # (N,) float32
    lengths: np.ndarray  # (2,) of the box


class Motion(NamedTuple):
    """The state per lane of the strips. Displacements are small enough for float32."""

    start_x: np.ndarray
    start_y: np.ndarray
    displacement_x: np.ndarray
    displacement_y: np.ndarray
    carry_x: np.ndarray
    carry_y: np.ndarray
    heading: np.ndarray
    memory_x: np.ndarray
    memory_y: np.ndarray


@kernel
def sort_particles(
    particles: Particles, strip_parameters: StripParameters
) -> tuple[Strips, Motion]:
    strips = build_strips(
        particles.positions, particles.species, particles.lengths, strip_parameters
    )
    size = len(strips.ids)
    rows = allocate_aligned(9 * size).reshape(9, size)
    motion = Motion(rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7], rows[8])
    for block in range(len(strips.slots)):
        store(motion.start_x, block * WIDTH, load(strips.x, strips.slots[block]))
        store(motion.start_y, block * WIDTH, load(strips.y, strips.slots[block]))
    carry, heading, memory = particles.carry, particles.heading, particles.memory
    for lane, particle in enumerate(strips.ids):
        if particle < len(heading):
            rows[4, lane], rows[5, lane], rows[6, lane] = (
                carry[particle, 0],
                carry[particle, 1],
                heading[particle],
            )
            rows[7, lane], rows[8, lane] = memory[particle, 0], memory[particle, 1]
    return strips, motion


@kernel
def apply_motion(particles: Particles, strips: Strips, motion: Motion) -> None:
    """Add the displacements in `motion` to `particles`, and copy its other arrays, in place."""
    positions, carry, heading, memory = particles[:4]
    _, _, displacement_x, displacement_y, carry_x, carry_y, lane_heading, memory_x, memory_y = (
        motion
    )
    for lane, particle in enumerate(strips.ids):
        if particle < len(heading):
            positions[particle, 0] += displacement_x[lane]
            positions[particle, 1] += displacement_y[lane]
            carry[particle, 0], carry[particle, 1], heading[particle] = (
                carry_x[lane],
                carry_y[lane],
                lane_heading[lane],
            )
            memory[particle, 0], memory[particle, 1] = memory_x[lane], memory_y[lane]


@kernel
def run_steps(
    particles: Particles,
    strips: Strips,
    motion: Motion,
    scheme: Scheme,
    strip_parameters: StripParameters,
    seed: np.uint64,
    first_step: int,
    count: int,
) -> tuple[Strips, Motion, bool]:
    """Take `count` steps. Returns the new strips and motion, and False if the run diverged."""
    size, (skin, far_interval) = len(strips.ids), strip_parameters
    # Thermal x and y, then the active direction.
    noise = allocate_aligned(4 * size).reshape(4, size)
    fx, fy = allocate_aligned(len(strips.x)), allocate_aligned(len(strips.x))
    for step in range(first_step, first_step + count):
        far_weight = far_interval if far_interval > 1 and step % far_interval == 0 else 0
        add_forces(strips, particles.lengths, far_weight, fx, fy)
        if scheme.kick:
            fill_gaussian(seed, 2 * step, strips.ids, noise[0], noise[1])
        if scheme.active_force or scheme.active_noise:
            fill_gaussian(seed, 2 * step + 1, strips.ids, noise[2], noise[3])
            _rotate_headings(motion.heading, scheme.angular_noise, noise[2], noise[3])
            _add_propulsion(strips, scheme, noise[2], noise[0], fx)
            _add_propulsion(strips, scheme, noise[3], noise[1], fy)
        squared_displacement = _move_particles(strips, motion, scheme, noise[0], noise[1], fx, fy)
        if count_less(squared_displacement, (skin / 2) ** 2) < WIDTH:
            # A whole diameter in one step.
            if count_less(squared_displacement, (skin / 2 + 1) ** 2) < WIDTH:
                return strips, motion, False
            apply_motion(particles, strips, motion)
            strips, motion = sort_particles(particles, strip_parameters)
            if len(fx) != len(strips.x):
                fx, fy = allocate_aligned(len(strips.x)), allocate_aligned(len(strips.x))
    return strips, motion, True


@kernel
def _rotate_headings(
    heading: np.ndarray, angular_noise: float, cosine: np.ndarray, sine: np.ndarray
) -> None:
    """Rotate by the Gaussian noise in `cosine`, then store the new directions in both arrays."""
    deviation = np.float32(angular_noise)
    for lane in range(len(heading)):
        turns = heading[lane] + deviation * cosine[lane]
        heading[lane] = turns = turns - np.floor(turns + np.float32(0.5))
        cosine[lane], sine[lane] = compute_cos_sin(turns)


@kernel
def _add_propulsion(
    strips: Strips, scheme: Scheme, component: np.ndarray, noise: np.ndarray, forces: np.ndarray
) -> None:
    """Add one `component` of the active directions to `noise` or to `forces`."""
    for block, slot in enumerate(strips.slots):
        lane = block * WIDTH
        if scheme.active_noise:
            store(noise, lane, load(noise, lane) + scheme.active_noise * load(component, lane))
        else:
            store(forces, slot, load(forces, slot) + scheme.active_force * load(component, lane))


@kernel
def _move_particles(
    strips: Strips,
    motion: Motion,
    scheme: Scheme,
    noise_x: np.ndarray,
    noise_y: np.ndarray,
    fx: np.ndarray,
    fy: np.ndarray,
) -> object:
    """Take one step, zero the forces, and return Lanes of the maximum squared displacement."""
    slots, lane_shifts, x, y = strips.slots, strips.lane_shifts, strips.x, strips.y
    start_x, start_y, displacement_x, displacement_y, carry_x, carry_y, _, memory_x, memory_y = (
        motion
    )
    max_squared = broadcast(0.0)
    for block in range(len(slots)):
        slot, lane = slots[block], block * WIDTH
        dx = _move_block(
            scheme, slot, lane, x, start_x, displacement_x, carry_x, memory_x, noise_x, fx
        )
        dy = _move_block(
            scheme, slot, lane, y, start_y, displacement_y, carry_y, memory_y, noise_y, fy
        )
        squared_displacement = select_less(load(lane_shifts, lane), 1.0, dx * dx + dy * dy, 0.0)
        # NaN must count as a divergence.
        squared_displacement = select_less(
            squared_displacement, np.inf, squared_displacement, np.inf
        )
        max_squared = maximum(squared_displacement, max_squared)
    return max_squared


@kernel
def _move_block(
    scheme: Scheme,
    slot: int,
    lane: int,
    position: np.ndarray,
    start: np.ndarray,
    displacement: np.ndarray,
    carry: np.ndarray,
    memory: np.ndarray,
    noise: np.ndarray,
    forces: np.ndarray,
) -> object:
    """Step one coordinate of one block, and return its displacements since the last sort."""
    force, xi, limit = load(forces, slot), load(noise, lane), scheme.max_force
    force = minimum(limit, maximum(-limit, force))
    move = load(carry, lane) + scheme.mobility * force + scheme.kick * xi
    # Schemes without memory add zeros: a branch here would make every step 50% slower.
    delayed = load(memory, lane)
    move = move + delayed
    total = load(displacement, lane) + move
    store(carry, lane, scheme.inertia * move + scheme.carry_kick * xi + delayed)
    impulse = scheme.memory_kick * xi - scheme.memory_drag * move
    store(memory, lane, scheme.memory_decay * delayed + impulse)
    store(displacement, lane, total)
    store(position, slot, load(start, lane) + total)
    store(forces, slot, broadcast(0.0))
    return total
