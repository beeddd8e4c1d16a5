"""A smoke test in Firefox, over WebDriver BiDi: Playwright drives only its own build."""

import json
import os
import shutil
import time
from contextlib import closing

import pytest
import websocket
from app_driver import CANVAS_SELECTOR, run_server_process
from browsing import TIMEOUT_SECONDS

DEEP_QUERY_SCRIPT = """window.all = (selector, root = document) => [
    ...root.querySelectorAll(selector),
    ...[...root.querySelectorAll("*")].flatMap(e => e.shadowRoot ? all(selector, e.shadowRoot) : [])
]"""
CARDS_READY_SCRIPT = (
    "all('.card').length > 0 && !all('.card[data-state=waiting], .card[data-state=failed]')[0]"
)
# Firefox's background requests go to this closed loopback port instead of the internet.
OFFLINE_PROXY = {"type": 1, "http": "127.0.0.1", "http_port": 9, "ssl": "127.0.0.1", "ssl_port": 9}


class FirefoxDriver:
    def __init__(self, socket):
        self.socket, self.errors, self.last_command_id = socket, [], 0
        self.send_command("session.new", capabilities={})
        self.send_command("session.subscribe", events=["log.entryAdded"])
        self.send_command(
            "script.addPreloadScript", functionDeclaration=f"() => {{ {DEEP_QUERY_SCRIPT} }}"
        )
        self.tab = self.send_command("browsingContext.create", type="tab")["context"]

    def send_command(self, method, **params):
        self.last_command_id += 1
        self.socket.send(
            json.dumps({"id": self.last_command_id, "method": method, "params": params})
        )
        while (message := json.loads(self.socket.recv())).get("id") != self.last_command_id:
            if message["params"]["type"] == "javascript":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def evaluate_script(self, script):
        target = {"context": self.tab}
        response = self.send_command(
            "script.evaluate", expression=script, target=target, awaitPromise=False
        )
        assert response["type"] == "success", response
        return response["result"].get("value")

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not self.evaluate_script(condition):
            assert time.monotonic() < deadline, (condition, self.errors)
            time.sleep(0.3)


@pytest.fixture
def firefox(tmp_path):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox is not on PATH.")
    lines = (
        f'user_pref("network.proxy.{k}", {json.dumps(v)});\n' for k, v in OFFLINE_PROXY.items()
    )
    (tmp_path / "user.js").write_text("".join(lines))
    command = [executable, "--headless", "--profile", str(tmp_path), "--remote-debugging-port", "0"]
    environment = os.environ | {"HOME": str(tmp_path)}
    with run_server_process(command, r"ws://[\d.:]+(?=\s)", env=environment) as (url, _):
        socket = websocket.create_connection(
            f"{url}/session", TIMEOUT_SECONDS, suppress_origin=True
        )
        with closing(socket):
            yield FirefoxDriver(socket)


def test_the_foam_plays_and_a_paper_draws_in_firefox(firefox, app_url):
    firefox.send_command(
        "browsingContext.navigate", context=firefox.tab, url=app_url, wait="complete"
    )
    firefox.wait_until(
        f"all({CANVAS_SELECTOR!r})[0]?.dataset.frameCount > 10 && {CARDS_READY_SCRIPT}"
    )
    firefox.evaluate_script(
        "all('button').find((button) => button.textContent === 'Age paper').click()"
    )
    firefox.wait_until(f"location.search.includes('age-paper') && {CARDS_READY_SCRIPT}")
    firefox.wait_until("all('.bk-Canvas').filter((plot) => plot.offsetHeight > 200).length >= 2")
    firefox.evaluate_script("history.back()")
    firefox.wait_until(f"all({CANVAS_SELECTOR!r}).length > 0")
    assert not firefox.errors
