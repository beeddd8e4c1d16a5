"""Pages in notebook cells."""

from functools import cache
from typing import Any, Literal, overload

import holoviews as hv
import panel as pn

from glassexplore.support.errors import InputError
from glassexplore.ui.explorer import PAGES
from glassexplore.ui.pages.age_paper.page import AgePaperPage
from glassexplore.ui.pages.base import Page
from glassexplore.ui.pages.foam.page import FoamPage
from glassexplore.ui.pages.foam_paper.page import FoamPaperPage
from glassexplore.ui.pages.glass.page import GlassPage
from glassexplore.ui.pages.own_data.page import OwnDataPage


@overload
def page(name: Literal["foam"] = "foam", **settings: Any) -> FoamPage: ...
@overload
def page(name: Literal["glass"], **settings: Any) -> GlassPage: ...
@overload
def page(name: Literal["foam-paper"], **settings: Any) -> FoamPaperPage: ...
@overload
def page(name: Literal["age-paper"], **settings: Any) -> AgePaperPage: ...
@overload
def page(name: Literal["own-data"], **settings: Any) -> OwnDataPage: ...
@overload
def page(name: str, **settings: Any) -> Page: ...
def page(name: str = "foam", **settings: Any) -> Page:
    """Return a page of the app, for display in a cell. Its parameters are its state.

    `name` is "foam", "glass", "lessons", "foam-paper", "age-paper" or "own-data", and `settings`
    are the parameters of its URL. Setting one as an attribute updates the page. `wait()` blocks
    until the results are ready, `cards` holds them by title, and `close()` cancels the page's jobs.

    Limits: it needs a running kernel. VS Code and Colab need the package jupyter_bokeh.

    >>> paper = gx.page("age-paper", view="Classes")
    >>> paper.view
    'Classes'
    >>> paper.close()
    """
    if name not in PAGES:
        raise InputError(f"name must be one of {', '.join(PAGES)}, got {name!r}.")
    for setting in settings:
        if setting not in PAGES[name].param:
            raise InputError(f"settings must be parameters of page {name!r}, got {setting!r}.")
    _load_scripts()
    return PAGES[name](**settings)


@cache
def _load_scripts() -> None:
    backend = hv.Store.current_backend
    pn.extension(inline=True)  # from the installed packages, not from the internet
    if backend in hv.Store.loaded_backends():  # restore the backend, which Panel set to Bokeh
        hv.Store.set_current_backend(backend)
