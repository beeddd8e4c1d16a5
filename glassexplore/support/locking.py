"""An exclusive lock on a campaign's output directory."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from glassexplore.support.errors import InputError


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create `directory` and lock it. The operating system releases a killed process's lock."""
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / ".glassexplore.lock"
    lock = FileLock(path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another campaign is running in {directory}. Wait for it, or use another directory."
        ) from None
    try:
        yield
    finally:
        # filelock rejects an unlinked file, so this is free of races. On Windows an open file
        # cannot be unlinked, and `release` deletes it.
        with suppress(OSError):
            path.unlink()
        lock.release()
