import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glassexplore as gx
from glassexplore.measure.rearrangements import compute_log_d2min, compute_scale_free_log


def make_packing(seed=0, side=10, jitter=0.15, **box):
    rng = np.random.default_rng(seed)
    grid = np.stack(np.meshgrid(*[np.arange(side) + 0.5] * 2), -1).reshape(-1, 2)
    return gx.Frame(grid + rng.normal(0, jitter, grid.shape), gx.Box((side, side), **box))


def add_noise(frame, seed=1, size=0.15):
    noise = np.random.default_rng(seed).normal(0, size, (len(frame), 2))
    return frame.replace(positions=frame.positions + noise)


def compute_reference_measures(before, after):
    """D²min within 1.4 and neighbour change between 1.2 and 1.4, one particle at a time."""
    moves, squares, events = after.positions - before.positions, [], []
    for i in range(len(before)):
        old = np.delete(before.box.minimum_image(before.positions - before.positions[i]), i, 0)
        new = old + np.delete(moves - moves[i], i, 0)
        r, s = np.hypot(*old.T), np.hypot(*new.T)
        fit = np.linalg.lstsq(old[r < 1.4], new[r < 1.4])[1]
        squares.append(fit.sum() / (r < 1.4).sum() if len(fit) else np.nan)
        events.append((((r < 1.2) & (s > 1.4)) | ((s < 1.2) & (r > 1.4))).any())
    return squares, events


def compute_measures(before, after):
    return gx.d2min(before, after, 1.4), gx.neighbor_change(before, after, 1.2, 1.4)


@given(seed=st.integers(0, 999), periodic=st.tuples(st.booleans(), st.booleans()))
def test_measures_match_plain_versions_whatever_the_order_and_wrapping(seed, periodic):
    before = make_packing(seed, periodic=periodic)
    after = add_noise(before, seed + 1)
    order = np.random.default_rng(seed).permutation(len(after))
    mixed = gx.Frame(after.box.wrap(after.positions)[order], after.box, ids=order)
    np.testing.assert_allclose(
        compute_measures(before, mixed), compute_reference_measures(before, after), atol=1e-12
    )


@pytest.mark.parametrize(("strain", "tilt"), [(0.2, 2), (0.7, -3), (1.0, 0)])
@pytest.mark.parametrize("unwrapped", [False, True])
def test_affine_shear_leaves_no_residual_also_when_the_box_flips(strain, tilt, unwrapped):
    before = make_packing(jitter=0.05).replace(unwrapped=unwrapped)
    box = gx.Box((10, 10), tilt=tilt)
    sheared = before.positions @ [[1, 0], [strain, 1]]
    after = before.replace(positions=sheared if unwrapped else box.wrap(sheared), box=box)
    assert gx.d2min(before, after, 1.4).max() < 1e-20


def test_unwrapped_positions_keep_the_image_of_a_bond():
    before = make_packing().replace(unwrapped=True)
    positions = before.positions.copy()
    positions[44, 0] += 9.9
    after = before.replace(positions=positions)
    np.testing.assert_allclose(
        gx.d2min(before, after, 1.4), compute_reference_measures(before, after)[0], atol=1e-9
    )


def test_too_few_or_collinear_neighbours_give_nan():
    line = gx.Frame([[k * 0.4, 1] for k in range(8)], gx.Box((9, 9)))
    assert np.isnan(gx.d2min(line, add_noise(line), 1.4)).all()
    assert compute_log_d2min(np.array([0, 0.01, np.nan])) == pytest.approx(
        [-6, -2, np.nan], nan_ok=True
    )


@pytest.mark.parametrize("new_id", [500, 45, -1], ids=["lost", "split", "untracked"])
def test_a_broken_track_blanks_itself_and_its_neighbours_only(new_id):
    before = make_packing(jitter=0.02)
    after = add_noise(before, size=0.02)
    broken = after.replace(ids=np.where(after.ids == 44, new_id, after.ids))
    for whole, partial in zip(
        compute_measures(before, after), compute_measures(before, broken), strict=True
    ):
        assert np.isnan(partial[[44, 43, 45, 34, 54]]).all()
        known = ~np.isnan(partial)
        assert known.sum() > 85
        np.testing.assert_allclose(partial[known], whole[known])


def test_the_edge_of_a_field_of_view_gives_nan_but_a_wall_does_not():
    view = make_packing(jitter=0.01, periodic=(False, False), cropped=True)
    assert np.isfinite(gx.neighbor_change(view, view, 1.2, 1.4)).sum() == 8 * 8
    walled = view.replace(channel=gx.Channel(walls=(0, 10)))
    assert np.isfinite(gx.d2min(walled, walled, 1.2)).sum() == 8 * 10


def test_the_authors_rule_hides_events_in_a_drifting_foam():
    before = make_packing()
    after = add_noise(before)
    drifted = after.replace(positions=after.positions + np.array([2, 0]))
    assert gx.neighbor_change(before, drifted, 1.2, 1.4).sum() > 10
    assert gx.neighbor_change(before, drifted, 1.2, 1.4, skip_moved=1.0).sum() == 0


def test_default_cutoffs_follow_the_unit_of_length():
    before = make_packing(side=20, jitter=0.05)
    after = add_noise(before)
    big = [gx.Frame(f.positions * 100, gx.Box((2000, 2000))) for f in (before, after)]
    np.testing.assert_allclose(gx.d2min(*big), 1e4 * gx.d2min(before, after))
    np.testing.assert_array_equal(gx.neighbor_change(*big), gx.neighbor_change(before, after))


@pytest.mark.parametrize("scale", [1e-30, 1, 1e12])
def test_the_scale_free_logarithm_clips_only_what_has_not_moved(scale):
    logs = compute_scale_free_log(scale * np.array([0, 1e-25, 1e-8, 0.1, 1, np.nan])) - np.log10(
        scale
    )
    assert logs == pytest.approx([-8, -8, -8, -1, 0, np.nan], nan_ok=True)


def test_a_stray_point_does_not_move_the_edge_of_the_view():
    points = make_packing(side=20, jitter=0.05).positions
    clean, with_stray = (gx.read(np.array([p, p])) for p in (points, np.r_[points, [[500, 500]]]))
    np.testing.assert_array_equal(gx.d2min(*with_stray, 1.25)[:-1], gx.d2min(*clean, 1.25))
