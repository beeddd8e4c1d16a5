"""The models for every foam and for measured positions, and the choice between them."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glassexplore as gx
from glassexplore.features.foam.denoising import denoise_frame
from glassexplore.features.units import rescale_frame
from glassexplore.learn.noise import remove_drive, simulated, with_noise
from glassexplore.learn.scores import pearson
from glassexplore.learn.shipped import model_for, resolve_preset
from glassexplore.learn.training.outcomes import PAPER_CUTOFFS, compute_cutoffs, compute_outcome
from glassexplore.settings.foam import PRESETS, FoamSettings
from glassexplore.simulate.foam.initialization import make_random_frame

FOAMS = {
    "loose": {"phi": 0.95, "polydispersity": 0.25, "f_ext": 5e-4, "obstacle_diameter": 4, "n": 300},
    "dense": {"phi": 1.4, "polydispersity": 0.1, "f_ext": 2.5e-3, "obstacle_diameter": 3, "n": 500},
    "empty": {"obstacle_diameter": 0, "n": 300},
}


@cache
def simulate_run(foam_name, seed=8):
    foam = gx.Foam.steady(seed=seed, **FOAMS[foam_name])
    return [foam.advance(300) for _ in range(7)]


def score_model(name, foam_name, transform=lambda frame: frame, check=True, seeds=(8,)):
    """Return the mean Pearson correlation with the targets of the noise-free frames."""
    model = gx.plasticity_model(name)
    pairs = [pair for seed in seeds for pair in pairwise(simulate_run(foam_name, seed))]
    predictions = [
        model.predict(model.features(transform(before), check=check)) for before, _ in pairs
    ]
    return pearson(predictions, [model.truth(*pair).log_d2min for pair in pairs]).mean()


@pytest.mark.parametrize("foam_name", ["loose", "dense"])
def test_the_default_models_serve_foams_far_from_the_presets(foam_name):
    seeds = range(8, 12)  # one run's lead scatters by 0.02
    position = score_model("position", foam_name, seeds=seeds)
    assert score_model("mechanics", foam_name, seeds=seeds) > max(0.88, position + 0.05)
    assert score_model("geometry", foam_name, seeds=seeds) > position
    with pytest.raises(gx.InputError, match="packing fraction"):
        gx.plasticity_model(preset="stated").check(simulate_run(foam_name)[0])


@pytest.mark.parametrize("name", ["geometry", "mechanics", "measured"])
def test_nothing_is_predicted_to_happen_in_an_empty_channel(name):
    forecast = gx.plasticity_model(name).forecast(simulate_run("empty")[-1])
    assert forecast.log_d2min.mean() < -5.5 and not forecast.events.any()


def test_a_preset_gets_its_own_model_or_else_the_one_for_any_foam():
    assert [resolve_preset(name, "published") for name in ("mechanics", "measured")] == [
        "published",
        "any",
    ]
    assert [resolve_preset(name) for name in ("mechanics", "ridge")] == ["any", "stated"]


@given(st.floats(0.8, 1.59), st.floats(0, 0.3))
def test_cutoffs_shrink_smoothly_with_the_packing(phi, polydispersity):
    cutoffs, denser = (
        np.array(
            compute_cutoffs(make_random_frame(FoamSettings(phi=p, polydispersity=polydispersity)))
        )
        for p in (phi, phi + 0.01)
    )
    assert (denser <= cutoffs + 1e-9).all() and (denser > 0.99 * cutoffs).all()


def test_the_models_truth_has_the_cutoffs_of_its_training():
    assert {compute_cutoffs(gx.Foam(preset).frame) for preset in PRESETS} == {PAPER_CUTOFFS}
    before, after = simulate_run("dense")[:2]
    truth = gx.plasticity_model().truth(before, after)
    np.testing.assert_allclose(
        truth[1:], compute_outcome(before, after, compute_cutoffs(before))[1:]
    )
    assert not np.allclose(truth.log_d2min, compute_outcome(before, after).log_d2min)


@pytest.mark.parametrize("foam_name", ["loose", "dense"])
def test_measured_holds_where_mechanics_fails(foam_name):
    def add_errors(frame):
        return remove_drive(with_noise(frame, 0.02, size_error=0.01))

    measured = score_model("measured", foam_name, add_errors)
    assert measured > score_model("position", foam_name) + 0.02
    assert (
        score_model("mechanics", foam_name, lambda f: with_noise(f, 0.02), check=False)
        < measured - 0.1
    )


def test_relaxing_estimates_the_noise_and_removes_most_of_it():
    frame = simulate_run("dense")[0]
    for noise in (0.003, 0.03):
        relaxed = denoise_frame(with_noise(frame, noise))
        assert relaxed.error == pytest.approx(noise, rel=0.35)
    true, noisy, end = (gx.Foam.from_frame(f).energy for f in (frame, relaxed.start, relaxed.end))
    assert abs(end - true) < 0.2 * (noisy - true)


def test_simulating_an_exact_frame_is_nearly_perfect():
    before, after = simulate_run("loose")[:2]
    truth = compute_outcome(before, after, compute_cutoffs(before)).log_d2min
    assert pearson(simulated(before, 300), truth) > 0.97


def test_measured_takes_a_cameras_view_in_pixels():
    frame = with_noise(simulate_run("dense")[0], 0.01)
    box = replace(frame.box, periodic=(False, False))
    view = rescale_frame(
        remove_drive(frame.replace(positions=frame.box.wrap(frame.positions), box=box)), 0.05
    )
    model = gx.plasticity_model("measured")
    pixels, reference = model.predict(view) + 2 * np.log10(0.05), model.predict(frame)
    assert pearson(pixels, reference) > 0.85 and abs(np.mean(pixels - reference)) < 0.7


def test_the_model_that_a_frame_supports_is_chosen_with_a_reason():
    frame = simulate_run("dense")[0]
    for observed, name, reason in [
        (frame, "mechanics", "forces balance"),
        (rescale_frame(frame, 0.01), "mechanics", "forces balance"),
        (frame.replace(positions=frame.positions.round(3)), "measured", "do not balance"),
        (with_noise(frame, 0.05), "measured", "do not balance"),
        (remove_drive(frame), "measured", "no drive"),
        (frame.replace(channel=replace(frame.channel, drive=1e-5)), "measured", "no drive"),
        (with_noise(frame, 0.4), "position", "overlap"),
    ]:
        selected, explanation = model_for(observed)
        assert selected == name and reason in explanation
        assert np.isfinite(gx.plasticity_model(selected).predict(observed)).all()
    with pytest.raises(gx.InputError, match="channel width"):
        model_for(frame.replace(channel=None))


def test_fine_tuning_learns_the_floor_that_noise_puts_under_d2min(tmp_path):
    noisy_run = [with_noise(frame, 0.02, seed) for seed, frame in enumerate(simulate_run("dense"))]
    gx.fine_tune(gx.plasticity_model("measured"), noisy_run[:4]).save(tmp_path / "tuned.nc")
    tuned = gx.load_model(tmp_path / "tuned.nc")
    predictions, true = tuned.predict(noisy_run[5]), tuned.truth(*noisy_run[5:]).log_d2min
    assert np.quantile(predictions, 0.02) == pytest.approx(np.log10(6 * 0.02**2), abs=0.3)
    assert np.nanstd(predictions - true) < 0.8 * np.nanstd(true)
