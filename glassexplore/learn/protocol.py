"""The interface of a model: `Model` is required, and each other protocol is one capability.

Code that takes any model asks for a capability with `isinstance`, and never for a class. A model's
methods may take further optional arguments, such as an age model's `t_quench`.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol, Self, runtime_checkable

import pandas as pd
import xarray as xr

from glassexplore.features.custom import TargetFunction
from glassexplore.learn.training.outcomes import Target
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.particles import Frame
from glassexplore.settings.base import validate_keywords
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.storage import PathLike


@runtime_checkable
class Model(Protocol):
    """What every model implements."""

    def check(self, frame: Frame) -> None:
        """Raise InputError, with the cause, if `frame` is unlike the training frames."""

    def features(self, frame: Frame, *, check: bool = False) -> pd.DataFrame:
        """Return the inputs: a row per particle, or one for the frame. Only `check` rejects."""

    def predict(self, frame: Frame | pd.DataFrame) -> Any:
        """Predict for a frame, which is checked first, or for its `features`, which are not."""

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a file that `load_model` reads."""

    @classmethod
    def from_dataset(cls, data: xr.Dataset) -> Self:
        """The model from the contents of that file."""


@runtime_checkable
class RearrangementModel(Model, Protocol):
    """What `apply_plasticity` scores. `predict` must accept any subset of the feature rows."""

    @property
    def targets(self) -> tuple[str, ...]:
        """("d2min",), ("events",) or both. `predict` gives the first: log10 D²min or a probability.

        A model of both also has `probability(frame)`. It takes the target as the second argument of
        `explain` and `draw_partial_dependence`, and rows of features as the third of the latter.
        """

    @property
    def lag(self) -> float:
        """The time from a frame to the outcome that is predicted."""

    def neighborhood(self, frame: Frame) -> Neighborhood | None:
        """Return the neighbourhood of the targets in the unit of `frame`; None for the data's."""


@runtime_checkable
class CustomTargetModel(Protocol):
    """A dataclass whose `targets` can be ("own",) or ("own events",): a user's function."""

    @property
    def own_target(self) -> TargetFunction | None:
        """The user's target function. It is a dataclass field, which `load_model` sets."""

    @property
    def measured(self) -> Target:
        """The function, or else the target's name. InputError if the function was not loaded."""


@runtime_checkable
class Explainable(Protocol):
    """A model with SHAP values."""

    def explain(self, frame: Frame | pd.DataFrame) -> Iterator[xr.Dataset]:
        """Yield successive SHAP estimates for each feature row; see `iter_shap_estimates`."""

    def partial_dependence(self, feature: str) -> pd.Series:
        """Return the explained output, averaged over training rows, by the value of `feature`."""


@runtime_checkable
class NeighborModel(Model, Protocol):
    """A model that reads its neighbours' rows too, so `predict` needs the features of all."""

    def influence(
        self, frame: Frame | pd.DataFrame, particle: int, target: str | None = None
    ) -> pd.DataFrame:
        """Each neighbour's contribution to the prediction for the row `particle`."""


@runtime_checkable
class Tunable(Protocol):
    """A model that can be fine-tuned."""

    def fine_tune(self, frames: Iterable[Any], *, progress: Progress = ignore_progress) -> Self:
        """A new model, adapted to a run or to (before, after) pairs.

        `apply_plasticity` also passes those of `cutoffs` (a `Neighborhood`), `groups` (each pair's
        replica group, or None without replicas) and `seed` that the method declares.
        """


def get_targets(model: object) -> tuple[str, ...]:
    """Return the `targets` of a `RearrangementModel`, and () for any other `model`."""
    return model.targets if isinstance(model, RearrangementModel) else ()


def has_custom_target(model: object) -> bool:
    """Whether `model` predicts a user's target function."""
    is_custom = get_targets(model) in [("own",), ("own events",)]
    return is_custom and isinstance(model, CustomTargetModel)


def require_tunable(model: object) -> Tunable:
    if not isinstance(model, Tunable):
        raise InputError(f"model must have a method fine_tune, got {type(model).__name__}.")
    return model


@validate_keywords
def fine_tune[AnyModel: Tunable](
    model: AnyModel,
    frames: Iterable[Frame] | Iterable[tuple[Frame, Frame]],
    *,
    cutoffs: tuple[float, float] | None = None,
    t_quench: float | None = None,
    labels: Iterable[str] | None = None,
    steps: int | None = None,
    seed: int | None = None,
    progress: Progress = ignore_progress,
) -> AnyModel:
    """A copy of any `model`, adapted to your `frames`.

    | model | `frames` | also takes |
    |---|---|---|
    | shipped or live plasticity | a run, or (before, after) pairs | `cutoffs`, `steps`, `seed` |
    | from `train_plasticity` | the same | `seed` |
    | shipped age | frames whose `time` is their age | `t_quench` |
    | mobility | a run, or (before, after) pairs | `t_quench`, `steps`, `seed` |
    | from `train_age` | frames | `labels`: their classes, if their times do not say |

    Units: `cutoffs`, the inner and outer length of a bond, are in the frames' unit.

    Limits: it gives no score. `gx.apply_plasticity` and `gx.apply_age` fine-tune too, and score
    the result on frames that they hold out.

    >>> foam = gx.Foam.steady("published", n=300)
    >>> pair = foam.frame, foam.advance(300)
    >>> gx.fine_tune(gx.plasticity_model("position"), [pair], steps=5).predict(foam.frame).shape
    (300,)
    """
    require_tunable(model)
    arguments = {
        "cutoffs": cutoffs,
        "t_quench": t_quench,
        "labels": labels,
        "steps": steps,
        "seed": seed,
    }
    options = {name: value for name, value in arguments.items() if value is not None}
    return model.fine_tune(frames, progress=progress, **options)
