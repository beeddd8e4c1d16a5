"""The tab Shear: a prediction for an aged glass, which is then sheared beside a young one."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from glassexplore.figures.expression import PROGRESS, Call
from glassexplore.figures.glass import mobility_explanations, shear
from glassexplore.figures.spec import Figure
from glassexplore.particles import Frame
from glassexplore.studies.age.samples import simulate_aged_frame
from glassexplore.studies.shear.live import PartialShearRun
from glassexplore.ui.components.card import Card
from glassexplore.ui.components.live_plot import LivePlot
from glassexplore.ui.jobs.client import JobCallbacks
from glassexplore.ui.pages.glass.mobility import make_selectable_map
from glassexplore.ui.pages.glass.shear_playback import ShearPlaybackSource
from glassexplore.ui.pages.glass.state import GlassPageState
from glassexplore.ui.playback.player import Player
from glassexplore.ui.playback.screen import Screen
from glassexplore.ui.playback.segments import Cursor

_GLASS_SETTINGS = ("t_quench", "age", "seed")
_YOUNG_AGE = 1
_MAP_STYLES = {"--picture-height": "max(320px, var(--plot-height))"}
_CLIP_LENGTH = 5  # steps between updates of the stress curve
_SCREEN_HINT = "The top slides to the right. Rings flash where the stress drops."


class ShearTab:
    """Adds its cards to `page`, and keeps them current until the tab is left."""

    def __init__(self, page: GlassPageState) -> None:
        self.page = page
        self._first_cursor: Cursor | None = None
        self._shown_drop_step: int | None = None
        self._is_new = True
        page.widget("particle", typed=True, placeholder="highest prediction")
        page.widget("drop", placeholder="largest so far")

        self.screen = screen = Screen(time_symbol="strain", time_unit="%")
        screen_card, source = (
            page.blank_card("Sheared glass", _SCREEN_HINT),
            ShearPlaybackSource(page),
        )
        self.player = Player(page.job_client, source, screen, screen_card, self._fail, _CLIP_LENGTH)
        screen.on("reset", lambda value: self._play())
        screen.on("clicked", self._select_particle)
        screen.param.watch(lambda event: setattr(page, "playing", event.new), "playing")

        purpose = "Choose a stress drop, by a click or with the arrow keys"
        self._curves = self._add_card(
            shear.draw_stress_curves,
            LivePlot().enable_input(purpose, self._select_nearest_drop, self._select_adjacent_drop),
        )
        self._displacements = self._add_card(shear.draw_displacements, LivePlot())
        self._prediction = self._add_card(shear.draw_prediction, make_selectable_map(page, "Shear"))
        self._explanation = self._add_card(mobility_explanations.draw_particle_shap)

        page.follow(self._start_ageing, *_GLASS_SETTINGS)
        page.follow(lambda: setattr(screen, "playing", page.playing), "playing")
        page.follow(self.player.flush, "speed", "prediction")
        page.follow(self._draw_prediction, "prediction", "particle", "shear_truth")
        page.follow(self._draw_explanation, "prediction", "particle")
        page.follow(self._measure_truth, "prediction", "shear_position")
        schedule_draw = partial(page.job_client.schedule_draw, (self, "draw"), self._draw_run)
        page.follow(schedule_draw, "shear_position", *shear.draw_stress_curves.parameters)

    def stop(self) -> None:
        """Cancel all jobs, and discard their results."""
        self.player.stop()
        self._first_cursor = self._shown_drop_step = None
        self.page.param.update(prediction=None, shear_position=None, shear_truth=None)
        for job in ("glass", "prediction", "draw"):
            self.page.job_client.cancel((self, job))

    def _add_card(self, figure: Figure, plot: LivePlot | None = None) -> _FigureCard:
        if plot:
            plot.styles = _MAP_STYLES
        return _FigureCard(figure, self.page.blank_card(figure.title, figure.hint), plot)

    # Jobs

    def _start_ageing(self) -> None:
        self.stop()
        if not self._is_new:  # the drop of a link stays, but another glass has other drops
            self.page.drop = None
        self._is_new = False
        for card in self.page.cards.values():
            card.start_waiting()
        self._request_glass(self.page.age, self._on_aged)

    def _request_glass(self, age: int, on_result: Callable[[Frame], None]) -> None:
        page = self.page
        call = Call(simulate_aged_frame, page.t_quench, age, page.seed, PROGRESS)
        callbacks = JobCallbacks(on_result, self._fail, self._report_progress)
        page.job_client.request((self, "glass"), call, callbacks, shared=True)

    def _on_aged(self, frame: Frame) -> None:
        page = self.page
        call = Call(shear.ShearPrediction.from_unsheared_frame, frame, page.t_quench, page.seed)
        callbacks = JobCallbacks(partial(setattr, page, "prediction"), self._fail_prediction)
        page.job_client.request((self, "prediction"), call, callbacks, shared=True)
        if page.age == _YOUNG_AGE:
            self._start_shear(frame)
        else:
            self._request_glass(_YOUNG_AGE, partial(self._start_shear, frame))

    def _start_shear(self, *frames: Frame) -> None:
        settings = tuple((name, getattr(self.page, name)) for name in _GLASS_SETTINGS)
        self._first_cursor = Cursor(settings, 0, tuple(map(PartialShearRun, frames)))
        self._play()

    def _play(self) -> None:
        if self._first_cursor:
            self.player.start(self._first_cursor)

    def _report_progress(self, fraction: float, task: str) -> None:
        for card in self.page.cards.values():
            if card.state == "waiting":
                card.report_progress(fraction, task)

    def _fail(self, message: str) -> None:
        self.stop()
        for card in self.page.cards.values():
            card.fail(message)

    def _fail_prediction(self, message: str) -> None:
        for target in (self._prediction, self._explanation):
            target.card.fail(message)

    # Cards

    def _measure_truth(self) -> None:
        page = self.page
        if page.prediction and page.shear_position and page.shear_truth is None:
            page.shear_truth = shear.measure_truth(page.shear_position, page.prediction)

    def _draw_prediction(self) -> None:
        if (page := self.page).prediction:
            self._prediction.draw(page.prediction, page.particle, page.shear_truth)

    def _draw_explanation(self) -> None:
        if (page := self.page).prediction:
            self._explanation.draw(page.prediction, page.particle)
        self.screen.selected = -1 if page.particle is None else page.particle

    def _draw_run(self) -> None:
        page, position = self.page, self.page.shear_position
        if position is None:
            return
        self._curves.draw(position, page.drop, page.protocol, page.active_force)
        step = position.find_drop_step(page.drop)
        if step is None:
            count = len(position.drop_steps)
            self._displacements.card.show(
                f"There is no drop {page.drop}: this glass has had {count} so far."
                if page.drop
                else "The stress has not dropped yet."
            )
        elif step != self._shown_drop_step:
            self._displacements.draw(position, step)
        self._shown_drop_step = step

    # Input

    def _select_particle(self, index: int) -> None:
        if index >= 0:
            self.page.particle = index

    def _select_nearest_drop(self, percent: float, stress: float) -> None:
        position = self.page.shear_position
        if position and position.drop_steps:
            strains = position.runs[0].curve.strain.rolling(2).mean().iloc[position.drop_steps]
            self.page.drop = int(abs(100 * strains - percent).argmin()) + 1

    def _select_adjacent_drop(self, right: int, up: int) -> None:
        position = self.page.shear_position
        if position and (steps := position.drop_steps):
            current = steps.index(position.find_drop_step(self.page.drop) or steps[-1]) + 1
            self.page.drop = min(max(current + right + up, 1), len(steps))


class _FigureCard(NamedTuple):
    figure: Figure
    card: Card
    plot: LivePlot | None

    def draw(self, *inputs: Any) -> None:
        view = self.plot.draw if self.plot else None
        self.card.show_spec(self.figure.build_spec(*inputs), view=view, shared=True)
