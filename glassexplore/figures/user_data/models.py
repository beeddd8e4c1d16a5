"""Figures of a model's scores, predictions and explanations on a user's runs."""

from glassexplore.analysis.report import Report
from glassexplore.figures.expression import Call
from glassexplore.figures.spec import Figure, FigureSpec, define_figure
from glassexplore.figures.user_data import history
from glassexplore.figures.user_data.context import CachedCall
from glassexplore.figures.user_data.measures import format_frame_time
from glassexplore.learn.graph.spec import is_foam_spec
from glassexplore.plots import own_data
from glassexplore.plots.explanations import beeswarm, plot_partial_dependence
from glassexplore.plots.models.influence import plot_influence_map
from glassexplore.plots.models.training import plot_training_curve
from glassexplore.settings.age import PASSIVE_AGE


@define_figure(
    "Scores",
    "On frames that the model never saw, ± their spread. It has learned only as much as it beats "
    "the baselines.",
    parameters=["report", "model_reason"],
    wide=True,
)
def tabulate_scores(report: CachedCall, model_reason: str) -> FigureSpec | str:
    summary = f"{model_reason} {report.value.verdict} {report.value.split}".strip()
    if report.value.scores.empty:
        return summary
    return FigureSpec(
        table=report.call_method("table"),
        display_table=report.call_method("readable"),
        note=summary,
    )


@define_figure("Truth", "What happened after one test frame.", parameters=["report"])
def draw_truth(report: CachedCall) -> FigureSpec | str:
    if "truth" not in report.value.tested:
        return "There is no later frame to compare the prediction with."
    return FigureSpec(
        plot=Call(own_data.plot_test_frame, report, "truth"),
        note=format_frame_time(report.value.frame),
    )


@define_figure(
    "Prediction",
    "What the model expects from that frame alone, on the same scale.",
    parameters=["report"],
)
def draw_prediction(report: CachedCall) -> FigureSpec:
    return FigureSpec(
        plot=Call(own_data.plot_test_frame, report, "prediction"),
        note=format_frame_time(report.value.frame),
    )


@define_figure("Confusion matrix", "Right guesses lie on the diagonal.", parameters=["report"])
def draw_confusion_matrix(report: CachedCall) -> FigureSpec:
    return FigureSpec(plot=Call(own_data.plot_confusion_matrix, report))


@define_figure(
    "Passive age",
    f"It is {PASSIVE_AGE}. For a glass that ages like ours, that is the time since its quench.",
    parameters=["report"],
)
def draw_passive_ages(report: CachedCall) -> FigureSpec:
    if len(report.value.tested) == 1:
        return FigureSpec(table=Call(own_data.tabulate_passive_ages, report))
    return FigureSpec(plot=Call(own_data.plot_passive_ages, report))


@define_figure(
    "SHAP values",
    "The features that move the prediction most are on top.",
    parameters=["report", "shap"],
)
def draw_beeswarm(report: CachedCall, shap: CachedCall) -> FigureSpec:
    # The title is for the downloaded figure, which has no note.
    plot = Call(beeswarm, shap, report.get_attribute("samples"), title="Your frames")
    return FigureSpec(plot=plot, note=f"They explain {_describe_samples(report.value)}.")


@define_figure(
    "Partial dependence",
    "The mean prediction over the model's training data, as the top feature alone is varied.",
    parameters=["report", "shap"],
)
def draw_partial_dependence(report: CachedCall, shap: CachedCall) -> FigureSpec:
    feature = str(shap.value.abs().mean().idxmax())
    curve = report.call_method("partial_dependence", feature).assign_name("curve")
    samples = report.get_attribute("samples").get_item(feature)
    note = f"The dots are {_describe_samples(report.value)}."
    return FigureSpec(
        data=curve, plot=Call(plot_partial_dependence, curve, samples=samples), note=note
    )


@define_figure(
    "Which neighbours mattered?",
    "For the most active particle of the prediction. Red ones raise it, and blue ones lower it.",
    parameters=["report"],
)
def draw_influence(report: CachedCall) -> FigureSpec:
    table = report.call_method("influence").assign_name("influence")
    return FigureSpec(table, Call(plot_influence_map, table, report.value.frame.units.length))


@define_figure(
    "Training curve",
    "If the validation loss rises while the training loss falls, it is learning by heart.",
    parameters=["report"],
)
def draw_training_curve(report: CachedCall) -> FigureSpec:
    plot = Call(plot_training_curve, report.get_attribute("model").get_attribute("curve"))
    is_shipped = is_foam_spec(report.value.model.recipe)
    return FigureSpec(
        plot=plot, note=f"It learned from {'our foams' if is_shipped else 'your frames'}."
    )


def select_figures(task: str, graph: bool = False) -> dict[str, Figure]:
    """Return the figures for `task`, keyed by file stem. A `graph` network has no SHAP figures."""
    age_figures = {
        "ages": draw_passive_ages,
        "fictive_temperature": history.draw_fictive_temperature,
        "local_age": history.draw_local_age,
    }
    by_task = {"age": {"confusion": draw_confusion_matrix}, "shipped-age": age_figures}
    task_figures = by_task.get(task, {"truth": draw_truth, "prediction": draw_prediction})
    if graph:
        return {
            "scores": tabulate_scores,
            **task_figures,
            "influence": draw_influence,
            "curve": draw_training_curve,
        }
    return {
        "scores": tabulate_scores,
        **task_figures,
        "shap": draw_beeswarm,
        "dependence": draw_partial_dependence,
    }


def _describe_samples(report: Report) -> str:
    """Describe the samples that `report` explains, as in "100 particles of your test data"."""
    count, data = len(report.samples), "data" if report.scores.empty else "test data"
    sample = "frame" if report.frame is None else "particle"
    return f"{count} {sample}{'s' * (count != 1)} of your {data}"
