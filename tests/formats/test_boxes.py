"""Layers in other planes, and boxes that do not say how they are sheared."""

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

SHEARED_LIQUID_SCRIPT = """
dimension 2
lattice hex 0.9
region cell prism 0 20 0 12 -0.25 0.25 0 0 0
create_box 1 cell
create_atoms 1 box
mass 1 1
pair_style lj/cut 1.1225
pair_coeff * * 1 1
velocity all create 1 1
fix move all nvt/sllod temp 1 1 0.5
fix shear all deform 1 xy erate 0.03 remap v
fix plane all enforce2d
dump text all custom 700 a.dump id type x y ix iy
dump yaml all yaml 700 a.yaml id type x y ix iy
dump_modify yaml time yes units yes thermo yes
run 2100
"""


@pytest.mark.parametrize(
    "format_name", ["dump", "scaled", "two", "data", "xyz", "gsd", "csv", "npy"]
)
@pytest.mark.parametrize("plane", [(0, 2), (1, 2)])
def test_a_layer_in_another_plane_is_rotated_with_its_box(tmp_path, format_name, plane):
    flat = make_grid_positions() * (1, 0.8) @ [[1, 0], [0.25, 1]]  # in a box of 10 × 8, tilted by 2
    points, edges, path = np.full((100, 3), 1.5), 3 * np.eye(3), tmp_path / f"a.{format_name}"
    points[:, plane], edges[np.ix_(plane, plane)] = flat, [[10, 0], [2, 8]]
    (lx, ly, lz), (xz, yz) = edges.diagonal(), edges[2, :2]
    bounds = f"xy xz yz pp pp ff\n0 {lx + xz} 0\n0 {ly + yz} {xz}\n0 {lz} {yz}"
    box = gx.Box((10, 8), (True, format_name in ("data", "gsd")), tilt=2)
    if format_name == "dump":
        path.write_text(format_dump(0, points, bounds=bounds, axes="x y z"))
    elif format_name == "scaled":
        path.write_text(format_dump(0, points @ np.linalg.inv(edges), None, bounds, "xs ys zs"))
    elif format_name == "two":
        path.write_text(format_dump(0, flat, None, bounds, f"{'xy'[plane[0]]} z"))
    elif format_name == "data":
        head = f"\n100 atoms\n0 {lx} xlo xhi\n0 {ly} ylo yhi\n0 {lz} zlo zhi\n0 {xz} {yz} xy xz yz"
        path.write_text(f"{head}\n\nAtoms\n\n{format_rows(range(1, 101), [1] * 100, *points.T)}")
    elif format_name == "xyz":
        lattice = " ".join(map(str, edges.flat))
        path.write_text(
            f'100\nLattice="{lattice}" pbc="T T F"\n{format_rows("A" * 100, *points.T)}'
        )
    elif format_name == "gsd":
        save_gsd(path, [0], [points], (lx, ly, lz, 0, xz / lz, yz / lz))
        box = gx.Box((10, 8), origin=(-6, -4), tilt=2)
    elif format_name == "csv":
        pd.DataFrame(points, columns=[*"xyz"]).to_csv(path)
    else:
        np.save(path, points)
    frame = gx.read(path)[0]
    np.testing.assert_allclose(frame.positions, flat, atol=1e-5)
    assert frame.box.guessed if format_name in ("csv", "npy") else frame.box == box


def test_image_flags_and_the_flatness_of_a_layer_follow_its_plane(tmp_path):
    x, z = make_grid_positions().T
    rows, bounds = np.c_[x, 0 * x, z, 0 * x, 0 * x + 1], "pp pp pp\n0 10\n-1 1\n0 10"
    (tmp_path / "a").write_text(format_dump(0, rows, None, bounds, "x y z ix iz"))
    frame = gx.read(tmp_path / "a")[0]
    np.testing.assert_allclose(frame.positions, make_grid_positions() + np.array([0, 10]))
    assert frame.unwrapped
    rough = np.c_[x, make_grid_positions(1)[:, 0] % 1, z]
    with pytest.raises(gx.InputError, match="3D: y runs"):
        gx.read(rough)
    np.testing.assert_array_equal(gx.read(rough, flatten=True)[0].positions, make_grid_positions())
    with pytest.raises(gx.InputError, match="no y column"):
        gx.read(pd.DataFrame({"x": x, "row": z, "z": 0}))


def make_sheared_positions(strain):
    return (make_grid_positions() @ [[1, 0], [strain, 1]]) % 10


@pytest.mark.parametrize("format_name", ["dump", "xyz", "gsd"])
@pytest.mark.parametrize("strain", [0.002, 0.03, -0.12])
def test_a_lees_edwards_offset_that_the_file_omits_is_refused(tmp_path, format_name, strain):
    corner = 5 * (format_name == "gsd")
    path = save_run(
        tmp_path / f"a.{format_name}",
        range(2),
        [make_sheared_positions(strain * k) - corner for k in range(2)],
    )
    with pytest.raises(gx.InputError, match=r"along y.*Lees-Edwards.*periodic='x'"):
        gx.read(path)
    values = gx.d2min(*gx.read(path, periodic="x"), cutoff=1.6)
    assert np.nanmax(values) < 1e-9 and np.isnan(values).sum() == 40


def test_an_offset_in_a_comment_is_the_tilt(tmp_path):
    head = '100\nLattice="10 0 0 10" LE_offset={}\n'.format
    text = [
        head(10 * strain) + format_rows("A" * 100, *make_sheared_positions(strain).T)
        for strain in (0, 0.13)
    ]
    (tmp_path / "a.xyz").write_text("".join(text))
    assert gx.d2min(*gx.read(tmp_path / "a.xyz"), cutoff=1.6).max() < 1e-9


@pytest.mark.parametrize("tilts", [(0, 0.3, 0.6), (2.5,), (-3, -3), (4,)])
@pytest.mark.parametrize("is_wrapped_in_rectangle", [False, True])
@pytest.mark.parametrize("bounds_include_tilt", [False, True])
def test_bounds_with_or_without_the_tilt_give_the_same_box(
    tmp_path, tilts, is_wrapped_in_rectangle, bounds_include_tilt
):
    text = ""
    for step, tilt in enumerate(tilts):
        low, high = (min(0, tilt), 10 + max(0, tilt)) if bounds_include_tilt else (0, 10)
        points = (
            make_sheared_positions(tilt / 10)
            if is_wrapped_in_rectangle
            else make_grid_positions() @ [[1, 0], [tilt / 10, 1]]
        )
        text += format_dump(
            step, points, None, f"xy xz yz pp pp pp\n{low} {high} {tilt}\n0 10 0\n0 1 0"
        )
    (tmp_path / "a.dump").write_text(text)
    for frame, tilt in zip(gx.read(tmp_path / "a.dump"), tilts, strict=True):
        np.testing.assert_allclose(frame.box.edges, [[10, 0], [tilt, 10]])
        assert frame.box.origin == pytest.approx((0, 0))


def test_uneven_slip_along_a_periodic_edge_is_a_rearrangement_and_even_slip_is_refused():
    start = np.indices((20, 20)).reshape(2, -1).T + 0.5

    def read_slipped(unevenness):
        x, y = start.T / 20
        slips = 0.1 * (x - 0.5) * (1 + unevenness * np.sin(2 * np.pi * y))
        frames = np.array([start, start + np.outer(slips, (0, 1))])
        return gx.read(frames, box=(20, 20), periodic="xy")

    assert read_slipped(0.7)[0].box == gx.Box((20, 20))
    with pytest.raises(gx.InputError, match="does not join up along x"):
        read_slipped(0)


def test_walls_may_slide_past_each_other_across_a_periodic_edge(tmp_path):
    species = 1 + (abs(make_grid_positions()[:, 1] - 5) > 4)
    text = [
        format_dump(k, np.c_[species, make_sheared_positions(k / 50)], axes="type x y")
        for k in range(3)
    ]
    (tmp_path / "a.dump").write_text("".join(text))
    assert gx.read(tmp_path / "a.dump")[0].box == gx.Box((10, 10))


@needs_lammps
def test_a_sheared_liquid_from_lammps_as_text_as_yaml_and_without_its_tilt(tmp_path):
    run_lammps(tmp_path, SHEARED_LIQUID_SCRIPT)
    run, yaml = gx.read(tmp_path / "a.dump"), gx.read(tmp_path / "a.yaml")
    assert yaml.times == pytest.approx(0.005 * run.times) and yaml[0].units == gx.Units("σ", "τ")
    np.testing.assert_allclose(yaml[3].positions, run[3].positions, atol=1e-4)
    np.testing.assert_allclose(yaml[3].box.edges, run[3].box.edges, atol=1e-9)
    lengths = run[0].box.lengths
    wrapped = np.array([frame.box.wrap(frame.positions) % lengths for frame in run])
    for frames in (wrapped, wrapped[2]):
        with pytest.raises(gx.InputError, match="does not join up along y"):
            gx.read(frames, box=lengths, periodic="xy")
