"""A progress bar with a time estimate."""

from collections.abc import Iterator
from contextlib import contextmanager

from glassexplore.support.progress import Progress

_SPEED_WINDOW_SECONDS = 600


@contextmanager
def show_progress_bar() -> Iterator[Progress]:
    """Show a progress bar on stderr, and yield the callback that updates it."""
    import rich.progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        *rich.progress.Progress.get_default_columns()[1:],
    )
    with rich.progress.Progress(
        *columns, console=console, speed_estimate_period=_SPEED_WINDOW_SECONDS
    ) as bar:
        task_id = bar.add_task("Starting", total=1)

        def report_progress(fraction: float, task: str) -> None:
            if not console.is_terminal and task != bar.tasks[0].description:
                # A log file cannot show the bar, so it gets a line per task.
                console.print(f"{fraction:4.0%} {task}", markup=False)
            bar.update(task_id, completed=fraction, description=task)

        yield report_progress
