"""The Foam page: a running foam coloured by a prediction, which is then compared with the truth."""

from collections.abc import Callable
from typing import Any, NamedTuple

from glassexplore.ui.components.card import Card
from glassexplore.ui.components.widgets import link_parameters, make_heading
from glassexplore.ui.pages.foam import cards
from glassexplore.ui.pages.foam.playback import FoamPlaybackSource
from glassexplore.ui.pages.foam.state import PHYSICAL_PARAMETERS, FoamPageState


class _Tab(NamedTuple):
    make_cards: Callable[[FoamPageState], list[Card]]
    controls: list[str]  # displayed above the foam's parameters
    looping: bool = False  # repeat one segment, so that the cards match the screen
    clickable: bool = False  # a click selects the disc to explain


_MODEL_CONTROLS = ["model", "lag", "target", "noise"]
_TABS = {
    "Predict": _Tab(cards.make_prediction_cards, [*_MODEL_CONTROLS, "residual"], clickable=True),
    "Train": _Tab(cards.make_training_cards, [*_MODEL_CONTROLS, "frames"], clickable=True),
    "Explain": _Tab(
        cards.make_explanation_cards, [*_MODEL_CONTROLS, "disc"], looping=True, clickable=True
    ),
    "Features": _Tab(cards.make_feature_cards, [*_MODEL_CONTROLS, "feature"], looping=True),
    "Perturb": _Tab(cards.make_perturbation_cards, ["d", "lag"], looping=True),
    "Flow": _Tab(cards.make_flow_cards, ["field"]),
    "Landscape": _Tab(cards.make_landscape_cards, ["field"]),
}
_GRAPH_TABS = _TABS | {
    "Train": _TABS["Train"]._replace(controls=_MODEL_CONTROLS),
    "Features": _TABS["Explain"]._replace(make_cards=cards.make_feature_cards),
}


class FoamPage(FoamPageState):
    """Lays out the tabs, and connects them to the foam's playback source."""

    title = "Foam"

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self._source = FoamPlaybackSource(self)
        self.install_player(self._source, Card(self.job_client, wide=True, title="Flowing foam"))
        self._heading = make_heading("Foam")
        link_parameters(self.param.lit, self.screen.param.highlighted)
        self.screen.on("clicked", self._on_disc_click)
        self._built_layout_key: tuple[Any, ...] | None = None
        self.param.watch(self._rebuild_if_stale, ["model", "noise"])

    def controls(self, view: str) -> list[Any]:
        self.widget("disc", typed=True, placeholder="highest prediction")
        return [
            *self._tab.controls,
            self._heading,
            "preset",
            *PHYSICAL_PARAMETERS,
            self.row("seed", "speed"),
        ]

    def section(self, view: str) -> list[Any]:
        tab, screen_card, self._built_layout_key = (
            self._tab,
            self.attach_screen_card(),
            self._layout_key,
        )
        screen_card.hint = "Soft discs are pushed past an obstacle."
        screen_card.hint += " Click one to see why it got its colour." if tab.clickable else ""
        self.job_client.cancel("shap")
        self.param.update(lit=[], shap=None)
        self.screen.selected, self.player.looping = -1, tab.looping
        job_parameters = ["preset", *PHYSICAL_PARAMETERS, "seed", "model", "lag", "noise", "frames"]
        self.follow(self._source.apply_settings, *job_parameters)
        if self.current_segment:
            self._source.on_position(*self.player.position)
        view_cards = [screen_card, *tab.make_cards(self)]
        self.follow(self.player.flush, "target", "residual", "field", "feature", "shap")
        return view_cards

    @property
    def _tab(self) -> _Tab:
        return (_GRAPH_TABS if self.uses_graph else _TABS)[self.view]

    @property
    def _layout_key(self) -> tuple[Any, ...]:
        """The settings that determine the set of cards."""
        return self.view, bool(self.noise) if self.view == "Predict" else self.uses_graph

    def _rebuild_if_stale(self, *events: Any) -> None:
        if self._built_layout_key and self._built_layout_key != self._layout_key:
            self.rebuild()

    def _on_disc_click(self, disc: int) -> None:
        if disc >= 0 and self._tab.clickable:
            self.param.update(disc=disc, view=self.view if self._tab.looping else "Explain")
