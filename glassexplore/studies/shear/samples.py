"""The glasses on which the shipped shear model is trained and tested."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from glassexplore.measure.shear import measure_shear_d2min, mirror_frame
from glassexplore.particles import Frame
from glassexplore.settings.shear import MODEL_STRAINS, MODEL_TEMPERATURE
from glassexplore.simulate.glass.glass import Glass
from glassexplore.simulate.inherent import inherent_structure
from glassexplore.simulate.shear import shear_quasistatic

PARTICLE_COUNT = 1_000
TRAINING_RUN_COUNT, TEST_RUN_COUNT = 48, 16
TEST_AGES = (1.0, 10.0, 100.0, 1000.0)

_TRAINING_AGES = (1.5, 12.0, 100.0, 800.0)
_FIRST_SEED = {"training": 2**33, "test": 2**34}
_TRAINING_STRAIN_STEP = 2.5e-3
_PRESTRAIN_RANGE, _PRESTRAIN_STEP = (0.01, 0.15), 5e-3


def simulate_glasses(role: str, run: int, ages: tuple[float, ...]) -> list[Frame]:
    """The inherent structures at `ages` of one quench. Each role and run has its own liquid."""
    glass = Glass(n=PARTICLE_COUNT, t_quench=MODEL_TEMPERATURE, seed=_FIRST_SEED[role] + run)
    return [inherent_structure(glass.advance(age - glass.time)) for age in ages]


def iter_training_runs(run_count: int = TRAINING_RUN_COUNT) -> Iterator[list[Frame]]:
    """The glasses of each run. Ageing dominates the cost, so every other run stops early."""
    for run in range(run_count):
        yield simulate_glasses("training", run, _TRAINING_AGES[: 3 + run % 2])


def list_orientations(frame: Frame) -> list[Frame]:
    """A frame in a square box, transposed or not and mirrored or not: four different shears."""
    transposed = frame.positions[:, ::-1]
    return [
        frame.replace(positions=positions * (sign, 1))
        for positions, sign in product((frame.positions, transposed), (1, -1))
    ]


def list_training_frames(glass: Frame, index: int) -> list[Frame]:
    """The unsheared orientations of glass number `index`, and `list_sheared_frames`."""
    return [*list_orientations(glass), *list_sheared_frames(glass, index)]


def list_sheared_frames(glass: Frame, index: int) -> list[Frame]:
    """`glass` after a random strain, and its mirror image, for which +x is a reversal."""
    strain = np.random.default_rng(index).uniform(*_PRESTRAIN_RANGE)
    frame = shear_quasistatic(glass, strain, _PRESTRAIN_STEP, save_interval=1_000)[-1]
    return [frame, mirror_frame(frame)]


def measure_shear_targets(frame: Frame) -> np.ndarray:
    """(N, strains): log10 D²min from `frame` to each of `MODEL_STRAINS`."""
    run = shear_quasistatic(frame, MODEL_STRAINS, _TRAINING_STRAIN_STEP, save_interval=1_000)
    return np.log10([measure_shear_d2min(run[0], after) for after in run[1:]]).T
