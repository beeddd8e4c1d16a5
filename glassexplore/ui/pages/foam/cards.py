"""Builds the cards below the foam's screen, with one function per tab."""

from typing import Any

from glassexplore.figures.foam import explanations, flow, maps, sweep
from glassexplore.figures.spec import Figure
from glassexplore.learn.explain.explanation import rank_features
from glassexplore.ui.components.card import Card
from glassexplore.ui.components.live_plot import LivePlot
from glassexplore.ui.jobs.client import JobCallbacks
from glassexplore.ui.pages.foam.state import FoamPageState


def make_prediction_cards(page: FoamPageState) -> list[Card]:
    def get_baseline_status() -> str:
        return page.analysis.training_status if page.residual else ""

    cards = [
        _add_model_card(page, maps.draw_prediction, _make_linked_plot(page), immediate=True),
        page.add_live_card(
            maps.draw_truth, _make_linked_plot(page), partial=get_baseline_status, immediate=True
        ),
    ]
    if page.noise:
        for figure in (maps.draw_comparison_prediction, maps.draw_noisy_simulation):
            cards.append(
                page.add_live_card(figure, _make_linked_plot(page), partial=get_baseline_status)
            )
    return cards


def make_training_cards(page: FoamPageState) -> list[Card]:
    if page.uses_graph:
        curve_card = page.add_live_card(maps.draw_shipped_training_curve, LivePlot())
    else:
        curve_card = page.add_live_card(
            maps.draw_training_curve,
            LivePlot(),
            results=["analysis", "training"],
            partial=lambda: page.training.training_status,
        )
    return [
        curve_card,
        _add_model_card(page, maps.draw_latest_prediction, LivePlot(), immediate=True),
    ]


def make_explanation_cards(page: FoamPageState) -> list[Card]:
    _mark_explained_disc(page)
    if page.uses_graph:
        return [
            _add_model_card(page, explanations.draw_neighbor_influence, LivePlot(), immediate=True),
            _add_lasso_card(page, explanations.draw_truth_against_prediction, ["analysis"]),
        ]
    return [
        _add_model_card(page, explanations.draw_disc_contributions, immediate=True),
        _add_lasso_card(page, explanations.draw_truth_against_prediction, ["analysis"]),
        _add_model_card(page, explanations.draw_family_importance, immediate=True),
        _add_model_card(page, explanations.draw_beeswarm, immediate=True),
    ]


def make_feature_cards(page: FoamPageState) -> list[Card]:
    if page.uses_graph:
        _mark_explained_disc(page)
        return [
            _add_model_card(
                page, explanations.draw_influence_by_distance, LivePlot(), immediate=True
            )
        ]

    def update_feature_options() -> None:
        """List the features by rank, and replace a `page.feature` that the model does not have."""
        if page.shap is not None:
            ranked = page.param.feature.objects = rank_features(page.shap)
            page.feature = page.feature if page.feature in ranked else ranked[0]

    def request_shap() -> None:
        page.shap = None
        page.job_client.cancel("shap")
        if page.analysis and page.analysis.models:
            shap = explanations.make_shap_expression(page.analysis, page.target)
            callbacks = JobCallbacks(
                lambda estimate: setattr(page, "shap", estimate), dependence_card.fail
            )
            page.job_client.request("shap", shap, callbacks, shared=True)

    page.follow(update_feature_options, "shap", "feature")
    dependence_card = _add_lasso_card(page, explanations.draw_shap_dependence, ["analysis", "shap"])
    page.follow(request_shap, "analysis", "target")
    return [
        dependence_card,
        _add_model_card(page, explanations.draw_partial_dependence, immediate=True),
    ]


def make_perturbation_cards(page: FoamPageState) -> list[Card]:
    return [
        page.add_live_card(maps.draw_unperturbed_truth, _make_linked_plot(page), immediate=True),
        page.add_live_card(maps.draw_replica_mean, _make_linked_plot(page), immediate=True),
    ]


def make_flow_cards(page: FoamPageState) -> list[Card]:
    return [
        page.add_live_card(flow.draw_velocity_field, LivePlot()),
        page.add_live_card(flow.draw_flow_history, LivePlot(), results=["analysis", "mobility"]),
    ]


def make_landscape_cards(page: FoamPageState) -> list[Card]:
    return [
        _add_sweep_card(page, sweep.draw_regime_map),
        _add_sweep_card(page, sweep.draw_predictability_map),
    ]


def _add_sweep_card(page: FoamPageState, figure: Figure) -> Card:
    """Add a sweep map, on which a click or an arrow key selects another cell's settings."""

    def on_tap(f_ext: float, phi: float) -> None:
        page.param.update(sweep.find_nearest_settings(phi, f_ext))

    def on_arrow_key(right: int, up: int) -> None:
        page.param.update(sweep.find_nearest_settings(page.phi, page.f_ext, up, right))

    def draw_card() -> None:
        card.show_spec(figure.get_spec(page.param.values()), view=plot.draw)

    card = page.blank_card(figure.title, figure.hint)
    plot = LivePlot().enable_input(
        f"{figure.title}: the arrow keys change force and packing", on_tap, on_arrow_key
    )
    page.follow(lambda: page.job_client.schedule_draw(card, draw_card), *figure.parameters)
    return card


def _mark_explained_disc(page: FoamPageState) -> None:
    def update_selection() -> None:
        has_models = page.analysis and page.analysis.models
        disc = (
            explanations.select_explained_disc(page.analysis, page.target, page.disc)
            if has_models
            else -1
        )
        page.screen.selected = disc

    page.follow(update_selection, "analysis", "target", "disc")


def _make_linked_plot(page: FoamPageState) -> LivePlot:
    """Return a plot whose zoom is linked to the other maps of `page`."""
    return LivePlot(group=str(page.name))


def _add_model_card(
    page: FoamPageState, figure: Figure, plot: LivePlot | None = None, **options: Any
) -> Card:
    """Add a card that is marked as provisional while its model is training."""
    return page.add_live_card(
        figure, plot, partial=lambda: page.analysis.training_status, **options
    )


def _add_lasso_card(page: FoamPageState, figure: Figure, results: list[str]) -> Card:
    """Add a card whose lasso selection sets `page.lit`, until the plot's inputs change."""
    card = _add_model_card(page, figure, results=results)
    card.on_select(lambda discs: setattr(page, "lit", discs))
    page.follow(lambda: setattr(page, "lit", []), *results, *figure.parameters)
    return card
