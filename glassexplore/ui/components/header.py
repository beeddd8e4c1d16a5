"""The app's header, which also manages the theme, browser history and connection warning."""

from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, urlencode

import param
from panel.custom import Child, JSComponent

from glassexplore.ui.components.assets import STYLESHEET, read_assets


class Header(JSComponent):
    """Calls `on_navigate` with the URL's query after the user presses Back or Forward."""

    pages = Child()
    theme = param.String(None, doc="'default' is light; None follows the system.")
    location = param.List(doc="The count of handled Back or Forward events, and the query string.")

    _esm = read_assets("theme.js", "history.js", "connection.js", "header.js")
    _stylesheets = [STYLESHEET, read_assets("header.css")]  # noqa: RUF012

    def __init__(self, on_navigate: Callable[[dict[str, str]], None], **params: Any) -> None:
        super().__init__(location=[0, ""], sizing_mode="stretch_width", margin=0, **params)
        self._on_navigate = on_navigate

    def set_query(self, query: dict[str, str]) -> None:
        self.location = [self.location[0], urlencode(query)]

    def _handle_msg(self, message: Any) -> None:
        if message == "ping":
            self._send_msg("pong")
        else:
            self._on_navigate(dict(parse_qsl(message["query"])))
            self.location = [message["navigation_count"], self.location[1]]
