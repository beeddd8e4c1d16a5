"""A Kob-Andersen configuration that can be stepped, and the schemes that step it."""

import math
from typing import Any

import numpy as np

from glassexplore.particles import Frame
from glassexplore.simulate.glass.steps import (
    Particles,
    Scheme,
    apply_motion,
    run_steps,
    sort_particles,
)
from glassexplore.simulate.glass.strips import StripParameters
from glassexplore.support.errors import Diverged


def make_euler_scheme(dt: float, temperature: float) -> Scheme:
    """Euler-Maruyama for dx = F dt + √(2 T dt) ξ."""
    return Scheme(mobility=dt, kick=math.sqrt(2 * temperature * dt))


def make_langevin_scheme(dt: float, temperature: float, mass: float) -> Scheme:
    """Grønbech-Jensen and Farago's scheme, in positions only, with friction 1.

    At mass = dt / 2 no inertia is left: that is Leimkuhler and Matthews's Brownian scheme.
    """
    damping = dt / (2 * mass)
    kick = math.sqrt(2 * temperature * dt) * damping / (1 + damping)
    inertia = (1 - damping) / (1 + damping)
    return Scheme(
        mobility=dt**2 / mass / (1 + damping), kick=kick, inertia=inertia, carry_kick=kick
    )


def build_memory_scheme(
    dt: float, temperature: float, mass: float, fraction: float, memory_time: float
) -> Scheme:
    """Extend `make_langevin_scheme` with an exponential memory kernel for a `fraction` of friction.

    At a rate s the friction is 1 − fraction + fraction / (1 + s memory_time), so slow motion has
    the effective mass (mass − fraction memory_time). The noise passes through the spectral factor
    of that friction. Both filters are discretized by the trapezoidal rule, which keeps the
    stability limit of `make_langevin_scheme` and its exact sampling of harmonic wells.
    """
    weight = dt / (2 * memory_time + dt)  # of the present step in the low-pass filter
    noise_fraction = 1 - math.sqrt(1 - fraction)
    damping = (1 - fraction * (1 - weight)) * dt / (2 * mass)
    gain = dt / (2 * mass) / (1 + damping)  # displacement per impulse
    noise = math.sqrt(2 * temperature * dt)
    kick = gain * noise * (1 - noise_fraction * (1 - weight))
    memory_gain = gain * 2 * weight * (1 - weight)
    return Scheme(
        mobility=2 * dt * gain,
        kick=kick,
        inertia=(1 - damping) / (1 + damping),
        carry_kick=kick,
        memory_decay=1 - 2 * weight,
        memory_drag=memory_gain * fraction,
        memory_kick=memory_gain * noise_fraction * noise,
    )


class Engine:
    """Steps `frame` with noise that depends only on `seed`, the particle and the step number."""

    def __init__(
        self,
        frame: Frame,
        seed: int = 0,
        strip_parameters: StripParameters = StripParameters(),  # noqa: B008
        carry: np.ndarray | None = None,
        heading: np.ndarray | None = None,
        memory: np.ndarray | None = None,
    ) -> None:
        n = len(frame)
        self._template, self._seed, self._strip_parameters = (
            frame,
            np.uint64(seed),
            strip_parameters,
        )
        self._load(
            Particles(
                frame.positions.copy(),
                np.array(np.zeros((n, 2)) if carry is None else carry, np.float32),
                np.array(np.zeros(n) if heading is None else heading, np.float32),
                np.array(np.zeros((n, 2)) if memory is None else memory, np.float32),
                frame.species.astype(np.float32),
                np.array(frame.box.lengths),
            )
        )

    def step(self, scheme: Scheme, first_step: int, count: int) -> None:
        """Take `count` steps. If a rare hard collision makes them diverge, retry with substeps."""
        if count and not self._try_steps(scheme, first_step, count):
            self.step_with_substeps(scheme, first_step, count)

    def step_with_substeps(self, scheme: Scheme, first_step: int, count: int) -> None:
        """Cover the time of `count` steps with a quarter of the step, mass and memory time."""
        substep_scheme = scheme._replace(
            mobility=scheme.mobility / 4,
            kick=scheme.kick / 2,
            carry_kick=scheme.carry_kick / 2,
            angular_noise=scheme.angular_noise / 2,
            memory_kick=scheme.memory_kick / 2,
            active_noise=scheme.active_noise / 2,
        )
        self._scale_carry(0.5)
        try:
            # Negative step numbers keep this noise apart from that of ordinary steps.
            is_stable = self._try_steps(substep_scheme, 4 * first_step - 2**60, 4 * count)
        finally:
            self._scale_carry(2.0)
        if not is_stable:
            raise Diverged("The glass diverged: particles overlap, or the time step is too long.")

    def get_particles(self) -> Particles:
        """Return a copy of the current state, in particle order."""
        particles = Particles(*(array.copy() for array in self._particles))
        apply_motion(particles, *self._layout)
        return particles

    def get_frame(self, time: float = 0.0, **changes: Any) -> Frame:
        return self._template.replace(
            positions=self.get_particles().positions, time=time, **changes
        )

    def set_strip_parameters(self, strip_parameters: StripParameters) -> None:
        particles, self._strip_parameters = self.get_particles(), strip_parameters
        self._load(particles)

    def branch(self, *key: int) -> None:
        """Switch to a seed that is derived from the current seed and `key`."""
        sequence = np.random.SeedSequence(int(self._seed), spawn_key=key)
        self._seed = sequence.generate_state(1, np.uint64)[0]

    def _load(self, particles: Particles) -> None:
        self._particles, self._layout = particles, sort_particles(particles, self._strip_parameters)

    def _try_steps(self, scheme: Scheme, first_step: int, count: int) -> bool:
        """Take `count` steps. If they diverge, restore the previous state and return False."""
        before = self.get_particles()
        scheme = Scheme(*map(float, scheme))
        strips, motion, is_stable = run_steps(
            self._particles,
            *self._layout,
            scheme,
            self._strip_parameters,
            self._seed,
            first_step,
            count,
        )
        self._layout = strips, motion
        if not is_stable:
            self._load(before)
        return bool(is_stable)

    def _scale_carry(self, factor: float) -> None:
        motion = self._layout[1]
        for row in (motion.carry_x, motion.carry_y, motion.memory_x, motion.memory_y):
            row[:] *= factor
