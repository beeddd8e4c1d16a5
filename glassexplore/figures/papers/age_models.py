"""Figures of the age models: their explanations (the paper's Fig. 5), scores and training."""

from typing import Any

import xarray as xr

from glassexplore.figures.expression import PROGRESS, Call, Expression, GeneratorCall
from glassexplore.figures.papers.age import (
    CONDITION_BY_LABEL,
    make_pair_correlation_call,
    make_study_call,
)
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.learn.age.model import age_model
from glassexplore.plots import age_explanations, age_scores, age_structure
from glassexplore.plots.models.training import plot_training_curve
from glassexplore.settings.age import AGE_MODELS, PASSIVE_AGE
from glassexplore.studies.age.live_training import train_classifier_live
from glassexplore.studies.age_results import model_table
from glassexplore.studies.age_scores import accuracy

PAPER_BIN = "g_AA(1.65)"
_PAPER_SETTINGS = {"model": "paper", "feature": PAPER_BIN}
_TRAINING_PARAMETERS = ["n", "main_condition", "layers", "first_peak", "split"]


def make_model_call(n: int, model: str) -> Call:
    """Return the expression for a shipped model, which `reproduce` overrides with a new one."""
    return Call(age_model, n, model).assign_name("model")


@define_figure(
    "What the model looks at (Fig. 5a)",
    "A dot per frame. If yellow lies to the right, a high value means old.",
    parameters=["n", "model"],
    files={f"fig5_beeswarm_{model}": {"model": model} for model in AGE_MODELS},
)
def draw_beeswarm(n: int, model: str) -> FigureSpec:
    model_call = make_model_call(n, model)
    return FigureSpec(model_call, Call(age_explanations.age_beeswarm, model_call))


@define_figure(
    "Partial dependence (Fig. 5b, c)",
    "The mean answer as this one feature is swept and the others stay. Try Tq.",
    parameters=["n", "model", "feature"],
    files={"fig5_t_quench": _PAPER_SETTINGS | {"feature": "t_quench"}, "fig5_bin": _PAPER_SETTINGS},
)
def draw_partial_dependence(n: int, model: str, feature: str) -> FigureSpec:
    model_call = make_model_call(n, model)
    curve = model_call.call_method("partial_dependence", feature).assign_name("curve")
    return FigureSpec(curve, Call(age_explanations.plot_age_partial_dependence, model_call, curve))


@define_figure(
    "SHAP dependence",
    "The feature's share of the answer in real frames, one dot each.",
    parameters=["n", "model", "feature"],
    files={"shap_dependence": _PAPER_SETTINGS},
)
def draw_shap_dependence(n: int, model: str, feature: str) -> FigureSpec:
    model_call = make_model_call(n, model)
    return FigureSpec(
        model_call, Call(age_explanations.plot_age_shap_dependence, model_call, feature)
    )


@define_figure(
    "Where the bin lies",
    "If the feature is a bin of g(r), it is shaded here, at Tq = 0.25.",
    parameters=["n", "feature"],
    files={"bin_in_g": _PAPER_SETTINGS},
)
def draw_bin_location(n: int, feature: str) -> FigureSpec:
    g = make_pair_correlation_call(n, "0.25")
    return FigureSpec(g, Call(age_structure.pair_correlation_plot, g, marked=feature))


def _select_comparison_scores(n: int, knows_temperature: bool) -> Expression:
    return (
        make_study_call("compare_age_models", n)
        .call_method("sel", told="yes" if knows_temperature else "no")
        .assign_name("scores")
    )


@define_figure(
    "Error of the passive age",
    f"That is {PASSIVE_AGE}. Taking the heat out of a frame ('structure') reveals what g(r) and "
    "the energy blur.",
    parameters=["n", "told"],
    files={"continuous_error": {"told": True}},
)
def draw_age_errors(n: int, knows_temperature: bool) -> FigureSpec:
    scores = _select_comparison_scores(n, knows_temperature)
    return FigureSpec(scores, Call(age_scores.plot_error_by_temperature, scores))


@define_figure(
    "Accuracy on the paper's classes",
    "Every score is from runs that the model never saw. A guess scores 0.25.",
    parameters=["n", "told"],
    files={"continuous_accuracy": {"told": True}},
)
def draw_class_accuracies(n: int, knows_temperature: bool) -> FigureSpec:
    scores = _select_comparison_scores(n, knows_temperature)
    return FigureSpec(scores, Call(age_scores.accuracy_by_temperature, scores))


@define_figure(
    "Trained and unseen temperatures",
    "The interval should cover 0.9 of the frames. All these glasses are passive.",
    parameters=["n", "told"],
    wide=True,
    files={"continuous_models": {"told": True}},
)
def tabulate_model_comparison(n: int, knows_temperature: bool) -> FigureSpec:
    scores = _select_comparison_scores(n, knows_temperature)
    table = Call(model_table, scores)
    return FigureSpec(
        scores,
        table=table.call_method("drop", columns="error of Tq") if knows_temperature else table,
    )


def _make_training_call(
    n: int, condition: str, layers: int, first_peak: bool, split: str
) -> Expression:
    """Return the training job that three figures share.

    It trains one fold of Table 2, so these figures have no files of their own.
    """
    arguments = n, CONDITION_BY_LABEL[condition], layers, first_peak, split
    return GeneratorCall(train_classifier_live, *arguments, progress=PROGRESS).assign_name("step")


def _format_pooled_accuracy(scores: xr.Dataset) -> str:
    pooled = scores.confusion.sum(["condition", "run"]).to_dataset()
    return f"Accuracy {float(accuracy(pooled)):.2f}; a guess, 0.25"


@define_figure(
    "Training curve",
    "The loss falls to nothing: the network learns its frames by heart.",
    parameters=_TRAINING_PARAMETERS,
)
def draw_training_loss(*settings: Any) -> FigureSpec:
    step = _make_training_call(*settings)
    return FigureSpec(step, Call(plot_training_curve, step.get_attribute("loss"), "cross-entropy"))


@define_figure(
    "Test frames",
    "What it learned that holds on frames it has not seen.",
    parameters=_TRAINING_PARAMETERS,
)
def draw_test_confusion(*settings: Any) -> FigureSpec:
    step = _make_training_call(*settings)
    scores = step.get_attribute("scores")
    return FigureSpec(
        step,
        Call(age_scores.plot_age_confusion_matrix, scores),
        note=Call(_format_pooled_accuracy, scores),
    )


@define_figure(
    "SHAP values",
    "They appear at once and sharpen; see if the order holds.",
    parameters=_TRAINING_PARAMETERS,
    wide=True,
)
def draw_live_beeswarm(*settings: Any) -> FigureSpec:
    step = _make_training_call(*settings)
    return FigureSpec(
        step, Call(age_explanations.plot_classifier_beeswarm, step.get_attribute("explanation"))
    )
