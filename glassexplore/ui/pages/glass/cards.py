"""The cards of the tabs Quench, Memory, Dynamics and Model of the Glass page."""

from dataclasses import replace

from glassexplore.figures.glass import dynamics, memory, quench
from glassexplore.figures.papers import age_models
from glassexplore.figures.spec import Figure
from glassexplore.ui.components.card import Card
from glassexplore.ui.components.live_plot import LivePlot
from glassexplore.ui.pages.age_model_cards import make_age_explanation_cards
from glassexplore.ui.pages.glass.state import GlassPageState

_EXPLANATION_FIGURES = [
    replace(age_models.draw_beeswarm, title="SHAP beeswarm"),
    replace(age_models.draw_partial_dependence, title="Partial dependence"),
    age_models.draw_shap_dependence,
]


def build_quench_cards(page: GlassPageState) -> list[Card]:
    return _add_live_cards(
        page,
        quench.draw_passive_age,
        quench.draw_pair_correlation,
        quench.draw_energy,
        quench.draw_fictive_temperature,
    )


def build_memory_cards(page: GlassPageState) -> list[Card]:
    figure, plot = memory.draw_response, LivePlot()
    response_card = page.blank_card(figure.title, figure.hint)

    def refresh_response() -> None:
        if isinstance(spec := figure.build_spec(page.change_snapshot), str):
            response_card.show(spec)
        else:
            response_card.show_spec(spec, view=plot.draw, shared=True)

    page.follow(refresh_response, *figure.parameters)
    return [
        response_card,
        *_add_live_cards(page, memory.draw_protocol, memory.draw_minimized_energy),
    ]


def build_dynamics_cards(page: GlassPageState) -> list[Card]:
    return _add_live_cards(
        page, dynamics.draw_relaxation_times, dynamics.draw_correlation_decay, dynamics.draw_msd
    )


def build_model_cards(page: GlassPageState) -> list[Card]:
    return [
        page.card(quench.draw_training_curve, shared=True),
        *make_age_explanation_cards(page, _EXPLANATION_FIGURES),
    ]


def _add_live_cards(page: GlassPageState, *figures: Figure) -> list[Card]:
    return [page.add_live_card(figure, LivePlot()) for figure in figures]
