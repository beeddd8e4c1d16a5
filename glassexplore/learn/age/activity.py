"""Map an active glass to the passive one that it resembles, to estimate its age."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import softmax

from glassexplore.features.glass.ageing import compute_minimized_terms
from glassexplore.learn.age.domain import validate_liquid
from glassexplore.learn.age.energy_landscape import EnergyLandscape, load_shipped_fit
from glassexplore.learn.age.estimators import summarize_posterior
from glassexplore.learn.age.likelihood import LOG_AGES
from glassexplore.particles import Frame
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.glass import GlassSettings
from glassexplore.support.errors import InputError

SETTINGS = ["t_quench", "active_force", "persistence_time"]

# The ranges of the training runs.
_RANGES = {"t_quench": (0.1, 0.375), "active_force": (0, 1), "persistence_time": (0.1, 10)}
_SURFACE_ERROR = 0.001  # of the passive depth, which matters for large N
_HEATING_ERROR = 0.25  # relative


@dataclass(frozen=True)
class ActiveAge:
    log_age: float  # log10 of the time since the quench
    low: float  # its 90% interval
    high: float
    t_effective: float  # a passive quench to this temperature has the same structure at that age


@dataclass(frozen=True, eq=False)
class ActivityMap:
    """Activity raises the effective temperature by `strength` f² τ / (τ + `crossover`).

    The depth is a weighted sum of `MINIMIZED_FEATURES`, which is less noisy than the energy.
    """

    weights: np.ndarray  # a constant, then one for each feature
    landscape: EnergyLandscape
    strength: float
    crossover: float

    @classmethod
    def fit(
        cls, weights: np.ndarray, landscape: EnergyLandscape, frames: pd.DataFrame
    ) -> ActivityMap:
        """Fit to active `frames`, with the columns of `EnergyLandscape.fit` and `SETTINGS`."""
        from scipy.optimize import least_squares

        sample_weights = landscape.compute_sample_weights(frames)
        precision = np.sqrt(sample_weights) / landscape.predict_deviation(frames.depth, frames.n)

        def compute_residuals(parameters: np.ndarray) -> np.ndarray:
            heating = cls(weights, landscape, *parameters).compute_heating(
                frames.active_force, frames.persistence_time
            )
            expected = landscape.predict_depth(np.log10(frames.age), frames.t_quench + heating)
            return (frames.depth - expected) * precision

        return cls(
            weights, landscape, *least_squares(compute_residuals, [0.3, 2.0], bounds=(0, np.inf)).x
        )

    def compute_depth(self, frame: Frame) -> float:
        return float(compute_weighted_depth(compute_minimized_terms(frame), self.weights))

    def compute_heating(self, force: Any, persistence: Any) -> Any:
        return self.strength * force**2 * persistence / (persistence + self.crossover)

    def estimate(self, frames: pd.DataFrame) -> pd.DataFrame:
        """Return the fields of `ActiveAge`, from the columns n, depth and `SETTINGS`."""
        n, depth, t_quench, *activity = (
            frames[["n", "depth", *SETTINGS]].to_numpy(float).T[..., None]
        )
        heating, landscape = self.compute_heating(*activity), self.landscape
        expected, cooler, warmer = (
            landscape.predict_depth(LOG_AGES, t_quench + heating * (1 + sign * _HEATING_ERROR))
            for sign in (0, -1, 1)
        )
        model_error = np.hypot(_SURFACE_ERROR, (warmer - cooler) / 2)
        deviation = np.hypot(landscape.predict_deviation(expected, n), model_error)
        posterior = softmax(
            -0.5 * ((depth - expected) / deviation) ** 2 - np.log(deviation), axis=1
        )
        columns = *summarize_posterior(posterior), (t_quench + heating)[:, 0]
        return pd.DataFrame(
            dict(zip(ActiveAge.__annotations__, columns, strict=True)), frames.index
        )

    def disable_activity(self) -> ActivityMap:
        return replace(self, strength=0.0)

    def to_dataset(self) -> xr.Dataset:
        return self.landscape.to_dataset().assign(
            strength=self.strength, crossover=self.crossover, weights=("term", self.weights)
        )

    @classmethod
    def from_dataset(cls, data: xr.Dataset) -> ActivityMap:
        parameters = float(data.strength), float(data.crossover)
        return cls(data.weights.values, EnergyLandscape.from_dataset(data), *parameters)


@validate_keywords
def active_age(
    frame: Frame,
    t_quench: float,
    active_force: float,
    persistence_time: float = GlassSettings.persistence_time,
) -> ActiveAge:
    r"""The passive quench that an active Kob-Andersen glass resembles: its temperature and age.

    The minimised frames of a glass with force $f$ and persistence time $\tau$ age like those of a
    passive one quenched at the same moment to

    $$T_\mathrm{eff} = T_q + c f^2 \tau / (\tau + \tau_0)$$

    which is returned as `t_effective`. Bayes' rule on their energies and virials then gives
    `log_age`, log10 of the time since the quench, with a 90% interval from `low` to `high`.

    Units: decades of the glass's time, and ε_AA / k_B.

    Limits: Tq 0.1 to 0.375, f up to 1 and τ 0.1 to 10, all unchanged since the quench, and ages of
    1 to 10⁴. Other settings, densities and mixtures are refused, as is a minimised frame. Any N
    from 256. Strong activity ends the ageing, and the interval then reaches to the oldest age.

    >>> frame = gx.Glass(n=1000, active_force=0.8).advance(10)
    >>> gx.active_age(frame, t_quench=0.25, active_force=0.8).t_effective > 0.25
    True
    """
    settings = dict(zip(SETTINGS, (t_quench, active_force, persistence_time), strict=True))
    if messages := find_out_of_range(settings):
        raise InputError(" ".join(messages))
    activity = load_activity_map()
    depth = activity.compute_depth(validate_liquid(frame))
    estimates = activity.estimate(pd.DataFrame([settings | {"n": len(frame), "depth": depth}]))
    return ActiveAge(*next(estimates.itertuples(index=False)))


def compute_weighted_depth(terms: Any, weights: np.ndarray) -> Any:
    return weights[0] + terms @ weights[1:]


def find_out_of_range(settings: dict[str, Any]) -> list[str]:
    """Return a message for each value in `settings` that is outside the trained range."""
    return [
        f"{name} must lie in the trained range, {low:g} to {high:g}, not {settings[name]}."
        for name, (low, high) in _RANGES.items()
        if settings[name] is None or not low <= settings[name] <= high
    ]


@cache
def load_activity_map() -> ActivityMap:
    return ActivityMap.from_dataset(load_shipped_fit("activity"))
