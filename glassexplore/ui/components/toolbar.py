"""The toolbar above a page's cards: its tabs, a notice, a lesson and "Copy as Python"."""

from collections.abc import Callable
from typing import Any

import param
from panel.custom import Child, JSComponent

from glassexplore.ui.components.assets import STYLESHEET, read_assets


class Toolbar(JSComponent):
    """Shows `get_code()` on request, and calls `on_connect` on the browser's handshake."""

    tabs = Child()
    notice = param.String()
    lesson = param.List(item_type=str, doc="The lesson's question, task and answer, or empty.")
    tab_visible = param.Boolean(True, doc="Whether the browser tab is visible.")
    connected = param.Boolean(True, doc="Until this is set, the browser repeats its handshake.")
    has_code = param.Boolean(True)

    _esm = read_assets("typeset.js", "code.js", "toolbar.js")
    _stylesheets = [STYLESHEET]  # noqa: RUF012

    def __init__(
        self, get_code: Callable[[], str], on_connect: Callable[[], None], **params: Any
    ) -> None:
        super().__init__(**params)
        self._get_code, self._on_connect = get_code, on_connect

    def _handle_msg(self, message: Any) -> None:
        if message == "code":
            self._send_msg(self._get_code())
        else:
            self.connected = True
            self._on_connect()
