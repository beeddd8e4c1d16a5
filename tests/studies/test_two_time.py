import numpy as np
import pandas as pd

import glassexplore as gx
from glassexplore.studies.age.two_time import (
    FRAME_TIMES,
    LAGS,
    WAITING_TIMES,
    compute_two_time_table,
    tabulate_relaxation_times,
)


def test_each_row_compares_the_two_frames_that_it_names():
    start = gx.Glass(n=1000).frame
    velocities = np.outer(np.resize([1, -1], 1000), [1e-4, 0])  # each particle at a steady speed
    frames = {
        t: start.replace(positions=start.positions + t * velocities, time=t) for t in FRAME_TIMES
    }
    table = compute_two_time_table(frames, 6.0)
    assert table.index.tolist() == [
        (waiting_time, lag) for waiting_time in WAITING_TIMES for lag in LAGS
    ]
    np.testing.assert_allclose(
        table.msd, (1e-4 * np.tile(LAGS, len(WAITING_TIMES))) ** 2, rtol=0.002
    )
    assert tabulate_relaxation_times(compute_two_time_table({1.0: start}, 6.0).fs).empty


def test_a_relaxation_time_is_interpolated_or_given_a_lower_bound():
    index = pd.MultiIndex.from_product([[1e-3, 50.0, 1e6], LAGS], names=["t_w", "lag"])
    times = tabulate_relaxation_times(pd.Series([np.exp(-lag / tau) for tau, lag in index], index))
    np.testing.assert_allclose(times, [[np.nan] * 2, [50, np.nan], [np.nan, 1e4]], rtol=0.02)
