import numpy as np
import pytest

import glassexplore as gx
from glassexplore.studies.shear.training import SCORES_KIND, rebuild_shear_model
from glassexplore.support.storage import load_dataset


@pytest.fixture(scope="module")
def glass():
    return gx.Glass(n=1000, t_quench=0.35, seed=1).advance(20)


@pytest.fixture(scope="module")
def run(glass):
    return gx.shear_quasistatic(glass, 0.02)


def test_prediction_follows_the_truth_in_pattern_and_level(glass, run):
    truth = np.log10(gx.d2min(run[0], run[-1], cutoff=1.9))
    predicted = gx.shear_model(0.02).predict(glass)
    assert gx.pearson(predicted, truth) > 0.4
    assert abs(predicted.mean() - truth.mean()) < 0.5
    np.testing.assert_allclose(gx.shear_model(0.02).predict(run[0]), predicted, atol=1e-3)


def test_a_frame_in_plastic_flow_is_predicted_too(run):
    flowing = gx.shear_quasistatic(run[-1], [0.1, 0.11], 0.0025, save_interval=1_000)
    truth = np.log10(gx.d2min(flowing[1], flowing[2], cutoff=1.9))
    assert gx.pearson(gx.shear_model(0.01).predict(flowing[1]), truth) > 0.2


def test_shap_values_add_up_to_the_prediction(run):
    model = gx.shear_model(0.05)
    features = model.features(run[0])
    explanation = next(model.explain(features, particles=[3, 500]))
    total = explanation.shap.sum("feature") + explanation.base
    np.testing.assert_allclose(total, model.predict(features)[[3, 500]], atol=1e-4)


def test_other_materials_and_other_strains_are_refused(run):
    with pytest.raises(gx.InputError, match="KOB_ANDERSEN"):
        gx.shear_model().predict(run[0].replace(potential=gx.potentials.Harmonic()))
    with pytest.raises(gx.InputError, match="strain"):
        gx.shear_model(0.2)


def test_the_recipe_writes_a_model_and_its_scores(run, tmp_path):
    rebuild_shear_model(tmp_path, training_run_count=1, test_run_count=1, test_ages=(5.0,))
    assert np.isfinite(gx.load_model(tmp_path / "model.nc").predict(run[0])).all()
    scores = load_dataset(tmp_path / "scores.nc", SCORES_KIND)
    assert scores.pearson.sel(initial_strain=0, strain=0.01, indicator="ridge at 0.01") > 0.3
