"""Starts the app on loopback and finds a browser, for benchmarks and tests."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

LAPTOP = {"width": 1366, "height": 768}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
TABLET = PHONE | {"viewport": {"width": 768, "height": 1024}}
CANVAS_SELECTOR = "canvas[data-frame-count]"  # the attribute appears with the first played frame
_STARTUP_TIMEOUT_SECONDS = 120


@contextmanager
def run_server_process(
    command: list[str], ready_pattern: str, **options: Any
) -> Iterator[tuple[str, int]]:
    """Run `command` during the block. Yield the match of `ready_pattern` in its output, and its
    PID.
    """
    with tempfile.TemporaryDirectory() as directory:
        log = Path(directory, "log")
        with log.open("w") as output:
            process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, **options)
        try:
            deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
            while not (match := re.search(ready_pattern, log.read_text())):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command} exited or timed out before {ready_pattern!r}.")
                time.sleep(0.1)
            yield match.group(), process.pid
        finally:
            process.terminate()
            process.wait()
            if "Traceback" in log.read_text():
                print(log.read_text(), file=sys.stderr)


def run_app(**options: Any) -> Any:
    command = [sys.executable, "-m", "glassexplore", "--port", "0", "--no-browser"]
    return run_server_process(command, r"http://localhost:\d+/", **options)


def find_chromium() -> str | None:
    names = ["chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)
