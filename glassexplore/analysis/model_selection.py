"""Select a default estimator or shipped model for a user's runs."""

from collections.abc import Sequence

import numpy as np

from glassexplore.learn.age.model import load_nearest_age_model
from glassexplore.measure.structure import select_typical_frame
from glassexplore.particles import Trajectory
from glassexplore.particles.time_axis import is_same_lag
from glassexplore.settings.foam import LAGS
from glassexplore.settings.training import TrainingSettings

_DEFAULT_LAG = 300
MIN_GRAPH_PARTICLES = 40_000  # particles in all frames together


def select_estimator(
    runs: Sequence[Trajectory], features: object, max_frames: int = TrainingSettings.max_frames
) -> tuple[str, str]:
    """Return the estimator for "auto", and a hint if a graph network may do better.

    It is always "linear": training a graph network needs an extra, and a default must give the
    same model on every installation. The graph network won on a sheared glass, given enough data.
    In a channel our features do better, and any `features` but None need a model that reads them.
    """
    frame = select_typical_frame(runs[0])
    pair_count = min(sum(len(run) - 1 for run in runs), max_frames)
    if features is not None or frame.channel or pair_count * len(frame) < MIN_GRAPH_PARTICLES:
        return "linear", ""
    return "linear", "Used 'linear'. The estimator 'graph' may do better on these data."


def find_nearest_size(run: Trajectory) -> int:
    """Return the particle count of the shipped age model that is nearest to that of `run`."""
    return load_nearest_age_model(len(select_typical_frame(run))).n


def find_nearest_lag(run: Trajectory, lag: float | None) -> int:
    """Return the lag of a shipped plasticity model that is nearest to `lag`.

    If `lag` is None, return the shortest that is a multiple of the frame interval of `run`, or else
    the nearest to that interval. `apply_plasticity` scores a model only at the model's lag.
    """
    if lag is None:
        intervals = np.diff(run.increasing().time_axis.elapsed)
        lag = float(np.median(intervals)) if len(intervals) else _DEFAULT_LAG
        for shipped_lag in LAGS:
            if is_same_lag(shipped_lag - (max(round(shipped_lag / lag), 1) - 1) * lag, lag):
                return shipped_lag
    return min(LAGS, key=lambda shipped_lag: abs(shipped_lag - lag))
