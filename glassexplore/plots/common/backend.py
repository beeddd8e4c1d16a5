"""Temporarily selects the Bokeh back end of HoloViews."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import holoviews as hv
import holoviews.plotting.bokeh  # makes Bokeh current only if no other back end is loaded

_BACKEND_LOCK = threading.RLock()


@contextmanager
def use_bokeh_backend() -> Iterator[None]:
    """Make Bokeh the current back end within the context.

    HoloViews takes default styles from the current back end, even when it renders for another.
    """
    with _BACKEND_LOCK:
        previous, hv.Store.current_backend = hv.Store.current_backend, "bokeh"
        try:
            yield
        finally:
            hv.Store.current_backend = previous
