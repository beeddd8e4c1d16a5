"""Exports, in their real readers and in ours."""

import ase.io
import numpy as np
import pytest
from sample_files import make_grid_positions, needs_lammps, run_lammps

import glassexplore as gx

SPECIES = np.arange(100) % 2
IDS = np.r_[-1, -2, np.arange(97), 2**52 + 1]  # untracked, from 0, and the hash of a name


def make_frames(box, **overrides):
    sizes = 1 - SPECIES / 4
    return [
        gx.Frame(make_grid_positions(k), box, SPECIES, sizes, IDS, 0.5 + k, **overrides)
        for k in range(2)
    ]


@pytest.mark.parametrize("name", ["a.xyz", "a.dump", "a.lammpstrj.gz"])
@pytest.mark.parametrize(
    "frames",
    [
        make_frames(gx.Box((10, 12), (True, False), (-1, -0.5), -1.5), unwrapped=True, active=True),
        make_frames(
            gx.Box((10, 10), (False, False), cropped=True, guessed=True),
            channel=gx.Channel((0.0, 10.0), (3.0, 4.0), 2.5, 0.001),
            species_names=('small "one"', "big:#1", "absent"),
            units=gx.Units("µm", "video frame"),
        ),
        make_frames(gx.Box((10, 10)), species_names=("10", "2"), channel=gx.Channel()),
    ],
)
def test_an_export_reads_back_as_it_was(tmp_path, name, frames):
    gx.write(tmp_path / name, frames, {"d2min": np.full((2, 100), np.nan)})
    for actual, expected in zip(gx.read(tmp_path / name), frames, strict=True):
        np.testing.assert_allclose(actual.positions, expected.positions, rtol=1e-15)
        for field in vars(expected).keys() - {"positions", "properties"}:
            np.testing.assert_array_equal(getattr(actual, field), getattr(expected, field), field)
        np.testing.assert_equal(dict(actual.properties), {"d2min": np.full(100, np.nan)})


def test_a_failed_export_leaves_nothing(tmp_path):
    frames = make_frames(gx.Box((10, 10)))
    with pytest.raises(gx.InputError, match="100 values for frame 1"):
        gx.write(tmp_path / "a.xyz", frames, {"d2min": [SPECIES]})
    with pytest.raises(gx.InputError, match=r"values.*'diameter'"):
        gx.write(tmp_path / "a.xyz", frames, {"diameter": [SPECIES] * 2})
    assert not list(tmp_path.iterdir())
    gx.write(tmp_path / "a.xyz", frames)
    with pytest.raises(FileExistsError):
        gx.write(tmp_path / "a.xyz", frames)


@pytest.mark.parametrize("name", ["a.xyz", "a.lammpstrj"])
@pytest.mark.parametrize("names", [(), ("A", "big one"), ("Ne", "Ar")])
def test_ase_opens_an_export(tmp_path, name, names):
    box = gx.Box((10, 10), (True, False), tilt=2)
    gx.write(tmp_path / name, make_frames(box, species_names=names, units=gx.Units("µm")))
    _, atoms = ase.io.read(tmp_path / name, ":", "extxyz" if "xyz" in name else "lammps-dump-text")
    rows = np.argsort(atoms.positions[:, 0])[np.argsort(np.argsort(make_grid_positions(1)[:, 0]))]
    np.testing.assert_allclose(atoms.positions[rows, :2], make_grid_positions(1))
    np.testing.assert_allclose(atoms.cell[:2, :2], box.edges)
    assert atoms.pbc[:2].tolist() == [True, False]
    elements = [10, 18] if name == "a.xyz" and "Ne" in names else [1, 2]
    np.testing.assert_array_equal(atoms.numbers[rows], np.array(elements)[SPECIES])


@pytest.mark.parametrize("name", ["a.xyz", "a.dump"])
def test_ovito_opens_an_export(tmp_path, name):
    ovito = pytest.importorskip("ovito.io")
    box = gx.Box((10, 10), (True, False), (-1, 0), 2, cropped=True)
    frames = make_frames(box, species_names=("A", "B"), units=gx.Units("µm"))
    gx.write(tmp_path / name, frames, {"d2min": [np.r_[np.nan, SPECIES[1:]]] * 2})
    data = ovito.import_file(tmp_path / name).compute(1)
    assert data.attributes["Time"] == 1.5
    np.testing.assert_allclose(data.particles.positions[:, :2], make_grid_positions(1))
    np.testing.assert_allclose(data.cell[:2, [0, 1, 3]].T, [*box.edges, box.origin])
    np.testing.assert_array_equal(data.particles["Particle Type"], SPECIES + 1)
    np.testing.assert_allclose(data.particles["Radius"], frames[1].diameters / 2)
    np.testing.assert_array_equal(data.particles["d2min"], np.r_[np.nan, SPECIES[1:]])
    assert tuple(data.cell.pbc[:2]) == box.periodic


@needs_lammps
@pytest.mark.parametrize("box_type", ["periodic", "sheared", "view"])
def test_lammps_reads_an_export_into_an_empty_box(tmp_path, box_type):
    frames = make_frames(gx.Box((10, 10)), unwrapped=True, units=gx.Units("µm"))
    if box_type == "sheared":
        frames[1] = frames[1].replace(box=gx.Box((10, 10), tilt=2))
    if box_type == "view":  # has particles on its very edges
        frames = list(gx.read(np.array([make_grid_positions(0), make_grid_positions(1)])))
    gx.write(tmp_path / "a.dump", frames)
    shape = "prism 0 1 0 1 -0.5 0.5 0 0 0" if box_type == "sheared" else "block 0 1 0 1 -0.5 0.5"
    for step, expected in enumerate(frames):
        run_lammps(
            tmp_path,
            f"dimension 2\nboundary {'f f' if box_type == 'view' else 'p p'} p\n"
            f"region cell {shape}\n"
            f"create_box 2 cell\nmass * 1\nread_dump a.dump {step} x y box yes add keep\n"
            "run 0\nwrite_data b.data\n",
        )
        actual = gx.read(tmp_path / "b.data", periodic=expected.box.periodic)[0]
        assert actual.ids.min() == 1 and len(actual) == 100
        np.testing.assert_allclose(np.sort(actual.positions, 0), np.sort(expected.positions, 0))
        np.testing.assert_allclose(actual.box.edges, expected.box.edges, atol=1e-6)


def test_ids_of_an_export_follow_tracks_and_keep_those_of_lammps(tmp_path):
    def write_and_read_ids(*ids):
        run = [
            gx.Frame(make_grid_positions()[:3], gx.Box((10, 10)), ids=frame_ids, time=k)
            for k, frame_ids in enumerate(ids)
        ]
        gx.write(tmp_path / "a.xyz", run, overwrite=True)
        return [atoms.arrays["id"].tolist() for atoms in ase.io.iread(tmp_path / "a.xyz")]

    assert write_and_read_ids([0, 7, -1], [7, -1, 0]) == [[1, 2, 3], [2, 4, 1]]
    assert write_and_read_ids([5, 6, 9], [9, 0, 5]) == [[5, 6, 9], [9, 10, 5]]
