"""How likely a frame's features are at each age and quench temperature.

The features are Gaussian about a mean that is a polynomial in log age and temperature, with a
covariance that varies smoothly with temperature. Bayes' rule on that one model gives the age, its
interval, the temperature if it is not known, and how unusual the frame is.
"""

from dataclasses import dataclass, fields, replace
from functools import lru_cache

import numpy as np
import xarray as xr
from numpy.polynomial.legendre import legvander2d
from scipy.linalg import cholesky, solve_triangular

LOG_AGES = np.linspace(-0.3, 4.3, 231)[:-1] + 0.01  # a little past the training ages, 1 to 10⁴

_AGE_DEGREE = 3
_TEMPERATURE_DEGREE = 3
_BANDWIDTH = 0.08  # of temperature, over which covariances are pooled
_SHRINKAGE = 1e-3


@dataclass(frozen=True, eq=False)
class AgeLikelihood:
    temperatures: np.ndarray  # (K,) those trained on
    coefficients: np.ndarray  # (terms, features) of the mean
    scatter: np.ndarray  # (K, features, features): covariance about the mean at each temperature
    weights: np.ndarray  # (K,) relative number of frames behind each covariance
    liquid: np.ndarray  # (features,) the mean before the quench

    @classmethod
    def fit(cls, features: np.ndarray, log_age: np.ndarray, t_quench: np.ndarray) -> AgeLikelihood:
        """Fit to (frames, features) `features`; `log_age` is NaN for frames of the liquid."""
        is_quenched = np.isfinite(log_age)
        liquid = features[~is_quenched].mean(axis=0)
        features, log_age, t_quench = (
            features[is_quenched],
            log_age[is_quenched],
            t_quench[is_quenched],
        )
        temperatures, counts = np.unique(t_quench, return_counts=True)
        basis = _evaluate_basis(log_age, t_quench, temperatures)
        coefficients = np.linalg.lstsq(basis, features)[0]
        residuals = features - basis @ coefficients
        grouped_residuals = [residuals[t_quench == temperature] for temperature in temperatures]
        scatter = np.array([part.T @ part / len(part) for part in grouped_residuals])
        return cls(temperatures, coefficients, scatter, counts / counts.max(), liquid)

    def predict_mean(self, log_age: np.ndarray, t_quench: np.ndarray | float) -> np.ndarray:
        return (
            _evaluate_basis(log_age, t_quench + 0 * log_age, self.temperatures) @ self.coefficients
        )

    def compute_distances(self, features: np.ndarray, t_quench: float) -> tuple[np.ndarray, float]:
        """Squared Mahalanobis distances (frames, ages + the liquid), and log det covariance."""
        center, whitening, means, log_determinant = _compute_whitening(self, float(t_quench))
        whitened = (features - center) @ whitening
        squared = (
            (whitened**2).sum(axis=1)[:, None] - 2 * whitened @ means.T + (means**2).sum(axis=1)
        )
        return squared, log_determinant

    def shift_mean(self, offset: np.ndarray) -> AgeLikelihood:
        coefficients = self.coefficients.copy()
        coefficients[0] += offset
        return replace(self, coefficients=coefficients)

    def to_dataset(self) -> xr.Dataset:
        dimensions = [
            "trained",
            ("term", "column"),
            ("trained", "column", "other"),
            "trained",
            "column",
        ]
        return xr.Dataset(
            {
                field.name: (names, getattr(self, field.name))
                for field, names in zip(fields(self), dimensions, strict=True)
            }
        )

    @classmethod
    def from_dataset(cls, data: xr.Dataset) -> AgeLikelihood:
        return cls(*(data[field.name].values for field in fields(cls)))


@lru_cache(maxsize=400)  # three models' grids of temperatures: at most 150 MB
def _compute_whitening(
    model: AgeLikelihood, t_quench: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Return the origin and matrix that whiten the noise, the whitened means, and log det."""
    kernel = model.weights * np.exp(-0.5 * ((model.temperatures - t_quench) / _BANDWIDTH) ** 2)
    covariance = np.tensordot(kernel / kernel.sum(), model.scatter, 1)
    covariance += np.diag(_SHRINKAGE * covariance.diagonal() + 1e-14)
    root = cholesky(covariance, lower=True, check_finite=False)
    whitening = solve_triangular(root, np.eye(len(root)), lower=True, check_finite=False).T
    means = np.vstack([model.predict_mean(LOG_AGES, t_quench), model.liquid])
    center = means[len(means) // 2].copy()
    return center, whitening, (means - center) @ whitening, 2 * float(np.log(root.diagonal()).sum())


def _evaluate_basis(
    log_age: np.ndarray, t_quench: np.ndarray, trained_temperatures: np.ndarray
) -> np.ndarray:
    degrees = [_AGE_DEGREE, min(_TEMPERATURE_DEGREE, len(trained_temperatures) - 1)]
    return legvander2d(log_age / 2 - 1, (t_quench - 0.24) / 0.14, degrees)
