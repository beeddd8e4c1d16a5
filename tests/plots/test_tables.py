"""A plot's CSV against the results that it was drawn from."""

import io

import holoviews as hv
import numpy as np
import pandas as pd
import pytest

import glassexplore as gx
from glassexplore.plots import age_scores, explanations, foam_scores
from glassexplore.plots.export import render_figure
from glassexplore.studies.foam_paper import get_published_scores

CURVE = pd.Series([1.0, 3.0], pd.Index([0.0, 1.0], name="x (σ)"))


def export_table(plot):
    return pd.read_csv(io.BytesIO(render_figure(plot, "csv")))


def test_noise_levels_are_the_real_ones():
    result = gx.foam_results("noise")
    table = export_table(foam_scores.noise_plot(result)).set_index(["model", "position noise (σ)"])
    runs = result.pearson.sel(model="mechanics", noise=0.003, lag=300).values
    assert list(table.loc["mechanics"].index) == [0, 0.001, 0.003, 0.01, 0.03, 0.1]
    assert table.loc["mechanics", 0.003].to_dict() == pytest.approx(
        {"Pearson correlation": runs.mean(), "standard deviation between runs": runs.std()}
    )


def test_table_includes_the_published_values():
    table = export_table(foam_scores.ladder_plot(gx.foam_results("regression", "published")))
    paper = table.set_index(["rung", "Δt"])["the paper's value"]
    assert paper["3 components", 600] == get_published_scores("pearson").sel(
        rung="3 components", lag=600
    )
    assert paper["position baseline"].isna().all()


def test_a_split_that_was_selected_keeps_its_name():
    scores = gx.age_results("across_temperatures", 1000).sel(split="random")
    assert set(export_table(age_scores.accuracy_by_temperature(scores)).split) == {"random"}


def test_a_rug_is_no_part_of_a_curves_numbers():
    plot = explanations.plot_partial_dependence(CURVE, "mean", samples=[0.2, 0.5])
    assert export_table(plot).to_dict("list") == {"x (σ)": [0, 1], "mean": [1, 3]}


def test_a_beeswarm_gives_each_samples_feature_and_its_shap_value():
    features = pd.DataFrame({"a": [1.0, 2.0], "b": [30.0, 40.0]}, index=[7, 9])
    table = export_table(explanations.beeswarm(-features, features)).set_index(
        ["feature", "sample"]
    )
    assert list(table.loc["b", 9]) == [40, 100, -40]


def test_table_survives_combination_with_user_plots():
    library_plot = explanations.plot_partial_dependence(CURVE, "mean", samples=[0.5]).opts(
        title="Ours"
    )
    user_curve = hv.Curve([(5, 6)], "x (σ)", "mean", label="own")
    assert export_table(library_plot * user_curve * hv.HLine(2))["mean"].tolist() == [1, 3, 6]
    assert export_table(library_plot + user_curve).panel.tolist() == ["Ours", "Ours", "own"]


def test_rows_keep_their_names():
    table = pd.DataFrame({"score": np.ones(2)}, ["model", "baseline"])
    assert render_figure(table, "csv") == b"name,score\nmodel,1.0\nbaseline,1.0\n"


def test_ablation_curves_have_distinct_colors():
    curves = foam_scores.ladder_plot(gx.foam_results("regression")).traverse(specs=[hv.Curve])
    assert (
        len({curve.opts.get("style", "bokeh").kwargs["color"] for curve in curves})
        == len(curves)
        == 9
    )
