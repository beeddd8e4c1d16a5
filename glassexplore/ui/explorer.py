"""The whole app: the pages under one header, with their state in the URL."""

from typing import Any

import panel as pn
import panel_material_ui as mui
import param

from glassexplore.plots.common.style import BLUE, SKY
from glassexplore.support.errors import InputError
from glassexplore.ui.access import ACCESS_DENIED_TEMPLATE, is_admitted
from glassexplore.ui.compat import disconnect_busy_indicator, run_handlers_on_event_loop
from glassexplore.ui.components.header import Header
from glassexplore.ui.components.layout import Layout
from glassexplore.ui.components.widgets import link_parameters, make_tabs
from glassexplore.ui.pages.age_paper.page import AgePaperPage
from glassexplore.ui.pages.base import Page
from glassexplore.ui.pages.foam.page import FoamPage
from glassexplore.ui.pages.foam_paper.page import FoamPaperPage
from glassexplore.ui.pages.glass.page import GlassPage
from glassexplore.ui.pages.lessons.page import LessonsPage
from glassexplore.ui.pages.lessons.texts import LESSONS
from glassexplore.ui.pages.own_data.page import OwnDataPage
from glassexplore.ui.query_string import (
    defer_choice_validation,
    from_query,
    list_link_parameters,
    to_query,
)

PAGES: dict[str, type[Page]] = {  # by their names in the URL
    "foam": FoamPage,
    "glass": GlassPage,
    "lessons": LessonsPage,
    "foam-paper": FoamPaperPage,
    "age-paper": AgePaperPage,
    "own-data": OwnDataPage,
}
_PAGE_NAMES = {page_class: name for name, page_class in PAGES.items()}
_LESSON_PAGE_NAMES: dict[int | None, str] = {
    number: _PAGE_NAMES[lesson.page] for number, lesson in LESSONS.items()
}


def lesson_page(number: int, **changes: Any) -> Page:
    """Return the page of lesson `number`, with its text and settings, overridden by `changes`."""
    if number not in LESSONS:
        raise InputError(f"number must be a lesson from 1 to {len(LESSONS)}, got {number!r}.")
    return LESSONS[number].set_up(**changes)


class Explorer(pn.viewable.Viewer):
    """The app of one session. `pages` holds the opened pages; only the current one runs jobs."""

    page: Any = param.Selector(objects=list(PAGES))
    lesson: Any = param.Selector(
        objects=[None, *LESSONS], doc="The active lesson, shown on its page."
    )
    theme: Any = param.Selector(objects=[None, "default", "dark"], doc="None follows the system.")

    def __init__(self, query: dict[str, str] | None = None) -> None:
        app_state, errors = from_query(type(self), query or {})
        app_state.setdefault("page", _LESSON_PAGE_NAMES.get(app_state.get("lesson"), "foam"))
        super().__init__(**app_state)
        menu = make_tabs(self.param.page, {name: PAGES[name].title for name in PAGES}, "Pages")
        self.header = Header(self.navigate_to, pages=menu)
        link_parameters(self.param.theme, self.header.param.theme)
        # Bokeh's layout fails if a page with plots is swapped directly into the Material page.
        self._main = pn.Column(sizing_mode="stretch_width", margin=0)
        self._root = _make_material_page(self.header, self._main, self.theme == "dark")
        self.pages: dict[str, Page] = {}
        self._layouts: dict[str, Layout] = {}
        settings, page_errors = from_query(PAGES[self.page], query or {})
        self._create_page(self.page, **settings).notify("\n".join(errors + page_errors))
        defer_choice_validation(self.current_page, settings, self.current_page.notify)
        self._show_page()

    @property
    def current_page(self) -> Page:
        return self.pages[self.page]

    def navigate_to(self, query: dict[str, str]) -> None:
        """Restore the view of an earlier URL `query`, keeping the theme and other pages' lesson."""
        app_state = from_query(type(self), query)[0]
        name, lesson = app_state.get("page", "foam"), app_state.get("lesson")
        if _LESSON_PAGE_NAMES.get(lesson) == name:
            self._set_lesson(lesson)
        elif _LESSON_PAGE_NAMES.get(self.lesson) == name:
            self._set_lesson(None)
        settings = from_query(PAGES[name], query)[0]
        if page := self.pages.get(name):
            defaults = {
                key: page.param[key].default
                for key in list_link_parameters(page)
                if key not in query
            }
            page.param.update(defaults | settings)
        else:
            self._create_page(name, **settings)
        self.page = name

    def close(self) -> None:
        for page in self.pages.values():
            page.close()

    def __panel__(self) -> Any:
        return self._root

    def _create_page(self, name: str, **settings: Any) -> Page:
        if name in self.pages:
            self.pages[name].close()
        in_lesson = _LESSON_PAGE_NAMES.get(self.lesson) == name
        page = lesson_page(self.lesson, **settings) if in_lesson else PAGES[name](**settings)
        page.param.watch(lambda *events: self._update_url(), list_link_parameters(page))
        page.toolbar.param.watch(self._on_lesson_ended, "lesson")
        if isinstance(page, LessonsPage):
            page.param.watch(self._on_lesson_started, "started")
        self.pages[name] = page
        self._layouts[name] = Layout(
            controls=page.sidebar, content=page.main, styles=_LAYOUT_STYLES
        )
        return page

    def _on_lesson_started(self, event: Any) -> None:
        if event.new:
            event.obj.started = None
            self._set_lesson(event.new)
            self._create_page(_LESSON_PAGE_NAMES[event.new])
            self.page = _LESSON_PAGE_NAMES[event.new]

    def _set_lesson(self, number: int | None) -> None:
        """Show the text of lesson `number` on its page, and remove any other lesson's text."""
        self.lesson = number
        for name, page in self.pages.items():
            page.toolbar.lesson = (
                LESSONS[number].texts if number and _LESSON_PAGE_NAMES[number] == name else []
            )

    def _on_lesson_ended(self, event: Any) -> None:
        if not event.new and self.lesson and event.old == LESSONS[self.lesson].texts:
            self.lesson = None

    @param.depends("page", watch=True)
    def _show_page(self) -> None:
        if self.page not in self.pages:
            self._create_page(self.page)
        for page in self.pages.values():
            page.job_client.set_active(page is self.current_page)
        self.current_page.open()
        self._update_url()
        self._main.objects = [self._layouts[self.page]]

    @param.depends("theme", "lesson", watch=True)
    def _update_url(self) -> None:
        self.header.set_query(to_query(self) | to_query(self.current_page))


_LAYOUT_STYLES = {"height": "calc(100dvh - 48px)"}  # the viewport minus the header


def _make_material_page(header: Header, main: pn.Column, dark: bool) -> mui.Page:
    root: Any = mui.Page(
        header=[header],
        main=[main],
        theme_toggle=False,
        dark_theme=dark,
        theme_config={
            "light": {"palette": {"primary": {"main": BLUE}}},
            "dark": {"palette": {"primary": {"main": SKY}}},
        },
        meta_viewport="width=device-width, initial-scale=1",
        sx={
            "height": "100dvh",
            "& .MuiToolbar-root": {"minHeight": "48px", "padding": 0, "margin": 0},
            "& .header .MuiLinearProgress-root": {"display": "none"},
            "& .header": {"background": "#12344d", "boxShadow": "none"},
        },
    )
    disconnect_busy_indicator(root)
    return root


def serve_session() -> None:
    """Build the app for the current server session, or the access-denied page."""
    document: Any = pn.state.curdoc
    if not is_admitted(document.session_context.request):
        document.title, document.template = "glassexplore", ACCESS_DENIED_TEMPLATE
        return
    run_handlers_on_event_loop(document)
    arguments = pn.state.session_args
    explorer = Explorer(
        {name: values[-1].decode(errors="replace") for name, values in arguments.items()}
    )
    pn.state.on_session_destroyed(lambda context: explorer.close())
    # Cached results are then part of the initial document.
    explorer.current_page.job_client.deliver_events()
    explorer.__panel__().server_doc(document, title="glassexplore", location=False)
