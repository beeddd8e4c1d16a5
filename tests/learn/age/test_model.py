from itertools import islice

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.features.units import rescale_frame
from glassexplore.settings.age import AGE_MODEL_SIZES, AGE_MODELS


@pytest.fixture(scope="module")
def quench():
    """A run at a temperature that no model trained on."""
    glass = gx.Glass(n=1000, t_quench=0.3, seed=1)
    return [glass.advance(age - glass.time) for age in (0, 3, 30, 300)]


@pytest.mark.parametrize("name", AGE_MODELS)
def test_every_model_follows_a_new_quench(name, quench):
    model = gx.age_model(1000, name)
    liquid, young, _, old = (model.estimate(frame, 0.3) for frame in quench)
    assert liquid.age_class == 0
    assert young.age_class > 0
    assert old.log_age > young.log_age + 1
    assert sum(old.class_probabilities) == pytest.approx(1, abs=1e-5)
    assert old.low < old.log_age < old.high
    assert not old.unlike


def test_the_full_size_model_estimates_the_age_and_temperature_of_a_new_run():
    frame = gx.Glass(n=10_000, t_quench=0.22).advance(30)
    # One frame of one run, so 2.5 times the model's rms error.
    assert gx.age_model(n=10_000).predict(frame, t_quench=0.22) == pytest.approx(
        np.log10(30), abs=0.4
    )
    assert gx.age_model(n=10_000).estimate(frame).t_quench == pytest.approx(0.22, abs=0.01)


def compress_frame(frame):
    return frame.replace(
        positions=0.98 * frame.positions, box=gx.Box(0.98 * np.array(frame.box.lengths))
    )


@pytest.mark.parametrize(
    ("n", "change", "t_quench", "pattern"),
    [
        (10_000, lambda frame: frame, 0.3, "1,000 particles"),
        (1000, compress_frame, 0.3, "density"),
        (1000, lambda frame: frame.replace(species=np.arange(1000) >= 640), 0.3, "mixture"),
        (1000, lambda frame: frame, 0.6, "outside the trained range"),
    ],
)
def test_a_frame_unlike_training_is_named(quench, n, change, t_quench, pattern):
    frame = change(quench[2])
    assert pattern in " ".join(gx.age_model(n).estimate(frame, t_quench).unlike)
    with pytest.raises(gx.InputError, match=pattern):
        gx.age_model(n).predict(frame, t_quench)


def test_an_unusual_structure_is_flagged_without_t_quench(quench):
    warm = gx.Glass(n=1000, t_quench=0.6).advance(30)
    assert gx.age_model(1000).estimate(warm).unlike
    with pytest.warns(UserWarning, match="unlike"):
        gx.age_model(1000).predict(quench[2], t_quench=0.1)


@pytest.mark.parametrize("unit", [1e-9, 1 / 3.4, 50])
def test_the_unit_of_length_does_not_matter(quench, unit):
    model = gx.age_model(1000)
    expected = model.predict(quench[2], 0.3)
    assert model.predict(rescale_frame(quench[2], unit), 0.3) == pytest.approx(expected, abs=1e-3)
    lengths = quench[2].box.lengths
    gas = quench[2].replace(positions=np.random.default_rng(0).uniform(0, lengths, (1000, 2)))
    with pytest.raises(gx.InputError, match="density"):
        model.check(rescale_frame(gas, unit))


@pytest.mark.parametrize("t_quench", [0.3, None])
def test_a_frames_shap_values_add_up_to_its_prediction(quench, t_quench):
    model = gx.age_model(1000)
    (explained,) = islice(model.explain(quench[2], t_quench), 1)
    predicted = model.predict(quench[2], t_quench)
    assert float(explained.base + explained.shap.sum()) == pytest.approx(predicted)
    assert model.predict(model.features(quench[2]), t_quench) == pytest.approx([predicted])


def test_fine_tuning_adapts_to_a_clock_that_runs_a_hundred_times_as_fast():
    model, glass = gx.age_model(1000), gx.Glass(n=1000, t_quench=0.3, seed=2)
    frames = [glass.advance(age - glass.time) for age in np.geomspace(2, 60, 8)]
    frames = [frame.replace(time=100 * frame.time) for frame in frames]
    tuned = gx.fine_tune(model, frames[:4], t_quench=0.3)
    before, after = (
        np.mean([abs(m.estimate(f, 0.3).log_age - np.log10(f.time)) for f in frames[4:]])
        for m in (model, tuned)
    )
    assert after < 0.5 < 1 < before
    total = tuned.explanation.base + tuned.explanation.shap.sum("feature")
    np.testing.assert_allclose(total, tuned.predict(tuned.background), atol=1e-3)
    with pytest.raises(gx.InputError, match="quench temperature"):
        model.fine_tune(frames)
    with pytest.raises(gx.InputError, match="age of each frame"):
        model.fine_tune([frame.replace(units=gx.Units(time="step")) for frame in frames], 0.3)


@pytest.mark.parametrize("name", ["structure", "paper"])
def test_a_model_saves_and_loads(name, quench, tmp_path):
    model = gx.age_model(1000, name)
    model = model.fine_tune(quench, 0.3) if name == "structure" else model
    model.save(tmp_path / "model.nc")
    loaded = gx.load_model(tmp_path / "model.nc")
    assert loaded.estimate(quench[2], 0.3) == model.estimate(quench[2], 0.3)
    assert loaded.history.equals(model.history)


@pytest.mark.parametrize("n", AGE_MODEL_SIZES)
@pytest.mark.parametrize("name", AGE_MODELS)
def test_shipped_shap_values_add_up_to_the_models_answer(n, name):
    model = gx.age_model(n, name)
    total = model.explanation.base + model.explanation.shap.sum("feature")
    np.testing.assert_allclose(total, model.estimator(model.explanation.value.values), atol=1e-3)
