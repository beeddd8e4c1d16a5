"""Plays a sheared glass, with rings around the core of each stress drop."""

from dataclasses import replace

import numpy as np

from glassexplore.figures.expression import PROGRESS, Call, Expression
from glassexplore.figures.glass.shear import ShearPosition
from glassexplore.figures.particle_style import ParticleStyle
from glassexplore.particles import Box, Frame
from glassexplore.studies.shear.live import PartialShearRun
from glassexplore.support.progress import Progress
from glassexplore.ui.pages.glass.state import GlassPageState
from glassexplore.ui.playback.segments import Cursor, EncodedSegment, RawSegment
from glassexplore.ui.playback.source import BufferedSegment

_STEPS_PER_SECOND = 15
_FLASH_STEPS = 4  # for which a drop's rings stay


class ShearPlaybackSource:
    """A cursor's `simulator` is a tuple of `PartialShearRun`.

    A segment's `measurements` is the `ShearPosition` of its first frame.
    """

    def __init__(self, page: GlassPageState) -> None:
        self.page = page

    def make_recording_call(self, cursor: Cursor) -> Call:
        return Call(_record_shear, cursor, PROGRESS)

    def make_analysis_call(self, segment: EncodedSegment) -> Call:
        return Call(tuple)  # the recording has all measurements

    def get_duration(self, segment: EncodedSegment) -> float:
        return len(segment) / _STEPS_PER_SECOND / self.page.speed

    def get_style(self, buffered: BufferedSegment, frame_index: int) -> ParticleStyle:
        segment, prediction = buffered.segment, self.page.prediction
        start = segment.measurements
        rings = [_list_flashing(start.runs[0], start.step + k) for k in range(len(segment))]
        style = ParticleStyle()
        if prediction:
            caption = f"Colours: predicted for the first {prediction.model.value.strain:.0%}"
            style = replace(prediction.make_style(prediction.predicted), caption=caption)
        return replace(
            style,
            marked=rings[frame_index],
            marked_by_frame=rings,
            badge="" if segment.next_cursor else "finished",
        )

    def make_frame_expression(self, segment: EncodedSegment, frame_index: int) -> Expression:
        return segment.measurements.make_frame_expression(segment.measurements.step + frame_index)

    def on_analysis(self, buffered: BufferedSegment) -> None:
        pass

    def on_position(self, buffered: BufferedSegment, frame_index: int) -> None:
        start = buffered.segment.measurements
        self.page.shear_position = start._replace(step=start.step + frame_index)


def _record_shear(cursor: Cursor, progress: Progress) -> EncodedSegment:
    """Each segment ends before the newest frame, so the last segment is that frame alone."""
    runs, settings, next_cursor = cursor.simulator, dict(cursor.settings), None
    first_step = max(len(runs[0].frames) - 1, 0)
    if runs[0].is_complete:
        frames = runs[0].frames[-1:]
    else:
        runs = tuple(run.extend(progress) for run in runs)
        frames, next_cursor = runs[0].frames[first_step:-1], cursor.advance(runs)
    upright = [_wrap_upright(frame) for frame in frames]
    percentages = np.array([100 * frame.time for frame in frames])
    segment = RawSegment(percentages, np.array([f.positions for f in upright]), {0: upright[0]})
    position = ShearPosition(settings["t_quench"], settings["seed"], runs, first_step)
    return segment.encode(next_cursor, position)


def _wrap_upright(frame: Frame) -> Frame:
    """Return `frame` in its Lees-Edwards cell, whose images along y would need a shift."""
    box = Box(frame.box.lengths, periodic=(True, False))
    return frame.replace(positions=frame.box.wrap(frame.positions), box=box)


def _list_flashing(run: PartialShearRun, step: int) -> np.ndarray:
    cores = [core for drop, core in run.cores.items() if 0 <= step - drop < _FLASH_STEPS]
    return np.unique(np.concatenate(cores)) if cores else np.array([], int)
