"""The rate-limited queue for redrawing live plots.

Plots are drawn on the event loop that serves all sessions, at up to 0.2 s each. They are drawn one
at a time and get only a fraction of its time, so that playback and widgets stay responsive.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

_MAX_TIME_FRACTION = 0.3
_BURST_SECONDS = 0.6  # drawing time that is not throttled after an idle period
_MAX_IDLE_LATENCY_SECONDS = 0.04
_IDLE_TIMEOUT_SECONDS = 3.0
_PROBE_INTERVAL_SECONDS = 0.005


class DrawQueue:
    def __init__(self) -> None:
        self._callbacks: deque[Callable[[], Awaitable[Any]]] = deque()
        self._task: asyncio.Task | None = None
        self._next_draw_at = 0.0

    def add(self, draw: Callable[[], Awaitable[Any]]) -> None:
        """Queue the coroutine function `draw`. Must be called on the event loop."""
        self._callbacks.append(draw)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._process_queue())

    async def _process_queue(self) -> None:
        while self._callbacks:
            await _wait_for_idle_loop()
            start = time.monotonic()
            await self._callbacks.popleft()()
            now = time.monotonic()
            earliest = start - _BURST_SECONDS / _MAX_TIME_FRACTION
            self._next_draw_at = (
                max(self._next_draw_at, earliest) + (now - start) / _MAX_TIME_FRACTION
            )
            await asyncio.sleep(max(0.0, self._next_draw_at - now))


async def _wait_for_idle_loop() -> None:
    """Wait until the latency of the event loop is low, or for `_IDLE_TIMEOUT_SECONDS`."""
    deadline = time.monotonic() + _IDLE_TIMEOUT_SECONDS
    while (start := time.monotonic()) < deadline:
        await asyncio.sleep(_PROBE_INTERVAL_SECONDS)
        if time.monotonic() - start < _MAX_IDLE_LATENCY_SECONDS:
            return


DRAW_QUEUE = DrawQueue()
