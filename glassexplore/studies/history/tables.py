"""Runs as tables with a row per frame.

Besides the run's settings, the columns are `age`, `since` (time since the previous frame), `depth`
(minimised energy per particle), `heat` (thermal minus minimised energy) and `MINIMIZED_FEATURES`.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.features.glass.ageing import MINIMIZED_FEATURES
from glassexplore.mechanics.kob_andersen import LIQUID_TEMPERATURE
from glassexplore.settings.age import AGE_MODEL_SIZES, PAPER_SIZE
from glassexplore.settings.campaign import CONDITIONS
from glassexplore.settings.glass import GlassSettings
from glassexplore.studies.age.dataset import load_shipped_runs

_SETTINGS = ("role", "n", "t_quench", "active_force", "persistence_time")
_FRAME_STRIDE = 5  # consecutive frames of the ageing runs are strongly correlated


def tabulate_quench_runs(records: Iterable[xr.Dataset]) -> pd.DataFrame:
    """Tabulate the `records` of `QuenchPlan` runs, which are numbered from 0."""
    tables = [
        _tabulate_interactions(
            record.interactions.transpose("age", ...).values, record.age.values
        ).assign(**{name: record.attrs["plan"][name] for name in _SETTINGS}, run=run)
        for run, record in enumerate(records)
    ]
    return pd.concat(tables, ignore_index=True)


def tabulate_ageing_runs() -> pd.DataFrame:
    """Tabulate the shipped ageing runs, numbered from −1 down. Large active ones are test runs.

    Each run also contributes one frame of its liquid, whose age is infinite.
    """
    tables: list[pd.DataFrame] = []
    for n in AGE_MODEL_SIZES:
        for condition in CONDITIONS:
            for record in load_shipped_runs(n).records(condition):
                ages = record.age.values
                energies = record.interactions.transpose("frame", ...).values
                indices = np.flatnonzero(ages > 0)[::_FRAME_STRIDE]
                glass = _tabulate_interactions(energies[indices], ages[indices])
                glass = glass.assign(
                    t_quench=condition.t_quench, active_force=condition.active_force
                )
                glass["role"] = "test" if condition.active_force and n == PAPER_SIZE else "training"
                liquid = _tabulate_interactions(energies[:1], np.array([np.inf]))
                liquid = liquid.assign(
                    t_quench=LIQUID_TEMPERATURE, active_force=0.0, role="training"
                )
                tables.append(pd.concat([glass, liquid]).assign(n=n, run=-1 - len(tables)))
    table = pd.concat(tables, ignore_index=True)
    return table.assign(persistence_time=GlassSettings.persistence_time)


def _tabulate_interactions(interactions: np.ndarray, ages: np.ndarray) -> pd.DataFrame:
    thermal, _, minimized = interactions[:, :, 0].sum(axis=2, dtype=float).T
    intervals = np.diff(ages, prepend=0.75 * ages[0] if np.isfinite(ages[0]) else 0)
    terms = pd.DataFrame(interactions[:, -1].reshape(len(ages), -1), columns=MINIMIZED_FEATURES)
    return terms.assign(age=ages, since=intervals, depth=minimized, heat=thermal - minimized)
