"""The integrators of the glass: their time step, scheme and strips under given conditions."""

import math
from typing import Literal, cast

import numpy as np

from glassexplore.settings.glass import GlassSettings
from glassexplore.simulate.glass.engine import (
    build_memory_scheme,
    make_euler_scheme,
    make_langevin_scheme,
)
from glassexplore.simulate.glass.schedule import TICK, Conditions, Schedule
from glassexplore.simulate.glass.steps import Scheme
from glassexplore.simulate.glass.strips import StripParameters

type IntegratorName = Literal["fast", "euler", "langevin"]

# Stored with each run. In version 1, "fast" was the integrator that is now named "langevin".
INTEGRATOR_VERSION = 2
EULER_STEP = 1e-4
# Mass allows long steps but slows rearrangements; docs/glass.md measures by how much.
MASS = 0.018
# Time between impulses from the potential's tail. Longer intervals resonate with the bonds and heat
# them.
_FAR_INTERVAL = 0.0205
# `fast` offsets that slowdown by moving a fraction of the friction into a memory kernel. The
# fraction is interpolated in effective temperature, and calibrated against Brownian dynamics.
_MEMORY_TIME = 0.1
_MEMORY_TEMPERATURES = 0.1, 0.25, 0.6
_MEMORY_FRACTIONS = 0.0, 0.55, 0.75
# Inertia adds about 0.002 f² MASS / τ to U/N. Up to this f² MASS / τ, that is left uncorrected.
_NEGLIGIBLE_ACTIVE_HEATING = 0.2
# Bonds are anharmonic: correcting for all of MASS leaves U/N 0.003 below that of "euler".
_ACTIVE_CORRECTION_MASS = 0.95 * MASS


def resolve_integrator(integrator: str, version: int) -> IntegratorName:
    """Return the current name of what a run of integrator `version` calls `integrator`."""
    return "langevin" if (integrator, version) == ("fast", 1) else cast(IntegratorName, integrator)


def select_time_step(integrator: str, conditions: Conditions) -> float:
    """Return a dt that divides a tick and is almost always stable (stiffness dt² / mass < 4).

    The largest bond stiffness that occurs grows with the effective temperature.
    """
    if integrator == "euler":
        return EULER_STEP
    stiffness = 2_200 + 14_000 * _compute_effective_temperature(conditions)
    return TICK / math.ceil(TICK / math.sqrt(4 * MASS / stiffness))


def round_to_step(integrator: str, schedule: Schedule, time: float) -> float:
    """Return the end of the step nearest to `time`, in a run that starts at 0."""
    dt = select_time_step(integrator, schedule.get_segment(time).tick_conditions)
    return round(round(time / dt) * dt, 9)


def build_scheme(integrator: str, dt: float, conditions: Conditions) -> Scheme:
    if integrator == "fast":
        return _build_fast_scheme(dt, conditions)
    temperature = conditions.temperature
    passive = (
        make_euler_scheme(dt, temperature)
        if integrator == "euler"
        else make_langevin_scheme(dt, temperature, MASS)
    )
    return add_propulsion(passive, dt, conditions)


def select_strip_parameters(integrator: str, dt: float, conditions: Conditions) -> StripParameters:
    if integrator == "euler":
        return StripParameters(skin=0.35 + 0.3 * conditions.temperature)
    return StripParameters(
        skin=min(0.6 + conditions.temperature, 1.1), far_interval=int(_FAR_INTERVAL / dt)
    )


def add_propulsion(scheme: Scheme, dt: float, activity: GlassSettings | Conditions) -> Scheme:
    """Return `scheme` with the self-propulsion of `activity`."""
    angular_noise = math.sqrt(2 * dt / activity.persistence_time) / (2 * math.pi)
    return scheme._replace(active_force=activity.active_force, angular_noise=angular_noise)


def _compute_effective_temperature(conditions: Conditions) -> float:
    """Return the temperature of a passive glass whose collisions are equally hard."""
    force = conditions.active_force
    return conditions.temperature + 0.1 * force**2 / (1 + force)


def _build_fast_scheme(dt: float, conditions: Conditions) -> Scheme:
    """Build the Langevin scheme, with corrections for inertia if `conditions` need them."""
    temperature, force, persistence_time = conditions
    effective_temperature = _compute_effective_temperature(conditions)
    fraction = float(np.interp(effective_temperature, _MEMORY_TEMPERATURES, _MEMORY_FRACTIONS))
    if fraction or force**2 * MASS / persistence_time > _NEGLIGIBLE_ACTIVE_HEATING:
        conditions = _correct_activity(conditions, fraction)
    if not fraction:
        return add_propulsion(make_langevin_scheme(dt, temperature, MASS), dt, conditions)
    passive = build_memory_scheme(dt, temperature, MASS, fraction, _MEMORY_TIME)
    # `_correct_activity` assumes that self-propulsion passes through the same filter as the noise.
    active_noise = conditions.active_force * math.sqrt(dt / (2 * temperature))
    return add_propulsion(passive, dt, conditions)._replace(
        active_force=0.0, active_noise=active_noise
    )


def _correct_activity(conditions: Conditions, fraction: float) -> Conditions:
    """The f and τ with which a particle with inertia matches a Brownian one under `conditions`.

    In a harmonic well of stiffness k, activity adds the variance f² τ / 2 (1/k − 1/(k + K(1/τ))),
    where K(s) = s (MASS s + friction(s)), and K(s) = s for Brownian motion. So the rate s with
    K(s) = 1/τ, at the same f² τ, gives the Brownian variance for every k, and the same diffusivity.
    """
    temperature, force, persistence_time = conditions
    cubic = [
        _ACTIVE_CORRECTION_MASS * _MEMORY_TIME,
        _ACTIVE_CORRECTION_MASS + (1 - fraction) * _MEMORY_TIME,
        1 - _MEMORY_TIME / persistence_time,
        -1 / persistence_time,
    ]
    rate = float(np.roots(cubic).real.max())  # the only root with a positive real part
    return Conditions(temperature, force * math.sqrt(persistence_time * rate), 1 / rate)
