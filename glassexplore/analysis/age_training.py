"""Train an age classifier on a user's runs, with user-defined classes."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from glassexplore.analysis.report import Report, Runs, as_runs
from glassexplore.analysis.scoring import compute_held_out_scores
from glassexplore.features.general import FeatureSpec, compute_features, make_pair_spec
from glassexplore.learn.custom import CustomModel
from glassexplore.learn.evaluation.replicas import find_replica_groups
from glassexplore.learn.evaluation.splits import Split, split_by_run, split_by_time
from glassexplore.particles import Trajectory
from glassexplore.particles.time_axis import COUNT_UNITS, format_times, is_unix_time
from glassexplore.particles.trajectory import sample_indices_evenly
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.training import TrainingSettings
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress, scale_progress

_ONE_CLASS_MESSAGE = (
    "No verdict: the test frames are all of one class, so a constant guess can be perfect."
)
_SHAP_SAMPLE_COUNT = 100
_GAP_FRACTION = 0.1  # of a class's span of time
_SPARSE_FRACTION = 0.25  # of a run's median particle count; below it, g(r) is mostly noise
_SIZE_SAMPLE_COUNT = 5  # frames from which that median is taken


@validate_keywords
def train_age(
    runs: Runs,
    estimator: Any = "linear",
    *,
    edges: Sequence[float] | None = None,
    labels: Sequence[Any] | None = None,
    folds: int | None = TrainingSettings.folds,
    test_share: float = TrainingSettings.test_share,
    gap: float | None = TrainingSettings.gap,
    max_frames: int = TrainingSettings.max_frames,
    seed: int = TrainingSettings.seed,
    progress: Progress = ignore_progress,
) -> Report:
    """Fit a scikit-learn classifier, or "linear", "mlp" or "boosting", to each frame's partial
    g(r).

    The classes are separated at the times `edges`, or are the `labels` of whole runs, youngest
    first. By default they are thirds of the first run's frames. Frames with under a quarter of the
    usual particles are left out. With `folds`, the report holds the last fold's model and test
    frames. Runs that share a frame are replicas, and stay on one side of a split. The other
    keywords are those of `TrainingSettings`.

    Units: `edges` and `gap` are in the frames' unit of time.

    Limits: at least two classes of two frames each. One run can only be split in time, where its
    slow fluctuations can pass for age. Without `labels`, several runs must count time from their
    own start, in one unit. Classes of step or frame numbers are named as such.

    >>> glass = gx.Glass(n=1000)
    >>> frames = [glass.advance(0.1) for _ in range(20)]
    >>> gx.train_age(frames, edges=[1.05]).target
    'age'
    """
    settings = TrainingSettings(
        folds=folds, test_share=test_share, gap=gap, max_frames=max_frames, seed=seed
    )
    trajectories = [run.increasing() for run in as_runs(runs)]
    boundaries = _find_class_boundaries(trajectories, edges, labels)
    frames, classes = _assign_classes(trajectories, boundaries, labels)
    run_groups = find_replica_groups(trajectories, scale_progress(progress, 0, 0.1))
    frames["group"] = run_groups[frames.run]
    is_shared = labels is None or frames.groupby("group").truth.nunique().max() > 1
    splits, description = _split_frames(frames, settings, is_shared)
    split_indices = [
        [_subsample_frames(frames[side], max_frames) for side in split] for split in splits
    ]
    used = frames.loc[np.unique(np.concatenate([np.concatenate(sides) for sides in split_indices]))]
    features, spec = _compute_pair_features(trajectories, used, scale_progress(progress, 0.1, 0.8))
    training = {
        name: getattr(settings, name) for name in ("seed", "test_share", "gap", "max_frames")
    }
    training |= {
        "edges": boundaries or None,
        "sources": [asdict(run.source) for run in trajectories],
    }
    tests: list[pd.DataFrame] = []
    for sides in split_indices:
        progress(0.8 + 0.2 * len(tests) / len(split_indices), "Training")
        train, test = (frames.loc[side[side.isin(features.index)]] for side in sides)
        if missing_classes := set(range(len(classes))) - set(train.truth):
            raise InputError(
                f"No frame of the class {classes[min(missing_classes)]} is left to train on."
            )
        if test.empty:
            raise InputError("The frames to test on are all empty or sparse.")
        inputs, truth = features.loc[train.index], train.truth.to_numpy()
        groups = train.group.to_numpy() if frames.group.nunique() < len(trajectories) else None
        model = CustomModel.fit(
            estimator, inputs, truth, "age", spec, training, classes, groups=groups
        )
        predictions = model.outputs(features.loc[test.index]).argmax(axis=1)
        tests.append(test.assign(prediction=predictions, commonest=np.bincount(truth).argmax()))

    scores, by_part = compute_held_out_scores(
        [_rank_within_classes(test, is_shared) for test in tests], _compute_accuracies
    )
    tested = tests[-1][["run", "time"]].assign(
        truth=pd.Categorical.from_codes(test.truth, classes),
        prediction=pd.Categorical.from_codes(predictions, classes),
    )
    samples = features.loc[test.index].sample(min(_SHAP_SAMPLE_COUNT, len(test)), random_state=seed)
    description += f"; frames: {len(train)} and {len(test)}."
    if sparse_count := len(used) - len(features):
        description += f" Left out, as empty or sparse: {sparse_count}."
    report = Report(model, "age", description, scores, samples, tested, by_part=by_part)
    is_degenerate = all(test.truth.nunique() < 2 for test in tests)
    return replace(
        report, judged_by="mean over classes", no_verdict=_ONE_CLASS_MESSAGE * is_degenerate
    )


def _find_class_boundaries(
    runs: list[Trajectory], edges: Sequence[float] | None, labels: Sequence[Any] | None
) -> list[float]:
    """Return the times that separate the classes, or [] if `labels` are given."""
    if not all(map(len, runs)):
        raise InputError(
            f"Every run must have frames, but run {list(map(len, runs)).index(0) + 1} has no "
            "frames."
        )
    if labels is not None:
        if edges is not None or len(labels) != len(runs):
            raise InputError(f"Give either edges, or a label for each of the {len(runs)} runs.")
        return []
    _check_common_clock(runs)
    thirds = runs[0].times[[len(runs[0]) // 3, 2 * len(runs[0]) // 3]]
    return np.unique(thirds if edges is None or not len(edges) else edges).tolist()


def _check_common_clock(runs: list[Trajectory]) -> None:
    """Raise InputError unless equal times in `runs` are equal ages."""
    if len(runs) < 2:
        return
    first_frames = [run[0] for run in runs]
    if len(units := {frame.units.time for frame in first_frames} - {""}) > 1:
        raise InputError(f"runs must share a time unit, got {sorted(units)}.")
    if any(map(is_unix_time, first_frames)) and len({frame.time for frame in first_frames}) > 1:
        raise InputError(
            "The times of the runs are Unix times, which are dates and not ages. Count each "
            "run's times from its preparation, or give labels."
        )


def _assign_classes(
    runs: list[Trajectory], boundaries: list[float], labels: Sequence[Any] | None
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Return a row per frame, with its class index in the column `truth`, and the class names."""
    frames = pd.concat(
        pd.DataFrame({"run": k, "frame": range(len(run)), "time": run.times})
        for k, run in enumerate(runs)
    ).reset_index(drop=True)
    if labels is not None:
        codes, names = pd.factorize(np.array([str(label) for label in labels]))
        frames["truth"], classes = codes[frames.run], tuple(map(str, names))
    else:
        frames["truth"] = np.digitize(frames.time, boundaries)
        unit, bounds = runs[0][0].units.time, format_times(boundaries)
        name = unit if unit in COUNT_UNITS else "t"
        inner = (f"{low} ≤ {name} < {high}" for low, high in pairwise(bounds))
        classes = (f"{name} < {bounds[0]}", *inner, f"{name} ≥ {bounds[-1]}")
    sizes = np.bincount(frames.truth, minlength=len(classes))
    if len(classes) < 2 or sizes.min() < 2:
        class_sizes = ", ".join(
            f"{name}: {size}" for name, size in zip(classes, sizes, strict=True)
        )
        raise InputError(
            f"Training needs at least two classes with two frames each, got {class_sizes}."
        )
    return frames, classes


def _split_frames(
    frames: pd.DataFrame, settings: TrainingSettings, is_shared: bool
) -> tuple[list[Split], str]:
    """Return splits of `frames` that test every class, and their description.

    A `group` is a run with its replicas. If `is_shared`, a group contains several classes.
    """
    by_class = [rows for _, rows in frames.groupby("truth")]
    subsets = [frames] if is_shared else by_class
    group_count = min(rows.group.nunique() for rows in subsets)
    if not (by_run := group_count > 1):
        _check_no_replicas(frames)
        subsets = by_class

    def split(rows: pd.DataFrame) -> list[Split]:
        if by_run:
            folds = settings.folds and min(settings.folds, group_count)
            return split_by_run(
                pd.factorize(rows.group)[0], folds, settings.test_share, settings.seed
            )
        gap = _GAP_FRACTION * np.ptp(rows.time) if settings.gap is None else settings.gap
        return split_by_time(rows.time, gap, settings.folds, settings.test_share)

    order = np.argsort(np.concatenate([rows.index for rows in subsets]))
    masks = np.concatenate([split(rows) for rows in subsets], axis=-1)[..., order]
    splits, count = [(train, test) for train, test in masks], frames.run.nunique()
    if by_run and settings.folds:
        return splits, f"Split by run: {len(splits)} folds of {count} runs"
    if by_run:
        test_runs = ", ".join(str(run + 1) for run in frames.run[splits[0][1]].unique())
        return splits, f"Split by run: tested on run {test_runs} of {count}"
    test_period = (
        f"{len(splits)} blocks of each class in turn" if settings.folds else "the end of each class"
    )
    return splits, (
        f"Split in time: tested on {test_period}, after a gap. A run's slow fluctuations "
        "can pass for age, so this may flatter; more runs allow a split by run"
    )


def _check_no_replicas(frames: pd.DataFrame) -> None:
    """Raise InputError for replicas, which a split in time would put on both sides."""
    for runs in frames.groupby("group").run.unique():
        if len(runs) > 1:
            raise InputError(
                f"runs {(runs + 1).tolist()} share a frame, so they are replicas and cannot be "
                "split into training and test. Pass an independent run too, or only one of them."
            )


def _subsample_frames(frames: pd.DataFrame, max_count: int) -> pd.Index:
    """Return the index of at most `max_count` evenly spaced frames per class and run."""
    groups = frames.groupby(["run", "truth"])
    return pd.concat(
        group.iloc[sample_indices_evenly(len(group), max_count)] for _, group in groups
    ).index


def _compute_pair_features(
    runs: list[Trajectory], frames: pd.DataFrame, progress: Progress
) -> tuple[pd.DataFrame, FeatureSpec]:
    """Return a feature row per non-sparse frame, and the spec derived from the first of them."""
    median_sizes = [
        np.median([len(frame) for frame in run.spread(_SIZE_SAMPLE_COUNT)]) for run in runs
    ]
    rows: dict[int, pd.Series] = {}
    spec: FeatureSpec = {}
    for position, (row, run, index) in enumerate(frames[["run", "frame"]].itertuples()):
        progress(position / len(frames), "g(r) of each frame")
        frame = runs[run][index]
        if len(frame) >= max(2, _SPARSE_FRACTION * median_sizes[run]):
            spec = spec or make_pair_spec(frame)
            rows[row] = compute_features(spec, frame).iloc[0]
    return pd.DataFrame(rows).T, spec


def _rank_within_classes(test: pd.DataFrame, is_shared: bool) -> pd.DataFrame:
    """Rank `run` and `time` within each class, so that every run or block has all classes."""
    by_class = test.groupby("truth")
    runs = test.group if is_shared else by_class.group.rank(method="dense")
    return test.assign(run=runs, time=by_class.time.rank(pct=True))


def _compute_accuracies(rows: pd.DataFrame) -> pd.DataFrame:
    predictions = {"model": rows.prediction, "baseline: commonest class": rows.commonest}
    is_correct = pd.DataFrame(predictions).eq(rows.truth, axis=0)
    by_class = is_correct.groupby(rows.truth).mean()
    return pd.DataFrame({"accuracy": is_correct.mean(), "mean over classes": by_class.mean()})
