"""The playback source of the Glass page, which plays a run on a logarithmic time scale."""

import math
from dataclasses import replace

from glassexplore.figures.expression import PROGRESS, Call, PrecomputedValue
from glassexplore.figures.glass.analysis import make_frame_expression
from glassexplore.figures.particle_style import ParticleStyle
from glassexplore.particles import Frame
from glassexplore.settings.age import AGE_CLASSES
from glassexplore.studies.age.protocol import find_passive_quench_end
from glassexplore.studies.age.tracking import AgeMeasurement, classify_age
from glassexplore.ui.pages.glass import jobs
from glassexplore.ui.pages.glass.sliders import ProtocolSliders
from glassexplore.ui.pages.glass.state import GlassPageState
from glassexplore.ui.pages.glass.timeline import list_segment_starts
from glassexplore.ui.playback.segments import Cursor, EncodedSegment
from glassexplore.ui.playback.source import BufferedSegment

_SECONDS_PER_DECADE = 2.4
_FIRST_SEGMENT_SECONDS = 1.0  # after the quench or a change, where the logarithm is undefined
_MAX_TIME_PER_SECOND = 500
_MIN_SEGMENT_SECONDS = 0.01  # for the final segment, which is a single frame


class GlassPlaybackSource:
    """A `PlaybackSource` that accumulates the exact frames and age measurements of its run."""

    def __init__(self, page: GlassPageState) -> None:
        self.page = page
        self._model_settings = page.model, page.model_t_quench
        self._options = page.analysis_options
        self._settings = page.settings  # of the run on the screen
        self._frames: dict[float, Frame] = {}  # by time
        self._measurements: dict[float, AgeMeasurement] = {}  # by the start time of each segment
        self._cursors: list[Cursor] = []  # of the segment on the screen and of later ones
        self._sliders = ProtocolSliders(page, self._branch_run)

    def apply_settings(self) -> None:
        """Restart the run, or only its analysis, if the page's settings for it have changed."""
        page = self.page
        previous_options, self._options = self._options, page.analysis_options
        page.play()
        if (model_settings := (page.model, page.model_t_quench)) != self._model_settings:
            self._model_settings, self._measurements = model_settings, {}
            page.restart_analysis()
        elif previous_options != self._options:
            page.player.reanalyze(keep=True)

    def make_recording_call(self, cursor: Cursor) -> Call:
        self._settings = dict(cursor.settings)
        if cursor.index == 0:
            self._frames, self._measurements, self._cursors = {}, {}, []
            self.page.change_snapshot = None
            self._sliders.show_conditions(0.0)
        self._cursors.append(cursor)
        return Call(jobs.record_glass, cursor, PROGRESS)

    def make_analysis_call(self, segment: EncodedSegment) -> Call:
        self._frames |= {frame.time: frame for frame in segment.exact_frames.values()}
        start = segment.first_frame.time
        frames = tuple(self._frames[time] for time in sorted(self._frames) if time <= start)
        missing_times = [
            time
            for time in list_segment_starts(self._settings.get("protocol", ""))
            if time < start and time not in self._measurements
        ]
        arguments = self._settings, *self._model_settings, self._options
        return Call(jobs.analyze_glass, frames, (*missing_times, start), *arguments, PROGRESS)

    def get_duration(self, segment: EncodedSegment) -> float:
        interval = segment.measurements.interval
        start = segment.first_frame.time - interval.last_change_time
        end = interval.end - interval.last_change_time
        seconds = _SECONDS_PER_DECADE * math.log10(end / start) if start else _FIRST_SEGMENT_SECONDS
        seconds = max(seconds, (end - start) / _MAX_TIME_PER_SECOND, _MIN_SEGMENT_SECONDS)
        return seconds / self.page.speed

    def get_style(self, buffered: BufferedSegment, frame_index: int) -> ParticleStyle:
        style = buffered.analysis.style if buffered.analysis else ParticleStyle()
        badge = "" if buffered.segment.next_cursor else "finished"
        return replace(style, caption=self._format_caption(buffered), badge=badge)

    def make_frame_expression(self, segment: EncodedSegment, frame_index: int) -> PrecomputedValue:
        return make_frame_expression(self._settings, segment.decode_frame(frame_index))

    def on_analysis(self, buffered: BufferedSegment) -> None:
        self._measurements |= {item.frame.time: item for item in buffered.analysis.measurements}

    def on_position(self, buffered: BufferedSegment, frame_index: int) -> None:
        page, start = self.page, buffered.segment.first_frame.time
        self._sliders.show_conditions(float(buffered.segment.times[frame_index]))
        self._cursors = self._cursors[self._cursors.index(self._find_cursor(start)) :]
        if snapshot := buffered.segment.measurements.change_snapshot:
            page.change_snapshot = snapshot
        if buffered.analysis and buffered.analysis is not page.analysis:
            times = sorted(time for time in self._measurements if time <= start)
            history = tuple(self._measurements[time] for time in times)
            page.analysis = buffered.analysis = replace(buffered.analysis, measurements=history)

    def _format_caption(self, buffered: BufferedSegment) -> str:
        """Describe the predicted age class. Only a passive quench has a true class as well."""
        time, analysis = buffered.segment.first_frame.time, buffered.analysis
        predicted = analysis and AGE_CLASSES[analysis.estimate.age_class]
        if time < find_passive_quench_end(self._settings):
            return f"True class {classify_age(time)}" + (
                f" · guess {predicted}" if predicted else ""
            )
        if analysis and not analysis.has_valid_estimate:
            return "Too hot for the model to date"
        return f"Looks like a passive quench of class {predicted}" if predicted else ""

    def _find_cursor(self, time: float) -> Cursor:
        """Return the last cursor whose simulator has not passed `time`."""
        return [
            cursor
            for cursor in self._cursors
            if not cursor.simulator or cursor.simulator.time <= time
        ][-1]

    def _branch_run(self, protocol: str, time: float) -> None:
        """Discard what was recorded from `time` on, and continue from there with `protocol`."""
        if not self._cursors or time == 0 or self._settings != self.page.settings:
            self.page.protocol = protocol
            return
        simulator = self._find_cursor(time).simulator
        self._cursors = []
        self._frames = {t: frame for t, frame in self._frames.items() if t < time}
        self._measurements = {t: item for t, item in self._measurements.items() if t < time}
        segment_index = list_segment_starts(protocol).index(time)
        self.page.resume_with_protocol(protocol, segment_index, simulator)
