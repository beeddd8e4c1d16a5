"""Training of the mobility models, from the training glasses of a campaign."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassexplore.features.glass.mobility import TRIAL, compute_mobility_features
from glassexplore.learn.base import sample_background
from glassexplore.learn.mobility import domain
from glassexplore.learn.mobility.fitting import train_mobility_network
from glassexplore.learn.mobility.model import BACKGROUND_ROWS, MobilityModel
from glassexplore.settings.mobility import LAGS, TARGETS, TEMPERATURES
from glassexplore.studies.mobility.runs import MobilityRun

# Times along a path at which examples start. An old glass hardly changes, so it gives fewer.
_START_TIMES = (0, 8, 30, 60, 100, 140, 180, 300, 440, 580)
_OLD_START_TIMES, _MIN_OLD_AGE = (0, 50), 1_000
# To remove vibrations, a target is averaged over end frames within a fraction of its lag.
_END_FRAME_COUNT, _WINDOW_FRACTION = 9, 0.2


class MobilityExample(NamedTuple):
    run: str
    description: dict[str, float]
    features: pd.DataFrame
    targets: np.ndarray  # (N, targets × lags), NaN where the path ends too soon


def iter_examples(run: MobilityRun) -> Iterator[MobilityExample]:
    """Yield an example for each start time along the first replica of `run`."""
    plan = run.plan
    for start in _OLD_START_TIMES if plan.age >= _MIN_OLD_AGE else _START_TIMES:
        if start + LAGS[-2] <= plan.duration:
            start_index = round(start / plan.spacing)
            frame = run.frame(start_index)
            features = compute_mobility_features(frame, plan.t_quench)
            yield MobilityExample(
                plan.name,
                domain.describe_frame(frame, features),
                features,
                _compute_targets(run, start_index),
            )


def train_model(name: str, examples: Sequence[MobilityExample], **options: Any) -> MobilityModel:
    """Train `name`, one of `MODELS`. The `options` are those of `train_mobility_network`."""
    feature_names = examples[0].features.columns
    feature_names = (
        feature_names if name == "trial" else feature_names[~feature_names.str.startswith(TRIAL)]
    )
    rows = np.empty(
        (sum(len(example.targets) for example in examples), len(feature_names)), np.float32
    )
    np.concatenate([example.features[feature_names] for example in examples], out=rows)
    targets, rng = np.vstack([example.targets for example in examples]), np.random.default_rng(0)
    network = train_mobility_network(rows, targets, rng, **options)
    table = pd.DataFrame(rows, columns=feature_names, copy=False)
    background = sample_background(table, BACKGROUND_ROWS, rng)
    ranges = domain.compute_ranges([example.description for example in examples])
    ranges[domain.TEMPERATURE] = list(TEMPERATURES)
    training = {"glasses": len({example.run for example in examples}), "rows": len(rows)}
    return MobilityModel(name, LAGS, LAGS[-1], "move", network, ranges, background, training)


def _compute_targets(run: MobilityRun, start_index: int) -> np.ndarray:
    """Return the (N, targets × lags) targets from the stored frame `start_index`."""
    targets = np.full((len(TARGETS), len(LAGS), run.plan.n), np.nan, np.float32)
    for column, lag in enumerate(LAGS):
        offset = round(lag / run.plan.spacing)
        if (remaining_count := run.paths.shape[1] - 1 - start_index - offset) >= 0:
            half_window = min(remaining_count, max(1, round(_WINDOW_FRACTION * offset)))
            end_indices = (
                start_index
                + offset
                + np.unique(
                    np.linspace(-half_window, half_window, _END_FRAME_COUNT).round().astype(int)
                )
            )
            targets[:, column] = run.compute_path_outcomes(start_index, end_indices).mean(axis=0)
    return targets.reshape(-1, run.plan.n).T
