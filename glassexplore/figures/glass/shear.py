"""A glass under quasistatic shear: its stress, its stress drops and the model's prediction."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from glassexplore.figures.expression import Call, Expression, PrecomputedValue
from glassexplore.figures.glass import mobility_explanations
from glassexplore.figures.glass.analysis import make_frame_expression
from glassexplore.figures.glass.mobility import MobilityPrediction
from glassexplore.figures.particle_style import ParticleStyle
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.learn.scores import pearson
from glassexplore.learn.shear.model import shear_model
from glassexplore.measure.shear import (
    compute_nonaffine_displacements,
    compute_stress_curve,
    measure_shear_d2min,
)
from glassexplore.particles import Frame
from glassexplore.plots.particles import color_limits
from glassexplore.plots.shear import plot_displacement_field, plot_stress_curves
from glassexplore.settings.shear import DEFAULT_STRAIN, MODEL_TEMPERATURE
from glassexplore.simulate.shear import shear_quasistatic
from glassexplore.studies.shear.live import PartialShearRun

_MEAN_STRESS_STRAIN = 0.1  # beyond it, old and young glasses flow alike
_LONGEST_LINE = 3.0  # σ, approximately, in a displacement field
_MAX_SCORED_AGE = 1_000


@dataclass(frozen=True, eq=False)
class ShearPrediction(MobilityPrediction):
    """The shear model's prediction, which is mapped and explained like a mobility model's."""

    @classmethod
    def from_unsheared_frame(cls, frame: Frame, t_quench: float, seed: int) -> ShearPrediction:
        start = make_frame_expression({"t_quench": t_quench, "seed": seed}, frame)
        model = Call(shear_model).assign_name("model").precompute()
        features = model.call_method("features", start, check=True)
        features_value = features.assign_name("features").precompute()
        predicted = model.call_method("predict", features_value).assign_name("predicted")
        return cls(start, t_quench, model, features_value, predicted.precompute())

    @property
    def target(self) -> str:
        return "log₁₀ D²min"

    def make_style(self, values: PrecomputedValue) -> ParticleStyle:
        low, high = (round(limit, 2) for limit in color_limits(values.value))
        return ParticleStyle(values, f"predicted {self.target}", (low, high))


class ShearPosition(NamedTuple):
    """Sheared `runs` of one quench, up to frame `step`. The first run is the one on the screen."""

    t_quench: float
    seed: int
    runs: tuple[PartialShearRun, ...]
    step: int

    @property
    def drop_steps(self) -> list[int]:
        """The index of the frame after each stress drop so far."""
        return [step for step in self.runs[0].cores if step <= self.step]

    def get_drop_size(self, step: int) -> float:
        stress = self.runs[0].curve.stress
        return stress.iloc[step - 1] - stress.iloc[step]

    def find_drop_step(self, drop: int | None) -> int | None:
        """The step of drop number `drop`, from 1, or else of the largest; None if there is none."""
        steps = self.drop_steps
        if drop is None:
            return max(steps, key=self.get_drop_size, default=None)
        return steps[drop - 1] if drop <= len(steps) else None

    def make_run_call(self, run: PartialShearRun) -> Expression:
        start = make_frame_expression({"t_quench": self.t_quench, "seed": self.seed}, run.start)
        return Call(shear_quasistatic, start, strain=DEFAULT_STRAIN).assign_name("run")

    def make_frame_expression(self, step: int) -> PrecomputedValue:
        run = self.runs[0]
        return self.make_run_call(run).get_item(step).with_value(run.frames[step])


@define_figure(
    "Stress and strain",
    "The stress builds up, and drops where particles rearrange. Click a drop to see it.",
    parameters=["drop", "protocol", "active_force"],
)
def draw_stress_curves(
    position: ShearPosition, drop: int | None, protocol: str, active_force: float
) -> FigureSpec:
    curves = [
        Call(compute_stress_curve, position.make_run_call(run))
        .call_method("head", position.step + 1)
        .with_value(run.curve.head(position.step + 1))
        .assign_name("curve")
        for run in position.runs
    ]
    labels = [f"age {run.start.time:,g}" for run in position.runs]
    marked = position.find_drop_step(drop)
    plot = Call(plot_stress_curves, curves, labels, marked, xlim=(0, 100 * DEFAULT_STRAIN))
    notes = []
    for label, curve in zip(labels, (curve.value for curve in curves), strict=True):
        early = curve[curve.strain <= _MEAN_STRESS_STRAIN]
        notes.append(
            f"{label.capitalize()}: mean stress {early.stress.mean():z.2f} up to "
            f"{early.strain.iloc[-1]:.0%}, energy {curve.energy.iloc[0]:.3f} → "
            f"{curve.energy.iloc[-1]:.3f}."
        )
    if protocol or active_force:
        notes.append("These are plain quenches, without the other tabs' history or active force.")
    return FigureSpec(plot=plot, note=" ".join(notes))


@define_figure(
    "Stress drop", "How far each particle moved in that one step, beyond the shear itself."
)
def draw_displacements(position: ShearPosition, step: int) -> FigureSpec:
    before = position.make_frame_expression(step - 1).assign_name("before")
    call = Call(compute_nonaffine_displacements, before, position.make_frame_expression(step))
    displacements = call.assign_name("displacements").precompute()
    longest = np.linalg.norm(displacements.value, axis=1).max()
    magnification = float(f"{_LONGEST_LINE / longest:.1g}")
    note = (
        f"Drop {position.drop_steps.index(step) + 1}, at {position.runs[0].frames[step].time:.1%}: "
        f"the stress falls by {position.get_drop_size(step):.2g}. The longest move is "
        f"{longest:.2g} σ, and lines are magnified {magnification:g} ×."
    )
    plot = Call(plot_displacement_field, before, displacements, magnification)
    return FigureSpec(plot=plot, note=note)


@define_figure(
    "Prediction",
    "Bright particles should rearrange first. Click one to see why it got its colour.",
)
def draw_prediction(
    prediction: ShearPrediction, particle: int | None, truth: np.ndarray | None
) -> FigureSpec:
    note = f"Made before any shear, for the first {prediction.model.value.strain:.0%} of strain."
    if truth is not None:
        note += f" Pearson with what happened: {pearson(prediction.predicted.value, truth):z.2f}."
    if prediction.t_quench != MODEL_TEMPERATURE or prediction.frame.value.time > _MAX_SCORED_AGE:
        note += (
            f" The model was tested only at Tq = {MODEL_TEMPERATURE}, up to age "
            f"{_MAX_SCORED_AGE:,}."
        )
    return replace(
        mobility_explanations.draw_selected_particle.build_spec(prediction, particle), note=note
    )


def measure_truth(position: ShearPosition, prediction: ShearPrediction) -> np.ndarray | None:
    """(N,) log10 D²min at the strain of `prediction`, or None if `position` is before it."""
    frames = position.runs[0].frames[: position.step + 1]
    later = [frame for frame in frames if frame.time >= prediction.model.value.strain]
    return np.log10(measure_shear_d2min(frames[0], later[0])) if later else None
