import numpy as np
import pytest

import glassexplore as gx
from glassexplore.features.general import compute_features, make_pair_spec

# Bins 10, 30 and 49 of g(r) up to 1.65, computed by release 0.3.0.
RELEASED_VALUES = {
    "drop": [1.2131678919244182, 0.9688611889986439, 1.0602917755356907],
    "dish": [1.111009922402218, 1.0925249125964074, 1.0008560572923129],
}


def make_circular_sample(shape):
    """A gas that fills a drop in a periodic box, or a dish in an open one."""
    radius, is_periodic = {"drop": (15, True), "dish": (29, False)}[shape]
    points = np.random.default_rng(0).uniform(0, 60, (3600, 2))
    box = gx.Box((60, 60), (is_periodic, is_periodic))
    return gx.Frame(points[np.hypot(*(points - 30).T) < radius], box)


@pytest.mark.parametrize("shape", RELEASED_VALUES)
def test_a_spec_stored_by_a_release_keeps_its_pair_features(shape):
    spec = {"species": [], "distance": 0.5, "features": "g(r)", "r_max": 1.65}
    actual = compute_features(spec, make_circular_sample(shape)).iloc[0, [0, 20, 39]]
    np.testing.assert_allclose(actual, RELEASED_VALUES[shape], rtol=1e-12)


@pytest.mark.parametrize("shape", RELEASED_VALUES)
def test_a_new_spec_gives_the_radial_distribution(shape):
    frame = make_circular_sample(shape)
    spec = make_pair_spec(frame)
    expected = gx.radial_distribution(frame, spec["r_max"], 50)["all"].iloc[10:]
    np.testing.assert_array_equal(compute_features(spec, frame).iloc[0], expected)
