"""The age paper's Figs. 1 to 4 and Table 2, computed from glassexplore's runs."""

from functools import partial

import xarray as xr

from glassexplore.figures.expression import Call, Expression
from glassexplore.figures.spec import Figure, FigureSpec, define_figure
from glassexplore.plots import age_scores, age_structure
from glassexplore.plots.common.style import format_symbols
from glassexplore.plots.particles import particle_map
from glassexplore.settings.age import PAPER_SIZE
from glassexplore.settings.campaign import ACTIVE, CONDITIONS, MAIN_CONDITIONS, MAIN_TEMPERATURES
from glassexplore.studies.age.dataset import AgeingRuns, load_shipped_runs
from glassexplore.studies.age_results import age_results, class_table
from glassexplore.studies.age_scores import SPLITS, accuracy
from glassexplore.studies.age_structure import (
    compute_pair_correlation_change,
    load_snapshots,
    msd_by_age,
    pair_correlation_by_age,
    rank_by_change,
)

CONDITION_BY_LABEL = {condition.label: condition for condition in CONDITIONS}
_WARMEST_QUENCH = {"condition": "0.375"}
_MODEL_S_PARAMETERS = ["n", "layers", "first_peak", "show_random"]
_MODEL_S_FILE_SETTINGS = {"layers": 4, "first_peak": True, "show_random": True}
_CHANGED_BIN_COUNT = 6
_FAMILIES = {"M": ["M", "M_low", "M_high"], "S": [f"S({t:g})" for t in MAIN_TEMPERATURES]}


def make_runs_expression(n: int) -> Expression:
    """Return the expression for the shipped runs, which `reproduce` overrides with the user's."""
    return Call(AgeingRuns, n).with_value(Call(load_shipped_runs, n)).assign_name("runs")


def make_study_call(name: str, n: int) -> Call:
    """Return the expression for a shipped result, which `reproduce` overrides with a new one."""
    return Call(age_results, name, n)


def make_pair_correlation_call(n: int, condition: str) -> Call:
    return Call(
        pair_correlation_by_age, make_runs_expression(n), CONDITION_BY_LABEL[condition]
    ).assign_name("g")


def _select_splits(show_random: bool) -> tuple[str, ...]:
    return SPLITS if show_random else SPLITS[:1]


def _build_snapshot_spec(index: int, n: int, condition: str) -> FigureSpec:
    frames = Call(
        load_snapshots, make_runs_expression(n), CONDITION_BY_LABEL[condition]
    ).assign_name("frames")
    return FigureSpec(frames, Call(particle_map, frames.get_item(index), unit="σ"))


SNAPSHOTS = [
    Figure(
        title,
        hint,
        ("n", "condition"),
        partial(_build_snapshot_spec, k),
        files={"fig1_snapshots": _WARMEST_QUENCH},
    )
    for k, title, hint in (
        (0, "Young: age 1 (Fig. 1a)", "Try to tell this glass from the old one."),
        (1, "Old: age 1,000 (Fig. 1b)", "The same run, a thousand times as old."),
    )
]


@define_figure(
    "Structure hardly changes (Fig. 1c)",
    "The curves of four ages lie almost on one another. Zoom in to part them.",
    parameters=["n", "condition", "pair"],
    files={"fig1_g": _WARMEST_QUENCH | {"pair": "AA"}},
)
def draw_pair_correlation(n: int, condition: str, pair: str) -> FigureSpec:
    g = make_pair_correlation_call(n, condition)
    return FigureSpec(g, Call(age_structure.pair_correlation_plot, g, pair))


@define_figure(
    "Motion does (Fig. 1d)",
    "The older the glass, the longer its particles stay on the plateau.",
    parameters=["n", "condition"],
    files={"fig1_msd": _WARMEST_QUENCH},
)
def draw_msd(n: int, condition: str) -> FigureSpec:
    msd = Call(msd_by_age, make_runs_expression(n), CONDITION_BY_LABEL[condition]).assign_name(
        "msd"
    )
    return FigureSpec(msd, Call(age_structure.msd_plot, msd))


def _select_model_s_scores(n: int, layers: int, first_peak: bool) -> Call:
    coordinates = {"layers": layers, "input": "g" if first_peak else "ĝ"}
    return (
        make_study_call("single_temperature", n)
        .call_method("sel", **coordinates)
        .assign_name("scores")
    )


def _format_accuracy(scores: xr.Dataset) -> str:
    run_accuracies = accuracy(scores).to_series().dropna()
    spread = (
        f" ± {run_accuracies.std():.2f} over {len(run_accuracies)} runs"
        if len(run_accuracies) > 1
        else ""
    )
    return f"Accuracy {run_accuracies.mean():.2f}{spread}; a guess, 0.25"


def _define_confusion_figure(title: str, hint: str, split: str, stem: str) -> Figure:
    def build_spec(
        n: int, layers: int, first_peak: bool, show_random: bool, label: str
    ) -> FigureSpec | str:
        if split not in _select_splits(show_random):
            return "Switch on the paper's random split to compare."
        scores = _select_model_s_scores(n, layers, first_peak)
        selected = scores.call_method("sel", condition=label, split=split)
        return FigureSpec(
            scores,
            Call(age_scores.plot_age_confusion_matrix, selected),
            note=Call(_format_accuracy, selected),
        )

    files = {
        f"{stem}_{c.name}": _MODEL_S_FILE_SETTINGS | {"main_condition": c.label}
        for c in MAIN_CONDITIONS
    }
    return Figure(title, hint, (*_MODEL_S_PARAMETERS, "main_condition"), build_spec, files=files)


CONFUSION_BY_RUN = _define_confusion_figure(
    "On runs it never saw", "Most mistakes fall in the next decade.", "by run", "confusion"
)
CONFUSION_RANDOM_SPLIT = _define_confusion_figure(
    "With the paper's random split",
    "Each test frame has near twins among the training frames.",
    "random",
    "confusion_random",
)


@define_figure(
    "Model S, class by class (Table 2)",
    "Accuracy counts the four aged classes; spread is its deviation between runs.",
    parameters=_MODEL_S_PARAMETERS,
    wide=True,
    files={"table2": _MODEL_S_FILE_SETTINGS},
)
def tabulate_class_scores(n: int, layers: int, first_peak: bool, show_random: bool) -> FigureSpec:
    scores = _select_model_s_scores(n, layers, first_peak)
    comparable = show_random and first_peak and n == PAPER_SIZE
    table = Call(class_table, scores, _select_splits(show_random), with_paper=comparable)
    return FigureSpec(scores, table=table)


def _select_feature_study(n: int, temperature: str) -> Call:
    return (
        make_study_call("feature_selection", n)
        .call_method("sel", condition=temperature)
        .assign_name("selection")
    )


def _make_change_call(n: int, temperature: str) -> Call:
    condition = CONDITION_BY_LABEL[temperature]
    return Call(compute_pair_correlation_change, make_runs_expression(n), condition).assign_name(
        "change"
    )


def _find_top_ranked_features(selection: Expression) -> Expression:
    """Return the feature that each method ranks first most often, without duplicates."""
    by_fold = selection.get_attribute("ranking").call_method("sel", rank=1).call_method("to_pandas")
    modes = by_fold.call_method("mode", axis=1).get_item(0)
    return modes.call_method("unique").call_method("tolist").assign_name("features")


def _tabulate_ranking(selection: Expression) -> Expression:
    """Return a table with a row per method and fold (counted from 1), and a column per rank."""
    folds = selection.get_attribute("fold") + 1
    ranking = selection.get_attribute("ranking").call_method("assign_coords", fold=folds)
    table = ranking.call_method("to_series").call_method("unstack", "rank").assign_name("ranking")
    return table.call_method("add_prefix", "rank ").call_method("rename_axis", columns=None)


@define_figure(
    "Choosing a few bins (Fig. 2)",
    "Compare the bins that SHAP ranks first with those that change most with age.",
    parameters=["n", "temperature", "show_random"],
    wide=True,
    files={
        f"fig2_T{t:g}": {"temperature": f"{t:g}", "show_random": True} for t in MAIN_TEMPERATURES
    },
)
def draw_feature_selection(n: int, temperature: str, show_random: bool) -> FigureSpec:
    selection = _select_feature_study(n, temperature)
    selected = selection.call_method("sel", split=list(_select_splits(show_random)))
    return FigureSpec(selection, Call(age_scores.selection_plot, selected))


@define_figure(
    "The bins that change most (Fig. 3)",
    "A large relative change often comes with large noise.",
    parameters=["n", "temperature"],
    files={"fig3_change": {"temperature": "0.1"}},
)
def draw_most_changed_bins(n: int, temperature: str) -> FigureSpec:
    change = _make_change_call(n, temperature)
    features = (
        Call(rank_by_change, change).get_item(slice(_CHANGED_BIN_COUNT)).assign_name("features")
    )
    return FigureSpec(change, Call(age_structure.plot_pair_correlation_change, change, features))


@define_figure(
    "Each method's first choice",
    "SHAP's comes first. Bands span the runs: what counts is change against noise.",
    parameters=["n", "temperature"],
    files={"first_choices": {"temperature": "0.1"}},
)
def draw_top_ranked_bins(n: int, temperature: str) -> FigureSpec:
    change, features = (
        _make_change_call(n, temperature),
        _find_top_ranked_features(_select_feature_study(n, temperature)),
    )
    return FigureSpec(
        change, Call(age_structure.plot_pair_correlation_change, change, features, spread=True)
    )


@define_figure(
    "Which bins, fold by fold",
    "Neighbouring bins are correlated, so the ranking shifts with the training runs.",
    parameters=["n", "temperature"],
    wide=True,
    files={"ranking": {"temperature": "0.1"}},
)
def tabulate_rankings(n: int, temperature: str) -> FigureSpec:
    selection = _select_feature_study(n, temperature)
    table = _tabulate_ranking(selection)
    return FigureSpec(
        selection, table=table, display_table=table.call_method("map", format_symbols)
    )


def _select_family_scores(n: int, family: str) -> Expression:
    return (
        make_study_call("across_temperatures", n)
        .call_method("sel", model=_FAMILIES[family])
        .assign_name("scores")
    )


def _format_active_accuracy(scores: xr.Dataset) -> str:
    accuracies = (
        accuracy(scores.sel(condition=ACTIVE.label, split="by run")).mean("run").to_series()
    )
    entries = ", ".join(
        f"{format_symbols(str(name))} {value:.2f}" for name, value in accuracies.items()
    )
    return (
        f"In the active glass, the passive class agrees with the time since the quench: {entries}"
    )


@define_figure(
    "Accuracy at every temperature (Fig. 4)",
    "M trains at Tq = 0.1, 0.15, 0.2, 0.25, 0.35 and 0.375, M(low) at the first three, M(high) "
    "at the last three and S at one. See each fail away from them.",
    parameters=["n", "family", "show_random"],
    files={"fig4_accuracy": {"family": list(_FAMILIES), "show_random": False}},
)
def draw_accuracy_by_temperature(n: int, family: str, show_random: bool) -> FigureSpec:
    scores = _select_family_scores(n, family)
    selected = scores.call_method("sel", split=list(_select_splits(show_random)))
    plot = Call(age_scores.accuracy_by_temperature, selected)
    return FigureSpec(scores, plot, note=Call(_format_active_accuracy, scores))


@define_figure(
    "Too old or too young?",
    "Above zero a model overestimates the age. A dot without a bar is a single run.",
    parameters=["n", "family"],
    files={"fig4_bias": {"family": list(_FAMILIES)}},
)
def draw_bias_by_temperature(n: int, family: str) -> FigureSpec:
    scores = _select_family_scores(n, family)
    return FigureSpec(
        scores, Call(age_scores.plot_bias_by_temperature, scores.call_method("sel", split="by run"))
    )
