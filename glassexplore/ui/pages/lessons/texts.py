"""The lessons. The tests check each answer on the lesson's own settings."""

from typing import Any, NamedTuple

from glassexplore.settings.age import PASSIVE_AGE
from glassexplore.ui.pages.age_paper.page import AgePaperPage
from glassexplore.ui.pages.base import Page
from glassexplore.ui.pages.foam.page import FoamPage
from glassexplore.ui.pages.glass.page import GlassPage


class Lesson(NamedTuple):
    """An exercise that is shown above an instance of `page` with the parameters `settings`."""

    number: int
    question: str
    task: str
    answer: str
    page: type[Page]
    settings: dict[str, Any]

    @property
    def texts(self) -> list[str]:
        """The heading, task and answer, as `Toolbar.lesson` takes them."""
        return [f"Lesson {self.number}. {self.question}", self.task, self.answer]

    def set_up(self, **overrides: Any) -> Page:
        """Return a new page for this lesson, with `overrides` in place of its `settings`."""
        page = self.page(**(self.settings | overrides))
        page.toolbar.lesson = self.texts
        return page


_LESSONS = [
    Lesson(
        1,
        "Where does a foam yield?",
        "Watch where the rings appear. Then shrink the obstacle, down to nothing.",
        "At the obstacle. Discs within two diameters of it have a D²min over ten times that of "
        "the discs far from it, which slide along as a solid. Without an obstacle the whole foam "
        "slides as one block, and almost nothing rearranges.",
        FoamPage,
        {"view": "Predict"},
    ),
    Lesson(
        2,
        "When does it jam?",
        "Lower the driving force a step at a time, until the badge turns. Put it back to 0.001, "
        "and raise φ instead. Then find these foams on the tab Landscape.",
        "A foam has a yield force. This one flows at f_ext = 0.001 and is arrested at 0.0002: "
        "it does not merely slow down, as a liquid would. Squeezing it raises the yield force, "
        "so that at φ = 1.6 even 0.001 is too weak.",
        FoamPage,
        {"view": "Flow"},
    ),
    Lesson(
        3,
        "What did the model really learn?",
        "The paper's model scores well. Compare it with position alone, switch on “Residual "
        "only”, and then choose the model “mechanics”.",
        "Mostly where the obstacle is. Position alone scores within 0.05 of the paper's model, "
        "and its residual score, the correlation that is left once position is allowed for, is "
        "small. The mechanics model keeps over 0.5: it knows which discs will move. Always ask "
        "what a trivial model would score.",
        FoamPage,
        {"view": "Predict", "preset": "published", "model": "ridge", "lag": 300},
    ),
    Lesson(
        4,
        "How much does the future depend on the start?",
        "Raise the perturbation d from 0.1 to 1, and watch the correlation of the two maps.",
        "Less than you might think. Up to d = 0.3 the discs slip back into their places, and the "
        "maps correlate above 0.85: the structure decides what yields, so it can be predicted. "
        "By d = 1 discs land in new places, and the correlation is far lower.",
        FoamPage,
        {"view": "Perturb", "d": 0.1, "lag": 300},
    ),
    Lesson(
        5,
        "Can you guess the age of a glass?",
        "Guess the ages of five glasses. Who wins, you or the model?",
        "Young and old glasses look alike, and blind guessing is right about one time in four. The "
        "model is usually within a factor of three. It first takes the heat out of the frame, and "
        "then reads how deep the glass has sunk in energy, which no eye can see. Strictly it "
        f"reads {PASSIVE_AGE}. These glasses are such quenches; an active one would fool it.",
        GlassPage,
        {"view": "Guess"},
    ),
    Lesson(
        6,
        "How does a random split flatter a score?",
        "These scores come from runs that the model never saw. Switch on the paper's random "
        "split, which deals the frames of every run into both training and test. What changes?",
        "The score rises by about 0.1, though the model is no better. Frames from one run resemble "
        "each other, most of all in a cold glass. So a test frame has near twins in training, and "
        "the model is rewarded for recognising the run. Only whole runs held out tell how it will "
        "do on a new glass.",
        AgePaperPage,
        {"view": "Classes", "main_condition": "0.1", "show_random": False},
    ),
    Lesson(
        7,
        "Would it work on a real foam?",
        "Say a camera finds a bubble's centre to 0.01 diameters. Raise Noise to that, and on to "
        "0.03. Which of the maps still look like the truth?",
        "Not that of “mechanics”, which falls from over 0.85 to under 0.7. It reads the net force "
        "on each disc, a tiny difference of large contact forces, and the noise swamps that. "
        "“measured” first lets the frame relax, which undoes most of the error, and keeps over "
        "0.8. Simulating the noisy frame does about as well, but needs the true forces and drive.",
        FoamPage,
        {"view": "Predict", "lag": 300},
    ),
    Lesson(
        8,
        "Does a glass remember its history?",
        "This glass ages at 0.3. At t = 1,000 it is warmed to 0.6, where equilibrium lies at "
        "about the depth that it has reached by then. Will it stay at that depth? Watch the "
        "Response. Then move the temperature to 1, and watch the Depth.",
        "It remembers. The energy rises by about 0.015, and then turns back: the Kovacs hump. So "
        "temperature and energy do not fix its state. In the cold its fast rearrangements went too "
        "far and its slow ones not far enough, and the fast ones are the first to undo that. "
        "Melting wipes the memory: at T = 1 the glass is soon as shallow as it was at its quench.",
        GlassPage,
        {"view": "Memory", "t_quench": 0.3, "seed": 2, "protocol": "T=0.6 at 1000", "steer": True},
    ),
    Lesson(
        9,
        "Why do some particles move first?",
        "Each replica starts from the same frame, with other noise. If moving were pure chance, "
        "their mean would fade to one colour. Does it? Then click a bright particle, and see "
        "whether the reasons are its own or its surroundings' (near, around, far).",
        "Partly by chance, but the patches stay: the frame decides who is likely to move. The "
        "model sees only that frame, and correlates over 0.45 with the mean of the replicas, more "
        "than with a single one. A particle's own energy gives under 0.25. Most of the reasons lie "
        "in its surroundings: it moves early where the packing is poor over a few diameters, "
        "so that the energy is high and bonds slide easily.",
        GlassPage,
        {"view": "Future", "predictor": "structure", "lag": 100, "replicas": 8},
    ),
    Lesson(
        10,
        "Why is an old glass stronger?",
        "One glass is sheared at two ages. Compare stresses and energies, at first and at the "
        "end. Then click some drops of the old glass's curve: how much of it gives way?",
        "It has sunk deeper in energy, so it takes more stress to make it rearrange: up to 10% of "
        "strain, its mean stress is over 1.2 times the young one's. In a drop some particles "
        "give way, and move over twice as far as most. The drops undo the ageing: by the end, "
        "the old glass's energy has risen, and it has lost much of its lead. So small a "
        "glass is noisy: with some other seeds, the young one bears as much, or more.",
        GlassPage,
        {"view": "Shear", "t_quench": 0.35, "age": 1000},
    ),
]
LESSONS = {lesson.number: lesson for lesson in _LESSONS}
