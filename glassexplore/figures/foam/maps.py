"""Maps of the predicted and true rearrangements in a segment of a foam run, and training curves.

Like all live figures, each takes the analysis and then its page parameters. Without a forecast it
returns `analysis.lack`: the reason, or None while the forecast is pending.
"""

from dataclasses import replace

import numpy as np

from glassexplore.figures.expression import PROGRESS, Call
from glassexplore.figures.foam.analysis import FoamAnalysis, ModelPair
from glassexplore.figures.particle_style import ParticleStyle
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.learn.scores import compute_event_scores, pearson, residual_pearson
from glassexplore.plots.models.training import plot_training_curve
from glassexplore.plots.particles import color_limits, particle_map
from glassexplore.studies.foam.maps import simulate_perturbed_d2min

TARGET_LABELS = {"d2min": "log₁₀ D²min", "events": "neighbour change"}
NO_REARRANGEMENT_MESSAGES = {"d2min": "Nothing rearranged", "events": "No disc changed neighbours"}


def make_truth_style(analysis: FoamAnalysis, target: str, residual: bool = False) -> ParticleStyle:
    """Return the truth's style. Its colour limits are rounded, so that they seldom change."""
    truth = analysis.make_truth_expression(target, residual)
    if residual:
        limit = (
            _round_outward(*color_limits(truth.value, symmetric=True))[1]
            if target == "d2min"
            else 0.5
        )
        return ParticleStyle(
            truth, f"{TARGET_LABELS[target]}, residual", (-limit, limit), "diverging"
        )
    limits = _round_outward(*color_limits(truth.value)) if target == "d2min" else (0.0, 1.0)
    return ParticleStyle(truth, TARGET_LABELS[target], limits)


def make_prediction_style(
    analysis: FoamAnalysis, target: str, residual: bool = False
) -> ParticleStyle:
    """Return the prediction's style, which shares the truth's colour scale."""
    values = analysis.make_prediction_expression(target, residual)
    return replace(make_truth_style(analysis, target, residual), values=values)


@define_figure(
    "Prediction",
    "Made from one still frame, before anything moved.",
    parameters=["target", "residual"],
)
def draw_prediction(
    analysis: FoamAnalysis, target: str, residual: bool = False
) -> FigureSpec | str | None:
    if analysis.models is None:
        return analysis.lack
    plot = make_prediction_style(analysis, target, residual).make_plot_call(
        analysis.segment.frame_expression
    )
    noise_text = f"from positions off by {analysis.noise:g}" if analysis.noise else ""
    note = " · ".join(
        filter(None, [*_format_scores(analysis, target), noise_text, analysis.models.caveat])
    )
    return FigureSpec(plot=plot, note=note)


@define_figure(
    "Another model",
    "On the same noisy frame. 'measured' is made for noise, and 'mechanics' is not.",
    parameters=["target", "residual"],
)
def draw_comparison_prediction(
    analysis: FoamAnalysis, target: str, residual: bool
) -> FigureSpec | str | None:
    if analysis.comparison is None:
        return analysis.lack
    style = replace(
        make_truth_style(analysis, target, residual),
        values=analysis.make_comparison_expression(target, residual),
    )
    scores = " · ".join(
        _format_scores(replace(analysis, forecast=analysis.comparison.forecast), target)
    )
    note = f"{analysis.comparison.model.value.name!r}: {scores}"
    return FigureSpec(plot=style.make_plot_call(analysis.segment.frame_expression), note=note)


@define_figure(
    "Simulating the noisy frame",
    "No model: the same noisy frame, run on with the true forces, which an experiment lacks.",
    parameters=["target", "residual"],
)
def draw_noisy_simulation(
    analysis: FoamAnalysis, target: str, residual: bool
) -> FigureSpec | str | None:
    if analysis.comparison is None:
        return analysis.lack
    style = replace(
        make_truth_style(analysis, "d2min", residual),
        values=analysis.make_simulation_expression(residual),
    )
    if not analysis.has_rearrangements("d2min"):
        note = _format_missing_score("d2min")
    else:
        score = pearson(analysis.comparison.simulated_log_d2min, analysis.get_truth("d2min"))
        note = f"Pearson {score:.2f}"
        note += "" if target == "d2min" else ", for D²min"
    return FigureSpec(plot=style.make_plot_call(analysis.segment.frame_expression), note=note)


draw_latest_prediction = replace(
    draw_prediction,
    hint="The model so far, on the foam above, which it has never seen.",
    parameters=("target",),
)


@define_figure(
    "Truth",
    "Look for the same bright patches, on the same colour scale.",
    parameters=["target", "residual"],
)
def draw_truth(
    analysis: FoamAnalysis, target: str = "d2min", residual: bool = False
) -> FigureSpec | str | None:
    if residual and analysis.models is None:
        return analysis.lack
    start = analysis.segment.frame.time
    plot = make_truth_style(analysis, target, residual).make_plot_call(
        analysis.segment.frame_expression
    )
    return FigureSpec(plot=plot, note=f"From t = {start:,.0f} to {start + analysis.lag:,.0f}")


draw_unperturbed_truth = replace(
    draw_truth, title="Unperturbed", hint="What really happened.", parameters=()
)


@define_figure(
    "Mean of 10 replicas",
    "Each starts with its discs moved by up to d/2. Which patches survive?",
    parameters=["d"],
)
def draw_replica_mean(analysis: FoamAnalysis, d: float) -> FigureSpec:
    def format_correlation(mean: np.ndarray) -> str:
        score = pearson(mean, analysis.truth.log_d2min)
        if not analysis.has_rearrangements("d2min"):
            return "Nothing rearranged in the unperturbed run, so there is no score"
        if np.isnan(score):
            return "Nothing rearranged in the replicas, so there is no score"
        return f"Pearson {score:.2f} with the unperturbed map"

    before, style = analysis.segment.frame_expression, make_truth_style(analysis, "d2min")
    cutoffs = analysis.segment.cutoffs
    mean = Call(
        simulate_perturbed_d2min, before, d, analysis.lag, cutoffs, progress=PROGRESS
    ).assign_name("mean")
    plot = Call(particle_map, before, mean, style.label, clim=style.limits)
    return FigureSpec(mean, plot, note=Call(format_correlation, mean))


@define_figure(
    "Training curve",
    "The unseen run should leave the dashed baseline, and near the shipped model.",
    parameters=["target"],
)
def draw_training_curve(
    analysis: FoamAnalysis, latest: ModelPair | None, target: str
) -> FigureSpec | str | None:
    """Plot the curve of `latest`, as `analysis.models` changes only between segments."""
    if analysis.lack or latest is None or latest.training_step is None:
        return analysis.lack
    if latest.training_step.value.curves[target].isna().all(axis=None):
        reason = NO_REARRANGEMENT_MESSAGES[target]
        return f"{reason} in the training runs, so there is nothing to learn."
    label = "Pearson correlation" if target == "d2min" else "F1 score"
    plot = Call(
        plot_training_curve, latest.training_step.get_attribute("curves").get_item(target), label
    )
    return FigureSpec(plot=plot, note=latest.caveat)


@define_figure(
    "Training curve",
    "The graph network takes minutes to learn, so this is the record of the shipped one.",
)
def draw_shipped_training_curve(analysis: FoamAnalysis) -> FigureSpec | str | None:
    if analysis.models is None:
        return analysis.lack
    return FigureSpec(plot=Call(plot_training_curve, analysis.models.model.get_attribute("curve")))


def _format_missing_score(target: str) -> str:
    return f"{NO_REARRANGEMENT_MESSAGES[target]}, so there is no score"


def _format_scores(analysis: FoamAnalysis, target: str) -> list[str]:
    assert analysis.forecast and analysis.baseline_forecast
    y_true = analysis.get_truth(target)
    if not analysis.has_rearrangements(target):
        return [_format_missing_score(target)]
    if target == "events":
        model_f1, baseline_f1 = (
            compute_event_scores(forecast.events, y_true)["f1"]
            for forecast in (analysis.forecast, analysis.baseline_forecast)
        )
        baseline_text = (
            f"{baseline_f1:.2f}" if analysis.baseline_forecast.events.any() else "calls none"
        )
        return [f"F1 {model_f1:.2f}", f"position alone {baseline_text}"]
    y_pred, y_baseline = analysis.get_prediction(target), analysis.get_baseline_prediction(target)
    scores = {
        "Pearson": pearson(y_pred, y_true),
        "position alone": pearson(y_baseline, y_true),
        "residual": residual_pearson(y_pred, y_true, y_baseline),
    }
    if np.isnan(scores["Pearson"]):
        return ["The model predicts the same for every disc, so there is no score"]
    return [f"{name} {score:.2f}" for name, score in scores.items() if np.isfinite(score)]


def _round_outward(low: float, high: float) -> tuple[float, float]:
    """Round `low` down and `high` up to multiples of 0.5."""
    return float(np.floor(2 * low) / 2), float(np.ceil(2 * high) / 2)
