"""The callback by which long computations report progress and are cancelled."""

from collections.abc import Callable

# Called with the completed fraction and a task label. Raising `Cancelled` in it stops the work.
Progress = Callable[[float, str], None]


def ignore_progress(fraction: float, task: str) -> None:
    """Report nothing."""


def scale_progress(progress: Progress, start: float, stop: float) -> Progress:
    """Return a callback that maps fractions 0 to 1 onto `start` to `stop` of `progress`."""
    return lambda fraction, task: progress(start + fraction * (stop - start), task)
