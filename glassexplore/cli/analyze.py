"""`glassexplore analyze`: measure a user's run, and train or apply a model."""

import gc
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from glassexplore.cli.flags import make_flags_type
from glassexplore.cli.inspect import ReadFlags, print_rows, read_run
from glassexplore.cli.progress import show_progress_bar
from glassexplore.settings.analysis import AnalysisSettings, OptionalMeasureSettings
from glassexplore.settings.foam import ANY_PRESET
from glassexplore.settings.training import TrainingSettings
from glassexplore.support.errors import InputError
from glassexplore.support.storage import write_directory_atomically

AnalysisFlags: Any = make_flags_type(AnalysisSettings)
ExtraFlags: Any = make_flags_type(OptionalMeasureSettings)
TrainingFlags: Any = make_flags_type(TrainingSettings)
_MULTIPLE_VALUES = Parameter(consume_multiple=True, negative_iterable=())


def analyze(
    *files: Path,
    out: Path = Path("analysis"),
    figures: Literal["svg", "pdf", "png", "none"] = "svg",
    pair: int = 0,
    color_by: str = "",
    particles: Literal["xyz", "dump"] | None = None,
    gif: bool = False,
    train: Literal["plasticity", "age"] | None = None,
    estimator: Literal["auto", "linear", "mlp", "boosting", "graph"] = "auto",
    more_runs: Annotated[list[Path] | None, _MULTIPLE_VALUES] = None,
    edges: Annotated[list[float] | None, _MULTIPLE_VALUES] = None,
    model: str | None = None,
    preset: Literal["any", "stated", "published"] = ANY_PRESET,  # type: ignore[assignment]
    fine_tune: int = 0,
    t_quench: float | None = None,
    active: bool = False,
    overwrite: bool = False,
    stated: ReadFlags = None,
    analysis: AnalysisFlags = None,
    extras: ExtraFlags = None,
    training: TrainingFlags = None,
) -> None:
    """Compute g(r), the MSD, D²min and neighbour changes of a run, and train or apply a model.

    Parameters
    ----------
    files
        One run: a file, a file per frame, or their directory.
    out
        Directory for the results.
    figures
        Format of the figures. Their numbers are written as CSV in any case.
    pair
        Which pair of frames the maps show, counted from 0.
    color_by
        Also draw the particles coloured by this column of the file.
    particles
        Also write every particle's results, for OVITO.
    gif
        Also write the run as a movie.
    train
        Train and explain a model.
    estimator
        The kind of model to train. auto is linear.
    more_runs
        Further runs, a file or directory each, so that the model is tested on a run it never saw.
    edges
        The times that separate the age classes.
    model
        Apply a shipped model: auto for the one of plasticity that the frames support, one by
        name (mechanics, measured, graph, ...), or age.
        Or the .nc file of your own plasticity model. A single snapshot gets a prediction.
    preset
        The foam that the shipped model was trained on.
    fine_tune
        First fine-tune the shipped model on this many frames.
    t_quench
        The quench temperature, for the shipped age model.
    active
        The glass is active, so the shipped age model's reading is not scored against the times.
    overwrite
        Replace the results in the directory. Other files stay, and a failure changes nothing.
    """
    if (train and model) or (fine_tune and not model):
        raise InputError(
            "Pass either --train, or --model with or without --fine-tune; "
            f"got --train={train}, --model={model}, --fine-tune={fine_tune}."
        )
    gc.set_threshold(20_000)  # the imports below allocate many objects but little garbage
    from glassexplore.figures.user_data.context import ModelChoice
    from glassexplore.figures.user_data.output_directory import LEGACY_FILES, OutputDirectory
    from glassexplore.particles.text import escape_control_characters

    flag_groups = analysis, extras, training
    analysis_options, extra_options, training_options = (
        asdict(flags) if flags else {} for flags in flag_groups
    )
    task = train or (model and ("shipped-age" if model == "age" else "shipped"))
    other_runs = (more_runs or []) if task else []
    with write_directory_atomically(
        out,
        overwrite=overwrite,
        legacy_patterns=LEGACY_FILES,
        protected_paths=[*files, *other_runs],
    ) as path:
        runs = [read_run(run, stated) for run in [files, *((other,) for other in other_runs)]]
        output = OutputDirectory(path, runs, analysis_options, pair, extra_options, color_by)
        print_rows(runs[0].describe() + output.analysis.describe())
        with show_progress_bar() as progress:
            if task:
                choice = ModelChoice(
                    task, estimator, edges, model or "", preset, fine_tune, t_quench, active
                )
                output.run_model(choice, training_options, progress)
            output.write_measurements(particles, gif, progress)
            notes = output.write_figures(figures, progress)
    print_rows(notes + [("model", output.model_reason)] * bool(output.model_reason))
    if report := output.report:
        print(*map(escape_control_characters, repr(report).splitlines()), sep="\n")
    print_rows([("written to", str(out))])
