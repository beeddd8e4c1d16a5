"""Figures of a glass of hidden age. Their generated code has the puzzle number, and not the age."""

from glassexplore.figures.expression import PROGRESS, Call
from glassexplore.figures.glass.analysis import make_pair_correlation_call
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.plots.particles import particle_map
from glassexplore.plots.quench import plot_pair_correlation_with_liquid
from glassexplore.studies.age.samples import MAX_QUIZ_AGE, simulate_quiz_glass


def make_frames_call(puzzle: int, t_quench: float) -> Call:
    """Return the call that simulates the frames (liquid, glass) of `puzzle`."""
    call = Call(simulate_quiz_glass, puzzle, t_quench, progress=PROGRESS)
    return call.assign_name("liquid_and_glass")


@define_figure(
    "Mystery glass",
    f"It was quenched between 1 and {MAX_QUIZ_AGE:,.0f} time units ago.",
    parameters=["puzzle", "t_quench"],
)
def draw_particles(puzzle: int, t_quench: float) -> FigureSpec:
    frames = make_frames_call(puzzle, t_quench)
    return FigureSpec(frames, Call(particle_map, frames.get_item(1)))


@define_figure(
    "Its pair distribution",
    "A clue, perhaps. The dotted lines are the liquid.",
    parameters=["puzzle", "t_quench"],
)
def draw_pair_correlation(puzzle: int, t_quench: float) -> FigureSpec:
    frames = make_frames_call(puzzle, t_quench)
    liquid_g, g = (make_pair_correlation_call(frames.get_item(index)) for index in (0, 1))
    return FigureSpec(frames, Call(plot_pair_correlation_with_liquid, g, liquid_g))
