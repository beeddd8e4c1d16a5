import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr

import glassexplore as gx
from glassexplore.support import storage

DATA = xr.Dataset({"x": ("k", np.arange(1000))}, attrs={"seed": 2**62, "nested": {"a": [1, None]}})
VERSION_1 = storage.get_resource_path("data", "foam", "stated", "results", "sweep.nc")


@pytest.fixture
def dataset_path(tmp_path):
    storage.save_dataset(DATA, tmp_path / "a.nc", "thing")
    return tmp_path / "a.nc"


def flip_bit(content, offset):
    return content[:offset] + bytes([content[offset] ^ 64]) + content[offset + 1 :]


def test_a_dataset_round_trips_and_opens_as_plain_netcdf(dataset_path):
    xr.testing.assert_identical(storage.load_dataset(dataset_path, "thing"), DATA)
    assert storage.load_dataset_and_kind(dataset_path, ["other", "thing"], "model")[0] == "thing"
    plain = xr.load_dataset(dataset_path)
    xr.testing.assert_equal(plain, DATA)
    assert plain.attrs["format_version"] == 2


def test_nothing_is_overwritten_or_half_written(tmp_path):
    path = tmp_path / "a.nc"
    path.write_text("mine")
    with pytest.raises(FileExistsError):
        storage.save_dataset(DATA, path, "thing")
    with (
        pytest.raises(KeyboardInterrupt),
        storage.write_file_atomically(path, overwrite=True) as temporary_path,
    ):
        temporary_path.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


FULL_DISK_SCRIPT = """
import resource, sys, numpy as np, xarray as xr
from glassexplore.support.storage import save_dataset

data = xr.Dataset({"x": ("k", np.random.default_rng(0).random(20_000))})
for max_bytes in (0, 3_000, 100_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, resource.RLIM_INFINITY))
    try:
        save_dataset(data, sys.argv[1], "thing", overwrite=True)
    except OSError:
        print("refused")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_is_an_error_that_keeps_the_earlier_file(dataset_path):
    output = subprocess.check_output(
        [sys.executable, "-c", FULL_DISK_SCRIPT, dataset_path], text=True
    )
    assert output.split() == ["refused"] * 3
    assert list(dataset_path.parent.iterdir()) == [dataset_path]
    xr.testing.assert_identical(storage.load_dataset(dataset_path, "thing"), DATA)


def test_other_files_are_refused_by_name(dataset_path, tmp_path):
    (tmp_path / "text.nc").write_text("hello")
    with pytest.raises(gx.InputError, match=r"text\.nc is not"):
        storage.load_dataset(tmp_path / "text.nc", "thing")
    DATA.drop_attrs().to_netcdf(tmp_path / "plain.nc", engine="h5netcdf")
    with pytest.raises(gx.InputError, match="another program"):
        storage.load_dataset(tmp_path / "plain.nc", "thing")
    with pytest.raises(gx.InputError, match="holds thing"):
        storage.load_dataset(dataset_path, "model")


def test_a_newer_file_is_named_as_such_whatever_its_kind_and_checksum(dataset_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        storage.save_dataset(DATA, dataset_path.with_name("b.nc"), "new thing")
    with h5py.File(dataset_path, "r+") as file:
        file.attrs["format_version"] = 99
    for path in (dataset_path, dataset_path.with_name("b.nc")):
        with pytest.raises(gx.InputError, match="newer"):
            storage.load_dataset(path, "thing")


def test_corruption_or_truncation_is_detected_before_loading(dataset_path, monkeypatch):
    original = dataset_path.read_bytes()
    trailer_offset = original.rindex(b"\nglassexplore")
    dataset_path.write_bytes(original[:trailer_offset])  # whole as HDF5, so only its version tells
    with pytest.raises(gx.InputError, match="damaged"):
        storage.load_dataset(dataset_path, "thing")
    monkeypatch.setattr(xr, "load_dataset", lambda *_, **__: pytest.fail("HDF5 saw it"))
    offsets = [
        *range(60),
        *range(60, trailer_offset, 37),
        *range(trailer_offset + 1, len(original)),
    ]
    copies = [flip_bit(original, offset) for offset in [*offsets, trailer_offset]] + [
        original[:offset] for offset in offsets
    ]
    for copy in [*copies, original + b"\n", original[:-4096] + bytes(4096)]:
        dataset_path.write_bytes(copy)
        with pytest.raises(gx.InputError, match=r"a\.nc is damaged"):
            storage.load_dataset(dataset_path, "thing")


def test_version_1_opens_and_its_damage_is_an_input_error(tmp_path):
    plain, original = xr.load_dataset(VERSION_1), VERSION_1.read_bytes()
    assert plain.attrs["format_version"] == 1
    xr.testing.assert_equal(storage.load_dataset(VERSION_1, plain.kind), plain)
    offsets = [original.index(part) for part in (b"OHDR", b"GCOL", b'{"', b"format_version")]
    offsets.append(original.index(b"GCOL") + 56)  # a length, on which HDF5 itself would hang
    for copy in [original[:-1], *(flip_bit(original, offset) for offset in offsets)]:
        (tmp_path / "a.nc").write_bytes(copy)
        with pytest.raises(gx.InputError, match="damaged"):
            storage.load_dataset(tmp_path / "a.nc", plain.kind)


def write_files(directory, text, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def read_files(directory):
    files = (file for file in directory.rglob("[!.]*") if file.is_file())
    return {file.relative_to(directory).as_posix(): file.read_text() for file in files}


def test_new_results_replace_earlier_ones_and_preserve_user_files(tmp_path):
    with storage.write_directory_atomically(tmp_path) as temporary_path:
        write_files(
            temporary_path,
            "first",
            "results.nc",
            "model.nc",
            "maps/a.svg",
            "edited.svg",
            "input.xyz",
        )
    write_files(tmp_path, "mine", "notes.txt", "maps/b.svg", "edited.svg", "run.gif")
    with pytest.raises(FileExistsError), storage.write_directory_atomically(tmp_path):
        pass
    options = {"overwrite": True, "legacy_patterns": ["results.nc", "run.gif"]}
    with storage.write_directory_atomically(
        tmp_path, protected_paths=[tmp_path / "input.xyz"], **options
    ) as temporary_path:
        write_files(temporary_path, "second", "results.nc")
    user_files = dict.fromkeys(["notes.txt", "maps/b.svg", "edited.svg", "run.gif"], "mine")
    assert read_files(tmp_path) == user_files | {"results.nc": "second", "input.xyz": "first"}


@pytest.mark.parametrize("has_marker_file", [True, False])
def test_results_without_a_manifest_are_removed_only_if_the_first_pattern_matches(
    tmp_path, has_marker_file
):
    write_files(tmp_path, "old", "g.svg", "notes.txt", *["results.nc"] * has_marker_file)
    with storage.write_directory_atomically(
        tmp_path, overwrite=True, legacy_patterns=["results.nc", "g.*"]
    ) as temporary_path:
        write_files(temporary_path, "new", "results.nc")
    assert set(read_files(tmp_path)) == {
        "results.nc",
        "notes.txt",
        *["g.svg"] * (not has_marker_file),
    }


def test_a_failed_run_leaves_the_directory_unchanged(tmp_path):
    with storage.write_directory_atomically(tmp_path) as temporary_path:
        write_files(temporary_path, "first", "a", "b/c")
    before = set(tmp_path.rglob("*"))
    with (
        pytest.raises(gx.Diverged),
        storage.write_directory_atomically(tmp_path, overwrite=True) as temporary_path,
    ):
        write_files(temporary_path, "second", "a")
        raise gx.Diverged
    assert set(tmp_path.rglob("*")) == before
    assert read_files(tmp_path) == {"a": "first", "b/c": "first"}


def split_new_results(directory):
    """The contents of `directory` without its new-results subdirectory, and of that one."""
    (subdirectory,) = directory.glob("new-results-*")
    others = {k: v for k, v in read_files(directory).items() if not k.startswith(subdirectory.name)}
    return others, read_files(subdirectory)


def lock_file_name(monkeypatch, name):
    """Make renames from or to `name` fail, as on Windows while that file is open."""
    replace = Path.replace

    def replace_unless_locked(source, target):
        if name in (source.name, Path(target).name):
            raise PermissionError(13, "The file is in use", name)
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)


@pytest.mark.parametrize("locked", ["a.csv", "c.csv", "stale.csv", ".glassexplore-files.json"])
def test_a_failed_rename_loses_neither_old_nor_new_results(tmp_path, monkeypatch, locked):
    old, new = ["a.csv", "maps/c.csv", "stale.csv"], ["a.csv", "b.csv", "maps/c.csv"]
    with storage.write_directory_atomically(tmp_path) as temporary_path:
        write_files(temporary_path, "old", *old)
    lock_file_name(monkeypatch, locked)
    with (
        pytest.raises(OSError, match=f"(?s){locked}.*new-results-"),
        storage.write_directory_atomically(tmp_path, overwrite=True) as temporary_path,
    ):
        write_files(temporary_path, "new", *new)
    assert split_new_results(tmp_path) == (dict.fromkeys(old, "old"), dict.fromkeys(new, "new"))
    monkeypatch.undo()
    with storage.write_directory_atomically(tmp_path, overwrite=True) as temporary_path:
        write_files(temporary_path, "third", "a.csv")
    assert split_new_results(tmp_path) == ({"a.csv": "third"}, dict.fromkeys(new, "new"))


def test_a_failed_rollback_keeps_the_old_files_in_a_backup(tmp_path, monkeypatch):
    with storage.write_directory_atomically(tmp_path) as temporary_path:
        write_files(temporary_path, "old", "a", "b")
    lock_file_name(monkeypatch, "b")
    move = shutil.move

    def move_directories_only(source, target):
        if source.is_file():
            raise PermissionError(source)
        return move(source, target)

    monkeypatch.setattr(shutil, "move", move_directories_only)
    with (
        pytest.raises(OSError, match="old-results-"),
        storage.write_directory_atomically(tmp_path, overwrite=True) as temporary_path,
    ):
        write_files(temporary_path, "new", "a", "b")
    contents = sorted((Path(name).name, text) for name, text in read_files(tmp_path).items())
    assert set(contents) == {("a", "old"), ("a", "new"), ("b", "old"), ("b", "new")}


def test_a_name_conflict_in_one_directory_keeps_the_new_results_of_both(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    write_files(second, "old", "b/c")
    with (
        pytest.raises(OSError, match="is a directory"),
        storage.write_directory_atomically(first) as first_temporary,
        storage.write_directory_atomically(second, overwrite=True) as second_temporary,
    ):
        write_files(first_temporary, "new", "a")
        write_files(second_temporary, "new", "a", "b")
    assert split_new_results(first) == ({}, {"a": "new"})
    assert split_new_results(second) == ({"b/c": "old"}, {"a": "new", "b": "new"})


@pytest.mark.parametrize("name", [".DS_Store", "._.DS_Store", "Thumbs.db", "Desktop.ini"])
def test_a_metadata_file_does_not_occupy_a_directory(tmp_path, name):
    write_files(tmp_path, "metadata", name)
    with storage.write_directory_atomically(tmp_path) as temporary_path:
        write_files(temporary_path, "new", "a")
    assert [(tmp_path / file).read_text() for file in (name, "a")] == ["metadata", "new"]


KILLED_PROCESS_SCRIPT = """
import os, sys
from glassexplore.support.storage import write_directory_atomically

with write_directory_atomically(sys.argv[1]) as scratch:
    (scratch / "half").touch()
    os._exit(0)
"""


def test_temporary_directories_are_removed_only_for_dead_processes(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_PROCESS_SCRIPT, tmp_path], check=True)
    with storage.write_directory_atomically(tmp_path) as slow:
        write_files(slow, "slow", "a")
        with pytest.raises(FileExistsError), storage.write_directory_atomically(tmp_path):
            pass
        with storage.write_directory_atomically(tmp_path, overwrite=True) as quick:
            write_files(quick, "quick", "b")
    assert read_files(tmp_path) == {"a": "slow"}
