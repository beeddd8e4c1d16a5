"""The states of a `Player`, and the transitions between them."""

from enum import Enum, auto


class PlayerState(Enum):
    """Pausing is not a state: a paused browser just stops acknowledging clips."""

    STOPPED = auto()  # there is no run
    LOADING = auto()  # the first segment is being recorded
    FAILED = auto()  # recording the first segment failed
    BUFFERING = auto()  # no clip is in flight, and the run has more frames
    PLAYING = auto()  # at least one clip is in flight
    ENDED = auto()  # the last frame of the run has been played

    @property
    def has_frames(self) -> bool:
        """Whether the player's buffer holds a segment."""
        return self in (PlayerState.BUFFERING, PlayerState.PLAYING, PlayerState.ENDED)


class PlayerEvent(Enum):
    START = auto()
    STOP = auto()
    LOAD_SUCCEEDED = auto()
    LOAD_FAILED = auto()
    CLIP_SENT = auto()
    QUEUE_DRAINED = auto()
    END_REACHED = auto()


_TRANSITIONS = {
    (PlayerState.STOPPED, PlayerEvent.START): PlayerState.LOADING,
    (PlayerState.LOADING, PlayerEvent.LOAD_SUCCEEDED): PlayerState.BUFFERING,
    (PlayerState.LOADING, PlayerEvent.LOAD_FAILED): PlayerState.FAILED,
    (PlayerState.BUFFERING, PlayerEvent.CLIP_SENT): PlayerState.PLAYING,
    (PlayerState.PLAYING, PlayerEvent.CLIP_SENT): PlayerState.PLAYING,
    (PlayerState.PLAYING, PlayerEvent.QUEUE_DRAINED): PlayerState.BUFFERING,
    (PlayerState.PLAYING, PlayerEvent.END_REACHED): PlayerState.ENDED,
    (PlayerState.ENDED, PlayerEvent.CLIP_SENT): PlayerState.PLAYING,  # a redraw or a loop
    **{(state, PlayerEvent.STOP): PlayerState.STOPPED for state in PlayerState},
}


def get_next_state(state: PlayerState, event: PlayerEvent) -> PlayerState:
    """Return the state after `event`. Raise RuntimeError if `state` has no such transition."""
    if (state, event) not in _TRANSITIONS:
        raise RuntimeError(f"event {event.name} is not valid in player state {state.name}.")
    return _TRANSITIONS[state, event]
