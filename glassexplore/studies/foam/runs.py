"""Independent steady-state runs of the foam, with the targets of each disc at every lag."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from glassexplore.learn.live_training import SPACING
from glassexplore.learn.training.outcomes import PAPER_CUTOFFS, compute_outcome, iter_future_frames
from glassexplore.measure.rearrangements import neighbor_change
from glassexplore.particles import Frame
from glassexplore.settings.foam import LAGS
from glassexplore.simulate.foam.foam import Foam
from glassexplore.support.progress import Progress, ignore_progress

# Each purpose has its own seeds, so no model is ever scored on a run that it has seen.
FIRST_SEEDS = {"models": 1000, "calibration": 2000, "paper": 3000, "test": 4000}
AUTHORS_MAX_DISPLACEMENT = 1.0


class SteadyRuns(NamedTuple):
    """The frames of several runs in order, and their float32 targets of shape (frames, lags, N).

    `events` are all neighbour changes. `authors_events` follow the rule of the paper's authors,
    which ignores a bond if both its discs moved further than `AUTHORS_MAX_DISPLACEMENT`.
    """

    frames: list[Frame]
    seeds: np.ndarray  # (frames,)
    log_d2min: np.ndarray
    events: np.ndarray
    authors_events: np.ndarray


def simulate_runs(
    preset: str,
    purpose: str,
    run_count: int,
    frame_count: int,
    progress: Progress = ignore_progress,
) -> SteadyRuns:
    """Simulate `frame_count` frames in each of `run_count` runs, with the seeds of `purpose`."""
    frames, seeds, targets = [], [], []
    for seed, before, future_frames in sample_runs(
        preset, purpose, run_count, frame_count, progress
    ):
        frames.append(before)
        seeds.append(seed)
        authors_events = [
            neighbor_change(before, after, *PAPER_CUTOFFS, skip_moved=AUTHORS_MAX_DISPLACEMENT)
            for after in future_frames
        ]
        targets.append(np.array([*measure_lags(before, future_frames), authors_events], np.float32))
    return SteadyRuns(frames, np.array(seeds), *np.stack(targets, axis=1))


def sample_runs(
    preset: str,
    purpose: str,
    run_count: int,
    frame_count: int,
    progress: Progress = ignore_progress,
) -> Iterator[tuple[int, Frame, list[Frame]]]:
    """Yield, for each sampled frame, the seed of its run, the frame and its future at `LAGS`."""
    for run in range(run_count):
        foam = Foam.steady(preset, seed=FIRST_SEEDS[purpose] + run)
        for frame_index, (before, future_frames) in enumerate(
            islice(iter_future_frames(foam, LAGS, SPACING), frame_count)
        ):
            progress((run + frame_index / frame_count) / run_count, "Simulating the foam")
            yield FIRST_SEEDS[purpose] + run, before, future_frames


def measure_lags(before: Frame, future_frames: Sequence[Frame]) -> np.ndarray:
    """Return log10 D²min and the neighbour changes from `before`, with shape (2, lags, N)."""
    return np.stack([compute_outcome(before, after)[1:] for after in future_frames], axis=1)
