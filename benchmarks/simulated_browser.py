"""A simulated browser: a real Bokeh connection that acknowledges clips and sets widgets."""

import asyncio
import json
import re
import time
import uuid
from collections import deque
from collections.abc import Iterator
from typing import Any

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

_MESSAGES_PER_PLOT = 25  # what Chromium sends back for a plot that is not a LivePlot
_MIN_CONTENT_LENGTH = 130  # shorter messages are Bokeh's protocol headers
_PREDICTION_PREFIXES = ("Pearson", "At t_w", "Nothing rearranged", "The foam is arrested")


class SimulatedBrowser:
    def __init__(self, url: str) -> None:
        self.url = url
        self.frame_count = 0
        self.first_frame = asyncio.Event()
        self._responded = asyncio.Event()
        self._clips: deque[dict[str, Any]] = deque()
        self._clip_queued = asyncio.Event()
        self._widgets: dict[str, dict[str, Any]] = {}
        self._screen_id = ""
        self._screen_is_blank = False
        self.responded_at = 0.0
        self.prediction_times: list[float] = []  # arrival times of predictions and arrest messages

    async def connect(self) -> None:
        page = await AsyncHTTPClient(max_clients=100).fetch(self.url, request_timeout=120)
        token = re.findall(r'"token":\s*"([^"]+)"', page.body.decode())[0]
        websocket_url = self.url.replace("http", "ws", 1).partition("?")[0] + "ws"
        request = HTTPRequest(websocket_url, connect_timeout=120, request_timeout=120)
        self._socket = await websocket_connect(request, subprotocols=["bokeh", token])
        await self._socket.read_message()  # the server is ready once it acknowledges
        self._tasks = [
            asyncio.create_task(self._receive_messages()),
            asyncio.create_task(self._play_clips()),
        ]
        self._send_message("PULL-DOC-REQ", {})
        await self.first_frame.wait()

    def disconnect(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._socket.close()

    def get_value(self, label: str) -> Any:
        return self._widgets[label]["attributes"].get("value")

    async def set_widget(self, label: str, value: Any, attribute: str = "value") -> float:
        """Set a widget, and return the seconds until the screen is cleared or redrawn.

        If the screen is already blank, wait until the URL shows the new setting instead.
        """
        self._responded.clear()
        start = time.monotonic()
        self._widgets[label]["attributes"]["value"] = value
        self._send_model_change(self._widgets[label]["id"], attribute, value)
        await self._responded.wait()
        return self.responded_at - start

    def _record_response(self) -> None:
        if not self._responded.is_set():
            self.responded_at = time.monotonic()
            self._responded.set()

    async def _receive_messages(self) -> None:
        while (message := await self._socket.read_message()) is not None:
            if isinstance(message, bytes) or len(message) < _MIN_CONTENT_LENGTH:
                continue
            content = json.loads(message)
            if "doc" in content:
                self._load_document(content["doc"])
            for event in content.get("events", []):
                self._handle_event(event)
            if '"Figure"' in message:
                for plot in _find_models(content, "Figure"):
                    for width in range(_MESSAGES_PER_PLOT):
                        self._send_model_change(plot["id"], "inner_width", 400 + width)
        print("The server closed a connection:", self._socket.close_code, self._socket.close_reason)

    def _load_document(self, document: dict[str, Any]) -> None:
        for type_name in ("ReactComponent", "ReactiveESM"):
            for model in _find_models(document["roots"], f"panel.models.esm.{type_name}"):
                data = model["attributes"]["data"]
                self._widgets[data.get("attributes", {}).get("label")] = data
        for model in _find_models(document["roots"], "panel.models.widgets.CustomSelect"):
            self._widgets[model["attributes"]["title"]] = model
        self._send_event("document_ready", [])
        self._find_screen(document["roots"])

    def _find_screen(self, content: Any) -> None:
        for model in _find_models(content, "panel.models.esm.ReactiveESM"):
            if model["attributes"]["class_name"] == "Screen":
                self._screen_id = model["id"]
                self._send_screen_message("ready", True)

    def _handle_event(self, event: dict[str, Any]) -> None:
        if event["kind"] != "MessageSent":
            if event.get("attr") == "children":
                self._find_screen(event)
            if event.get("attr") in ("note", "status") and event["new"].startswith(
                _PREDICTION_PREFIXES
            ):
                self.prediction_times.append(time.monotonic())
            if event.get("attr") == "location" and self._screen_is_blank:
                self._record_response()
            return
        clip = dict(dict(event["msg_data"]["values"]["entries"])["data"].get("entries", []))
        if "scene" in clip or not clip:
            self._screen_is_blank = not clip
            self._clips.clear()
            self._record_response()
        if clip:
            self._clips.append(clip)
            self._clip_queued.set()

    async def _play_clips(self) -> None:
        while True:
            while not self._clips:
                self._clip_queued.clear()
                await self._clip_queued.wait()
            clip = self._clips[0]
            self.first_frame.set()
            count, start = len(clip["times"].split()), time.monotonic()
            await asyncio.sleep(count / clip["rate"])
            self.frame_count += min(count, round((time.monotonic() - start) * clip["rate"]))
            if self._clips and self._clips[0] is clip:
                self._send_screen_message("played", self._clips.popleft()["serial"])

    def _send_screen_message(self, name: str, value: Any) -> None:
        data = {"type": "map", "entries": [[name, value]]}
        self._send_event("data_event", [["model", {"id": self._screen_id}], ["data", data]])

    def _send_event(self, name: str, entries: list[Any]) -> None:
        data = {"type": "event", "name": name, "values": {"type": "map", "entries": entries}}
        event = {"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": data}
        self._send_message("PATCH-DOC", {"events": [event]})

    def _send_model_change(self, model: str, attribute: str, value: Any) -> None:
        event = {"kind": "ModelChanged", "model": {"id": model}, "attr": attribute, "new": value}
        self._send_message("PATCH-DOC", {"events": [event]})

    def _send_message(self, type_name: str, content: dict[str, Any]) -> None:
        for part in ({"msgid": uuid.uuid4().hex, "msgtype": type_name}, {}, content):
            self._socket.write_message(json.dumps(part))


def _find_models(tree: Any, name: str) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict) and tree.get("name") == name and "attributes" in tree:
        yield tree
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _find_models(branch, name)
