"""The tabs Future and Explain: a mobility prediction, its replicas and its SHAP values."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from glassexplore.figures.expression import PROGRESS, Call, Expression
from glassexplore.figures.glass import mobility, mobility_explanations
from glassexplore.figures.glass.mobility import MobilityPrediction
from glassexplore.figures.spec import Figure
from glassexplore.learn.explain.explanation import rank_features
from glassexplore.particles import Frame
from glassexplore.studies.age.samples import simulate_aged_frame
from glassexplore.ui.components.card import Card
from glassexplore.ui.components.live_plot import LivePlot
from glassexplore.ui.jobs.client import JobCallbacks
from glassexplore.ui.pages.glass.state import GlassPageState

_STAGES = ("frame", "prediction", "result")  # of `_MobilityPipeline`, each with one job
_MIN_DIRECTION_COSINE = 0.7  # an arrow key selects within about 45° of its direction


def cancel_jobs(page: GlassPageState) -> None:
    """Cancel the jobs of both tabs."""
    for stage in _STAGES:
        page.job_client.cancel((__name__, stage))


def build_future_cards(page: GlassPageState) -> list[Card]:
    pipeline = _MobilityPipeline(page, "futures")
    pipeline.add_card(mobility.draw_prediction, make_selectable_map(page))
    pipeline.add_card(mobility.draw_truth, _make_map(page), needs_result=True)
    for figure in (mobility.draw_score_by_replica_count, mobility.draw_truth_against_prediction):
        pipeline.add_card(figure, LivePlot(), needs_result=True)
    return pipeline.start(
        lambda prediction: prediction.make_replicas_call(page.replicas), "replicas"
    )


def build_explain_cards(page: GlassPageState) -> list[Card]:
    def update_feature_choices() -> None:
        # `cause` may come from a URL, and need not be a feature of this model.
        if page.reasons is not None:
            ranked = page.param.cause.objects = rank_features(page.reasons)
            page.cause = page.cause if page.cause in ranked else ranked[0]

    page.widget("particle", typed=True, placeholder="highest prediction")
    pipeline = _MobilityPipeline(page, "reasons")
    page.follow(update_feature_choices, "reasons", "cause")
    pipeline.add_card(mobility_explanations.draw_selected_particle, make_selectable_map(page))
    pipeline.add_card(mobility_explanations.draw_particle_shap)
    for figure in (
        mobility_explanations.draw_family_importance,
        mobility_explanations.draw_beeswarm,
        mobility_explanations.draw_shap_dependence,
    ):
        pipeline.add_card(figure, needs_result=True)
    pipeline.add_card(mobility_explanations.draw_partial_dependence)
    return pipeline.start(mobility_explanations.make_shap_call)


class _MobilityPipeline:
    """Runs three jobs in sequence: the aged frame, its prediction, and a progressive result.

    The prediction is stored in `page.prediction`, and each estimate of the result in the page
    parameter named `result_name`.
    """

    def __init__(self, page: GlassPageState, result_name: str) -> None:
        self._page, self._result_name = page, result_name
        self._cards: list[Card] = []
        self._result_cards: list[Card] = []  # those of `_cards` that need the result
        self._frame: Frame | None = None
        self._result_call: Expression | None = None
        self._result_status = ""  # empty once the result is final
        page.param.update(prediction=None, futures=None, reasons=None)

    def add_card(
        self, figure: Figure, plot: LivePlot | None = None, needs_result: bool = False
    ) -> None:
        """Add a card for `figure`, which is drawn into `plot` if that is given.

        `figure.build_spec` receives the prediction, the result if `needs_result`, and then
        `figure.parameters`.
        """
        page, card = self._page, self._page.blank_card(figure.title, figure.hint)
        required = ["prediction", self._result_name] if needs_result else ["prediction"]
        inputs = [*required, *figure.parameters]

        def draw_card() -> None:
            is_ready = all(getattr(page, name) is not None for name in required)
            arguments = (getattr(page, name) for name in inputs)
            if spec := is_ready and figure.build_spec(*arguments):
                status = self._result_status if needs_result else ""
                card.show_spec(spec, view=plot.draw if plot else None, partial=status, shared=True)
            else:
                card.start_waiting()

        page.follow(draw_card, *inputs)
        self._cards.append(card)
        if needs_result:
            self._result_cards.append(card)

    def start(
        self, make_result_call: Callable[[MobilityPrediction], Expression], *parameters: str
    ) -> list[Card]:
        """Start the jobs and return the cards. `make_result_call` reads the page's `parameters`."""
        page = self._page

        def request_frame() -> None:
            cancel_jobs(page)
            self._frame = self._result_call = None
            page.param.update({"prediction": None, self._result_name: None})
            for card in self._cards:
                card.start_waiting()
            call = Call(simulate_aged_frame, page.t_quench, page.age, page.seed, PROGRESS)
            self._request_job("frame", call, on_frame, self._cards)

        def on_frame(frame: Frame) -> None:
            self._frame = frame
            request_prediction()

        def request_prediction() -> None:
            page.prediction = None
            if self._frame is not None:
                settings = page.t_quench, page.seed, page.lag, page.target, page.predictor
                call = Call(MobilityPrediction.from_frame, self._frame, *settings)
                self._request_job("prediction", call, on_prediction, self._cards)

        def on_prediction(prediction: MobilityPrediction) -> None:
            # Replicas measure both targets, so a change of target must not restart them.
            if (call := make_result_call(prediction)) != self._result_call:
                self._result_call, self._result_status = call, "Refining"
                store_result = partial(setattr, page, self._result_name)
                store_result(None)
                self._request_job("result", call, store_result, self._result_cards)
            page.prediction = prediction

        page.follow(request_frame, "t_quench", "age", "seed")
        page.follow(request_prediction, "lag", "target", "predictor", *parameters)
        return self._cards

    def _request_job(
        self, stage: str, call: Expression, on_result: Callable[[Any], Any], cards: list[Card]
    ) -> None:
        """Replace the job of `stage` with `call`, and show its progress and errors in `cards`."""

        def on_progress(fraction: float, task: str) -> None:
            for card in cards:
                card.report_progress(fraction, task)

        def on_error(message: str) -> None:
            for card in cards:
                card.fail(message)

        def on_done() -> None:
            if stage == "result":
                self._result_status = ""
                for card in cards:
                    if card.figure_result:
                        card.finish()

        callbacks = JobCallbacks(on_result, on_error, on_progress, on_done)
        self._page.job_client.request((__name__, stage), call, callbacks, shared=True)


def _make_map(page: GlassPageState) -> LivePlot:
    """Return a plot that is taller than the default, and zooms with the tab's other map."""
    plot = LivePlot(group=f"{page.name} future")
    plot.styles = {"--picture-height": "58vh"}
    return plot


def make_selectable_map(page: GlassPageState, view: str = "Explain") -> LivePlot:
    """Return a map in which a click or an arrow key selects the particle to explain in `view`."""

    def select_nearest(x: float, y: float) -> None:
        if page.prediction:
            distances = np.hypot(*_compute_offsets(page.prediction.frame.value, [x, y]).T)
            page.param.update(particle=int(distances.argmin()), view=view)

    def select_in_direction(right: int, up: int) -> None:
        if page.prediction:
            frame = page.prediction.frame.value
            current = mobility_explanations.resolve_particle_index(page.prediction, page.particle)
            offsets = _compute_offsets(frame, frame.positions[current])
            distances = np.hypot(*offsets.T)
            # The 1e-9 excludes the current particle.
            is_candidate = offsets @ [right, up] > _MIN_DIRECTION_COSINE * distances + 1e-9
            nearest = int(np.where(is_candidate, distances, np.inf).argmin())
            page.param.update(particle=nearest, view=view)

    label = "Choose a particle to explain, by a click or with the arrow keys"
    return _make_map(page).enable_input(label, select_nearest, select_in_direction)


def _compute_offsets(frame: Frame, point: Any) -> np.ndarray:
    """Return the minimum-image vectors from `point` to each particle, of shape (N, 2)."""
    return frame.box.minimum_image(frame.positions - point)
