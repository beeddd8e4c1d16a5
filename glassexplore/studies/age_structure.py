"""How structure and motion change with age: the age paper's Figs. 1 and 3."""

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.features.glass.pairs import BIN_WIDTH, LEFT_EDGES, PAIR_FEATURE_NAMES, PAIRS
from glassexplore.learn.age.classifier import get_paper_columns
from glassexplore.particles import Frame
from glassexplore.settings.campaign import Condition
from glassexplore.studies.age.dataset import AgeingRuns, decode_snapshot


def load_snapshots(runs: AgeingRuns, condition: Condition | float) -> list[Frame]:
    """Return the frames of Fig. 1a-b: the first run at t_w = 1 and in its last decade."""
    first_record = runs.records(condition)[0]
    return [decode_snapshot(first_record, age) for age in first_record.snapshot_age.values]


def pair_correlation_by_age(runs: AgeingRuns, condition: Condition | float) -> xr.DataArray:
    """Compute Fig. 1c: g (age, pair, bin) nearest the ages 1, 10, ..., averaged over runs."""
    by_age = runs.frames(condition).groupby("age")[list(PAIR_FEATURE_NAMES)].mean().drop(index=0)
    ages = runs.records(condition)[0].origin.values
    nearest = by_age.reindex(ages, method="nearest").to_numpy().reshape(-1, *LEFT_EDGES.shape)
    coordinates = {
        "age": ages,
        "pair": list(PAIRS),
        "r": (("pair", "bin"), LEFT_EDGES + BIN_WIDTH / 2),
    }
    return xr.DataArray(nearest, coordinates, ("age", "pair", "bin"), name="g")


def msd_by_age(runs: AgeingRuns, condition: Condition | float) -> xr.DataArray:
    """Compute Fig. 1d: the mean squared displacement (age, lag), averaged over runs."""
    run_msds = xr.concat([record.msd for record in runs.records(condition)], "run")
    return run_msds.mean("run").rename(origin="age").dropna("lag", how="all")


def compute_pair_correlation_change(runs: AgeingRuns, condition: Condition | float) -> xr.Dataset:
    """Compute Fig. 3: δg = g(t_w) / g(first frame) − 1 by age and feature.

    `change` is its mean over the `runs` at `condition`, and `spread` its standard deviation.
    """
    return compute_change_with_age(runs.frames(condition))


def compute_change_with_age(frames: pd.DataFrame) -> xr.Dataset:
    """Compute `compute_pair_correlation_change` from a table of `frames` at one condition."""
    glass_frames = frames[frames.age_class > 0].sort_values("age")
    g = glass_frames[get_paper_columns(first_peak=True)].rename_axis(columns="feature")
    change = (g / g.groupby(glass_frames.run).transform("first") - 1).replace(np.inf, np.nan)
    by_age = change.groupby(glass_frames.age)
    return xr.Dataset({"change": by_age.mean(), "spread": by_age.std()})


def rank_by_change(change: xr.Dataset) -> list[str]:
    """Sort features by the range of their mean δg, largest first: the "traditional" ranking."""
    table = change.change.to_pandas()
    return list((table.max() - table.min()).sort_values(ascending=False).index)
