"""Whether a liquid has reached equilibrium, from the fictive temperature of one frame."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.polynomial.polynomial import polyfit, polyval
from scipy.special import ndtri

from glassexplore.features.glass.ageing import compute_depth_and_heat
from glassexplore.learn.age.domain import validate_liquid
from glassexplore.learn.age.energy_landscape import TEMPERATURES, EnergyLandscape, load_shipped_fit
from glassexplore.learn.age.estimators import COVERAGE
from glassexplore.particles import Frame
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.glass import GlassSettings
from glassexplore.support.errors import InputError

_Z_SCORE = ndtri(0.5 + COVERAGE / 2)


@dataclass(frozen=True)
class FictiveTemperature:
    fictive: float
    low: float  # its 90% interval
    high: float
    temperature: float  # as given, or else estimated
    equilibrated: bool  # the two temperatures agree


@dataclass(frozen=True, eq=False)
class FictiveTemperatureEstimator:
    """Estimates the fictive temperature from a frame's depth, and the bath's from its heat."""

    landscape: EnergyLandscape
    scale: np.ndarray  # the temperature, as a polynomial in the heat
    noise: float  # √N times the relative error of that

    @classmethod
    def fit(cls, landscape: EnergyLandscape, frames: pd.DataFrame) -> FictiveTemperatureEstimator:
        """Fit to passive `frames`, with the columns n, t_quench and heat."""
        n, temperature, heat = frames[["n", "t_quench", "heat"]].to_numpy(float).T
        weights = np.sqrt(n) / temperature
        scale = polyfit(heat, temperature, 2, w=weights)
        return cls(landscape, scale, float(np.std((polyval(heat, scale) - temperature) * weights)))

    def estimate(self, depth: Any, heat: Any, n: Any, temperature: Any = None) -> pd.DataFrame:
        """Return the fields of `FictiveTemperature`, a row for each entry of `depth`."""
        landscape, depth, temperature_error = self.landscape, np.atleast_1d(depth), 0.0
        depths = landscape.predict_equilibrium_depth(TEMPERATURES)
        if temperature is None:
            temperature = polyval(heat, self.scale)
            slope = np.interp(temperature, TEMPERATURES, np.gradient(depths, TEMPERATURES))
            temperature_error = slope * self.noise * temperature / np.sqrt(n)
        deviation = np.hypot(
            landscape.predict_deviation(depth, n), np.interp(depth, depths, landscape.error)
        )
        fictive, low, high = (
            np.interp(depth + sign * _Z_SCORE * deviation, depths, TEMPERATURES)
            for sign in (0, -1, 1)
        )
        gap = depth - landscape.predict_equilibrium_depth(
            np.clip(temperature, *TEMPERATURES[[0, -1]])
        )
        is_equilibrated = np.abs(gap) <= _Z_SCORE * np.hypot(deviation, temperature_error)
        columns = fictive, low, high, temperature, is_equilibrated
        return pd.DataFrame(dict(zip(FictiveTemperature.__annotations__, columns, strict=True)))

    def to_dataset(self) -> xr.Dataset:
        return self.landscape.to_dataset().assign(
            scale=("heat_power", self.scale), heat_noise=self.noise
        )

    @classmethod
    def from_dataset(cls, data: xr.Dataset) -> FictiveTemperatureEstimator:
        return cls(EnergyLandscape.from_dataset(data), data.scale.values, float(data.heat_noise))


@validate_keywords
def fictive_temperature(frame: Frame, temperature: float | None = None) -> FictiveTemperature:
    r"""The temperature at which a Kob-Andersen liquid in equilibrium has the structure of `frame`.

    With $e$ the energy per particle of the minimised frame, and $e_\mathrm{eq}(T)$ its mean in
    equilibrium, the fictive temperature solves $e_\mathrm{eq}(T_f) = e$. It is returned as
    `fictive`, with a 90% interval from `low` to `high`. The frame counts as `equilibrated` if that
    holds its `temperature`, which is estimated from the heat in the frame unless it is given. An
    ageing glass has $T_f > T$, and one that has just been heated $T_f < T$.

    Units: ε_AA / k_B.

    Limits: measured from T = 0.45 to 1, extrapolated beyond, and cut off at 0.25 and 2. At least
    one frame in ten of a liquid in equilibrium is not called so, and an active frame never is. Any
    N from 256; the interval narrows as N grows. Another material, density or composition is
    refused, as is a minimised frame.

    >>> result = gx.fictive_temperature(gx.Glass(n=1000).advance(10))
    >>> result.low > result.temperature, result.equilibrated
    (True, False)
    """
    t_min, t_max = GlassSettings.param.t_quench.bounds
    if temperature is not None and not t_min <= temperature <= t_max:
        raise InputError(f"temperature must lie in {t_min} to {t_max:g}, not {temperature}.")
    depth, heat = compute_depth_and_heat(validate_liquid(frame))
    estimates = load_fictive_temperature_estimator().estimate(depth, heat, len(frame), temperature)
    estimates["equilibrated"] &= not frame.active
    return FictiveTemperature(*next(estimates.itertuples(index=False)))


@cache
def load_fictive_temperature_estimator() -> FictiveTemperatureEstimator:
    return FictiveTemperatureEstimator.from_dataset(load_shipped_fit("equilibrium"))
