"""Rebuilding and loading of the shipped files in data/glass/past."""

from pathlib import Path

import pandas as pd

from glassexplore.learn.age import energy_landscape, local
from glassexplore.settings.age import PAPER_SIZE
from glassexplore.studies.history.evaluation import (
    fit_activity_map,
    fit_fictive_temperature_estimator,
)
from glassexplore.studies.history.regions import fit_regions
from glassexplore.studies.history.runs import QuenchPlan
from glassexplore.studies.history.tables import tabulate_ageing_runs, tabulate_quench_runs
from glassexplore.support.storage import PathLike, get_resource_path, load_dataset, save_dataset

_FRAMES_KIND = "quench frames"


def rebuild_shipped_results(
    runs_directory: PathLike, output_directory: PathLike, snapshot_size: int = PAPER_SIZE
) -> None:
    """Write the frames and the three fits to `output_directory`.

    `runs_directory` holds the runs of `glassexplore campaign --recipe past`. The covariance of
    regions is fitted to the shipped snapshots of `snapshot_size` particles.
    """
    records = (
        load_dataset(path, QuenchPlan.KIND) for path in sorted(Path(runs_directory).glob("*.nc"))
    )
    frames = pd.concat([tabulate_quench_runs(records), tabulate_ageing_runs()], ignore_index=True)
    for name, data, kind in (
        ("frames", frames.to_xarray().drop_vars("index"), _FRAMES_KIND),
        (
            "equilibrium",
            fit_fictive_temperature_estimator(frames).to_dataset(),
            energy_landscape.KIND,
        ),
        ("activity", fit_activity_map(frames).to_dataset(), energy_landscape.KIND),
        ("regions", fit_regions(snapshot_size), local.KIND),
    ):
        save_dataset(data, Path(output_directory) / f"{name}.nc", kind, overwrite=True)


def load_shipped_frames() -> pd.DataFrame:
    """Load the training and test frames of the shipped fits; `tables` describes the columns."""
    return load_dataset(
        get_resource_path("data", "glass", "past", "frames.nc"), _FRAMES_KIND
    ).to_dataframe()
