"""Resumption of glass campaigns: storage of a `GlassState`, and segmented equilibration."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import xarray as xr

from glassexplore.particles import Frame
from glassexplore.simulate.glass.glass import Glass
from glassexplore.simulate.glass.initialization import GlassState
from glassexplore.simulate.glass.liquid import EQUILIBRATION_STEPS, advance_liquid, wrap_liquid
from glassexplore.support.progress import Progress

# A simulator is rebuilt from its state at fixed intervals, about 3 s of CPU time, and only there
# is a checkpoint taken. The result is then independent of interruptions.
RESTART_PARTICLE_STEPS = 200_000_000
STATE_VARIABLES = ("positions", "carry", "heading", "memory")


def encode_state(state: GlassState) -> xr.Dataset:
    """The arrays of `state` as `STATE_VARIABLES`, with its `steps` and `time` as attributes."""
    arrays = {name: getattr(state, name) for name in STATE_VARIABLES}
    variables = {
        name: (("particle", "axis")[: values.ndim], values)
        for name, values in arrays.items()
        if values is not None
    }
    return xr.Dataset(variables, attrs={"steps": state.steps, "time": state.time})


def decode_state(record: xr.Dataset) -> GlassState:
    """The inverse of `encode_state`. Files of earlier releases lack `time` or `memory`."""
    arrays = record.positions.values, record.carry.values, record.heading.values
    memory = record.memory.values if "memory" in record else None
    return GlassState(record.attrs["steps"], *arrays, record.attrs.get("time"), memory=memory)


def pin_shipped_integrator(plans: Iterable[Any]) -> list[Any]:
    """Return `plans` with the integrator version of the shipped data."""
    return [replace(plan, integrator_version=1) for plan in plans]


def get_restart_time(glass: Glass) -> float:
    """The time by which `glass`, which was just built, must be rebuilt from its state."""
    return glass.time + RESTART_PARTICLE_STEPS // glass.n * glass.dt


def needs_liquid(record: xr.Dataset) -> bool:
    """Whether `record` was returned by `prepare_liquid`."""
    return record.attrs.get("phase") == "liquid"


def prepare_liquid(
    n: int,
    seed: int,
    record: xr.Dataset | None,
    deadline: float,
    progress: Progress,
    restart_particle_steps: int,
) -> Frame | xr.Dataset:
    """The equilibrated liquid or, once `time.monotonic()` passes `deadline`, a record to resume."""
    state = None if record is None else decode_state(record)
    while True:
        state = advance_liquid(n, seed, state, restart_particle_steps // n, progress)
        if state.steps == EQUILIBRATION_STEPS:
            return wrap_liquid(state)
        if time.monotonic() > deadline:
            return encode_state(state).assign_attrs(phase="liquid", done=0.0)
