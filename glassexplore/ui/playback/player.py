"""Streams a run to a `Screen`.

A run is recorded in segments, slightly ahead of playback, and each segment is then analyzed.
Its frames are sent in short clips, which the browser acknowledges once it has played them.
"""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakSet

from glassexplore.figures.spec import FigureSpec
from glassexplore.ui.components.card import Card
from glassexplore.ui.jobs.client import JobCallbacks, SessionJobClient
from glassexplore.ui.jobs.pool import Priority
from glassexplore.ui.playback.policy import ACTIVE_SCREENS, LOW_LOAD
from glassexplore.ui.playback.screen import Screen
from glassexplore.ui.playback.segments import Cursor, EncodedSegment
from glassexplore.ui.playback.source import BufferedSegment, PlaybackSource
from glassexplore.ui.playback.state import PlayerEvent, PlayerState, get_next_state

_MAX_CLIPS_IN_FLIGHT = 2


class PlaybackPosition(NamedTuple):
    buffered: BufferedSegment
    frame_index: int


class _Clip(NamedTuple):
    serial: int
    buffered: BufferedSegment
    frame_indices: range

    @property
    def end(self) -> PlaybackPosition:
        """The position after the last frame, which may lie beyond the segment."""
        return PlaybackPosition(self.buffered, self.frame_indices[-1] + self.frame_indices.step)


class Player:
    """A state machine that plays `source` on `screen`, which it shows in `card`.

    `buffer[0]` is the segment on the screen, at about `frame_index`. While `looping` is set, that
    segment repeats and nothing is prefetched. `on_error` receives the message of a failed job.
    `source` learns the position once per clip, so `max_clip_length` makes that more frequent.

    In `job_client`, the player is the slot of the recording job, and each buffered segment is the
    slot of its analysis job.
    """

    def __init__(
        self,
        job_client: SessionJobClient,
        source: PlaybackSource,
        screen: Screen,
        card: Card,
        on_error: Callable[[str], None],
        max_clip_length: int | None = None,
    ) -> None:
        self.job_client, self.source, self.screen, self.card = job_client, source, screen, card
        self.state = PlayerState.STOPPED
        self.buffer: list[BufferedSegment] = []
        self.frame_index = 0
        self.looping = False
        self._on_error, self._max_clip_length = on_error, max_clip_length
        self._clips_in_flight: deque[_Clip] = deque()
        # A segment can be played, and leave the buffer, while its analysis job is still pending.
        self._analysis_slots: WeakSet[BufferedSegment] = WeakSet()
        self._last_serial = 0
        self._recording_requested_at = 0.0
        screen.on("ready", lambda value: self.flush())
        screen.on("played", self._on_clip_played)
        screen.on("paused", self._on_paused)

    @property
    def position(self) -> PlaybackPosition:
        """The segment and frame on the screen. It requires `state.has_frames`."""
        current = self.buffer[0]
        return PlaybackPosition(current, min(self.frame_index, len(current.segment) - 1))

    # Commands

    def start(self, cursor: Cursor) -> None:
        """Discard the current run, and play the run of `cursor` from that segment on."""
        self.stop()
        self._transition(PlayerEvent.START)
        self.screen.clear()
        self.card.start_waiting("Simulating")
        self._request_recording(cursor, Priority.BLOCKING)

    def stop(self) -> None:
        """Cancel all jobs and release the buffer."""
        self._transition(PlayerEvent.STOP)
        for slot in (self, *self._analysis_slots):
            self.job_client.cancel(slot)
        self.buffer, self.frame_index = [], 0
        self._clips_in_flight.clear()

    def flush(self) -> None:
        """Replace the clips that the browser has queued, after a change of style or speed."""
        if self.state.has_frames:
            self._clips_in_flight.clear()
            self._send_clip(self.position, replace_queue=True)
            self._refill()

    def reanalyze(self, keep: bool = False) -> None:
        """Analyze each buffered segment again. With `keep`, show the old analyses meanwhile."""
        for buffered in self.buffer:
            if not keep:
                buffered.analysis = None
            self._request_analysis(buffered)
        if not keep:
            self.flush()

    # Events from the jobs

    def _on_recording_progress(self, fraction: float, task: str) -> None:
        if self.state is PlayerState.LOADING:
            self.card.report_progress(fraction, task)

    def _on_recording_error(self, message: str) -> None:
        if self.state is PlayerState.LOADING:
            self._transition(PlayerEvent.LOAD_FAILED)
        self._on_error(message)

    def _on_segment_recorded(self, segment: EncodedSegment) -> None:
        if segment.complete:
            self.job_client.cancel(self)  # frees the slot for the next recording
        elif self.looping:
            return  # skip partial segments, to avoid computing the cards twice

        if self.state is PlayerState.LOADING:
            self.buffer.append(BufferedSegment(segment, wait_seconds=0.0))
            self._transition(PlayerEvent.LOAD_SUCCEEDED)
            self.card.show_live_view(self.screen, self._make_snapshot_spec)
            self.flush()
        elif self.buffer[-1].segment.complete:
            self.buffer.append(BufferedSegment(segment, self._seconds_since_request))
        else:
            self.buffer[-1].segment = segment
        self._request_analysis(self.buffer[-1])
        self._refill()

    def _on_segment_analyzed(self, buffered: BufferedSegment, analysis: Any) -> None:
        buffered.analysis = analysis
        self.source.on_analysis(buffered)
        in_flight = any(clip.buffered is buffered for clip in self._clips_in_flight)
        if in_flight or buffered is self.buffer[0]:
            self.flush()
            self.source.on_position(*self.position)
        else:
            self._refill()

    # Events from the browser

    def _on_clip_played(self, serial: int) -> None:
        if not self._is_current_clip(serial):
            return
        ACTIVE_SCREENS.record_activity(self.screen)
        played = self._clips_in_flight.popleft()
        if not self._clips_in_flight:
            has_more = played.buffered.segment.next_cursor is not None
            self._transition(PlayerEvent.QUEUE_DRAINED if has_more else PlayerEvent.END_REACHED)
        self._advance_to(*played.end)
        self._refill()
        if self.state is PlayerState.PLAYING:
            current = self._clips_in_flight[0]
            self._advance_to(current.buffered, current.frame_indices[0])

    def _on_paused(self, message: list[int]) -> None:
        serial, index_in_clip = message
        if self._is_current_clip(serial):
            current = self._clips_in_flight[0]
            self._advance_to(current.buffered, current.frame_indices[index_in_clip])

    # Actions

    def _transition(self, event: PlayerEvent) -> None:
        self.state = get_next_state(self.state, event)

    def _request_recording(self, cursor: Cursor, priority: Priority) -> None:
        self._recording_requested_at = time.monotonic()
        callbacks = JobCallbacks(
            self._on_segment_recorded,
            self._on_recording_error,
            self._on_recording_progress,
            priority=priority,
        )
        call = self.source.make_recording_call(cursor)
        self.job_client.request(self, call, callbacks, shared=True)

    def _request_analysis(self, buffered: BufferedSegment) -> None:
        priority = Priority.BLOCKING if buffered is self.buffer[0] else Priority.PREFETCH
        on_result = partial(self._on_segment_analyzed, buffered)
        callbacks = JobCallbacks(on_result, self._on_error, priority=priority)
        call = self.source.make_analysis_call(buffered.segment)
        self._analysis_slots.add(buffered)
        self.job_client.request(buffered, call, callbacks, shared=True)

    def _refill(self) -> None:
        """Fill the browser's queue with clips, and the buffer with segments."""
        if not self.state.has_frames:  # a callback of the source may have restarted the player
            return
        while len(self._clips_in_flight) < _MAX_CLIPS_IN_FLIGHT and (
            start := self._find_playable_position(*self._queue_end)
        ):
            self._send_clip(start)
        if not self.looping and not self.job_client.is_pending(self):
            self._prefetch_segment()

    def _prefetch_segment(self) -> None:
        unsent = self.buffer[self.buffer.index(self._queue_end.buffered) + 1 :]
        unsent_seconds = sum(self.source.get_duration(buffered.segment) for buffered in unsent)
        cursor = self.buffer[-1].segment.next_cursor
        if cursor and unsent_seconds < ACTIVE_SCREENS.policy.buffer_seconds:
            self._request_recording(cursor, Priority.PREFETCH)

    def _send_clip(self, start: PlaybackPosition, replace_queue: bool = False) -> None:
        buffered, first_index = start
        policy, frame_count = ACTIVE_SCREENS.policy, len(buffered.segment)
        duration = self._compute_duration(buffered)
        stride = policy.compute_stride(frame_count, duration)
        frame_indices = range(first_index, frame_count, stride)[: policy.clip_length]
        frame_indices = frame_indices[: self._max_clip_length]
        self._last_serial += 1
        self._clips_in_flight.append(_Clip(self._last_serial, buffered, frame_indices))
        self._transition(PlayerEvent.CLIP_SENT)
        self.screen.send_clip(
            self._last_serial,
            buffered.segment,
            frame_indices,
            frame_rate=frame_count / stride / duration,
            style=self.source.get_style(buffered, first_index),
            replace_queue=replace_queue,
        )

    def _advance_to(self, buffered: BufferedSegment, frame_index: int) -> None:
        self.buffer, self.frame_index = self.buffer[self.buffer.index(buffered) :], frame_index
        self.source.on_position(*self.position)

    # Queries

    @property
    def _seconds_since_request(self) -> float:
        return time.monotonic() - self._recording_requested_at

    @property
    def _queue_end(self) -> PlaybackPosition:
        """The position after the last frame that was sent to the browser."""
        if self._clips_in_flight:
            return self._clips_in_flight[-1].end
        return PlaybackPosition(self.buffer[0], self.frame_index)

    def _is_current_clip(self, serial: int) -> bool:
        """Return False for a clip that was replaced while its message was in transit."""
        return self.state is PlayerState.PLAYING and self._clips_in_flight[0].serial == serial

    def _find_playable_position(
        self, buffered: BufferedSegment, frame_index: int
    ) -> PlaybackPosition | None:
        """Return the first position at or after the given one, or None if it is not ready."""
        if frame_index < len(buffered.segment):
            return PlaybackPosition(buffered, frame_index)
        if self.looping:
            return PlaybackPosition(buffered, 0)
        later = self.buffer[self.buffer.index(buffered) + 1 :]
        return PlaybackPosition(later[0], 0) if later and later[0].analysis is not None else None

    def _compute_duration(self, buffered: BufferedSegment) -> float:
        """Return the seconds over which to play `buffered`: slow motion is better than a stall."""
        segment, policy = buffered.segment, ACTIVE_SCREENS.policy
        nominal_seconds = self.source.get_duration(segment)
        next_is_ready = self._find_playable_position(buffered, len(segment)) is not None
        if self.looping or not segment.next_cursor or (next_is_ready and policy is LOW_LOAD):
            return nominal_seconds
        next_is_requested = buffered is not self.buffer[-1] or self.job_client.is_pending(self)
        pending_seconds = (
            self._seconds_since_request if next_is_requested and not next_is_ready else 0.0
        )
        slow_seconds = policy.compute_slow_motion_duration(
            len(segment), buffered.wait_seconds, pending_seconds
        )
        return max(nominal_seconds, slow_seconds)

    def _make_snapshot_spec(self) -> FigureSpec:
        """Return the spec of a static plot of the frame on the screen, for downloads and code."""
        buffered, frame_index = self.position
        frame = self.source.make_frame_expression(buffered.segment, frame_index)
        return FigureSpec(plot=self.source.get_style(buffered, frame_index).make_plot_call(frame))
