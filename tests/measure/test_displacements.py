import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glassexplore as gx


def make_random_walk(times, n=200, step=0.3, shear=0.0):
    """Unwrapped frames of a random walk carried by a shear flow, and its steps."""
    rng = np.random.default_rng(0)
    points, steps = rng.uniform(0, 10, (n, 2)), rng.normal(0, step, (len(times), n, 2))
    frames = []
    for k, time in enumerate(times):
        box = gx.Box((10, 10), tilt=(10 * shear * k + 5) % 10 - 5)
        frames.append(gx.Frame(points, box, time=time, unwrapped=True))
        points = points @ [[1, 0], [shear, 1]] + steps[k]
    return frames, steps[:-1]


def wrap_frames(frames):
    return [f.replace(positions=f.box.wrap(f.positions), unwrapped=False) for f in frames]


@pytest.mark.parametrize("shear", [0, 0.13])
def test_wrapped_and_unwrapped_runs_give_the_sum_of_the_steps(shear):
    frames, steps = make_random_walk(2.0 ** np.arange(12), shear=shear)
    expected = steps.cumsum(axis=0).var(axis=1, ddof=1).sum(axis=1)
    for run in (frames, wrap_frames(frames)):
        table = gx.msd(run)
        np.testing.assert_allclose(table.msd, expected)
        np.testing.assert_array_equal(table.index, 2.0 ** np.arange(1, 12) - 1)


def test_even_frames_are_averaged_over_origins():
    frames, steps = make_random_walk(0.1 * np.arange(8))
    table = gx.msd(frames)
    assert table.msd.iloc[0] == pytest.approx(steps.var(axis=1, ddof=1).sum(axis=1).mean())
    assert (table.msd + table.drift).iloc[0] == pytest.approx((steps**2).sum(axis=2).mean())
    assert list(table.counted) == [200 * k for k in range(7, 0, -1)]


def test_a_gap_in_a_track_is_counted_and_bridged():
    frames, _ = make_random_walk([0, 1, 2])
    frames[1] = frames[1].replace(ids=np.arange(200) + 5)
    assert list(gx.msd(frames, origins=1).lost) == [5, 0]


def test_jumps_round_an_unstated_periodic_box_are_lost_not_measured():
    frames, _ = make_random_walk([0, 1], step=0.1)
    run = gx.read(np.array([frame.positions for frame in wrap_frames(frames)]))
    table = gx.msd(run)
    assert table.lost.iloc[0] > 0
    assert table.msd.iloc[0] == pytest.approx(0.02, rel=0.2)
    assert any("jump" in note for note in run.source.notes)


def test_rounded_time_stamps_still_count_as_even():
    frames, _ = make_random_walk(np.round(np.arange(7) / 30, 3))
    np.testing.assert_allclose(gx.msd(frames).index, np.arange(1, 7) / 30)


def test_wrapped_frames_too_far_apart_give_nan():
    frames, _ = make_random_walk([0, 1], step=4)
    assert gx.msd(wrap_frames(frames)).msd.isna().all()
    assert gx.msd(frames).msd.iloc[0] == pytest.approx(32, rel=0.15)


VIEW = gx.Box((1e4, 1e4), (False, False))


def make_tracked_frames(positions, is_visible=None, times=None):
    """Return frames of the particles that are `is_visible`, from (frames, N, 2) `positions`."""
    is_visible = np.ones(positions.shape[:2], bool) if is_visible is None else is_visible
    return [
        gx.Frame(points[rows], VIEW, ids=np.flatnonzero(rows), time=time)
        for points, rows, time in zip(
            positions, is_visible, range(len(positions)) if times is None else times, strict=True
        )
    ]


def compute_reference_msd(positions, is_visible):
    """Compute the MSD from its definition, one pair of frames at a time."""
    rows = []
    for start, end in zip(*np.triu_indices(len(positions), 1), strict=True):
        moves = (positions[end] - positions[start])[is_visible[start] & is_visible[end]]
        if n := len(moves):
            products = moves @ moves.T
            shared = products[~np.eye(n, dtype=bool)].mean()
            rows.append((end - start, n * (products.diagonal().mean() - shared), n * shared, n))
    sums = pd.DataFrame(rows, columns=["lag", "msd", "drift", "counted"]).groupby("lag").sum()
    return sums.assign(msd=sums.msd / sums.counted, drift=sums.drift / sums.counted)


@given(seed=st.integers(0, 999), blinking=st.booleans(), drift=st.sampled_from([0, 50]))
def test_every_origin_counts_whichever_frames_or_particles_are_missing(seed, blinking, drift):
    rng = np.random.default_rng(seed)
    positions = (rng.normal(size=(20, 9, 2)) + drift * rng.normal(size=(20, 1, 2))).cumsum(axis=0)
    is_visible = rng.random((20, 9)) > 0.4 * blinking
    is_visible[:, :2] = True
    is_visible[rng.integers(0, 20, 3)] = False
    table, expected = (
        gx.msd(make_tracked_frames(positions, is_visible)),
        compute_reference_msd(positions, is_visible),
    )
    np.testing.assert_array_equal(table.index, expected.index)
    np.testing.assert_allclose(table[expected.columns], expected, rtol=1e-8, atol=1e-9)


def test_a_run_taken_in_blocks_gives_the_same(monkeypatch):
    frames = make_tracked_frames(np.random.default_rng(0).normal(size=(12, 50, 2)).cumsum(axis=0))
    whole = gx.msd(frames)
    monkeypatch.setattr("glassexplore.measure.displacements._POINTS_PER_BLOCK", 1)
    pd.testing.assert_frame_equal(gx.msd(frames), whole)


@pytest.mark.parametrize("drift", [0, 3])
@pytest.mark.parametrize("in_view", [0.3, 1.5, 5])
def test_short_tracks_keep_their_value_however_few_are_in_view(in_view, drift):
    rng, count = np.random.default_rng(0), int(6000 / in_view)
    steps = rng.normal(0, 0.5**0.5, (2000, 3, 2)) + drift
    table = pd.DataFrame(steps.cumsum(axis=1).reshape(-1, 2), columns=["x", "y"])
    table["particle"] = np.arange(2000).repeat(3)
    table["frame"] = (rng.integers(0, count, (2000, 1)) + np.arange(3)).ravel()
    actual = gx.msd(gx.read(table.assign(x=table.x + 1e3 * (table.particle % 7))))
    assert drift or list(actual.counted.loc[[1, 2]]) == [4000, 2000]
    np.testing.assert_allclose(actual.msd.loc[[1, 2]], [1, 2], rtol=0.15 if drift else 0.06)
    assert actual.drift.loc[1] == pytest.approx(2 * drift**2, rel=0.02, abs=0.06)


def test_a_single_particle_has_an_msd_but_no_drift():
    table = gx.msd(make_tracked_frames(np.arange(10.0).reshape(5, 1, 2)))
    np.testing.assert_allclose(table.msd, 8 * table.index**2)
    assert table.drift.isna().all()


@pytest.mark.parametrize("digits", [2, 3])
def test_coarse_stamps_and_a_pause_leave_every_origin(digits):
    numbers = np.r_[0:40, 41:60, 95:130]
    positions = np.random.default_rng(0).normal(size=(len(numbers), 4, 2))
    table = gx.msd(make_tracked_frames(positions, times=np.round(numbers / 30, digits)))
    assert table.index[0] == pytest.approx(1 / 30, rel=1e-3)
    assert table.counted.iloc[0] == 4 * (len(numbers) - 3)


def test_repeated_logarithmic_blocks_are_averaged_over_the_blocks():
    times = (10_000 * np.arange(6)[:, None] + [0, 1, 10, 100, 1000]).ravel()
    table = gx.msd(
        make_tracked_frames(np.random.default_rng(0).normal(size=(30, 4, 2)), times=times)
    )
    assert list(table.counted.loc[[1, 10, 100, 1000]]) == [24] * 4


def test_in_a_wrapped_box_late_and_briefly_absent_particles_count():
    frames, _ = make_random_walk(np.arange(12), n=40)
    is_visible = np.ones((12, 40), bool)
    is_visible[:3, :10] = is_visible[6, 2:] = is_visible[8] = False
    positions = np.array([frame.positions for frame in frames])
    run = [frame.replace(box=frames[0].box) for frame in make_tracked_frames(positions, is_visible)]
    expected = compute_reference_msd(positions, is_visible)
    np.testing.assert_allclose(gx.msd(wrap_frames(run))[expected.columns], expected)
