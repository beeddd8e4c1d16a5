"""Times, tracks, frames and units that a table states in an unusual way."""

import numpy as np
import pandas as pd
import pytest
from sample_files import FORMATS, make_grid_positions, save_run

import glassexplore as gx

X, Y = np.vstack([make_grid_positions(k, 5) for k in range(3)]).T
FRAME, TRACK = np.divmod(np.arange(75), 25)
TABLE = pd.DataFrame({"frame": FRAME, "particle": TRACK, "x": X, "y": Y})


def read_as_csv(directory, table, **options):
    table.to_csv(directory / "a.csv", index=False)
    return gx.read(directory / "a.csv", **options)


def assign_times(times):
    return TABLE.assign(time=pd.Series(times)[FRAME].to_numpy())


@pytest.mark.parametrize("layout", ["with frames", "by frame", "by track", "shuffled"])
@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (["14:05:00", "14:05:01.5", "14:05:03"], [0, 1.5, 3]),
        (["14:05:00,1", "14:05:00,2", "14:05:00,3"], [0, 0.1, 0.2]),
        (["23:59:59", "00:00:00", "0:00:01"], [0, 1, 2]),
        (["11:59:59 AM", "12:00:00 PM", "1:00:00 PM"], [0, 1, 3601]),
        (["59:59.5", "00:00.0", "00:00.5"], [0, 0.5, 1]),
        (["0:00:00", "20:00:00", "40:00:00"], [0, 72_000, 144_000]),
        (["2024-01-31 23:59:59.9", "2024-02-01", "2024-02-01T00:00:00.1"], [0, 0.1, 0.2]),
        (["2024-03-31T01:59+01:00", "2024-03-31T03:00+02:00", "2024-03-31T01:01Z"], [0, 60, 120]),
        (["31/01/2024 23:59", "01/02/2024 00:00", "01/02/2024 00:01"], [0, 60, 120]),
        (["1/31/2024 11:59 PM", "2/1/2024 12:00 AM", "2/1/2024 12:01 AM"], [0, 60, 120]),
        (["01/02/24 10:00:00", "01/02/24 10:00:01", "01/02/24 10:00:02"], [0, 1, 2]),
        (["01.02.2024", "02.02.2024", "03.02.2024"], [0, 86_400, 172_800]),
        ([f"02-Jan-2024 10:00:0{k}" for k in range(3)], [0, 1, 2]),
        (pd.date_range("2024-01-01", periods=3, freq="33ms", tz="CET"), [0, 0.033, 0.066]),
        (pd.to_timedelta([10, 20, 30], "s"), [10, 20, 30]),
    ],
)
def test_clock_times_and_dates_become_seconds(tmp_path, times, expected, layout):
    table = assign_times(times).drop(columns=[] if layout == "with frames" else "frame")
    if layout == "by track":
        table = table.sort_values("particle", kind="stable")
    if layout == "shuffled":
        table = table.sample(frac=1, random_state=1)
    for run in (gx.read(table), read_as_csv(tmp_path, table)):
        assert (run.times.tolist(), run[0].units.time) == (expected, "s")
        np.testing.assert_allclose(run[2].positions, make_grid_positions(2, 5))


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["01/02/2024 23:59", "02/02/2024 00:00", "02/02/2024 00:01"], "which number is the day"),
        (["14:05", "14:06", "14:07"], "hours:minutes or minutes:seconds"),
        (["14:05:00", "14:05:01", "late"], "cannot read the time 'late'"),
    ],
)
def test_ambiguous_times_are_refused(tmp_path, times, message):
    with pytest.raises(gx.InputError, match=message):
        read_as_csv(tmp_path, assign_times(times))
    assert read_as_csv(tmp_path, assign_times(times), columns="time=").times.tolist() == [0, 1, 2]


def test_a_date_column_completes_clock_times():
    table = assign_times(["09:00:00"] * 3).assign(Date=[f"2024-01-0{k + 1}" for k in FRAME])
    assert gx.read(table.drop(columns="frame")).times.tolist() == [0, 86_400, 172_800]


def test_dates_in_a_file_for_each_frame_share_one_origin(tmp_path):
    table = assign_times([f"2024-01-01 10:00:0{k}" for k in (1, 2, 5)])
    for frame, rows in table.groupby("frame"):
        rows.drop(columns="frame").to_csv(tmp_path / f"{frame}.csv", index=False)
    assert gx.read(tmp_path).times.tolist() == [0, 1, 4]


@pytest.mark.parametrize("format_name", FORMATS)
def test_steps_beyond_32_bits_are_exact(tmp_path, format_name):
    steps = [2**40 + k for k in range(3)]
    run = gx.read(
        save_run(tmp_path / f"a.{format_name}", steps, map(make_grid_positions, range(3)))
    )
    gx.write(tmp_path / "b.dump", run)
    for each in (run, gx.read(tmp_path / "b.dump")):
        assert (each.times.tolist(), each[0].units.time) == (steps, "step")


@pytest.mark.parametrize("name", ["time", "timestamp"])
def test_unix_times_are_exact(tmp_path, name):
    times = [1800000000.033, 1800000000.067, 1800000000.1]
    table = assign_times(times).drop(columns="frame").rename(columns={"time": name})
    assert read_as_csv(tmp_path, table).times.tolist() == times


@pytest.mark.parametrize("column_index", [0, 2, 4])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_quoted_line_breaks(tmp_path, column_index, line_end):
    table, text = TABLE.copy(), 'a,b,c,d,e,f\n1,2,3,4,5,"6"\n\nend'
    table.insert(column_index, "two\nlines", text)
    content = table.to_csv(index=False, lineterminator=line_end).rstrip()
    (tmp_path / "a.csv").write_bytes(content.encode())
    run = gx.read(tmp_path / "a.csv")
    np.testing.assert_allclose(
        [f.positions for f in run], [make_grid_positions(k, 5) for k in range(3)]
    )
    assert (run.source.damage, run[2].properties["two lines"][-1]) == ((), text)


@pytest.mark.parametrize("first_cluster", [0, 1])
def test_mtrackj_numbers_tracks_within_each_cluster(tmp_path, first_cluster):
    table = TABLE.drop(columns="particle").assign(CID=first_cluster + TRACK // 10, TID=TRACK % 10)
    run = read_as_csv(tmp_path, table)
    assert (run[0].match(run[2]) == np.arange(25)).all()
    assert np.abs(run[2].positions - run[0].positions).max() < 0.2
    assert len(set(run[0].ids)) == 25 and run[0].ids.min() >= 0


def test_track_numbers_that_restart_in_each_movie_are_refused():
    movies = pd.concat([TABLE.assign(movie="a"), TABLE.assign(movie="b", x=X + 0.3)])
    with pytest.raises(gx.InputError, match="every value of 'movie'"):
        gx.read(movies.sort_values(["movie", "particle"]))


def test_an_id_that_never_repeats_is_no_track():
    detections = TABLE.assign(particle=np.arange(75))
    frame = gx.read(detections)[1]
    assert frame.ids.max() < 0
    assert frame.properties["particle"].tolist() == list(range(25, 50))
    assert gx.read(detections.assign(ID=TRACK))[1].ids.tolist() == list(range(25))
    assert gx.read(detections[FRAME == 1])[0].ids.tolist() == list(range(25, 50))


@pytest.mark.parametrize("order", ["by frame", "by track", "shuffled"])
@pytest.mark.parametrize("labels", [FRAME, np.char.mod("image%d.png", FRAME)])
def test_an_unknown_frame_column_is_refused(order, labels):
    table = pd.DataFrame({"x": X, "y": Y, "shot": labels})
    if order != "by frame":
        keys = TRACK if order == "by track" else np.random.default_rng(0).random(75)
        table = table.iloc[np.argsort(keys, kind="stable")]
    with pytest.raises(gx.InputError, match="columns='frame=shot'"):
        gx.read(table)
    assert list(map(len, gx.read(table, columns="frame="))) == [75]
    assert list(map(len, gx.read(table, columns="frame=shot"))) == [25] * 3


def test_uncorrelated_frames_under_an_unknown_name_are_refused():
    x, y = np.random.default_rng(0).uniform(0, 9, (2, 75))
    with pytest.raises(gx.InputError, match="frame=shot"):
        gx.read(pd.DataFrame({"x": x, "y": y, "shot": FRAME}))


@pytest.mark.parametrize("seed", range(5))
def test_a_snapshot_with_categories_is_one_frame(seed):
    rng = np.random.default_rng(seed)
    packing = pd.DataFrame(make_grid_positions(seed), columns=["x", "y"]).assign(
        size_class=rng.integers(3, size=100)
    )
    gas = packing.assign(x=rng.random(100), y=rng.random(100))
    for table in (packing, packing.sort_values("size_class"), gas):
        assert list(map(len, gx.read(table))) == [100]


@pytest.mark.parametrize(
    ("text", "expected_step", "expected_name"),
    [
        *((rate, 1 / 30, "s") for rate in ("30 fps", "30FPS", "30 Hz", "30 frames/s", "30/s")),
        *((rate, 1 / 30, "s") for rate in ("30 1/s", "30 s⁻¹", "30 s^-1", "30 frames per s")),
        ("2 kHz", 0.5, "ms"),
        ("4 frames/min", 0.25, "min"),
        ("0.1 s/frame", 0.1, "s"),
        ("2 sqrt(m/ε)", 2, "sqrt(m/ε)"),
    ],
)
def test_a_frame_rate_is_converted(text, expected_step, expected_name):
    frame = gx.read(TABLE, time_unit=text)[1]
    assert (frame.time, frame.units.time) == (expected_step, expected_name)


@pytest.mark.parametrize("text", ["8 px/µm", "8 pixels per µm", "0.125 µm/px", "1/8 µm per pixel"])
def test_a_resolution_is_converted(text):
    frame = gx.read(TABLE, length_unit=text)[0]
    np.testing.assert_allclose(frame.positions, make_grid_positions(0, 5) / 8)
    assert frame.units.length == "µm"


@pytest.mark.parametrize(
    "text", ["fps", "px/µm", "0 fps", "1 px = 0.13 µm", "77 px/10 µm", "2 MHz"]
)
def test_a_scale_that_cannot_be_converted_is_refused(text):
    for parameter in ("length_unit", "time_unit"):
        with pytest.raises(gx.InputError, match=f"{parameter} must .* got '{text}'"):
            gx.read(TABLE, **{parameter: text})
