"""Train a model on snapshots with a target for each particle, and score it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassexplore.analysis.evaluation import sample_rows
from glassexplore.analysis.folds import Fold
from glassexplore.analysis.report import Report
from glassexplore.analysis.scoring import compute_held_out_scores
from glassexplore.analysis.snapshot_scores import score_snapshots, tabulate_snapshots
from glassexplore.analysis.snapshots import (
    Targets,
    as_snapshots,
    find_snapshot_groups,
    list_targets,
    to_target_array,
)
from glassexplore.features.custom import FeatureFunction
from glassexplore.features.general import (
    FOAM_CUTOFF,
    INDICATORS,
    Features,
    FeatureSpec,
    compute_features,
    make_particle_spec,
    require_compatible_frame,
    split_names_and_functions,
)
from glassexplore.learn.custom import CustomModel
from glassexplore.learn.evaluation.splits import assign_blocks, split_by_run
from glassexplore.learn.training.examples import TrainingExample, stack_examples
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.measure.structure import compute_neighbor_distance
from glassexplore.particles import Frame
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.training import TrainingSettings
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress, scale_progress

_DEPENDENT_MESSAGE = (
    "No verdict: the snapshots share most of their bonds, so the test is not independent of the "
    "training. Use snapshots of separate glasses."
)
_DEFAULT_FOLD_COUNT = 5
_MIN_ROWS = 20  # of a snapshot
_MAX_TOTAL_ROWS = 200_000  # bounds the memory; beyond it, each snapshot is sampled
_FEATURE_PROGRESS = 0.6
_RIDGE_PENALTIES = (1.0, 1e1, 1e2, 1e3, 1e4, 1e5)


@validate_keywords
def train_propensity(
    snapshots: Iterable[Frame],
    targets: Targets,
    estimator: Any = "auto",
    *,
    features: Features = INDICATORS,
    folds: int = _DEFAULT_FOLD_COUNT,
    seed: int = TrainingSettings.seed,
    progress: Progress = ignore_progress,
) -> Report:
    """Fit an `estimator` to a number for each particle of `snapshots`, and score it.

    `targets` is a name in each frame's `properties`, or has for each snapshot an (N,) array, with
    NaN for unknown, or a result of `gx.measure_propensity`, whose `move` is taken. `estimator` is
    "linear", "mlp", "boosting", a scikit-learn regressor, or "auto": ridge regression with the
    penalty that cross-validates best over the training snapshots. `features` is as in
    `gx.train_plasticity`. "indicators" is `gx.compute_indicators` and each particle's distance
    from its inherent position, at three ranges of smoothing.

    Whole snapshots are held out, in `folds`, and the model is that of the last fold. Copies, and
    consecutive snapshots that share most of their bonds, stay together. "Pearson" is taken within
    each species of each snapshot, and averaged. The baselines are position alone, a constant, and
    the feature that is best in training. Results of `gx.measure_propensity` add the ceiling.

    Units: the model predicts in the unit of `targets`.

    Limits: two or more snapshots of one material. "indicators" needs its potential, and the
    limits of `gx.compute_indicators` apply. Over 200,000 particles in all are sampled. If all
    snapshots share their bonds, the scores are optimistic and there is no verdict. The model
    cannot be fine-tuned or passed to `gx.apply_plasticity`, which take pairs of frames.

    >>> snapshots = [gx.Glass(n=256, t_quench=0.25, seed=seed).advance(2) for seed in range(2)]
    >>> targets = [gx.propensity(frame, 0.25, lag=1, replicas=4) for frame in snapshots]
    >>> gx.train_propensity(snapshots, targets).model.predict(snapshots[0]).shape
    (256,)
    """
    folds = TrainingSettings(folds=folds, seed=seed).folds or _DEFAULT_FOLD_COUNT
    frames = as_snapshots(snapshots)
    entries = list_targets(frames, targets)
    truths = list(map(to_target_array, frames, entries, range(len(frames)), strict=True))
    names, functions = split_names_and_functions(features)
    unit = _compute_length_unit(frames[0], names)
    spec = make_particle_spec(frames[0], names, functions, unit)
    examples = _make_examples(
        frames, truths, spec, functions, seed, scale_progress(progress, 0, _FEATURE_PROGRESS)
    )
    groups = find_snapshot_groups(frames)
    is_dependent = not groups.any()
    if is_dependent:
        groups = assign_blocks(np.arange(len(frames)), folds)
    splits = split_by_run(groups, folds)
    index = pd.DataFrame({"run": np.arange(len(frames)), "group": groups})
    training = {
        "features": spec["features"],
        "target": targets if isinstance(targets, str) else "propensity",
        "lag": getattr(entries[0], "attrs", {}).get("lag"),
        "folds": len(splits),
        "seed": seed,
    }
    tables = []
    for fold_index, masks in enumerate(splits):
        progress(_FEATURE_PROGRESS + (1 - _FEATURE_PROGRESS) * fold_index / len(splits), "Fitting")
        train, test = ({k: examples[k] for k in np.flatnonzero(mask).tolist()} for mask in masks)
        fold = Fold(train, test, index)
        model = replace(_fit_model(estimator, fold, spec, training), functions=functions)
        tables.append(tabulate_snapshots(fold, model, entries, unit, seed))
    scores, by_part = compute_held_out_scores(tables, score_snapshots)
    shown = min(test)
    description = (
        f"Split by snapshot into {len(splits)} folds. The model is that of the last: trained on "
        f"{len(train)} of {len(frames)} snapshots."
    )
    if not is_dependent and groups.max() + 1 < len(frames):
        description += f" Similar snapshots stayed together, in {groups.max() + 1} groups."
    return Report(
        model,
        "own",
        description,
        scores,
        sample_rows(pd.concat([example.features for example in test.values()]), seed),
        pd.DataFrame({"truth": truths[shown], "prediction": model.predict(frames[shown])}),
        frames[shown],
        by_part,
        no_verdict=_DEPENDENT_MESSAGE if is_dependent else "",
    )


def _fit_model(
    estimator: Any, fold: Fold, spec: FeatureSpec, training: dict[str, Any]
) -> CustomModel:
    """Fit to `fold.train`. The estimator's own validation holds out whole groups of snapshots."""
    from sklearn.linear_model import RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    table, truth = stack_examples(list(fold.train.values()))
    row_counts = [len(example.targets) for example in fold.train.values()]
    labels = np.repeat(fold.pairs.group[list(fold.train)].to_numpy(), row_counts)
    groups = labels if np.ptp(labels) else None
    if isinstance(estimator, str) and estimator == "auto":
        search = RidgeCV(_RIDGE_PENALTIES, scoring="neg_mean_squared_error", cv=_DEFAULT_FOLD_COUNT)
        estimator = make_pipeline(StandardScaler(), search)
    return CustomModel.fit(estimator, table, truth[:, 0], "own", spec, training, groups=groups)


def _compute_length_unit(frame: Frame, names: list[str]) -> float:
    """Return the length that stands for one diameter. Only the foam's features need g(r)."""
    if set(names) - {INDICATORS}:
        return Neighborhood.from_frames(frame).cutoff / FOAM_CUTOFF
    return compute_neighbor_distance(frame)


def _make_examples(
    frames: list[Frame],
    truths: list[np.ndarray],
    spec: FeatureSpec,
    functions: tuple[FeatureFunction, ...],
    seed: int,
    progress: Progress,
) -> list[TrainingExample]:
    """Return for each of `frames` the particles that have a target and all features."""
    for frame in frames:
        require_compatible_frame(spec, frame)
    max_rows = max(_MAX_TOTAL_ROWS // len(frames), _MIN_ROWS)
    examples, rng = [], np.random.default_rng(seed)
    for index, (frame, truth) in enumerate(zip(frames, truths, strict=True)):
        progress(index / len(frames), "Features")
        features = compute_features(spec, frame, functions)
        rows = np.flatnonzero(np.isfinite(truth) & features.notna().all(axis=1))
        if len(rows) < _MIN_ROWS or not np.ptp(truth[rows]):
            raise InputError(
                f"snapshots[{index}] must have at least {_MIN_ROWS} particles with finite features "
                f"and targets that are not all the same, got {len(rows):,} particles."
            )
        if len(rows) > max_rows:
            rows = np.sort(rng.choice(rows, max_rows, replace=False))
        examples.append(TrainingExample(frame, features, truth[:, None]).select_rows(rows))
    return examples
