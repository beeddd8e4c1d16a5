"""A model made of a user's estimator and the spec of its features."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from glassexplore.features.custom import FeatureFunction, TargetFunction
from glassexplore.features.general import FeatureSpec, compute_features, require_compatible_frame
from glassexplore.features.round_off import compute_feature_bounds, flatten_round_off
from glassexplore.learn.base import ParticleModel, sample_background
from glassexplore.learn.custom.predictor import Predictor
from glassexplore.learn.explain.explanation import compute_partial_dependence
from glassexplore.learn.training.estimators import require_estimator, resolve_estimator
from glassexplore.learn.training.examples import (
    Pair,
    make_examples,
    select_pairs_at_one_lag,
    stack_examples,
)
from glassexplore.learn.training.outcomes import Target, measure_target
from glassexplore.learn.training.targets import resolve_target
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.particles import Frame
from glassexplore.settings.base import validate_keywords
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress

REGRESSION_TARGETS = ("d2min", "own")  # the targets that are not classes
_BACKGROUND_ROWS = 64


@dataclass(frozen=True, eq=False)
class CustomModel(ParticleModel):
    """A fitted scikit-learn estimator with its features.

    By `target`, it predicts log10 "d2min", the probability of "events", the "age" class, or the
    user's "own" numbers or "own events".
    """

    KIND = "custom model"
    JSON_FIELDS = ("target", "recipe", "classes", "training")

    target: str
    recipe: FeatureSpec
    classes: tuple[str, ...]  # of age
    training: dict[str, Any]  # estimator, settings and seed
    predictor: Predictor = field(repr=False)
    background: pd.DataFrame = field(repr=False)  # training rows, for SHAP
    functions: tuple[FeatureFunction, ...] = field(default=(), repr=False)  # named in `recipe`
    own_target: TargetFunction | None = field(default=None, repr=False)

    @classmethod
    def fit(
        cls,
        estimator: Any,
        features: pd.DataFrame,
        truth: np.ndarray,
        target: str,
        recipe: FeatureSpec,
        training: dict[str, Any],
        classes: tuple[str, ...] = (),
        groups: np.ndarray | None = None,
    ) -> CustomModel:
        """Fit a scikit-learn `estimator`, or a name in `ROW_ESTIMATORS`, with `training["seed"]`.

        If the rows include replicas, `groups` has each row's group, for internal validation splits.
        """
        # Perceptrons and rules for stopping expect values of about 1. A change of unit only shifts
        # log D²min. The user's own numbers reach the user's own estimator as they are.
        standardize = target == "own" and isinstance(estimator, str)
        shift = float(truth.mean()) if standardize or target == "d2min" else 0.0
        scale = float(truth.std()) if standardize else 1.0
        estimator = resolve_estimator(estimator, target not in REGRESSION_TARGETS, len(truth))
        require_estimator(estimator, target not in REGRESSION_TARGETS, target)
        rows, seed = _to_feature_array(features), training["seed"]
        predictor = Predictor.fit(estimator, rows, truth, seed, shift, scale, groups)
        predictor = replace(predictor, bounds=compute_feature_bounds(rows, features.columns))
        training = training | {"estimator": " ".join(repr(estimator).split())}
        background = _sample_background(rows, features.columns, seed)
        return cls(target, recipe, classes, training, predictor, background)

    @property
    def estimator(self) -> Any:
        """The fitted estimator or its Network. It predicts log10 D²min minus `predictor.shift`."""
        return self.predictor.estimator

    @property
    def targets(self) -> tuple[str, ...]:
        """A tuple of only `target`."""
        return (self.target,)

    @property
    def lag(self) -> float:
        """The time from a frame to the outcome that a plasticity model predicts."""
        return self.training["lag"]

    @property
    def measured(self) -> Target:
        """What a plasticity model predicts, as `measure_target` takes it."""
        return resolve_target(self.target, self.own_target, self.training["target"])

    def neighborhood(self, frame: Frame) -> Neighborhood | None:
        """The neighbourhood of training, or None if neither features nor target need one."""
        return Neighborhood.from_dict(self.training) if self.training.get("cutoff") else None

    def check(self, frame: Frame) -> None:
        """Raise InputError if `frame` has other species or another spacing than in training."""
        require_compatible_frame(self.recipe, frame)

    def features(self, frame: Frame, *, check: bool = False) -> pd.DataFrame:
        """A row for each particle, or for age one row."""
        if check:
            self.check(frame)
        table = compute_features(self.recipe, frame, self.functions)
        expected_columns = self.background.columns
        if len(missing := expected_columns.difference(table.columns, sort=False)):
            remedy = "Pass the functions that it had" if self.functions else "Train it again"
            raise InputError(f"The model needs other features, such as {missing[0]!r}. {remedy}.")
        return table[expected_columns]

    def predict(self, frame: Frame | pd.DataFrame) -> Any:
        """The name of an age class, or (N,) values with NaN at the edge of a field of view."""
        outputs = self.outputs(self._get_features(frame))
        if self.target == "age":
            names = [self.classes[k] for k in outputs.argmax(axis=1)]
            return names[0] if len(names) == 1 else np.array(names)
        values = Predictor.reduce_outputs(outputs)
        if isinstance(frame, Frame) and (neighborhood := self.neighborhood(frame)):
            values[neighborhood.is_near_edge(frame)] = np.nan
        return values

    def outputs(self, features: ArrayLike) -> np.ndarray:
        """(rows,) values of a regressor, or (rows, classes) probabilities; NaN if a feature is."""
        rows = np.asarray(features, float)
        has_nan = np.isnan(rows).any(axis=1)
        outputs = self.predictor(np.where(has_nan[:, None], self.background.iloc[0], rows))
        outputs[has_nan] = np.nan
        return outputs

    def explain(self, frame: Frame | pd.DataFrame) -> Iterator[xr.Dataset]:
        """Yield SHAP estimates of the prediction or, for age, of the expected class.

        Rows that lack a feature are left out, and `sample` numbers the others.
        """
        features = self._get_features(frame)
        known = np.flatnonzero(features.notna().all(axis=1))
        estimates = self.predictor.explain(
            features.iloc[known], self.background, self.training["seed"]
        )
        return (estimate.assign_coords(sample=known) for estimate in estimates)

    def partial_dependence(self, feature: str) -> pd.Series:
        return compute_partial_dependence(
            self.predictor, self.background, feature, Predictor.reduce_outputs
        )

    @validate_keywords
    def fine_tune(
        self,
        frames: Iterable[Frame] | Iterable[Pair],
        labels: Iterable[str] | None = None,
        *,
        seed: int = 0,
        progress: Progress = ignore_progress,
    ) -> CustomModel:
        """Return the model plus a ridge regression of its residuals on `frames`.

        A plasticity model takes a run or (before, after) pairs, and then predicts at their lag.
        An age model takes frames, whose classes are `labels` or else follow from their times.
        """
        training = self.training | {"fine_tuned": True}
        featurize = partial(self.features, check=True)
        if self.target == "age":
            frame_list: list[Any] = list(frames)
            truth = self._get_class_indices(frame_list, labels)
            features = pd.concat(map(featurize, frame_list))
        else:
            pairs, training["lag"] = select_pairs_at_one_lag(frames)
            measure = partial(measure_target, self.measured, self.neighborhood(pairs[0][0]))
            features, targets = stack_examples(make_examples(pairs, featurize, measure, progress))
            truth = targets[:, 0]
        rows = _to_feature_array(features)
        return replace(
            self,
            training=training,
            predictor=self.predictor.add_correction(rows, truth),
            background=_sample_background(
                np.vstack([rows, self.background]), features.columns, seed
            ),
        )

    def _encode_arrays(self) -> xr.Dataset:
        return self.predictor.to_dataset()

    @classmethod
    def _decode_arrays(cls, data: xr.Dataset) -> dict[str, Any]:
        return {
            "predictor": Predictor.from_dataset(
                data, data.attrs["target"] not in REGRESSION_TARGETS
            )
        }

    def _get_class_indices(self, frames: list[Frame], labels: Iterable[str] | None) -> np.ndarray:
        if frames and labels is None and self.training.get("edges"):
            return np.digitize([frame.time for frame in frames], self.training["edges"])
        names = [] if labels is None else list(map(str, labels))
        if not frames or len(names) != len(frames) or not set(names) <= set(self.classes):
            known = ", ".join(map(repr, self.classes))
            raise InputError(f"Fine-tuning needs frames, and `labels` with one of {known} each.")
        return np.array([self.classes.index(name) for name in names])


def _to_feature_array(features: pd.DataFrame) -> np.ndarray:
    rows = features.to_numpy(float, copy=True)
    flatten_round_off(rows, features.dtypes)
    return rows


def _sample_background(rows: np.ndarray, columns: pd.Index, seed: int) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=columns, copy=False)
    return sample_background(table, _BACKGROUND_ROWS, np.random.RandomState(seed))
