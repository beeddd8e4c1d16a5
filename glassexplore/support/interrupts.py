"""Deferral of signal handlers, such as Ctrl+C's, to a point where an exception is safe."""

import _signal as signal  # `signal` without its enums, which would cost each kernel call 10 µs
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

# Signals whose handlers commonly raise: Ctrl+C, job termination and a timeout (not on Windows).
_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGALRM") if hasattr(signal, name)
]


class _DeferralState(threading.local):
    is_active = False

    def __init__(self) -> None:
        self.pending_handlers: list[Callable[[], Any]] = []


_state = _DeferralState()


@contextmanager
def defer_signals() -> Iterator[None]:
    """Run the block to completion, and then the handlers of any signals received during it."""
    if _state.is_active or threading.current_thread() is not threading.main_thread():
        yield  # Python runs handlers in its main thread alone
        return
    handlers = {
        number: handler for number in _SIGNALS if callable(handler := signal.getsignal(number))
    }

    def queue_handler(number: Any, frame: Any) -> None:
        _state.pending_handlers.append(partial(handlers[number], number, frame))
        if not _state.is_active:
            deliver_interrupts()

    try:
        _state.is_active = True
        for number in handlers:
            signal.signal(number, queue_handler)
        yield
    finally:
        try:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        finally:
            _state.is_active = False
            deliver_interrupts()


def deliver_interrupts() -> None:
    """Run the deferred handlers now. Call it at a safe point of a `defer_signals` block."""
    pending_handlers, _state.pending_handlers = _state.pending_handlers, []
    for handler in pending_handlers:
        handler()
