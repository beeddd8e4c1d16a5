"""The foam studies on a few frames, against direct computations and the shipped results' layout."""

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.learn.noise import with_noise
from glassexplore.settings.foam import LAGS
from glassexplore.studies.foam import evaluation, maps
from glassexplore.studies.foam.ablation.features import BEST_LINEAR, compute_feature_tables
from glassexplore.studies.foam.ablation.learning_curves import compute_learning_curves
from glassexplore.studies.foam.ablation.study import run_ablation
from glassexplore.studies.foam.runs import simulate_runs

PRESET, LAG = "published", 300


@pytest.fixture(scope="module")
def training_runs():
    return simulate_runs(PRESET, "paper", 3, 2)


@pytest.fixture(scope="module")
def held_out_runs():
    return simulate_runs(PRESET, "test", 1, 1)


@pytest.fixture(scope="module")
def tables(training_runs, held_out_runs):
    return compute_feature_tables(training_runs, held_out_runs)


def assert_shipped_layout(study, result):
    shipped = gx.foam_results(study, PRESET)
    dimensions = {name: set(variable.dims) for name, variable in result.items()}
    assert dimensions == {name: set(variable.dims) for name, variable in shipped.items()}


def compute_pearson(y_pred, held_out_runs):
    y_true = held_out_runs.log_d2min[0, LAGS.index(LAG)]
    return np.corrcoef(y_pred, y_true)[0, 1]


def test_the_ablation_scores_its_own_predictions(training_runs, held_out_runs, tables):
    results = run_ablation(PRESET, training_runs, held_out_runs, tables)
    for study, result in results.items():
        assert_shipped_layout(study, result)
    example = results["predictions"].sel(example=1)
    scores = results["regression"].pearson.sel(lag=LAG).squeeze()
    for rung, y_pred in ((BEST_LINEAR, example.linear), ("MLP (8, 8)", example.mlp)):
        assert scores.sel(rung=rung) == pytest.approx(compute_pearson(y_pred, held_out_runs), 1e-4)
    assert scores.sel(rung=BEST_LINEAR) > max(0.7, scores.sel(rung="3 components") + 0.2)
    y_pred, y_true = example.probability.values >= 0.5, example.events.values == 1
    expected_f1 = 2 * (y_pred & y_true).sum() / (y_pred.sum() + y_true.sum())
    assert expected_f1 > 0
    f1 = results["classification"].f1.sel(rung=BEST_LINEAR, lag=LAG)
    assert f1.item() == pytest.approx(expected_f1)


def test_the_learning_curve_closes_the_generalization_gap(training_runs, tables):
    curves = compute_learning_curves(training_runs, tables[BEST_LINEAR].train, (1, 4))
    assert_shipped_layout("curves", curves)
    scores = curves.score.sel(model="linear").mean("fold")
    gap_at_1, gap_at_4 = scores.sel(subset="training") - scores.sel(subset="validation")
    assert gap_at_1 > 2 * gap_at_4 > 0


def test_model_scores_equal_those_of_direct_predictions(held_out_runs):
    scores = evaluation.score_models(PRESET, held_out_runs)
    assert_shipped_layout("models", scores)
    for name in ("position", "mechanics"):
        y_pred = gx.plasticity_model(name, LAG, PRESET).predict(held_out_runs.frames[0])
        score = scores.pearson.sel(trained_on=PRESET, model=name, lag=LAG).item()
        assert score == pytest.approx(compute_pearson(y_pred, held_out_runs), abs=1e-4)


def test_noise_scores_equal_those_of_direct_predictions(held_out_runs):
    scores = evaluation.score_noisy_inputs(PRESET, held_out_runs)
    assert_shipped_layout("noise", scores)
    scores = scores.pearson.sel(lag=LAG).squeeze()
    model = gx.plasticity_model("measured", LAG, PRESET)
    y_pred = model.predict(with_noise(held_out_runs.frames[0], 0.03, 0))
    expected = compute_pearson(y_pred, held_out_runs)
    assert scores.sel(model="measured", noise=0.03) == pytest.approx(expected, abs=1e-4)
    simulation = scores.sel(model="simulation")
    assert simulation.sel(noise=0) > 0.98 > simulation.sel(noise=0.1)


def test_activity_maps_hold_the_targets_of_the_first_test_frame(held_out_runs):
    result = maps.compute_activity_maps(PRESET)
    assert_shipped_layout("activity", result)
    np.testing.assert_array_equal(result.log_d2min, held_out_runs.log_d2min[0])
    frame = maps.extract_frame(result)
    np.testing.assert_array_equal(frame.positions, held_out_runs.frames[0].positions)


def test_a_larger_perturbation_decorrelates_the_map_more(monkeypatch):
    monkeypatch.setattr(maps, "PERTURBATIONS", (0.0, 0.05, 1.0))
    result = maps.compute_perturbation_maps(PRESET, 1)
    assert_shipped_layout("perturbation", result)
    assert (np.diff(result.pearson.squeeze()) < 0).all()


def test_the_flow_sweep_shows_yielding():
    result = maps.simulate_flow_sweep("stated", forces=(1e-5, 3e-3), packing_fractions=(1.2,))
    assert_shipped_layout("sweep", result)
    assert result.arrested.values.tolist() == [[True, False]]
    assert 0.5 < result.mobility[0, 1] < 1


def test_equal_discs_are_more_ordered_than_polydisperse_ones():
    result = maps.simulate_gliding(PRESET, (0.0, 0.15))
    assert_shipped_layout("gliding", result)
    monodisperse, polydisperse = result.psi6.mean("disc")
    assert monodisperse > polydisperse + 0.1
