"""`glassexplore campaign`: simulate many runs into a directory, resumably."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter, validators

from glassexplore.cli.flags import make_flags_type
from glassexplore.cli.interruption import run_interruptibly
from glassexplore.settings.campaign import (
    LANDSCAPE_CAMPAIGN,
    NAMED_CAMPAIGNS,
    CampaignSettings,
    FoamCampaignSettings,
)
from glassexplore.settings.mobility import MobilityCampaignSettings
from glassexplore.settings.shear import ShearCampaignSettings
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress

GlassGridFlags: Any = make_flags_type(CampaignSettings)
FoamGridFlags: Any = make_flags_type(FoamCampaignSettings)
MobilityGridFlags: Any = make_flags_type(MobilityCampaignSettings)
ShearGridFlags: Any = make_flags_type(ShearCampaignSettings)
Workers = Annotated[int | None, Parameter(validator=validators.Number(gte=1))]

campaign_app = App(name="campaign")


@campaign_app.default
def run_glass_campaign(
    folder: Path,
    *,
    recipe: Literal["shipped", "paper", "past"] | None = None,
    grid: GlassGridFlags = None,
    workers: Workers = None,
    scheduler: str | None = None,
) -> None:
    """Age glasses on a grid of temperatures × runs. Run it again to resume.

    Parameters
    ----------
    folder
        Where the runs are written, one netCDF file each.
    recipe
        Predefined runs: those that are `shipped`, the `paper`'s 20 runs of 900 frames per class, or
        the liquids and active glasses from which a frame's `past` is read.
    workers
        Runs at a time. Default: every core, or every thread of the scheduler's current workers.
    scheduler
        Address of a dask.distributed scheduler (needs the `cluster` extra). The scheduler and
        its workers need glassexplore too.
    """
    from glassexplore.studies.campaign import plan_runs
    from glassexplore.studies.execution.glass_segments import pin_shipped_integrator
    from glassexplore.studies.history.runs import plan_history_runs

    grid_options = _get_grid_options(recipe, grid)
    if recipe == "past":
        _execute_plans(plan_history_runs(), folder, workers, scheduler)
        return
    plans = plan_runs(NAMED_CAMPAIGNS[recipe] if recipe else [CampaignSettings(**grid_options)])
    if recipe == "shipped":
        plans = pin_shipped_integrator(plans)
    _execute_plans(plans, folder, workers, scheduler)


@campaign_app.command(name="foam")
def run_foam_campaign(
    folder: Path,
    *,
    recipe: Literal["landscape", "training", "presets", "drawn"] | None = None,
    grid: FoamGridFlags = None,
    workers: Workers = None,
    scheduler: str | None = None,
) -> None:
    """Simulate foam flow on a grid of settings × runs. Run it again to resume.

    Parameters
    ----------
    folder
        Where the runs are written, one netCDF file each. A grid also gives means over all grid
        runs there, with their errors, as `sweep.csv`, `sweep.nc` and `sweep.pdf`.
    recipe
        Predefined runs: the shipped `landscape`, the `training` runs of the models for any foam, or
        their test runs at the `presets` and at settings `drawn` at random.
    workers
        Runs at a time. Default: every core, or every thread of the scheduler's current workers.
    scheduler
        Address of a dask.distributed scheduler (needs the `cluster` extra). The scheduler and
        its workers need glassexplore too.
    """
    from glassexplore.figures.foam import campaign as summaries
    from glassexplore.studies.foam import plans
    from glassexplore.support.locking import lock_directory

    settings = FoamCampaignSettings(**_get_grid_options(recipe, grid))
    planners = {
        "training": plans.plan_foam_training,
        "presets": plans.plan_preset_runs,
        "drawn": plans.plan_random_settings,
    }
    if recipe in planners:
        run_plans = planners[recipe]()
    else:
        run_plans = plans.plan_foam_grid(LANDSCAPE_CAMPAIGN if recipe else settings)
    files = _execute_plans(run_plans, folder, workers, scheduler)
    if recipe not in ("training", "presets"):
        with lock_directory(folder):
            if recipe == "drawn":
                write_summary = partial(summaries.write_random_settings_scores, files, folder)
            else:
                write_summary = partial(summaries.write_sweep, plans.find_grid_runs(folder), folder)
            summary_files = run_interruptibly(write_summary)
        print(f"The results are in {', '.join(file.name for file in summary_files)}")


@campaign_app.command(name="mobility")
def run_mobility_campaign(
    folder: Path,
    *,
    recipe: Literal["training", "test"] | None = None,
    grid: MobilityGridFlags = None,
    workers: Workers = None,
    scheduler: str | None = None,
) -> None:
    """Run replicas of glasses on a grid of temperatures × ages × runs. Run it again to resume.

    Parameters
    ----------
    folder
        Where the glasses are written, one netCDF file each.
    recipe
        Predefined glasses: the shipped mobility model's `training` or `test` set.
    workers
        Glasses at a time. Default: every core, or every thread of the scheduler's current workers.
    scheduler
        Address of a dask.distributed scheduler (needs the `cluster` extra). The scheduler and
        its workers need glassexplore too.
    """
    from glassexplore.studies.mobility import plans

    settings = MobilityCampaignSettings(**_get_grid_options(recipe, grid))
    planners = {"training": plans.plan_mobility_training, "test": plans.plan_mobility_test}
    _execute_plans(
        planners[recipe]() if recipe else plans.plan_mobility_grid(settings),
        folder,
        workers,
        scheduler,
    )


@campaign_app.command(name="shear")
def run_shear_campaign(
    folder: Path,
    *,
    grid: ShearGridFlags = None,
    workers: Workers = None,
    scheduler: str | None = None,
) -> None:
    """Age and shear glasses on a grid of temperatures × ages × runs. Run it again to resume.

    Parameters
    ----------
    folder
        Where the runs are written, one netCDF file each. `shear.csv` has the mean stress, pressure
        and energy by strain over all runs there, with their errors.
    workers
        Runs at a time. Default: every core, or every thread of the scheduler's current workers.
    scheduler
        Address of a dask.distributed scheduler (needs the `cluster` extra). The scheduler and
        its workers need glassexplore too.
    """
    from glassexplore.plots.export import save_figure
    from glassexplore.studies.shear.runs import plan_shear_grid, summarize_shear_runs
    from glassexplore.support.locking import lock_directory

    settings = ShearCampaignSettings(**_get_grid_options(None, grid))
    _execute_plans(plan_shear_grid(settings), folder, workers, scheduler)
    with lock_directory(folder):
        summary = run_interruptibly(partial(summarize_shear_runs, folder))
        save_figure(summary, folder / "shear.csv", overwrite=True)
    print("The results are in shear.csv")


def _get_grid_options(recipe: str | None, grid: Any) -> dict[str, Any]:
    if recipe and grid:
        raise InputError(
            f"--recipe {recipe} fixes the whole grid: give either --recipe or the grid's flags."
        )
    return asdict(grid) if grid else {}


def _execute_plans(
    plans: list[Any], directory: Path, workers: int | None, scheduler: str | None
) -> list[Path]:
    """Execute `plans` locally, or on the Dask `scheduler`, and return the runs' files."""
    from glassexplore.studies.campaign import run_campaign
    from glassexplore.studies.execution.cluster import connect_cluster

    def run_plans(progress: Progress) -> list[Path]:
        if not scheduler:
            return run_campaign(plans, directory, None, workers, progress)
        progress(0, f"Connecting to {scheduler}")
        with connect_cluster(scheduler, type(plans[0])) as cluster:

            def count_workers() -> int:
                thread_count = cluster.count_threads()  # also checks the workers' installation
                return workers or thread_count

            return run_campaign(plans, directory, cluster.executor, count_workers, progress)

    files = run_interruptibly(run_plans)
    print(f"{len(files)} runs in {directory}")
    return files
