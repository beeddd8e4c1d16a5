"""The foam paper's figures, computed from glassexplore's runs."""

from functools import partial

import xarray as xr

from glassexplore.figures.expression import Call
from glassexplore.figures.spec import Figure, FigureSpec, define_figure
from glassexplore.learn.scores import pearson
from glassexplore.plots import foam_scores
from glassexplore.plots.foam_maps import field_map
from glassexplore.settings.foam import LAGS
from glassexplore.studies.foam.ablation.learning_curves import CURVE_MODELS
from glassexplore.studies.foam_paper import foam_results, score_table


def make_study_call(name: str, preset: str) -> Call:
    """Return the expression for a shipped result, which `reproduce` overrides with a new one."""
    return Call(foam_results, name, preset).assign_name(name)


def format_map_correlation(frame: xr.Dataset, field: str) -> str:
    """Format the correlation of `field` with the true log D²min, or "" if it predicts no D²min."""
    comparable = field in ("predicted", "linear", "mlp")
    return f"Pearson {pearson(frame[field], frame.log_d2min):.2f}" if comparable else ""


def _define_activity_figure(title: str, hint: str, field: str, wide: bool = False) -> Figure:
    def build_spec(preset: str, lag: int) -> FigureSpec:
        result = make_study_call("activity", preset)
        return FigureSpec(result, Call(field_map, result, field, lag=lag))

    return Figure(
        title, hint, ("preset", "lag"), build_spec, wide, {"fig1_maps": {"lag": list(LAGS)}}
    )


ACTIVITY = [
    _define_activity_figure(
        "log D²min (Fig. 1)", "Raise Δt: patches spread out from the obstacle.", "log_d2min", True
    ),
    _define_activity_figure(
        "D²min", "On a linear scale, only the few largest rearrangements show.", "d2min"
    ),
    _define_activity_figure(
        "Neighbour changes", "Yellow discs gained or lost a neighbour.", "events"
    ),
]


def _build_ablation_spec(name: str, score: str, preset: str, authors: bool = False) -> FigureSpec:
    result = make_study_call(name, preset)
    show_published = authors and preset == "published"
    note = "Rings are the paper's values." if show_published else ""
    return FigureSpec(
        result, Call(foam_scores.ladder_plot, result, score, authors=show_published), note=note
    )


def _define_score_table(title: str, hint: str, name: str, score: str) -> Figure:
    def build_spec(preset: str) -> FigureSpec:
        result = make_study_call(name, preset)
        table = (
            Call(score_table, result.get_item(score))
            .call_method("dropna", how="all")
            .assign_name("means")
        )
        labeled = table.call_method("add_prefix", "Δt = ").call_method("rename_axis", columns=None)
        return FigureSpec(result, table=labeled)

    return Figure(title, hint, ("preset",), build_spec, files={f"table_{score}": {}})


REGRESSION = [
    Figure(
        "Predicting D²min (Fig. 2)",
        "The one big step is telling the model where the obstacle is. Position alone does nearly "
        "as well. Bars are the spread between test runs.",
        ("preset", "authors"),
        partial(_build_ablation_spec, "regression", "pearson"),
        files={"fig2_pearson": {"authors": True}},
    ),
    Figure(
        "What is more than position",
        "The residual correlation: the partial correlation of prediction and truth, given the "
        "position baseline. That baseline itself scores 0.",
        ("preset",),
        partial(_build_ablation_spec, "regression", "residual"),
        files={"fig2_residual": {}},
    ),
    _define_score_table(
        "Pearson correlation", "The mean over test frames.", "regression", "pearson"
    ),
    _define_score_table(
        "Residual correlation",
        "The partial correlation, given the position baseline.",
        "regression",
        "residual",
    ),
]


@define_figure(
    "Four scores (Fig. 8)",
    "Accuracy looks good only because events are rare.",
    parameters=["preset"],
    files={"fig8_metrics": {}},
)
def draw_classification_metrics(preset: str) -> FigureSpec:
    result = make_study_call("classification", preset)
    return FigureSpec(result, Call(foam_scores.metrics_plot, result))


EVENTS = [
    Figure(
        "Predicting neighbour changes (Fig. 4)",
        "Weighted logistic regression, scored on events as the authors count them.",
        ("preset", "authors"),
        partial(_build_ablation_spec, "classification", "f1"),
        files={"fig4_f1": {"authors": True}},
    ),
    draw_classification_metrics,
    _define_score_table("F1 score", "A frame without events scores 0.", "classification", "f1"),
]


def _define_prediction_figure(title: str, hint: str, **fields: str) -> Figure:
    def build_spec(preset: str, example: int, target: str) -> FigureSpec:
        result, field = make_study_call("predictions", preset), fields[target]
        note = Call(format_map_correlation, result.call_method("sel", example=example), field)
        return FigureSpec(result, Call(field_map, result, field, example=example), note=note)

    files = {
        stem: {"example": [1, 2, 3], "target": target}
        for stem, target in (("fig3_d2min", "d2min"), ("fig5_events", "events"))
    }
    return Figure(title, hint, ("preset", "example", "target"), build_spec, files=files)


TRUTH_MAP = _define_prediction_figure(
    "Truth (Figs. 3 and 5)", "What happened in Δt = 300.", d2min="log_d2min", events="events"
)
LINEAR_MAP = _define_prediction_figure(
    "The paper's linear model", "A halo around the obstacle.", d2min="linear", events="probability"
)
MLP_MAP = _define_prediction_figure(
    "The paper's MLP, or binary map", "Still only the halo.", d2min="mlp", events="called"
)


def _build_learning_curve_spec(model: str, preset: str) -> FigureSpec:
    result = make_study_call("curves", preset)
    return FigureSpec(result, Call(foam_scores.training_plot, result, model))


TRAINING = [
    Figure(
        f"Fig. 7: {model}",
        "The curves meet, so more data would not help. Δt = 600; bars span ten folds.",
        ("preset",),
        partial(_build_learning_curve_spec, model),
        files={"fig7_training_curves": {}},
    )
    for model in CURVE_MODELS
]


def _build_perturbation_spec(preset: str, d: float = 0.0) -> FigureSpec:
    result = make_study_call("perturbation", preset)
    return FigureSpec(result, Call(field_map, result, "log_d2min", d=d))


@define_figure(
    "Correlation against d",
    "The future is written in the structure: it survives shifts of a quarter diameter.",
    parameters=["preset"],
    files={"fig6_correlation": {}},
)
def draw_perturbation_correlation(preset: str) -> FigureSpec:
    result = make_study_call("perturbation", preset)
    return FigureSpec(result, Call(foam_scores.perturbation_plot, result))


PERTURBATION = [
    Figure(
        "Unperturbed (Fig. 6)",
        "One trajectory.",
        ("preset",),
        _build_perturbation_spec,
        files={"fig6_perturbation": {}},
    ),
    Figure(
        "Mean of 10 replicas",
        "Raise d until the pattern is lost.",
        ("preset", "d"),
        _build_perturbation_spec,
        files={"fig6_perturbation": {"d": [0.3, 0.5, 0.8, 0.9, 1.0]}},
    ),
    draw_perturbation_correlation,
]
