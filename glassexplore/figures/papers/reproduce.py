"""Reruns every study of a paper, and writes the results with the figures that the app shows."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

from glassexplore.figures.expression import Expression
from glassexplore.figures.file_export import group_panels_by_file, write_figure_files
from glassexplore.figures.papers import age, age_models, foam
from glassexplore.figures.papers.views import AGE_VIEWS, FOAM_VIEWS
from glassexplore.settings.age import AGE_MODEL_SIZES, AGE_MODELS
from glassexplore.settings.campaign import CONDITIONS
from glassexplore.settings.foam import DEFAULT_PRESET, PRESETS, make_foam_settings
from glassexplore.studies import age_results, foam_paper
from glassexplore.studies.age.dataset import AgeingRuns
from glassexplore.studies.age.training import train_age_model
from glassexplore.support.progress import Progress, ignore_progress, scale_progress
from glassexplore.support.storage import PathLike, save_dataset, write_directory_atomically

# Patterns of the files of version 0.2, which wrote no manifest; see `write_directory_atomically`.
_LEGACY_FOAM_FILES = [
    *(f"{study}.nc" for study in foam_paper.STUDIES),
    *(
        f"{stem}.{suffix}"
        for stem in ("fig[1-8]_*", "models", "transfer", "noise", "sweep", "gliding")
        for suffix in ("pdf", "csv")
    ),
]
_LEGACY_AGE_FILES = [
    "results/single_temperature_n*.nc",
    *(f"{part}/*_n[0-9]*.nc" for part in ("results", "models")),
    *(f"figures/*_n[0-9]*.{suffix}" for suffix in ("pdf", "csv")),
]
_COMPUTE_FRACTION = 0.9  # of the progress range; drawing takes the rest


def reproduce_foam(
    folder: PathLike,
    quick: bool = False,
    progress: Progress = ignore_progress,
    *,
    presets: Sequence[str] | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write `folder`/PRESET/STUDY.nc and each figure as PDF and CSV; return the files.

    It simulates, trains and scores from scratch. The default is both presets, or with `quick` only
    the default one, from few configurations. Figures named "shipped_…" show a shipped model on a
    shipped frame. `gx.foam_results` gives the full-size results at once.

    Limits: even `quick` takes about a minute. An earlier run is replaced only with `overwrite`,
    and only once all is done.

    >>> def stop(done, text):  # leave out `progress` to let it finish
    ...     raise gx.Cancelled("Stopped at the start.")
    >>> try:
    ...     gx.reproduce_foam("foam-paper", quick=True, progress=stop)
    ... except gx.Cancelled as error:
    ...     print(error)
    Stopped at the start.
    """
    presets = list(dict.fromkeys(presets or ([DEFAULT_PRESET] if quick else sorted(PRESETS))))
    for preset in presets:
        make_foam_settings(preset)  # validates the name before any work is done
    files = group_panels_by_file(
        chain(*FOAM_VIEWS.values()), subsampled=("lag", "example") if quick else ()
    )
    written: list[Path] = []
    with ExitStack() as stack:
        staging_directories = [
            stack.enter_context(
                write_directory_atomically(
                    Path(folder, preset), overwrite=overwrite, legacy_patterns=_LEGACY_FOAM_FILES
                )
            )
            for preset in presets
        ]
        for index, (preset, staging_directory) in enumerate(
            zip(presets, staging_directories, strict=True)
        ):
            step_progress = scale_progress(
                progress, index / len(presets), (index + 1) / len(presets)
            )
            overrides: dict[Expression, Any] = {}
            for name, result in foam_paper.run_foam_studies(
                preset, quick, scale_progress(step_progress, 0, _COMPUTE_FRACTION)
            ):
                save_dataset(result, staging_directory / f"{name}.nc", foam_paper.RESULT_KIND)
                overrides[foam.make_study_call(name, preset)] = result
            write_figure_files(
                files,
                staging_directory,
                {"preset": preset},
                overrides,
                scale_progress(step_progress, _COMPUTE_FRACTION, 1),
            )
            written += _list_final_paths(staging_directory, Path(folder, preset))
    progress(1.0, "Done")
    return written


def reproduce_glass(
    folder: PathLike,
    progress: Progress = ignore_progress,
    *,
    sizes: Sequence[int] | None = None,
    runs: PathLike | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write `folder`/results, /models and /figures for each N in `sizes`; return the files.

    It trains and scores every age model anew. `runs` is the directory of a campaign over the
    paper's conditions (default: the shipped one). `gx.age_results` loads the shipped results.

    Limits: it takes minutes, and a campaign that lacks a condition is refused. An earlier run is
    replaced only with `overwrite`, and only once all is done.

    >>> try:
    ...     gx.reproduce_glass("age-paper", sizes=[1000], runs="my-runs")
    ... except gx.InputError:
    ...     print("First: glassexplore campaign my-runs --recipe paper --n 1000")
    First: glassexplore campaign my-runs --recipe paper --n 1000
    """
    campaigns = [AgeingRuns(n, runs) for n in dict.fromkeys(sizes or AGE_MODEL_SIZES)]
    for campaign in campaigns:
        for condition in CONDITIONS:
            campaign.records(condition)  # a missing run is reported before any work is done
    files = group_panels_by_file(chain(*AGE_VIEWS.values()))
    with write_directory_atomically(
        folder, overwrite=overwrite, legacy_patterns=_LEGACY_AGE_FILES
    ) as staging_directory:
        for index, campaign in enumerate(campaigns):
            step_progress = scale_progress(
                progress, index / len(campaigns), (index + 1) / len(campaigns)
            )
            n = campaign.n
            overrides = _run_age_studies(
                campaign, staging_directory, scale_progress(step_progress, 0, _COMPUTE_FRACTION)
            )
            drawing_progress = scale_progress(step_progress, _COMPUTE_FRACTION, 1)
            write_figure_files(
                files,
                staging_directory / "figures",
                {"n": n},
                overrides,
                drawing_progress,
                stem_suffix=f"_n{n}",
            )
        written = _list_final_paths(staging_directory, Path(folder))
    progress(1.0, "Done")
    return written


def _run_age_studies(
    runs: AgeingRuns, directory: Path, progress: Progress
) -> dict[Expression, Any]:
    """Compute and save every study and model. Return them by the expression that they override."""
    n, names = runs.n, [*age_results.STUDIES, *AGE_MODELS]
    overrides: dict[Expression, Any] = {age.make_runs_expression(n): runs}
    for index, name in enumerate(names):
        step_progress = scale_progress(progress, index / len(names), (index + 1) / len(names))
        if name in AGE_MODELS:
            step_progress(0, f"Training the {name} model")
            model = overrides[age_models.make_model_call(n, name)] = train_age_model(runs, name)
            model.save(directory / "models" / f"{name}_n{n}.nc")
        else:
            result = overrides[age.make_study_call(name, n)] = age_results.STUDIES[name](
                runs, step_progress
            )
            save_dataset(result, directory / "results" / f"{name}_n{n}.nc", age_results.RESULT_KIND)
    return overrides


def _list_final_paths(staging_directory: Path, directory: Path) -> list[Path]:
    """Return the paths that the files in `staging_directory` will have in `directory`."""
    return sorted(
        directory / file.relative_to(staging_directory) for file in staging_directory.rglob("*.*")
    )
