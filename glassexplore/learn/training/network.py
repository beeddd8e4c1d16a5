"""Linear models and perceptrons as plain arrays, which outlive any scikit-learn version."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import expit, softmax

from glassexplore.support.errors import InputError

_LINKS: dict[str, Any] = {
    "identity": lambda scores: scores,
    "logistic": expit,
    "softmax": lambda scores: softmax(scores, axis=-1),
}


@dataclass(frozen=True, eq=False)
class Network:
    """Standardisation, layers with ReLU between them, and a link. One layer is a linear model."""

    mean: np.ndarray  # (features,)
    scale: np.ndarray  # (features,)
    weights: tuple[np.ndarray, ...]  # each (inputs, outputs)
    biases: tuple[np.ndarray, ...]
    link: str = "identity"
    limit: float = np.inf  # standardised features are clipped to ± this

    def __call__(self, features: ArrayLike) -> np.ndarray:
        """(samples, outputs) values or probabilities; (samples,) if there is one output."""
        return self.apply_after_first_layer(
            self.standardize(features) @ self.weights[0] + self.biases[0]
        )

    def standardize(self, features: ArrayLike) -> np.ndarray:
        table = np.atleast_2d(np.asarray(features))
        if table.shape[-1] != len(self.mean):
            raise InputError(f"The model takes {len(self.mean)} features, not {table.shape[-1]}.")
        scores = table - self.mean
        scores /= self.scale
        scores.clip(-self.limit, self.limit, out=scores)
        return scores.astype(self.weights[0].dtype, copy=False)

    def apply_after_first_layer(self, first_layer: np.ndarray) -> np.ndarray:
        """The outputs, from the values of the first layer before its ReLU."""
        values = first_layer
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            values = np.maximum(values, 0) @ weights
            values += biases
        values = _LINKS[self.link](values)
        return values[..., 0] if values.shape[-1] == 1 else values

    def transform_outputs(self, matrix: ArrayLike, offsets: ArrayLike = 0.0) -> Network:
        """Return the network with its last layer multiplied by `matrix`, plus `offsets`."""
        dtype = self.weights[-1].dtype
        weights, biases = self.weights[-1] @ matrix, self.biases[-1] @ matrix + offsets
        return replace(
            self,
            weights=(*self.weights[:-1], weights.astype(dtype)),
            biases=(*self.biases[:-1], biases.astype(dtype)),
        )

    def select(self, *outputs: int) -> Network:
        """Return the network with only the outputs at the indices `outputs`."""
        return self.transform_outputs(np.eye(len(self.biases[-1]))[:, list(outputs)])

    @classmethod
    def from_sklearn(cls, fitted: Any) -> Network:
        """From a fitted linear model or ReLU MLP, alone or in a Pipeline after a StandardScaler.

        A classifier gives probabilities: of its second class if it has two, else of each class.
        """
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import StandardScaler

        *scalers, model = [step for _, step in getattr(fitted, "steps", [("", fitted)])]
        unsupported_error = InputError(
            f"{fitted} cannot be kept as plain arrays: only linear and logistic regression and "
            "ReLU perceptrons can, alone or after a StandardScaler."
        )
        if len(scalers) > 1 or not all(isinstance(step, StandardScaler) for step in scalers):
            raise unsupported_error
        if hasattr(model, "coefs_") and model.activation == "relu":
            weights, biases, link = model.coefs_, model.intercepts_, model.out_activation_
        elif hasattr(model, "coef_"):
            weights = [np.atleast_2d(model.coef_).T]
            biases = [np.zeros(weights[0].shape[1]) + model.intercept_]
            link = "identity"
            if isinstance(model, LogisticRegression):
                link = "logistic" if len(model.classes_) == 2 else "softmax"
        else:
            raise unsupported_error
        mean, scale = np.zeros(len(weights[0])), np.ones(len(weights[0]))
        for scaler in scalers:
            mean = scaler.mean_ if scaler.with_mean else mean
            scale = scaler.scale_ if scaler.with_std else scale
        if link not in _LINKS:
            raise unsupported_error
        network = cls(
            mean, scale, tuple(map(np.array, weights)), tuple(map(np.array, biases)), link
        )
        # Other estimators have coef_ too, but a link of their own.
        probe = mean + scale * np.linspace(-1, 1, 3)[:, None]
        if link == "identity" and not _has_same_predictions(network, fitted, probe):
            raise unsupported_error
        return network

    def to_dataset(self, prefix: str = "") -> xr.Dataset:
        """Return the arrays, named with `prefix` so that several networks can share a file."""
        arrays: dict[str, Any] = {
            f"{prefix}mean": (f"{prefix}units_0", self.mean),
            f"{prefix}scale": (f"{prefix}units_0", self.scale),
            f"{prefix}link": ((), self.link),
            f"{prefix}limit": ((), self.limit),
        }
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            units = (f"{prefix}units_{layer}", f"{prefix}units_{layer + 1}")
            arrays[f"{prefix}weights_{layer}"] = (units, weights)
            arrays[f"{prefix}biases_{layer}"] = (units[1], biases)
        return xr.Dataset(arrays)

    @classmethod
    def from_dataset(cls, data: xr.Dataset, prefix: str = "") -> Network:
        layers = range(sum(str(name).startswith(f"{prefix}weights_") for name in data))
        return cls(
            data[f"{prefix}mean"].values,
            data[f"{prefix}scale"].values,
            tuple(data[f"{prefix}weights_{layer}"].values for layer in layers),
            tuple(data[f"{prefix}biases_{layer}"].values for layer in layers),
            str(data[f"{prefix}link"].item()),
            float(data.get(f"{prefix}limit", np.inf)),
        )


def _has_same_predictions(network: Network, fitted: Any, probe: np.ndarray) -> bool:
    import pandas as pd

    names = getattr(fitted, "feature_names_in_", None)
    expected = fitted.predict(probe if names is None else pd.DataFrame(probe, columns=names))
    actual = network(probe).ravel()
    return (
        expected.dtype.kind == "f"
        and expected.size == actual.size
        and np.allclose(actual, expected.ravel(), rtol=1e-3, atol=1e-3 * np.abs(expected).max())
    )
