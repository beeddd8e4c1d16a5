"""Protocol changes of a running glass."""

import numpy as np
import pandas as pd
import pytest
from browsing import FakeBrowser, run_code
from hypothesis import given
from hypothesis import strategies as st

import glassexplore as gx
from glassexplore.settings.protocol import parse_protocol
from glassexplore.studies import memory
from glassexplore.studies.age.two_time import compute_two_time_table, record_frames
from glassexplore.ui.explorer import Explorer
from glassexplore.ui.pages.glass.page import GlassPage
from glassexplore.ui.pages.glass.timeline import insert_jump, list_segment_starts, plan_segments
from glassexplore.ui.query_string import from_query, to_query


def play_until(browser, time):
    while browser.page.analysis.frame.time < time:
        browser.play(1)


@pytest.fixture(scope="module")
def melted_run():
    """A run that is melted at about t = 4, by two slider moves, and cooled at about t = 7."""
    browser = FakeBrowser(page := GlassPage(steer=True))
    play_until(browser, 4)
    browser.play(1)
    page.temperature = 0.9
    page.temperature = 1.0
    page.wait()
    play_until(browser, 7)
    page.temperature = 0.3
    page.wait()
    play_until(browser, 10)
    return page, browser


def test_a_slider_changes_the_running_glass_without_restarting_it(melted_run):
    page, browser = melted_run
    melt_time, cool_time = (change.start for change in parse_protocol(page.protocol))
    assert (
        page.protocol == f"T=1 at {melt_time:g}, T=0.3 at {cool_time:g}"
        and 4 < melt_time < 6 < cool_time < 9
    )
    assert (page.t_quench, page.temperature) == (0.25, 0.3)
    assert np.diff(browser.times).min() >= 0 and np.diff(browser.times).max() < 0.2
    assert page.history.energy[cool_time] > page.history.energy[melt_time] + 0.4


def test_the_link_and_the_code_give_the_same_history(melted_run):
    page, _ = melted_run
    linked_page = GlassPage(**from_query(GlassPage, to_query(page))[0])
    assert linked_page.temperature == 0.25
    play_until(FakeBrowser(linked_page), page.analysis.frame.time)
    assert linked_page.temperature == 0.3
    pd.testing.assert_frame_equal(linked_page.history, page.history)
    # The two pages may have shared their segments, but the code simulates from the start.
    copied = run_code(page.cards["Passive age"].spec.generate_code(), "history")
    pd.testing.assert_frame_equal(copied, page.history)


def test_true_age_ends_at_a_change_and_estimates_are_nan_above_the_model_range(melted_run):
    page, browser = melted_run
    melt_time, cool_time = (change.start for change in parse_protocol(page.protocol))
    history, card = page.history, page.cards["Passive age"]
    assert history.log_age.isna().tolist() == [
        melt_time < time <= cool_time for time in history.index
    ]
    assert history.t_quench.dropna().iloc[[0, -1]].tolist() == pytest.approx([0.25, 0.3])
    assert "has a history" in card.note
    assert card.result.Curve.Truth.range(0)[1] == melt_time
    for clip in browser.played:
        assert ("True class" in clip["caption"]) == (float(clip["times"].split()[0]) < melt_time)


def test_the_response_is_to_the_latest_change_alone_and_its_code_repeats_it(monkeypatch):
    monkeypatch.setattr(memory, "_LAGS", np.geomspace(0.1, 3, 8)[:, None])
    page = GlassPage(view="Memory", protocol="f=0.1 at 1, T=1 at 2, T=0.1 at 3")
    browser, card = FakeBrowser(page), page.cards["Response"]
    assert card.spec is None and page.param.steer.label in card.result
    play_until(browser, 2)
    assert "T=1 at 2" in card.note and "f=0.1" not in card.note
    assert page.change_snapshot.glass.protocol == "f=0.1 at 1, T=1 at 2"
    assert card.figure_result.data.replicas.tolist() == [6] * 8
    pd.testing.assert_frame_equal(
        run_code(card.spec.generate_code(), "means"), card.figure_result.data
    )
    page.close()


def test_the_dynamics_tab_covers_the_run_from_its_start(melted_run):
    page, _ = melted_run
    page.view = "Dynamics"
    page.wait().k = 9.0
    table = (
        page.wait()
        .cards["Relaxation"]
        .figure_result.evaluator(page.cards["Relaxation"].spec.plot.args[0])
    )
    page.view = "Quench"
    page.wait()
    frames = record_frames(gx.Glass(n=1000, protocol=page.protocol), page.analysis.frame.time)
    pd.testing.assert_series_equal(table, compute_two_time_table(frames, 9.0).fs)


@pytest.fixture
def short_runs(monkeypatch):
    """End a plain quench at t = 2. Other tests must not get its cached segment plans."""
    monkeypatch.setattr("glassexplore.figures.glass.analysis.DEFAULT_END_TIME", 2.0)
    plan_segments.cache_clear()
    yield
    plan_segments.cache_clear()


def test_a_finished_run_resumes_after_a_change(short_runs):
    browser = FakeBrowser(page := GlassPage(t_quench=0.123))  # which no other test has cached
    play_until(browser, 2)
    assert browser.queue[-1]["badge"] == "finished"
    page.force = 0.5
    page.wait()
    play_until(browser, 3)
    assert page.protocol == "f=0.5 at 2" and page.analysis.frame.active


def test_without_the_switch_a_slider_starts_a_new_quench():
    play_until(FakeBrowser(page := GlassPage()), 1)
    page.t_quench = 0.3
    assert (page.wait().frame.time, page.protocol, page.temperature) == (0, "", 0.3)


def test_a_change_beyond_the_limit_is_rejected_and_its_slider_is_reset():
    page = GlassPage(protocol=", ".join(f"f=0.5 at {time}" for time in range(1, 41)))
    page.temperature = 0.5
    assert page.temperature == 0.25 and "at most 40 changes" in page.toolbar.notice


@pytest.mark.parametrize("text", ["warm", "T=0.01 at 5", "f=1 at 1e6", "T=0.5 at 1," * 99])
def test_an_invalid_protocol_is_rejected(text):
    with pytest.raises(gx.InputError):
        GlassPage(protocol=text)
    explorer = Explorer({"page": "glass", "view": "Guess", "protocol": text})
    explorer.close()
    assert (
        explorer.current_page.protocol == "" and "protocol" in explorer.current_page.toolbar.notice
    )


@given(st.lists(st.integers(1, 30_000), min_size=1, max_size=4))
def test_a_change_preserves_the_earlier_segments(delays):
    protocol = ""
    for time in np.cumsum(delays) / 10:
        previous_starts = list_segment_starts(protocol)
        if time > previous_starts[-1]:
            break
        expected = [*(start for start in previous_starts if start < time), time]
        protocol = insert_jump(protocol, "T", 0.5, time)
        starts, ends, _ = zip(*plan_segments(protocol), strict=True)
        assert list(starts[: len(expected)]) == expected
        assert starts[1:] == ends[:-1] and ends[-1] >= time + 1999.9
