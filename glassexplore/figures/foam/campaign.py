"""Writes the summary files of a foam campaign. They derive from its runs, and are overwritten."""

from collections.abc import Sequence
from pathlib import Path

import holoviews as hv

from glassexplore.plots.export import save_figure
from glassexplore.plots.foam_scores import SWEEP_LABELS, plot_campaign_sweep
from glassexplore.studies.foam.random_settings import score_random_settings
from glassexplore.studies.foam.sweep import summarize_sweep
from glassexplore.studies.foam_paper import RESULT_KIND
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.storage import save_dataset


def write_sweep(
    runs: Sequence[Path], output_directory: Path, progress: Progress = ignore_progress
) -> list[Path]:
    """Write the sweep over `runs` as netCDF, CSV and PDF, and return the three paths."""
    sweep = summarize_sweep(runs, progress)
    data_path, table_path, figure_path = (
        output_directory / f"sweep.{suffix}" for suffix in ("nc", "csv", "pdf")
    )
    save_dataset(sweep, data_path, RESULT_KIND, overwrite=True)
    save_figure(
        sweep.to_dataframe().query("run_count > 0").reset_index(), table_path, overwrite=True
    )
    plots = [
        plot_campaign_sweep(sweep, name) for name in SWEEP_LABELS if sweep[name].notnull().any()
    ]
    save_figure(hv.Layout(plots).cols(2), figure_path, overwrite=True)
    return [data_path, table_path, figure_path]


def write_random_settings_scores(
    runs: Sequence[Path], output_directory: Path, progress: Progress = ignore_progress
) -> list[Path]:
    """Write the models' scores on `runs` at random settings, and return the file's path."""
    path = output_directory / "drawn.nc"
    save_dataset(score_random_settings(runs, progress), path, RESULT_KIND, overwrite=True)
    return [path]
