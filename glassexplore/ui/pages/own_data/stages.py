"""The slow computations that the own-data page's cards share. They run in the worker pool."""

from dataclasses import replace
from typing import Any

from glassexplore.analysis.measurement import analyze
from glassexplore.figures.expression import Evaluator, FreeVariable
from glassexplore.figures.user_data.context import AnalysisContext, CachedCall
from glassexplore.figures.user_data.training import (
    make_report_call,
    make_shap_call,
    resolve_model_choice,
)
from glassexplore.measure.structure import select_typical_frame
from glassexplore.support.progress import Progress
from glassexplore.ui.pages.own_data.settings import LibraryOptions
from glassexplore.ui.pages.own_data.sources import read_runs


class StageCache:
    """Caches the latest result of each stage, so that a change reruns only dependent stages."""

    def __init__(self) -> None:
        self._latest: dict[str, CachedCall] = {}

    def compute_context(
        self, view: str, source: Any, grouping: str, options: LibraryOptions, progress: Progress
    ) -> AnalysisContext:
        """Compute the inputs of the figures of `view`."""

        def run_stage(call: CachedCall, task: str) -> CachedCall:
            progress(0, task)
            if (cached := self._latest.get(call.name)) is not None and cached == call:
                return cached
            Evaluator(progress)(call)
            self._latest[call.name] = call
            return call

        read_call = CachedCall(
            read_runs, FreeVariable("source").with_value(source), grouping, options.reading
        )
        runs = run_stage(read_call.assign_name("runs"), "Reading").value
        frame = run_stage(
            CachedCall(select_typical_frame, runs[0]).assign_name("typical_frame"), "Reading"
        ).value
        context = AnalysisContext(
            runs, property_names=tuple(frame.properties), particle_count=len(frame)
        )
        if view == "Data":
            return context
        if view == "Learn":
            choice_call = CachedCall(
                resolve_model_choice, options.model, options.training, *runs
            ).assign_name("choice")
            choice, reason = run_stage(choice_call, "Choosing a model").value
            report = run_stage(
                make_report_call(choice, runs, options.analysis, options.training), "Learning"
            )
            shap = make_shap_call(report, rounds=1)
            shap = shap and run_stage(shap, "Computing SHAP values")
            return replace(context, report=report, model_reason=reason, shap=shap)
        analysis = run_stage(
            CachedCall(analyze, runs[0], **options.analysis).assign_name("analysis"),
            "Finding the cutoff",
        )
        analysis.value.describe()  # finds the cutoff in the pool, not on the page's thread
        return replace(context, analysis=analysis)
