from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glassexplore as gx
from glassexplore.measure.bonds import find_bonds_within
from glassexplore.measure.neighborhood import Neighborhood


@cache
def simulate_mixture(ratio, every):
    """Two frames of a packing in which one disc in `every` is `ratio` times as large."""
    start = gx.Foam(n=500, phi=1.0, obstacle_diameter=0, f_ext=0).frame
    large = np.arange(len(start)) % every == 0
    sizes = np.where(large, ratio, 1.0)
    sizes *= np.sqrt((start.diameters**2).sum() / (sizes**2).sum())
    foam = gx.Foam.from_frame(start.replace(diameters=sizes))
    frames = foam.advance(3000), foam.advance(100)
    return [frame.replace(species=large, species_names=("small", "large")) for frame in frames]


@pytest.mark.parametrize(("ratio", "every"), [(2, 2), (2.5, 5), (4, 20), (5, 500)])
@pytest.mark.parametrize("has_diameters", [True, False])
def test_large_and_small_discs_get_their_contacts_as_neighbours(ratio, every, has_diameters):
    packed = simulate_mixture(ratio, every)
    frames = packed if has_diameters else [frame.replace(diameters=None) for frame in packed]
    neighborhood = gx.analyze(frames).neighborhood
    bonds = find_bonds_within(
        frames[0], neighborhood.cutoff, neighborhood.sizes.evaluate(frames[0])
    )
    contacts = find_bonds_within(packed[0], 1.0, packed[0].diameters)
    assert set(map(frozenset, np.c_[contacts[:2]])) <= set(map(frozenset, np.c_[bonds[:2]]))
    assert len(bonds.i) < 3.3 * len(frames[0])
    assert np.isfinite(gx.d2min(*frames)[frames[0].species == 1]).mean() > 0.97
    assert Neighborhood.from_dict(neighborhood.to_dict()) == neighborhood


def test_a_large_disc_that_leaves_its_neighbours_changes_them():
    before = simulate_mixture(2.5, 5)[0]
    after = before.replace(positions=before.positions + [0.8, 0] * (before.ids == 100)[:, None])
    changes = gx.neighbor_change(before, after)
    assert changes[100] == 1
    assert 2 < changes.sum() < 15


def test_estimated_sizes_do_not_depend_on_translation_or_on_any_order():
    frame = simulate_mixture(2, 2)[0].replace(diameters=None)
    moved = frame.select_particles(np.random.default_rng(0).permutation(len(frame)))
    moved = moved.replace(
        positions=moved.positions + np.array([7.3, 0]),
        species=1 - moved.species,
        species_names=frame.species_names[::-1],
    )
    actual, expected = Neighborhood.from_frames(moved), Neighborhood.from_frames(frame)
    assert actual.sizes.by_species == pytest.approx(expected.sizes.by_species, rel=1e-9)
    assert actual.cutoff == pytest.approx(expected.cutoff, rel=1e-9)


def test_the_papers_materials_keep_one_cutoff():
    for frame in (gx.Foam.steady().frame, gx.Glass(n=1000).advance(1)):
        assert Neighborhood.from_frames(frame).sizes is None


@given(seed=st.integers(0, 999), large_count=st.integers(0, 30), stray=st.booleans())
def test_bonds_match_a_search_of_all_pairs(seed, large_count, stray):
    rng = np.random.default_rng(seed)
    points, sizes = rng.uniform(0, 15, (200, 2)), rng.uniform(0.5, 1.2, 200)
    sizes[:large_count], points[-1, 1] = 5, points[-1, 1] + 1e6 * stray
    frame = gx.Frame(points, gx.Box((15, 15), (True, False)))
    i, j = np.triu_indices(200, 1)
    close = np.hypot(*frame.box.minimum_image(points[j] - points[i]).T) < 0.65 * (
        sizes[i] + sizes[j]
    )
    bonds = find_bonds_within(frame, 1.3, sizes)
    assert sorted(map(sorted, np.c_[bonds[:2]].tolist())) == np.c_[i, j][close].tolist()
