"""The propensity measured from replicas, and the shipped mobility models."""

from functools import cache

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.features.glass.temperature import compute_configurational_temperature
from glassexplore.features.glass.trial import compute_cage_centers
from glassexplore.learn.mobility.fitting import measure_pair_outcomes
from glassexplore.learn.mobility.truth import ceiling, measure_outcomes
from glassexplore.learn.scores import pearson
from glassexplore.mechanics.kob_andersen import SIGMA
from glassexplore.settings.mobility import MODELS


@cache
def simulate_glass_frame():
    return gx.Glass(n=1000, t_quench=0.25, seed=2).advance(30)


def test_outcomes_match_a_plain_loop():
    frame = simulate_glass_frame()
    moves = np.random.default_rng(0).normal(5, 0.4, (1000, 2))
    outcomes = measure_outcomes(frame, moves[None])[0]
    for i in range(0, 1000, 37):
        bonds, sigmas = (
            frame.box.minimum_image(frame.positions - frame.positions[i]),
            SIGMA[frame.species[i], frame.species],
        )
        cage = (np.hypot(*bonds.T) < 1.4 * sigmas) & (np.arange(1000) != i)
        broken = np.hypot(*(bonds + moves - moves[i]).T) > 1.8 * sigmas
        expected = np.hypot(*(moves[i] - moves[cage].mean(axis=0))), broken[cage].mean()
        np.testing.assert_allclose(outcomes[:, i], expected)
    order = np.random.default_rng(1).permutation(1000)
    wrapped = frame.box.wrap(frame.positions + moves)[order]
    after = gx.Frame(wrapped, frame.box, frame.species[order], ids=order, time=40)
    np.testing.assert_allclose(measure_pair_outcomes(frame, after).T, outcomes)


def test_the_ceiling_is_the_score_of_the_true_propensity():
    rng = np.random.default_rng(0)
    true = rng.normal(size=20_000)
    outcomes = true + 2 * rng.normal(size=(4, 20_000))
    assert ceiling(outcomes) == pytest.approx(pearson(true, outcomes.mean(axis=0)), abs=0.015)
    assert np.isnan(ceiling(outcomes[:1])) and np.isnan(ceiling(0 * outcomes))


def test_the_models_predict_unseen_replicas():
    frame = simulate_glass_frame()
    true, is_a = gx.propensity(frame, 0.25, lag=30, replicas=8), frame.species == 0
    for name in MODELS:
        for target, min_score in (("move", 0.5), ("bonds", 0.2)):
            prediction = gx.mobility_model(30, target, name).predict(frame, t_quench=0.25)
            assert pearson(prediction[is_a], true[target].values[is_a]) > min_score
            assert prediction.mean() == pytest.approx(float(true[target].mean()), rel=1 - min_score)
    repeated = gx.propensity(frame, 0.25, lag=30, replicas=1)
    np.testing.assert_array_equal(repeated.move, true.outcomes[0, 0])
    assert pearson(true.outcomes[0, 0], true.outcomes[1, 0]) < 0.8


def test_the_inferred_temperature_does_not_depend_on_species_order():
    frame, model = simulate_glass_frame(), gx.mobility_model(name="structure")
    assert compute_configurational_temperature(frame) == pytest.approx(0.25, rel=0.2)
    swapped = frame.replace(species=1 - frame.species, species_names=("B", "A"))
    assert pearson(model.predict(swapped), model.predict(frame, t_quench=0.25)) > 0.97


@pytest.mark.parametrize(
    "change, t_quench, cause",
    [
        (lambda frame: frame, 0.5, "temperature is 0.5"),
        (lambda frame: frame, 0.1, "show a temperature"),
        (compute_cage_centers, 0.25, "minimised"),
        (lambda frame: gx.Glass(n=1000).frame, None, "show a temperature"),
        (lambda frame: frame.replace(active=True), 0.25, "it is active"),
        (lambda frame: gx.Foam().frame, 0.25, "periodic"),
    ],
)
def test_out_of_domain_frames_are_rejected(change, t_quench, cause):
    with pytest.raises(gx.InputError, match=cause):
        gx.mobility_model().predict(change(simulate_glass_frame()), t_quench)


def test_invalid_arguments_are_rejected():
    for arguments in ({"lag": 7}, {"target": "speed"}, {"name": "best"}):
        with pytest.raises(gx.InputError, match=r"no lag|target must|no model"):
            gx.mobility_model(**arguments)
    with pytest.raises(gx.InputError, match="replicas"):
        gx.propensity(simulate_glass_frame(), 0.25, replicas=0)
