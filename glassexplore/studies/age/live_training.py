"""Training of the paper's model S, with intermediate results for the app."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import pandas as pd
import xarray as xr

from glassexplore.learn.age.classifier import fit_classifier, get_paper_columns
from glassexplore.learn.age.estimators import ClassEstimator
from glassexplore.settings.campaign import Condition
from glassexplore.studies.age.dataset import load_shipped_runs
from glassexplore.studies.age_scores import count_predictions, iter_folds
from glassexplore.support.progress import Progress, ignore_progress

_SHAP_ROUND_COUNT = 6
_SHAP_SAMPLE_COUNT = 40


class LiveClassifier(NamedTuple):
    loss: pd.DataFrame  # by epoch
    scores: xr.Dataset  # `count_predictions` of the test frames
    explanation: xr.Dataset


def train_classifier_live(
    n: int,
    condition: Condition,
    layers: int,
    first_peak: bool,
    split: str,
    progress: Progress = ignore_progress,
) -> Iterator[LiveClassifier]:
    """Train on the first fold of `split`; yield the result after each round of SHAP sampling."""
    progress(0, "Training")
    train, test = next(iter_folds(load_shipped_runs(n).frames(condition), split))
    columns = get_paper_columns(first_peak)
    network, losses = fit_classifier(train, columns, layers)
    loss = pd.DataFrame({"training": losses}, pd.RangeIndex(1, len(losses) + 1, name="epoch"))
    estimator = ClassEstimator(columns, network)
    scores = count_predictions(test, estimator.estimate(test))
    glass_frames = train[train.age_class > 0][columns]
    samples = glass_frames.sample(_SHAP_SAMPLE_COUNT, random_state=0)
    for explanation in islice(estimator.explain(samples, glass_frames), _SHAP_ROUND_COUNT):
        yield LiveClassifier(loss, scores, explanation)
        progress(explanation.attrs["rounds"] / _SHAP_ROUND_COUNT, "Refining SHAP values")
