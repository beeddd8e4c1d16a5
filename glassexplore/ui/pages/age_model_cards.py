"""Cards that explain a shipped age model, for a page with `n`, `model` and `feature`."""

from collections.abc import Sequence
from typing import Any

import param

from glassexplore.figures.papers.age_models import make_model_call
from glassexplore.figures.spec import Figure
from glassexplore.learn.age.model import AgeModel
from glassexplore.plots.common.style import format_symbols
from glassexplore.ui.components.card import Card
from glassexplore.ui.jobs.client import JobCallbacks

FEATURE_HELP = (
    "The most important come first. 'thermal' is the frame as it is; 'quieted' and 'minimised' "
    "have had 40 and 300 steps downhill in energy. gᴀᴀ(1.65) is a bin of g(r)."
)


def make_feature_selector(default: str | None = None) -> param.Selector:
    """Create the `feature` selector. Its options are set once the model has loaded."""
    return param.Selector(default=default, objects=[], check_on_set=False, doc=FEATURE_HELP)


def make_age_explanation_cards(page: Any, figures: Sequence[Figure]) -> list[Card]:
    """Create a card for each of `figures`, and draw them once the model has loaded.

    A link or a previous model may have set `page.feature` to a name that this model lacks.
    """
    cards = {figure: page.blank_card(figure.title, figure.hint) for figure in figures}
    feature_names: list[str] = []  # empty until the selected model has loaded

    def draw_cards(changed: str) -> None:
        for figure, card in cards.items():
            if changed in ("model", *figure.parameters):
                card.show_spec(figure.get_spec(page.param.values()), shared=True)

    def on_model_loaded(model: AgeModel) -> None:
        feature = page.feature if page.feature in model.ranking else model.ranking[0]
        page.param.feature.objects = {format_symbols(name): name for name in model.ranking}
        page.feature = feature
        feature_names.extend(model.ranking)
        draw_cards("model")

    def on_failure(reason: str) -> None:
        for card in cards.values():
            card.fail(reason)

    def load_model() -> None:
        feature_names.clear()
        for card in cards.values():
            card.start_waiting()
        callbacks, job_key = JobCallbacks(on_model_loaded, on_failure), next(iter(cards.values()))
        page.job_client.request(
            job_key, make_model_call(page.n, page.model), callbacks, shared=True
        )

    def on_feature_change() -> None:
        if page.feature in feature_names:
            draw_cards("feature")
        elif feature_names:
            load_model()

    page.follow(load_model, "n", "model")
    page.follow(on_feature_change, "feature")
    return list(cards.values())
