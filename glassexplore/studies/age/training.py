"""Training of the age models on a campaign's runs, and their scores on held-out runs."""

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.features.glass.pairs import PAIR_FEATURE_NAMES
from glassexplore.learn.age.classifier import get_paper_columns
from glassexplore.learn.age.estimators import BayesEstimator, ClassEstimator
from glassexplore.learn.age.model import AgeModel
from glassexplore.settings.age import AGE_MODELS
from glassexplore.settings.campaign import TEST_TEMPERATURES, TRAINING_TEMPERATURES
from glassexplore.studies.age.dataset import AgeingRuns
from glassexplore.studies.age_scores import accuracy, count_predictions, iter_folds, merge_scores
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.stacking import stack_datasets

_SHAP_SAMPLE_COUNT = 150
_MISFIT_MARGIN = 1.5  # factor on the largest misfit of a training frame


def fit_estimator(name: str, frames: pd.DataFrame) -> BayesEstimator | ClassEstimator:
    """Fit the estimator of the age model `name` to `frames`."""
    if name == "paper":
        return ClassEstimator.fit(
            frames, get_paper_columns(first_peak=False, t_quench=True), layers=12
        )
    return BayesEstimator.fit(frames, [*_select_feature_names(name, frames), "t_quench"])


def train_age_model(runs: AgeingRuns, name: str = "structure") -> AgeModel:
    """Train the age model `name` on the `runs` at the paper's six training temperatures."""
    frames = runs.frames(*TRAINING_TEMPERATURES)
    if frames.run.nunique() < 2:
        raise InputError(
            "runs must hold at least two runs at a temperature to calibrate the interval of an "
            f"age model, got {frames.run.nunique()}."
        )
    glass_frames = frames[frames.age_class > 0]
    estimator = fit_estimator(name, frames)
    rows = glass_frames[estimator.columns]
    samples = rows.sample(min(_SHAP_SAMPLE_COUNT, len(rows)), random_state=0)
    explanation = next(estimator.explain(samples, rows))
    return AgeModel(
        name,
        runs.n,
        estimator,
        (min(TRAINING_TEMPERATURES), max(TRAINING_TEMPERATURES)),
        _MISFIT_MARGIN * float(estimator.estimate(glass_frames).misfit.max()),
        _compute_learning_curve(name, frames),
        explanation.assign(shap=explanation.shap.astype(np.float32)),
    )


def compare_age_models(runs: AgeingRuns, progress: Progress = ignore_progress) -> xr.Dataset:
    """Return `count_predictions` by `model`, and by whether it is given the temperature (`told`).

    At the training temperatures each run is held out in turn; the others are never trained on. The
    active glass is not scored: these models estimate a passive age, which is not its true age.
    """
    frames, unseen = runs.frames(*TRAINING_TEMPERATURES), runs.frames(*TEST_TEMPERATURES)
    parts: dict[tuple, list[xr.Dataset]] = {}
    names = [name for name in AGE_MODELS if name != "paper"]  # that is Fig. 4's model M
    for index, name in enumerate(names):
        progress(index / len(names), "Scoring the continuous age models")
        for train, test in [*iter_folds(frames, "by run"), (frames, unseen)]:
            estimator = fit_estimator(name, train)
            for temperature_given, inputs in (("yes", test), ("no", test.drop(columns="t_quench"))):
                parts.setdefault((name, temperature_given), []).append(
                    count_predictions(test, estimator.estimate(inputs))
                )
    return stack_datasets(
        {key: merge_scores(fold_scores) for key, fold_scores in parts.items()}, "model", "told"
    )


def _select_feature_names(name: str, frames: pd.DataFrame) -> list[str]:
    if name == "energy":
        return ["thermal energy"]
    if name == "pairs":
        return list(PAIR_FEATURE_NAMES)
    return list(frames.filter(regex="^(minimised|quieted|thermal) (energy|virial) ").columns)


def _compute_learning_curve(name: str, frames: pd.DataFrame) -> pd.DataFrame:
    """Return accuracy by number of training runs, with run 0 of every temperature held out."""
    held_out, rows = frames[frames.run == 0], {}
    last_run = int(frames.run.max())
    for run_count in sorted({1, 2, 3, last_run} & set(range(1, last_run + 1))):
        train = frames[frames.run.between(1, run_count)]
        estimator = fit_estimator(name, train)
        rows[len(train.groupby(["condition", "run"]))] = [
            float(accuracy(count_predictions(part, estimator.estimate(part))).mean())
            for part in (train, held_out)
        ]
    curve = pd.DataFrame(rows, ["training runs", "held-out runs"]).T
    return curve.assign(baseline=1 / frames.age_class.max()).rename_axis("runs trained on")
