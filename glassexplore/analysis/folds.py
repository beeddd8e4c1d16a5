"""Split the frame pairs of a user's runs into folds of training and test examples."""

import math
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassexplore.analysis.pairs import UNEVEN_LAGS_MESSAGE, RunPairs
from glassexplore.learn.evaluation.replicas import find_replica_groups
from glassexplore.learn.evaluation.splits import Split, split_by_run, split_by_time
from glassexplore.learn.training.examples import NO_TARGETS_MESSAGE, Featurize, TrainingExample
from glassexplore.particles.trajectory import sample_indices_evenly
from glassexplore.settings.training import TrainingSettings
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, scale_progress

_TRAINING_ROWS, _TEST_ROWS = 60_000, 20_000  # per fold
_MIN_ROWS = 20
_MIN_FRAMES, _MAX_TEST_FRAMES = 5, 20
_MIN_ROWS_PER_FRAME = 30  # fewer would bias the per-frame correlation
_REPLICA_PROGRESS = 0.2  # the fraction of the progress range for detecting replicas
_REFERENCE_SIZE = 1_500  # a larger frame counts as several, since most of its rows are unused


class TooFewPairsError(InputError):
    """The runs cannot be split into training and test: too short, or all replicas."""


class Fold(NamedTuple):
    """Training and test examples, by pair index."""

    train: dict[int, TrainingExample]
    test: dict[int, TrainingExample]
    pairs: pd.DataFrame  # `run`, replica `group` and `time`, by pair index

    def get_pair_groups(self, pair_indices: Iterable[int]) -> np.ndarray | None:
        """Return the replica group of each of `pair_indices`, or None if there are no replicas."""
        selected = self.pairs.loc[list(pair_indices)]
        has_replicas = selected.group.nunique() < selected.run.nunique()
        return selected.group.to_numpy() if has_replicas else None

    def get_row_groups(self) -> np.ndarray | None:
        """Return the replica group of each training row, or None if there are no replicas."""
        groups = self.get_pair_groups(self.train)
        row_counts = [len(example.targets) for example in self.train.values()]
        return None if groups is None else np.repeat(groups, row_counts)


def make_folds(
    pairs: RunPairs,
    settings: TrainingSettings,
    featurize: Featurize,
    progress: Progress,
    *,
    requires_training: bool = True,
) -> tuple[list[Fold], str]:
    """Return the folds and their description. `featurize` is called at most once per pair.

    Replicas stay on one side of each split. If all runs are replicas, this raises
    `TooFewPairsError` or, without `requires_training`, returns one fold that has only test pairs. A
    pair without an example, such as one with an empty frame, is dropped and the split is repeated.
    """
    runs = [analysis.frames for analysis in pairs.analyses]
    groups = find_replica_groups(runs, scale_progress(progress, 0, _REPLICA_PROGRESS))
    table = pairs.table.assign(group=groups[pairs.table.run.to_numpy(int)])
    progress = scale_progress(progress, _REPLICA_PROGRESS * (len(runs) > 1), 1)
    weight = max(1.0, len(pairs.typical_frame) / _REFERENCE_SIZE)
    max_training, max_test = (
        min(limit, max(_MIN_FRAMES, round(limit / weight)))
        for limit in (settings.max_frames, _MAX_TEST_FRAMES)
    )
    examples: dict[int, TrainingExample] = {}
    while True:
        splits = _split_pairs(pairs, table, settings, requires_training)
        selections = _select_pairs(table.index.to_numpy(), splits, max_training, max_test)
        row_limits = {pair: _TEST_ROWS // len(test) for _, test in selections for pair in test}
        row_limits |= {
            pair: _TRAINING_ROWS // len(train) for train, _ in selections for pair in train
        }
        for index, pair in enumerate(sorted(set(row_limits) - set(examples))):
            progress(index / len(row_limits), "Features and targets")
            if example := TrainingExample.from_pair(
                pairs.load_frames(pair), featurize, pairs.measure_truth
            ):
                order = np.random.default_rng([settings.seed, pair]).permutation(
                    len(example.targets)
                )
                examples[pair] = example.select_rows(
                    order[: max(row_limits[pair], _MIN_ROWS_PER_FRAME)]
                )
        if not examples:
            raise InputError(NO_TARGETS_MESSAGE)
        if not (empty := list(set(row_limits) - set(examples))):
            break
        table = table.drop(index=empty)
    folds = [
        Fold({k: examples[k] for k in train}, {k: examples[k] for k in test}, table)
        for train, test in selections
    ]
    for fold in folds:
        if fold.train:
            _require_outcomes(fold.train, "train")
    _require_outcomes({k: example for fold in folds for k, example in fold.test.items()}, "test")
    description = f"{_describe_splits(table, splits)}; lag {pairs.lag:g}; "
    description += f"frames: {len(folds[-1].train)} and {len(folds[-1].test)}."
    if replicas := _format_replicas(table):
        description += f" Runs that share a frame were kept together, as replicas: {replicas}."
    if skipped_count := len(pairs.table) - len(table):
        description += f" Pairs left out, as nothing is known of their particles: {skipped_count}."
    return folds, description


def _split_pairs(
    pairs: RunPairs, table: pd.DataFrame, settings: TrainingSettings, requires_training: bool
) -> list[Split]:
    if len(table) < 2:
        raise TooFewPairsError(
            f"Learning needs at least two pairs of frames, to train and to test, got {len(table)}."
        )
    if table.group.nunique() > 1:
        ranks = pd.factorize(table.group)[0]
        return split_by_run(ranks, settings.folds, settings.test_share, settings.seed)
    if table.run.nunique() > 1:
        if requires_training:
            raise TooFewPairsError(
                f"runs {_format_replicas(table)} share a frame, so they are replicas and cannot be "
                "split into training and test. Pass an independent run too, or only one of them."
            )
        return [(np.zeros(len(table), bool), np.ones(len(table), bool))]
    try:
        return split_by_time(
            table.time,
            pairs.compute_min_separation(settings.gap),
            settings.folds,
            settings.test_share,
        )
    except InputError as error:
        raise TooFewPairsError(UNEVEN_LAGS_MESSAGE if pairs.is_uneven else str(error)) from error


def _select_pairs(
    pair_indices: np.ndarray, splits: list[Split], max_training: int, max_test: int
) -> list[tuple[list[int], list[int]]]:
    """Return up to `max_training` training and `max_test` test pair indices per split.

    With several splits, each trains on the test pairs of the others, whose features are reused.
    """

    def sample_evenly(candidates: np.ndarray, count: int) -> list[int]:
        return candidates[sample_indices_evenly(len(candidates), count)].tolist()

    if len(splits) > 1:
        max_test = math.ceil(max_training / (len(splits) - 1))
    tests = [sample_evenly(pair_indices[test], max_test) for _, test in splits]
    tested = np.isin(pair_indices, np.concatenate(tests))
    trains = [train & tested if (train & tested).any() else train for train, _ in splits]
    return [
        (sample_evenly(pair_indices[mask], max_training), test)
        for mask, test in zip(trains, tests, strict=True)
    ]


def _require_outcomes(examples: dict[int, TrainingExample], purpose: str) -> None:
    truth = np.concatenate([example.targets for example in examples.values()])
    if len(truth) < _MIN_ROWS or not np.ptp(truth):
        raise InputError(
            f"The frames to {purpose} on must have at least {_MIN_ROWS} known outcomes that "
            f"are not all the same, got {len(truth)}. Check the ids, the cutoff and the lag."
        )


def _format_replicas(table: pd.DataFrame) -> str:
    """Format the run numbers, from 1, of each group of several runs, as in "1, 2; 4, 5"."""
    groups = table.groupby("group").run.unique()
    text = "; ".join(", ".join(map(str, runs + 1)) for runs in groups if len(runs) > 1)
    return textwrap.shorten(text, width=80, placeholder=" …")


def _describe_splits(table: pd.DataFrame, splits: list[Split]) -> str:
    (train, test), runs = splits[-1], table.run.max() + 1
    if not train.any():
        return "Tested on all runs, with no independent run to fit baselines to"
    if table.run.nunique() > 1:
        test_runs = ", ".join(str(run + 1) for run in table.run[test].unique())
        method, last_fold = "by run", f"tested on run {test_runs} of {runs}"
    else:
        ends = table.end[train].max(), table.time[test].min()
        method, last_fold = "in time", "trained up to t = {:g}, tested from t = {:g}".format(*ends)
    if len(splits) == 1:
        return f"Split {method}: {last_fold}"
    return f"Split {method} into {len(splits)} folds. The model is that of the last: {last_fold}"
