"""Training a mobility model's network.

Each target, over its scale, is learned as a probability would be. That keeps predictions positive
and true to the mean, and weighs a cold glass's small moves as much as a warm one's large moves.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from glassexplore.learn.mobility.truth import measure_outcomes
from glassexplore.learn.training.gradient_descent import (
    BATCH_SIZE,
    initialize_network,
    train_network,
)
from glassexplore.learn.training.network import Network
from glassexplore.particles import Frame
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress

SCALES = {"move": 3.0, "bonds": 1.0}  # upper bounds on the mean of each target
_HIDDEN, _EPOCHS, _DECAY = (64, 32), 3.0, 0.1
_MAX_TUNING_EPOCHS, _TUNING_LEARNING_RATE = 2, 3e-4


def train_mobility_network(
    features: np.ndarray,
    targets: np.ndarray,
    rng: np.random.Generator,
    hidden: tuple[int, ...] = _HIDDEN,
    epochs: float = _EPOCHS,
    progress: Progress = ignore_progress,
) -> Network:
    """Train on (rows, inputs) `features` and (rows, targets × lags) `targets`; NaN is unknown."""
    fractions, rows = _normalize_targets(targets), np.ascontiguousarray(features)
    network = initialize_network(rows, hidden, _compute_logit_of_mean(fractions), rng)
    network = train_network(
        network, rows, fractions, rng, epochs, fractions.shape[1], decay=_DECAY, progress=progress
    )
    return replace(network, link="logistic")


def fine_tune_mobility_network(
    network: Network,
    features: pd.DataFrame,
    targets: np.ndarray,
    steps: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Network:
    """Fine-tune `network` for up to `steps`. One run is noisy, so it takes at most two epochs."""
    if not (isinstance(steps, int | np.integer) and steps > 0):
        raise InputError(f"steps must be a positive integer, got {steps!r}.")
    fractions, rows = _normalize_targets(targets), np.ascontiguousarray(features)
    # Another lag mostly shifts the outputs, which small steps would be slow to follow.
    network = network.transform_outputs(
        np.eye(2), _compute_logit_of_mean(fractions) - _compute_logit_of_mean(network(rows))
    )
    epochs = min(steps * BATCH_SIZE / len(rows), _MAX_TUNING_EPOCHS)
    return train_network(
        network,
        rows,
        fractions,
        rng,
        epochs,
        2,
        learning_rate=_TUNING_LEARNING_RATE,
        progress=progress,
    )


def measure_pair_outcomes(before: Frame, after: Frame) -> np.ndarray:
    """Return (N, targets). Particles are matched by id, and must move under half the box."""
    before_order, after_order = np.argsort(before.ids), np.argsort(after.ids)
    if after.time <= before.time or not np.array_equal(
        before.ids[before_order], after.ids[after_order]
    ):
        raise InputError("Fine-tuning needs the same particles in each frame, at rising times.")
    displacements = np.empty_like(before.positions)
    displacements[before_order] = before.box.minimum_image(
        after.positions[after_order] - before.positions[before_order]
    )
    return measure_outcomes(before, displacements[None])[0].T


def _normalize_targets(targets: np.ndarray) -> np.ndarray:
    scales = np.repeat(list(SCALES.values()), targets.shape[1] // len(SCALES))
    return np.ascontiguousarray(targets / scales, np.float32)  # batches are taken by row


def _compute_logit_of_mean(fractions: np.ndarray) -> np.ndarray:
    return logit(np.nanmean(fractions, axis=0, dtype=float).clip(1e-5, 0.99))
