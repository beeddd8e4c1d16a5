"""The responsive layout of a page's controls and cards."""

from typing import Any

from panel.custom import Child

from glassexplore.ui.compat import MessageForwardingComponent
from glassexplore.ui.components.assets import STYLESHEET, read_assets


class Layout(MessageForwardingComponent):
    """Puts `controls` beside `content`, or below it in a narrow window.

    It sets the CSS variables `--card-width`, `--plot-height` and `--canvas-height`, so that the
    cards in the content fill the window.
    """

    controls = Child()
    content = Child()

    _esm = read_assets("layout.js")
    _stylesheets = [STYLESHEET, read_assets("layout.css")]  # noqa: RUF012

    def __init__(self, **params: Any) -> None:
        super().__init__(sizing_mode="stretch_width", margin=0, **params)
