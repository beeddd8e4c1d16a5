"""Frames of the small glass that the app simulates."""

import numpy as np

from glassexplore.particles import Frame
from glassexplore.simulate.glass.glass import Glass
from glassexplore.support.progress import Progress, ignore_progress, scale_progress

PARTICLE_COUNT = 1_000
MAX_QUIZ_AGE = 3_000.0


def simulate_aged_frame(t_quench: float, age: float, seed: int, progress: Progress) -> Frame:
    """Quench a liquid to `t_quench`, and return its frame at `age`."""
    return _quench_liquid(t_quench, seed, progress).advance(age, scale_progress(progress, 0.5, 1))


def simulate_quiz_glass(
    puzzle: int, t_quench: float, progress: Progress = ignore_progress
) -> tuple[Frame, Frame]:
    """A liquid of 1,000 particles, and the passive glass that it becomes at a random age.

    The age is log-uniform between 1 and 3,000. `puzzle` seeds both it and the glass.
    """
    age = round(MAX_QUIZ_AGE ** np.random.default_rng(puzzle).uniform(), 1)
    glass = _quench_liquid(t_quench, puzzle, progress)
    # Constant progress, or the bar would reveal the age.
    return glass.frame, glass.advance(age, lambda *_: progress(0, "Ageing"))


def _quench_liquid(t_quench: float, seed: int, progress: Progress) -> Glass:
    equilibration_progress = scale_progress(progress, 0, 0.5)
    return Glass(n=PARTICLE_COUNT, t_quench=t_quench, seed=seed, progress=equilibration_progress)
