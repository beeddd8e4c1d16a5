"""Tracks in parquet, Excel, HDF5, MATLAB and NumPy files."""

import datetime
import pickle
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from sample_files import make_grid_positions
from scipy.io import savemat

import glassexplore as gx

STORES = Path(__file__).parent / "pandas_stores"
POSITIONS = np.array([make_grid_positions(k, 3) for k in range(4)])  # 4 frames of 9 particles
FRAME, TRACK = np.divmod(np.arange(36), 9)
X, Y = POSITIONS.reshape(-1, 2).T
COLUMNS = {"frame": FRAME, "particle": TRACK, "x": X, "y": Y, "mass": 10.0 * TRACK + FRAME}
TABLE = pd.DataFrame(COLUMNS).sample(frac=1, random_state=0)


def write_hdf5(path, datasets, **options):
    with h5py.File(path, "w", **options) as file:
        for name, values in datasets.items():
            file[name] = values


def write_matlab_73(path, variables):
    """The layout of `save -v7.3`: transposed arrays, and references for a struct array."""

    def write_value(group, name, value):
        if isinstance(value, dict | list):
            node = group.create_group(name)
            for field in value if isinstance(value, dict) else value[0]:
                if isinstance(value, dict):
                    write_value(node, field, value[field])
                else:
                    targets = [
                        write_value(references, f"{field}{k}", element[field]).ref
                        for k, element in enumerate(value)
                    ]
                    node.create_dataset(field, data=[targets], dtype=h5py.ref_dtype)
        else:
            node = group.create_dataset(name, data=np.atleast_2d(value).astype(float).T)
        is_struct = isinstance(node, h5py.Group)
        node.attrs["MATLAB_class"] = np.bytes_("struct" if is_struct else "double")
        return node

    with h5py.File(path, "w", userblock_size=512) as file:
        references = file.create_group("#refs#")
        for name, value in variables.items():
            write_value(file, name, value)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_matlab_5(path, variables):
    def convert_value(value):
        if not isinstance(value, list):
            return value
        return np.array([tuple(each.values()) for each in value], [(n, object) for n in value[0]])

    converted = {name: convert_value(value) for name, value in variables.items()}
    with path.open("wb") as stream:
        savemat(stream, converted, do_compression=True)


def write_numpy(path, save, *arrays, **named_arrays):
    with path.open("wb") as stream:
        save(stream, *arrays, **named_arrays)


def write_workbook(path, sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)


def list_rows(table):
    return [list(table), *table.itertuples(index=False)]


def assert_tracks(run):
    assert run.times.tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose([frame.positions for frame in run], POSITIONS, rtol=1e-14)
    assert (run[0].match(run[3]) == np.arange(9)).all()


VECTOR_DTYPE = [("frame", ">i4"), ("id", "u2"), ("pos", ">f8", 2), ("mass", "f4")]
VECTOR_RECORDS = np.array(
    list(zip(FRAME, TRACK, np.c_[X, Y], COLUMNS["mass"], strict=True)), VECTOR_DTYPE
)
WRITERS = {
    "parquet": TABLE.to_parquet,
    "parquet with an index": TABLE.set_index(["frame", "particle"]).to_parquet,
    "parquet with a list": pd.DataFrame(COLUMNS)
    .drop(columns=["x", "y"])
    .assign(position=list(np.c_[X, Y]), outline=[[1, 2, 3]] * 36)
    .to_parquet,
    "workbook": lambda path: write_workbook(path, {"Data": list_rows(TABLE)}),
    "workbook with titles": lambda path: write_workbook(
        path,
        {
            "Notes": [["camera", "gain"], [1, 2], [3, 4]],
            "Data": [[], [None, "x and y of run 3"], []]
            + [[None, *row] for row in [*list_rows(TABLE[:9]), [], *list_rows(TABLE[9:])]],
        },
    ),
    "compound dataset": lambda path: write_hdf5(path, {"a/b": TABLE.to_records(index=False)}),
    "compound with a vector": lambda path: write_hdf5(path, {"a": VECTOR_RECORDS}),
    "group": lambda path: write_hdf5(
        path, {f"run/{name}": values for name, values in COLUMNS.items()} | {"image": np.eye(3)}
    ),
    "group for each frame": lambda path: write_hdf5(
        path,
        {
            f"frame_{k}/{name}": COLUMNS[name][k == FRAME]
            for k in range(4)
            for name in ("x", "y", "particle", "mass")
        },
    ),
    "npy": lambda path: write_numpy(path, np.save, TABLE.to_records(index=False)),
    "npy with a vector": lambda path: write_numpy(path, np.save, VECTOR_RECORDS),
    "npz": lambda path: write_numpy(path, np.savez_compressed, **COLUMNS),
    "npz with a stack": lambda path: write_numpy(
        path, np.savez, positions=POSITIONS, mass=COLUMNS["mass"].reshape(4, 9)
    ),
}
MATRICES = {name: COLUMNS[name].reshape(4, 9) for name in ("x", "y", "mass")}
MATLAB_VARIABLES = {
    "vectors": COLUMNS | {"fps": 30},
    "struct": {"data": COLUMNS},
    "struct of each row": {"rows": TABLE.to_dict("records")},
    "struct of each track": {
        "tracks": [
            {name: COLUMNS[name][k == TRACK] for name in ("frame", "x", "y", "mass")}
            for k in range(9)
        ]
    },
    "row for each frame": MATRICES | {"t": np.arange(4)},
    "row for each particle": {n: values.T for n, values in MATRICES.items()} | {"t": np.arange(4)},
}
MATLAB_WRITERS = [write_matlab_5, write_matlab_73]


@pytest.mark.parametrize("layout", WRITERS)
def test_each_container_gives_the_tracks_and_their_properties(tmp_path, layout):
    WRITERS[layout](tmp_path / "tracks")
    run = pickle.loads(pickle.dumps(gx.read(tmp_path / "tracks")))
    (tmp_path / "tracks").unlink()
    assert_tracks(run)
    assert list(run[2].properties) == ["mass"]
    assert run[2].properties["mass"].tolist() == (10 * np.arange(9) + 2).tolist()


@pytest.mark.parametrize("write", MATLAB_WRITERS)
@pytest.mark.parametrize("layout", MATLAB_VARIABLES)
def test_matlab_layouts(tmp_path, write, layout):
    write(tmp_path / "tracks", MATLAB_VARIABLES[layout])
    run = gx.read(tmp_path / "tracks")
    assert_tracks(run)
    assert run[2].properties["mass"].tolist() == (10 * np.arange(9) + 2).tolist()


@pytest.mark.parametrize("write", MATLAB_WRITERS)
def test_ambiguous_matlab_variables_are_refused(tmp_path, write):
    path = tmp_path / "a.mat"
    write(path, {"result": np.c_[X, Y, FRAME, TRACK]})
    with pytest.raises(gx.InputError, match="state its columns"):
        gx.read(path)
    assert_tracks(gx.read(path, columns="x y frame id"))
    write(path, MATRICES)
    with pytest.raises(gx.InputError, match="which axis is the frames"):
        gx.read(path)
    write(path, COLUMNS | {"frame": np.arange(4)})
    with pytest.raises(gx.InputError, match=r"'frame' has the shape \(4,\)"):
        gx.read(path)


@pytest.mark.parametrize("container", ["workbook", "hdf5", "matlab"])
def test_one_of_several_datasets_must_be_stated(tmp_path, container):
    path, tables = tmp_path / "a", {"raw": TABLE.assign(x=0), "final": TABLE}
    if container == "workbook":
        write_workbook(path, {name: list_rows(table) for name, table in tables.items()})
    elif container == "hdf5":
        write_hdf5(path, {name: table.to_records(index=False) for name, table in tables.items()})
    else:
        write_matlab_5(path, {name: table.to_dict("list") for name, table in tables.items()})
    with pytest.raises(gx.InputError, match=r"'(raw|final)', '(raw|final)'.*dataset="):
        gx.read(path)
    with pytest.raises(gx.InputError, match=r"dataset must be one of .*'final'.* got 'other'"):
        gx.read(path, dataset="other")
    assert_tracks(gx.read(path, dataset="final"))


@pytest.fixture
def forbid_unpickling(monkeypatch):
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.delattr(pickle, name)


@pytest.mark.usefixtures("forbid_unpickling")
@pytest.mark.parametrize("layout", ["fixed", "table"])
@pytest.mark.parametrize("key", ["plain", "index", "multi", "timed"])
def test_pandas_stores(layout, key):
    run = gx.read(STORES / f"{layout}.h5.gz", dataset=key)
    assert run.times.tolist() == ([0, 0.5, 1] if key == "timed" else [0, 1, 2])
    assert (run[2].positions.tolist(), run[2].ids.tolist()) == ([[0.5, 0], [0.5, 2]], [0, 1])
    assert run[2].properties["is_large"].tolist() == [0, 1]


@pytest.mark.usefixtures("forbid_unpickling")
def test_text_in_pandas_stores_is_read_unless_it_is_pickled():
    frame = gx.read(STORES / "table.h5.gz", dataset="labeled")[0]
    assert (frame.species_names, frame.properties["note"].tolist()) == (("A", "Bé"), ["u", ""])
    with pytest.raises(gx.InputError, match=r"'species' .* never loaded"):
        gx.read(STORES / "fixed.h5.gz", dataset="labeled")
    assert len(gx.read(STORES / "fixed.h5.gz", dataset="labeled", columns="species=")) == 3


def test_a_store_with_a_key_for_each_frame_is_one_run():
    assert gx.read(STORES / "trackpy.h5.gz").times.tolist() == [0, 5, 10]


def test_a_missing_compression_filter_is_named():
    with pytest.raises(gx.InputError, match=r"compressed with .*blosc"):
        gx.read(STORES / "blosc.h5.gz")


@pytest.mark.parametrize("storage_type", ["link", "soft link", "external storage", "virtual"])
def test_hdf5_data_in_another_file_is_not_read(tmp_path, storage_type):
    other_path = tmp_path / "other.h5"
    write_hdf5(other_path, COLUMNS)
    X.tofile(tmp_path / "x.raw")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({name: values for name, values in COLUMNS.items() if name != "x"})
        if storage_type == "link":
            file["x"] = h5py.ExternalLink(other_path, "x")
        elif storage_type == "soft link":
            file["other"] = h5py.ExternalLink(other_path, "/")
            file["x"] = h5py.SoftLink("/other/x")
        elif storage_type == "external storage":
            file.create_dataset("x", (36,), float, external=[(tmp_path / "x.raw", 0, X.nbytes)])
        else:
            layout = h5py.VirtualLayout((36,), float)
            layout[:] = h5py.VirtualSource(other_path, "x", (36,))
            file.create_virtual_dataset("x", layout)
    with pytest.raises(gx.InputError, match="'x' is a link"):
        gx.read(tmp_path / "a.h5")


@pytest.mark.parametrize("container", ["parquet", "workbook", "hdf5", "matlab", "npz"])
def test_the_size_limit_applies_to_the_decompressed_data(tmp_path, container):
    path, columns = tmp_path / "a", {"x": np.zeros(4000), "y": np.zeros(4000)}
    if container == "parquet":
        pd.DataFrame(columns).to_parquet(path)
    elif container == "workbook":
        write_workbook(path, {"Data": list_rows(pd.DataFrame(columns))})
    elif container == "hdf5":
        with h5py.File(path, "w") as file:
            for name, values in columns.items():
                file.create_dataset(name, data=values, compression="gzip")
    elif container == "matlab":
        write_matlab_5(path, columns)
    else:
        write_numpy(path, np.savez_compressed, **columns)
    assert path.stat().st_size < 60_000
    with pytest.raises(gx.InputError, match=r"unpacks to .* the limit"):
        gx.read(path, max_unpacked_bytes=60_000)


def test_huge_declared_shapes_are_refused_before_loading(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("tracks", (10**11,), VECTOR_DTYPE, chunks=(100,))
    with pytest.raises(gx.InputError, match="100,000,000,000 rows; the limit"):
        gx.read(tmp_path / "a.h5")
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["Z1000000"] = "x", 1
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(gx.InputError, match="stray cells"):
        gx.read(tmp_path / "a.xlsx")


@pytest.mark.parametrize("layout", ["parquet", "workbook", "group", "npz", "matlab"])
def test_a_truncated_container_is_refused(tmp_path, layout):
    path = tmp_path / "a.bin"
    write_matlab_5(path, COLUMNS) if layout == "matlab" else WRITERS[layout](path)
    content = path.read_bytes()
    for size in (len(content) // 2, len(content) - 9):
        path.write_bytes(content[:size])
        with pytest.raises(gx.InputError, match=r"a\.bin"):
            gx.read(path)


@pytest.mark.parametrize(
    "make_time",
    [
        lambda k: datetime.datetime(2024, 1, 31, 23, 59, 58) + datetime.timedelta(seconds=k),
        lambda k: datetime.time(14, 5, k),
        lambda k: datetime.timedelta(seconds=k),
    ],
)
def test_times_in_a_workbook(tmp_path, make_time):
    table = TABLE.assign(frame=TABLE.frame.map(make_time)).rename(columns={"frame": "Time"})
    write_workbook(tmp_path / "a.xlsx", {"Data": list_rows(table)})
    run = gx.read(tmp_path / "a.xlsx")
    assert_tracks(run)
    assert run[0].units.time == "s"


def test_a_bad_cell_is_reported_with_its_sheet_and_row(tmp_path):
    rows = [[], ["x", "y"], [1, 2], [3, "lost"]]
    write_workbook(tmp_path / "a.xlsx", {"Data": rows})
    with pytest.raises(gx.InputError, match=r"a\.xlsx, 'Data', row 4: y is 'lost'"):
        gx.read(tmp_path / "a.xlsx")


@pytest.mark.parametrize("text", ["1200.25", "1200,25", "1.200,25", "1,200.25", "1 200,25"])
def test_text_cells_in_a_workbook_read_as_in_a_csv_file(tmp_path, text):
    rows = [["x", "y", "mass"], [text, "−1", text], [2.125, 3, "n/a"], ["NaN", 4, 1]]
    write_workbook(tmp_path / "a.xlsx", {"Data": rows})
    frame = gx.read(tmp_path / "a.xlsx")[0]
    assert frame.positions.tolist() == [[1200.25, -1], [2.125, 3]]
    np.testing.assert_array_equal(frame.properties["mass"], [1200.25, np.nan])
