"""Translates a `ModelChoice` into the library call that trains or applies the model."""

from typing import Any

from glassexplore.analysis.age_estimation import apply_age
from glassexplore.analysis.age_training import train_age
from glassexplore.analysis.model_selection import (
    find_nearest_lag,
    find_nearest_size,
    select_estimator,
)
from glassexplore.analysis.plasticity import apply_plasticity, train_plasticity
from glassexplore.figures.expression import PROGRESS, Call, PrecomputedValue
from glassexplore.figures.user_data.context import CachedCall, ModelChoice
from glassexplore.learn.age.model import age_model
from glassexplore.learn.protocol import Explainable
from glassexplore.learn.registry import load_model
from glassexplore.learn.shipped import model_for, plasticity_model
from glassexplore.measure.structure import select_typical_frame
from glassexplore.particles import Trajectory
from glassexplore.settings.training import TrainingSettings
from glassexplore.support.errors import InputError

_FINE_TUNE_REASON = "Chose 'measured' to fine-tune, as no shipped model fits these frames as it is."


def resolve_model_choice(
    choice: ModelChoice, training_options: dict[str, Any], *runs: Trajectory
) -> tuple[ModelChoice, str]:
    """Replace "auto" in `choice` by the model that suits `runs`. Return it with the reason."""
    if (choice.task, choice.estimator) == ("age", "auto"):
        return choice._replace(estimator="linear"), ""
    if (choice.task, choice.estimator) == ("plasticity", "auto"):
        max_frames = TrainingSettings(**training_options).max_frames
        name, reason = select_estimator(
            runs, _drop_default_features(training_options).get("features"), max_frames
        )
        return choice._replace(estimator=name), reason
    if (choice.task, choice.model) != ("shipped", "auto"):
        return choice, ""
    try:
        name, reason = model_for(select_typical_frame(runs[0]))
    except InputError:
        if not choice.fine_tune_on:
            raise
        name, reason = "measured", _FINE_TUNE_REASON
    return choice._replace(model=name), reason


def make_report_call(
    choice: ModelChoice,
    runs: list[PrecomputedValue],
    analysis_options: dict[str, Any],
    training_options: dict[str, Any],
) -> CachedCall:
    """Return the call that computes the `Report`.

    The options are keyword arguments of `AnalysisSettings` and `TrainingSettings`.
    """
    first_run = runs[0]
    data = runs if len(runs) > 1 else first_run
    # Learning needs pairs at one lag, which comparing all with the first frame does not give.
    settings = _drop_keys(analysis_options, "from_first") | training_options
    if choice.task in ("plasticity", "age") and len(runs) == len(first_run.value) == 1:
        raise InputError(
            "A single snapshot cannot train a model. Choose a shipped one for a prediction."
        )
    if choice.task == "plasticity":
        settings = _drop_default_features(settings)
        call = CachedCall(train_plasticity, data, choice.estimator, **settings, progress=PROGRESS)
    elif choice.task == "age":
        settings = _drop_keys(training_options, "target", "features")
        edges = {"edges": list(choice.edges)} if choice.edges else {}
        call = CachedCall(train_age, data, choice.estimator, **edges, **settings, progress=PROGRESS)
    elif choice.task == "shipped":
        model = _make_plasticity_model_call(
            choice, first_run.value, analysis_options.get("lag")
        ).assign_name("model")
        settings = _drop_keys(settings, "features")
        call = CachedCall(
            apply_plasticity, model, data, choice.fine_tune_on, **settings, progress=PROGRESS
        )
    else:
        model = Call(age_model, find_nearest_size(first_run.value)).assign_name("model")
        active = {"active": True} if choice.active else {}
        tuning = choice.t_quench, choice.fine_tune_on
        call = CachedCall(apply_age, model, first_run, *tuning, **active, progress=PROGRESS)
    return call.assign_name("report")


def make_shap_call(report: CachedCall, rounds: int) -> CachedCall | None:
    """Return the call for the SHAP values of an evaluated `report`, or None if it has none."""
    if not isinstance(report.value.model, Explainable):
        return None
    return CachedCall(report.get_attribute("shap"), rounds=rounds).assign_name("shap")


def _make_plasticity_model_call(choice: ModelChoice, run: Trajectory, lag: float | None) -> Call:
    if choice.model.endswith(".nc"):
        return Call(load_model, choice.model)
    return Call(plasticity_model, choice.model, find_nearest_lag(run, lag), choice.preset)


def _drop_default_features(settings: dict[str, Any]) -> dict[str, Any]:
    """Remove "features" from `settings` if it has its default value.

    The command line passes defaults too, and explicit features rule out a graph network.
    """
    is_default = settings.get("features") == TrainingSettings.features
    return _drop_keys(settings, "features") if is_default else settings


def _drop_keys(settings: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in names}
