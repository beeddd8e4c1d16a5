"""Scores of foam predictions, computed per frame and then averaged, as in the paper."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from glassexplore.learn.plasticity.model import PlasticityModel
from glassexplore.learn.scores import compute_event_scores, pearson, residual_pearson
from glassexplore.particles import Frame
from glassexplore.settings.foam import LAGS
from glassexplore.support.progress import Progress, ignore_progress

_SCORE_DIMENSIONS = ("frame", "lag")
_PROBABILITY_EDGES = np.array([0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1])


def compute_forecasts(
    models: Mapping[Any, PlasticityModel],
    frames: Sequence[Frame],
    progress: Progress = ignore_progress,
) -> dict[Any, np.ndarray]:
    """Return each model's forecast with shape (3, frames, lags, N), without its domain check.

    The first axis is log10 D²min, the probability of an event, and the predicted event.
    """
    shape = (3, len(frames), len(LAGS), len(frames[0]))
    forecasts = {key: np.empty(shape, np.float32) for key in models}
    for index, frame in enumerate(frames):
        progress(index / len(frames), "Scoring the shipped models")
        features = {}
        for key, model in models.items():
            cache_key = str(model.recipe)  # the spec of a graph model is an unhashable dict
            if cache_key not in features:
                features[cache_key] = model.features(frame)
            forecasts[key][:, index] = model.forecast_lags(features[cache_key])
    return forecasts


def score_forecast(
    forecast: np.ndarray,
    log_d2min: np.ndarray,
    events: np.ndarray,
    baseline: np.ndarray,
    seeds: np.ndarray,
) -> xr.Dataset:
    """Return the regression and classification scores of `forecast`, and its calibration.

    By bin of probability, `said` is the mean predicted probability, `happened` the observed
    frequency of events, and `discs` the sample count.
    """
    predicted_log_d2min, probabilities, y_pred = forecast
    return xr.merge(
        [
            score_regression(predicted_log_d2min, log_d2min, baseline, seeds),
            score_classification(y_pred, events, seeds),
            _compute_reliability(probabilities, events),
        ]
    )


def score_regression(
    y_pred: np.ndarray, y_true: np.ndarray, baseline: np.ndarray | float, seeds: np.ndarray
) -> xr.Dataset:
    """Return `pearson` and `residual` by lag and run, from arrays of shape (frames, lags, N)."""
    scores = {
        "pearson": pearson(y_pred, y_true),
        "residual": residual_pearson(y_pred, y_true, baseline),
    }
    return _average_by_run(scores, seeds)


def score_classification(y_pred: np.ndarray, y_true: np.ndarray, seeds: np.ndarray) -> xr.Dataset:
    """Return `accuracy`, `precision`, `recall` and `f1` by lag and run; F1 is 0 without events."""
    return _average_by_run(compute_event_scores(y_pred, y_true), seeds)


def _average_by_run(scores: dict[str, np.ndarray], seeds: np.ndarray) -> xr.Dataset:
    variables = {name: (_SCORE_DIMENSIONS, values) for name, values in scores.items()}
    return xr.Dataset(variables, {"lag": list(LAGS), "run": ("frame", seeds)}).groupby("run").mean()


def _compute_reliability(probabilities: np.ndarray, events: np.ndarray) -> xr.Dataset:
    by_lag = np.stack([probabilities, events]).astype(float).transpose(2, 0, 1, 3)
    sums = np.array(
        [
            [
                np.histogram(predicted, _PROBABILITY_EDGES, weights=weights)[0]
                for weights in (None, predicted, observed)
            ]
            for predicted, observed in by_lag
        ]
    )
    counts, predicted, observed = (
        xr.DataArray(sums[:, index], dims=("lag", "bin")) for index in range(3)
    )
    return xr.Dataset({"discs": counts, "said": predicted / counts, "happened": observed / counts})
