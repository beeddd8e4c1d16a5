"""The foam's force law and contact features apply to foams only."""

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.features.foam.feature_sets import get_feature_family
from glassexplore.particles.potentials import KOB_ANDERSEN, Hertzian


@pytest.fixture(scope="module")
def foam_frames():
    foam = gx.Foam.steady("published", n=300)
    return [foam.advance(300) for _ in range(6)]


@pytest.fixture(scope="module")
def glass_frames():
    glass = gx.Glass(n=1000, t_quench=0.4)
    return [glass.advance(1) for _ in range(2)]


def replace_all(frames, **changes):
    return [frame.replace(**changes) for frame in frames]


def has_contact_features(frames):
    columns = gx.plasticity_dataset(frames[:2], features="geometry").X.columns
    families = set(map(get_feature_family, columns))
    assert "packing" in families
    return bool(families & {"softness", "compliance"}) or any(
        "overlap" in name or "contact" in name for name in columns
    )


def test_foam_has_contact_features_with_or_without_its_potential(foam_frames):
    assert foam_frames[0].potential == Hertzian()
    assert has_contact_features(foam_frames)
    assert has_contact_features(replace_all(foam_frames, potential=None))
    assert has_contact_features(replace_all(foam_frames, channel=None))


def test_other_materials_have_no_contact_features_and_no_mechanics(foam_frames, glass_frames):
    for frames in (
        glass_frames,
        replace_all(glass_frames, potential=None),
        replace_all(foam_frames, potential=KOB_ANDERSEN),
        replace_all(foam_frames, potential=None, diameters=None),
        replace_all(foam_frames, potential=None, diameters=foam_frames[0].diameters / 2),
    ):
        assert not has_contact_features(frames)
        with pytest.raises(gx.InputError, match="mechanics"):
            gx.plasticity_dataset(frames, features="mechanics")


def test_simulator_takes_a_foam_only(foam_frames):
    frame = foam_frames[0]
    loaded = frame.replace(potential=None, properties={"vx": np.zeros(len(frame))})
    continued = gx.Foam.from_frame(loaded).advance(1)
    assert (continued.potential, continued.properties) == (Hertzian(), {})
    dilute = frame.replace(diameters=np.full(len(frame), 0.5))
    assert gx.Foam.from_frame(dilute).n == len(frame)
    for other in (
        frame.replace(potential=KOB_ANDERSEN),
        frame.replace(potential=Hertzian(2)),
        dilute.replace(potential=None),
    ):
        with pytest.raises(gx.InputError, match="potential"):
            gx.Foam.from_frame(other)


@pytest.mark.parametrize("name", ["geometry", "mechanics", "measured"])
def test_shipped_model_takes_an_unstated_foam_and_no_known_other_material(
    foam_frames, glass_frames, name
):
    model, frame = gx.plasticity_model(name), foam_frames[0]
    np.testing.assert_array_equal(
        model.predict(frame.replace(potential=None)), model.predict(frame)
    )
    for other in (frame.replace(potential=KOB_ANDERSEN), glass_frames[0].replace(potential=None)):
        with pytest.raises(gx.InputError, match="Kob-Andersen"):
            model.features(other)


def test_trained_model_keeps_its_feature_set(foam_frames, tmp_path):
    other_frames = replace_all(foam_frames, potential=KOB_ANDERSEN)
    with pytest.raises(gx.InputError, match="potential"):
        gx.train_plasticity(foam_frames, "linear").model.predict(other_frames[0])
    model = gx.train_plasticity(other_frames, "linear").model
    model.save(tmp_path / "model.nc")
    np.testing.assert_array_equal(
        gx.load_model(tmp_path / "model.nc").predict(foam_frames[0]), model.predict(other_frames[0])
    )
