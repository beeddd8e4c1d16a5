"""The own-data page's input: an upload or the example. A new request cancels the last."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from glassexplore.figures.expression import PROGRESS, Call
from glassexplore.studies.own_example import EXAMPLE_NAME, write_example
from glassexplore.ui.components.transfer import ScratchDirectory, Upload
from glassexplore.ui.jobs.client import JobCallbacks, SessionJobClient
from glassexplore.ui.pages.own_data.settings import FILE_DEFAULTS
from glassexplore.ui.pages.own_data.sources import ExamplePaths


class FileInput:
    """Owns the input files on disk, and reports changes through the callback `update`.

    `update` takes the page's parameters as keywords: `source`, `pending_status` and read options.
    """

    def __init__(self, job_client: SessionJobClient, update: Callable[..., Any]) -> None:
        self._job_client, self._update = job_client, update
        self._scratch: ScratchDirectory | None = None
        self._paths: list[Path] | None = None
        self.upload = Upload(
            self._on_upload_start,
            self._accept_files,
            self._on_failure,
            sizing_mode="stretch_width",
            margin=0,
        )

    def load_example(self) -> None:
        def on_written(read_options: dict[str, Any]) -> None:
            text_fields = {
                name: " ".join(map(str, read_options[name])) for name in ("walls", "obstacle")
            }
            self._accept_files(scratch, paths, **(FILE_DEFAULTS | read_options | text_fields))

        def report_progress(fraction: float, task: str) -> None:
            self.upload.status = f"Simulating the example: {fraction:.0%}"

        self.discard_unless(None)
        self._update(source=None, pending_status="Simulating the example")
        scratch = ScratchDirectory()
        paths = ExamplePaths([scratch.path / EXAMPLE_NAME])
        write_call = Call(write_example, paths[0], progress=PROGRESS)
        self._job_client.request(
            self, write_call, JobCallbacks(on_written, self._on_failure, report_progress)
        )

    def discard_unless(self, source: Any) -> None:
        """Cancel any pending input and delete the stored files, unless they are `source`."""
        if source is None or source is not self._paths:
            self.upload.discard()
            self._delete_files()

    def _delete_files(self) -> None:
        self._job_client.cancel(self)
        if self._scratch:
            self._scratch.remove()
        self._scratch = self._paths = None

    def _on_upload_start(self, name: str) -> None:
        self._update(source=None, pending_status=f"Uploading {name}")
        self._delete_files()

    def _accept_files(self, scratch: ScratchDirectory, paths: list[Path], **settings: Any) -> None:
        self._scratch, self._paths, self.upload.status = scratch, paths, ""
        self._update(source=paths, pending_status="", **settings)

    def _on_failure(self, reason: str) -> None:
        self.upload.status = reason
        self._update(pending_status="")
