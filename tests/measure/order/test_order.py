import numpy as np
import pytest
from freud_order import compute_freud_correlation, compute_freud_psi6, compute_freud_voronoi

import glassexplore as gx


def make_gas(box, n=400, seed=0):
    rng = np.random.default_rng(seed)
    return gx.Frame(rng.random((n, 2)) @ box.edges + box.origin, box, rng.integers(0, 2, n))


def make_crystal(side=12):
    row, column = np.divmod(np.arange(side**2), side)
    positions = np.column_stack([column + row % 2 / 2, row * np.sqrt(0.75)])
    return gx.Frame(positions, gx.Box((side, side * np.sqrt(0.75))))


@pytest.mark.parametrize("tilt", [0, 7.0])
def test_structure_factor_is_the_direct_sum(tilt):
    frame = make_gas(gx.Box((20, 13), origin=(-3, 5), tilt=tilt))
    waves = (np.indices((81, 81)).reshape(2, -1).T - 40) @ np.linalg.inv(frame.box.edges).T
    k = 2 * np.pi * np.hypot(*waves.T)
    waves, k = waves[(k > 0) & (k < 8)], k[(k > 0) & (k < 8)]
    phases = np.exp(-2j * np.pi * waves @ frame.positions.T)
    a, b = (phases[:, frame.species == kind].sum(axis=1) for kind in (0, 1))
    table, counts = gx.structure_factor(frame, 8, 8), np.bincount(k.astype(int))
    for name, power in {"all": abs(a + b) ** 2, "A-B": (a * b.conj()).real}.items():
        expected = np.bincount(k.astype(int), power) / counts / 400
        np.testing.assert_allclose(table[name.replace("A-B", "0-1")], expected, atol=2e-4)


def test_a_gas_has_no_structure_in_a_dish_or_round_an_obstacle():
    box, channel = gx.Box((40, 40), (False, False)), gx.Channel(None, (20, 20), 16)
    dishes, rings = [], []
    for seed in range(12):
        points = make_gas(box, 2500, seed).positions
        r = np.hypot(*(points - 20).T)
        dishes.append(gx.Frame(points[r < 20], box))
        rings.append(gx.Frame(points[r > 8], gx.Box((40, 40)), channel=channel))
    for frames in (dishes, rings):
        np.testing.assert_allclose(gx.structure_factor(frames, 2, 4)["all"], 1, atol=0.25)


def test_a_crystal_has_its_bragg_peak_hexagons_and_full_order():
    frame = make_crystal()
    assert gx.structure_factor(frame)["all"].idxmax() == pytest.approx(4 * np.pi / 3**0.5, abs=0.1)
    cells = gx.voronoi(frame)
    np.testing.assert_allclose(cells.area, np.sqrt(0.75))
    assert (cells.sides == 6).all()
    np.testing.assert_allclose(gx.psi6(frame), 1)
    np.testing.assert_allclose(gx.psi6_correlation(frame).g6.dropna(), 1)


@pytest.mark.parametrize("seed", range(3))
def test_cells_match_freud_in_a_tilted_box_with_a_void(seed):
    frame = make_gas(gx.Box((20, 13), tilt=4.0 * seed), seed=seed)
    frame = gx.Frame(frame.positions[np.hypot(*(frame.positions - 8).T) > 5], frame.box)
    cells, reference = gx.voronoi(frame), compute_freud_voronoi(frame)
    np.testing.assert_allclose(cells.area, reference.volumes, rtol=2e-3)
    assert cells.area.sum() == pytest.approx(frame.box.area)
    assert cells.sides.mean() == 6
    actual = zip(np.repeat(range(len(frame)), np.diff(cells.start)), cells.neighbors, strict=True)
    assert set(actual) == set(map(tuple, reference.nlist[:]))


def test_a_field_of_view_gives_true_cells_or_none():
    whole = make_gas(gx.Box((30, 30)), 900)
    is_visible = (abs(whole.positions - 15) < 10).all(axis=1)
    view = gx.Box((20, 20), (False, False), (5, 5), cropped=True)
    area = gx.voronoi(gx.Frame([*whole.positions[is_visible], (1e6, 0)], view)).area
    known = np.isfinite(area[:-1])
    assert 0.6 < known.mean() < 0.9 and np.isnan(area[-1])
    np.testing.assert_allclose(area[:-1][known], gx.voronoi(whole).area[is_visible][known])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("hole_radius", [0, 12])
def test_a_dish_or_ring_gives_true_cells_and_psi6_or_nan(seed, hole_radius):
    whole = make_gas(gx.Box((60, 60)), 3600, seed)
    radii = np.hypot(*(whole.positions - 30).T)
    visible = (hole_radius <= radii) & (radii < 27)
    interior = ((radii > hole_radius + 5) & (radii < 22))[visible]
    frame = gx.read(whole.positions[visible])[0]
    for measure in (lambda f: gx.voronoi(f).area, lambda f: gx.psi6(f, 2.0)):
        actual, expected = measure(frame), measure(whole)[visible]
        is_known = np.isfinite(actual)
        np.testing.assert_allclose(actual[is_known], expected[is_known])
        assert is_known[interior].mean() > 0.99
    cells = gx.voronoi(frame)
    np.testing.assert_array_equal(np.diff(cells.start), np.nan_to_num(cells.sides))
    assert len(cells.corners) == len(cells.neighbors) == cells.start[-1]


def test_no_cell_reaches_into_an_obstacle():
    whole = make_gas(gx.Box((30, 30)), 900)
    outside = np.hypot(*(whole.positions - 15).T) > 3
    frame = whole.select_particles(outside).replace(channel=gx.Channel(None, (15, 15), 6))
    area = gx.voronoi(frame).area
    is_known = np.isfinite(area)
    assert 0.9 < is_known.mean() < 1
    np.testing.assert_allclose(area[is_known], gx.voronoi(whole).area[outside][is_known])


def test_a_drop_in_a_periodic_box_has_the_direct_sum_at_low_k():
    points = make_gas(gx.Box((50, 50)), 2500).positions
    drop = points[np.hypot(*(points - 25).T) < 11]
    lowest_waves = 2 * np.pi / 50 * np.array([[1, 0], [0, 1], [1, 1], [1, -1]])
    expected = np.mean(abs(np.exp(-1j * lowest_waves @ drop.T).sum(axis=1)) ** 2) / len(drop)
    table = gx.structure_factor(gx.Frame(drop, gx.Box((50, 50))), 0.2, bins=1)
    assert table["all"].iloc[0] == pytest.approx(expected, rel=1e-3)


def test_the_cutoff_of_a_run_serves_a_frame_that_has_none():
    lattice = make_crystal(20)
    frames = [make_gas(lattice.box), *(lattice.replace(time=time) for time in range(1, 10))]
    with pytest.raises(gx.InputError, match="State the cutoff"):
        gx.psi6(frames[0])
    analysis = gx.analyze(frames)
    np.testing.assert_array_equal(analysis.psi6(0), gx.psi6(frames[0], analysis.cutoff))
    expected = gx.psi6_correlation(frames, 8, 4, cutoff=analysis.cutoff)
    np.testing.assert_array_equal(gx.psi6_correlation(frames, 8, 4), expected)


@pytest.mark.parametrize(
    "points", [[], [(1, 1)], [(1, 1), (1, 1), (2, 1)], [(1, 1)] * 9 + [(3, 2)]]
)
@pytest.mark.parametrize("periodic", [(True, True), (True, False), (False, False)])
def test_few_or_coincident_particles_give_a_value_each(points, periodic):
    area = gx.voronoi(gx.Frame(np.reshape(points, (-1, 2)), gx.Box((5, 4), periodic))).area
    assert area.shape == (len(points),)
    assert np.isfinite(area).all() if all(periodic) else np.isnan(area).all()


def test_psi6_and_its_correlation_match_freud():
    frame = gx.Glass(n=1000).frame
    np.testing.assert_allclose(gx.psi6(frame, 1.4), compute_freud_psi6(frame, 1.4), atol=1e-4)
    actual = gx.psi6_correlation(frame, 6, 12, cutoff=1.4).g6.fillna(0)
    np.testing.assert_allclose(actual, compute_freud_correlation(frame, 6, 12, 1.4), atol=2e-4)
