"""Estimate passive ages from tables of features, by Bayes' rule or the paper's classifier.

Both give a table with log_age, its 90% interval low to high, age_class, the probability of each
class, t_quench, and misfit, which is about 1 for frames like those of training.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import softmax

from glassexplore.learn.age.classifier import compute_expected_class, fit_classifier
from glassexplore.learn.age.likelihood import LOG_AGES, AgeLikelihood
from glassexplore.learn.evaluation.splits import split_by_run
from glassexplore.learn.explain.explanation import iter_shap_estimates
from glassexplore.learn.training.network import Network
from glassexplore.settings.age import AGE_CLASSES
from glassexplore.support.errors import InputError

COVERAGE = 0.9
PROBABILITIES = [f"p({name})" for name in AGE_CLASSES]

_TEMPERATURE_STEP = 0.0025
_CALIBRATION_FOLDS = 6
_IN_CLASS = np.floor(LOG_AGES)[:, None] + 1 == np.arange(len(AGE_CLASSES))
_IN_CLASS[:, 0] = False
# The classes are defined by the paper's sampling, which is even in age within each decade.
_LOG_CLASS_PRIOR = np.append(np.where(_IN_CLASS.any(axis=1), np.log(10) * (LOG_AGES % 1), -1e9), 0)
_SOFTENING_RANGE, _BISECTION_STEPS = (0.25, 64.0), 10


@dataclass(frozen=True, eq=False)
class BayesEstimator:
    """The posterior mean of log age under a flat prior."""

    columns: list[str]  # the last is t_quench
    likelihood: AgeLikelihood
    softening: float = 1.0  # divides the log likelihood, so that intervals hold on new runs

    label = "log₁₀ passive age"

    @classmethod
    def fit(
        cls, frames: pd.DataFrame, columns: list[str], calibrate: bool = True
    ) -> BayesEstimator:
        """Fit to `columns` of `frames`. With `calibrate`, widen intervals to fit held-out runs."""
        features, temperatures = frames[columns[:-1]].to_numpy(), frames.t_quench.to_numpy()
        fitted = cls(columns, AgeLikelihood.fit(features, frames.log_age.to_numpy(), temperatures))
        if not calibrate or frames.run.nunique() < 2:
            return fitted
        evidence, truth = [], []
        for train, test in split_by_run(frames.run, _CALIBRATION_FOLDS):
            fold_estimator = cls.fit(frames[train], columns, calibrate=False)
            held_out = frames[test & (frames.age_class > 0)]
            evidence.append(
                fold_estimator._compute_log_likelihood(held_out[columns].to_numpy())[:, :-1]
            )
            truth.append(held_out.log_age.to_numpy())
        stacked, ages = np.vstack(evidence), np.concatenate(truth)
        low, high = _SOFTENING_RANGE
        for _ in range(_BISECTION_STEPS):
            softening = np.sqrt(low * high)
            _, start, stop = summarize_posterior(softmax(stacked / softening, axis=1))
            covered = np.mean((start <= ages) & (ages <= stop)) >= COVERAGE
            low, high = (low, softening) if covered else (softening, high)
        return replace(fitted, softening=float(high))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return (
            softmax(self._compute_log_likelihood(rows)[:, :-1] / self.softening, axis=1) @ LOG_AGES
        )

    def estimate(self, frames: pd.DataFrame) -> pd.DataFrame:
        """Return a row of estimates per frame, with the temperature if `frames` has no t_quench."""
        if "t_quench" in frames:
            rows = frames[self.columns].to_numpy()
            evidence, t_quench = self._compute_log_likelihood(rows) / self.softening, rows[:, -1]
            misfit = -2 * self.softening * evidence[:, :-1].max(axis=1)
        else:
            evidence, t_quench, misfit = self._marginalize_temperature(
                frames[self.columns[:-1]].to_numpy()
            )
        class_posterior = softmax(evidence + _LOG_CLASS_PRIOR, axis=1)
        class_probabilities = class_posterior[:, :-1] @ _IN_CLASS
        class_probabilities[:, 0] = class_posterior[:, -1]
        posterior = softmax(evidence[:, :-1], axis=1)
        return _tabulate_estimates(
            frames, posterior, class_probabilities, t_quench, misfit / (len(self.columns) - 1)
        )

    def explain(self, rows: pd.DataFrame, background: pd.DataFrame) -> Iterator[xr.Dataset]:
        """Yield SHAP estimates of log_age for `rows`, with or without a t_quench column."""
        if "t_quench" in rows:
            return iter_shap_estimates(self, rows, background)

        def predict_without_t_quench(features: np.ndarray) -> np.ndarray:
            return softmax(self._marginalize_temperature(features)[0][:, :-1], axis=1) @ LOG_AGES

        return iter_shap_estimates(predict_without_t_quench, rows, background[rows.columns])

    def fine_tune(self, frames: pd.DataFrame) -> tuple[BayesEstimator, np.ndarray]:
        """Return the estimator shifted to fit `frames` of known log_age, and the feature shift."""
        expected = self.likelihood.predict_mean(
            frames.log_age.to_numpy(), frames.t_quench.to_numpy()
        )
        offset = (frames[self.columns[:-1]].to_numpy() - expected).mean(axis=0)
        return replace(self, likelihood=self.likelihood.shift_mean(offset)), np.append(offset, 0)

    def to_dataset(self) -> xr.Dataset:
        return self.likelihood.to_dataset().assign(softening=self.softening)

    @classmethod
    def from_dataset(cls, data: xr.Dataset, columns: list[str]) -> BayesEstimator:
        return cls(columns, AgeLikelihood.from_dataset(data), float(data.softening))

    def _compute_log_likelihood(self, rows: np.ndarray) -> np.ndarray:
        result = np.empty((len(rows), len(LOG_AGES) + 1))
        for temperature in np.unique(rows[:, -1]):
            mask = rows[:, -1] == temperature
            result[mask] = -0.5 * self.likelihood.compute_distances(rows[mask, :-1], temperature)[0]
        return result

    def _marginalize_temperature(self, features: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the log likelihood by age, summed over Tq; the estimated Tq; and the misfit."""
        t_min, t_max = self.likelihood.temperatures[[0, -1]]
        grid = np.linspace(t_min, t_max, round((t_max - t_min) / _TEMPERATURE_STEP) + 1)
        evidence = np.full((len(features), len(LOG_AGES) + 1), -np.inf)
        best, misfit = np.empty((2, len(features), len(grid)))
        for k, temperature in enumerate(grid):
            squared, log_determinant = self.likelihood.compute_distances(features, temperature)
            log_likelihood = -0.5 * (squared + log_determinant) / self.softening
            evidence = np.logaddexp(evidence, log_likelihood)
            best[:, k], misfit[:, k] = (
                log_likelihood[:, :-1].max(axis=1),
                squared[:, :-1].min(axis=1),
            )
        return evidence, softmax(best, axis=1) @ grid, misfit.min(axis=1)


@dataclass(frozen=True, eq=False)
class ClassEstimator:
    """A classifier, read as an age by spreading each class's probability over its decade."""

    columns: list[str]
    network: Network

    label = "passive age class"

    @classmethod
    def fit(cls, frames: pd.DataFrame, columns: list[str], layers: int = 4) -> ClassEstimator:
        return cls(columns, fit_classifier(frames, columns, layers)[0])

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return compute_expected_class(self.network(rows))

    def estimate(self, frames: pd.DataFrame) -> pd.DataFrame:
        rows = self._select_columns(frames).to_numpy()
        class_probabilities = self.network(rows)
        posterior = class_probabilities @ _IN_CLASS.T / _IN_CLASS[:, 1].sum()
        posterior[:, 0] = class_probabilities[:, 0]
        misfit = (self.network.standardize(rows) ** 2).mean(axis=1)
        return _tabulate_estimates(
            frames, posterior, class_probabilities, frames.get("t_quench", np.nan), misfit
        )

    def explain(self, rows: pd.DataFrame, background: pd.DataFrame) -> Iterator[xr.Dataset]:
        """Yield SHAP estimates of the expected class for `rows`."""
        return iter_shap_estimates(
            self.network, self._select_columns(rows), background, compute_expected_class
        )

    def to_dataset(self) -> xr.Dataset:
        return self.network.to_dataset()

    @classmethod
    def from_dataset(cls, data: xr.Dataset, columns: list[str]) -> ClassEstimator:
        return cls(columns, Network.from_dataset(data))

    def _select_columns(self, frames: pd.DataFrame) -> pd.DataFrame:
        if "t_quench" in self.columns and "t_quench" not in frames:
            raise InputError("The paper's model must be told t_quench. The others can estimate it.")
        return frames[self.columns]


def summarize_posterior(posterior: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the mean and the central interval of each row of `posterior` over `LOG_AGES`."""
    cumulative, half_step = posterior.cumsum(axis=1), (LOG_AGES[1] - LOG_AGES[0]) / 2
    low, high = (
        LOG_AGES[(cumulative >= q).argmax(axis=1)] for q in (0.5 - COVERAGE / 2, 0.5 + COVERAGE / 2)
    )
    return posterior @ LOG_AGES, low - half_step, high + half_step


def _tabulate_estimates(
    frames: pd.DataFrame,
    posterior: np.ndarray,
    class_probabilities: np.ndarray,
    t_quench: object,
    misfit: np.ndarray,
) -> pd.DataFrame:
    ages = dict(zip(("log_age", "low", "high"), summarize_posterior(posterior), strict=True))
    other_columns = {
        "age_class": class_probabilities.argmax(axis=1),
        "t_quench": t_quench,
        "misfit": misfit,
    }
    return pd.DataFrame(
        ages | other_columns | dict(zip(PROBABILITIES, class_probabilities.T, strict=True)),
        frames.index,
    )
