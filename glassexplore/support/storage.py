"""Atomic writes, and netCDF files that store a kind, a format version and settings."""

from __future__ import annotations  # or inspect.signature fails on names imported only for typing

import glob
import hashlib
import io
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from glassexplore.support.checksum import make_checksum_trailer, make_damage_error, read_verified
from glassexplore.support.errors import InputError
from glassexplore.support.interrupts import defer_signals
from glassexplore.support.replacement import replace_files

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 2
_MAX_UNCOMPRESSED_SIZE = 256  # values in an array that is stored without compression
_MANIFEST_NAME = ".glassexplore-files.json"  # the name and digest of each result file
# Files that file managers, Jupyter and git users create in an otherwise empty directory.
_METADATA_PATTERNS = (
    ".DS_Store", "._*", ".localized", "Icon\r", "Thumbs.db", "ehthumbs.db", "desktop.ini",
    ".directory", ".ipynb_checkpoints", ".gitkeep", ".gitignore",
)  # fmt: skip

PathLike = str | os.PathLike[str]


class ReplacementError(OSError):
    """Complete results could not replace those in the output directory. Both still exist."""


def get_resource_path(directory: str, *parts: str) -> Path:
    """Return the path `parts` under `directory` ("data", "app" or "notebooks").

    It is valid both in an installed wheel and in a checkout.
    """
    package = Path(__file__).parent.parent
    wheel_directory = package / f"_{directory}"
    return (wheel_directory if wheel_directory.is_dir() else package.parent / directory).joinpath(
        *parts
    )


@contextmanager
def write_file_atomically(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a temporary path that is renamed to `path` only if the block succeeds."""
    target = Path(path)
    if target.exists() and not overwrite:
        raise FileExistsError(f"{target} exists. Choose another name, or ask to overwrite it.")
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield temporary_path
        with temporary_path.open("rb+") as stream:
            os.fsync(stream.fileno())
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


@contextmanager
def write_directory_atomically(
    path: PathLike,
    *,
    overwrite: bool = False,
    legacy_patterns: Sequence[str] = (),
    protected_paths: Iterable[PathLike] = (),
) -> Iterator[Path]:
    """Yield a temporary directory whose files replace the results in `path` on success.

    A manifest in `path` identifies earlier results. Everything else is preserved: other files,
    results that were edited since, and `protected_paths` (the inputs). Version 0.2 wrote no
    manifest; its results are the files that match `legacy_patterns`, if the first one has a match.

    If a file cannot be replaced, none is, and the new results stay in a subdirectory.
    """
    import psutil

    directory = Path(path)
    for leftover in directory.glob(f"{_MANIFEST_NAME}.*.*.partial"):
        if not psutil.pid_exists(int(leftover.name.split(".")[-3])):  # its process was killed
            shutil.rmtree(leftover)
    if not overwrite and not all(map(_is_metadata_file, directory.glob("*"))):
        raise FileExistsError(
            f"{directory} is not empty. Choose another directory, or ask to overwrite."
        )
    _list_previous_results(directory, legacy_patterns)  # report a damaged manifest before the work
    temporary_path = directory / f"{_MANIFEST_NAME}.{os.getpid()}.{uuid.uuid4().hex[:8]}.partial"
    temporary_path.mkdir(parents=True)
    try:
        yield temporary_path
    except ReplacementError as error:  # the work is complete, but a nested directory failed
        raise _preserve_new_results(temporary_path, error) from error
    except BaseException:
        shutil.rmtree(temporary_path, ignore_errors=True)
        raise
    with defer_signals():
        try:
            _install_results(temporary_path, directory, legacy_patterns, protected_paths)
        except OSError as error:
            raise _preserve_new_results(temporary_path, error) from error
        shutil.rmtree(temporary_path, ignore_errors=True)


def _is_metadata_file(path: Path) -> bool:
    return any(path.match(pattern, case_sensitive=False) for pattern in _METADATA_PATTERNS)


def _install_results(
    temporary_path: Path,
    directory: Path,
    legacy_patterns: Sequence[str],
    protected_paths: Iterable[PathLike],
) -> None:
    files = sorted(file for file in temporary_path.rglob("*") if file.is_file())
    digests = {file.relative_to(temporary_path).as_posix(): _compute_digest(file) for file in files}
    (temporary_path / _MANIFEST_NAME).write_text(json.dumps(digests, indent=0), encoding="utf-8")
    moves = {temporary_path / name: directory / name for name in (*digests, _MANIFEST_NAME)}
    retained = {Path(file).resolve() for file in (*protected_paths, *moves.values())}
    stale = {
        file
        for file in _list_previous_results(directory, legacy_patterns)
        if file.resolve() not in retained
    }
    replace_files(moves, stale, directory / f"old-results-{uuid.uuid4().hex[:8]}")


def _preserve_new_results(temporary_path: Path, error: OSError) -> ReplacementError:
    """Move `temporary_path` to a name that no later run deletes; return the error to raise."""
    destination = temporary_path.with_name(f"new-results-{uuid.uuid4().hex[:8]}")
    shutil.move(temporary_path, destination)
    return ReplacementError(
        f"{error}\nThe results in {temporary_path.parent} could not be replaced; a file may be "
        f"open in another program. The new results are in {destination}."
    )


def _list_previous_results(directory: Path, legacy_patterns: Sequence[str]) -> list[Path]:
    """Return the unedited result files of an earlier run in `directory`."""
    if not (directory / _MANIFEST_NAME).exists():
        matches = [
            [file for file in directory.glob(pattern) if file.is_file()]
            for pattern in legacy_patterns
        ]
        return [file for files in matches for file in files] if matches and matches[0] else []
    try:
        digests = {
            directory / name: digest
            for name, digest in json.loads((directory / _MANIFEST_NAME).read_bytes()).items()
        }
    except (ValueError, AttributeError) as error:
        raise InputError(
            f"{directory / _MANIFEST_NAME} is damaged. Delete it, and run again."
        ) from error
    local_files = [file for file in digests if file.resolve().is_relative_to(directory.resolve())]
    return [
        file for file in local_files if file.is_file() and _compute_digest(file) == digests[file]
    ]


def _compute_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remove_temporary_files(path: Path) -> None:
    """Remove the temporary files of processes that were killed while they wrote `path`."""
    for temporary_path in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        temporary_path.unlink(missing_ok=True)


def save_dataset(data: xr.Dataset, path: PathLike, kind: str, *, overwrite: bool = False) -> None:
    """Write `data` to `path` as a file of `kind`. Its attrs must be JSON-serializable."""
    from xarray.backends import H5NetCDFStore

    stored = data.copy()
    stored.attrs = {
        "kind": kind,
        "format_version": FORMAT_VERSION,
        "settings": json.dumps(data.attrs),
    }
    compression = {"zlib": True, "shuffle": True}
    encoding = {
        name: compression
        for name, array in data.items()
        if array.size > _MAX_UNCOMPRESSED_SIZE and array.dtype.kind in "iufb"
    }
    # HDF5 crashes when a write fails, so it writes to memory. `to_netcdf` would ask a dask
    # scheduler, if there is one, for a lock on that memory, and fail.
    content = io.BytesIO()
    with (
        write_file_atomically(path, overwrite=overwrite) as temporary_path,
        temporary_path.open("wb") as file,
    ):
        with defer_signals(), H5NetCDFStore.open(content, "w", lock=False) as store:
            stored.dump_to_store(store, encoding=encoding)
        file.writelines([content.getbuffer(), make_checksum_trailer(content.getbuffer())])


def load_dataset(path: PathLike, kind: str) -> xr.Dataset:
    """Read the dataset that `save_dataset` wrote to `path` as `kind`."""
    return load_dataset_and_kind(path, [kind], kind)[1]


def load_dataset_and_kind(
    path: PathLike, kinds: Sequence[str], description: str
) -> tuple[str, xr.Dataset]:
    """Return the kind and the dataset of the file at `path`, which must be one of `kinds`.

    `description` names the expected type of file in error messages.
    """
    import h5py
    import xarray as xr

    file = Path(path).expanduser()
    content, has_checksum = read_verified(file, description)
    with _translate_read_errors(file), h5py.File(io.BytesIO(content)) as stored:
        header = dict(stored.attrs)
        kind = str(header.get("kind", "data of another program"))
        version = int(header["format_version"].item()) if "format_version" in header else 0
    if version > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer glassexplore. Upgrade to open it.")
    if kind not in kinds or not version:
        raise InputError(f"{path} is not a glassexplore {description} file: it holds {kind}.")
    if version > 1 and not has_checksum:
        raise make_damage_error(
            file, "its checksum is missing, as after a change by another program"
        )
    with _translate_read_errors(file):
        data = xr.load_dataset(io.BytesIO(content), engine="h5netcdf")
        data.attrs = json.loads(data.attrs["settings"])
    return kind, data


@contextmanager
def _translate_read_errors(path: Path) -> Iterator[None]:
    """Report any error of HDF5, xarray or json as damage, for files without a checksum."""
    with defer_signals():  # otherwise xarray may never release a lock
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:
            raise make_damage_error(path, f"it cannot be read ({error})") from error
