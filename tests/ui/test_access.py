"""Other machines are mocked: nothing here leaves loopback."""

import asyncio
import sys
from ipaddress import ip_address
from types import SimpleNamespace

import pytest
from panel.io.server import get_server
from tornado.httpclient import AsyncHTTPClient
from tornado.ioloop import IOLoop

from glassexplore.support.storage import get_resource_path
from glassexplore.ui import access, explorer
from glassexplore.ui.server import find_free_port

REMOTE_IP = "192.0.2.5"
ORIGIN_FLAG = "--allow-websocket-origin"


def make_request(peer, host):
    connection = SimpleNamespace(context=SimpleNamespace(address=(peer, 40_000)))
    return SimpleNamespace(connection=connection, host=host, remote_ip="127.0.0.1")


@pytest.mark.parametrize(
    "peer, host, flags, admitted",
    [
        ("127.0.0.1", "localhost:5006", [], True),
        ("::1", "localhost:5006", [], True),
        (REMOTE_IP, "lab.example:5006", [], False),
        (REMOTE_IP, "localhost:5006", [], False),
        (
            REMOTE_IP,
            "localhost:5006",
            [ORIGIN_FLAG, "localhost:5006", ORIGIN_FLAG, "lab.example:5006"],
            False,
        ),
        (REMOTE_IP, "127.0.0.1:5006", [ORIGIN_FLAG, "127.0.0.1:5006"], False),
        (REMOTE_IP, "other.example:5006", [ORIGIN_FLAG, "lab.example:5006"], False),
        (
            REMOTE_IP,
            "Lab.example:5006",
            ["--address", "0.0.0.0", ORIGIN_FLAG, "lab.example:5006"],
            True,
        ),
        (REMOTE_IP, "lab.example", [f"{ORIGIN_FLAG}=lab.example"], True),
        (REMOTE_IP, "lab.example:5006", [ORIGIN_FLAG, "*"], True),
    ],
)
def test_another_machine_needs_an_allowed_origin(monkeypatch, peer, host, flags, admitted):
    monkeypatch.setattr(sys, "orig_argv", ["python", "-m", "panel", "serve", "app.py", *flags])
    assert access.is_admitted(make_request(peer, host)) == admitted


def test_bokeh_environment_variable_allows_an_origin(monkeypatch):
    monkeypatch.setenv("BOKEH_ALLOW_WS_ORIGIN", "lab.example:5006")
    assert access.is_admitted(make_request(REMOTE_IP, "lab.example:5006"))


def test_a_denied_request_gets_an_explanation_and_no_app(monkeypatch):
    explorers, port = [], find_free_port()
    monkeypatch.setattr(access, "ip_address", lambda peer: ip_address(REMOTE_IP))
    monkeypatch.setattr(explorer, "Explorer", explorers.append)

    async def fetch_index_page():
        apps = {"/": str(get_resource_path("app", "explorer.py"))}
        server = get_server(apps, port=port, address="127.0.0.1", loop=IOLoop.current())
        server.start()
        try:
            return await AsyncHTTPClient().fetch(f"http://127.0.0.1:{port}/")
        finally:
            server.stop(wait=False)

    assert ORIGIN_FLAG in asyncio.run(fetch_index_page()).body.decode() and not explorers
