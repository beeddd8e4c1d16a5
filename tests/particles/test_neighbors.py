import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glassexplore as gx
from glassexplore.particles import find_neighbors, find_pairs
from glassexplore.particles.neighbors import iter_pair_batches


def find_bonds_by_brute_force(frame, cutoff):
    """Every (i, j, dx, dy) under the cutoff, by trying all images."""
    points = frame.box.wrap(frame.positions)
    images = [range(-5, 6) if periodic else [0] for periodic in frame.box.periodic]
    bonds = []
    for image in itertools.product(*images):
        vectors = points[None] - points[:, None] + np.array(image) @ frame.box.edges
        for i, j in np.argwhere(np.linalg.norm(vectors, axis=2) < cutoff):
            if i != j or any(image):
                bonds.append((i, j, *vectors[i, j].round(7)))
    return sorted(bonds)


@given(
    seed=st.integers(0, 1000),
    n=st.integers(0, 60),
    periodic=st.tuples(st.booleans(), st.booleans()),
    tilt=st.floats(-3, 3),
    cutoff=st.floats(0.2, 7),
)
def test_neighbors_match_a_search_of_all_images(seed, n, periodic, tilt, cutoff):
    box = gx.Box((6, 5), periodic=periodic, origin=(-2, 1), tilt=tilt)
    frame = gx.Frame(np.random.default_rng(seed).uniform(-5, 9, (n, 2)), box)
    start, j, vectors = find_neighbors(frame, cutoff)
    i = np.repeat(np.arange(n), np.diff(start))
    actual = sorted(zip(i, j, *vectors.round(7).T, strict=True))
    np.testing.assert_allclose(actual, find_bonds_by_brute_force(frame, cutoff), atol=1e-6)


def test_batches_add_up_to_all_pairs():
    frame = gx.Frame(np.random.default_rng(0).uniform(0, 20, (500, 2)), gx.Box((20, 20)))
    batches = [pairs.distances for pairs in iter_pair_batches(frame, 2, batch_size=500)]
    assert len(batches) > 5
    expected = np.sort(find_pairs(frame, 2).distances)
    np.testing.assert_array_equal(np.sort(np.concatenate(batches)), expected)


@pytest.mark.parametrize("periodic", [(True, True), (True, False), (False, False)])
def test_batches_stay_small_in_a_dense_cluster(periodic):
    points = np.random.default_rng(0).uniform(0, 1, (600, 2))
    frame = gx.Frame(points, gx.Box((500, 500), periodic))
    counts = [len(pairs.i) for pairs in iter_pair_batches(frame, 2, batch_size=2000)]
    assert sum(counts) == 600 * 599 // 2
    assert max(counts) <= 4000


def test_a_cutoff_in_the_wrong_unit_is_refused():
    frame = gx.Frame(np.random.default_rng(0).random((5000, 2)), gx.Box((1, 1)))
    with pytest.raises(gx.InputError, match="same unit"):
        find_pairs(frame, 50)
