"""File uploads and downloads. Users never supply a path: all files are in temporary directories."""

import base64
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn
import param
from panel.custom import JSComponent

from glassexplore.figures.expression import PROGRESS, Call
from glassexplore.settings.own_data import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress
from glassexplore.ui.components.assets import read_assets
from glassexplore.ui.jobs.client import JobCallbacks, SessionJobClient

Writer = Callable[[Any, Path, Progress], Any]

_CHUNK_BYTES = 1 << 20
_MAX_FILENAME_LENGTH = 60
_STYLE = read_assets("transfer.css")


class ScratchDirectory:
    """A temporary directory that is deleted when this object is garbage collected."""

    def __init__(self) -> None:
        self._directory = tempfile.TemporaryDirectory(
            prefix="glassexplore-", ignore_cleanup_errors=True
        )
        self.path = Path(self._directory.name)

    def remove(self) -> None:
        self._directory.cleanup()


class Upload(JSComponent):
    """A drop zone that streams files to disk. The upload pauses while it is not displayed.

    It calls `on_start(name)`, and then either `on_complete(scratch, paths)` or `on_error(message)`.
    """

    hint = param.String(
        f"LAMMPS, GSD, XYZ, CSV, Excel, HDF5, MATLAB, parquet; up to {MAX_UPLOAD_BYTES / 1e9:g} GB"
    )
    current = param.String(doc="The name of the file that is open.")
    status = param.String()
    batch = param.String(doc="The browser's identifier of the upload in progress.")

    _esm = read_assets("upload.js")
    _stylesheets = [_STYLE]  # noqa: RUF012

    def __init__(
        self,
        on_start: Callable[[str], Any],
        on_complete: Callable[[ScratchDirectory, list[Path]], Any],
        on_error: Callable[[str], Any],
        **params: Any,
    ) -> None:
        super().__init__(**params)
        self._on_upload_start = on_start
        self._on_upload_complete = on_complete
        self._on_upload_error = on_error
        self._scratch: ScratchDirectory | None = None
        self._files: list[tuple[Path, int]] = []
        self._requested_chunk: dict[str, int] = {}
        self._received_bytes = 0

    def discard(self) -> None:
        """Cancel an unfinished upload, and delete its files."""
        if self._scratch:
            self._scratch.remove()
        self._scratch = None
        self.param.update(batch="", status="")

    def _handle_msg(self, message: Any) -> None:
        # Panel drops changes that are made while the page is loading.
        pn.state.onload(partial(self._process_message, message))

    def _process_message(self, message: Any) -> None:
        try:
            if "files" in message:
                self._start_batch(str(message["batch"]), message["files"])
            elif self._scratch and message["batch"] == self.batch:
                if "data" not in message:  # the component is displayed again, so resume
                    self._request_next_chunk(self._requested_chunk["file"])
                elif message["chunk"] == self._requested_chunk:
                    self._append_chunk(base64.b64decode(message["data"]))
        except (InputError, OSError) as error:
            self.discard()
            self._on_upload_error(f"Not uploaded. {getattr(error, 'strerror', None) or error}")

    def _start_batch(self, batch: str, files: list[tuple[str, int]]) -> None:
        self.discard()
        total_bytes = sum(abs(size) for _, size in files)
        if total_bytes > MAX_UPLOAD_BYTES or not 0 < len(files) <= MAX_UPLOAD_FILES:
            raise InputError(
                f"The limit is {MAX_UPLOAD_BYTES / 1e9:g} GB in {MAX_UPLOAD_FILES:,} files; "
                f"this is {total_bytes / 1e9:.3g} GB in {len(files):,}. "
                "'glassexplore analyze' takes any size."
            )
        if 2 * total_bytes > shutil.disk_usage(tempfile.gettempdir()).free:
            raise InputError("The server is short of disk space.")
        self._scratch, self.batch = ScratchDirectory(), batch
        self._files, self._received_bytes = [], 0
        for index, (name, size) in enumerate(files):
            # One directory per file, since files may have the same name.
            path = self._scratch.path / str(index) / _sanitize_filename(name)
            path.parent.mkdir()
            path.touch()
            self._files.append((path, abs(size)))
        self._on_upload_start(self._files[0][0].name)
        self._request_next_chunk(0)

    def _append_chunk(self, chunk: bytes) -> None:
        path, size = self._files[self._requested_chunk["file"]]
        if not 0 < len(chunk) <= size - self._requested_chunk["start"]:
            raise InputError(f"{path.name} could not be read, or changed while it was sent.")
        with path.open("ab") as stream:
            stream.write(chunk)
        self._received_bytes += len(chunk)
        self._request_next_chunk(self._requested_chunk["file"])

    def _request_next_chunk(self, first_index: int) -> None:
        """Request the next missing chunk from file `first_index` on, or complete the upload."""
        for index in range(first_index, len(self._files)):
            path, size = self._files[index]
            if (start := path.stat().st_size) < size:
                fraction = self._received_bytes / sum(size for _, size in self._files)
                self.status = f"Uploading {path.name}: {fraction:.0%}"
                self._requested_chunk = {
                    "file": index,
                    "start": start,
                    "stop": start + _CHUNK_BYTES,
                }
                return self._send_msg({"batch": self.batch, "chunk": self._requested_chunk})
        scratch, self._scratch = self._scratch, None
        self.discard()
        if scratch:
            self._on_upload_complete(scratch, [path for path, _ in self._files])


class Downloads(JSComponent):
    """Download buttons. `files` maps each button's label to a filename and a writer.

    The writer runs on the pool as `write(result(), path, progress)`, unless `result()` is None.
    """

    labels = param.List(item_type=str)
    status = param.String()

    _esm = read_assets("save.js", "downloads.js")
    _stylesheets = [_STYLE]  # noqa: RUF012

    def __init__(
        self,
        job_client: SessionJobClient,
        files: Mapping[str, tuple[str, Writer]],
        result: Callable[[], Any],
    ) -> None:
        super().__init__(labels=list(files), sizing_mode="stretch_width", margin=(6, 12))
        self._job_client, self._files, self._get_result = job_client, files, result

    def _handle_msg(self, label: Any) -> None:
        def set_status(text: str) -> None:
            self.status = text

        if label not in self.labels:
            return
        if (result := self._get_result()) is None:
            return set_status("There is no result to download yet.")
        name, write = self._files[label]
        callbacks = JobCallbacks(
            lambda data: self._send_msg({"name": name, "data": data}),
            set_status,
            lambda fraction, task: set_status(f"{task}: {fraction:.0%}"),
            lambda: set_status(""),
        )
        self._job_client.request(self, Call(_render_file, name, write, result, PROGRESS), callbacks)


def _render_file(name: str, write: Writer, result: Any, progress: Progress) -> bytes:
    with tempfile.TemporaryDirectory(prefix="glassexplore-") as directory:
        write(result, Path(directory) / name, progress)
        return (Path(directory) / name).read_bytes()


def _sanitize_filename(name: str) -> str:
    return re.sub(r"[^\w.,+=() -]", "_", name)[-_MAX_FILENAME_LENGTH:].strip(". ") or "upload"
