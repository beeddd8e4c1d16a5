"""A fitted scikit-learn estimator as one function from rows of features to outputs."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.learn.custom.serialization import deserialize_estimator, serialize_estimator
from glassexplore.learn.evaluation.validation import fit_estimator
from glassexplore.learn.explain.explanation import iter_shap_estimates
from glassexplore.learn.training.gradient_descent import OUTLIER_LIMIT
from glassexplore.learn.training.network import Network
from glassexplore.support.errors import InputError

# Neighbours are correlated, so a few hundred rows determine little more than a shift.
_CORRECTION_PENALTY = 2000
_MIN_PROBABILITY = 1e-6


@dataclass(frozen=True, eq=False)
class Predictor:
    """Outputs `shift` + `scale` × the value of a regressor, or a classifier's probabilities."""

    estimator: Any  # a Network if equivalent: faster SHAP, and independent of the sklearn version
    is_classifier: bool
    shift: float = 0.0
    scale: float = 1.0
    bounds: np.ndarray | None = None  # (2, features): inputs are clipped to these
    corrections: tuple[Network, ...] = ()  # from fine-tuning: linear, and added to the outputs

    @classmethod
    def fit(
        cls,
        estimator: Any,
        rows: np.ndarray,
        truth: np.ndarray,
        seed: int,
        shift: float = 0.0,
        scale: float = 1.0,
        groups: np.ndarray | None = None,
    ) -> Predictor:
        """Fit a copy of `estimator`, with `seed` wherever its own is None; see `fit_estimator`."""
        from sklearn.base import clone, is_classifier

        fitted, classifies = clone(estimator), is_classifier(estimator)
        unseeded = [
            name
            for name, value in fitted.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        fitted.set_params(**dict.fromkeys(unseeded, seed))
        targets = truth if classifies else (truth - shift) / scale
        fitted = fit_estimator(fitted, rows, targets, groups, seed)
        with suppress(InputError):
            fitted = Network.from_sklearn(fitted)
        return cls(fitted, classifies, shift, scale)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """(rows,) values, or (rows, classes) probabilities."""
        outputs = self.shift + self.scale * self._call_estimator(self._clip_to_bounds(rows))
        if self.is_classifier and outputs.ndim == 1:
            outputs = np.column_stack([1 - outputs, outputs])
        outputs = outputs + sum(correction(rows) for correction in self.corrections)
        if self.corrections and self.is_classifier:
            outputs = outputs.clip(_MIN_PROBABILITY)
            outputs /= outputs.sum(axis=1, keepdims=True)
        return outputs

    @staticmethod
    def reduce_outputs(outputs: np.ndarray) -> np.ndarray:
        """Reduce each row of `outputs` to one number: the value, or the expected class."""
        return outputs if outputs.ndim == 1 else outputs @ np.arange(outputs.shape[1])

    def explain(
        self, features: pd.DataFrame, background: pd.DataFrame, seed: int
    ) -> Iterator[xr.Dataset]:
        """Yield SHAP estimates of the result of `reduce_outputs`."""
        readout = self.reduce_outputs if self.is_classifier else None
        if self.corrections:
            yield from iter_shap_estimates(self, features, background, readout, seed)
            return
        predict = self.estimator if isinstance(self.estimator, Network) else self._call_estimator
        best_estimator = _unwrap_search(self.estimator)
        values = features.to_numpy(float)
        clipped = pd.DataFrame(self._clip_to_bounds(values), columns=features.columns)
        for estimate in iter_shap_estimates(
            predict, clipped, background, readout, seed, estimator=best_estimator
        ):
            yield estimate.assign(
                value=estimate.value.copy(data=values),
                shap=self.scale * estimate.shap,
                base=self.shift + self.scale * estimate.base,
                prediction=self.shift + self.scale * estimate.prediction,
            )

    def add_correction(self, rows: np.ndarray, truth: np.ndarray) -> Predictor:
        """Return a copy that adds a ridge regression of its residuals. Any estimator allows it."""
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        outputs = self(rows)
        expected = np.eye(outputs.shape[1])[truth.astype(int)] if self.is_classifier else truth
        ridge = make_pipeline(StandardScaler(), Ridge(_CORRECTION_PENALTY))
        correction = Network.from_sklearn(ridge.fit(rows, expected - outputs))
        return replace(
            self, corrections=(*self.corrections, replace(correction, limit=OUTLIER_LIMIT))
        )

    def to_dataset(self) -> xr.Dataset:
        """Linear models and perceptrons are stored as arrays, and others through skops."""
        best_estimator = _unwrap_search(self.estimator)
        if isinstance(best_estimator, Network):
            data = best_estimator.to_dataset()
        else:
            data = xr.Dataset(
                {"skops": ("byte", np.frombuffer(serialize_estimator(best_estimator), np.uint8))}
            )
        for k, correction in enumerate(self.corrections):
            data.update(correction.to_dataset(f"correction_{k}_"))
        if self.bounds is not None:
            data["bounds"] = ("end", "feature"), self.bounds
        return data.assign(shift=self.shift, stretch=self.scale, corrections=len(self.corrections))

    @classmethod
    def from_dataset(cls, data: xr.Dataset, classifies: bool) -> Predictor:
        return cls(
            deserialize_estimator(data.skops.values.tobytes())
            if "skops" in data
            else Network.from_dataset(data),
            classifies,
            float(data.get("shift", 0.0)),
            float(data.get("stretch", 1.0)),
            data["bounds"].values if "bounds" in data else None,
            tuple(
                Network.from_dataset(data, f"correction_{k}_")
                for k in range(int(data.get("corrections", 0)))
            ),
        )

    def _clip_to_bounds(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.bounds is None else rows.clip(*self.bounds)

    def _call_estimator(self, rows: np.ndarray) -> np.ndarray:
        if isinstance(self.estimator, Network):
            return self.estimator(rows)
        if not self.is_classifier:
            return np.ravel(self.estimator.predict(rows))
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(rows)
        return np.eye(len(self.estimator.classes_))[self.estimator.predict(rows).astype(int)]


def _unwrap_search(estimator: Any) -> Any:
    """Return `estimator` with each parameter search replaced by its best estimator."""
    if hasattr(estimator, "best_estimator_"):
        return _unwrap_search(estimator.best_estimator_)
    if hasattr(estimator, "steps"):
        estimator = copy(estimator)
        estimator.steps = [(name, _unwrap_search(step)) for name, step in estimator.steps]
    return estimator
