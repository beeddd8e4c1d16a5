"""Column roles are checked against values; sizes and units are read from every format."""

from compression import bz2, lzma

import numpy as np
import pandas as pd
import pytest
from sample_files import (
    format_dump,
    format_rows,
    make_grid_positions,
    needs_lammps,
    run_lammps,
    save_gsd,
    save_run,
)

import glassexplore as gx

X, Y = np.vstack([make_grid_positions(k, 5) for k in range(3)]).T
FRAME, TRACK = np.divmod(np.arange(75), 25)
TABLE = pd.DataFrame({"frame": FRAME, "particle": TRACK, "x": X, "y": Y})


@pytest.mark.parametrize(
    ("comment", "times"),
    [
        ("T=0.{}5", [0, 1, 2]),
        ("T = 0.{0}5 t = {0}.5", [1.5, 2.5, 4.5]),
        ("timestep=0.00{}", [0, 1, 2]),
        ("step={0}0 wall time: {0}.7", [10, 20, 40]),
        ("time=1{}:30:00", [0, 1, 2]),
        ("i = {0}, time = {0}.5 ps, E = -3", [1.5, 2.5, 4.5]),
    ],
)
def test_times_in_an_xyz_comment(tmp_path, comment, times):
    rows = format_rows("A" * 25, *make_grid_positions(0, 5).T)
    (tmp_path / "a.xyz").write_text("".join(f"25\n{comment.format(k)}\n{rows}" for k in (1, 2, 4)))
    assert gx.read(tmp_path / "a.xyz").times.tolist() == times


@pytest.mark.parametrize(
    ("overrides", "times", "diameter"),
    [
        ({"r": 0.4}, [0, 1, 2], 0.8),
        ({"r": 0.4, "theta": 1.0}, [0, 1, 2], None),
        ({"R": 0.4, "G": 0.1, "B": 0.2}, [0, 1, 2], None),
        ({"r": np.hypot(X - 2, Y - 3)}, [0, 1, 2], None),
        ({"radius": np.hypot(X, Y)}, [0, 1, 2], None),
        ({"radius": 0.4, "angle": 1.0}, [0, 1, 2], 0.8),
        ({"r": 0.1, "diameter": 0.9}, [0, 1, 2], 0.9),
        ({"T": 0.45 + FRAME / 100}, [0, 1, 2], None),
        ({"T": 0.45 + FRAME / 100, "t": 5.0 * FRAME}, [0, 5, 10], None),
        ({"T": FRAME / 2}, [0, 0.5, 1], None),
        ({"t (°C)": 20.0 + FRAME}, [0, 1, 2], None),
        ({"time": 3.0 * (FRAME + TRACK)}, [0, 1, 2], None),  # since each track began
    ],
)
def test_misleading_size_and_time_columns_get_no_role(tmp_path, overrides, times, diameter):
    TABLE.assign(**overrides).to_csv(tmp_path / "a.csv")
    for run in (gx.read(tmp_path / "a.csv"), gx.read(TABLE.assign(**overrides))):
        assert run.times.tolist() == times
        assert (run[0].diameters if diameter is None else run[0].diameters[0]) == diameter


def test_step_may_be_a_length_and_explicit_roles_are_never_demoted():
    timed = TABLE.rename(columns={"frame": "t"}).assign(step=np.hypot(X, Y))
    assert list(map(len, gx.read(timed))) == [25] * 3
    table = TABLE.assign(r=0.4, theta=1, T=1.5 + FRAME, radius=0.1, width=0.7)
    assert gx.read(table, columns="radius=r, time=T")[1].time == 2.5
    assert gx.read(table, columns="radius=r")[0].diameters[0] == 0.8
    assert gx.read(table, columns="diameter=width")[0].diameters[0] == 0.7


@pytest.mark.parametrize(
    ("names", "encoding", "units"),
    [
        (["Slice n°", "Track n°", "X", "Y"], "utf-8", gx.Units("", "frame")),
        (["Slice n°", "Track n°", "X", "Y"], "cp1252", gx.Units("", "frame")),
        (["Slice No.", "Track Nº", "XM", "YM"], "utf-8", gx.Units("", "frame")),
        (["t [sec]", "TID", "x [micron]", "y [micron]"], "utf-8", gx.Units("µm", "s")),
        (["frame", "particle", "x_px", "y_px"], "utf-8", gx.Units("pixel", "frame")),
        (["frame", "particle", "x (raw)", "y (raw)"], "utf-8", gx.Units("", "frame")),
    ],
)
def test_the_headers_of_trackers(tmp_path, names, encoding, units):
    table = TABLE.sort_values("particle").set_axis(names, axis=1)
    table.to_csv(tmp_path / "Results.xls", sep="\t", encoding=encoding)
    run = gx.read(tmp_path / "Results.xls")
    assert (len(run), run[2].ids.tolist(), run[2].units) == (3, list(range(25)), units)


def test_stated_units_convert_and_name():
    table = TABLE[FRAME != 1].rename(columns={"x": "x (px)", "y": "y (px)"}).assign(radius=2.0)
    frame = gx.read(table, length_unit="0.25 µm", time_unit="1/8 s", walls=(0, 8))[1]
    np.testing.assert_allclose(frame.positions, make_grid_positions(2, 5) / 4)
    assert (frame.time, frame.diameters[0], frame.channel.walls) == (0.25, 1, (0, 2))
    assert frame.units == gx.Units("µm", "s")
    assert gx.read(table, length_scale=2, time_step=3, time_unit="h")[1].units == gx.Units("", "h")
    stamped = TABLE.assign(t=np.array([7, 7.5, 8.5])[FRAME]).drop(columns="frame")
    assert gx.read(stamped, time_unit="2 s").times.tolist() == [0, 2, 6]
    for invalid_unit in ("0 µm", "-1 µm", "0,13 µm", "1/0 s", "1e999 m"):
        with pytest.raises(gx.InputError, match="length_unit must be a positive number"):
            gx.read(table, length_unit=invalid_unit)
    with pytest.raises(gx.InputError, match="already scales"):
        gx.read(table, length_unit="2 µm", length_scale=2)
    with pytest.raises(gx.InputError, match="are in nm and pixel"):
        gx.read(table.rename(columns={"y (px)": "y (nm)"}))
    assert gx.read(table.rename(columns={"radius": "radius (nm)"}))[0].diameters is None


@pytest.mark.parametrize("format_name", ["dump", "xyz", "gsd", "csv", "npy"])
def test_a_stated_column_must_exist(tmp_path, format_name):
    path = tmp_path / f"a.{format_name}"
    np.save(path, [make_grid_positions()]) if format_name == "npy" else save_run(
        path, [0], [make_grid_positions()]
    )
    for columns in ("diameter=widht", "x=widht, y=y"):
        with pytest.raises(gx.InputError, match="=widht was stated, but there is no such column"):
            gx.read(path, columns=columns)


def test_a_dump_s_computed_column_can_be_stated(tmp_path):
    (tmp_path / "a").write_text(
        format_dump(0, np.c_[make_grid_positions(), [[1, 2]] * 100], axes="x y c_s[1] c_s[2]")
    )
    assert gx.read(tmp_path / "a", columns="diameter=c_s[2]")[0].diameters[0] == 2


def test_gsd_diameters_from_the_shapes_of_types(tmp_path):
    def read(shapes, **overrides):
        chunks = {
            "types": [["big", "small"]] * 2,
            "typeid": [[1, 0]] * 2,
            "type_shapes": [shapes] * 2,
        }
        return gx.read(
            save_gsd(
                tmp_path / "a.gsd", [0, 1], [make_grid_positions()[:2]] * 2, **chunks, **overrides
            )
        )[1]

    discs = [{"type": "Sphere", "diameter": 1.4}, {"type": "Ellipsoid", "a": 0.5, "b": 0.5, "c": 1}]
    assert read(discs).diameters.tolist() == [1, 1.4]
    assert read(discs, diameter=[[2, 3]] * 2).diameters.tolist() == [2, 3]
    assert (
        read([discs[0], {"type": "Polygon", "vertices": [[0, 0], [1, 0], [0, 1]]}]).diameters
        is None
    )


@needs_lammps
def test_diameters_from_hybrid_data_files_of_lammps(tmp_path):
    styles = {
        "sphere molecular": "set atom 1*9 mol 1\nset atom 10*18 mol 2",
        "molecular sphere": "set atom 1*9 mol 1\nset atom 10*18 mol 2",
        "bond sphere": "set group all mol 1",
        "sphere bond": "set group all mol 1\nset group all mass 1",
        "dipole sphere": "set group all dipole/random 1 1",
        "charge sphere bond": "set group all charge 0.5",
        "charge molecular": "set group all charge 0.5\nset group all mol 1",
        "ellipsoid charge": "set group all shape 1 2 1\nset group all charge 0.5",
    }
    script = ""
    for k, (style, overrides) in enumerate(styles.items()):
        sizes = "set atom 1*5 diameter 1.4" * ("sphere" in style)
        script += (
            f"clear\ndimension 2\natom_style hybrid {style}\nlattice sq 0.5\n"
            "region cell block 0 6 0 3 -0.25 0.25\ncreate_box 1 cell\ncreate_atoms 1 box\n"
            f"mass 1 1\n{sizes}\n{overrides}\nwrite_data {k}.data\n"
        )
    run_lammps(tmp_path, script)
    for k, style in enumerate(styles):
        actual = gx.read(tmp_path / f"{k}.data")[0].diameters
        assert actual.tolist() == [1.4] * 5 + [1] * 13 if "sphere" in style else actual is None, (
            style
        )


def test_a_hybrid_style_that_could_be_read_two_ways_is_refused(tmp_path):
    text = "\n1 atoms\n0 5 xlo xhi\n0 5 ylo yhi\n\nAtoms # hybrid{}\n\n1 1 2 2 0 1 1.4 1\n"
    (tmp_path / "a.data").write_text(text.format(""))
    with pytest.raises(gx.InputError, match="diameters may be in column 6 or 7"):
        gx.read(tmp_path / "a.data")
    (tmp_path / "a.data").write_text(text.format(" bond sphere"))
    assert gx.read(tmp_path / "a.data")[0].diameters.tolist() == [1.4]


@pytest.mark.parametrize("compression_module", [bz2, lzma])
def test_an_unsupported_compression_is_named(tmp_path, compression_module):
    (tmp_path / "a.dump").write_bytes(compression_module.compress(b"ITEM: TIMESTEP"))
    with pytest.raises(gx.InputError, match="compressed with bzip2 or xz"):
        gx.read(tmp_path / "a.dump")
