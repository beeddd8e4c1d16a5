"""The page with the age paper's figures and those of the continuous age models."""

from typing import Any

import param

from glassexplore.features.glass.pairs import PAIRS
from glassexplore.figures.papers.age_models import PAPER_BIN
from glassexplore.figures.papers.views import AGE_VIEWS
from glassexplore.figures.spec import list_parameters
from glassexplore.settings.age import AGE_MODEL_SIZES, AGE_MODELS, PAPER_SIZE
from glassexplore.settings.campaign import CONDITIONS, MAIN_CONDITIONS, MAIN_TEMPERATURES, Condition
from glassexplore.ui.pages.age_model_cards import make_age_explanation_cards, make_feature_selector
from glassexplore.ui.pages.base import Page

_ABOUT = """\
The figures of *Classifying the age of a glass based on structural properties*, from our own runs.

A liquid is quenched to Tq and waits for t_w. From one frame's pair distribution g(r), a network
names the decade of t_w. Model **S** trains at one Tq, and **M** at six.
"""


def _make_condition_selector(conditions: tuple[Condition, ...], default: str) -> param.Selector:
    labels = [condition.label for condition in conditions]
    return param.Selector(default=default, objects=labels, label="Quench temperature Tq")


class AgePaperPage(Page):
    title = "Age paper"
    about = _ABOUT

    view = param.Selector(objects=list(AGE_VIEWS))
    n: Any = param.Selector(
        default=PAPER_SIZE, objects={f"{n:,}": n for n in AGE_MODEL_SIZES}, label="Particles N"
    )
    condition = _make_condition_selector(CONDITIONS, "0.375")
    main_condition = _make_condition_selector(MAIN_CONDITIONS, "0.25")
    temperature = _make_condition_selector(tuple(map(Condition, MAIN_TEMPERATURES)), "0.1")
    pair: Any = param.Selector(objects=list(PAIRS), label="Pair of species")
    layers: Any = param.Selector(objects=[4, 12], label="Hidden layers")
    first_peak = param.Boolean(True, label="Keep g(r)'s first peak", doc="Off gives the paper's ĝ.")
    show_random = param.Boolean(
        False,
        label="The paper's random split too",
        doc="It puts neighbouring frames of one run in both the training and the test set.",
    )
    family: Any = param.Selector(
        objects={"M: several temperatures": "M", "S: one temperature": "S"}, label="Models"
    )
    model: Any = param.Selector(default="paper", objects=list(AGE_MODELS), label="Model")
    feature: Any = make_feature_selector(PAPER_BIN)
    told = param.Boolean(True, label="Tell the model Tq", doc="Otherwise it estimates that too.")
    split: Any = param.Selector(objects=["by run", "random"], label="Split")

    def controls(self, view: str) -> list[Any]:
        return list_parameters(AGE_VIEWS[view])

    def section(self, view: str) -> list[Any]:
        if view == "Explanation":
            return make_age_explanation_cards(self, AGE_VIEWS[view])
        return [self.card(figure, shared=True) for figure in AGE_VIEWS[view]]
