"""Frame rates and buffer sizes, which depend on the number of screens that are playing."""

import time
from typing import NamedTuple

_SLOW_MOTION_FRAME_RATE = 15.0  # frames per second; slow motion goes no slower
_PENDING_DURATION_FACTOR = 3  # like `duration_factor`, for a segment that is still pending
_MAX_LOW_LOAD_SCREENS = 8
_ACTIVITY_TIMEOUT_SECONDS = 3.0  # a screen counts as playing for this long after a clip


class PlaybackPolicy(NamedTuple):
    min_frame_rate: float  # frames are skipped only while this many per second remain
    clip_length: int  # frames per clip; each clip costs the server a few milliseconds
    duration_factor: float  # playback time of a segment divided by the time waited for it
    buffer_seconds: float  # playback time to record ahead

    def compute_stride(self, frame_count: int, duration: float) -> int:
        """Return the step between the frames to send, of `frame_count` in `duration` seconds."""
        return max(1, int(frame_count / (duration * self.min_frame_rate)))

    def compute_slow_motion_duration(
        self, frame_count: int, wait_seconds: float, pending_seconds: float
    ) -> float:
        """Return the seconds that a segment should last for the next one to arrive in time.

        The segment has `frame_count` frames and took `wait_seconds` to arrive. The next one has
        been pending for `pending_seconds`.
        """
        duration = max(
            self.duration_factor * wait_seconds, _PENDING_DURATION_FACTOR * pending_seconds
        )
        return min(duration, frame_count / _SLOW_MOTION_FRAME_RATE)


LOW_LOAD = PlaybackPolicy(
    min_frame_rate=28.0, clip_length=9, duration_factor=1.5, buffer_seconds=1.0
)
# Slower playback leaves the workers time for new runs and models.
HIGH_LOAD = PlaybackPolicy(
    min_frame_rate=14.0, clip_length=24, duration_factor=8.0, buffer_seconds=2.0
)


class ActiveScreens:
    """Counts the screens that have played recently, over all sessions, to select the policy."""

    def __init__(self) -> None:
        self._last_played_at: dict[int, float] = {}

    @property
    def policy(self) -> PlaybackPolicy:
        return HIGH_LOAD if len(self._last_played_at) > _MAX_LOW_LOAD_SCREENS else LOW_LOAD

    def record_activity(self, screen: object) -> None:
        """Record that `screen` has just played a clip, and drop the inactive screens."""
        now = time.monotonic()
        self._last_played_at = {
            screen_id: played_at
            for screen_id, played_at in self._last_played_at.items()
            if now - played_at < _ACTIVITY_TIMEOUT_SECONDS
        } | {id(screen): now}


ACTIVE_SCREENS = ActiveScreens()
