import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import j0

import glassexplore as gx


def make_diffusing_frames(n=2000, count=30, seed=0, step=0.1, drift=0.0, side=45.0):
    rng, box = np.random.default_rng(seed), gx.Box((side, side))
    paths = rng.uniform(0, side, (n, 2)) + rng.normal(drift, step, (count, n, 2)).cumsum(axis=0)
    return [gx.Frame(xy, box, time=t, unwrapped=True) for t, xy in enumerate(paths)]


@pytest.fixture(scope="module")
def liquid():
    glass = gx.Glass.from_frame(gx.Glass(n=1000).frame, t_quench=0.8)
    return [glass.advance(1) for _ in range(7)]


def compute_reference_measures(before, after, k, a, cutoff, selected):
    """Compute the measures from every pair of particles, averaged over the mask `selected`."""
    moves, n = after.positions - before.positions, len(before)
    between = before.positions[None] - before.positions[:, None]
    bonds = before.box.minimum_image(between.reshape(-1, 2)).reshape(n, n, 2)
    near = (np.linalg.norm(bonds, axis=2) < cutoff) & ~np.eye(n, dtype=bool)
    lengths = np.linalg.norm(bonds + moves[None] - moves[:, None], axis=2)
    measures = {"unbroken": (lengths < 9 / 7 * cutoff)[near & selected[:, None]].mean()}
    count = selected.sum()
    for suffix, relative in {
        "": (moves - moves[selected].mean(axis=0)) * np.sqrt(count / (count - 1)),
        "_cage": moves - near @ moves / near.sum(axis=1, keepdims=True),
    }.items():
        d = np.linalg.norm(relative[selected], axis=1)
        values = {"fs": j0(k * d), "overlap": d < a, "msd": d**2}
        measures |= {name + suffix: each.mean() for name, each in values.items()}
    return pd.Series(measures)


@pytest.mark.parametrize("species", [None, "B"])
def test_two_time_measures_match_a_plain_sum(liquid, species):
    table = gx.two_time(liquid, [2], 6.0, a=0.3, cutoff=1.4, species=species)
    expected = compute_reference_measures(
        liquid[1], liquid[5], 6.0, 0.3, 1.4, liquid[0].species >= (species == "B")
    )
    np.testing.assert_allclose(table.loc[2, 4][expected.index], expected, atol=2e-6)
    assert expected.unbroken < 0.99


def test_a_lag_is_the_mean_over_every_origin_and_chi4_is_their_variance(liquid):
    each = gx.two_time(liquid, range(1, 7), 6.0).xs(2, level="lag")
    row = gx.intermediate_scattering(liquid, 6.0).loc[2]
    assert row.fs == pytest.approx(each.fs.mean())
    assert row.chi4 == pytest.approx(1000 * each.overlap.var())
    assert row.chi4_cage == pytest.approx(1000 * each.overlap_cage.var())
    np.testing.assert_allclose(gx.intermediate_scattering(liquid).msd, gx.msd(liquid).msd)


def test_free_diffusion_has_its_analytic_decay_whatever_the_drift():
    table = gx.intermediate_scattering(make_diffusing_frames(drift=0.7), k=6.0, a=0.3)
    variance = 0.01 * table.index.to_numpy()
    np.testing.assert_allclose(table.fs[:15], np.exp(-18 * variance)[:15], atol=0.015)
    np.testing.assert_allclose(table.overlap[:15], 1 - np.exp(-0.045 / variance)[:15], atol=0.015)
    assert gx.relaxation_time(table.fs) == pytest.approx(1 / 0.18, rel=0.03)
    assert table.fs_cage.isna().all() and table.attrs["cutoff"] is None  # a gas has no cages


def test_chi4_of_independent_particles_is_binomial_over_parts_and_over_runs():
    parts = gx.two_time(make_diffusing_frames(20_000, 5), [0], 6.0, a=0.2, regions=25)
    runs = gx.two_time(
        [make_diffusing_frames(50, 3, seed) for seed in range(120)], [0], 6.0, a=0.2, cutoff=1
    )
    for table, scatter in ((parts, 0.15), (runs, 0.35)):
        np.testing.assert_allclose(table.chi4, table.overlap * (1 - table.overlap), rtol=scatter)


def test_a_mobile_half_raises_chi4():
    before, after = make_diffusing_frames(count=2, step=1.0)
    frozen = before.box.wrap(before.positions)[:, :1] < 22
    after = after.replace(positions=np.where(frozen, before.positions, after.positions))
    assert gx.two_time([before, after], k=6.0, a=0.3).chi4.item() > 20


def test_a_long_wave_moves_particles_but_not_their_cages(liquid):
    before = liquid[0]
    wave = 0.3 * np.sin(2 * np.pi * before.positions[:, ::-1] / before.box.lengths[0])
    after = before.replace(positions=before.positions + wave, time=9)
    row = gx.intermediate_scattering([before, after]).iloc[0]
    assert row.fs < 0.5 and row.fs_cage > 0.99 and row.unbroken == 1


def test_wrapping_order_and_unit_change_nothing(liquid):
    rng, moved = np.random.default_rng(0), []
    for frame in liquid:
        rows, box = rng.permutation(1000), gx.Box(np.multiply(frame.box.lengths, 1e-9))
        positions = box.wrap(1e-9 * frame.positions)[rows]
        moved.append(gx.Frame(positions, box, frame.species[rows], ids=rows, time=frame.time))
    expected_table, actual_table = gx.two_time(liquid), gx.two_time(moved)
    same = ["fs", "chi4", "fs_cage", "overlap_cage", "unbroken"]
    np.testing.assert_allclose(actual_table[same], expected_table[same], atol=1e-6)


def test_short_tracks_and_empty_frames_keep_the_decay():
    rng, box, frames = np.random.default_rng(1), gx.Box((45, 45), (False, False)), []
    for frame in make_diffusing_frames(40, 600):
        seen = np.flatnonzero(rng.random(40) < 0.15 * (frame.time != 7))
        frames.append(gx.Frame(frame.positions[seen], box, ids=seen, time=frame.time))
    fs = gx.intermediate_scattering(frames, k=6.0).fs[:8]
    assert abs(np.mean(fs - np.exp(-0.18 * fs.index))) < 0.03


def test_relaxation_time_grows_with_the_age_of_frames_spaced_by_logarithm():
    times, rng = np.geomspace(1, 4096, 25), np.random.default_rng(0)
    steps = rng.normal(size=(25, 4000, 2)) * np.sqrt(0.05 * np.log(2) / 2)
    box = gx.Box((60, 60))
    paths = rng.uniform(0, 60, (4000, 2)) + steps.cumsum(axis=0)
    frames = [gx.Frame(xy, box, time=t, unwrapped=True) for t, xy in zip(times, paths, strict=True)]
    tau = gx.relaxation_time(gx.two_time(frames, [1, 16, 4096 / 2], 6.0).fs)
    np.testing.assert_allclose(tau[:2] / tau.index[:2], np.exp(1 / 0.9) - 1, rtol=0.08)
    assert np.isnan(tau.iloc[2])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"waits": [2.5]}, "nearest is 2"),
        ({"waits": [7]}, "No frame but the last"),
        ({"waits": []}, "one waiting time"),
        ({"waits": itertools.count()}, "at most 5,000"),
        ({"waits": [np.nan]}, "No frame"),
        ({"waits": 2}, "sequence"),
        ({"k": -1}, "k must be"),
        ({"species": "C"}, "A, B"),
        ({"regions": 0}, "regions"),
    ],
)
def test_bad_settings_are_named(liquid, arguments, message):
    with pytest.raises(gx.InputError, match=message):
        gx.two_time(liquid, **arguments)


def make_ballistic_run(times, speed):
    """Particles with one speed in opposite pairs of directions: F_s = J0(k speed lag)."""
    directions = np.exp(2j * np.pi * np.arange(40) / 40)
    velocities = speed * np.column_stack([directions.real, directions.imag])
    start, box = np.random.default_rng(0).uniform(0, 9, (40, 2)), gx.Box((9, 9))
    return [
        gx.Frame(start + velocities * (time - times[0]), box, time=time, unwrapped=True)
        for time in times
    ]


@pytest.mark.parametrize(
    "times",
    [
        np.cumsum([0] + [1000] * 12 + [1500] * 12),
        np.cumsum([2**40] + [1100] * 12 + [1000] * 12),
        np.unique(1024 * np.arange(4)[:, None] + [0, *2 ** np.arange(11)])[5:],
    ],
)
def test_every_lag_is_exact_on_an_uneven_schedule(times):
    frames = make_ballistic_run(times, 1e-4)
    for table in (gx.msd(frames), gx.intermediate_scattering(frames), gx.two_time(frames)):
        lags = table.index.get_level_values("lag")
        np.testing.assert_allclose(table.msd, (1e-4 * lags) ** 2 * 40 / 39, rtol=1e-6)
        assert lags.min() == np.diff(times).min() or "t_w" in table.index.names


@pytest.mark.parametrize(("offset", "jitter"), [(0, 0), (1.8e9, 0), (0, 0.003)])
@pytest.mark.parametrize("decimals", [2, 3, 12])
def test_runs_with_inexact_stamps_share_their_lags(offset, jitter, decimals):
    rng, runs = np.random.default_rng(0), []
    for count in (41, 43, 42):
        stamps = offset + np.arange(count) / 30 + rng.uniform(-jitter, jitter, count)
        frames = zip(make_diffusing_frames(20, count), stamps.round(decimals), strict=True)
        runs.append([frame.replace(time=stamp) for frame, stamp in frames])
    expected = [20 * sum(max(count - lag, 0) for count in (41, 43, 42)) for lag in range(1, 43)]
    assert gx.intermediate_scattering(runs, 6.0, cutoff=1).counted.tolist() == expected
    assert gx.two_time(runs, [offset], 6.0, cutoff=1).counted.tolist() == [60] * 40 + [40, 20]


def test_runs_at_two_frame_rates_share_only_equal_lags():
    runs = [
        [frame.replace(time=round(frame.time / rate, 3)) for frame in make_diffusing_frames(20, 31)]
        for rate in (30, 60)
    ]
    table = gx.intermediate_scattering(runs, 6.0, cutoff=1)
    np.testing.assert_allclose(table.index[:4], np.arange(1, 5) / 60, rtol=0.01)
    assert table.counted.tolist()[:4] == [20 * 30, 20 * (30 + 29), 20 * 28, 20 * (29 + 27)]


def test_runs_in_different_time_units_are_refused():
    runs = [
        [f.replace(units=gx.Units(time=unit)) for f in make_diffusing_frames(20, 3)]
        for unit in "sh"
    ]
    with pytest.raises(gx.InputError, match="time unit"):
        gx.intermediate_scattering(runs)


def test_waiting_times_on_a_unix_clock_index_the_table():
    frames = [
        frame.replace(time=1.8e9 + frame.time / 30) for frame in make_diffusing_frames(20, 12)
    ]
    waits = [frames[index].time for index in (0, 1, 5)]
    assert gx.two_time(frames, waits, 6.0).index.unique("t_w").tolist() == waits


def test_drift_is_that_of_the_selected_species():
    species, box = np.arange(100) % 2, gx.Box((10, 10))
    start = np.random.default_rng(0).uniform(0, 10, (100, 2))
    frames = [
        gx.Frame(start + np.outer(species, [0.2 * time, 0]), box, species, time=time)
        for time in range(5)
    ]
    for name in ("0", "1"):
        for measure in (gx.intermediate_scattering, gx.two_time):
            np.testing.assert_allclose(measure(frames, k=6.0, species=name).fs, 1)
    assert gx.intermediate_scattering(frames, k=6.0).fs.iloc[-1] < 0.1


@pytest.mark.parametrize("measure", [gx.msd, gx.intermediate_scattering, gx.two_time])
@pytest.mark.parametrize("make_ids", [lambda _: np.full(20, -1), lambda t: 20 * t + np.arange(20)])
def test_detections_without_tracks_are_refused(measure, make_ids):
    with pytest.raises(gx.InputError, match="needs tracks"):
        measure([frame.replace(ids=make_ids(frame.time)) for frame in make_diffusing_frames(20, 4)])


@pytest.mark.parametrize("measure", [gx.msd, gx.intermediate_scattering])
def test_more_origins_than_frames_means_every_frame(measure):
    frames = make_diffusing_frames(20, 6)
    pd.testing.assert_frame_equal(measure(frames, origins=10**12), measure(frames))
