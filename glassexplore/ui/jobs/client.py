"""A page's client of the pool, which delivers job results on the page's thread."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import panel as pn

from glassexplore.figures.expression import Evaluator, Expression
from glassexplore.support.errors import GlassexploreError
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.ui.compat import get_server_loop, run_with_document_lock
from glassexplore.ui.jobs.draw_queue import DRAW_QUEUE
from glassexplore.ui.jobs.pool import POOL, Account, Pool, Priority, Subscription

logger = logging.getLogger("glassexplore")


@dataclass
class JobCallbacks:
    """The handlers of a job's events, which run on the page's thread, and the job's priority."""

    on_result: Callable[[Any], None]
    on_error: Callable[[str], None]
    on_progress: Progress = ignore_progress
    on_done: Callable[[], None] = lambda: None
    priority: Priority = Priority.BACKGROUND


class SessionJobClient:
    """Holds one request per slot, which is any hashable key.

    A new request cancels the previous one in its slot, whose results are then never delivered.
    """

    def __init__(self, pool: Pool = POOL) -> None:
        self.pool = pool
        self._account = Account()
        self._requests: dict[Hashable, tuple[Subscription, JobCallbacks]] = {}
        self._events: deque[tuple[Hashable, Subscription, str, Any]] = deque()
        self._pending_draws: dict[Hashable, Callable[[], None]] = {}
        self._has_events = threading.Event()
        self._closed = False
        document = pn.state.curdoc
        self._document: Any = document if document and document.session_context else None
        self._loop = _find_event_loop(self._document)
        # Panel drops changes made while the browser is loading the page, so defer delivery.
        self._delivery_enabled = not self._document or pn.state.loaded
        if not self._delivery_enabled:
            pn.state.onload(self.resume_delivery)

    def request(
        self,
        slot: Hashable,
        call: Expression,
        callbacks: JobCallbacks,
        *,
        shared: bool = False,
        heavy: bool = False,
    ) -> None:
        """Evaluate `call` on the pool, replacing the previous request in `slot`.

        Equal `shared` calls run once for all sessions and are cached, so they must be pure and
        their results must not be mutated. A `heavy` call needs much memory.
        """
        self.cancel(slot)
        if self._closed:
            return

        def enqueue_event(event_type: str, payload: Any) -> None:
            self._events.append((slot, subscription, event_type, payload))
            self._signal_event()

        def evaluate_call(progress: Progress) -> Any:
            evaluator = Evaluator(progress)
            return evaluator.iter_estimates(call) if call.is_progressive else evaluator(call)

        subscription = Subscription(self._account, enqueue_event, callbacks.priority)
        self._requests[slot] = subscription, callbacks
        self.pool.submit(subscription, evaluate_call, call if shared else None, heavy)

    def schedule_draw(self, slot: Hashable, draw: Callable[[], None]) -> None:
        """Add `draw` to the draw queue, replacing a pending draw in `slot`."""
        queued = slot in self._pending_draws
        self._pending_draws[slot] = draw
        if not queued:
            self._enqueue_draw(slot)

    def cancel(self, slot: Hashable) -> None:
        self._pending_draws.pop(slot, None)
        if slot in self._requests:
            self.pool.cancel(self._requests.pop(slot)[0])

    def is_pending(self, slot: Hashable) -> bool:
        return slot in self._requests

    @property
    def active(self) -> bool:
        return self._account.active

    def set_active(self, active: bool) -> None:
        """Activate or deactivate the client. Jobs that have no active client are suspended."""
        self._account.active = active
        self.pool.dispatch()

    def suspend_delivery(self) -> None:
        """Buffer all events until `resume_delivery` is called."""
        self._delivery_enabled = False

    def resume_delivery(self) -> None:
        self._delivery_enabled = True
        self._schedule_delivery()
        for slot in list(self._pending_draws):
            self._enqueue_draw(slot)

    def close(self) -> None:
        self._closed = True
        for slot in [*self._requests, *self._pending_draws]:
            self.cancel(slot)
        self._events.clear()

    def wait(self, timeout: float) -> None:
        """Deliver events until no request is pending, or raise TimeoutError after `timeout` s."""
        deadline = time.monotonic() + timeout
        self.deliver_events()
        while self._requests or self._pending_draws:
            if self._pending_draws:
                self._run_draw(next(iter(self._pending_draws)))
            elif not self._has_events.wait(deadline - time.monotonic()):
                raise TimeoutError(f"The page is still computing after timeout={timeout:g} s.")
            self.deliver_events()

    def _signal_event(self) -> None:
        if not self._has_events.is_set():
            self._has_events.set()
            self._schedule_delivery()

    def _schedule_delivery(self) -> None:
        if self._can_deliver:
            asyncio.run_coroutine_threadsafe(self._run_in_session(self.deliver_events), self._loop)

    def _enqueue_draw(self, slot: Hashable) -> None:
        if self._can_deliver:
            draw = partial(self._run_in_session, partial(self._run_draw, slot))
            self._loop.call_soon_threadsafe(DRAW_QUEUE.add, draw)

    @property
    def _can_deliver(self) -> bool:
        return self._delivery_enabled and self._loop is not None and not self._loop.is_closed()

    async def _run_in_session(self, callback: Callable[[], None]) -> None:
        try:
            if self._document is None:
                callback()
            elif not self._closed:
                await run_with_document_lock(self._document, callback)
        except Exception:
            logger.exception("A page could not be updated")

    def _run_draw(self, slot: Hashable) -> None:
        if draw := self._pending_draws.pop(slot, None):
            draw()

    def deliver_events(self) -> None:
        """Call the callbacks for all buffered events."""
        self._has_events.clear()
        # Only the latest event of each type is delivered, to avoid drawing stale results.
        events = [self._events.popleft() for _ in range(len(self._events))]
        latest_events = {
            (subscription, event_type): (slot, payload)
            for slot, subscription, event_type, payload in events
        }
        for (subscription, event_type), (slot, payload) in latest_events.items():
            current, callbacks = self._requests.get(slot, (None, None))
            if current is not subscription or callbacks is None:
                continue
            try:
                if event_type == "progress":
                    callbacks.on_progress(*payload)
                elif event_type == "value":
                    callbacks.on_result(payload)
                else:
                    del self._requests[slot]
                    if payload is None:
                        callbacks.on_done()
                    else:
                        callbacks.on_error(format_error(payload))
            except Exception as error:
                self.cancel(slot)
                callbacks.on_error(format_error(error))


def _find_event_loop(document: Any) -> Any:
    """Return the server's or the notebook's loop, or None in a script, which must call `wait`."""
    if document:
        return get_server_loop(document)
    with suppress(RuntimeError):
        return asyncio.get_running_loop()


def format_error(error: Exception) -> str:
    """Return the message to show the user for `error`. Unexpected errors are also logged."""
    if isinstance(error, GlassexploreError):
        return str(error)
    logger.error("A job failed", exc_info=error)
    if isinstance(error, OSError) and error.strerror:
        return f"The server could not read or write a file: {error.strerror}."
    if isinstance(error, MemoryError):
        return "The server has too little memory for this."
    return "This could not be computed, through a fault of ours. The server's log has the details."
