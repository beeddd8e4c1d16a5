import numpy as np
import pytest

import glassexplore as gx
from glassexplore.features.glass.local import compute_local_age_features
from glassexplore.features.units import rescale_frame
from glassexplore.measure.smoothing import smooth_values
from glassexplore.mechanics.kob_andersen import EPSILON, SIGMA
from glassexplore.studies.history.regions import join_halves, load_shipped_snapshot


@pytest.fixture(scope="module")
def frame():
    return load_shipped_snapshot(0.3, 1000, n=1000)


def compute_distances(frame):
    vectors = frame.positions[:, None] - frame.positions
    lengths = np.array(frame.box.lengths)
    return np.linalg.norm(vectors - lengths * np.round(vectors / lengths), axis=-1)


def test_local_energy_is_half_of_each_pair(frame):
    species_pairs = np.ix_(frame.species, frame.species)
    r = (compute_distances(frame) + 9 * np.eye(len(frame))) / SIGMA[species_pairs]
    pairs = 4 * EPSILON[species_pairs] * (r**-12 - r**-6 - 2.5**-12 + 2.5**-6) * (r < 2.5)
    np.testing.assert_allclose(gx.local_energy(frame), pairs.sum(axis=1) / 2, atol=1e-9)
    assert gx.local_energy(frame, minimised=True).mean() < pairs.sum(axis=1).mean() / 2 - 0.2


@pytest.mark.parametrize("width", [0.5, 1.3, 3])
def test_smoothing_is_the_gaussian_mean(width):
    rng = np.random.default_rng(0)
    frame = gx.Frame(rng.uniform(-50, 50, (900, 2)), gx.Box((40, 25)))
    values, weights = rng.normal(size=900), np.exp(-0.5 * (compute_distances(frame) / width) ** 2)
    exact = weights @ values / weights.sum(axis=1)
    assert np.std(smooth_values(frame, values, width) - exact) < 0.01 * exact.std()


def test_the_shares_add_up_to_the_models_features(frame):
    shares = compute_local_age_features(frame).drop(columns="B").mean()
    frame_features = gx.age_model(1000).features(frame).iloc[0]
    np.testing.assert_allclose(shares, frame_features[shares.index], rtol=1e-5)


def test_local_age_averages_to_the_frames_in_any_order_and_unit(frame):
    ages = gx.local_age(frame, 0.3)
    assert ages.mean() == pytest.approx(gx.age_model(1000).predict(frame, 0.3))
    order = np.random.default_rng(0).permutation(len(frame))
    shuffled = gx.Frame(frame.positions[order], frame.box, frame.species[order])
    np.testing.assert_allclose(
        gx.local_age(rescale_frame(shuffled, 1 / 3.4), 0.3), ages[order], atol=0.1
    )


def test_local_age_finds_the_young_half_of_a_joined_glass():
    """At a temperature that nothing was trained on. Chance would place half of the particles."""
    joined, is_young = join_halves(
        load_shipped_snapshot(0.3, 1), load_shipped_snapshot(0.3, 10_000), 0.3
    )
    ages = gx.local_age(joined, 0.3, width=5)
    assert is_young.mean() == pytest.approx(0.5, abs=0.02)
    assert ages[~is_young].mean() - ages[is_young].mean() > 1.5
    assert np.mean((ages < ages.mean()) == is_young) > 0.8


def test_local_age_does_not_take_composition_for_age():
    frame = load_shipped_snapshot(0.3, 10_000)
    share_of_b = smooth_values(frame, frame.species.astype(float), 3)
    assert abs(np.corrcoef(gx.local_energy(frame, 3, minimised=True), share_of_b)[0, 1]) > 0.7
    assert abs(np.corrcoef(gx.local_age(frame, 0.3), share_of_b)[0, 1]) < 0.3


def test_invalid_frames_and_settings_are_rejected(frame):
    for width in (-1, 0.1, np.nan, np.inf):
        with pytest.raises(gx.InputError, match="width"):
            gx.local_age(frame, width=width)
    with pytest.raises(gx.InputError, match="trained range"):
        gx.local_age(frame, 0.6)
    with pytest.raises(gx.InputError, match="mixture"):
        gx.local_age(frame.replace(species=np.arange(len(frame)) >= 0.6 * len(frame)))
    with pytest.raises(gx.InputError, match="no potential"):
        gx.local_energy(
            gx.Frame(frame.positions, gx.Box(frame.box.lengths, periodic=(True, False)))
        )
    assert np.isfinite(gx.local_age(frame, 0.6, check=False)).all()
