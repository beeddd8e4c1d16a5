"""Train, apply or fine-tune a plasticity model on a user's runs, and score it."""

import inspect
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glassexplore.analysis.evaluation import evaluate_folds, make_unscored_report
from glassexplore.analysis.folds import Fold, TooFewPairsError, make_folds
from glassexplore.analysis.model_selection import select_estimator
from glassexplore.analysis.pairs import RunPairs
from glassexplore.analysis.report import Report, Runs, as_runs
from glassexplore.features.custom import get_function_name
from glassexplore.features.general import Features, compute_features
from glassexplore.learn.custom import CustomModel
from glassexplore.learn.graph.model import GraphModel
from glassexplore.learn.graph.training import require_jax
from glassexplore.learn.protocol import (
    CustomTargetModel,
    NeighborModel,
    RearrangementModel,
    get_targets,
    has_custom_target,
    require_tunable,
)
from glassexplore.learn.training.examples import Featurize, Pair, stack_examples
from glassexplore.learn.training.outcomes import TARGETS, Target
from glassexplore.particles import Frame
from glassexplore.particles.time_axis import is_same_lag
from glassexplore.particles.trajectory import sample_indices_evenly
from glassexplore.settings.analysis import AnalysisSettings
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.training import TrainingSettings
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress, scale_progress


@validate_keywords
def train_plasticity(
    runs: Runs,
    estimator: Any = "auto",
    *,
    features: Features | None = None,
    target: Target = TrainingSettings.target,
    lag: float | None = None,
    cutoff: float | None = None,
    inner: float | None = None,
    outer: float | None = None,
    folds: int | None = None,
    test_share: float = TrainingSettings.test_share,
    gap: float | None = None,
    max_frames: int = TrainingSettings.max_frames,
    steps: int | None = None,
    seed: int = TrainingSettings.seed,
    progress: Progress = ignore_progress,
) -> Report:
    """Fit a scikit-learn `estimator`, or "linear", "mlp", "boosting" or "graph", and score it.

    `features` is "geometry" (the default), "paper", "mechanics" or "position", or a function from
    a Frame to an N-row DataFrame, or a list of those. `target` is "d2min", "events", or a function
    from two Frames to N numbers, with NaN for unknown; 0 and 1 alone count as events. The graph
    network reads bonds in place of features, and trains for `steps`, by default as the data allow.

    "auto" is "linear", and the report says if "graph" may do better.

    Several runs are split by run, and one in time with a `gap`. Runs that share a frame are
    replicas, and stay on one side of every split. `test_share` is held out once, or each of `folds`
    in turn. `lag` and the cutoffs are as in `gx.analyze`. The report has the `model`, and its
    `scores` on the held-out frames beside those of position alone, a constant and persistence.
    The first score is the mean over frames, and the second pools their particles.

    Units: `lag` and `gap` are in the frames' unit of time, and the cutoffs in their unit of length.
    A "d2min" model predicts log10 of D²min in that unit squared; one of events, a probability.

    Limits: it needs two pairs of frames, of up to 200,000 particles. Several runs must not all be
    replicas. The model refuses other species or another spacing. Training "graph" needs the extra
    `is_graph`.

    >>> foam = gx.Foam.steady("published", n=300)
    >>> runs = [[foam.advance(300), foam.advance(300)] for _ in range(2)]
    >>> report = gx.train_plasticity(runs, "linear", features="position")
    >>> report.model.predict(foam.frame).shape
    (300,)
    """
    settings = TrainingSettings(
        folds=folds, test_share=test_share, gap=gap, max_frames=max_frames, seed=seed
    )
    analysis_settings = AnalysisSettings(lag=lag, cutoff=cutoff, inner=inner, outer=outer)
    runs, hint = as_runs(runs), ""
    requested_features = TrainingSettings.features if features is None else features
    pairs, spec, functions = RunPairs.from_runs(runs, analysis_settings, target).prepare_features(
        requested_features
    )
    if isinstance(estimator, str) and estimator == "auto":
        estimator, hint = select_estimator(runs, features, max_frames)
    is_graph = isinstance(estimator, str) and estimator == "graph"
    if is_graph:
        require_jax()
    if (features if is_graph else steps) is not None:
        raise InputError("The graph network takes no `features`, and only it takes `steps`.")
    featurize = (
        _make_empty_features if is_graph else partial(compute_features, spec, functions=functions)
    )
    fit_start = 0.1 if is_graph else 0.6
    fold_list, description = make_folds(
        pairs, settings, featurize, scale_progress(progress, 0, fit_start)
    )
    target_function = target if callable(target) else None
    target_name = (
        target if isinstance(target, str) else _infer_custom_target_name(fold_list, estimator)
    )
    training = settings.to_dict() | (pairs.neighborhood.to_dict() if pairs.neighborhood else {})
    training |= {
        "features": spec["features"],
        "target": get_function_name(target_function) if target_function else target,
    }
    training |= {
        "lag": pairs.lag,
        "sources": [asdict(analysis.frames.source) for analysis in pairs.analyses],
    }

    def fit_fold(fold: Fold, progress: Progress) -> RearrangementModel:
        if is_graph:
            frames = list(map(pairs.load_frames, fold.train))
            graph_training = training | {"features": "graph"}
            groups = fold.get_pair_groups(fold.train)
            return GraphModel.fit(
                frames, target_name, graph_training, target_function, steps, progress, groups
            )
        table, truth = stack_examples(list(fold.train.values()))
        model = CustomModel.fit(
            estimator, table, truth[:, 0], target_name, spec, training, groups=fold.get_row_groups()
        )
        return replace(model, functions=functions, own_target=target_function)

    description = f"{description} {hint}".strip()
    return evaluate_folds(
        fit_fold,
        pairs,
        fold_list,
        target_name,
        description,
        seed,
        scale_progress(progress, fit_start, 1),
    )


@validate_keywords
def apply_plasticity(
    model: RearrangementModel,
    runs: Runs,
    fine_tune_on: int = 0,
    *,
    target: str = TrainingSettings.target,
    lag: float | None = None,
    cutoff: float | None = None,
    inner: float | None = None,
    outer: float | None = None,
    folds: int | None = None,
    test_share: float = TrainingSettings.test_share,
    gap: float | None = None,
    max_frames: int = TrainingSettings.max_frames,
    seed: int = TrainingSettings.seed,
    progress: Progress = ignore_progress,
) -> Report:
    """Score a `model`, as it is or fine-tuned on `fine_tune_on` pairs, on test frames of `runs`.

    For a single frame, or too few to split, the report has its prediction and no scores. The
    keywords are those of `gx.train_plasticity`, and a model from there keeps its own target and
    cutoffs.

    Units: as in `gx.train_plasticity`. A shipped model takes any unit of length.

    Limits: unless it is fine-tuned, a model refuses frames unlike its own, and any lag but its own.
    Fine-tuning a graph network needs the extra `is_graph`.

    >>> frame = gx.Foam.steady("published", n=300).frame
    >>> gx.apply_plasticity(gx.plasticity_model("graph"), frame).tested.prediction.shape
    (300,)
    """
    targets = get_targets(model)
    if not (has_custom_target(model) or targets in [TARGETS, TARGETS[:1], TARGETS[1:]]):
        raise InputError(
            "model must be a plasticity model, with a `lag`, a `neighborhood` and `targets` among "
            f"{TARGETS}, as from gx.plasticity_model(name); got {type(model).__name__}."
        )
    if not isinstance(fine_tune_on, int | np.integer) or fine_tune_on < 0:
        raise InputError(
            f"fine_tune_on must be a number of pairs of frames >= 0, got {fine_tune_on!r}."
        )
    settings = TrainingSettings(
        target=target, folds=folds, test_share=test_share, gap=gap, max_frames=max_frames, seed=seed
    )
    analysis_settings = AnalysisSettings(lag=lag, cutoff=cutoff, inner=inner, outer=outer)
    has_one_target = len(targets) == 1
    target_name = targets[0] if has_one_target else target
    measured = (
        model.measured if isinstance(model, CustomTargetModel) and has_one_target else target_name
    )
    if fine_tune_on:
        require_tunable(model)
        pairs = RunPairs.from_runs(runs, analysis_settings, measured)
    else:
        pairs = _pair_at_model_lag(model, runs, analysis_settings, measured)
    uses_data_cutoffs = not has_one_target and (fine_tune_on or cutoff or inner or outer)
    neighborhood = None if uses_data_cutoffs else model.neighborhood(pairs.typical_frame)
    if neighborhood is None and not callable(measured):
        neighborhood = pairs.analyses[0].neighborhood
    pairs = replace(pairs, neighborhood=neighborhood)
    featurize: Featurize = partial(model.features, check=not fine_tune_on)
    if fine_tune_on and isinstance(model, NeighborModel):
        featurize = _make_empty_features
    requires_training = bool(fine_tune_on or folds)
    try:
        fold_list, description = make_folds(
            pairs,
            settings,
            featurize,
            scale_progress(progress, 0, 0.6),
            requires_training=requires_training,
        )
    except TooFewPairsError:
        if requires_training:
            raise
        return make_unscored_report(model, pairs.typical_frame, target_name, seed)

    def fine_tune_fold(fold: Fold, progress: Progress) -> RearrangementModel:
        if not fine_tune_on:
            return model
        pair_indices = np.array(list(fold.train))[
            sample_indices_evenly(len(fold.train), fine_tune_on)
        ]
        # A model takes its new lag from the stamps of the pairs, which may be rounded or jitter.
        tuning_pairs = [
            (before, after.replace(time=before.time + pairs.lag))
            for before, after in map(pairs.load_frames, pair_indices)
        ]
        options = {
            "cutoffs": neighborhood,
            "groups": fold.get_pair_groups(pair_indices),
            "seed": seed,
        }
        return _call_fine_tune(model, tuning_pairs, options, progress)

    if fine_tune_on:
        description += (
            f" Fine-tuned on {min(fine_tune_on, len(fold_list[-1].train))} of the training frames."
        )
    return evaluate_folds(
        fine_tune_fold,
        pairs,
        fold_list,
        target_name,
        description,
        seed,
        scale_progress(progress, 0.6, 1),
    )


def _call_fine_tune(
    model: Any, pairs: list[Pair], options: dict[str, Any], progress: Progress
) -> RearrangementModel:
    """Call `model.fine_tune` with those `options` that it declares."""
    declared = inspect.signature(model.fine_tune).parameters
    keywords = {name: value for name, value in options.items() if name in declared}
    return model.fine_tune(pairs, progress=progress, **keywords)


def _make_empty_features(frame: Frame) -> pd.DataFrame:
    """Return a table without columns: a graph network reads the frame, not feature rows."""
    return pd.DataFrame(index=range(len(frame)), dtype=float)


def _infer_custom_target_name(folds: list[Fold], estimator: Any) -> str:
    """Return "own events" for a 0/1 target unless `estimator` is a regressor, else "own"."""
    from sklearn.base import BaseEstimator, is_regressor

    examples = [example for fold in folds for example in (fold.train | fold.test).values()]
    is_binary = all(np.isin(example.targets, (0, 1)).all() for example in examples)
    regressor = isinstance(estimator, BaseEstimator) and is_regressor(estimator)
    return "own events" if is_binary and not regressor else "own"


def _pair_at_model_lag(
    model: RearrangementModel, runs: Runs, settings: AnalysisSettings, target: Target
) -> RunPairs:
    """Pair the frames of `runs` at `model.lag`. Raise InputError if that is not possible."""
    remedy = "Take the model for your lag, or fine-tune this one; `predict` needs no later frame."
    if settings.lag is not None and not is_same_lag(settings.lag, model.lag):
        raise InputError(f"The model is for the lag {model.lag:g}, not {settings.lag:g}. {remedy}")
    trajectories = as_runs(runs)
    try:
        return RunPairs.from_runs(
            trajectories, AnalysisSettings(**settings.to_dict() | {"lag": model.lag}), target
        )
    except InputError as error:
        raise InputError(f"The model is for the lag {model.lag:g}. {error} {remedy}") from error
