"""The worker pool that all sessions share, with a cooperative fair-share scheduler.

Each job has a thread, but only `worker_count` of them run at once. Whenever a job reports progress
or yields a result, it can be preempted by a job of the account with the least CPU time. So a long
job never blocks a short one. A job with no active subscriber is suspended.

CPU time is counted per priority, so that a session's training does not use up the share of its
playback.
"""

import inspect
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from numba.core import event

from glassexplore.support.errors import Cancelled
from glassexplore.support.progress import Progress
from glassexplore.ui.jobs.cache import CacheEntry, estimate_size, make_result_cache

_TIME_SLICE_SECONDS = 0.03
# A job that does not yield for this long (compiling, importing) no longer counts as running.
_UNRESPONSIVE_SECONDS = 0.6
_PROGRESS_INTERVAL_SECONDS = 0.4
# Limits the CPU time that an idle account saves up, so it cannot starve the others.
_MAX_CREDIT_SECONDS = 0.05


class Priority(IntEnum):
    """A job's priority. The value is its weight in the fair share of CPU time."""

    BACKGROUND = 1
    PREFETCH = 4  # playback will stall without the result
    BLOCKING = 24  # playback is stalled until the result arrives


@dataclass(eq=False)
class Account:
    """Scheduler account that records CPU seconds per priority, divided by its weight."""

    active: bool = True
    cpu_seconds: dict[Priority, float] = field(default_factory=lambda: defaultdict(float))


@dataclass(eq=False)
class Subscription:
    """A client's subscription to a job.

    `callback(event_type, payload)` is called on any thread: with ("progress", (fraction, task)),
    with ("value", result) one or more times, and finally with ("end", None or the exception).
    """

    account: Account
    callback: Callable[[str, Any], None]
    priority: Priority = Priority.BACKGROUND
    job: _Job | None = None

    @property
    def usage(self) -> float:
        """The weighted CPU seconds of the account at this priority."""
        return self.account.cpu_seconds[self.priority]


@dataclass(eq=False)
class _Job:
    function: Callable[[Progress], Any]
    key: Hashable | None
    heavy: bool
    subscriptions: list[Subscription] = field(default_factory=list)
    may_run: threading.Event = field(default_factory=threading.Event)
    # The last payload of each event type, replayed to late subscribers.
    last_events: dict[str, Any] = field(default_factory=dict)
    started: bool = False
    scheduled_at: float = 0.0
    cpu_seconds: float = 0.0  # wall time would include the load of other processes
    reported_at: float = 0.0

    @property
    def active_subscriptions(self) -> list[Subscription]:
        return [subscription for subscription in self.subscriptions if subscription.account.active]

    @property
    def sort_key(self) -> tuple[float, float]:
        """The job with the least key runs next: by subscriber's usage, then by its own."""
        least_usage = min(subscription.usage for subscription in self.active_subscriptions)
        return least_usage, self.cpu_seconds


class Pool:
    """Runs jobs fairly, identical jobs once, and at most `max_heavy` heavy jobs at a time."""

    def __init__(self, worker_count: int, cache_bytes: int = 300 << 20, max_heavy: int = 6) -> None:
        self.worker_count = worker_count
        self.max_heavy = max_heavy
        self.cache = make_result_cache(cache_bytes)
        self._lock = threading.RLock()
        self._jobs: list[_Job] = []
        self._virtual_time = 0.0  # the greatest usage at which a job was scheduled
        self._watchdog: threading.Timer | None = None

    def __len__(self) -> int:
        return len(self._jobs)

    def submit(
        self,
        subscription: Subscription,
        function: Callable[[Progress], Any],
        key: Hashable | None = None,
        heavy: bool = False,
    ) -> None:
        """Run `function(progress)`, which may be a generator of successively refined results.

        Requests with the same `key` share one run and its cached result. A `heavy` job needs much
        memory.
        """
        with self._lock:
            if key in self.cache:
                subscription.callback("value", self.cache[key].value)
                subscription.callback("end", None)
                return
            duplicates = (job for job in self._jobs if job.key == key and job.subscriptions)
            job = next(duplicates, None) if key is not None else None
            if job is None:
                job = _Job(function, key, heavy, reported_at=time.monotonic())
                self._jobs.append(job)
            for event_type, payload in job.last_events.items():
                subscription.callback(event_type, payload)
            subscription.job = job
            job.subscriptions.append(subscription)
            self.dispatch()

    def cancel(self, subscription: Subscription) -> None:
        """Remove `subscription`. A job without subscribers stops at its next progress report."""
        with self._lock:
            job, subscription.job = subscription.job, None
            if job is None:
                return
            job.subscriptions.remove(subscription)
            if not job.subscriptions:
                job.may_run.set()
                if not job.started:
                    self._jobs.remove(job)

    def broadcast_status(self, task: str) -> None:
        """Send `task` as a progress message to the subscribers of all jobs."""
        with self._lock:
            for job in self._jobs:
                self._publish(job, "progress", (0.0, task))

    def dispatch(self) -> None:
        """Schedule runnable jobs on the free workers. Call it after activating an account."""
        with self._lock:
            now = time.monotonic()
            running_count = sum(
                job.may_run.is_set() and now - job.scheduled_at < _UNRESPONSIVE_SECONDS
                for job in self._jobs
            )
            for _ in range(self.worker_count - running_count):
                if not (runnable := self._list_runnable_jobs()):
                    return
                job = min(runnable, key=lambda job: job.sort_key)
                self._virtual_time = max(self._virtual_time, job.sort_key[0])
                job.scheduled_at = now
                job.may_run.set()
                if not job.started:
                    job.started = True
                    threading.Thread(target=self._run_job, args=(job,), daemon=True).start()
            if self._watchdog is None and self._list_runnable_jobs():
                self._watchdog = threading.Timer(_UNRESPONSIVE_SECONDS, self._on_watchdog_timeout)
                self._watchdog.daemon = True
                self._watchdog.start()

    def _on_watchdog_timeout(self) -> None:
        with self._lock:
            self._watchdog = None
            self.dispatch()

    def _list_runnable_jobs(self) -> list[_Job]:
        active_jobs = [job for job in self._jobs if job.active_subscriptions]
        allow_heavy = sum(job.heavy and job.started for job in active_jobs) < self.max_heavy
        return [
            job
            for job in active_jobs
            if not job.may_run.is_set() and (allow_heavy or job.started or not job.heavy)
        ]

    def _run_job(self, job: _Job) -> None:
        def report_progress(fraction: float, task: str) -> None:
            if time.monotonic() - job.reported_at > _PROGRESS_INTERVAL_SECONDS:
                job.reported_at = time.monotonic()
                self._publish(job, "progress", (fraction, task))
            self._yield_time_slice(job)

        failure: Exception | None = None
        try:
            result = job.function(report_progress)
            if inspect.isgenerator(result):
                for value in result:
                    self._publish(job, "value", value)
                    self._yield_time_slice(job)
            else:
                self._publish(job, "value", result)
            size = 0 if job.key is None else estimate_size((job.key, job.last_events))
        except Cancelled as error:
            failure = error.with_traceback(None)  # a traceback cycle would retain the job's memory
        except Exception as error:
            failure = error
        with self._lock:
            if failure is None and job.key is not None and "value" in job.last_events:
                self._cache_result(job.key, CacheEntry(job.last_events["value"], size))
            self._charge_cpu_time(job)
            self._jobs.remove(job)
            for subscription in job.subscriptions:
                subscription.job = None
                subscription.callback("end", failure)
            self.dispatch()

    def _cache_result(self, key: Hashable, entry: CacheEntry) -> None:
        if entry.size_bytes <= self.cache.maxsize:
            self.cache.setdefault(key, entry)

    def _yield_time_slice(self, job: _Job) -> None:
        with self._lock:
            if job.subscriptions and time.monotonic() - job.scheduled_at > _TIME_SLICE_SECONDS:
                self._charge_cpu_time(job)
                job.may_run.clear()
                self.dispatch()
        job.may_run.wait()
        if not job.subscriptions:
            raise Cancelled("The job has no subscribers left.")

    def _charge_cpu_time(self, job: _Job) -> None:
        """Split the new CPU time of `job` among its subscribers. Call it on the job's thread."""
        elapsed = time.thread_time() - job.cpu_seconds
        subscriptions = job.active_subscriptions
        job.cpu_seconds += elapsed
        for subscription in subscriptions:
            usage = max(subscription.usage, self._virtual_time - _MAX_CREDIT_SECONDS)
            charge = elapsed / len(subscriptions) / subscription.priority
            subscription.account.cpu_seconds[subscription.priority] = usage + charge

    def _publish(self, job: _Job, event_type: str, payload: Any) -> None:
        with self._lock:
            job.last_events[event_type] = payload
            for subscription in job.subscriptions:
                subscription.callback(event_type, payload)


class _CompileListener(event.Listener):
    """Reports compilation to users. numba emits no event for a kernel loaded from its cache."""

    def on_start(self, compile_event: event.Event) -> None:
        POOL.broadcast_status("Compiling for this computer. Only the first start needs this.")

    def on_end(self, compile_event: event.Event) -> None:
        pass


# One core is reserved for the event loop, unless there are only two.
POOL = Pool(worker_count=max(2, (os.process_cpu_count() or 1) - 1))
event.register("numba:compile", _CompileListener())
