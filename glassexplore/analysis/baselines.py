"""Predictions and scores of a plasticity model and its baselines on the test frames."""

from collections.abc import Callable, Collection, Iterable

import numpy as np
import pandas as pd

from glassexplore.analysis.folds import Fold
from glassexplore.analysis.pairs import RunPairs
from glassexplore.features.foam.boundary import compute_position_features
from glassexplore.features.units import rescale_frame
from glassexplore.learn.evaluation.validation import fit_estimator
from glassexplore.learn.scores import (
    average_scores,
    compute_event_scores,
    compute_ranking_scores,
    residual_pearson,
)
from glassexplore.learn.training.examples import TrainingExample

Predict = Callable[[TrainingExample], np.ndarray]
# Returns one value per row of the examples.
Baseline = Callable[[Collection[TrainingExample]], np.ndarray]

POSITION, CONSTANT = "baseline: position only", "baseline: constant"
PERSISTENCE = "baseline: persistence"
_PREDICTORS = ("model", POSITION, CONSTANT, PERSISTENCE)


def tabulate_predictions(
    pairs: RunPairs, fold: Fold, predict: Predict, is_binary: bool, seed: int
) -> pd.DataFrame:
    """Return a row per test particle: `pair`, `run`, `time`, `truth` and each predictor's value.

    `run` is the replica group. If `is_binary`, the column "NAME label" has a predictor's 0/1 label,
    from the threshold with the best training F1. Without training pairs, fitted values are NaN.
    """
    baselines = fit_baselines(fold, pairs.unit, seed) if fold.train else {}

    def predict_all(examples: Collection[TrainingExample]) -> pd.DataFrame:
        predictions = {"model": np.concatenate([predict(example) for example in examples])}
        predictions |= {name: baseline(examples) for name, baseline in baselines.items()}
        return pd.DataFrame(predictions)

    rows = predict_all(fold.test.values()).reindex(columns=_PREDICTORS)
    rows[PERSISTENCE] = np.concatenate(
        [
            pairs.measure_previous_target(pair, example.frame)[example.features.index]
            for pair, example in fold.test.items()
        ]
    )
    if is_binary:
        thresholds = {PERSISTENCE: 0.5}
        if fold.train:
            training, truth = predict_all(fold.train.values()), _stack_targets(fold.train.values())
            thresholds |= {
                name: _select_quantile_threshold(training[name].to_numpy(), truth)
                for name in training
            }
        for name in _PREDICTORS:
            rows[f"{name} label"] = np.heaviside(rows[name] - thresholds.get(name, np.nan), 1)
    pair_indices = np.repeat(
        list(fold.test), [len(example.targets) for example in fold.test.values()]
    )
    source = fold.pairs.loc[pair_indices].reset_index(drop=True)
    truth = _stack_targets(fold.test.values())
    return rows.assign(pair=pair_indices, run=source.group, time=source.time, truth=truth)


def score_values(rows: pd.DataFrame) -> pd.DataFrame:
    """Score the `rows` of `tabulate_predictions` by predictor. Correlations are means over frames.

    Persistence is scored on the particles whose target is known over the preceding lag.
    """
    frames = [frame for _, frame in rows.groupby("pair")]
    scores = pd.DataFrame(index=_PREDICTORS, dtype=float)
    for name in _PREDICTORS:
        per_frame = [_correlate(frame[name], frame.truth) for frame in frames]
        scores.loc[name, "Pearson"] = average_scores(np.array(per_frame))
        scores.loc[name, "pooled Pearson"] = _correlate(rows[name], rows.truth)
    residuals = [residual_pearson(frame["model"], frame.truth, frame[POSITION]) for frame in frames]
    scores.loc["model", "residual Pearson"] = average_scores(np.array(residuals))
    errors = rows[list(_PREDICTORS)].sub(rows.truth, axis=0)
    return scores.assign(**{"rms error": np.sqrt((errors**2).mean())})


def score_events(rows: pd.DataFrame) -> pd.DataFrame:
    """Score 0/1 targets by predictor. Ranking scores average the frames with both outcomes."""
    frames = [frame for _, frame in rows.groupby("pair")]
    scores = pd.DataFrame(index=_PREDICTORS, dtype=float)
    for name in _PREDICTORS:
        per_frame = [compute_ranking_scores(frame[name], frame.truth) for frame in frames]
        pooled = compute_ranking_scores(rows[name], rows.truth)
        for key, column in {"average_precision": "average precision", "auc": "AUC"}.items():
            scores.loc[name, column] = average_scores(
                np.array([frame_scores[key] for frame_scores in per_frame])
            )
            scores.loc[name, f"pooled {column}"] = pooled[key]
        labels = rows[f"{name} label"]
        for column, score in compute_event_scores(labels, rows.truth).items():
            scores.loc[name, column] = score if labels.notna().any() else np.nan
    return scores


def _correlate(prediction: pd.Series, truth: pd.Series) -> float:
    """Return `pearson`, but 0 for a constant `prediction`: skipping it would inflate the mean."""
    return float(residual_pearson(prediction, truth, 0.0))


def fit_baselines(fold: Fold, unit: float, seed: int) -> dict[str, Baseline]:
    """Fit position alone and a constant to `fold.train`. `unit` is about one diameter."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    def stack_positions(examples: Iterable[TrainingExample]) -> np.ndarray:
        return np.vstack([_compute_position_inputs(example, unit) for example in examples])

    truth = _stack_targets(fold.train.values())
    mean = truth.mean()
    regressor = HistGradientBoostingRegressor(
        max_iter=60,
        max_leaf_nodes=16,
        min_samples_leaf=100,
        early_stopping=True,
        tol=1e-7 * truth.std() ** 2,
        random_state=seed,
    )
    positions = stack_positions(fold.train.values())
    regressor = fit_estimator(regressor, positions, truth - mean, fold.get_row_groups(), seed)
    return {
        POSITION: lambda examples: regressor.predict(stack_positions(examples)) + mean,
        CONSTANT: lambda examples: np.full(len(_stack_targets(examples)), mean),
    }


def _stack_targets(examples: Iterable[TrainingExample]) -> np.ndarray:
    return np.concatenate([example.targets[:, 0] for example in examples])


def _compute_position_inputs(example: TrainingExample, unit: float) -> np.ndarray:
    frame = rescale_frame(example.frame, unit)
    inputs = np.hstack([frame.box.wrap(frame.positions), compute_position_features(frame)])
    # Particles in a row of a lattice differ only by round-off, which a tree would split on.
    return inputs[example.features.index].round(5)


def _select_quantile_threshold(predictions: np.ndarray, truth: np.ndarray) -> float:
    """Return the quantile of `predictions` that gives the best F1 as a threshold."""
    candidates = np.quantile(predictions, np.linspace(0, 0.995, 100))
    return candidates[
        compute_event_scores(predictions >= candidates[:, None], truth)["f1"].argmax()
    ]
