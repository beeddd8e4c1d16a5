"""A HoloViews plot that is updated during a run, much more cheaply than by rendering it."""

from collections.abc import Callable
from typing import Any, Self

import param
from panel.custom import JSComponent

from glassexplore.figures.spec import FigureResult
from glassexplore.ui.components.assets import read_assets
from glassexplore.ui.components.plot_template import split_plot


class LivePlot(JSComponent):
    """Zoom and hover are handled in the browser, and the zoom persists across `draw` calls."""

    template = param.String()
    payload = param.Dict()
    group = param.String(doc="Plots with the same group share their zoom.")
    input_label = param.String(doc="ARIA label. If set, the plot reports taps and arrow keys.")

    _esm = read_assets("plot.js")
    _stylesheets = [read_assets("live.css")]  # noqa: RUF012

    def __init__(self, group: str = "") -> None:
        super().__init__(group=group, sizing_mode="stretch_width", margin=0)
        self._handlers: dict[str, Callable[[Any, Any], Any]] = {}

    def enable_input(
        self,
        input_label: str,
        on_tap: Callable[[float, float], Any],
        on_step: Callable[[int, int], Any],
    ) -> Self:
        """Call `on_tap(x, y)` on a click, and `on_step(dx, dy)` on an arrow key.

        `input_label` describes this interaction to screen readers.
        """
        self.input_label, self._handlers = input_label, {"tap": on_tap, "step": on_step}
        return self

    def draw(self, result: FigureResult) -> Self:
        """Show `result.plot`. Pass this method as the `view` of `Card.show_spec`."""
        template, payload = split_plot(result.plot)
        self.param.update(template=template, payload=payload)
        return self

    def _handle_msg(self, message: dict[str, Any]) -> None:
        for name, (x, y) in message.items():
            if handler := self._handlers.get(name):
                handler(x, y)
