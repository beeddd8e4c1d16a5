"""Immediate exit on Ctrl+C, for work that can resume after being killed."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from glassexplore.cli.progress import show_progress_bar
from glassexplore.support.errors import Cancelled
from glassexplore.support.progress import Progress

_POLL_SECONDS = 0.1  # on Windows, Ctrl+C does not interrupt a wait without a timeout
_GRACE_SECONDS = 1.0
_INTERRUPTED_EXIT_CODE = 130


def run_interruptibly[Result](function: Callable[[Progress], Result]) -> Result:
    """Call `function` with a progress bar. On Ctrl+C, cancel it and exit the process.

    Compiling a kernel or writing a large file cannot be cancelled, so `function` runs in a
    thread, which is abandoned after `_GRACE_SECONDS`.
    """
    interrupted = threading.Event()
    with show_progress_bar() as update_bar:

        def report_progress(fraction: float, task: str) -> None:
            if interrupted.is_set():
                raise Cancelled("Interrupted by Ctrl+C.")
            update_bar(fraction, task)

        executor = ThreadPoolExecutor(1)
        future = executor.submit(function, report_progress)
        executor.shutdown(wait=False)
        try:
            while not future.done():
                wait([future], _POLL_SECONDS)
            return future.result()
        except KeyboardInterrupt:
            interrupted.set()
            with suppress(KeyboardInterrupt):
                wait([future], _GRACE_SECONDS)
    print("Interrupted. Run the same command to resume.", file=sys.stderr, flush=True)
    sys.stdout.flush()
    os._exit(_INTERRUPTED_EXIT_CODE)  # `sys.exit` would join the threads
