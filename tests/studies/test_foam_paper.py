import numpy as np
import pytest

import glassexplore as gx
from glassexplore.features.foam.denoising import denoise_frame
from glassexplore.learn.noise import simulated
from glassexplore.learn.scores import pearson
from glassexplore.learn.shipped import resolve_preset
from glassexplore.learn.training.outcomes import compute_cutoffs, compute_outcome
from glassexplore.settings.foam import LAGS, MODELS, PRESETS
from glassexplore.studies.foam.maps import extract_frame, simulate_perturbed_d2min
from glassexplore.studies.foam.training.presets import PRESET_MODELS
from glassexplore.studies.foam_explanations import predict_example
from glassexplore.studies.foam_paper import STUDIES, get_published_scores


@pytest.mark.parametrize(
    ("study", "score", "tolerance", "exceptions"),
    [
        ("regression", "pearson", 0.03, {"log D²min": LAGS, "MLP (8, 8)": [300]}),
        ("classification", "f1", 0.05, {"1 component": [600, 900]}),
    ],
)
def test_shipped_ablation_matches_the_published_scores_but_for_documented_exceptions(
    study, score, tolerance, exceptions
):
    shipped = gx.foam_results(study, "published")[score].mean("run")
    differences = (shipped - get_published_scores(score)).to_series()
    assert len(differences) >= 28
    outliers = differences[differences.abs() > tolerance].reorder_levels(["rung", "lag"])
    assert set(outliers.index) == {(rung, lag) for rung, lags in exceptions.items() for lag in lags}


@pytest.mark.parametrize("preset", PRESETS)
def test_shipped_results_are_full_size_and_from_unseen_runs(preset):
    assert not any(gx.foam_results(study, preset).attrs["quick"] for study in STUDIES)
    assert gx.foam_results("models", preset).run.values.tolist() == list(range(4000, 4010))


@pytest.mark.parametrize("preset", PRESETS)
def test_the_noise_study_scores_every_test_frame(preset):
    noise, models = (gx.foam_results(study, preset) for study in ("noise", "models"))
    assert noise.sizes["frame"] == noise.sizes["run"] * noise.attrs["frames_per_run"]
    exact = models.pearson.sel(trained_on=preset, model="mechanics")
    scores = noise.pearson.sel(noise=0, model="mechanics").transpose(*exact.dims)
    np.testing.assert_allclose(scores, exact, atol=1e-3)


def test_the_simulation_baseline_ends_one_lag_after_the_input_frame():
    foam = gx.Foam.steady("published", n=300)
    frame = foam.frame
    cutoffs, relaxed = compute_cutoffs(frame), foam.advance(denoise_frame(frame).end.time)
    on_time, late = foam.advance(100 - denoise_frame(frame).end.time), foam.advance(12)
    errors = [
        np.abs(simulated(frame, 100) - compute_outcome(relaxed, end, cutoffs).log_d2min).mean()
        for end in (on_time, late)
    ]
    assert errors[0] < 0.1 * errors[1]


@pytest.mark.parametrize("preset", PRESETS)
def test_shipped_frames_still_lead_to_their_shipped_future(preset):
    data = predict_example("mechanics", preset, 2)
    assert (
        pearson(simulate_perturbed_d2min(extract_frame(data), 0.0, replicas=1), data.log_d2min)
        > 0.98
    )
    assert pearson(data.predicted, data.log_d2min) > pearson(data.linear, data.log_d2min)


def test_sweep_shows_yielding_and_equal_discs_crystallise():
    mobility = gx.foam_results("sweep", "stated").mobility
    assert mobility.sel(phi=1.2, f_ext=1e-4) < 0.05 < 0.5 < mobility.sel(phi=1.2, f_ext=3e-3)
    assert (np.diff(gx.foam_results("gliding", "published").psi6.mean("disc")) < 0).all()


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_ships_the_models_that_its_recipe_trains(preset):
    assert {name for name in MODELS if resolve_preset(name, preset) == preset} == set(PRESET_MODELS)
