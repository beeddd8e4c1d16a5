"""Fitting the foam's plasticity models, shipped or live."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from glassexplore.features.foam.any_foam import ANY_PREFIX, MEASURED
from glassexplore.features.foam.conditions import describe_conditions
from glassexplore.learn.base import sample_background
from glassexplore.learn.plasticity.domain import make_any_foam_domain
from glassexplore.learn.plasticity.fine_tuning import calibrate_network
from glassexplore.learn.plasticity.model import BACKGROUND_ROWS, PlasticityModel
from glassexplore.learn.training import linear
from glassexplore.learn.training.examples import TrainingExample, stack_examples
from glassexplore.learn.training.gradient_descent import initialize_network, train_network
from glassexplore.learn.training.network import Network
from glassexplore.learn.training.outcomes import PAPER_CUTOFFS, Cutoffs
from glassexplore.settings.foam import ANY_PRESET
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress

EVENT_WEIGHT = 6.0  # the paper's c1
_PENALTY = 10.0  # negligible with many frames, but it stabilizes a fit to a few
_INITIAL_LOGIT = -3.0  # events are rare


class ModelDesign(NamedTuple):
    feature_set: str
    hidden: tuple[int, ...]
    target: str  # what it is fitted to or, if to both, judged by


DESIGNS = {
    "ridge": ModelDesign("paper", (), "d2min"),
    "mlp": ModelDesign("paper", (8, 8), "d2min"),
    "logistic": ModelDesign("paper", (), "events"),
    "geometry": ModelDesign("geometry", (128, 64), "d2min"),
    "mechanics": ModelDesign("mechanics", (128, 64), "d2min"),
    "measured": ModelDesign(MEASURED, (128, 64), "d2min"),
    "position": ModelDesign("position", (32, 32), "d2min"),
}
ANY_DESIGNS = {
    "position": ModelDesign(ANY_PREFIX + "position", (64, 64), "d2min"),
    "geometry": ModelDesign(ANY_PREFIX + "geometry", (160, 64, 64), "d2min"),
    "mechanics": ModelDesign(ANY_PREFIX + "mechanics", (192, 64, 64), "d2min"),
    "measured": ModelDesign(MEASURED, (192, 64, 64), "d2min"),
}


def get_design(name: str) -> ModelDesign:
    if name not in DESIGNS:
        raise InputError(
            f"There is no model {name!r} to train here. Choose from: {', '.join(DESIGNS)}."
        )
    return DESIGNS[name]


def fit_model(
    name: str,
    examples: Sequence[TrainingExample],
    calibration: Sequence[TrainingExample],
    lags: Sequence[float],
    cutoffs: Cutoffs = PAPER_CUTOFFS,
    *,
    epochs: float = 4.0,
    decay: float = 0.2,
    start: PlasticityModel | None = None,
    seed: int = 0,
    settings: dict[str, Any] | str | None = None,
    progress: Progress = ignore_progress,
) -> PlasticityModel:
    """Train the design `name`, from `start` if given, and calibrate it on frames of other runs.

    Ridge regression is fitted to D²min only and logistic regression to the events only. Their
    other output is a straight line through the first, so that every model gives both maps.
    `settings` are those of the examples' foam, or "any" if they span the sliders.
    """
    design = ANY_DESIGNS[name] if settings == ANY_PRESET else get_design(name)
    lag_count, rng = len(lags), np.random.default_rng([seed, len(examples)])
    table, targets = stack_examples(examples)
    features, background = table.to_numpy(), sample_background(table, BACKGROUND_ROWS, rng)
    offsets = np.append(
        np.nanmean(targets[:, :lag_count], axis=0), np.full(lag_count, _INITIAL_LOGIT)
    )
    if design.hidden:
        network = (
            start.network if start else initialize_network(features, design.hidden, offsets, rng)
        )
        network = train_network(
            network, features, targets, rng, epochs, lag_count, decay=decay, progress=progress
        )
    else:
        network = _fit_linear(
            initialize_network(features, (), offsets, rng), features, targets, design
        )
    network, thresholds = calibrate_network(
        network, calibration, refit_d2min=design.target == "events"
    )
    domain = describe_conditions(examples[0].frame)
    if settings == ANY_PRESET:
        domain = make_any_foam_domain(needs_drive=name == "mechanics")
    elif name != "mechanics":  # nothing else needs the force, which an experiment may not know
        del domain["driving force"]
    training = {"settings": settings, "seed": seed, "frames": len(examples)}
    return PlasticityModel(
        name, design.feature_set, tuple(lags), lags[0], network, thresholds, cutoffs, domain,
        background, training,
    )  # fmt: skip


def _fit_linear(
    scaler: Network, features: np.ndarray, targets: np.ndarray, design: ModelDesign
) -> Network:
    inputs, (log_d2min, events) = scaler.standardize(features), np.hsplit(targets, 2)
    if design.target == "d2min":
        weights = linear.fit_least_squares(
            linear.compute_gram_matrix(inputs, log_d2min), inputs.shape[1], _PENALTY
        )
    else:
        fits = [linear.fit_logistic(inputs, labels, EVENT_WEIGHT, _PENALTY) for labels in events.T]
        weights = np.column_stack(fits)
    weights = np.tile(weights, 2).astype(np.float32)
    return replace(scaler, weights=(weights[:-1],), biases=(weights[-1],))
