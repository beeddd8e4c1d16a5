"""`glassexplore reproduce`: recompute a paper's results and figures."""

from pathlib import Path
from typing import Literal

from cyclopts import App

from glassexplore.cli.progress import show_progress_bar

reproduce = App(name="reproduce", help="Compute a paper's figures, and write them with their data.")


@reproduce.command(name="foam")
def reproduce_foam_paper(
    folder: Path = Path("foam-paper"),
    *,
    quick: bool = False,
    preset: Literal["published", "stated"] | None = None,
    overwrite: bool = False,
) -> None:
    """Simulate, train and draw the foam paper from scratch.

    Parameters
    ----------
    folder
        Where the results and figures are written.
    quick
        Use few configurations, for rough results in about a minute.
    preset
        Only this preset. Default: both, or with --quick `stated`. The paper's figures were made
        with `published`.
    overwrite
        Replace the files of an earlier run.
    """
    from glassexplore.figures.papers.reproduce import reproduce_foam

    with show_progress_bar() as progress:
        presets = [preset] if preset else None
        files = reproduce_foam(folder, quick, progress, presets=presets, overwrite=overwrite)
    print(f"{len(files)} files in {folder}")


@reproduce.command(name="glass")
def reproduce_age_paper(
    folder: Path = Path("age-paper"),
    *,
    n: int | None = None,
    runs: Path | None = None,
    overwrite: bool = False,
) -> None:
    """Compute the age paper and the age models from the runs of a campaign.

    Parameters
    ----------
    folder
        Where the results, models and figures are written.
    n
        Only the runs of this many particles. Default: 1,000 and 10,000.
    runs
        The directory of your campaign over the paper's conditions. Default: the shipped runs.
    overwrite
        Replace the files of an earlier run.
    """
    from glassexplore.figures.papers.reproduce import reproduce_glass

    with show_progress_bar() as progress:
        sizes = [n] if n else None
        files = reproduce_glass(folder, progress, sizes=sizes, runs=runs, overwrite=overwrite)
    print(f"{len(files)} files in {folder}")
