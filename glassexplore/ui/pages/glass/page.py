"""The Glass page: a live quench, with models that estimate its age and mobility."""

from collections.abc import Callable
from typing import Any, NamedTuple

from glassexplore.ui.components.card import Card
from glassexplore.ui.components.widgets import make_heading
from glassexplore.ui.pages.glass import cards, mobility
from glassexplore.ui.pages.glass.playback import GlassPlaybackSource
from glassexplore.ui.pages.glass.quiz import AgeQuiz
from glassexplore.ui.pages.glass.shear import ShearTab
from glassexplore.ui.pages.glass.state import (
    CONDITION_PARAMETERS,
    QUENCH_PARAMETERS,
    GlassPageState,
)

_HEADING = "glass"  # in a list of controls, stands for the heading above the simulation settings
_PREDICTION_CONTROLS = ["predictor", "lag", "target"]
_AGED_FRAME_CONTROLS = [_HEADING, "t_quench", "age", "seed"]
_PLAYBACK_PARAMETERS = [*QUENCH_PARAMETERS, "protocol", "seed", "model", "tell", "color", "k"]


class _GlassTab(NamedTuple):
    build_cards: Callable[[GlassPage], list[Card]]
    controls: list[str]
    live: bool = False  # adds the animation before the cards, and its controls after `controls`


_TABS = {
    "Quench": _GlassTab(cards.build_quench_cards, ["model", "tell"], live=True),
    "Memory": _GlassTab(cards.build_memory_cards, [], live=True),
    "Dynamics": _GlassTab(
        cards.build_dynamics_cards, ["correlation", "k", "level", "cage_relative"], live=True
    ),
    "Future": _GlassTab(
        mobility.build_future_cards, [*_PREDICTION_CONTROLS, "replicas", *_AGED_FRAME_CONTROLS]
    ),
    "Explain": _GlassTab(
        mobility.build_explain_cards,
        [*_PREDICTION_CONTROLS, "particle", "cause", *_AGED_FRAME_CONTROLS],
    ),
    "Shear": _GlassTab(
        lambda page: page._open_shear_tab(), ["drop", "particle", *_AGED_FRAME_CONTROLS, "speed"]
    ),
    "Model": _GlassTab(cards.build_model_cards, ["model", "feature"]),
    "Guess": _GlassTab(
        lambda page: page._quiz.build_cards(), ["model", _HEADING, "t_quench", "puzzle"]
    ),
}


class GlassPage(GlassPageState):
    """Lays out the tabs, and connects them to the playback source and the quiz."""

    title = "Glass"
    about = "This glass has 1,000 particles. The paper's 10,000 give a third of the age's error."

    _quiz: AgeQuiz
    shear_tab: ShearTab | None = None

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        hint = "A hot liquid of large and small particles is cooled at once. Can you see it age?"
        self._source, self._quiz = GlassPlaybackSource(self), AgeQuiz(self)
        self.install_player(self._source, Card(self.job_client, title="Ageing glass", hint=hint))
        self.screen.time_symbol = "t_w"
        self._heading = make_heading("Glass")

    def controls(self, view: str) -> list[Any]:
        tab = _TABS[view]
        self.widget("protocol", placeholder="none: a plain quench")
        sliders = CONDITION_PARAMETERS if self.steer else QUENCH_PARAMETERS
        run_controls = ["color", _HEADING, "steer", *sliders, "protocol", self.row("seed", "speed")]
        items = [*tab.controls, *(run_controls if tab.live else [])]
        # These widgets have the margins for a row, so they need one even when they are alone.
        replacements = {
            _HEADING: self._heading,
            "seed": self.row("seed"),
            "speed": self.row("speed"),
        }
        return [replacements.get(item, item) for item in items]

    def section(self, view: str) -> list[Any]:
        tab = _TABS[view]
        mobility.cancel_jobs(self)
        if self.shear_tab:
            self.shear_tab.stop()
            self.shear_tab = None
        if not tab.live:
            return tab.build_cards(self)
        self.follow(self._source.apply_settings, *_PLAYBACK_PARAMETERS)
        self.follow(self.show_controls, "steer")
        return [self.attach_screen_card(), *tab.build_cards(self)]

    def _open_shear_tab(self) -> list[Card]:
        self.shear_tab = ShearTab(self)
        return list(self.cards.values())
