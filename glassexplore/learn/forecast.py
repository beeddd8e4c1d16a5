"""Forecasts of D²min and neighbour changes at several lags, for each model that gives both."""

import warnings
from abc import abstractmethod
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from glassexplore.learn.base import ParticleModel
from glassexplore.learn.scores import compute_event_scores
from glassexplore.learn.training.outcomes import TARGETS, Outcome, measure_target
from glassexplore.learn.training.targets import require_lag
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.measure.rearrangements import compute_log_d2min
from glassexplore.particles import Frame
from glassexplore.particles.time_axis import is_same_lag
from glassexplore.support.errors import InputError

_CANDIDATE_THRESHOLDS = np.arange(0.02, 0.7, 0.02)
_DEFAULT_THRESHOLD = 0.5


class Forecast(NamedTuple):
    """The predictions for one frame, as (N,) arrays."""

    log_d2min: np.ndarray
    probability: np.ndarray  # of a neighbour change
    events: np.ndarray  # whether `probability` reaches the threshold with the best F1


class ForecastModel(ParticleModel):
    """Base class for a network whose outputs are log10 D²min at each lag, then event logits."""

    targets: tuple[str, ...]
    lags: tuple[float, ...]
    lag: float
    thresholds: tuple[float, ...]  # of the event probability, at each of `lags`

    @abstractmethod
    def neighborhood(self, frame: Frame) -> Neighborhood | None:
        """The neighbourhood that defines the targets, in the unit of `frame`."""

    @abstractmethod
    def _compute_outputs(self, frame: Frame | pd.DataFrame) -> tuple[np.ndarray, float]:
        """Return (N, outputs), and the offset that converts log10 D²min to the unit of `frame`."""

    @abstractmethod
    def _get_floor_unit(self, frame: Frame) -> float | None:
        """Return the length unit of the foam paper's D²min floor, or None if it does not apply."""

    def at(self, lag: float) -> Self:
        """The same model for another of its lags."""
        require_lag(lag, self.lags)
        instance: Any = self  # subclasses are dataclasses
        return replace(instance, lag=lag)

    def forecast(self, frame: Frame | pd.DataFrame) -> Forecast:
        """log10 D²min, event probabilities and predicted events for a frame or its `features`."""
        return Forecast(*(part[self.lags.index(self.lag)] for part in self.forecast_lags(frame)))

    def forecast_lags(self, frame: Frame | pd.DataFrame) -> Forecast:
        """`forecast` at every lag, as arrays of (lags, N)."""
        if self.targets != TARGETS:
            raise InputError(f"The model has only the target {self.targets[0]!r}. Use `predict`.")
        outputs, log_area = self._compute_outputs(frame)
        log_d2min, logits = np.vsplit(outputs.T, 2)
        probabilities = expit(logits)
        events = probabilities >= np.array(self.thresholds)[:, None]
        return Forecast(log_d2min + log_area, probabilities, events)

    def probability(self, frame: Frame | pd.DataFrame) -> np.ndarray:
        """(N,) calibrated probability of a neighbour change."""
        return self.forecast(frame).probability

    def truth(self, before: Frame, after: Frame) -> Outcome:
        """The measured D²min and neighbour changes. It warns if the frames are not `lag` apart."""
        if not is_same_lag(interval := after.time - before.time, self.lag):
            warnings.warn(
                f"The model predicts {self.lag:g} ahead, but these frames are {interval:g} apart.",
                stacklevel=2,
            )
        neighborhood = self.neighborhood(before) or Neighborhood.from_frames(before)
        if unit := self._get_floor_unit(before):
            scaled_d2min = neighborhood.compute_d2min(before, after) / unit**2
            log_d2min = compute_log_d2min(scaled_d2min) + 2 * np.log10(unit)
        else:
            log_d2min = measure_target("d2min", neighborhood, before, after)
        return Outcome(before, log_d2min, neighborhood.mark_changes(before, after))


def select_threshold(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """Return the threshold on `probabilities` with the best F1 score for the 0/1 `labels`."""
    f1 = compute_event_scores(probabilities >= _CANDIDATE_THRESHOLDS[:, None], labels)["f1"]
    return round(float(_CANDIDATE_THRESHOLDS[f1.argmax()]), 2) if f1.any() else _DEFAULT_THRESHOLD
