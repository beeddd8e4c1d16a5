"""The foam's playback source, which also selects the analysis that the cards display."""

from dataclasses import replace

import pandas as pd

from glassexplore.figures.expression import PROGRESS, Call, GeneratorCall, PrecomputedValue
from glassexplore.figures.foam.analysis import FoamAnalysis, FoamSegment
from glassexplore.figures.particle_style import ParticleStyle
from glassexplore.studies.foam.flow import compute_flow_history
from glassexplore.ui.pages.foam import jobs
from glassexplore.ui.pages.foam.models import ModelProvider
from glassexplore.ui.pages.foam.state import FoamPageState
from glassexplore.ui.pages.foam.styles import make_foam_style
from glassexplore.ui.playback.segments import Cursor, EncodedSegment
from glassexplore.ui.playback.source import BufferedSegment

_SIMULATION_TIME_PER_SECOND = 900
_HISTORY_SEGMENT_COUNT = 20


class FoamPlaybackSource:
    """Implements `PlaybackSource` for the run that `page.settings` defines."""

    def __init__(self, page: FoamPageState) -> None:
        self.page = page
        self._model_provider = ModelProvider(page, lambda: page.player.reanalyze(keep=True))
        self._analysis_settings = page.lag, page.noise
        self._mobility: dict[float, pd.Series] = {}  # by segment start time

    def apply_settings(self) -> None:
        """Restart the run, the model job and the analysis, each only if its settings changed."""
        page = self.page
        page.play()
        if (
            self._model_provider.update_request()
            or (page.lag, page.noise) != self._analysis_settings
        ):
            self._analysis_settings = page.lag, page.noise
            page.restart_analysis()

    def make_recording_call(self, cursor: Cursor) -> Call:
        if cursor.index == 0:
            self._mobility = {}
        return GeneratorCall(jobs.record_foam, cursor, PROGRESS)

    def make_analysis_call(self, segment: EncodedSegment) -> Call:
        return Call(
            jobs.analyze_segment,
            segment,
            *self._analysis_settings,
            self._model_provider.models,
            self._model_provider.error,
        )

    def get_duration(self, segment: EncodedSegment) -> float:
        return len(segment) * jobs.FRAME_INTERVAL / _SIMULATION_TIME_PER_SECOND / self.page.speed

    def get_style(self, buffered: BufferedSegment, frame_index: int) -> ParticleStyle:
        segment: FoamSegment = buffered.segment.measurements
        style = make_foam_style(
            self.page, segment, buffered.analysis, int(frame_index * jobs.FRAME_INTERVAL)
        )
        caption = style.caption + (" (on repeat)" if self.page.player.looping else "")
        return replace(style, caption=caption, badge="arrested" if segment.arrested else "flowing")

    def make_frame_expression(self, segment: EncodedSegment, frame_index: int) -> PrecomputedValue:
        frame = segment.measurements.make_advance_call(frame_index * jobs.FRAME_INTERVAL)
        return frame.with_value(segment.decode_frame(frame_index)).assign_name("frame")

    def on_analysis(self, buffered: BufferedSegment) -> None:
        segment: FoamSegment = buffered.segment.measurements
        start = segment.frame.time
        self._mobility[start] = compute_flow_history(
            segment.settings["f_ext"], start, segment.velocities
        )
        self._mobility.pop(start - _HISTORY_SEGMENT_COUNT * jobs.SEGMENT_DURATION, None)

    def on_position(self, buffered: BufferedSegment, frame_index: int) -> None:
        """Switch the cards to the analysis of `buffered`.

        The previous segment's scores stay until playback reaches the lag. If either analysis has no
        forecast, the switch is immediate, so that the cards agree with the badge.
        """
        displayed: FoamAnalysis | None = self.page.analysis
        if buffered.analysis is None or buffered.analysis is displayed:
            return
        segment, player = buffered.analysis.segment, self.page.player
        is_before_lag = frame_index * jobs.FRAME_INTERVAL < self.page.lag and not player.looping
        has_previous_scores = (
            displayed and displayed.models and displayed.segment.frame is not segment.frame
        )
        if is_before_lag and has_previous_scores and buffered.analysis.models:
            return
        history = [
            part for start, part in sorted(self._mobility.items()) if start <= segment.frame.time
        ]
        self.page.param.update(analysis=buffered.analysis, mobility=pd.concat(history))
