"""A card: one result with its title, hint, progress, downloads and code."""

from collections.abc import Callable
from typing import Any

import holoviews as hv
import pandas as pd
import panel as pn
import param
from panel.custom import Child, JSComponent

from glassexplore.figures.expression import Call
from glassexplore.figures.spec import FigureResult, FigureSpec, make_file_stem
from glassexplore.plots.export import FIGURE_FORMATS
from glassexplore.plots.foam.flow import enable_lasso
from glassexplore.ui.components.assets import STYLESHEET, read_assets
from glassexplore.ui.components.plot_pane import PlotPane
from glassexplore.ui.jobs.client import JobCallbacks, SessionJobClient, format_error

_STYLES = [STYLESHEET, read_assets("card.css")]
_FULL_WIDTH: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": 0}


class Card(JSComponent):
    """Shows the result of a `FigureSpec`, or else a text or a Panel object."""

    title = param.String()
    hint = param.String(doc="One sentence that tells the reader what to look for.")
    note = param.String()
    status = param.String(doc="What is being computed, or why it failed.")
    fraction = param.Number(0.0)
    state: Any = param.Selector(objects=["waiting", "refining", "ready", "failed"])
    formats = param.List(item_type=str, doc="Download formats. If not empty, code is offered too.")
    body = Child()
    controls = Child()

    _esm = read_assets("save.js", "code.js", "typeset.js", "card.js")
    _stylesheets = _STYLES

    def __init__(self, job_client: SessionJobClient, wide: bool = False, **params: Any) -> None:
        flex_styles = {
            "flex": "1 1 100%" if wide else "1 1 var(--card-width, 420px)",
            "min-width": "0",
            "align-self": "stretch",
            "height": "auto",
        }
        self._container = pn.Column(**_FULL_WIDTH)
        super().__init__(
            body=self._container, styles=flex_styles, css_classes=["card-host"], margin=0, **params
        )
        self.keeps_zoom = False  # whether a new plot with the same axes inherits the zoom
        self._job_client = job_client
        self._on_select: Callable[[list[int]], Any] | None = None
        self._requested_format: Any = None  # format of a download that has not started
        self._get_result: Callable[[], FigureResult] | None = None
        self._pending_spec: FigureSpec | None = None  # while the pool computes its data
        self._static_content: Any = None  # a text or a Panel object

    @property
    def figure_result(self) -> FigureResult | None:
        """The displayed result, with its plot, table and note."""
        return self._get_result() if self._get_result else None

    @property
    def spec(self) -> FigureSpec | None:
        """The spec that is displayed or being computed."""
        return result.spec if (result := self.figure_result) else self._pending_spec

    @property
    def result(self) -> Any:
        """The plot, table or text that is shown, or None."""
        return result.displayed if (result := self.figure_result) else self._static_content

    def show_spec(
        self,
        spec: FigureSpec,
        *,
        view: Callable[[FigureResult], Any] | None = None,
        partial: str = "",
        shared: bool = False,
        heavy: bool = False,
    ) -> None:
        """Show the result of `spec`, once the pool has computed `spec.data`, if it has any.

        `view` returns a Panel object to show instead of the plot, which is then built only for a
        download. `partial` is the status text of a provisional spec that another will replace.
        `shared` and `heavy` are passed to `SessionJobClient.request`.
        """

        def on_data(data: Any) -> None:
            result, previous = FigureResult(spec), self.figure_result
            if spec.data is not None:
                result.evaluator.store_result(spec.data, data)
            if view:
                self._set_body(view(result))
            # Skip a refinement that left the table unchanged.
            elif not (previous and result.table.equals(previous.table)):
                self._set_body(self._make_pane(result.displayed))
            self._get_result = lambda: result
            status = partial or ("Refining" if spec.data and spec.data.is_progressive else "")
            self._set_state("refining" if status else "ready", status, result.note, spec.formats)

        if spec.data is None:
            self._clear_result()
            try:
                on_data(None)
            except Exception as error:
                self.fail(format_error(error))
        else:
            self.start_waiting()
            self._pending_spec = spec
            on_done = (lambda: None) if partial else self.finish
            callbacks = JobCallbacks(on_data, self.fail, self.report_progress, on_done)
            self._job_client.request(self, spec.data, callbacks, shared=shared, heavy=heavy)

    def show_live_view(self, view: Any, get_spec: Callable[[], FigureSpec]) -> None:
        """Show a `view` that updates itself. `get_spec()` returns a plot of its current state."""
        self._clear_result()
        self._set_body(view)
        self._get_result = lambda: FigureResult(get_spec())
        self._set_state("ready", formats=[*FIGURE_FORMATS, "csv"])

    def show(self, content: Any) -> None:  # type: ignore[override]
        """Show `content`, a text or a Panel object, without downloads or code."""
        self._clear_result()
        self._set_body(self._make_pane(content))
        self._static_content = content
        self._set_state("ready")

    def start_waiting(self, task: str = "Computing") -> None:
        """Hide the outdated result, and show `task` as the status."""
        self._clear_result()
        self.fraction = 0.0
        self._set_state("waiting", task)

    def report_progress(self, fraction: float, task: str) -> None:
        state = "refining" if self._get_result else "waiting"
        self.param.update(state=state, status=task, fraction=round(float(fraction), 2))

    def finish(self) -> None:
        self.param.update(state="ready", status="")

    def fail(self, message: str) -> None:
        self._clear_result()
        self._set_state("failed", message)

    def on_select(self, callback: Callable[[list[int]], Any]) -> None:
        """Call `callback` with the indices of the points that the user selects with a lasso."""
        self._on_select = callback

    def _clear_result(self) -> None:
        self._job_client.cancel(self)
        self._get_result = self._pending_spec = self._static_content = None

    def _set_state(self, state: str, status: str = "", note: str = "", formats: Any = ()) -> None:
        self.param.update(state=state, status=status, note=note, formats=list(formats))

    def _set_body(self, body: Any) -> None:
        if self._container.objects != [body]:
            self._container.objects = [body]

    def _make_pane(self, content: Any) -> Any:
        if isinstance(content, hv.core.Dimensioned):
            if callback := self._on_select:
                self._selection = hv.streams.Selection1D(source=enable_lasso(content))
                self._selection.add_subscriber(lambda index: callback(list(map(int, index))))
            pane = PlotPane(content, backend="bokeh", linked_axes=False, **_FULL_WIDTH)
            if self.keeps_zoom and self._container and isinstance(self._container[0], PlotPane):
                pane.copy_zoom(self._container[0])
            return pane
        if isinstance(content, pd.DataFrame):
            table_options = {"index_names": False, "float_format": "{:.3f}".format, "na_rep": ""}
            return pn.pane.DataFrame(
                content, escape=True, stylesheets=_STYLES, **table_options, **_FULL_WIDTH
            )
        if isinstance(content, str):
            return pn.pane.Str(content, stylesheets=[STYLESHEET], **_FULL_WIDTH)
        return content

    def _handle_msg(self, file_format: Any) -> None:
        self._requested_format = file_format
        self._serve_download()

    @param.depends("formats", watch=True)
    def _serve_download(self) -> None:
        """Serve the requested download or code, or defer it until the card has a result."""
        file_format = self._requested_format
        if file_format not in (*self.formats, "code") or not (result := self.figure_result):
            return
        self._requested_format = None
        if file_format == "code":
            return self._send_msg({"code": result.spec.generate_code()})
        filename = f"{make_file_stem(self.title)}.{file_format}"
        callbacks = JobCallbacks(
            lambda data: self._send_msg({"name": filename, "data": data}),
            lambda message: self._send_msg({"error": message}),
        )
        self._job_client.request(
            (self, file_format), Call(result.render_file, file_format), callbacks
        )
