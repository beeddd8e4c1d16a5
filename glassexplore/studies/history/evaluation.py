"""Fits of the fictive temperature estimator and the activity map, and their test scores."""

import numpy as np
import pandas as pd

from glassexplore.features.glass.ageing import MINIMIZED_FEATURES
from glassexplore.learn.age.activity import ActivityMap, compute_weighted_depth
from glassexplore.learn.age.energy_landscape import EnergyLandscape
from glassexplore.learn.age.equilibrium import FictiveTemperatureEstimator
from glassexplore.learn.age.estimators import BayesEstimator
from glassexplore.learn.age.local import compute_ageing_slope, compute_minimum_variance_weights
from glassexplore.learn.age.model import age_model
from glassexplore.settings.campaign import TRAINING_TEMPERATURES
from glassexplore.settings.glass import GlassSettings

_YOUNG_AGE_FRACTION = 0.1  # of the equilibration time


def fit_fictive_temperature_estimator(frames: pd.DataFrame) -> FictiveTemperatureEstimator:
    """Fit the estimator to the passive training runs among `frames`."""
    passive = frames[(frames.role == "training") & (frames.active_force == 0)]
    landscape = EnergyLandscape.fit(passive)
    jackknife_landscapes = [
        EnergyLandscape.fit(passive[passive.run != run])
        for run in _select_liquids(passive).run.unique()
    ]
    return FictiveTemperatureEstimator.fit(
        landscape.add_jackknife_error(jackknife_landscapes), passive
    )


def fit_activity_map(frames: pd.DataFrame) -> ActivityMap:
    """Fit the activity map to the training runs among `frames`.

    The feature weights minimise the variance of a passive glass's age estimate, and are scaled to
    approximate the minimised energy.
    """
    training, estimator = frames[frames.role == "training"], age_model(1_000).estimator
    assert isinstance(estimator, BayesEstimator)
    names, slope = estimator.columns[:-1], compute_ageing_slope(GlassSettings.t_quench)
    scatter = pd.DataFrame(estimator.likelihood.scatter.mean(axis=0), names, names)
    factors = (
        compute_minimum_variance_weights(scatter.loc[MINIMIZED_FEATURES, MINIMIZED_FEATURES], slope)
        * slope[MINIMIZED_FEATURES[:3]].sum()
    )
    weights = np.append((training.depth - training[MINIMIZED_FEATURES] @ factors).mean(), factors)
    training = training.assign(depth=compute_weighted_depth(training[MINIMIZED_FEATURES], weights))
    landscape = EnergyLandscape.fit(training[training.active_force == 0])
    return ActivityMap.fit(weights, landscape, training[training.active_force > 0])


def score_equilibrium(estimator: FictiveTemperatureEstimator, frames: pd.DataFrame) -> pd.DataFrame:
    """Score `estimator` on each test liquid, with its temperature given (`told`) and without.

    The columns count the frames past the equilibration time and those under a tenth of it, and give
    the fraction of each that is classified correctly.
    """
    rows = {}
    for (temperature, _), run in _select_liquids(frames[frames.role == "test"]).groupby(
        ["t_quench", "run"]
    ):
        equilibration_time = estimator.landscape.estimate_equilibration_time(temperature)
        is_equilibrated, is_young = (
            (run.age >= equilibration_time).to_numpy(),
            (run.age < _YOUNG_AGE_FRACTION * equilibration_time).to_numpy(),
        )
        depth, heat, n = run[["depth", "heat", "n"]].to_numpy().T
        for temperature_given in (True, False):
            estimates = estimator.estimate(
                depth, heat, n, temperature if temperature_given else None
            )
            rows[temperature, temperature_given] = {
                "equilibration time": equilibration_time,
                "equilibrated frames": is_equilibrated.sum(),
                "called equilibrated": estimates.equilibrated[is_equilibrated].mean(),
                "their fictive temperature": estimates.fictive[is_equilibrated].mean(),
                "young frames": is_young.sum(),
                "called not": (~estimates.equilibrated[is_young]).mean(),
                "error of T": np.sqrt(np.mean((estimates.temperature - temperature) ** 2)),
            }
    return pd.DataFrame(rows).T.rename_axis(["T", "told"])


def score_activity(activity: ActivityMap, frames: pd.DataFrame) -> pd.DataFrame:
    """Score `activity` on each active test run, with frames weighted uniformly in log time.

    `covers` is how often the interval contains the time since the quench, `width` its width, and
    `error` the rms error, both in decades.
    """
    test = frames[(frames.role == "test") & (frames.active_force > 0)]
    test = test.assign(depth=compute_weighted_depth(test[MINIMIZED_FEATURES], activity.weights))
    estimates, true_log_age = activity.estimate(test), np.log10(test.age)
    frame_scores = pd.DataFrame(
        {
            "covers": true_log_age.between(estimates.low, estimates.high),
            "width": estimates.high - estimates.low,
            "error": (estimates.log_age - true_log_age) ** 2,
        }
    )
    keys = [test[name] for name in ("n", "run", "t_quench", "active_force", "persistence_time")]
    log_intervals = -np.log1p(-test.since / test.age)
    means = (
        frame_scores.mul(log_intervals, axis=0)
        .groupby(keys)
        .sum()
        .div(log_intervals.groupby(keys).sum(), axis=0)
    )
    return means.assign(error=np.sqrt(means.error))


def _select_liquids(frames: pd.DataFrame) -> pd.DataFrame:
    is_liquid = frames.t_quench > max(TRAINING_TEMPERATURES)
    return frames[is_liquid & np.isfinite(frames.age) & (frames.active_force == 0)]
