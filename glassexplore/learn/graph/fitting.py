"""Train a graph network on frame pairs, with validation and event thresholds."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from glassexplore.features.general import FeatureSpec
from glassexplore.learn.evaluation.splits import split_by_run
from glassexplore.learn.forecast import select_threshold
from glassexplore.learn.graph.network import GraphNetwork
from glassexplore.learn.graph.spec import build_graph
from glassexplore.learn.graph.training import (
    MIN_PROBABILITY,
    PATCH_SIZE,
    GraphSample,
    TrainingSchedule,
    extract_patch,
    scale_to_targets,
    train_graph_network,
)
from glassexplore.learn.training.examples import NO_TARGETS_MESSAGE, Pair, is_usable_pair
from glassexplore.learn.training.outcomes import Target, measure_target
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress

WIDTH, LAYERS = 32, 3  # of a new network
_LEARNING_RATE, _TUNING_LEARNING_RATE = 1e-2, 3e-3
_EPOCHS = 30
_STEP_RANGE = (150, 2000)  # bounds the default number of steps
_VALIDATION_FRACTION, _VALIDATION_PATCHES = 0.15, 16
_CURVE_POINTS = 25


class FitResult(NamedTuple):
    network: GraphNetwork
    curve: pd.DataFrame
    thresholds: tuple[float, ...]


def make_graph_samples(
    pairs: Sequence[Pair],
    spec: FeatureSpec,
    targets: Sequence[Target],
    neighborhood: Neighborhood | None,
) -> dict[int, GraphSample]:
    """Return samples by pair index, for the `pairs` in which `targets[0]` has a known value."""
    samples = {}
    for index, pair in enumerate(pairs):
        if is_usable_pair(pair):
            truth = np.array(
                [measure_target(target, neighborhood, *pair) for target in targets], float
            ).T
            if np.isfinite(truth[:, 0]).any():
                samples[index] = GraphSample(build_graph(spec, pair[0]), truth)
    if not samples:
        raise InputError(NO_TARGETS_MESSAGE)
    return samples


def split_samples(
    samples: dict[int, GraphSample], groups: np.ndarray | None, seed: int
) -> tuple[list[GraphSample], list[GraphSample]]:
    """Training and validation samples. The latter are the last ones, or whole `groups`.

    `groups` has the replica group of each pair index. A single group leaves no validation sample.
    """
    values = list(samples.values())
    if groups is None:
        count = len(values) - round(_VALIDATION_FRACTION * len(values))
        return values[:count], values[count:]
    sample_groups = groups[list(samples)]
    if len(np.unique(sample_groups)) < 2:
        return values, []
    ((training, validation),) = split_by_run(sample_groups, None, _VALIDATION_FRACTION, seed)
    return list(compress(values, training)), list(compress(values, validation))


def fit_network(
    network: GraphNetwork,
    training: list[GraphSample],
    held_out: list[GraphSample],
    symmetric: bool,
    steps: int | None,
    seed: int,
    progress: Progress,
) -> FitResult:
    """Train `network`, or train it further. The `held_out` samples select the best step.

    If `symmetric`, targets are invariant under a rotation by 180°, which augments the data.
    """
    if steps is not None and not (isinstance(steps, int | np.integer) and steps > 0):
        raise InputError(f"steps must be a positive integer, got {steps!r}.")
    rng = np.random.default_rng(seed)
    candidates = [sample for sample in held_out for _ in range(_count_patches(sample))]
    indices = rng.permutation(len(candidates))[:_VALIDATION_PATCHES]
    validation = [extract_patch(candidates[k], PATCH_SIZE, rng) for k in indices]

    def draw_sample(rng: np.random.Generator) -> GraphSample:
        graph, targets = training[rng.integers(len(training))]
        sample = extract_patch(GraphSample(graph, targets), PATCH_SIZE, rng)
        if symmetric and rng.random() < 0.5:
            sample.graph.bonds[..., :2] *= -1
        return sample

    training_patches, is_pretrained = (
        [draw_sample(rng) for _ in range(_VALIDATION_PATCHES)],
        network.weights["read"].any(),
    )
    targets = np.vstack([sample.targets for sample in training])
    network = (
        _recenter_outputs(network, training_patches)
        if is_pretrained
        else scale_to_targets(network, targets)
    )
    steps = steps or int(np.clip(_EPOCHS * sum(map(_count_patches, training)), *_STEP_RANGE))
    schedule = TrainingSchedule(
        steps,
        _TUNING_LEARNING_RATE if is_pretrained else _LEARNING_RATE,
        -(-steps // _CURVE_POINTS),
    )
    network, curve = train_graph_network(
        network, draw_sample, validation, schedule, seed, progress=progress
    )
    network = _recenter_outputs(network, validation + training_patches)
    return FitResult(network, curve, find_best_thresholds(network, validation + training_patches))


def find_best_thresholds(
    network: GraphNetwork, samples: Sequence[GraphSample]
) -> tuple[float, ...]:
    """Return the probability threshold with the best F1 on `samples`, per event output."""
    outputs, targets = _stack_outputs_and_targets(network, samples)
    columns = np.flatnonzero(network.events)
    return tuple(select_threshold(expit(outputs[:, k]), targets[:, k]) for k in columns)


def _recenter_outputs(network: GraphNetwork, samples: Sequence[GraphSample]) -> GraphNetwork:
    """Return `network` shifted to the mean target of `samples`.

    The loss gives the mean little weight, and another lag or unit shifts it.
    """
    outputs, targets = _stack_outputs_and_targets(network, samples)
    shift = network.shift.copy()
    for column, is_event in enumerate(network.events):
        known = np.isfinite(targets[:, column])
        truth, prediction = targets[known, column], outputs[known, column]
        if known.any() and is_event:
            means = np.clip(
                [truth.mean(), expit(prediction).mean()], MIN_PROBABILITY, 1 - MIN_PROBABILITY
            )
            shift[column] += logit(means[0]) - logit(means[1])
        elif known.any():
            shift[column] += np.mean(truth - prediction)
    return replace(network, shift=shift)


def _stack_outputs_and_targets(
    network: GraphNetwork, samples: Sequence[GraphSample]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the outputs of `network` and the targets of `samples`, each (rows, outputs)."""
    outputs = np.vstack([network(sample.graph) for sample in samples])
    return outputs, np.vstack([sample.targets for sample in samples])


def _count_patches(sample: GraphSample) -> int:
    return max(1, round(len(sample.targets) / PATCH_SIZE))
