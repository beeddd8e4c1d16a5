"""The runs of an ageing campaign, as stored records and as tables with a row per frame."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.features.glass.ageing import DIMENSIONS, compute_age_features
from glassexplore.mechanics.kob_andersen import make_mixture_frame
from glassexplore.particles import Frame
from glassexplore.settings.age import PAPER_SIZE
from glassexplore.settings.campaign import Condition
from glassexplore.studies.age.runs import SNAPSHOT_GRID_SIZE, AgeingPlan
from glassexplore.support.errors import InputError
from glassexplore.support.storage import PathLike, get_resource_path, load_dataset


class AgeingRuns:
    """The finished runs of `n` particles in `folder` (default: those that ship), read on demand.

    A condition is a quench temperature, or a `Condition` for the active glass.

    Units: those of `gx.Glass`; `log_age` is log10 of the time since the quench.

    Limits: runs ship for `n` = 1,000 and 10,000, at 13 temperatures from 0.1 to 0.375. A condition
    without runs is refused.

    >>> frames = gx.AgeingRuns(n=10_000).frames(0.3)
    >>> frames.groupby("age_class").size().tolist()
    [50, 50, 50, 50, 50]
    """

    def __init__(self, n: int = PAPER_SIZE, folder: PathLike | None = None) -> None:
        self.n = n
        self.folder = Path(folder) if folder else get_resource_path("data", "glass", "runs")
        self._records: dict[Condition, list[xr.Dataset]] = {}
        self._tables: dict[Condition, pd.DataFrame] = {}

    def records(self, condition: Condition | float) -> list[xr.Dataset]:
        """Return the stored dataset of each run at `condition`, sorted by run index."""
        key = _to_condition(condition)
        if key not in self._records:
            paths = self.folder.glob(f"n{self.n}_{key.name}_run*.nc")
            if not (records := [load_dataset(path, AgeingPlan.KIND) for path in paths]):
                raise InputError(
                    f"{self.folder} has no run of {self.n:,} particles at Tq = {key.label}."
                )
            self._records[key] = sorted(records, key=lambda record: record.attrs["plan"]["run"])
        return self._records[key]

    def frames(self, *conditions: Condition | float) -> pd.DataFrame:
        """Return a table with a row per frame of the runs at `conditions`.

        The columns are the features, condition, t_quench, run, age, log_age and age_class.
        """
        keys = [_to_condition(condition) for condition in conditions]
        for key in keys:
            if key not in self._tables:
                self._tables[key] = pd.concat(map(_tabulate_record, self.records(key)))
        return pd.concat([self._tables[key] for key in keys], ignore_index=True)


@lru_cache(maxsize=2)
def load_shipped_runs(n: int) -> AgeingRuns:
    return AgeingRuns(n)


def decode_snapshot(record: xr.Dataset, age: float) -> Frame:
    """Return the frame that `record` stores at `age`, which is one of its `snapshot_age`s."""
    fractions = (record.snapshots.sel(snapshot_age=age).values + 0.5) / SNAPSHOT_GRID_SIZE
    frame = make_mixture_frame(fractions * np.sqrt(record.attrs["area"]))
    return frame.replace(time=age, unwrapped=False, active=record.attrs["plan"]["active_force"] > 0)


def _to_condition(condition: Condition | float) -> Condition:
    return condition if isinstance(condition, Condition) else Condition(condition)


def _tabulate_record(record: xr.Dataset) -> pd.DataFrame:
    observables = {key: np.moveaxis(record[key].values, -1, 0) for key in DIMENSIONS}
    age, plan = record.age.values, record.attrs["plan"]
    log_age = np.log10(age, where=age > 0, out=np.full(len(age), np.nan))
    return compute_age_features(observables, record.attrs["area"]).assign(
        t_quench=plan["t_quench"],
        run=plan["run"],
        condition=Condition(plan["t_quench"], plan["active_force"], plan.get("protocol", "")).label,
        age=age,
        log_age=log_age,
        age_class=np.nan_to_num(np.floor(log_age) + 1).astype(int),
    )
