"""The web server."""

import ctypes
import errno
import gc
import logging
import socket
import sys
import warnings
import webbrowser
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import psutil
from bokeh.settings import settings
from panel.io.server import get_server
from threadpoolctl import threadpool_limits
from tornado.ioloop import PeriodicCallback
from tornado.websocket import WebSocketClosedError

from glassexplore.learn.shipped import plasticity_model
from glassexplore.support.errors import InputError
from glassexplore.support.storage import get_resource_path
from glassexplore.ui.compat import set_gc_debounce
from glassexplore.ui.pages.foam.page import FoamPage

_LOOPBACK_HOSTS = ["localhost", "127.0.0.1"]
_RECONNECT_TIMEOUT_MILLISECONDS = 10_000
_EXPIRY_INTERVAL_MILLISECONDS = 1000
_M_ARENA_MAX = -8  # in glibc's malloc.h


def list_network_addresses() -> list[str]:
    """Return this computer's IPv4 addresses on connected networks, excluding loopback."""
    connected = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return [
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in connected and entry.family == socket.AF_INET
        if not entry.address.startswith("127.")
    ]


def make_network_options(port: int, share: bool) -> dict[str, Any]:
    """Return the server's bind address, port and allowed WebSocket origins."""
    hosts = list(_LOOPBACK_HOSTS)
    if share:
        name = socket.gethostname().lower()
        hosts += [*list_network_addresses(), name, f"{name}.local"]
    return {
        "address": "0.0.0.0" if share else "127.0.0.1",
        "port": port,
        "websocket_origin": [f"{host}:{port}" for host in hosts],
    }


def format_startup_message(port: int, share: bool) -> str:
    lines = [f"glassexplore is running at http://localhost:{port}/ (Ctrl+C stops it)."]
    if share:
        lines += [f"On your network: http://{host}:{port}/" for host in list_network_addresses()]
        lines += ["Anyone on it can use the app." if lines[1:] else "No network is connected."]
    return "\n".join(lines)


def _suppress_disconnect_logs(loop: Any) -> None:
    """Silence the log messages about closed tabs and about models that a browser sends twice."""

    def handle_exception(loop: Any, context: dict[str, Any]) -> None:
        if not isinstance(context.get("exception"), WebSocketClosedError):
            loop.default_exception_handler(context)

    loop.set_exception_handler(handle_exception)
    warnings.filterwarnings("ignore", "reference already known")
    for name in ("bokeh.server.views.ws", "panel.io.document"):
        logging.getLogger(name).setLevel(logging.ERROR)


def expire_abandoned_sessions(sessions: Iterable[Any], connected_sessions: WeakSet[Any]) -> None:
    """Expire the `sessions` whose browser has disconnected and not reconnected in time.

    Bokeh applies the same long timeout to those as to sessions that are still loading.
    `connected_sessions` records, between calls, which sessions have ever had a connection.
    """
    for session in sessions:
        disconnected_milliseconds = session.milliseconds_since_last_unsubscribe
        if session.connection_count:
            connected_sessions.add(session)
        elif (
            session in connected_sessions
            and disconnected_milliseconds > _RECONNECT_TIMEOUT_MILLISECONDS
        ):
            session.request_expiration()


def _configure_for_many_sessions() -> None:
    threadpool_limits(1)  # the pool already fills the cores
    sys.setswitchinterval(5e-4)  # otherwise each socket write waits 5 ms for the GIL
    settings.perform_document_validation = False
    gc.freeze()  # collections then skip the imported libraries, and take a tenth as long
    # A full collection still blocks all sessions for 0.5 s, so make them rare.
    gc.set_threshold(700, 10, 200)
    set_gc_debounce(seconds=60)
    if sys.platform == "linux":
        # One malloc arena per thread would leave half the memory unused.
        with suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def run_server(port: int, share: bool, browser: bool) -> None:
    if not 0 <= port <= 65535:
        raise InputError(f"port must be between 0 and 65535, got {port}.")
    port = port or find_free_port()
    options = make_network_options(port, share)
    try:
        server = get_server(
            {"/": str(get_resource_path("app", "explorer.py"))},
            title="glassexplore",
            location=False,
            check_unused_sessions_milliseconds=3000,
            # With the default, sessions expire while a whole classroom is still loading.
            unused_session_lifetime_milliseconds=45_000,
            **options,
        )
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise InputError(f"Port {port} is in use. Choose another with --port.") from error
    # `is_admitted` reads this setting.
    settings.allowed_ws_origin = settings.allowed_ws_origin() or options["websocket_origin"]
    # Loading the first model imports libraries, which is unsafe concurrently with other imports.
    plasticity_model()
    # This page is never displayed: it warms the cache while the browser starts.
    server.io_loop.add_callback(lambda: FoamPage().open())
    connected_sessions: WeakSet[Any] = WeakSet()
    expiry_timer = PeriodicCallback(
        lambda: expire_abandoned_sessions(server.get_sessions(), connected_sessions),
        _EXPIRY_INTERVAL_MILLISECONDS,
    )
    server.io_loop.add_callback(expiry_timer.start)
    _configure_for_many_sessions()
    _suppress_disconnect_logs(server.io_loop.asyncio_loop)  # type: ignore[attr-defined]
    server.start()
    print(format_startup_message(port, share), flush=True)
    if browser:
        server.io_loop.add_callback(webbrowser.open, f"http://localhost:{port}/")
    try:
        server.io_loop.start()
    except KeyboardInterrupt:
        server.stop()
