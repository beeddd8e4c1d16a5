"""Convert a user's runs to features, targets and groups for scikit-learn."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassexplore.analysis.pairs import RunPairs
from glassexplore.analysis.report import Runs
from glassexplore.features.general import Features, compute_features
from glassexplore.learn.evaluation.replicas import find_replica_groups
from glassexplore.learn.evaluation.splits import assign_separated_blocks
from glassexplore.learn.training.examples import TrainingExample, stack_examples
from glassexplore.learn.training.outcomes import Target
from glassexplore.particles.trajectory import sample_indices_evenly
from glassexplore.settings.analysis import AnalysisSettings
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.training import TrainingSettings
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress, scale_progress


class Dataset(NamedTuple):
    """A row for each particle of each pair of frames."""

    X: pd.DataFrame  # indexed by the run, the time of the earlier frame and the particle's id
    y: np.ndarray
    groups: np.ndarray


@validate_keywords
def plasticity_dataset(
    runs: Runs,
    *,
    lag: float | None = None,
    features: Features = TrainingSettings.features,
    target: Target = TrainingSettings.target,
    cutoff: float | None = None,
    inner: float | None = None,
    outer: float | None = None,
    folds: int = 5,
    gap: float | None = None,
    max_frames: int | None = None,
    progress: Progress = ignore_progress,
) -> Dataset:
    """`X, y, groups` for scikit-learn: the features of one frame, and the target `lag` later.

    `features` and `target` are as in `gx.train_plasticity`. Particles without either are left out.
    The groups, for `GroupKFold`, are the runs; replicas, which share a frame, form one group. One
    run is cut into `folds` blocks of time, or as many as fit, and the frames within `gap` (one lag)
    of the next block are left out. `max_frames` limits the number of pairs, evenly spaced. `X` is
    indexed by run, time and id.

    Units: `lag` and `gap` are in the frames' unit of time, and the cutoffs in their unit of length.
    For "d2min", `y` is log10 of D²min in that unit squared.

    Limits: frames of up to 200,000 particles. All rows are held in memory, so give `max_frames`
    for a long run.

    >>> foam = gx.Foam.steady("published", n=300)
    >>> X, y, groups = gx.plasticity_dataset([foam.frame, foam.advance(300)], features="position")
    >>> len(X) == len(y) == len(groups)
    True
    """
    TrainingSettings(folds=folds, gap=gap, max_frames=1 if max_frames is None else max_frames)
    settings = AnalysisSettings(lag=lag, cutoff=cutoff, inner=inner, outer=outer)
    pairs, spec, functions = RunPairs.from_runs(runs, settings, target).prepare_features(features)
    if not len(pairs.table):
        raise InputError(
            "runs must include a run of at least two frames, because a target compares two frames."
        )
    groups = find_replica_groups(
        [analysis.frames for analysis in pairs.analyses], scale_progress(progress, 0, 0)
    )
    table = pairs.table.assign(group=groups[pairs.table.run])
    if table.run.nunique() == 1:
        table["group"] = assign_separated_blocks(
            table.time, pairs.compute_min_separation(gap), folds
        )
    table = table[table.group >= 0]
    table = table.iloc[sample_indices_evenly(len(table), max_frames or len(table))]
    featurize, examples, labels = partial(compute_features, spec, functions=functions), [], []
    for index, row in enumerate(table.itertuples()):
        progress(index / len(table), "Features and targets")
        if example := TrainingExample.from_pair(
            pairs.load_frames(row.Index), featurize, pairs.measure_truth
        ):
            ids = example.frame.ids[example.features.index]
            examples.append(example)
            labels.append(
                pd.DataFrame({"run": row.run, "time": row.time, "id": ids, "group": row.group})
            )
    X, targets = stack_examples(examples)
    rows = pd.concat(labels)
    X.index = pd.MultiIndex.from_frame(rows[["run", "time", "id"]])
    return Dataset(X, targets[:, 0], rows.group.to_numpy())
