"""The response of a glass to a change of temperature or activity, averaged over thermal noise."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from glassexplore.features.glass.ageing import compute_depth_and_heat
from glassexplore.particles import Frame
from glassexplore.simulate.glass.glass import Glass
from glassexplore.support.progress import Progress, ignore_progress

# Eight points, half a decade apart; each is the mean of four frames around it.
_LAGS = np.geomspace(0.065, 500, 32).reshape(-1, 4)


def minimised_energy(frame: Frame) -> float:
    """Return the potential energy per particle of `frame` after energy minimisation."""
    return compute_depth_and_heat(frame)[0]


def response(
    glass: Glass, replicas: int = 6, progress: Progress = ignore_progress
) -> Iterator[pd.DataFrame]:
    """Yield the change of the minimised energy of `glass` by lag, refined as `replicas` finish.

    The columns are `change`, from the present value, its standard `error`, and the number of
    `replicas` averaged. The last quarter of the lags costs 90% of the time, so every replica
    simulates the other lags first.
    """
    replica_glasses, initial_energy = glass.replicas(replicas), minimised_energy(glass.frame)
    lags = pd.Index(np.exp(np.log(_LAGS).mean(axis=1)).round(2), name="lag")
    changes = pd.DataFrame(np.nan, lags, range(replicas))
    tasks = [
        (points, replica_index)
        for points in (range(6), range(6, 8))
        for replica_index in range(replicas)
    ]
    for task_index, (points, replica_index) in enumerate(tasks):
        for point in points:
            energies = []
            for lag in _LAGS[point]:
                progress(task_index / len(tasks), "Simulating replicas")
                replica_glasses[replica_index].run_until(glass.time + lag)
                energies.append(minimised_energy(replica_glasses[replica_index].frame))
            changes.iloc[point, replica_index] = np.mean(energies) - initial_energy
        if replica_index:  # one replica has no standard error
            means = changes.dropna(thresh=2).agg(["mean", "sem", "count"], axis=1)
            yield means.set_axis(["change", "error", "replicas"], axis=1)
