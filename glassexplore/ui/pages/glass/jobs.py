"""The recording and analysis jobs of the Glass page, which run in the worker pool."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassexplore.figures.expression import Evaluator
from glassexplore.figures.glass.analysis import (
    GlassAnalysis,
    TwoTimeResult,
    make_frame_expression,
    make_pair_correlation_call,
)
from glassexplore.figures.glass.colorings import COLORINGS
from glassexplore.figures.glass.memory import ChangeSnapshot
from glassexplore.figures.particle_style import ParticleStyle
from glassexplore.learn.age.model import age_model
from glassexplore.particles import Frame
from glassexplore.settings.protocol import format_protocol, parse_protocol
from glassexplore.simulate.glass.glass import Glass
from glassexplore.studies.age.protocol import get_model_temperatures
from glassexplore.studies.age.samples import PARTICLE_COUNT
from glassexplore.studies.age.tracking import AgeMeasurement
from glassexplore.studies.age.two_time import FRAME_TIMES, compute_two_time_table
from glassexplore.support.progress import Progress
from glassexplore.ui.pages.glass.timeline import SegmentInterval, plan_segments
from glassexplore.ui.playback.segments import Cursor, EncodedSegment, record_segment

# Both keep the animation smooth when a session gets only a small share of a core.
_MAX_FRAME_INTERVAL = 0.6
_MIN_FRAMES_PER_SEGMENT = 45


class GlassSegmentInfo(NamedTuple):
    """The `measurements` of an `EncodedSegment` of a glass."""

    interval: SegmentInterval
    change_snapshot: ChangeSnapshot | None  # None unless a change starts with the segment


class AnalysisOptions(NamedTuple):
    """The measurements that are computed only while they are displayed."""

    color: str  # a key of `COLORINGS`, or `SPECIES`
    k: float | None  # the wavenumber of the two-time table; None skips that table


def record_glass(cursor: Cursor, progress: Progress) -> EncodedSegment:
    """Record the segment at `cursor`.

    `cursor.simulator` may be from before the segment's start, and have other future changes.
    """
    settings = dict(cursor.settings)
    protocol = settings.get("protocol", "")
    interval = plan_segments(protocol)[cursor.index]
    start, end = interval.start, interval.end
    if cursor.simulator:
        glass = cursor.simulator.copy()
        glass.replan(protocol)
    else:
        glass = Glass(n=PARTICLE_COUNT, progress=progress, **settings)
    glass.run_until(start, progress)
    info = GlassSegmentInfo(interval, _take_change_snapshot(glass, settings))
    if start == end:
        return record_segment(glass, np.array([start, start]), [], progress).encode(None, info)
    frame_count = max(_MIN_FRAMES_PER_SEGMENT, math.ceil((end - start) / _MAX_FRAME_INTERVAL))
    exact_times = [time for time in FRAME_TIMES if start <= time < end]
    times = np.union1d(np.linspace(start, end, frame_count + 1).round(9), exact_times)
    segment = record_segment(glass, times, np.searchsorted(times, exact_times).tolist(), progress)
    return segment.encode(cursor.advance(glass), info)


def _take_change_snapshot(glass: Glass, settings: dict[str, Any]) -> ChangeSnapshot | None:
    """Return a snapshot if a protocol change starts at `glass.time`, and None otherwise."""
    started = [change for change in parse_protocol(glass.protocol) if change.start <= glass.time]
    if not started or started[-1].start < glass.time:
        return None
    glass_copy = glass.copy()
    glass_copy.replan(format_protocol(started))
    return ChangeSnapshot(settings | {"protocol": glass_copy.protocol}, glass_copy)


def analyze_glass(
    frames: tuple[Frame, ...],
    measurement_times: tuple[float, ...],
    settings: dict[str, Any],
    model_name: str,
    t_quench: float | None,
    options: AnalysisOptions,
    progress: Progress,
) -> GlassAnalysis:
    """Analyze the last of `frames`, which are the run's exact frames in time order.

    Ages are estimated only at `measurement_times`. If `t_quench` is None, the model estimates it.
    """
    frames_by_time, current = {frame.time: frame for frame in frames}, frames[-1]
    measurements = []
    for index, time in enumerate(measurement_times):
        progress(index / len(measurement_times), "Estimating ages")
        temperatures = get_model_temperatures(settings, time, t_quench)
        measurements.append(measure_age(frames_by_time[time], model_name, *temperatures))
    style, two_time = ParticleStyle(), None
    if options.color in COLORINGS:
        temperature, _ = get_model_temperatures(settings, current.time, t_quench)
        frame_expression = make_frame_expression(settings, current)
        style = COLORINGS[options.color].compute_style(frame_expression, temperature)
    if options.k:
        two_time = TwoTimeResult(compute_two_time_table(frames_by_time, options.k), options.k)
    return GlassAnalysis(
        settings=settings,
        model_name=model_name,
        temperature_known=t_quench is not None,
        measurements=tuple(measurements),
        pair_correlation=_compute_pair_correlation(current),
        liquid_pair_correlation=_compute_pair_correlation(frames[0]),
        style=style,
        two_time=two_time,
    )


@lru_cache(maxsize=500)  # sessions that share a run repeat these for each choice of model
def measure_age(
    frame: Frame, model_name: str, temperature: float | None, bath_temperature: float | None = None
) -> AgeMeasurement:
    """Apply a shipped age model to `frame`, with the results of `get_model_temperatures`."""
    model = age_model(PARTICLE_COUNT, model_name)
    return AgeMeasurement.from_frame(frame, model, temperature, bath_temperature)


@lru_cache(maxsize=100)
def _compute_pair_correlation(frame: Frame) -> pd.DataFrame:
    return Evaluator()(make_pair_correlation_call(frame))
