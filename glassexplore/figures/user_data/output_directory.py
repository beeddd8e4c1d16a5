"""Writes the output files of `glassexplore analyze`."""

import gc
from dataclasses import replace
from pathlib import Path
from typing import Any

from glassexplore.analysis.measurement import Analysis, analyze, save_results
from glassexplore.figures.expression import Evaluator, FreeVariable
from glassexplore.figures.spec import Figure, FigureResult
from glassexplore.figures.user_data.context import (
    AnalysisContext,
    CachedCall,
    FigureUnavailableError,
    ModelChoice,
)
from glassexplore.figures.user_data.measures import FIGURES
from glassexplore.measure.tracks import NoTracksError
from glassexplore.particles import Trajectory
from glassexplore.particles.text import DescriptionRows
from glassexplore.plots.properties import get_color_values
from glassexplore.settings.analysis import OptionalMeasureSettings
from glassexplore.support.progress import Progress

_LEGACY_STEMS = "snapshot d2min neighbor_change g msd activity shap ages confusion truth prediction"

# The files of version 0.2, which wrote no manifest; see `write_directory_atomically`.
LEGACY_FILES = [
    *("results.nc", "model.nc", "scores.csv", "run.gif", "particles.xyz", "particles.dump"),
    *(
        f"{name}.{suffix}"
        for name in _LEGACY_STEMS.split()
        for suffix in ("csv", "svg", "pdf", "png")
    ),
]


class OutputDirectory:
    """Writes the results of `runs[0]` into the empty directory `path`.

    The options are keyword arguments of `AnalysisSettings` and `OptionalMeasureSettings`.
    `pair` is the index of the pair of frames that the maps show.
    """

    def __init__(
        self,
        path: Path,
        runs: list[Trajectory],
        analysis_options: dict[str, Any],
        pair: int,
        extra_options: dict[str, Any],
        color_by: str = "",
    ) -> None:
        run_expressions = [FreeVariable(f"run_{k}").with_value(run) for k, run in enumerate(runs)]
        analysis_call = CachedCall(analyze, run_expressions[0], **analysis_options)
        self.analysis: Analysis = Evaluator()(analysis_call)
        self.report: Any = None
        self.model_reason = ""
        extras, pairs = OptionalMeasureSettings(**extra_options), self.analysis.pairs
        frame = pairs[pair][0] if -len(pairs) <= pair < len(pairs) else 0
        self._path = path
        self._context = AnalysisContext(
            run_expressions,
            analysis_call,
            frame=frame,
            pair=pair,
            wavenumber=extras.wavenumber,
            color_by=color_by,
        )
        is_tab_enabled = {"Dynamics": extras.dynamics or extras.wavenumber, "Order": extras.order}
        tabs = [figures for tab, figures in FIGURES.items() if is_tab_enabled.get(tab, True)]
        self._figures = {name: figure for tab in tabs for name, figure in tab.items()}
        if color_by:
            get_color_values(runs[0][frame], color_by)  # validates it before the slow steps
        if self.analysis.pairs and not self.analysis.why_no_cutoff:
            if not color_by:
                del self._figures["snapshot"]  # the maps show the particles
            if pair:
                self.analysis.maps(pair)  # validates the index before the slow steps

    def run_model(
        self, choice: ModelChoice, training_options: dict[str, Any], progress: Progress
    ) -> None:
        """Train or apply the model of `choice`, write model.nc, and add the model's figures."""
        # Imported lazily, so that an analysis without a model does not load the learning code.
        from glassexplore.figures.user_data.models import select_figures
        from glassexplore.figures.user_data.training import (
            make_report_call,
            make_shap_call,
            resolve_model_choice,
        )

        choice, self.model_reason = resolve_model_choice(
            choice, training_options, *(r.value for r in self._context.runs)
        )
        report = make_report_call(
            choice, self._context.runs, self.analysis.settings, training_options
        )
        self.report = Evaluator(progress)(report)
        Evaluator(progress)(shap := make_shap_call(report, rounds=2))
        self._context = replace(self._context, report=report, shap=shap)
        self.report.model.save(self._path / "model.nc")
        self._figures |= select_figures(choice.task, graph=shap is None)

    def write_measurements(
        self, particle_format: str | None, gif: bool, progress: Progress
    ) -> None:
        """Write results.nc and, optionally, per-particle results in `particle_format` and a GIF."""
        save_results(self.analysis.results(progress), self._path / "results.nc")
        if particle_format:
            self.analysis.write_particles(
                self._path / f"particles.{particle_format}", progress=progress
            )
        if gif:
            from glassexplore.plots.export.movie import save_gif

            save_gif(self.analysis.frames, self._path / "run.gif", progress=progress)

    def write_figures(self, format: str, progress: Progress) -> DescriptionRows:
        """Write each figure in `format` and as CSV. Return captions, and reasons for omissions."""
        notes: DescriptionRows = []
        omitted: dict[str, list[str]] = {}  # by reason
        gc.freeze()  # so that the collections below do not traverse the imported modules
        for index, (name, figure) in enumerate(self._figures.items()):
            progress(index / len(self._figures), "Drawing")
            try:
                notes.append((name, self._save_figure(name, figure, format)))
            except (FigureUnavailableError, NoTracksError) as error:
                omitted.setdefault(str(error), []).append(name)
            gc.collect()  # a figure's canvas is large, and held in reference cycles
        already_printed = ("g", "scores")  # with the analysis and the report
        notes = [(name, note) for name, note in notes if note and name not in already_printed]
        return notes + [
            ("left out", f"{', '.join(names)}: {reason}") for reason, names in omitted.items()
        ]

    def _save_figure(self, name: str, figure: Figure, format: str) -> str:
        spec = self._context.get_spec(figure)
        if isinstance(spec, str):
            raise FigureUnavailableError(spec)
        result = FigureResult(spec)
        result.evaluator(spec.data)
        for suffix in {"csv", format} & set(spec.formats):
            result.save(self._path / f"{name}.{suffix}")
        return result.note
