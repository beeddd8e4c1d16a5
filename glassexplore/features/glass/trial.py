"""Two short runs from a frame: one at T = 0, and one above the glass's temperature.

Both have a fixed number of steps, so their time is linear in N. They use a larger mass than the
glass's dynamics, which allows longer steps.
"""

import math

import numpy as np

from glassexplore.particles import Frame
from glassexplore.simulate.glass.engine import Engine, make_langevin_scheme
from glassexplore.simulate.glass.strips import StripParameters

_TEMPERATURE_INCREASE = 0.18  # of the trial, over the glass's temperature
_COOLING = [
    (make_langevin_scheme(0.003, 0.0, mass=0.01), 40),
    (make_langevin_scheme(0.011, 0.0, mass=0.1), 300),
]
_MASS, _SAMPLE_COUNT, _STEPS_PER_SAMPLE = 0.2, 10, 100


def compute_cage_centers(frame: Frame) -> Frame:
    """Return approximately the inherent structure: only the slowest modes remain unrelaxed."""
    engine = Engine(frame, strip_parameters=StripParameters(skin=0.7, far_interval=1))
    for scheme, steps in _COOLING:
        engine.step(scheme, 0, steps)
    return engine.get_frame(frame.time)


def simulate_trial_displacements(frame: Frame, temperature: float) -> np.ndarray:
    """Return (_SAMPLE_COUNT, N, 2) displacements during a run above `temperature`."""
    trial_temperature = temperature + _TEMPERATURE_INCREASE
    scheme = make_langevin_scheme(
        math.sqrt(4 * _MASS / (2_200 + 16_000 * trial_temperature)), trial_temperature, _MASS
    )
    engine, displacements = (
        Engine(frame, strip_parameters=StripParameters(skin=0.9, far_interval=3)),
        [],
    )
    for sample in range(_SAMPLE_COUNT):
        engine.step(scheme, sample * _STEPS_PER_SAMPLE, _STEPS_PER_SAMPLE)
        displacements.append(engine.get_particles().positions - frame.positions)
    return np.array(displacements)
