"""The feature sets of the foam paper's ablation study. Results store them along `rung`."""

from typing import NamedTuple

import numpy as np

from glassexplore.features.averaging import build_averaging_matrix
from glassexplore.features.behler_parrinello import ANGULAR_SETS, SHELLS
from glassexplore.features.foam.feature_sets import compute_foam_features
from glassexplore.learn.training.gradient_descent import initialize_network
from glassexplore.studies.foam.ablation.fitting import flatten_frames
from glassexplore.studies.foam.runs import SteadyRuns
from glassexplore.support.progress import Progress, ignore_progress

ONE_COMPONENT, BEST_LINEAR = "1 component", "+ obstacle and wall"
_SIZE_CLASS_COUNT, _SIZE_PAIR_COUNT = 3, 6
_RADIAL_COUNT = _SIZE_CLASS_COUNT * SHELLS
_DESCRIPTOR_COUNT = _RADIAL_COUNT + _SIZE_PAIR_COUNT * len(ANGULAR_SETS)


class FeatureTables(NamedTuple):
    """Feature arrays of shape (frames, N, M), standardised on the training frames."""

    train: np.ndarray
    test: np.ndarray


def compute_feature_tables(
    train: SteadyRuns, test: SteadyRuns, progress: Progress = ignore_progress
) -> dict[str, FeatureTables]:
    """Return the features of the runs `train` and `test`, by name of the feature set."""
    frames, training_count = train.frames + test.frames, len(train.frames)
    full = np.empty((len(frames), *compute_foam_features(frames[0], "paper").shape), np.float32)
    coarse_grained, one_component = (
        np.empty_like(full),
        np.empty_like(full[..., : SHELLS + len(ANGULAR_SETS)]),
    )
    for index, frame in enumerate(frames):
        progress(index / len(frames), "Computing descriptors")
        full[index] = coarse_grained[index] = compute_foam_features(frame, "paper")
        descriptors = full[index, :, :_DESCRIPTOR_COUNT]
        coarse_grained[index, :, :_DESCRIPTOR_COUNT] = build_averaging_matrix(frame) @ descriptors
        one_component[index] = _sum_over_size_classes(descriptors)
    for table in (full, coarse_grained, one_component):
        _standardize_in_place(table, training_count)
    tables = {
        ONE_COMPONENT: one_component,
        "3 components": full[..., :_DESCRIPTOR_COUNT],
        BEST_LINEAR: full,
        "coarse-grained": coarse_grained,
    }
    return {
        name: FeatureTables(table[:training_count], table[training_count:])
        for name, table in tables.items()
    }


def _sum_over_size_classes(descriptors: np.ndarray) -> np.ndarray:
    """Sum the (N, M) `descriptors` over the size classes of the neighbours."""
    radial, angular = np.hsplit(descriptors, [_RADIAL_COUNT])
    return np.hstack(
        [sum(np.hsplit(radial, _SIZE_CLASS_COUNT)), sum(np.hsplit(angular, _SIZE_PAIR_COUNT))]
    )


def _standardize_in_place(table: np.ndarray, training_count: int) -> None:
    """Standardise `table` in place, one frame at a time, as it can take a gigabyte."""
    scaler = initialize_network(
        flatten_frames(table[:training_count]), (), np.zeros(1), np.random.default_rng(0)
    )
    for values in table:
        values[:] = scaler.standardize(values)
