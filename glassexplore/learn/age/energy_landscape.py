"""The mean inherent-structure energy of a glass, by quench temperature and age.

The depth is U/N of the minimised frame. It falls with log age until it reaches that of the liquid
in equilibrium. This surface gives a fictive temperature and, shifted, the age of an active glass.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.polynomial.legendre import legval2d
from numpy.polynomial.polynomial import polyfit, polyval

from glassexplore.settings.age import PAPER_SIZE
from glassexplore.support.storage import get_resource_path, load_dataset

KIND = "energy landscape"
TEMPERATURES = np.geomspace(0.25, 2, 211)

_AGING_TERMS = 3, 3  # in log age and in temperature
_LOG_TIMES = np.linspace(0, 6, 601)
_REWEIGHTING_STEPS = 3
_NOISE_TEMPERATURES = TEMPERATURES[[45, -1]]  # 0.39 and 2; the noise is not extrapolated beyond


@dataclass(frozen=True, eq=False)
class EnergyLandscape:
    liquid: np.ndarray  # the equilibrium depth, as a polynomial in ln T
    ageing: np.ndarray  # the depth far from equilibrium, in Legendre terms
    rounding: float  # the depth range of the crossover from `ageing` to `liquid`
    noise: np.ndarray  # √N times a frame's deviation from the mean, as a polynomial in the depth
    error: np.ndarray  # of `liquid` itself, at the TEMPERATURES

    @classmethod
    def fit(cls, frames: pd.DataFrame) -> EnergyLandscape:
        """Fit to passive `frames`: n, t_quench, age, depth, and time `since` the previous frame.

        An infinite age stands for a liquid in equilibrium. `error` is left at zero.
        """
        from scipy.optimize import least_squares

        # The parameters are the three terms of `liquid`, then `rounding`, then `ageing`.
        start = np.concatenate(
            [[-3.62, 0.13, 0, 0.005, -3.67], np.zeros(np.prod(_AGING_TERMS) - 1)]
        )
        start[4 + _AGING_TERMS[1]] = -0.03
        log_age = np.log10(frames.age.to_numpy())
        n, t_quench, depth = frames[["n", "t_quench", "depth"]].to_numpy(float).T

        def build_landscape(parameters: np.ndarray, noise: np.ndarray) -> EnergyLandscape:
            terms = parameters[4:].reshape(_AGING_TERMS)
            return cls(parameters[:3], terms, abs(parameters[3]), noise, 0 * TEMPERATURES)

        def compute_residuals(
            parameters: np.ndarray, noise: np.ndarray, weights: np.ndarray
        ) -> np.ndarray:
            expected = build_landscape(parameters, noise).predict_depth(log_age, t_quench)
            return (depth - expected) * weights

        parameters, noise = start, np.array([0.22, 0.0])
        for _ in range(_REWEIGHTING_STEPS):  # the weights depend on the fit
            model = build_landscape(parameters, noise)
            sample_weights = model.compute_sample_weights(frames)
            deviation = model.predict_deviation(model.predict_depth(log_age, t_quench), n)
            weights = np.sqrt(sample_weights) / deviation
            parameters = least_squares(
                compute_residuals, parameters, args=(noise, weights), method="lm"
            ).x
            residuals = compute_residuals(parameters, noise, np.ones(len(n)))
            noise_estimates = np.abs(residuals) * np.sqrt(n * np.pi / 2)
            noise = polyfit(depth - residuals, noise_estimates, 1, w=np.sqrt(sample_weights))
        return build_landscape(parameters, noise)

    def add_jackknife_error(self, others: list[EnergyLandscape]) -> EnergyLandscape:
        """Return a copy with the jackknife error from `others`, each fitted without one run."""
        curves = np.array([other.predict_equilibrium_depth(TEMPERATURES) for other in others])
        return replace(self, error=np.sqrt(len(others) - 1) * curves.std(axis=0))

    def predict_equilibrium_depth(self, temperature: Any) -> Any:
        return polyval(np.log(temperature), self.liquid)

    def predict_depth(self, log_age: Any, t_quench: Any) -> Any:
        """Return the depth at `log_age` and `t_quench`, averaged over runs."""
        log_age, t_quench = np.broadcast_arrays(log_age, t_quench)
        is_equilibrium = np.isinf(log_age)
        # Above about T = 0.4 the decay is the same, and only its final value differs.
        scaled_temperature = 2 * np.tanh((t_quench - 0.1) / 0.25) - 1
        aging_depth = legval2d(
            np.where(is_equilibrium, 0, log_age / 2 - 1), scaled_temperature, self.ageing
        )
        equilibrium_depth = self.predict_equilibrium_depth(np.maximum(t_quench, TEMPERATURES[0]))
        excess = self.rounding * np.logaddexp(0, (aging_depth - equilibrium_depth) / self.rounding)
        return equilibrium_depth + np.where(is_equilibrium, 0, excess)

    def predict_deviation(self, depth: Any, n: Any) -> Any:
        """Return the standard deviation of frames of `n` particles about the mean `depth`."""
        clipped_depth = np.clip(depth, *self.predict_equilibrium_depth(_NOISE_TEMPERATURES))
        return polyval(clipped_depth, self.noise) / np.sqrt(n)

    def estimate_equilibration_time(self, t_quench: float) -> float:
        """Return when the mean depth is within one deviation (N = 10,000) of its final value."""
        equilibrium_depth = self.predict_equilibrium_depth(t_quench)
        excess = self.predict_depth(_LOG_TIMES, t_quench) - equilibrium_depth
        log_times = _LOG_TIMES[excess < self.predict_deviation(equilibrium_depth, PAPER_SIZE)]
        return float(10 ** log_times[0]) if len(log_times) else np.inf

    def compute_sample_weights(self, frames: pd.DataFrame) -> np.ndarray:
        """Return each frame's weight: its time `since` the previous over the correlation time.

        That is the shorter of the age and the equilibration time. No weight exceeds 1.
        """
        times = {t: self.estimate_equilibration_time(t) for t in frames.t_quench.unique()}
        correlation_time = np.minimum(frames.age, frames.t_quench.map(times))
        return np.minimum(frames.since / correlation_time, 1).to_numpy()

    def to_dataset(self) -> xr.Dataset:
        dimensions = ["power", ("age_term", "temperature_term"), (), "noise_power", "temperature"]
        names = (field.name for field in fields(self))
        return xr.Dataset(
            {
                name: (dimension, getattr(self, name))
                for name, dimension in zip(names, dimensions, strict=True)
            }
        )

    @classmethod
    def from_dataset(cls, data: xr.Dataset) -> EnergyLandscape:
        values: list[Any] = [data[field.name].values[()] for field in fields(cls)]
        return cls(*values)


def load_shipped_fit(name: str) -> xr.Dataset:
    return load_dataset(get_resource_path("data", "glass", "past", f"{name}.nc"), KIND)
