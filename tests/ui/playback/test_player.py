"""The player's state machine, with a fake screen, source, job client and clock."""

import random
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from glassexplore.ui.components.card import Card
from glassexplore.ui.playback import player as player_module
from glassexplore.ui.playback.player import Player
from glassexplore.ui.playback.policy import HIGH_LOAD, LOW_LOAD, ActiveScreens
from glassexplore.ui.playback.segments import Cursor, EncodedSegment
from glassexplore.ui.playback.state import PlayerEvent, PlayerState, get_next_state

FRAME_COUNT = 30  # per segment


class FakeScreen:
    def __init__(self):
        self.handlers, self.queue, self.played_times = {}, [], []

    def on(self, message_type, handler):
        self.handlers[message_type] = handler

    def clear(self):
        self.queue.clear()

    def send_clip(self, serial, segment, frame_indices, frame_rate, style, replace_queue):
        if replace_queue:
            self.clear()
        times = segment.times[frame_indices].tolist()
        self.queue.append(SimpleNamespace(serial=serial, times=times, rate=frame_rate, style=style))

    def play_clips(self, max_count=100):
        for _ in range(max_count):
            if self.queue:
                clip = self.queue.pop(0)
                self.played_times += clip.times
                self.handlers["played"](clip.serial)


class FakeSource:
    """Its calls are plain tuples, and a clip's style is the analysis of its segment."""

    duration = 1.0

    def __init__(self):
        self.on_analysis, self.on_position = Mock(), Mock()

    def make_recording_call(self, cursor):
        return "record", cursor

    def make_analysis_call(self, segment):
        return "analyze", segment

    def get_duration(self, segment):
        return self.duration

    def get_style(self, buffered, frame_index):
        return buffered.analysis


class FakeJobClient:
    """Holds each request until the test completes it. A run has three segments."""

    def __init__(self):
        self.requests = {}

    def request(self, slot, call, callbacks, shared):
        self.requests[slot] = SimpleNamespace(slot=slot, call=call, callbacks=callbacks)

    def cancel(self, slot):
        self.requests.pop(slot, None)

    def is_pending(self, slot):
        return slot in self.requests

    def list_requests(self, task):
        return [request for request in self.requests.values() if request.call[0] == task]

    def finish_recording(self, frame_count=FRAME_COUNT):
        for request in self.list_requests("record"):
            cursor, complete = request.call[1], frame_count == FRAME_COUNT
            times = FRAME_COUNT * cursor.index + np.arange(frame_count)
            next_cursor = cursor.advance(None) if cursor.index < 2 else None
            segment = EncodedSegment(times, None, {}, next_cursor, None, complete)
            request.callbacks.on_result(segment)

    def finish_analyses(self, analysis="analysis"):
        for request in self.list_requests("analyze"):
            if self.requests.pop(request.slot, None):
                request.callbacks.on_result(analysis)

    def fail_recording(self):
        for request in self.list_requests("record"):
            self.cancel(request.slot)
            request.callbacks.on_error("Diverged.")


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(player_module, "time", clock)
    return clock


@pytest.fixture
def errors():
    return []


@pytest.fixture
def player(monkeypatch, clock, errors):
    monkeypatch.setattr(ActiveScreens, "policy", LOW_LOAD)
    return Player(FakeJobClient(), FakeSource(), FakeScreen(), Mock(Card), errors.append)


def start_playing(player):
    player.start(Cursor(()))
    player.job_client.finish_recording()
    player.job_client.finish_analyses()


def test_a_run_loads_plays_buffers_and_ends(player):
    jobs, screen = player.job_client, player.screen
    assert player.state is PlayerState.STOPPED
    player.start(Cursor(()))
    player.flush()
    assert (player.state, screen.queue) == (PlayerState.LOADING, [])
    jobs.finish_recording()
    for _ in range(2):
        assert (player.state, len(screen.queue)) == (PlayerState.PLAYING, 2)
        screen.play_clips()
        assert player.state is PlayerState.BUFFERING
        jobs.finish_recording()
        assert player.state is PlayerState.BUFFERING  # until the segment is analyzed
        jobs.list_requests("analyze")[-1].callbacks.on_result("analysis")
    screen.play_clips()
    assert player.state is PlayerState.ENDED and not jobs.list_requests("record")
    assert screen.played_times == list(range(3 * FRAME_COUNT))
    player.flush()
    assert (player.state, screen.queue[0].times) == (PlayerState.PLAYING, [3 * FRAME_COUNT - 1])


def test_stop_cancels_all_jobs_and_ignores_late_messages(player):
    start_playing(player)
    player.reanalyze()
    player.stop()
    player.screen.play_clips()
    assert (player.state, player.buffer) == (PlayerState.STOPPED, [])
    assert not player.job_client.requests


def test_restart_cancels_the_analysis_of_a_segment_that_left_the_buffer(player):
    player.start(Cursor(()))
    player.job_client.finish_recording()
    player.job_client.finish_recording()
    player.job_client.list_requests("analyze")[-1].callbacks.on_result("analysis")
    player.screen.play_clips(5)
    assert player.position.buffered.segment.times[0] == FRAME_COUNT
    player.start(Cursor(()))
    player.source.on_analysis.reset_mock()
    player.job_client.finish_analyses()
    player.source.on_analysis.assert_not_called()


def test_a_failed_load_is_reported_and_can_be_restarted(player, errors):
    player.start(Cursor(()))
    player.job_client.fail_recording()
    player.flush()
    assert (player.state, errors) == (PlayerState.FAILED, ["Diverged."])
    start_playing(player)
    assert player.state is PlayerState.PLAYING


def test_a_failed_prefetch_does_not_interrupt_playback(player, errors):
    start_playing(player)
    player.job_client.fail_recording()
    assert (player.state, errors) == (PlayerState.PLAYING, ["Diverged."])
    player.screen.play_clips()
    assert player.screen.played_times == list(range(FRAME_COUNT))


def test_a_partial_segment_plays_and_is_then_extended(player):
    player.start(Cursor(()))
    player.job_client.finish_recording(frame_count=10)
    player.screen.play_clips()
    assert player.state is PlayerState.BUFFERING
    player.job_client.finish_recording()
    player.screen.play_clips()
    assert player.screen.played_times == list(range(FRAME_COUNT))


def test_looping_waits_for_the_complete_segment_and_repeats_it(player):
    player.looping = True
    player.start(Cursor(()))
    player.job_client.finish_recording(frame_count=10)
    assert player.state is PlayerState.LOADING
    player.job_client.finish_recording()
    player.screen.play_clips(20)
    assert player.screen.played_times[: 3 * FRAME_COUNT] == 3 * list(range(FRAME_COUNT))
    assert player.state is PlayerState.PLAYING and not player.job_client.list_requests("record")


def test_flush_resumes_at_the_paused_frame_and_ignores_replaced_clips(player):
    start_playing(player)
    replaced = player.screen.queue[0]
    player.screen.handlers["paused"]([replaced.serial, 4])
    player.flush()
    player.screen.handlers["played"](replaced.serial)
    assert player.position.frame_index == player.screen.queue[0].times[0] == 4


@pytest.mark.parametrize("keep, interim_style", [(True, "analysis"), (False, None)])
def test_reanalyze_restyles_the_queued_clips(player, keep, interim_style):
    start_playing(player)
    player.reanalyze(keep=keep)
    assert {clip.style for clip in player.screen.queue} == {interim_style}
    player.job_client.finish_analyses("new analysis")
    assert {clip.style for clip in player.screen.queue} == {"new analysis"}


def test_the_source_may_restart_the_player_from_its_callback(player):
    start_playing(player)
    player.source.on_position.side_effect = lambda *position: player.start(Cursor(()))
    player.screen.play_clips(1)
    assert (player.state, player.screen.queue) == (PlayerState.LOADING, [])


@pytest.mark.parametrize("pending_seconds, frame_rate", [(0, 30), (0.5, 20), (60, 15)])
def test_a_late_segment_slows_playback_down_to_a_limit(player, clock, pending_seconds, frame_rate):
    start_playing(player)
    clock.now += pending_seconds
    player.flush()
    assert player.screen.queue[0].rate == pytest.approx(frame_rate)


@pytest.mark.parametrize("policy", [LOW_LOAD, HIGH_LOAD])
def test_fast_playback_skips_frames(player, monkeypatch, policy):
    monkeypatch.setattr(ActiveScreens, "policy", policy)
    player.source.duration = 0.25
    start_playing(player)
    clip = player.screen.queue[0]
    assert policy.min_frame_rate <= clip.rate < 2 * policy.min_frame_rate
    assert clip.rate * (clip.times[1] - clip.times[0]) == pytest.approx(FRAME_COUNT / 0.25)


@pytest.mark.parametrize("seed", range(10))
def test_state_matches_buffer_and_queue_after_random_events(player, seed):
    jobs, screen, rng = player.job_client, player.screen, random.Random(seed)
    weights = {
        lambda: player.start(Cursor(())): 1,
        lambda: setattr(player, "looping", rng.random() < 0.3): 1,
        lambda: player.reanalyze(keep=rng.random() < 0.5): 1,
        lambda: jobs.finish_recording(rng.choice([10, FRAME_COUNT])): 8,
        lambda: screen.play_clips(1): 20,
        player.flush: 2,
        jobs.finish_analyses: 8,
        jobs.fail_recording: 1,
    }
    for event in rng.choices(list(weights), list(weights.values()), k=300):
        event()
        assert player.state.has_frames == bool(player.buffer)
        assert (player.state is PlayerState.PLAYING) == bool(screen.queue)
        assert len(screen.queue) <= 2


def test_an_invalid_transition_raises():
    with pytest.raises(RuntimeError, match=r"CLIP_SENT.*LOADING"):
        get_next_state(PlayerState.LOADING, PlayerEvent.CLIP_SENT)
