"""The equilibrated T = 1 liquid from which every quench starts."""

import math

import numpy as np

from glassexplore.mechanics.kob_andersen import DENSITY, LIQUID_TEMPERATURE, make_mixture_frame
from glassexplore.particles import Frame
from glassexplore.simulate.glass.engine import Engine, make_langevin_scheme
from glassexplore.simulate.glass.initialization import GlassState
from glassexplore.simulate.glass.steps import Scheme
from glassexplore.simulate.glass.strips import StripParameters
from glassexplore.simulate.simulator import split_steps
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.storage import get_resource_path, load_dataset

SHIPPED_SIZES = (1_000, 10_000)
SHIPPED_SEEDS = (0, 1, 2)

_SHORT_STEP_SCHEME = make_langevin_scheme(2e-3, LIQUID_TEMPERATURE, mass=0.03)
# Equilibrium does not depend on the mass, and mass 1 mixes the species in the fewest steps:
# the energy relaxes in about 10,000 of them. Short steps then remove the bias of the long ones.
_STAGES = [
    (Scheme(mobility=1e-4, max_force=100), 100),
    (_SHORT_STEP_SCHEME, 1_000),
    (make_langevin_scheme(0.016, LIQUID_TEMPERATURE, mass=1.0), 55_000),
    (_SHORT_STEP_SCHEME, 2_000),
]
EQUILIBRATION_STEPS = sum(steps for _, steps in _STAGES)


def get_liquid(n: int, seed: int, progress: Progress = ignore_progress) -> Frame:
    """Return an independent liquid for each `seed`: loaded if it is shipped, else equilibrated."""
    if n in SHIPPED_SIZES and seed in SHIPPED_SEEDS:
        stored = load_dataset(get_resource_path("data", "glass", f"liquids_n{n}.nc"), "liquids")
        return make_mixture_frame(stored.positions.sel(seed=seed).values)
    return simulate_liquid(n, seed, progress)


def simulate_liquid(n: int, seed: int, progress: Progress = ignore_progress) -> Frame:
    """Melt a square lattice of shuffled species."""
    return wrap_liquid(advance_liquid(n, seed, None, EQUILIBRATION_STEPS, progress))


def advance_liquid(
    n: int,
    seed: int,
    state: GlassState | None,
    max_steps: int,
    progress: Progress = ignore_progress,
) -> GlassState:
    """Take up to `max_steps` of the `EQUILIBRATION_STEPS`, from `state` or from the lattice."""
    rng = np.random.default_rng([seed, n])
    side = math.ceil(math.sqrt(n))
    sites = np.column_stack(np.divmod(rng.permutation(side**2)[:n], side))
    positions = state.positions if state else (sites + 0.5) * math.sqrt(n / DENSITY) / side
    strip_parameters, carry = (
        StripParameters(skin=1.1, far_interval=4),
        state.carry if state else None,
    )
    engine = Engine(
        make_mixture_frame(positions), int(rng.integers(2**63)), strip_parameters, carry
    )
    step = state.steps if state else 0
    stop_step, stage_end = step + max_steps, 0
    for scheme, stage_steps in _STAGES:
        stage_end += stage_steps
        for count in split_steps(min(stage_end, stop_step) - step, n):
            engine.step(scheme, step, count)
            step += count
            progress(step / EQUILIBRATION_STEPS, "Equilibrating the liquid")
    return GlassState(step, *engine.get_particles()[:3])


def wrap_liquid(state: GlassState) -> Frame:
    """Return the frame of `state`, with all particles wrapped into the box."""
    return make_mixture_frame(make_mixture_frame(state.positions).box.wrap(state.positions))
