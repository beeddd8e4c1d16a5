"""The passive age of a Kob-Andersen glass, from one frame."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.features.glass.ageing import compute_age_features, measure_observables
from glassexplore.learn.age.domain import list_mismatches, to_reduced_units, validate_glass
from glassexplore.learn.age.estimators import PROBABILITIES, BayesEstimator, ClassEstimator
from glassexplore.learn.explain.explanation import compute_partial_dependence, rank_features
from glassexplore.particles import Frame, Trajectory
from glassexplore.particles.time_axis import check_ages
from glassexplore.settings.age import AGE_MODEL_SIZES, AGE_MODELS, PAPER_SIZE, TRAINED_AGES
from glassexplore.settings.base import validate_keywords
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.storage import PathLike, get_resource_path, load_dataset, save_dataset

KIND = "age model"
ACTIVE_TUNING_MESSAGE = (
    "An active glass has no known passive age to fine-tune on. "
    "To learn the time since its quench, use train_age."
)


@dataclass(frozen=True)
class AgeEstimate:
    log_age: float  # log10 of the passive age
    low: float  # its 90% interval
    high: float
    age_class: int  # 0 for the liquid, then one per decade
    class_probabilities: tuple[float, ...]
    t_quench: float  # as given, or else estimated
    unlike: tuple[str, ...]  # how the frame differs from the training data; empty if it does not


@dataclass(frozen=True, eq=False)
class AgeModel:
    """Reads a frame's passive age: the age of a passive quench with the same structure.

    That is the time since the quench only if the glass is passive and was cooled at once. Activity
    and slow cooling change the reading, and one frame need not reveal them.
    """

    name: str
    n: int
    estimator: BayesEstimator | ClassEstimator
    t_range: tuple[float, float]
    largest_misfit: float  # beyond which a frame counts as unusual
    history: pd.DataFrame  # the training curve: accuracy on held-out runs
    explanation: xr.Dataset  # `shap` and feature `value` (sample, feature) of training frames

    def check(self, frame: Frame, t_quench: float | None = None) -> None:
        """Raise InputError for another material, N, density, box or Tq, or a minimised frame."""
        validate_glass(frame, t_quench, self.t_range, self.n)

    def fitting(self, frames: Iterable[Frame], t_quench: float | None = None) -> Iterator[Frame]:
        """Yield the `frames` that pass `check`. If none does, raise the largest one's error."""
        has_passed, errors = False, {}
        for frame in frames:
            try:
                self.check(frame, t_quench)
            except InputError as error:
                errors[len(frame)] = error
            else:
                has_passed = True
                yield frame
        if errors and not has_passed:
            raise errors[max(errors)]

    def features(
        self, frame: Frame, t_quench: float | None = None, *, check: bool = False
    ) -> pd.DataFrame:
        """Return the model's inputs for `frame`, as one row."""
        glass = (
            validate_glass(frame, t_quench, self.t_range, self.n)
            if check
            else to_reduced_units(frame)
        )
        return self._compute_features(glass, t_quench)

    def predict(self, frame: Frame | pd.DataFrame, t_quench: float | None = None) -> Any:
        """log10 of the passive age of a frame, which is checked, or of each row of features."""
        if isinstance(frame, pd.DataFrame):
            return self.estimator.estimate(self._select_inputs(frame, t_quench)).log_age.to_numpy()
        estimate = self.estimate_from(self.features(frame, t_quench, check=True))
        for message in estimate.unlike:
            warnings.warn(message, stacklevel=2)
        return estimate.log_age

    def estimate(self, frame: Frame, t_quench: float | None = None) -> AgeEstimate:
        """The passive age with its interval, its class, and any reasons not to trust them."""
        glass = to_reduced_units(frame)
        unlike = list_mismatches(glass, t_quench, self.n, self.t_range)
        return self.estimate_from(self._compute_features(glass, t_quench), unlike)

    def estimate_from(self, features: pd.DataFrame, unlike: Iterable[str] = ()) -> AgeEstimate:
        """`estimate` from a frame's `features`; `unlike` lists its known mismatches."""
        row, messages = self.estimator.estimate(features).iloc[0], list(unlike)
        if not messages and row.misfit > self.largest_misfit:
            messages.append(
                "The structure is unlike any in training: the frame may be a liquid, younger than "
                "t = 1, active, at another temperature, or of another material."
            )
        if not messages and (row.high < 0 or row.low > 4):
            messages.append("The passive age lies beyond 1 to 10,000, so it is only a bound.")
        return AgeEstimate(
            float(row.log_age),
            float(row.low),
            float(row.high),
            int(row.age_class),
            tuple(map(float, row[PROBABILITIES])),
            float(row.t_quench),
            tuple(messages),
        )

    def explain(
        self, frame: Frame | pd.DataFrame, t_quench: float | None = None
    ) -> Iterator[xr.Dataset]:
        """Yield SHAP estimates of `estimator.label`, for a frame or for rows of features."""
        rows = self.features(frame, t_quench, check=True) if isinstance(frame, Frame) else frame
        return self.estimator.explain(self._select_inputs(rows, t_quench), self.background)

    @property
    def background(self) -> pd.DataFrame:
        """The features of the training frames in `explanation`."""
        return self.explanation.value.to_pandas()

    @property
    def ranking(self) -> list[str]:
        """The features by their mean absolute SHAP value, the largest first."""
        return rank_features(self.explanation)

    def partial_dependence(self, feature: str) -> pd.Series:
        """The mean of `estimator.label` over `background`, by the value of `feature`."""
        return compute_partial_dependence(self.estimator, self.background, feature)

    @validate_keywords
    def fine_tune(
        self,
        frames: Iterable[Frame],
        t_quench: float | None = None,
        *,
        progress: Progress = ignore_progress,
    ) -> AgeModel:
        """The model shifted to fit a few frames of a passive quench, whose `time` is their age."""
        if not isinstance(self.estimator, BayesEstimator):
            raise InputError("The paper's model cannot be fine-tuned. Take one of the others.")
        if t_quench is None:
            raise InputError("Fine-tuning an age model needs the quench temperature, t_quench.")
        youngest, oldest = TRAINED_AGES
        run = Trajectory.of(frames)
        check_ages(run[:1])
        in_range = [frame for frame in run if youngest <= frame.time <= oldest]
        if not in_range:
            raise InputError("Fine-tuning needs frames whose time lies between 1 and 10,000.")
        if any(frame.active for frame in in_range):
            raise InputError(ACTIVE_TUNING_MESSAGE)
        rows: list[pd.DataFrame] = []
        for frame in self.fitting(in_range, t_quench):
            progress(len(rows) / len(in_range), "Fine-tuning")
            rows.append(self.features(frame, t_quench).assign(log_age=np.log10(frame.time)))
        estimator, offset = self.estimator.fine_tune(pd.concat(rows))
        # Moved by as much as the model, the training frames keep their SHAP values.
        explanation = self.explanation.assign(value=self.explanation.value + offset)
        return replace(self, estimator=estimator, explanation=explanation)

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        history = xr.DataArray(self.history, dims=("step", "curve"))
        data = xr.merge([self.estimator.to_dataset(), self.explanation, {"history": history}])
        data.attrs = {
            "name": self.name,
            "n": self.n,
            "columns": self.estimator.columns,
            "t_range": self.t_range,
            "largest_misfit": self.largest_misfit,
            "step": self.history.index.name,
        }
        save_dataset(data, path, KIND, overwrite=overwrite)

    @classmethod
    def from_dataset(cls, data: xr.Dataset) -> AgeModel:
        estimator_class = ClassEstimator if data.name == "paper" else BayesEstimator
        return cls(
            data.name,
            data.n,
            estimator_class.from_dataset(data, data.attrs["columns"]),
            tuple(data.t_range),
            data.largest_misfit,
            data.history.to_pandas().rename_axis(index=data.attrs["step"], columns=None),
            data[["shap", "value", "prediction", "base"]],
        )

    def _compute_features(self, glass: Frame, t_quench: float | None) -> pd.DataFrame:
        """Return the `features` of `glass`, which is in reduced units."""
        if t_quench is not None and not 0 < t_quench <= 1:
            raise InputError(f"t_quench must lie between 0 and 1, not {t_quench}.")
        observed = {name: values[None] for name, values in measure_observables(glass).items()}
        return self._select_inputs(compute_age_features(observed, glass.box.area), t_quench)

    def _select_inputs(self, table: pd.DataFrame, t_quench: float | None) -> pd.DataFrame:
        """Return the model's columns of `table`, of which only t_quench may be missing."""
        table = table if t_quench is None else table.assign(t_quench=t_quench)
        columns = [name for name in self.estimator.columns if name != "t_quench" or name in table]
        if missing := [name for name in columns if name not in table]:
            raise InputError(f"The table lacks the feature {missing[0]!r}. Pass model.features(…).")
        return table[columns]


@cache
def age_model(n: int = PAPER_SIZE, name: str = "structure") -> AgeModel:
    """The shipped model of a Kob-Andersen glass's passive age, for frames of `n` particles.

    The passive age is that of a passive quench with the same structure. `name` says what the model
    sees: "structure" the energy and virial of each kind of pair as the heat is taken out, "pairs"
    the three g(r), and "energy" U/N. These apply Bayes' rule to Gaussian features. "paper" is the
    age paper's perceptron M. `predict` gives the age, and `estimate` adds an interval and a class.

    Units: log10 of the glass's time; lengths in σ_AA.

    Limits: `n` is 1,000 or 10,000, Tq 0.1 to 0.375, and ages 1 to 10⁴. Another material and a
    minimised frame are refused. `predict` also refuses another size, density or composition, which
    `estimate` names in `unlike`.

    >>> result = gx.age_model(n=1000).estimate(gx.Glass(n=1000).advance(10), t_quench=0.25)
    >>> result.low < result.log_age < result.high
    True
    """
    if n not in AGE_MODEL_SIZES or name not in AGE_MODELS:
        raise InputError(
            f"There is no age model {name!r} for n = {n}. The models are {', '.join(AGE_MODELS)}, "
            f"each for n = {' or '.join(map(str, AGE_MODEL_SIZES))}."
        )
    path = get_resource_path("data", "glass", "models", f"{name}_n{n}.nc")
    return AgeModel.from_dataset(load_dataset(path, KIND))


def load_nearest_age_model(particle_count: int) -> AgeModel:
    """Load the shipped `structure` model whose N is nearest to `particle_count`."""
    return age_model(min(AGE_MODEL_SIZES, key=lambda n: abs(n - particle_count)))
