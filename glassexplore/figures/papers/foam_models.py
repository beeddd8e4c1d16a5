"""Figures beyond the foam paper: the shipped models and the foam's yield transition."""

from collections.abc import Callable

from glassexplore.figures.expression import Call, Expression
from glassexplore.figures.papers.foam import format_map_correlation, make_study_call
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.learn.shipped import plasticity_model
from glassexplore.plots import explanations, foam_scores
from glassexplore.plots.foam_maps import field_map, gliding_velocities, plot_shap_map
from glassexplore.settings.foam import ANY_PRESET, PRESETS
from glassexplore.studies.foam_explanations import (
    explain_example,
    family_importance,
    predict_example,
)
from glassexplore.studies.foam_paper import foam_results

_SHAP_PARAMETERS = ["preset", "model", "lag", "target"]
_BEST_MODEL_SETTINGS = {"model": "mechanics", "lag": 300, "target": "d2min"}
_NO_SHAP_MESSAGE = (
    "The graph network has no features, and so no SHAP values. On the Foam page, Explain shows "
    "which neighbours mattered to it."
)
_POLYDISPERSITY_PANELS = {"polydispersity": [0.0, 0.05, 0.15]}


@define_figure(
    "Shipped model",
    "With 'mechanics', the patches are where they are in the truth.",
    parameters=["preset", "example", "target", "model"],
    files={"shipped_prediction": _BEST_MODEL_SETTINGS | {"example": 1}},
)
def draw_shipped_prediction(preset: str, example: int, target: str, model: str) -> FigureSpec:
    frame = Call(predict_example, model, preset, example).assign_name("prediction")
    field = "predicted" if target == "d2min" else "calibrated"
    return FigureSpec(
        frame, Call(field_map, frame, field), note=Call(format_map_correlation, frame, field)
    )


@define_figure(
    "Shipped models on unseen runs",
    "The paper's three models stay close to the dashed position baseline; the others leave it.",
    parameters=["preset", "score"],
    files={"models": {"score": ["pearson", "residual", "f1"]}},
)
def draw_model_scores(preset: str, score: str) -> FigureSpec:
    result = make_study_call("models", preset)
    return FigureSpec(result, Call(foam_scores.models_plot, result, score))


@define_figure(
    "One model for every foam",
    "The same frames, with the models that were trained over the sliders' whole range.",
    parameters=["preset", "score"],
    files={"any_foam": {"score": "pearson"}},
)
def draw_any_foam_scores(preset: str, score: str) -> FigureSpec:
    result = make_study_call("models", preset)
    return FigureSpec(result, Call(foam_scores.models_plot, result, score, ANY_PRESET))


@define_figure(
    "At settings drawn at random",
    "A dot for each of thirty unseen foams. Above the dotted line, a model beats position alone.",
    parameters=["lag"],
    files={"shipped_drawn": {"lag": 300}},
)
def draw_random_setting_scores(lag: int) -> FigureSpec:
    result = Call(foam_results, "drawn").assign_name("drawn")
    return FigureSpec(result, Call(foam_scores.plot_random_setting_scores, result, lag))


@define_figure(
    "Trained on the other preset",
    "The same frames, with another obstacle and packing than the models have seen.",
    parameters=["preset", "score"],
    files={"transfer": {"score": "pearson"}},
)
def draw_transfer_scores(preset: str, score: str) -> FigureSpec:
    result = make_study_call("models", preset)
    (other_preset,) = set(PRESETS) - {preset}
    return FigureSpec(result, Call(foam_scores.models_plot, result, score, other_preset))


@define_figure(
    "With noisy positions",
    "Noise swamps the net forces that 'mechanics' reads. 'measured' lets it relax away first.",
    parameters=["preset", "score", "lag"],
    files={"noise": {"score": "pearson", "lag": 300}},
)
def draw_noise_scores(preset: str, score: str, lag: int) -> FigureSpec:
    result = make_study_call("noise", preset)
    return FigureSpec(result, Call(foam_scores.noise_plot, result, score, lag))


@define_figure(
    "Calibration",
    "On the diagonal, a probability of 0.3 comes true three times in ten.",
    parameters=["preset", "lag"],
    files={"models": {"lag": 300}},
)
def draw_calibration(preset: str, lag: int) -> FigureSpec:
    result = make_study_call("models", preset)
    return FigureSpec(result, Call(foam_scores.plot_calibration, result, lag))


def _require_shap(build_spec: Callable[..., FigureSpec]) -> Callable[..., FigureSpec | str]:
    """Wrap `build_spec` so that it returns a message for the graph model, which has no SHAP."""
    return lambda preset, model, *rest: (
        _NO_SHAP_MESSAGE if model == "graph" else build_spec(preset, model, *rest)
    )


def _make_shap_call(preset: str, model: str, lag: int, target: str) -> Call:
    return Call(explain_example, model, preset, lag, target).assign_name("shap")


def _to_table(shap: Expression, variable: str) -> Expression:
    """Return `variable`, "shap" or "value", as a table of shape (samples, features)."""
    return shap.get_attribute(variable).call_method("to_pandas")


def _select_feature(shap: Expression, rank: int) -> Expression:
    """Return the feature of importance `rank`, from 1, or the last if there are too few."""
    importance = _to_table(shap, "shap").call_method("abs").call_method("mean")
    ranked = importance.call_method("sort_values", ascending=False).assign_name("importance")
    return ranked.get_attribute("index").get_item(slice(rank)).get_item(-1).assign_name("feature")


@define_figure(
    "Importance by family",
    "Does the model lean on structure, or only on where a disc is?",
    parameters=_SHAP_PARAMETERS,
    files={"shipped_importance": _BEST_MODEL_SETTINGS},
)
@_require_shap
def draw_family_importance(preset: str, model: str, lag: int, target: str) -> FigureSpec:
    shap = _make_shap_call(preset, model, lag, target)
    return FigureSpec(shap, Call(explanations.importance, Call(family_importance, shap)))


@define_figure(
    "SHAP beeswarm",
    "A dot per disc. If yellow lies to the right, a high value raises the prediction.",
    parameters=_SHAP_PARAMETERS,
    files={"shipped_beeswarm": _BEST_MODEL_SETTINGS},
)
@_require_shap
def draw_beeswarm(preset: str, model: str, lag: int, target: str) -> FigureSpec:
    shap = _make_shap_call(preset, model, lag, target)
    return FigureSpec(
        shap, Call(explanations.beeswarm, _to_table(shap, "shap"), _to_table(shap, "value"))
    )


@define_figure(
    "One feature on the discs",
    "Red is where this feature raises the prediction.",
    parameters=[*_SHAP_PARAMETERS, "rank"],
    files={"shipped_shap_map": _BEST_MODEL_SETTINGS | {"rank": 1}},
)
@_require_shap
def draw_shap_map(preset: str, model: str, lag: int, target: str, rank: int) -> FigureSpec:
    shap = _make_shap_call(preset, model, lag, target)
    frame, feature = (
        Call(predict_example, model, preset).assign_name("frame"),
        _select_feature(shap, rank),
    )
    return FigureSpec(shap, Call(plot_shap_map, frame, shap, feature), note=feature)


@define_figure(
    "Partial dependence",
    "The mean prediction if all discs had this value.",
    parameters=[*_SHAP_PARAMETERS, "rank"],
    files={"shipped_dependence": _BEST_MODEL_SETTINGS | {"rank": 1}},
)
@_require_shap
def draw_partial_dependence(
    preset: str, model: str, lag: int, target: str, rank: int
) -> FigureSpec:
    shap = _make_shap_call(preset, model, lag, target)
    feature = _select_feature(shap, rank)
    model_call = Call(plasticity_model, model, lag, preset).assign_name("model")
    curve = model_call.call_method("partial_dependence", feature, target, _to_table(shap, "value"))
    samples = shap.get_item("value").call_method("sel", feature=feature)
    label = "mean log₁₀ D²min" if target == "d2min" else "mean log-odds"
    return FigureSpec(
        shap, Call(explanations.plot_partial_dependence, curve.assign_name("curve"), label, samples)
    )


@define_figure(
    "The yield transition",
    "Below a yield force the foam stands still; the denser it is, the larger that force.",
    parameters=["preset"],
    wide=True,
    files={"sweep": {}},
)
def draw_yield_curves(preset: str) -> FigureSpec:
    result = make_study_call("sweep", preset)
    return FigureSpec(result, Call(foam_scores.sweep_plot, result))


@define_figure(
    "Crystalline order",
    "At small δ the foam is a crystal (yellow) with a few dislocations.",
    parameters=["preset", "polydispersity"],
    files={"gliding": _POLYDISPERSITY_PANELS},
)
def draw_hexatic_order(preset: str, polydispersity: float) -> FigureSpec:
    result = make_study_call("gliding", preset)
    return FigureSpec(result, Call(field_map, result, "psi6", polydispersity=polydispersity))


@define_figure(
    "Velocity field",
    "Relative to the mean flow. A crystal glides as a block; at δ = 0.15 it swirls.",
    parameters=["preset", "polydispersity"],
    files={"gliding": _POLYDISPERSITY_PANELS},
)
def draw_velocity_field(preset: str, polydispersity: float) -> FigureSpec:
    result = make_study_call("gliding", preset)
    return FigureSpec(result, Call(gliding_velocities, result, polydispersity))
