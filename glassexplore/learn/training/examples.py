"""Convert frame pairs to training rows, for shipped, live and custom models alike."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from glassexplore.features.foam.any_foam import compute_model_features
from glassexplore.features.round_off import flatten_round_off
from glassexplore.learn.training.outcomes import Outcome
from glassexplore.particles import Frame
from glassexplore.particles.time_axis import TimeAxis, select_commonest_lag
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress

Pair = tuple[Frame, Frame]  # before, after
Featurize = Callable[[Frame], pd.DataFrame]
Measure = Callable[[Frame, Frame], ArrayLike]  # (N,) of one target, or (targets, N)

NO_TARGETS_MESSAGE = (
    "No particle has a known outcome, or none moves among its neighbours. "
    "Check the ids, the cutoff and the lag."
)


class TrainingExample(NamedTuple):
    """The features and targets of some or all particles of one frame."""

    frame: Frame
    features: pd.DataFrame  # indexed by each particle's row in the frame
    targets: np.ndarray  # (rows, targets), NaN where unknown

    @classmethod
    def from_outcome(cls, outcome: Outcome, feature_set: str) -> TrainingExample:
        """Build a foam example, whose targets are log10 D²min at each lag and then the events."""
        targets = np.vstack([outcome.log_d2min, outcome.events]).T.astype(np.float32)
        return cls(outcome.frame, compute_model_features(outcome.frame, feature_set), targets)

    @classmethod
    def from_pair(
        cls, pair: Pair, featurize: Featurize, measure: Measure
    ) -> TrainingExample | None:
        """Keep the particles that have all features and a target; return None if none has."""
        before, after = pair
        if not is_usable_pair(pair):
            return None
        targets = np.atleast_2d(measure(before, after)).T
        known = np.isfinite(targets).any(axis=1)
        if not known.any():
            return None
        features = featurize(before)
        missing = features.isna().to_numpy()
        if missing.all(axis=0).any():
            name = features.columns[missing.all(axis=0)][0]
            raise InputError(f"The feature {name!r} is not a finite number for any particle.")
        known &= ~missing.any(axis=1)
        return cls(before, features, targets).select_rows(known) if known.any() else None

    def select_rows(self, rows: np.ndarray) -> TrainingExample:
        return TrainingExample(self.frame, self.features.iloc[rows], self.targets[rows])


def is_usable_pair(pair: Pair) -> bool:
    """Whether each frame has over half the particles of the other, so that neighbours exist."""
    return min(map(len, pair)) > max(map(len, pair)) / 2


def make_examples(
    pairs: Sequence[Pair], featurize: Featurize, measure: Measure, progress: Progress
) -> list[TrainingExample]:
    """Return an example for each of `pairs` that has one."""
    examples = []
    for index, pair in enumerate(pairs):
        progress(index / len(pairs), "Features and targets")
        examples.append(TrainingExample.from_pair(pair, featurize, measure))
    return [example for example in examples if example]


def stack_examples(examples: Sequence[TrainingExample]) -> tuple[pd.DataFrame, np.ndarray]:
    """Concatenate the features and targets. Features that are only round-off become constant."""
    if not any(np.isfinite(example.targets[:, 0]).any() for example in examples):
        raise InputError(NO_TARGETS_MESSAGE)
    first = examples[0].features
    for example in examples:
        if not example.features.columns.equals(first.columns):
            changed = example.features.columns.symmetric_difference(first.columns)
            problem = f"{changed[0]!r} comes and goes" if len(changed) else "their order changes"
            raise InputError(f"Every frame must have the same features, but {problem}.")
    targets = np.concatenate([example.targets for example in examples])
    values = np.empty((len(targets), first.shape[1]), np.result_type(*set(first.dtypes)))
    np.concatenate([example.features for example in examples], out=values)
    flatten_round_off(values, first.dtypes)
    return pd.DataFrame(values, columns=first.columns, copy=False), targets


def select_pairs_at_one_lag(frames: Iterable[Any]) -> tuple[list[Pair], float]:
    """Return the pairs at the commonest lag, and that lag. A run gives consecutive pairs."""
    items: list[Any] = [frames] if isinstance(frames, Frame) else list(frames)
    is_run = bool(items) and isinstance(items[0], Frame)
    pairs: list[Any] = list(pairwise(items)) if is_run else items
    if not pairs or not all(isinstance(pair, Sequence) and len(pair) == 2 for pair in pairs):
        raise InputError("Fine-tuning needs a run, or at least one (before, after) pair of frames.")
    lags = np.array([after.time - before.time for before, after in pairs])
    if is_run and (lags > 0).all():  # the time axis removes the rounding and jitter of stamps
        starts = np.arange(len(pairs))
        lags = TimeAxis.from_stamps([frame.time for frame in items]).get_lags(starts, starts + 1)
    selected = select_commonest_lag(lags)
    return [pairs[k] for k in np.flatnonzero(selected)], float(np.median(lags[selected]))
