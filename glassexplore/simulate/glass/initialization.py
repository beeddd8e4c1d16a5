"""Initial states of a glass: the state of another glass, or any frame of the mixture."""

from typing import NamedTuple

import numpy as np

from glassexplore.mechanics.identification import require_kob_andersen
from glassexplore.mechanics.kob_andersen import DENSITY, SIGMA
from glassexplore.particles import Frame, Units, find_pairs
from glassexplore.settings.protocol import MAX_PROTOCOL_TIME
from glassexplore.support.errors import InputError

_DENSITY_RANGE = (0.5, 1.3)
_MIN_BOX_LENGTH = 10.0  # no pair may meet twice within the strips' reach
_MIN_DISTANCE = 0.7  # in σ of the pair, whose energy is then 255 ε


class GlassState(NamedTuple):
    """The state that, with the settings, continues a run."""

    steps: int
    positions: np.ndarray  # (N, 2)
    carry: np.ndarray  # (N, 2): the part of the next displacement that inertia contributes
    heading: np.ndarray  # (N,): the direction of the active force, in turns
    time: float | None = None  # None: `steps` of the length that the settings give
    like: Frame | None = None  # supplies the box and species; None: those of `make_mixture_frame`
    memory: np.ndarray | None = None  # (N, 2), of the friction; None: zeros


def make_resting_state(frame: Frame, seed: int, steps: int = 0) -> GlassState:
    """Return the state of `frame` with zero momentum and random active directions."""
    if not 0 <= frame.time <= MAX_PROTOCOL_TIME:
        raise InputError(
            f"frame.time must be from 0 to {MAX_PROTOCOL_TIME:g}, got {frame.time:g}. "
            "Reset the clock with frame.replace(time=0)."
        )
    heading = np.random.default_rng(seed).uniform(-0.5, 0.5, len(frame))
    carry = np.zeros((len(frame), 2))
    return GlassState(steps, frame.positions, carry, heading, frame.time, frame)


def as_mixture(frame: Frame) -> Frame:
    """Apply `require_kob_andersen`, and check that the simulator's kernels can run `frame`."""
    box, density = frame.box, len(frame) / frame.box.area
    if not all(box.periodic) or box.tilt or frame.channel or min(box.lengths) < _MIN_BOX_LENGTH:
        raise InputError(
            f"A glass needs an upright box without walls, periodic in x and y, with sides of at "
            f"least {_MIN_BOX_LENGTH:g}. This one is {box.describe()}."
        )
    if not _DENSITY_RANGE[0] <= round(density, 9) <= _DENSITY_RANGE[1]:
        raise InputError(
            f"The frame has {density:.3g} particles per unit area, and a glass needs "
            f"{_DENSITY_RANGE[0]} to {_DENSITY_RANGE[1]} (usually {DENSITY}). Lengths must be in "
            "σ_AA."
        )
    glass = require_kob_andersen(frame)
    pairs = find_pairs(glass, _MIN_DISTANCE * SIGMA.max())
    distances = pairs.distances / SIGMA[glass.species[pairs.i], glass.species[pairs.j]]
    if (min_distance := distances.min(initial=np.inf)) < _MIN_DISTANCE:
        raise InputError(
            f"Two particles overlap: they are {min_distance:.2f} σ apart, and the minimum is "
            f"{_MIN_DISTANCE} σ."
        )
    return glass.replace(
        diameters=SIGMA.diagonal()[glass.species], unwrapped=True, units=Units("σ")
    )
