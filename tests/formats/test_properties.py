"""A file's other columns and its potential, from reading to export."""

import pickle

import ase.io
import gsd.hoomd
import numpy as np
import pandas as pd
import pytest
from sample_files import format_dump, format_rows, make_grid_positions

import glassexplore as gx
from glassexplore.formats.tables import delimited

IDS = np.random.default_rng(0).permutation(100) + 1
BOX = gx.Box((10, 10))


def write_dump(path, rows=slice(None)):
    cells = np.c_[
        make_grid_positions().astype(str), IDS / 4, np.where(IDS == 1, "nan", IDS), [["Cu"]] * 100
    ]
    path.write_text(format_dump(0, cells[rows], IDS[rows], axes="x y c_PE c_d[2] phase"))
    return path


@pytest.mark.parametrize("part_count", [1, 2])
def test_dump_columns_follow_their_particles(tmp_path, part_count):
    for k in range(part_count):
        write_dump(tmp_path / f"dump.{k}", slice(k, None, part_count))
    frame = gx.read(tmp_path)[0]
    for path in tmp_path.iterdir():
        path.unlink()
    for properties in (frame.properties, pickle.loads(pickle.dumps(frame)).properties):
        assert list(properties) == ["c_PE", "c_d[2]", "phase"]
        np.testing.assert_array_equal(properties["c_PE"], frame.ids / 4)
        np.testing.assert_array_equal(properties["c_d[2]"], np.r_[np.nan, 2:101])
        assert set(properties["phase"].tolist()) == {"Cu"}
        assert not properties["c_PE"].flags.writeable


def test_a_column_with_a_stated_role_is_no_property(tmp_path):
    frame = gx.read(write_dump(tmp_path / "a.dump"), columns="diameter=c_PE")[0]
    assert list(frame.properties) == ["c_d[2]", "phase"]


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_yaml_dump_with_a_vector_column(tmp_path, quote):
    (tmp_path / "a.yaml").write_text(
        "---\ncreator: LAMMPS\ntimestep: 0\nnatoms: 2\nboundary: [ p, p, p, p, p, p, ]\nbox:\n"
        "  - [ 0, 6 ]\n  - [ 0, 6 ]\n  - [ -0.5, 0.5 ]\n"
        f"keywords: [ id, {quote}c_d[1]{quote}, {quote}c_d[2]{quote}, x, y,  ]\ndata:\n"
        "  - [ 2 , 0.5 , 7 , 1 , 2, ]\n  - [ 1 , 0.25 , 8 , 3 , 4, ]\n...\n"
    )
    frame = gx.read(tmp_path / "a.yaml")[0]
    assert frame.positions.tolist() == [[3, 4], [1, 2]]
    assert {name: values.tolist() for name, values in frame.properties.items()} == {
        "c_d[1]": [0.25, 0.5],
        "c_d[2]": [8, 7],
    }


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("", {"column5": 1.5, "column6": 2, "column7": 7}),
        (
            "Properties=species:S:1:pos:R:3:Force:R:2:tag:S:1",
            {"Force[1]": 1.5, "Force[2]": 2, "tag": "007"},
        ),
    ],
)
def test_xyz_columns(tmp_path, comment, expected):
    rows = format_rows("AB", [1, 2], [3, 5], [0, 0], [1.5, 0], [2, 0], ["007", "8"])
    (tmp_path / "a.xyz").write_text(f"2\n{comment}\n{rows}")
    properties = gx.read(tmp_path / "a.xyz")[0].properties
    assert {name: values[0] for name, values in properties.items()} == expected


def test_gsd_chunks_and_logged_values(tmp_path):
    with gsd.hoomd.open(tmp_path / "a.gsd", "w") as file:
        for step in range(2):
            frame = gsd.hoomd.Frame()
            frame.configuration.step, frame.configuration.box = step, [8, 8, 0, 0, 0, 0]
            frame.particles.N, frame.particles.position = 2, [[0, 0, 0], [1, 1, 0]]
            frame.particles.mass, frame.log["particles/energy"] = [2, 3], [step, -1.0]
            frame.particles.velocity = None if step else [[1, 2, 0], [3, 4, 0]]
            file.append(frame)
    first, second = (frame.properties for frame in gx.read(tmp_path / "a.gsd"))
    assert (second["mass"].tolist(), second["energy"].tolist()) == ([2, 3], [1, -1])
    assert first["velocity[2]"].tolist() == [2, 4]
    assert np.isnan(second["velocity[2]"]).all()


def test_csv_columns_are_numbers_in_any_notation(tmp_path):
    header = "frame;x;y;particle;area (µm²);note;note\n"
    text = f"{header}1;1,5;2;7;1.000,5;a;b\n{header}0;1,5;2;7;;;b\n0;3;4;2;2,5;=1+1;b\n"
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    first, second = (frame.properties for frame in gx.read(tmp_path / "a.csv"))
    assert list(first) == ["area (µm²)", "note", "note.1"]
    np.testing.assert_array_equal(
        [*first["area (µm²)"], *second["area (µm²)"]], [2.5, np.nan, 1000.5]
    )
    assert first["note"].tolist() == ["=1+1", ""]


def test_a_row_of_units_does_not_rename_properties(tmp_path):
    (tmp_path / "a.csv").write_text("POSITION_X,POSITION_Y,AREA\n(nm),(nm),(nm2)\n1,2,3\n")
    frame = gx.read(tmp_path / "a.csv")[0]
    assert (frame.units.length, frame.properties["AREA"].tolist()) == ("nm", [3])


def test_csv_columns_beyond_the_memory_limit_are_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_CSV_PROPERTY_BYTES", 100)
    pd.DataFrame(make_grid_positions(), columns=["x", "y"]).assign(mass=1.0).to_csv(
        tmp_path / "a.csv"
    )
    run = gx.read(tmp_path / "a.csv")
    assert (len(run[0]), dict(run[0].properties)) == (100, {})
    assert any("not kept as properties" in note for note in run.source.notes)


@pytest.mark.parametrize("name", ["a.xyz", "a.lammpstrj"])
def test_properties_survive_an_export(tmp_path, name):
    values = np.random.default_rng(0).normal(size=100)
    names = ["c_d[1]", "area (µm²)", "ID", "x", "type", "50%", "=A1", "mass"]
    numbers = dict.fromkeys(names, np.r_[np.nan, np.inf, values[2:]])
    text = ["=1+1", "+2", "@a", "two words", "007", "", "nan", '#"\n', "é", "50%"] * 10
    frame = gx.Frame(make_grid_positions(), BOX, properties=numbers | {"note": text})
    gx.write(tmp_path / name, frame)
    properties = dict(gx.read(tmp_path / name)[0].properties)
    if name == "a.xyz":
        assert properties.pop("note").tolist() == text
    np.testing.assert_equal(properties, numbers)
    assert not [w for w in (tmp_path / name).read_text("utf-8").split() if w[0] in "=+@"]
    atoms = ase.io.read(tmp_path / name, format="extxyz" if "xyz" in name else "lammps-dump-text")
    np.testing.assert_allclose(atoms.positions[:, :2], make_grid_positions())


@pytest.mark.parametrize("name", ["a.xyz", "a.dump"])
def test_the_potential_is_stated_or_restored(tmp_path, name):
    stored, override = gx.potentials.KOB_ANDERSEN, gx.potentials.Hertzian(2)
    gx.write(
        tmp_path / name,
        [gx.Frame(make_grid_positions(), BOX, time=t, potential=stored) for t in (0, 1)],
    )
    assert gx.read(tmp_path / name)[1].potential == stored
    assert gx.read(tmp_path / name, potential=override)[1].potential == override
    assert gx.read(tmp_path / name, length_scale=2)[1].potential is None
    with pytest.raises(gx.InputError, match=r"potential must be .* got 'lj'"):
        gx.read(tmp_path / name, potential="lj")


def test_a_property_is_a_feature_only_on_request():
    rng = np.random.default_rng(0)
    is_mobile = rng.random((12, 400)) < 0.03
    moves = np.where(is_mobile, 0.25, 0.002)[..., None] * rng.choice([-1, 1], (12, 400, 2))
    positions = make_grid_positions(0, 20) + np.cumsum(moves, axis=0) - moves
    frame, particle = np.divmod(np.arange(4800), 400)
    table = pd.DataFrame(positions.reshape(-1, 2), columns=["x", "y"])
    table = table.assign(frame=frame, particle=particle)
    run = gx.read(table.assign(will_move=is_mobile.ravel()))

    def get_score(frames, **options):
        return gx.train_plasticity(frames, "linear", cutoff=1.3, **options).scores.iloc[0, 0]

    default_score = get_score(run)
    assert default_score == get_score(gx.read(table))
    assert get_score(run, features=lambda f: f.properties["will_move"]) > default_score + 0.15
