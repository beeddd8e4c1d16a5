"""Evaluate a plasticity model on each fold, and build the `Report`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glassexplore.analysis.baselines import score_events, score_values, tabulate_predictions
from glassexplore.analysis.folds import Fold
from glassexplore.analysis.pairs import RunPairs
from glassexplore.analysis.report import Report
from glassexplore.analysis.scoring import compute_held_out_scores
from glassexplore.learn.protocol import NeighborModel, RearrangementModel
from glassexplore.learn.training.examples import TrainingExample
from glassexplore.particles import Frame
from glassexplore.support.progress import Progress, scale_progress

_SHAP_SAMPLE_COUNT = 100


def evaluate_folds(
    fit_fold: Callable[[Fold, Progress], RearrangementModel],
    pairs: RunPairs,
    folds: list[Fold],
    target: str,
    description: str,
    seed: int,
    progress: Progress,
) -> Report:
    """Score the model that `fit_fold` returns for each of `folds`.

    The report has the last fold's model, and a map and samples from that fold's test frames.
    """
    is_binary, tables = target.endswith("events"), []
    for index, fold in enumerate(folds):
        progress(index / len(folds), "Fitting")
        model = fit_fold(
            fold, scale_progress(progress, index / len(folds), (index + 1) / len(folds))
        )
        tables.append(
            tabulate_predictions(
                pairs, fold, partial(_predict_example, model, target), is_binary, seed
            )
        )
    scores, by_part = compute_held_out_scores(tables, score_events if is_binary else score_values)
    before, after = pairs.load_frames(min(fold.test))
    truth, features = pairs.measure_truth(before, after), model.features(before)
    prediction = np.where(np.isnan(truth), np.nan, _get_predict_method(model, target)(features))
    samples = sample_rows(pd.concat([example.features for example in fold.test.values()]), seed)
    samples.attrs = features.attrs
    tested = pd.DataFrame({"truth": truth, "prediction": prediction})
    return Report(model, target, description, scores, samples, tested, before, by_part)


def make_unscored_report(model: RearrangementModel, frame: Frame, target: str, seed: int) -> Report:
    """Return a report with the prediction for `frame`, if there are too few pairs to score it."""
    features = model.features(frame, check=True)
    prediction = _get_predict_method(model, target)(features)
    if neighborhood := model.neighborhood(frame):
        prediction = np.where(neighborhood.is_near_edge(frame), np.nan, prediction)
    return Report(
        model,
        target,
        f"A prediction for the frame at t = {frame.time:g}; lag {model.lag:g}.",
        pd.DataFrame(index=pd.Index([], name="predictor")),
        sample_rows(features.dropna(), seed),
        pd.DataFrame({"prediction": prediction}),
        frame,
        no_verdict="No verdict: there are too few frames to score the prediction.",
    )


def _get_predict_method(model: Any, target: str) -> Callable[[pd.DataFrame], np.ndarray]:
    return model.predict if target == model.targets[0] else model.probability


def _predict_example(
    model: RearrangementModel, target: str, example: TrainingExample
) -> np.ndarray:
    predict = _get_predict_method(model, target)
    if isinstance(model, NeighborModel):  # the example has only some of the rows
        return predict(model.features(example.frame))[example.features.index]
    return predict(example.features)


def sample_rows(features: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return random rows of `features`, for `Report.samples`."""
    return features.reset_index(drop=True).sample(
        min(_SHAP_SAMPLE_COUNT, len(features)), random_state=seed
    )
