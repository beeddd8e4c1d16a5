"""Every use of a private or undocumented name of Panel, Bokeh, Param and panel-material-ui.

Check this module when upgrading one of them. Other modules use only the hooks that Panel documents
for custom components: `_esm`, `_stylesheets`, `_handle_msg` and `self._send_msg`.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import panel as pn
import panel.io.document
import param
from bokeh.document.events import MessageSentEvent
from panel.custom import JSComponent
from panel.io.state import set_curdoc


class InlineExecutor(ThreadPoolExecutor):  # asyncio accepts no other default executor
    """Runs each function immediately, on the calling thread."""

    def submit[Result](
        self, function: Callable[..., Result], /, *args: Any, **kwargs: Any
    ) -> Future[Result]:
        future: Future[Result] = Future()
        try:
            future.set_result(function(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


def get_server_loop(document: Any) -> asyncio.AbstractEventLoop:
    """Return the event loop of the Bokeh server that serves `document`."""
    loop = document.session_context.server_context.application_context.io_loop
    return getattr(loop, "asyncio_loop", loop)


def run_handlers_on_event_loop(document: Any) -> None:
    """Make the server of `document` handle browser messages on the thread of its event loop.

    Bokeh passes them to the loop's default executor. But sessions share runs and HoloViews'
    options, which have no locks, and each thread switch waits for the GIL.
    """
    get_server_loop(document).set_default_executor(InlineExecutor())


async def run_with_document_lock(document: Any, callback: Callable[[], None]) -> None:
    """Call `callback` with the session of `document` locked, and `pn.state.curdoc` set to it."""

    async def run_callback(locked_document: Any) -> None:
        with set_curdoc(locked_document):
            callback()

    await document.session_context.with_locked_document(run_callback)


def get_peer_address(request: Any) -> Any:
    """Return the socket address of a session's request. `remote_ip` may come from a header."""
    return request.connection.context.address


def set_gc_debounce(seconds: float) -> None:
    """Set the delay of the full garbage collection that Panel runs after a session ends."""
    panel.io.document.GC_DEBOUNCE = seconds  # type: ignore[assignment]


def disconnect_busy_indicator(material_page: Any) -> None:
    """Unlink a Material `Page` from Panel's busy flag.

    The flag is global, so a click in any session would send a message to all the others.
    """
    pn.state.param.unwatch(material_page._busy_watchers.pop())
    material_page._watch_busy = lambda: None


class ValidatedString(param.String):
    """A string parameter with a public validation hook."""

    def check_text(self, text: str) -> None:
        """Raise an exception if `text` is not a valid value."""
        raise NotImplementedError

    def _validate(self, value: Any) -> None:
        super()._validate(value)
        self.check_text(value)


class RenderHookPane(pn.pane.HoloViews):
    """A HoloViews pane with a public hook around rendering."""

    priority = False  # otherwise Panel would also select this class for the user's plots

    def render_plot(self, render: Callable[[], Any]) -> Any:
        """Call `render`, and return the HoloViews plot that it returns."""
        raise NotImplementedError

    def _render(self, doc: Any, comm: Any, root: Any) -> Any:
        return self.render_plot(partial(super()._render, doc, comm, root))


class MessageForwardingComponent(JSComponent):
    """A container whose descendants' custom messages also reach the browser under jupyter_bokeh.

    jupyter_bokeh displays a different document from the one that Panel sends messages to.
    """

    def _get_model(self, doc: Any, root: Any = None, parent: Any = None, comm: Any = None) -> Any:
        if pn.config.comms in ("vscode", "ipywidgets"):
            doc.on_change(_forward_message)
        return super()._get_model(doc, root, parent, comm)


def _forward_message(event: Any) -> None:
    if isinstance(event, MessageSentEvent):
        message: Any = event.msg_data
        displayed_document = message.model.document
        if displayed_document not in (None, event.document):
            displayed_document.callbacks.send_event(message)
