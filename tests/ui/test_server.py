import socket
from types import SimpleNamespace
from unittest.mock import Mock
from urllib.parse import urlsplit
from weakref import WeakSet

import psutil
import pytest
from bokeh.server.session import ServerSession

from glassexplore import InputError
from glassexplore.ui import server


@pytest.fixture
def mock_network(monkeypatch):
    """Mock one connected and one disconnected interface. Nothing is sent to either."""
    addresses = {"lo": "127.0.0.1", "wifi": "192.0.2.7", "cable": "192.0.2.99"}
    entries = {k: [SimpleNamespace(family=socket.AF_INET, address=v)] for k, v in addresses.items()}
    states = {name: SimpleNamespace(isup=name != "cable") for name in addresses}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)


def test_the_running_app_listens_on_loopback_only(app_url):
    port = urlsplit(app_url).port
    sockets = [s for child in psutil.Process().children() for s in child.net_connections()]
    listening = {s.laddr.ip for s in sockets if s.status == "LISTEN" and s.laddr.port == port}
    assert listening == {"127.0.0.1"}


def test_by_default_the_network_is_neither_admitted_nor_named(mock_network):
    assert "192.0.2" not in str(server.make_network_options(80, share=False))
    assert "192.0.2" not in server.format_startup_message(80, share=False)


def test_sharing_admits_and_prints_the_connected_address(mock_network):
    options = server.make_network_options(5006, share=True)
    assert options["address"] == "0.0.0.0"
    assert {"192.0.2.7:5006", "localhost:5006"} <= set(options["websocket_origin"])
    assert "http://192.0.2.7:5006/" in server.format_startup_message(5006, True)
    assert "192.0.2.99" not in server.format_startup_message(5006, True)


def test_only_abandoned_sessions_expire():
    def make_session(connections, disconnected_milliseconds):
        state = {
            "connection_count": connections,
            "milliseconds_since_last_unsubscribe": disconnected_milliseconds,
        }
        return Mock(ServerSession, **state)

    loading, connected, reconnecting, abandoned = (
        make_session(*s) for s in [(0, 3e4), (1, 3e4), (1, 2e3), (1, 3e4)]
    )
    sessions, connected_sessions = [loading, connected, reconnecting, abandoned], WeakSet()
    server.expire_abandoned_sessions(sessions, connected_sessions)
    reconnecting.connection_count = abandoned.connection_count = 0
    server.expire_abandoned_sessions(sessions, connected_sessions)
    assert [session for session in sessions if session.request_expiration.called] == [abandoned]


def test_a_port_in_use_is_explained():
    with (
        socket.create_server(("127.0.0.1", 0)) as occupied,
        pytest.raises(InputError, match="--port"),
    ):
        server.run_server(occupied.getsockname()[1], share=False, browser=False)
