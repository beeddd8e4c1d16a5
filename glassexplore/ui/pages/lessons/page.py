"""The list of lessons. Starting one opens another page, with the lesson above it."""

from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as mui
import param

from glassexplore.ui.components.widgets import make_description
from glassexplore.ui.pages.base import Page
from glassexplore.ui.pages.lessons.texts import LESSONS

_INTRODUCTION = """\
Each lesson takes about five minutes. It sets up the app, asks a question and gives you something
to try. Make your own guess before you show the answer.

The address of this tab always holds your settings, so you can send anyone what you found.
"""


class LessonsPage(Page):
    title = "Lessons"

    started: Any = param.Selector(
        objects=[None, *LESSONS], precedence=-1, doc="The number of the lesson to open."
    )

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self.toolbar.has_code = False
        self._lesson_page: Page | None = None

    def section(self, view: str) -> list[Any]:
        for number, lesson in LESSONS.items():
            button = mui.Button(label=f"Start lesson {number}", margin=(10, 0), height=44)
            button.on_click(partial(self._on_start_clicked, number))
            self.blank_card(f"{number}. {lesson.question}", lesson.task).show(button)
        return [make_description(_INTRODUCTION, sizing_mode="stretch_width"), *self.cards.values()]

    def __panel__(self) -> Any:
        """Return the layout for a notebook, where the lesson opens under the list."""
        return pn.Column(
            super().__panel__(), self._open_started_lesson, sizing_mode="stretch_width"
        )

    def _on_start_clicked(self, number: int, event: Any) -> None:
        self.started = number

    @param.depends("started")
    def _open_started_lesson(self) -> Page | None:
        if self._lesson_page:
            self._lesson_page.close()
        self._lesson_page = LESSONS[self.started].set_up() if self.started else None
        return self._lesson_page
