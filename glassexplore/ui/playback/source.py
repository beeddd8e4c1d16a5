"""The interface between a player and the material that it plays."""

from dataclasses import dataclass
from typing import Any, Protocol

from glassexplore.figures.expression import Call, Expression
from glassexplore.figures.particle_style import ParticleStyle
from glassexplore.ui.playback.segments import Cursor, EncodedSegment


@dataclass(eq=False)
class BufferedSegment:
    """A segment in a player's buffer. `analysis` is None until its analysis job returns."""

    segment: EncodedSegment
    wait_seconds: float  # from the request of the segment to its arrival
    analysis: Any = None


class PlaybackSource(Protocol):
    def make_recording_call(self, cursor: Cursor) -> Call:
        """Return the call that records the segment at `cursor`."""

    def make_analysis_call(self, segment: EncodedSegment) -> Call:
        """Return the call that analyzes `segment`."""

    def get_duration(self, segment: EncodedSegment) -> float:
        """Return the nominal playback time of `segment`, in seconds."""

    def get_style(self, buffered: BufferedSegment, frame_index: int) -> ParticleStyle:
        """Return the particle style of a clip that starts at `frame_index`."""

    def make_frame_expression(self, segment: EncodedSegment, frame_index: int) -> Expression:
        """Return an expression for the frame at `frame_index`, for downloads and copied code."""

    def on_analysis(self, buffered: BufferedSegment) -> None:
        """Handle the arrival of `buffered.analysis`."""

    def on_position(self, buffered: BufferedSegment, frame_index: int) -> None:
        """Handle a change of the position on the screen, or of that segment's analysis."""
