"""The page with the foam paper's figures and those of the shipped models."""

from collections.abc import Sequence
from typing import Any

import param

from glassexplore.figures.papers.views import FOAM_VIEWS
from glassexplore.figures.spec import list_parameters
from glassexplore.settings.foam import DEFAULT_PRESET, LAGS, MODELS, PRESETS
from glassexplore.studies.foam.maps import PERTURBATIONS
from glassexplore.ui.components.widgets import make_tabs
from glassexplore.ui.pages.base import Page

_ABOUT = """\
The figures of *Predicting Plasticity in Two-Dimensional Foam Channel Flow Around an Obstacle*,
from our own runs.

**D²min** is how far a disc's neighbours move, within Δt, apart from any uniform deformation.
**Pearson** and **F1** are 1 for a perfect prediction.
"""
_PRESET_LABELS = {"stated": "As its text states", "published": "As published: the paper's figures"}
_CAPTION_CSS = '.tabs::before { content: attr(aria-label) ":"; align-self: center; opacity: 0.8; }'


class FoamPaperPage(Page):
    title = "Foam paper"
    about = _ABOUT

    view: Any = param.Selector(objects=list(FOAM_VIEWS))
    preset: Any = param.Selector(
        default=DEFAULT_PRESET,
        objects=list(PRESETS),
        doc="'stated' follows the paper's text; 'published' is what its figures were made with.",
    )
    lag: Any = param.Selector(default=300, objects=list(LAGS), label="Look ahead Δt")
    authors = param.Boolean(True, label="Ring the paper's values")
    example: Any = param.Selector(objects=[1, 2, 3], label="Test frame")
    target: Any = param.Selector(objects={"log D²min": "d2min", "neighbour change": "events"})
    model: Any = param.Selector(default="mechanics", objects=list(MODELS), label="Shipped model")
    d: Any = param.Selector(default=0.5, objects=list(PERTURBATIONS[1:]), label="Perturbation d")
    score: Any = param.Selector(
        objects={"Pearson": "pearson", "residual correlation": "residual", "F1": "f1"}
    )
    rank = param.Integer(1, bounds=(1, 12), label="Feature, by importance")
    polydispersity: Any = param.Selector(objects=[0.0, 0.05, 0.15], label="Polydispersity δ")

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self._preset_tabs = make_tabs(self.param.preset, _PRESET_LABELS, "Our runs")
        self._preset_tabs.stylesheets = [_CAPTION_CSS]
        self._preset_tabs.styles = {"flex": "1 1 100%"}
        self.param.watch(self._update_authors_switch, "preset")

    def controls(self, view: str) -> Sequence[Any]:
        self._update_authors_switch()
        return list_parameters(FOAM_VIEWS[view])

    def section(self, view: str) -> Sequence[Any]:
        return [self._preset_tabs, *(self.card(figure, shared=True) for figure in FOAM_VIEWS[view])]

    def _update_authors_switch(self, *events: Any) -> None:
        """Show the `authors` switch only for "published", the preset of the paper's values."""
        self.widget("authors").visible = self.preset == "published"
