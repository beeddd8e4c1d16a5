"""The passive age of each part of a glass."""

from functools import cache

import numpy as np
import pandas as pd

from glassexplore.features.glass.local import compute_local_age_features
from glassexplore.learn.age.domain import to_reduced_units, validate_glass
from glassexplore.learn.age.estimators import BayesEstimator
from glassexplore.learn.age.model import age_model, load_nearest_age_model
from glassexplore.measure.smoothing import smooth_values
from glassexplore.particles import Frame
from glassexplore.settings.age import REGION_WIDTH, TRAINED_AGES
from glassexplore.settings.base import validate_keywords
from glassexplore.support.storage import get_resource_path, load_dataset

KIND = "age regions"
_SHRINKAGE = 1e-4


@validate_keywords
def local_age(
    frame: Frame, t_quench: float | None = None, width: float = REGION_WIDTH, *, check: bool = True
) -> np.ndarray:
    r"""log10 of the passive age around each particle of a Kob-Andersen glass, as (N,).

    The `structure` model of `gx.age_model` reads the age $\hat a$ of the whole frame. Its features
    are sums over pairs, so each particle has a share $x_i$ of them, and

    $$a_i = \hat a + v \cdot (\tilde x_i - \langle \tilde x \rangle)$$

    where $\tilde x_i$ is the mean of the shares around $i$, weighted by $\exp(-r^2 / 2 w^2)$ with
    $w$ = `width`. So the mean of the map is $\hat a$. The weights $v$ rise by one with each decade
    of ageing, and otherwise vary least between regions, whose composition they thus discount.
    Without `t_quench`, the model estimates it.

    Units: decades of the glass's time; `width` in σ_AA.

    Limits: in a glass of one age the map varies by about $3 / w$ decades rms, so one particle
    cannot be dated. Any N from 256. Another material and a minimised frame are refused. So is
    another density or composition, or a Tq outside 0.1 to 0.375, unless `check` is off.

    >>> frame = gx.Glass(n=1000).advance(10)
    >>> ages = gx.local_age(frame, t_quench=0.25)
    >>> bool(np.isclose(ages.mean(), gx.age_model(1000).predict(frame, 0.25)))
    True
    """
    model = load_nearest_age_model(len(frame))
    frame = validate_glass(frame, t_quench, model.t_range) if check else to_reduced_units(frame)
    estimate = model.estimate(frame, t_quench)
    covariance = _load_shipped_covariance()
    weights = compute_minimum_variance_weights(
        covariance, compute_ageing_slope(np.clip(estimate.t_quench, *model.t_range))
    )
    local_signal = smooth_values(
        frame, (compute_local_age_features(frame) @ weights).to_numpy(), width
    )
    return estimate.log_age + local_signal - local_signal.mean()


def compute_minimum_variance_weights(covariance: pd.DataFrame, slope: pd.Series) -> pd.Series:
    """Return the minimum-variance weights v with v · `slope` = 1. A missing slope counts as 0."""
    direction = slope.reindex(covariance.columns, fill_value=0.0).to_numpy()
    matrix = covariance.to_numpy()
    weights = np.linalg.solve(matrix + _SHRINKAGE * np.diag(matrix.diagonal()), direction)
    return pd.Series(weights / (weights @ direction), covariance.columns)


def compute_ageing_slope(t_quench: float) -> pd.Series:
    """Return the change of each feature of the `structure` model per decade of age."""
    estimator, ends = age_model().estimator, np.log10(TRAINED_AGES)
    assert isinstance(estimator, BayesEstimator)
    young, old = estimator.likelihood.predict_mean(ends, t_quench)
    return pd.Series((old - young) / np.ptp(ends), estimator.columns[:-1])


@cache
def _load_shipped_covariance() -> pd.DataFrame:
    """Load the covariance of the smoothed per-particle features between regions of a glass."""
    regions = load_dataset(get_resource_path("data", "glass", "past", "regions.nc"), KIND)
    return pd.DataFrame(regions.covariance.to_pandas())
