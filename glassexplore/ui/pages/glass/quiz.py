"""The tab Guess, on which the user and the model each estimate the hidden age of a glass."""

import json
from typing import Any, NamedTuple

import param
from panel.custom import JSComponent

from glassexplore.figures.expression import Call
from glassexplore.figures.glass import quiz
from glassexplore.figures.glass.quench import format_age_estimate
from glassexplore.figures.spec import Figure
from glassexplore.particles import Frame
from glassexplore.settings.age import AGE_CLASSES
from glassexplore.studies.age.tracking import AgeMeasurement, classify_age
from glassexplore.ui.components.assets import STYLESHEET, read_assets
from glassexplore.ui.components.card import Card
from glassexplore.ui.components.live_plot import LivePlot
from glassexplore.ui.jobs.client import JobCallbacks
from glassexplore.ui.pages.glass import jobs
from glassexplore.ui.pages.glass.state import GUESS_CHOICES, MAX_PUZZLE, NO_GUESS, GlassPageState


class QuizAnswer(NamedTuple):
    """The user's first `guess` of an age class. The browser stores it as a JSON array."""

    guess: str
    user_correct: bool
    model_correct: bool


class GuessButtons(JSComponent):
    """One button per age class. In a list, arrow keys would submit each option that they pass."""

    choices = param.List(list(GUESS_CHOICES))
    guess = param.String(NO_GUESS)
    answers = param.String(doc="The page's answers as JSON, which the browser stores for its tab.")

    _esm = read_assets("guess_buttons.js")
    _stylesheets = [STYLESHEET, read_assets("live.css")]  # noqa: RUF012


class AgeQuiz:
    """Records one answer per puzzle, since its age depends on neither `t_quench` nor the model."""

    def __init__(self, page: GlassPageState) -> None:
        self.page = page
        page.param.watch(lambda event: self._select_next_puzzle(), "next_puzzle")
        page.param.watch(self._on_glass_changed, ["puzzle", "t_quench"])

    def build_cards(self) -> list[Card]:
        page, buttons = self.page, GuessButtons(sizing_mode="stretch_width", margin=(4, 0))
        hint = "How old is the glass below? You against the model."
        card = page.blank_card("Verdict", hint, wide=True, controls=[buttons])

        def request_frames() -> None:
            page.puzzle_measurement = None
            card.start_waiting()
            call = quiz.make_frames_call(page.puzzle, page.t_quench)
            page.job_client.request(card, call, JobCallbacks(on_frames, card.fail), shared=True)

        def on_frames(frames: tuple[Frame, Frame]) -> None:
            call = Call(jobs.measure_age, frames[1], page.model, page.t_quench)
            page.job_client.request(card, call, JobCallbacks(on_measurement, card.fail))

        def on_measurement(measurement: AgeMeasurement) -> None:
            page.puzzle_measurement = measurement

        def refresh_result() -> None:
            if page.puzzle_measurement:
                self._record_answer()
                card.show(self._format_result())
            buttons.param.update(guess=page.guess, answers=json.dumps(page.answers))

        buttons.on_msg(lambda event: self._on_message(event.data))
        page.follow(request_frames, "puzzle", "t_quench", "model")
        page.follow(refresh_result, "puzzle_measurement", "guess", "answers")
        figures = quiz.draw_particles, quiz.draw_pair_correlation
        return [card, *map(self._add_figure_card, figures)]

    def _add_figure_card(self, figure: Figure) -> Card:
        page, plot = self.page, LivePlot()
        card = page.blank_card(figure.title, figure.hint)

        def refresh_card() -> None:
            card.show_spec(figure.get_spec(page.param.values()), view=plot.draw, shared=True)

        page.follow(refresh_card, *figure.parameters)
        return card

    def _record_answer(self) -> None:
        page, measurement = self.page, self.page.puzzle_measurement
        if page.guess in GUESS_CHOICES and page.puzzle not in page.answers:
            true_class = classify_age(measurement.frame.time)
            predicted_class = AGE_CLASSES[measurement.estimate.age_class]
            answer = QuizAnswer(page.guess, page.guess == true_class, predicted_class == true_class)
            page.answers = page.answers | {page.puzzle: answer}

    def _format_result(self) -> str:
        page, answers = self.page, self.page.answers.values()
        user_score = sum(answer.user_correct for answer in answers)
        model_score = sum(answer.model_correct for answer in answers)
        scores = f"Right so far, of {len(answers)}: you {user_score}, the model {model_score}."
        if page.puzzle not in page.answers:
            return f"Choose an age to see the answer.\n{scores if answers else ' '}"
        age, guess = page.puzzle_measurement.frame.time, page.answers[page.puzzle].guess
        estimate = format_age_estimate(page.puzzle_measurement.estimate)
        return f"The glass is {age:,g} old. You said {guess}; the model reads {estimate}.\n{scores}"

    def _on_glass_changed(self, *events: Any) -> None:
        page = self.page
        page.puzzle_measurement = None
        if page.puzzle in page.answers and [event.name for event in events] == ["t_quench"]:
            self._select_next_puzzle()  # the age of this one has been revealed
        page.guess = page.answers[page.puzzle].guess if page.puzzle in page.answers else NO_GUESS

    def _select_next_puzzle(self) -> None:
        """Select the next puzzle that has no answer."""
        puzzle = self.page.puzzle % MAX_PUZZLE + 1
        while puzzle in self.page.answers:
            puzzle = puzzle % MAX_PUZZLE + 1
        self.page.puzzle = puzzle

    def _on_message(self, message: dict[str, Any]) -> None:
        page = self.page
        if "next" in message:
            page.param.trigger("next_puzzle")
        elif "guess" in message and page.guess == NO_GUESS:
            page.guess = message["guess"]
        elif "stored_answers" in message:
            stored = json.loads(message["stored_answers"])
            answers = {int(puzzle): QuizAnswer(*row) for puzzle, row in stored.items()}
            answers |= page.answers
            guess = answers[page.puzzle].guess if page.puzzle in answers else page.guess
            page.param.update(answers=answers, guess=guess)
