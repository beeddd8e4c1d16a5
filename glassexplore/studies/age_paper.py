"""The age paper's classifiers, scored on held-out runs and on the paper's random split.

Each study returns the variables of `count_predictions`, with a dimension for each parameter that it
varies. A study's function name is also the name of its stored result.
"""

from itertools import product

import pandas as pd
import xarray as xr

from glassexplore.learn.age.classifier import get_paper_columns
from glassexplore.learn.age.estimators import ClassEstimator
from glassexplore.learn.explain.explanation import rank_features
from glassexplore.settings.campaign import (
    CONDITIONS,
    MAIN_CONDITIONS,
    MAIN_TEMPERATURES,
    TRAINING_TEMPERATURES,
    Condition,
)
from glassexplore.studies.age.dataset import AgeingRuns
from glassexplore.studies.age_scores import (
    SPLITS,
    accuracy,
    count_predictions,
    iter_folds,
    merge_scores,
)
from glassexplore.studies.age_structure import compute_change_with_age, rank_by_change
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.stacking import stack_datasets

INPUTS = {"g": True, "ĝ": False}  # whether the first peak is kept
METHODS = ("SHAP", "traditional")
MAX_FEATURE_COUNT = 6
_SHAP_SAMPLE_COUNT = 48
# By model name: the training temperatures and the number of hidden layers.
GENERAL_MODELS = {
    "M": (TRAINING_TEMPERATURES, 12),
    "M_low": (TRAINING_TEMPERATURES[:3], 4),
    "M_high": (TRAINING_TEMPERATURES[3:], 4),
} | {f"S({temperature})": ((temperature,), 4) for temperature in MAIN_TEMPERATURES}


def score_classifier(
    frames: pd.DataFrame, columns: list[str], layers: int, split: str, max_folds: int = 6
) -> xr.Dataset:
    """Cross-validate a perceptron with `layers` hidden layers on the `columns` of `frames`."""
    return merge_scores(
        [
            count_predictions(test, ClassEstimator.fit(train, columns, layers).estimate(test))
            for train, test in iter_folds(frames, split, max_folds)
        ]
    )


def single_temperature(runs: AgeingRuns, progress: Progress = ignore_progress) -> xr.Dataset:
    """Compute Table 2: the scores of model S by `layers`, `input` and `split`."""
    tables = [runs.frames(condition) for condition in MAIN_CONDITIONS]
    variants = list(product((4, 12), INPUTS, SPLITS))
    parts: dict[tuple, xr.Dataset] = {}
    for layers, input_name, split in variants:
        progress(len(parts) / len(variants), "Model S at each temperature")
        columns = get_paper_columns(INPUTS[input_name])
        max_folds = 6 if layers == 4 else 3
        parts[layers, input_name, split] = merge_scores(
            [score_classifier(table, columns, layers, split, max_folds) for table in tables]
        )
    return stack_datasets(parts, "layers", "input", "split")


def feature_selection(runs: AgeingRuns, progress: Progress = ignore_progress) -> xr.Dataset:
    """Compute Fig. 2: model S on the best 1 to 6 features, by `method`, `features` and `split`.

    Features are ranked on the training frames of each fold alone. `ranking` (condition, method,
    fold, rank) names them for the folds by run, which shows how stable the selection is.
    """
    parts: dict[tuple, list[xr.Dataset]] = {}
    rankings, all_feature_scores = {}, []
    for index, (temperature, split) in enumerate(product(MAIN_TEMPERATURES, SPLITS)):
        progress(index / len(MAIN_TEMPERATURES) / len(SPLITS), "Selecting features")
        for fold, (train, test) in enumerate(
            iter_folds(runs.frames(temperature), split, max_folds=3)
        ):
            full_model = ClassEstimator.fit(train, get_paper_columns(first_peak=True))
            if split == "by run":
                all_feature_scores.append(count_predictions(test, full_model.estimate(test)))
            ranked = (
                _rank_by_shap(full_model, train),
                rank_by_change(compute_change_with_age(train)),
            )
            for method, names in zip(METHODS, ranked, strict=True):
                for count in range(1, MAX_FEATURE_COUNT + 1):
                    estimates = ClassEstimator.fit(train, names[:count]).estimate(test)
                    parts.setdefault((method, count, split), []).append(
                        count_predictions(test, estimates)
                    )
                    if split == "by run":
                        label = Condition(temperature).label
                        rankings[label, method, fold, count] = names[count - 1]
    scores = stack_datasets(
        {key: merge_scores(fold_scores) for key, fold_scores in parts.items()},
        "method",
        "features",
        "split",
    )
    ranking = pd.Series(rankings).rename_axis(["condition", "method", "fold", "rank"])
    return scores.assign(
        ranking=ranking.to_xarray().astype(str),
        with_all_features=accuracy(merge_scores(all_feature_scores)).mean("run"),
    )


def across_temperatures(runs: AgeingRuns, progress: Progress = ignore_progress) -> xr.Dataset:
    """Compute Fig. 4: M, M_low, M_high and S on ĝ at every condition, by `model` and `split`.

    The split matters only at a model's training temperatures; `trained` (model, condition) marks
    them. No model here trains on the active glass. Its score, which the paper gives, is how often
    the class of a passive quench with the same structure agrees with the time since the quench.
    """
    frames = runs.frames(*CONDITIONS)
    parts: dict[tuple, xr.Dataset] = {}
    trained: dict[tuple, bool] = {}
    for index, (name, (temperatures, layers)) in enumerate(GENERAL_MODELS.items()):
        progress(index / len(GENERAL_MODELS), "Models across temperatures")
        columns = get_paper_columns(first_peak=False, t_quench=len(temperatures) > 1)
        labels = [Condition(temperature).label for temperature in temperatures]
        training_frames, unseen_frames = (
            frames[frames.condition.isin(labels) == is_training] for is_training in (True, False)
        )
        unseen_scores = count_predictions(
            unseen_frames,
            ClassEstimator.fit(training_frames, columns, layers).estimate(unseen_frames),
        )
        for split in SPLITS:
            parts[name, split] = merge_scores(
                [unseen_scores, score_classifier(training_frames, columns, layers, split)]
            )
        trained |= {(name, c.label): c.label in labels for c in CONDITIONS}
    is_trained = pd.Series(trained).rename_axis(["model", "condition"]).to_xarray()
    return stack_datasets(parts, "model", "split").assign(trained=is_trained)


def _rank_by_shap(model: ClassEstimator, train: pd.DataFrame) -> list[str]:
    # The liquid differs from every glass in almost every bin, and would dominate the ranking.
    glass_frames = train[train.age_class > 0][model.columns]
    samples = glass_frames.sample(min(_SHAP_SAMPLE_COUNT, len(glass_frames)), random_state=0)
    return rank_features(next(model.explain(samples, glass_frames)))
