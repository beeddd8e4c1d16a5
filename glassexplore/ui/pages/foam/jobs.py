"""The Foam page's pool jobs: record a segment, analyze it, and load or train models."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from glassexplore.figures.expression import (
    PROGRESS,
    Call,
    Evaluator,
    GeneratorCall,
    PrecomputedValue,
)
from glassexplore.figures.foam.analysis import FoamAnalysis, FoamSegment, ModelPair, NoiseComparison
from glassexplore.learn.live_training import TrainingStep, train_live
from glassexplore.learn.noise import simulated, with_noise
from glassexplore.learn.plasticity.model import PlasticityModel
from glassexplore.learn.shipped import plasticity_model
from glassexplore.learn.training.outcomes import FoamArrestedError, compute_cutoffs, compute_outcome
from glassexplore.measure.structure import psi6
from glassexplore.particles import Frame
from glassexplore.settings.foam import ANY_PRESET, LAGS
from glassexplore.simulate.foam.foam import Foam
from glassexplore.studies.foam.flow import SAMPLE_TIME, VELOCITY_TIME
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, scale_progress
from glassexplore.ui.playback.segments import Cursor, EncodedSegment, RawSegment, record_segment

SEGMENT_DURATION = 3600  # simulation time between predictions
# Divides every lag. Every second frame serves only slow playback, which reduces the server's load.
FRAME_INTERVAL = 12.5
_PARTIAL_DURATION = max(LAGS) + SAMPLE_TIME  # long enough to score a prediction at every lag
_SEED_OFFSETS = (0, 2_000_000, 4_000_000)  # tried in order, until the training runs flow
_FEATURE_CACHE_SIZE = 90  # three segments for each of 30 sessions

_ARRESTED_MESSAGE = (
    "The foam is arrested, so there is nothing to predict. "
    "Raise the driving force or lower the packing fraction."
)
_NEAR_YIELD_MESSAGE = (
    "This run still flows, but only just: those that the model was to learn from came to a stop. "
    "Raise the driving force or lower the packing fraction."
)


def record_foam(cursor: Cursor, progress: Progress) -> Iterator[EncodedSegment]:
    """Yield the segment at `cursor`, whose `measurements` are a `FoamSegment`.

    The first segment of a run is preceded by a partial one, to show the first prediction sooner.
    """
    settings: dict[str, Any] = dict(cursor.settings)
    if cursor.simulator:
        foam = cursor.simulator.copy()
    else:
        foam = Foam.steady(progress=scale_progress(progress, 0, 0.7), **settings)
    times = foam.time + np.arange(0, SEGMENT_DURATION + 1, FRAME_INTERVAL)
    split_index = _to_frame_index(_PARTIAL_DURATION)
    exact_indices = list(map(_to_frame_index, LAGS))
    head = record_segment(
        foam, times[: split_index + 1], exact_indices, scale_progress(progress, 0.7, 0.8)
    )
    if cursor.index == 0 and not foam.arrested:  # an arrest this early may be temporary
        yield replace(head.encode(None, _measure_segment(settings, head, False)), complete=False)
    tail = record_segment(foam, times[split_index:], [], scale_progress(progress, 0.8, 1))
    raw = head.concatenate(tail)
    yield raw.encode(cursor.advance(foam), _measure_segment(settings, raw, foam.arrested))


def _to_frame_index(elapsed: float) -> int:
    return round(elapsed / FRAME_INTERVAL)


def _measure_segment(settings: dict[str, Any], raw: RawSegment, arrested: bool) -> FoamSegment:
    frame, stride = raw.exact_frames[0], _to_frame_index(SAMPLE_TIME)
    cutoffs = compute_cutoffs(frame)
    starts, ends = raw.positions[::stride], raw.positions[_to_frame_index(VELOCITY_TIME) :: stride]
    velocities = ((ends - starts) / VELOCITY_TIME).astype(np.float32)
    order = np.array([psi6(frame.replace(positions=xy), cutoffs[1]) for xy in starts], np.complex64)
    return FoamSegment(settings, frame, arrested, cutoffs, velocities, order)


def analyze_segment(
    encoded: EncodedSegment,
    lag: int,
    noise: float,
    models: ModelPair | None,
    model_error: str | None,
) -> FoamAnalysis:
    """Compute the outcome after `lag` and, if the foam flows and `models` apply, the forecasts.

    `models` is None while they are pending, or if they failed with the message `model_error`.
    """
    segment: FoamSegment = encoded.measurements
    final_frame = encoded.decode_frame(_to_frame_index(lag))
    truth = compute_outcome(segment.frame, final_frame, segment.cutoffs)
    reason = _ARRESTED_MESSAGE if segment.arrested else model_error
    analysis = FoamAnalysis(segment, lag, truth, lack=reason)
    if analysis.lack or models is None:
        return analysis
    model, baseline = models.model.value, models.baseline.value
    try:
        frame, features = _compute_features(_ModelKey(model.network, model), segment.frame, noise)
        forecast, baseline_forecast = model.forecast(features), baseline.forecast(frame)
    except InputError as error:
        return replace(analysis, lack=str(error))
    analysis = replace(
        analysis,
        models=models,
        features=features,
        forecast=forecast,
        baseline_forecast=baseline_forecast,
    )
    if not noise:
        return analysis
    other_name = "mechanics" if model.name == "measured" else "measured"
    other_model = _load_shipped_model("other_model", other_name, lag)
    other_key = _ModelKey(other_model.value.network, other_model.value)
    _, other_features = _compute_features(other_key, segment.frame, noise)
    comparison = NoiseComparison(
        simulated(frame, lag), other_model, other_model.value.forecast(other_features)
    )
    return replace(analysis, noise=noise, noisy_frame=frame, comparison=comparison)


@dataclass(frozen=True)
class _ModelKey:
    """A cache key that is equal for all lags of a model, which share features and input checks."""

    network: Any
    model: PlasticityModel = field(compare=False)


@lru_cache(maxsize=_FEATURE_CACHE_SIZE)
def _compute_features(key: _ModelKey, frame: Frame, noise: float) -> tuple[Frame, pd.DataFrame]:
    """Return `frame` with `noise` added, and its features.

    A noisy frame skips the model's input check, so that the page can show the effect of noise.
    """
    input_frame = with_noise(frame, noise) if noise else frame
    return input_frame, key.model.features(input_frame, check=not noise)


def load_shipped_models(name: str, lag: int, preset: str) -> ModelPair:
    return ModelPair(
        _load_shipped_model("model", name, lag, preset),
        _load_shipped_model("baseline", "position", lag, preset),
    )


def _load_shipped_model(
    variable_name: str, name: str, lag: int, preset: str = ANY_PRESET
) -> PrecomputedValue:
    return Call(plasticity_model, name, lag, preset).assign_name(variable_name).precompute()


def train_models(
    name: str, lag: int, frame_count: int, settings: dict[str, Any], progress: Progress
) -> Iterator[ModelPair]:
    """Yield the models after each training round, up to `frame_count` training frames.

    Near the yield force some runs arrest. If that happens before the first round has ended,
    training restarts with the next of `_SEED_OFFSETS`.
    """
    for offset in _SEED_OFFSETS:
        run_settings, latest = settings | {"seed": settings["seed"] + offset}, None
        call = Call(train_live, name, lag, frame_count, **run_settings, progress=PROGRESS)
        steps = Evaluator(progress)(call)
        try:
            for round_number, step in enumerate(steps, 1):
                trained_count = step.curves["d2min"].index[-1]
                latest = _make_model_pair(step, call, round_number)
                if trained_count < frame_count:
                    status = f"Still training: {trained_count} of {frame_count} frames"
                    latest = replace(latest, training_status=status)
                yield latest
            return
        except FoamArrestedError:
            if latest:
                caveat = f"trained on only {trained_count} frames, as its runs then came to a stop"
                yield replace(latest, training_status="", caveat=caveat)
                return
    raise FoamArrestedError(_NEAR_YIELD_MESSAGE)


def _make_model_pair(step: TrainingStep, call: Call, round_number: int) -> ModelPair:
    """Return the models of `step`, which `call` yielded in round `round_number` (from 1)."""
    training = GeneratorCall(islice, call, round_number).with_value(step).assign_name("step")
    model = training.get_attribute("model").with_value(step.model).assign_name("model")
    baseline = training.get_attribute("baseline").with_value(step.baseline).assign_name("baseline")
    return ModelPair(model, baseline, training)
