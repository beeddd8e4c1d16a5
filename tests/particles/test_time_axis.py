import numpy as np
import pytest

import glassexplore as gx
from glassexplore.particles.time_axis import TimeAxis, format_times

ALL = np.arange(200)
FEW = np.flatnonzero(np.random.default_rng(0).random(600) < 0.3)
WANDERING = np.cumsum(np.random.default_rng(0).uniform(0.85, 1.15, 200))
JITTER = np.random.default_rng(0).uniform(-0.1, 0.1, 200)
BLOCKS = np.unique(1024 * np.arange(6)[:, None] + [0, *2 ** np.arange(11)])


def make_schedule(*segments):
    """Times from (interval, count) segments."""
    return np.cumsum([0, *(interval for interval, count in segments for _ in range(count))])


@pytest.mark.parametrize(
    ("times", "ticks", "interval"),
    [
        (np.round(ALL / 60, 2), ALL, 1 / 60),
        (np.round(ALL / 7, 1), ALL, 1 / 7),
        (np.round(1000 * ALL / 30), ALL, 1000 / 30),
        (np.round(ALL[:10] / 30, 2), ALL[:10], 1 / 30),
        (np.round(1.8e9 + ALL / 30, 3), ALL, 1 / 30),
        (np.round(1.8e9 + ALL / 60, 2), ALL, 1 / 60),
        (7.3e-15 * np.round(ALL / 30, 3), ALL, 7.3e-15 / 30),
        (np.float32(0.1) * ALL.astype(np.float32), ALL, 0.1),
        (0.1 * np.delete(ALL, 198), np.delete(ALL, 198), 0.1),
        (ALL[ALL % 3 > 0], ALL[ALL % 3 > 0], 1),
        (0.25 * FEW, FEW, 0.25),
        (WANDERING, ALL, 1),
        (ALL + JITTER, ALL, 1),
        ((ALL + JITTER)[:12], ALL[:12], 1),
        (ALL + 3.5 * JITTER, ALL, 1),
        (np.delete(ALL + JITTER, [5, 90, 91]), np.delete(ALL, [5, 90, 91]), 1),
        (2**40 + 1000 * ALL, ALL, 1000),
    ],
)
def test_grid_is_found_behind_rounding_jitter_and_dropped_frames(times, ticks, interval):
    axis = TimeAxis.from_stamps(times)
    np.testing.assert_array_equal(axis.ticks, ticks - ticks[0])
    assert axis.interval == pytest.approx(interval, rel=0.02, abs=0)


@pytest.mark.parametrize("frame_count", [25, 47, 300])
@pytest.mark.parametrize("rate", [7, 24, 29.97, 30, 60, 144, 240])
def test_millisecond_stamps_are_evenly_spaced_at_any_frame_rate(rate, frame_count):
    for first in range(6):
        axis = TimeAxis.from_stamps(np.round(np.arange(first, first + frame_count) / rate, 3))
        assert axis.is_evenly_spaced
        np.testing.assert_allclose(axis.elapsed, np.arange(frame_count) / rate, atol=1.001e-3)


@pytest.mark.parametrize("scale", [1, 0.003, 7.3e-15, 2**33])
@pytest.mark.parametrize(
    "times",
    [
        2.0 ** np.arange(8),
        np.geomspace(0.1, 1e3, 60),
        np.geomspace(1, 1.5, 60),
        BLOCKS[8:],
        1.1 ** np.arange(10),
        make_schedule((1024, 40), (2000, 1)),
        make_schedule((1000, 10), (900, 1)),
        make_schedule(*[(400, 1), (600, 1)] * 20),
        make_schedule(*[(700, 1), (1000, 1), (1300, 1)] * 20)[:-1],
        *(
            make_schedule((1000, count), (second, count))
            for count in (2, 5, 20, 300)
            for second in (700, 1050, 1100, 1200, 1500, 2100, 2500)
        ),
    ],
)
def test_exact_stamps_are_never_moved(times, scale):
    axis = TimeAxis.from_stamps(scale * times)
    np.testing.assert_allclose(axis.elapsed, scale * (times - times[0]), rtol=1e-9)


@pytest.mark.parametrize("second", [700, 1050, 1200, 1500])
def test_changing_interval_gives_every_pair_at_exactly_its_lag(second):
    times = make_schedule((1000, 20), (second, 20))
    axis, differences = TimeAxis.from_stamps(times), times - times[:, None]
    lags = axis.list_lags()
    assert {1000, second, 20 * second, times[-1]} <= set(lags)
    for lag in lags:
        np.testing.assert_array_equal(axis.find_pairs(lag), np.nonzero(differences == lag))


def test_changing_frame_rate_with_rounded_stamps_keeps_every_origin():
    axis = TimeAxis.from_stamps(np.round(make_schedule((1 / 30, 40), (1 / 20, 30)), 3))
    first, second = axis.list_lags()[:2]
    assert (first, second) == pytest.approx((1 / 30, 1 / 20), rel=0.02)
    assert [len(axis.find_pairs(lag)[0]) for lag in (first, second)] == [40, 30]


@pytest.mark.parametrize("first", range(12))
@pytest.mark.parametrize("exponent", [6, 10, 33])
def test_logarithmic_blocks_have_their_lags_wherever_the_run_starts(first, exponent):
    lags = 2 ** np.arange(exponent + 1)
    axis = TimeAxis.from_stamps(np.unique(lags[-1] * np.arange(6)[:, None] + [0, *lags])[first:])
    assert set(lags) <= set(axis.list_lags())
    assert (axis.find_ends(axis.select_origins(3)[:, None], lags) >= 0).any(axis=0).all()


def test_lags_are_round_numbers_and_stay_distinct():
    unix = TimeAxis.from_stamps(1.8e9 + 0.1 * np.arange(50))
    assert unix.get_lags(0, [1, 3, 49]).tolist() == [0.1, 0.3, 4.9]
    wide = np.geomspace(1e-3, 1e13, 100)
    np.testing.assert_allclose(TimeAxis.from_stamps(wide).get_lags(0, range(100)), wide - 1e-3)
    steps = np.unique(2**34 * np.arange(3)[:, None] + [0, 1, 2, 4])
    np.testing.assert_array_equal(TimeAxis.from_stamps(steps).get_lags(0, range(1, 12)), steps[1:])


def test_requested_lag_may_be_approximate_but_must_exist():
    axis = TimeAxis.from_stamps(np.arange(10) / 30)
    assert [len(axis.find_pairs(lag)[0]) for lag in (0.033, 0.1, 0.05, 1)] == [9, 7, 0, 0]


@pytest.mark.parametrize("times", [[0, 1, 1], [0, np.nan], [0, np.inf], [2, 1]])
def test_times_must_increase(times):
    with pytest.raises(gx.InputError, match="increasing"):
        TimeAxis.from_stamps(times)


def test_formatted_times_are_distinct():
    assert format_times([0.1 + 0.2, 2]) == ["0.3", "2"]
    assert format_times([1.8e9, 1.8e9 + 0.25]) == ["1800000000", "1800000000.25"]
    assert format_times([1, 1 + 1e-8]) == ["1", "1.00000001"]
