"""Execution of many glass or foam runs on any executor, with checkpoints.

Workers compute segments of a run and return them; only the caller writes files. Workers therefore
need no shared disk, and the failure of one loses one segment.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, ClassVar, Protocol

import xarray as xr

from glassexplore.settings.campaign import CampaignSettings
from glassexplore.settings.protocol import normalize_protocol, parse_protocol
from glassexplore.studies.age.runs import AgeingPlan
from glassexplore.studies.execution.checkpoint import Checkpoint
from glassexplore.support.errors import Cancelled, InputError
from glassexplore.support.locking import lock_directory
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.storage import (
    PathLike,
    load_dataset,
    remove_temporary_files,
    save_dataset,
)

_POLL_SECONDS = 0.25  # between checks for cancellation and for new workers
_MISSING_FIELD_DEFAULTS = {"protocol": "", "integrator_version": 1}  # for files of earlier releases


class Plan(Protocol):
    """A frozen dataclass of the parameters of one run.

    `name` is the stem of its file, and `work` its relative cost, which weights its progress.
    """

    KIND: ClassVar[str]  # the `kind` of its stored dataset
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def name(self) -> str: ...

    @property
    def work(self) -> float: ...

    def advance(
        self, record: xr.Dataset | None, seconds: float, progress: Progress = ignore_progress
    ) -> xr.Dataset:
        """Start the run, or resume it from `record`, for about `seconds`.

        attrs["done"] of the returned record is 1 at the end. `record` must not be modified, and
        `progress` must be called often, as it raises `Cancelled` when the campaign stops.
        """


def plan_runs(grids: Iterable[CampaignSettings]) -> list[AgeingPlan]:
    """Return the runs of all `grids`, by run index, so that a partial campaign is balanced."""
    plans = [
        AgeingPlan(
            grid.n,
            float(temperature),
            float(grid.active_force),
            run,
            grid.frames_per_class,
            grid.decades,
            grid.integrator,
            grid.seed,
            normalize_protocol(grid.protocol),
        )
        for grid in grids
        for temperature in grid.temperatures
        for run in range(grid.runs)
    ]
    for plan in plans:
        _ = plan.settings  # validates the temperature before any run starts
        if late_changes := [c for c in parse_protocol(plan.protocol) if c.start >= plan.end]:
            raise InputError(
                f"protocol change “{late_changes[0]}” must start before the end of the run, which "
                f"is {plan.end:,} for decades={plan.decades}."
            )
    return sorted(dict.fromkeys(plans), key=lambda plan: (plan.n, plan.run))


def run_campaign(
    plans: Sequence[Plan],
    folder: PathLike,
    executor: Executor | None = None,
    workers: int | Callable[[], int] | None = None,
    progress: Progress = ignore_progress,
    checkpoint_seconds: float = 5.0,
) -> list[Path]:
    """Complete `plans` in `folder`, `workers` at a time (default: one per core); return the files.

    Finished runs are skipped and interrupted ones resume from their checkpoints. For an `executor`
    whose size changes, `workers` can be a function that returns the current size.
    Raises InputError if another campaign is running in `folder`.
    """
    runs = [_Run(plan, Path(folder)) for plan in plans]
    cpu_count = os.process_cpu_count() or 1
    count_workers = workers if callable(workers) else lambda: workers or cpu_count
    with ExitStack() as stack:
        # A complete campaign writes nothing, so its directory may be read-only.
        if not all(run.path.exists() and not run.checkpoint.path.exists() for run in runs):
            stack.enter_context(lock_directory(Path(folder)))
            for run in runs:
                run.discard_temporary_files()
        _restore_runs(runs)
        executor = executor or stack.enter_context(ThreadPoolExecutor(count_workers()))
        _execute_runs(runs, executor, count_workers, progress, checkpoint_seconds)
    return [run.path for run in runs]


class _Run:
    """A plan, its result file, its checkpoint and the completed fraction that they store."""

    def __init__(self, plan: Plan, directory: Path) -> None:
        self.plan, self.path = plan, directory / f"{plan.name}.nc"
        self.checkpoint = Checkpoint(self.path, plan.KIND)
        self.fraction_done = 0.0

    def discard_temporary_files(self) -> None:
        remove_temporary_files(self.path)
        remove_temporary_files(self.checkpoint.path)
        if self.path.exists():
            self.checkpoint.delete()

    def save_record(self, record: xr.Dataset) -> None:
        if record.attrs["done"] == 1:
            save_dataset(record, self.path, self.plan.KIND)
            self.checkpoint.delete()
        else:
            self.checkpoint.save(record)
        self.fraction_done = record.attrs["done"]


class _Cancellation:
    """A `Progress` for workers that raises `Cancelled` once `event` is set."""

    def __init__(self) -> None:
        self.event = threading.Event()

    def __call__(self, fraction: float, task: str) -> None:
        if self.event.is_set():
            raise Cancelled("The campaign was cancelled.")

    def __reduce__(self) -> tuple[type, tuple]:
        """A worker in another process gets an unset copy, and finishes its segment."""
        return _Cancellation, ()


def _restore_runs(runs: Sequence[_Run]) -> None:
    """Check each stored file against its plan, and adopt its progress and integrator version."""
    versions = {}
    for run in runs:
        path = run.path if run.path.exists() else run.checkpoint.path
        if not path.exists():
            continue
        attributes = load_dataset(path, run.plan.KIND).attrs
        stored = _MISSING_FIELD_DEFAULTS | attributes["plan"]
        versions[run] = stored["integrator_version"]
        if differences := [
            f"{name} = {stored[name]} (requested: {value})"
            for name, value in asdict(run.plan).items()
            if name != "integrator_version" and stored[name] != value
        ]:
            raise InputError(
                f"{path} was simulated with {', '.join(differences)}. Choose another directory."
            )
        run.fraction_done = attributes["done"]
    if versions:
        oldest_version = min(versions.values())  # runs not yet started match the stored ones
        for run in runs:
            if hasattr(run.plan, "integrator_version"):
                run.plan = replace(run.plan, integrator_version=versions.get(run, oldest_version))


def _execute_runs(
    runs: Sequence[_Run],
    executor: Executor,
    count_workers: Callable[[], int],
    progress: Progress,
    checkpoint_seconds: float,
) -> None:
    total_work = sum(run.plan.work for run in runs)
    pending = deque(run for run in runs if run.fraction_done < 1)
    running: dict[Future[xr.Dataset], _Run] = {}
    cancellation = _Cancellation()

    def report_progress() -> None:
        finished_count = sum(run.fraction_done == 1 for run in runs)
        fraction = sum(run.fraction_done * run.plan.work for run in runs) / total_work
        progress(fraction, f"{finished_count} of {len(runs)} runs finished")

    def submit_segment(run: _Run, record: xr.Dataset | None) -> None:
        running[executor.submit(run.plan.advance, record, checkpoint_seconds, cancellation)] = run

    try:
        while pending or running:
            report_progress()
            worker_count = count_workers()
            while pending and len(running) < worker_count:
                run = pending.popleft()
                submit_segment(run, run.checkpoint.load())
            if not running:  # a cluster without workers
                time.sleep(_POLL_SECONDS)
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                run, record = running.pop(future), future.result()
                if record.attrs["done"] < 1 and len(running) < worker_count:
                    submit_segment(run, record)  # the worker continues during the write
                elif record.attrs["done"] < 1:
                    pending.appendleft(run)
                run.save_record(record)
    finally:
        cancellation.event.set()
        for future in running:
            future.cancel()
    report_progress()
