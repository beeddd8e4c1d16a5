"""LAMMPS data files written by `gx.write`, and potentials in every export format."""

import ase.io
import numpy as np
import pytest
from sample_files import make_grid_positions, needs_lammps, run_lammps

import glassexplore as gx
from glassexplore.formats.reading import DamageWarning
from glassexplore.particles import potentials

SPECIES = np.arange(100) % 2
TILTED_BOX = gx.Box((10, 10), origin=(-1, 0), tilt=-3)
IMAGES = np.random.default_rng(0).integers(-3, 4, (100, 2))
TABULATED = potentials.Tabulated.from_function(lambda r: np.exp(-r) / r, 2.5, sigma=None)
FRAMES = {
    "periodic": gx.Frame(make_grid_positions(), gx.Box((10, 10)), SPECIES, time=2.5),
    "sheared": gx.Frame(
        (make_grid_positions() / 10 + IMAGES) @ TILTED_BOX.edges + TILTED_BOX.origin,
        TILTED_BOX,
        SPECIES,
        diameters=1 - SPECIES / 4,
        ids=np.arange(5, 205, 2),
        unwrapped=True,
        potential=TABULATED,
    ),
    "channel": gx.Frame(
        make_grid_positions(),
        gx.Box((10, 10), (True, False), cropped=True),
        SPECIES,
        diameters=SPECIES,
        channel=gx.Channel((0.0, 10.0), (3.0, 4.0), 2.5, 0.001),
        species_names=("small one", "big:#1", "absent"),
        units=gx.Units("µm", "s"),
        potential=potentials.KOB_ANDERSEN,
    ),
}
POTENTIALS = [
    potentials.Harmonic(2),
    potentials.Hertzian(),
    potentials.InversePowerLaw(10, nonadditivity=0),
    potentials.KOB_ANDERSEN,
    potentials.LennardJones(1 + np.eye(8) / 3),
    TABULATED,
    potentials.Tabulated(-np.pi / np.arange(1, 100_001) ** 7.5, 0.5, 2),
]


@pytest.mark.parametrize("name", ["a.data", "a.lmp.gz"])
@pytest.mark.parametrize("case", FRAMES)
def test_data_file_round_trips(tmp_path, name, case):
    expected = FRAMES[case]
    gx.write(tmp_path / name, expected)
    (actual,) = gx.read(tmp_path / name)
    np.testing.assert_allclose(actual.positions, expected.positions, atol=1e-13)
    assert not actual.properties
    for field in vars(expected).keys() - {"positions", "properties"}:
        np.testing.assert_array_equal(getattr(actual, field), getattr(expected, field), field)


@needs_lammps
@pytest.mark.parametrize("case", FRAMES)
def test_lammps_reads_a_data_file(tmp_path, case):
    expected = FRAMES[case]
    gx.write(tmp_path / "a.data", expected)
    has_diameters = expected.diameters is not None
    run_lammps(
        tmp_path,
        f"dimension 2\nboundary p {'fp'[expected.box.periodic[1]]} p\n"
        f"atom_style {'sphere' if has_diameters else 'atomic'}\nread_data a.data\n"
        f"write_dump all custom b.dump id type xu yu mass {'diameter' * has_diameters} "
        "modify format float %.16g\n",
    )
    actual = gx.read(tmp_path / "b.dump")[0]
    np.testing.assert_allclose(actual.positions, expected.positions, atol=1e-12)
    np.testing.assert_allclose(actual.box.edges, expected.box.edges)
    np.testing.assert_allclose(actual.properties["mass"], 1)
    np.testing.assert_array_equal(actual.species, expected.species)
    np.testing.assert_array_equal(actual.diameters, expected.diameters)


@pytest.mark.parametrize("ids", [[-1, -2, 4], [7, 7, 3], [0, 1, 2**40]])
def test_ids_that_lammps_rejects_are_renumbered_in_row_order(tmp_path, ids):
    frame = gx.Frame(make_grid_positions()[:3], gx.Box((10, 10)), ids=ids)
    gx.write(tmp_path / "a.data", [frame])
    actual = gx.read(tmp_path / "a.data")[0]
    assert actual.ids.tolist() == [1, 2, 3]
    np.testing.assert_allclose(actual.positions, frame.positions)


@pytest.mark.parametrize(
    ("frames", "values", "parameter"),
    [
        ([], None, "frames"),
        ([FRAMES["periodic"]] * 2, None, "frames"),
        (FRAMES["periodic"].select_particles([]), None, "frames"),
        (FRAMES["periodic"], {"softness": SPECIES}, "values"),
    ],
)
def test_what_a_data_file_cannot_hold_is_refused(tmp_path, frames, values, parameter):
    with pytest.raises(gx.InputError, match=f"^{parameter} must"):
        gx.write(tmp_path / "a.data", frames, values)
    assert not list(tmp_path.iterdir())


def test_every_potential_class_has_a_round_trip_case():
    assert set(map(type, POTENTIALS)) == set(potentials.Potential.__subclasses__())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.xyz", "a.dump", "a.data"])
@pytest.mark.parametrize("potential", POTENTIALS, ids=lambda value: type(value).__name__)
def test_potential_round_trips(tmp_path, name, potential):
    frame = FRAMES["channel"].replace(potential=potential)
    frames = [frame.replace(time=time) for time in range(1 if name == "a.data" else 3)]
    gx.write(tmp_path / name, frames)
    run = gx.read(tmp_path / name)
    assert [actual.potential for actual in run] == [potential] * len(frames)
    assert run[-1].species_names == frame.species_names


def test_xyz_frames_keep_their_own_potentials(tmp_path):
    expected = [TABULATED, TABULATED, None, POTENTIALS[4], potentials.Hertzian(), TABULATED]
    frames = [FRAMES["periodic"].replace(time=k, potential=p) for k, p in enumerate(expected)]
    gx.write(tmp_path / "a.xyz", frames)
    assert [frame.potential for frame in gx.read(tmp_path / "a.xyz")] == expected
    assert len(ase.io.read(tmp_path / "a.xyz", ":")) == len(expected)


@needs_lammps
def test_a_long_potential_does_not_disturb_other_readers_of_a_dump(tmp_path):
    frames = [FRAMES["periodic"].replace(time=time, potential=TABULATED) for time in range(2)]
    gx.write(tmp_path / "a.dump", frames)
    assert len(ase.io.read(tmp_path / "a.dump", ":", "lammps-dump-text")) == 2
    run_lammps(
        tmp_path,
        "dimension 2\nregion cell block 0 1 0 1 -0.5 0.5\ncreate_box 2 cell\nmass * 1\n"
        "read_dump a.dump 1 x y box yes add keep\nwrite_data b.data\n",
    )
    np.testing.assert_allclose(gx.read(tmp_path / "b.data")[0].positions, frames[1].positions)


def test_a_dump_truncated_in_its_potential_keeps_its_frames(tmp_path):
    path = tmp_path / "a.dump"
    gx.write(path, FRAMES["sheared"])
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.warns(DamageWarning, match="potential"):
        (frame,) = gx.read(path)
    assert (len(frame), frame.potential) == (100, None)
