import numpy as np
import pytest

import glassexplore as gx
from glassexplore.features.glass.ageing import compute_age_features, measure_observables


@pytest.fixture(scope="module")
def frame():
    return gx.Glass(n=1000).advance(5)


@pytest.mark.parametrize("first_peak", [True, False])
def test_pair_features_match_a_plain_histogram(frame, first_peak):
    vectors = frame.positions[:, None] - frame.positions
    vectors -= np.rint(vectors / frame.box.lengths) * frame.box.lengths
    r = np.linalg.norm(vectors, axis=2)
    expected = {}
    for pair, a, b, start in (("AA", 0, 0, 1.0), ("BB", 1, 1, 0.9), ("AB", 0, 1, 0.8)):
        block = r[frame.species == a][:, frame.species == b]
        edges = start + 0.15 * (not first_peak) + 0.05 * np.arange(41)
        ideal = np.count_nonzero(block) * np.pi * np.diff(edges**2) / frame.box.area
        names = (f"g_{pair}({edge:.2f})" for edge in edges[:-1])
        expected |= zip(names, np.histogram(block, edges)[0] / ideal, strict=True)
    actual = gx.pair_features(frame, first_peak)
    assert list(actual.index) == list(expected)
    np.testing.assert_allclose(actual, list(expected.values()), rtol=1e-9)


def test_pair_features_need_a_periodic_binary_mixture(frame):
    with pytest.raises(gx.InputError, match="two species"):
        gx.pair_features(gx.Frame(frame.positions, frame.box))
    with pytest.raises(gx.InputError, match="periodic"):
        gx.pair_features(frame.replace(box=gx.Box(frame.box.lengths, periodic=(True, False))))


def compute_frame_features(frame):
    observed = {name: values[None] for name, values in measure_observables(frame).items()}
    return compute_age_features(observed, frame.box.area).iloc[0]


def test_age_features_ignore_order_images_and_origin(frame):
    rng = np.random.default_rng(0)
    order = rng.permutation(len(frame))
    images = rng.integers(-3, 3, (len(frame), 2)) * frame.box.lengths
    box = gx.Box(frame.box.lengths, origin=(-7, 3))
    moved = gx.Frame(frame.positions[order] + images, box, frame.species[order])
    before, after = compute_frame_features(frame), compute_frame_features(moved)
    np.testing.assert_allclose(after.filter(like="energy"), before.filter(like="energy"), atol=1e-4)
    np.testing.assert_allclose(after.filter(like="shell"), before.filter(like="shell"), atol=2e-3)


def test_minimising_removes_about_T_of_energy_per_particle(frame):
    features = compute_frame_features(frame)
    assert features["thermal energy"] - features["minimised energy"] == pytest.approx(
        0.25, abs=0.03
    )
    assert features.filter(like="shell").sum() == pytest.approx(1)
