import asyncio
import threading

import panel as pn
import pytest
from panel.io.server import get_server
from simulated_browser import SimulatedBrowser
from tornado.ioloop import IOLoop

from glassexplore.support.storage import get_resource_path
from glassexplore.ui import explorer
from glassexplore.ui.compat import InlineExecutor
from glassexplore.ui.explorer import Explorer
from glassexplore.ui.playback.screen import Screen
from glassexplore.ui.server import find_free_port


def test_inline_executor_stores_the_exception_in_the_future():
    future = InlineExecutor().submit(int, "no number")
    with pytest.raises(ValueError):
        future.result()


def test_messages_are_handled_on_the_loop_thread_and_busy_flag_is_unlinked(monkeypatch):
    threads, busy_events, explorers, port = [], [], [], find_free_port()
    handle_message = Screen._handle_msg

    def record_thread(screen, message):
        threads.append(threading.current_thread())
        handle_message(screen, message)

    def record_explorer(query):
        explorers.append(Explorer(query))
        return explorers[-1]

    monkeypatch.setattr(explorer, "Explorer", record_explorer)
    monkeypatch.setattr(Screen, "_handle_msg", record_thread)

    async def run_session():
        apps = {"/": str(get_resource_path("app", "explorer.py"))}
        origin = f"127.0.0.1:{port}"
        server = get_server(
            apps, port=port, address="127.0.0.1", websocket_origin=origin, loop=IOLoop.current()
        )
        server.start()
        try:
            client = SimulatedBrowser(f"http://{origin}/")
            async with asyncio.timeout(240):
                await client.connect()
                while not threads:
                    await asyncio.sleep(0.05)
            explorers[0].__panel__().param.watch(busy_events.append, "busy")
            pn.state._add_busy_event("another session")
            pn.state._remove_busy_event("another session")
            client.disconnect()
        finally:
            for app in explorers:
                app.close()
            server.stop(wait=False)

    asyncio.run(run_session())
    assert set(threads) == {threading.current_thread()}
    assert not busy_events
