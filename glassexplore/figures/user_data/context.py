"""The inputs from which the figures of a user's runs are built."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from glassexplore.figures.expression import Call, Evaluator, PrecomputedValue
from glassexplore.figures.spec import Figure, FigureSpec
from glassexplore.support.errors import InputError

SNAPSHOT_MESSAGE = "A single snapshot shows no motion. A model can predict some from it."


class CachedCall(Call):
    """A call that stores its result in `value`, so that several figures share one computation."""

    value: Any = None

    def evaluate(self, evaluator: Evaluator) -> Any:
        if self.value is None:
            self.value = super().evaluate(evaluator)
        return self.value


class FigureUnavailableError(InputError):
    """The data does not define one figure. Other figures are not affected."""


class ModelChoice(NamedTuple):
    """The user's choice of a model to train or apply, with its options."""

    task: str  # train on "plasticity" or "age", or apply a "shipped" or a "shipped-age" model
    estimator: str
    edges: Sequence[float] | None
    model: str  # a shipped plasticity model's name, "auto", or a custom model's .nc file
    preset: str
    fine_tune_on: int
    t_quench: float | None
    active: bool


@dataclass(frozen=True)
class AnalysisContext:
    """The values that `Figure.parameters` can name.

    Its expressions have been evaluated, so a figure's `build_spec` can read their `value`.
    """

    runs: list[PrecomputedValue]  # Trajectory values; all but the first are only for learning
    analysis: CachedCall | None = None
    report: CachedCall | None = None
    model_reason: str = ""  # why the model was selected, if that was automatic
    shap: CachedCall | None = None  # None for a graph network
    frame: int = 0
    pair: int = 0
    wavenumber: float | None = None
    color_by: str = ""  # the property that colours the snapshot
    property_names: tuple[str, ...] = ()  # of a typical frame
    particle_count: int = 0  # of a typical frame

    def get_spec(self, figure: Figure) -> FigureSpec | str:
        """Return the spec of `figure`, or a message that explains why there is none."""
        return figure.get_spec(vars(self))
