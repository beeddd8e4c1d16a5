import numpy as np
import pytest
from scipy.spatial.distance import pdist

import glassexplore as gx
from glassexplore.measure.structure import count_pairs, find_first_minimum, psi6


def make_triangular_lattice(side=12):
    column, row = np.divmod(np.arange(side * side), side)
    points = np.column_stack([column + row / 2, row * np.sqrt(0.75)])
    return gx.Frame(points, gx.Box((side, side * np.sqrt(0.75)), tilt=side / 2))


def test_pair_counts_match_a_histogram_of_all_pairs():
    rng = np.random.default_rng(0)
    frame = gx.Frame(rng.uniform(0, 9, (300, 2)), gx.Box((9, 9)), rng.integers(0, 3, 300))
    i, j = np.triu_indices(300, 1)
    r = np.hypot(*frame.box.minimum_image(frame.positions[j] - frame.positions[i]).T)
    kinds = np.sort([frame.species[i], frame.species[j]], axis=0).T
    counts = count_pairs(frame, 3, 20)
    for pair in ([0, 0], [0, 2], [1, 2]):
        expected = np.histogram(r[(kinds == pair).all(axis=1)], 20, (0, 3))[0]
        np.testing.assert_array_equal([counts[*pair], counts[*pair[::-1]]], [expected] * 2)


@pytest.mark.parametrize(
    ("periodic", "channel"),
    [
        ((True, True), None),
        ((False, False), None),
        ((True, False), gx.Channel((1, 9), (10, 5), 6)),
    ],
)
def test_an_ideal_gas_has_g_of_one_in_any_region(periodic, channel):
    rng, frames = np.random.default_rng(0), []
    for _ in range(8):
        points = rng.uniform(0, (20, 10), (1500, 2))
        if channel:
            points = points[(abs(points[:, 1] - 5) < 4) & (np.hypot(*(points - (10, 5)).T) > 3)]
        species = rng.random(len(points)) < 0.4
        frames.append(gx.Frame(points, gx.Box((20, 10), periodic), species, channel=channel))
    g = gx.radial_distribution(frames, r_max=5, bins=5)
    assert list(g) == ["all", "0-0", "0-1", "1-1"]
    np.testing.assert_allclose(g, 1, atol=0.025)


def test_a_triangular_lattice_has_its_gap_and_perfect_order():
    assert find_first_minimum(make_triangular_lattice()) == pytest.approx(
        (1 + np.sqrt(3)) / 2, abs=0.04
    )
    np.testing.assert_allclose(psi6(make_triangular_lattice()), 1)


def test_a_lone_particle_has_no_g():
    with pytest.raises(gx.InputError, match="two particles"):
        gx.radial_distribution(gx.Frame([[0, 0]], gx.Box((1, 1))))


SHAPES = {
    "dish": lambda x, y: np.hypot(x, y) < 1,
    "ring": lambda x, y: abs(np.hypot(x, y) - 0.8) < 0.2,
    "slanted strip": lambda x, y: abs(x - y) < 0.25,
    "corner": lambda x, y: (x < -0.3) | (y < -0.3),
    "two dishes": lambda x, y: np.hypot(abs(x) - 0.6, y) < 0.4,
    "square with a hole": lambda x, y: np.hypot(x, y) > 0.4,
}


def make_gas_points(n, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (n, 2))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("unit", [1e-9, 40])
def test_g_tends_to_one_in_whatever_region_is_filled(shape, unit):
    samples = [
        points[SHAPES[shape](*points.T)] for points in (make_gas_points(4000, k) for k in range(4))
    ]
    frames = [gx.read(unit * points)[0] for points in samples]
    g = gx.radial_distribution(frames, r_max=0.16 * unit, bins=4)
    np.testing.assert_allclose(g, 1, atol=0.03)


def test_a_dish_of_packed_particles_in_a_box_has_the_g_of_the_bulk():
    bulk = gx.Glass(n=10_000).frame
    points = bulk.box.wrap(bulk.positions)
    dish = points[np.hypot(*(points - 45).T) < 25] - 19
    g = gx.radial_distribution(gx.Frame(dish, gx.Box((52, 52), (False, False))), 5, 5)
    np.testing.assert_allclose(g["all"], gx.radial_distribution(bulk, 5, 5)["all"], atol=0.025)


def test_a_drop_in_a_periodic_box_is_normalized_by_the_box():
    points = make_gas_points(4000)
    drop = points[np.hypot(*points.T) < 0.5]
    g = gx.radial_distribution(gx.Frame(drop, gx.Box((2, 2))), r_max=0.1, bins=1)["all"]
    expected = (pdist(drop) < 0.1).mean() / (np.pi * 0.1**2 / 4)
    assert g.iloc[0] == pytest.approx(expected)


@pytest.mark.parametrize("shape", ["dish", "ring"])
def test_g_of_a_shape_does_not_depend_on_the_order_of_rows(shape):
    points = make_gas_points(4000)[SHAPES[shape](*make_gas_points(4000).T)]
    shuffled = np.random.default_rng(0).permutation(points)
    np.testing.assert_allclose(*(gx.radial_distribution(gx.read(p)) for p in (points, shuffled)))


def test_the_first_minimum_scales_exactly_with_the_length_unit():
    frame = make_triangular_lattice()
    box = gx.Box(np.multiply(frame.box.lengths, 7.7), tilt=7.7 * frame.box.tilt)
    scaled = gx.Frame(7.7 * frame.positions, box)
    assert find_first_minimum(scaled) == pytest.approx(7.7 * find_first_minimum(frame), rel=1e-9)


def test_small_clusters_are_structure_and_not_a_region():
    rng = np.random.default_rng(0)
    points = rng.uniform(0, 100, (100, 1, 2)) + rng.normal(0, 0.5, (100, 20, 2))
    g = gx.radial_distribution(gx.Frame(points.reshape(-1, 2), gx.Box((100, 100))), 20, 40)["all"]
    assert g.iloc[0] > 20
    assert g.loc[5:].mean() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("stray", [(1.08, 0), (3, 3), (-1e7, 1e5)])
def test_a_stray_point_changes_nothing(stray):
    clean, with_stray = (
        gx.read(points) for points in (make_gas_points(3000), np.r_[make_gas_points(3000), [stray]])
    )
    np.testing.assert_allclose(*map(gx.radial_distribution, (with_stray, clean)), rtol=1e-6)


def test_a_drifting_view_has_the_g_of_one_at_rest():
    drifting = gx.read(
        np.array([make_gas_points(2000) + k * np.array([0.1, -0.03]) for k in range(8)])
    )
    at_rest = gx.radial_distribution(gx.read(make_gas_points(2000)), 0.2, 4)
    np.testing.assert_allclose(gx.radial_distribution(drifting, 0.2, 4), at_rest, rtol=0.005)


@pytest.mark.parametrize("n", [30, 200, 3000])
@pytest.mark.parametrize("copies", [1, 20])
def test_an_ideal_gas_gets_no_cutoff(n, copies):
    for seed in range(10):
        with pytest.raises(gx.InputError, match="State the cutoff"):
            find_first_minimum([gx.Frame(make_gas_points(n, seed), gx.Box((2, 2)))] * copies)


@pytest.mark.parametrize("shape", ["dish", "ring"])
def test_a_few_hundred_particles_outline_their_region_too(shape):
    samples = [
        points[SHAPES[shape](*points.T)] for points in (make_gas_points(500, k) for k in range(20))
    ]
    g = gx.radial_distribution([gx.read(points)[0] for points in samples], r_max=0.3, bins=2)
    np.testing.assert_allclose(g, 1, atol=0.04)
