"""The base class of every page of the app."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, ClassVar, Self

import panel as pn
import panel_material_ui as mui
import param

from glassexplore.figures.spec import Figure, generate_script
from glassexplore.ui.components.card import Card
from glassexplore.ui.components.layout import Layout
from glassexplore.ui.components.toolbar import Toolbar
from glassexplore.ui.components.widgets import make_description, make_tabs, make_widget
from glassexplore.ui.jobs.client import SessionJobClient, format_error
from glassexplore.ui.query_string import LinkableViewer

_FULL_WIDTH: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": 0}


class Page(LinkableViewer):
    """A page's parameters are its whole state: widgets, the URL and Python all read and set them.

    A subclass names its tabs in `view`, and defines their contents in `controls` and `section`.
    Nothing is built or computed until the page is shown or waited for.
    """

    title: ClassVar[str] = ""
    about: ClassVar[str] = ""  # introductory text, shown under the controls

    view: Any = param.Selector(objects=["Overview"], doc="The tab that is shown.")

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self.job_client = SessionJobClient()
        self.cards: dict[str, Card] = {}
        views = {view: view for view in self.param.view.objects}
        tabs = make_tabs(self.param.view, views, "Views") if len(views) > 1 else None
        self.toolbar = Toolbar(self.code, self.job_client.resume_delivery, tabs=tabs, **_FULL_WIDTH)
        self.sidebar = pn.Column(sizing_mode="stretch_width", margin=(4, 0))
        self._grid = pn.FlexBox(gap="10px", align_items="stretch", margin=(6, 0, 0, 0))
        self.main = pn.Column(self.toolbar, self._grid, sizing_mode="stretch_width", margin=(6, 12))
        self._widgets: dict[Hashable, Any] = {}
        self._about_panes = [make_description(self.about)] if self.about else []
        self._view_watchers: list[Any] = []
        self._opened = False
        self.toolbar.param.watch(lambda event: self.job_client.set_active(event.new), "tab_visible")
        self.param.watch(lambda event: self.rebuild() if self._opened else None, "view")

    def controls(self, view: str) -> Sequence[Any]:
        """Return the sidebar of `view`: parameter names and Panel objects."""
        return []

    def section(self, view: str) -> Sequence[Any]:
        """Build and return the cards of `view`. It is called each time the view is opened."""
        raise NotImplementedError

    def code(self) -> str:
        """Return Python code that reproduces every card of the current view."""
        specs = {title: card.spec for title, card in self.cards.items() if card.spec}
        return generate_script(specs) if specs else "# This view has no result yet.\n"

    def widget(self, name: str, **options: Any) -> Any:
        """Return the widget of parameter `name`, which is created with `options` on first use."""
        if name not in self._widgets:
            self._widgets[name] = make_widget(self.param[name], **options)
        return self._widgets[name]

    def row(self, *names: str) -> Any:
        """Return a row of the widgets of parameters `names`, which is created on first use."""
        if names not in self._widgets:
            widgets = [self.widget(name, margin=(6, 4)) for name in names]
            self._widgets[names] = pn.Row(*widgets, sizing_mode="stretch_width", margin=(0, 8))
        return self._widgets[names]

    def card(self, figure: Figure, *, shared: bool = False) -> Card:
        """Add a card that shows `figure`, and is refreshed when one of its parameters changes.

        With `shared`, sessions with the same settings share its data; see
        `SessionJobClient.request`.
        """
        card = self.blank_card(figure.title, figure.hint, wide=figure.wide)

        def refresh_card() -> None:
            try:
                spec = figure.get_spec(self.param.values())
            except Exception as error:
                return card.fail(format_error(error))
            if isinstance(spec, str):
                return card.show(spec)
            card.show_spec(spec, shared=shared)

        self.follow(refresh_card, *figure.parameters)
        return card

    def blank_card(
        self, title: str, hint: str, *, wide: bool = False, controls: Sequence[Any] = ()
    ) -> Card:
        """Add a card that stays empty until its `show_spec`, `show` or `fail` is called."""
        row = (
            pn.Row(*self._resolve_controls(controls), sizing_mode="stretch_width")
            if controls
            else None
        )
        card = self.cards[title] = Card(self.job_client, wide, title=title, hint=hint, controls=row)
        card.start_waiting()
        return card

    def follow(self, action: Callable[[], Any], *names: str) -> None:
        """Call `action` now and whenever a parameter in `names` changes, until the view closes."""
        watchers = self._view_watchers

        def on_change(*events: Any) -> None:
            if watchers is self._view_watchers:
                action()

        if names:
            watchers.append(self.param.watch(on_change, list(names)))
        action()

    def notify(self, message: str) -> None:
        """Show `message` above the cards until it is dismissed."""
        self.toolbar.notice = message

    def open(self) -> Self:
        """Build the current view, unless the page is already open."""
        if not self._opened:
            self._opened = True
            self.rebuild()
        return self

    def rebuild(self) -> None:
        """Discard the cards, cancel their jobs, and build the current view."""
        for watcher in self._view_watchers:
            self.param.unwatch(watcher)
        for card in self.cards.values():
            self.job_client.cancel(card)
        self._view_watchers, self.cards = [], {}
        self._grid.objects = list(self.section(self.view))
        self.show_controls()

    def show_controls(self) -> None:
        """Update the sidebar from `controls`."""
        controls = self._resolve_controls(self.controls(self.view)) + self._about_panes
        if controls != self.sidebar.objects:
            self.sidebar.objects = controls

    def wait(self, timeout: float = 120) -> Self:
        """Block until all jobs of the page have finished, for at most `timeout` seconds."""
        self.open().job_client.wait(timeout)
        return self

    def close(self) -> None:
        """Cancel all jobs of the page, and accept no new ones."""
        self.job_client.close()

    def __panel__(self) -> Any:
        # A notebook drops updates that are sent before its cell has rendered the page.
        self.open().job_client.suspend_delivery()
        self.toolbar.connected = False
        return mui.Paper(Layout(controls=self.sidebar, content=self.main), **_FULL_WIDTH)

    def _resolve_controls(self, controls: Sequence[Any]) -> list[Any]:
        return [self.widget(item) if isinstance(item, str) else item for item in controls]
