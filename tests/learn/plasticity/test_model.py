from itertools import islice

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.features.units import rescale_frame
from glassexplore.learn.live_training import train_live
from glassexplore.learn.plasticity import PlasticityModel
from glassexplore.learn.scores import pearson
from glassexplore.learn.training.outcomes import FoamArrestedError, iter_future_frames
from glassexplore.settings.foam import LAGS, MODELS, PRESETS

SMALL = {"n": 300, "obstacle_diameter": 3.0}


def simulate_pairs(foam, count, lag=300):
    return [
        (before, after) for before, (after,) in islice(iter_future_frames(foam, [lag], 900), count)
    ]


def score_model(model, pairs, check=True):
    scores = [
        pearson(
            model.predict(model.features(before, check=check)), model.truth(before, after).log_d2min
        )
        for before, after in pairs
    ]
    return np.mean(scores)


@pytest.fixture(scope="module")
def unseen():
    return {preset: simulate_pairs(gx.Foam.steady(preset, seed=77), 12) for preset in PRESETS}


def test_futures_are_those_of_one_plain_run():
    shared, plain = gx.Foam(**SMALL), gx.Foam(**SMALL)
    *_, (before, afters) = islice(iter_future_frames(shared, [5, 70], 30), 4)
    for frame, duration in zip([before, *afters], [90, 5, 65], strict=True):
        assert np.array_equal(frame.positions, plain.advance(duration).positions)


@pytest.mark.parametrize("preset", PRESETS)
def test_shipped_models_beat_position_on_an_unseen_run(unseen, preset):
    position, ridge, geometry, mechanics = (
        score_model(gx.plasticity_model(name, 300, preset), unseen[preset])
        for name in ("position", "ridge", "geometry", "mechanics")
    )
    assert position > 0.75 and abs(ridge - position) < 0.03
    assert mechanics > geometry + 0.015 > position + 0.05


@pytest.mark.parametrize("name", MODELS)
def test_every_lag_ships_and_more_happens_in_longer_ones(unseen, name):
    for preset, pairs in unseen.items():
        features = gx.plasticity_model(name, preset=preset).features(pairs[0][0])
        forecasts = [gx.plasticity_model(name, lag, preset).forecast(features) for lag in LAGS]
        assert (np.diff([forecast.log_d2min.mean() for forecast in forecasts]) > 0).all()
        assert (np.diff([forecast.probability.mean() for forecast in forecasts]) > 0).all()


def test_probabilities_are_calibrated(unseen):
    model = gx.plasticity_model("mechanics", 300, "published")
    probabilities = np.concatenate([model.probability(before) for before, _ in unseen["published"]])
    events = np.concatenate([model.truth(*pair).events for pair in unseen["published"]])
    for mask in (probabilities < 0.05, probabilities > 0.2):
        assert events[mask].mean() == pytest.approx(probabilities[mask].mean(), rel=0.3, abs=0.002)


@pytest.mark.parametrize("name", ["ridge", "mechanics"])
def test_shap_values_add_up_to_the_prediction(unseen, name):
    model, frame = gx.plasticity_model(name, 600), unseen["stated"][0][0]
    values = next(model.explain(frame, discs=[3, 4]))
    np.testing.assert_allclose(
        values.shap.sum("feature") + values.base, model.predict(frame)[3:5], atol=1e-3
    )


def test_out_of_domain_frames_and_invalid_arguments_are_rejected(unseen):
    model, frame = gx.plasticity_model("geometry", preset="published"), unseen["published"][0][0]
    for out_of_domain, cause in [
        (unseen["stated"][0][0], "obstacle diameter is 10"),
        (frame.replace(diameters=None), "diameter for every"),
        (frame.replace(diameters=frame.diameters * 20), "packing fraction is 437"),
        (frame.replace(channel=None), "channel width"),
    ]:
        with pytest.raises(gx.InputError, match=cause):
            model.predict(out_of_domain)
    for arguments, cause in [
        ({"lag": 7}, "no lag 7"),
        ({"name": "x"}, "no model"),
        ({"preset": "x"}, "no preset"),
    ]:
        with pytest.raises(gx.InputError, match=cause):
            gx.plasticity_model(**arguments)


@pytest.mark.parametrize("name", ["ridge", "mechanics"])
@pytest.mark.parametrize("unit", [1e-9, 0.13, 1e6])
def test_a_shipped_model_answers_in_any_unit_of_length(unseen, name, unit):
    model, pair = gx.plasticity_model(name), unseen["stated"][0]
    other, shift = [rescale_frame(frame, unit) for frame in pair], -2 * np.log10(unit)
    np.testing.assert_allclose(model.predict(other[0]) - shift, model.predict(pair[0]), atol=1e-3)
    np.testing.assert_allclose(model.probability(other[0]), model.probability(pair[0]), atol=1e-4)
    truth, reference = model.truth(*other), model.truth(*pair)
    np.testing.assert_allclose([truth.log_d2min - shift, truth.events], reference[1:], atol=1e-6)
    explained = next(model.explain(other[0], discs=[3]))
    assert explained.prediction.item() == pytest.approx(model.predict(other[0])[3], abs=1e-3)


def test_fine_tuning_depends_neither_on_the_unit_nor_on_the_size_of_the_motion(unseen):
    def predict_after_tuning(unit, amplitude):
        pairs = [
            (a, b.replace(positions=a.positions + amplitude * (b.positions - a.positions)))
            for a, b in unseen["published"][:3]
        ]
        pairs = [(rescale_frame(a, unit), rescale_frame(b, unit)) for a, b in pairs]
        prediction = gx.fine_tune(gx.plasticity_model("geometry"), pairs).predict(pairs[0][0])
        return prediction + 2 * np.log10(unit / amplitude)

    np.testing.assert_allclose(
        predict_after_tuning(1e-7, 1e-6), predict_after_tuning(1, 1e-2), atol=0.01
    )


def test_noisy_positions_are_refused_by_mechanics_but_not_by_geometry(unseen):
    frame = unseen["stated"][0][0]
    noisy = frame.replace(positions=np.random.default_rng(0).normal(frame.positions, 0.001))
    with pytest.raises(gx.InputError, match="'measured' instead"):
        gx.plasticity_model("mechanics").predict(noisy)
    geometry = gx.plasticity_model("geometry")
    assert pearson(geometry.predict(noisy), geometry.predict(frame)) > 0.98


def test_fine_tuning_adapts_a_model_and_survives_saving(tmp_path):
    other = {"phi": 1.0, "f_ext": 3e-3, **SMALL}
    training_pairs, test_pairs = (
        simulate_pairs(gx.Foam.steady(seed=seed, **other), 12, lag=200) for seed in (1, 2)
    )
    shipped = gx.plasticity_model("geometry", 300, "stated")
    tuned = gx.fine_tune(shipped, training_pairs)
    assert tuned.lag == 200
    with pytest.warns(UserWarning, match="predicts 300 ahead, but these frames are 200 apart"):
        assert score_model(tuned, test_pairs) > score_model(shipped, test_pairs, check=False)
    tuned.save(tmp_path / "model.nc")
    loaded = PlasticityModel.load(tmp_path / "model.nc")
    assert np.array_equal(loaded.forecast(test_pairs[0][0]), tuned.forecast(test_pairs[0][0]))
    assert (loaded.training, loaded.recipe, loaded.domain) == (
        tuned.training,
        "geometry",
        tuned.domain,
    )
    with pytest.raises(FileExistsError):
        tuned.save(tmp_path / "model.nc")


@pytest.mark.parametrize("name", ["ridge", "mlp", "logistic"])
def test_live_training_improves_on_an_unseen_run(name):
    steps = list(train_live(name, 600, frames=20, **SMALL))
    curve = steps[-1].curves["d2min"]
    assert [len(step.curves["events"]) for step in steps] == list(range(1, len(steps) + 1))
    assert curve.index[-1] == 20
    assert curve["unseen run"].iloc[-1] > max(0.45, curve["unseen run"].iloc[0])


def test_live_mechanics_beats_position_from_its_first_frames():
    (scores,) = next(train_live("mechanics", **SMALL)).curves["d2min"].to_dict("records")
    assert scores["unseen run"] > scores["position baseline"] + 0.03


def test_live_training_is_repeatable_and_refuses_an_arrested_foam():
    first, repeated = (next(train_live("mlp", seed=5, **SMALL)).curves["d2min"] for _ in range(2))
    assert first.equals(repeated)
    with pytest.raises(FoamArrestedError):
        next(train_live("ridge", f_ext=1e-5, phi=1.6, **SMALL))
