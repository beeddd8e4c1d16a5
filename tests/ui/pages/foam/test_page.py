import threading

import numpy as np
import pytest
from browsing import FakeBrowser, run_code

import glassexplore as gx
from glassexplore.figures.spec import FigureResult
from glassexplore.learn.plasticity.model import PlasticityModel
from glassexplore.plots.export.tables import extract_table
from glassexplore.support.errors import InputError
from glassexplore.ui.pages.foam import jobs
from glassexplore.ui.pages.foam.page import FoamPage
from glassexplore.ui.playback.policy import HIGH_LOAD, LOW_LOAD, ActiveScreens


def test_screen_matches_the_library_run_with_a_bounded_buffer():
    browser = FakeBrowser(page := FoamPage(view="Flow"))
    assert len(browser.queue) == 2 and len(page.player.buffer) == 2
    browser.play(40)
    assert browser.times[0] == 10_000 and (np.diff(browser.times) > 0).all()
    assert browser.times[-1] > 17_200 and len(page.player.buffer) <= 3
    foam = gx.Foam.steady()
    exact = foam.advance(page.frame.time - foam.time)
    assert np.abs(exact.box.minimum_image(page.frame.positions - exact.positions)).max() < 1e-3


def test_largest_rearrangements_are_marked_after_the_lag():
    browser = FakeBrowser(page := FoamPage(lag=600))
    browser.play(5)
    for clip in browser.played:
        assert bool(clip["marked"]) == (float(clip["times"].split()[0]) >= 10_600)
    foam = gx.Foam.steady()
    truth = gx.d2min(foam.frame, foam.advance(600), 1.4)
    marked = list(map(int, browser.played[-1]["marked"].split()))
    assert truth[marked].min() > np.nanquantile(truth, 0.94)
    scales = (page.cards[name].result.Points.I.opts["clim"] for name in ("Prediction", "Truth"))
    assert len(set(scales)) == 1


@pytest.mark.parametrize("change", [{"seed": 1}, {"model": "ridge"}, {"lag": 300}])
def test_changed_setting_clears_stale_results(change):
    browser = FakeBrowser(page := FoamPage())
    previous = page.analysis.forecast.log_d2min
    page.param.update(change)
    assert page.analysis is None and page.cards["Prediction"].state == "waiting"
    assert not any("predicted" in clip["label"] for clip in browser.queue)
    assert not np.allclose(page.wait().analysis.forecast.log_d2min, previous)
    assert all("predicted" in clip["label"] for clip in browser.queue)


def test_partial_segment_is_scored_before_the_rest_is_simulated(monkeypatch):
    def record_after_scoring(cursor, progress):
        for segment in record(cursor, progress):
            assert not segment.complete or scored.wait(60)
            yield segment

    record, scored = jobs.record_foam, threading.Event()
    monkeypatch.setattr(jobs, "record_foam", record_after_scoring)
    page, updates = FoamPage(), []
    page.param.watch(
        lambda event: updates.append((page.current_segment.segment, event.new)) or scored.set(),
        "analysis",
    )
    page.wait()
    (partial, first), (complete, last) = updates[0], updates[-1]
    assert len(partial) < len(complete) == 288 and page.player.card.state == "ready"
    assert np.array_equal(first.forecast.log_d2min, last.forecast.log_d2min)
    assert np.array_equal(first.truth.log_d2min, last.truth.log_d2min, equal_nan=True)


def test_sessions_with_equal_settings_share_the_analysis():
    assert FoamPage(seed=3).wait().analysis is FoamPage(seed=3).wait().analysis


@pytest.mark.parametrize("policy", [LOW_LOAD, HIGH_LOAD])
def test_frame_rate_meets_the_policy_at_every_speed(policy, monkeypatch):
    monkeypatch.setattr(ActiveScreens, "policy", policy)
    browser = FakeBrowser(page := FoamPage(view="Perturb", lag=50))
    for seconds in np.linspace(0.5, 5, 19):
        monkeypatch.setattr(
            page.player.source, "get_duration", lambda segment, seconds=seconds: seconds
        )
        page.player.flush()
        assert policy.min_frame_rate <= browser.queue[0]["rate"] < 2 * policy.min_frame_rate


def test_one_live_model_serves_every_seed_except_on_the_tab_that_shows_its_training():
    def get_model(**settings):
        return FoamPage(phi=1.1, model="ridge", frames=10, **settings).wait().analysis.model

    assert get_model(seed=1) is get_model(seed=2) is not get_model(seed=2, view="Train")


def test_the_preset_and_the_sliders_follow_each_other():
    page = FoamPage(view="Flow", preset="published", model="mlp").open()
    assert (page.phi, page.obstacle_diameter, page.trains_live) == (1.0931, 5, False)
    page.f_ext = 0.002
    assert (page.preset, page.trains_live) == ("custom", True)
    page.preset = "stated"
    assert (page.phi, page.f_ext) == (1.2, 0.001)
    page.param.update(preset="published", seed=3)
    assert (page.preset, page.obstacle_diameter) == ("published", 5)
    page.preset = "custom"
    assert (page.preset, page.phi, page.trains_live) == ("custom", 1.0931, True)
    page.close()


def test_explained_segment_loops_and_shap_values_sum_to_the_prediction():
    browser = FakeBrowser(page := FoamPage(view="Features", model="ridge", feature="no such thing"))
    browser.play(20)
    assert max(browser.times) < 13_600 and browser.times.count(10_000) == 2
    assert page.feature in page.analysis.features
    total = page.shap.base + page.shap.shap.sum("feature")
    np.testing.assert_allclose(total, page.analysis.forecast.log_d2min, atol=0.01)


@pytest.mark.parametrize(
    "settings",
    [
        {"residual": True, "model": "ridge"},
        {"view": "Flow", "field": "speed"},
        {"view": "Flow", "field": "order"},
        {"view": "Flow", "field": "orientation"},
    ],
    ids=str,
)
def test_generated_code_reproduces_a_later_frame(settings):
    browser = FakeBrowser(page := FoamPage(speed=4.0, **settings))
    browser.play(9)
    assert page.analysis.segment.frame.time > 10_000 and page.player.frame_index > 0
    for title, card in page.cards.items():
        displayed, copied = (
            FigureResult(card.spec).table,
            extract_table(run_code(card.spec.generate_code())),
        )
        np.testing.assert_allclose(copied, displayed, atol=1e-3, err_msg=title)  # packed positions


def test_training_seeds_of_shipped_models_are_offset():
    def get_run_seed(seed):
        return FoamPage(seed=seed).settings["seed"]

    assert [get_run_seed(seed) for seed in (0, 999, 1080, 2006, 999_999)] == [
        0,
        999,
        1080,
        2006,
        999_999,
    ]
    assert [get_run_seed(seed) - 10**6 for seed in (1000, 1079, 2000, 2005)] == [
        1000,
        1079,
        2000,
        2005,
    ]
    page = FoamPage(view="Flow", seed=1000).wait()
    assert np.array_equal(page.frame.positions, gx.Foam.steady(seed=1_001_000).positions)


def test_a_model_that_does_not_fit_gives_no_prediction(monkeypatch):
    def reject_frame(model, frame, check=False):
        assert check
        raise InputError("The model does not fit this frame.")

    page = FoamPage(model="ridge", seed=11).wait()
    monkeypatch.setattr(PlasticityModel, "features", reject_frame)
    page.model = "mlp"  # on the same features
    assert page.wait().notes.forecast is None and "does not fit" in page.notes.lack
    assert page.cards["Prediction"].status == "The model does not fit this frame."


@pytest.mark.parametrize("view", ["Train", "Explain", "Features"])
def test_every_model_card_reports_an_arrested_foam(view):
    page = FoamPage(view=view, f_ext=0.0001, model="ridge", frames=10).wait()
    for _ in range(2):
        screen_card, *cards = page.cards.values()
        assert screen_card.state == "ready" and all("is arrested" in card.status for card in cards)
        page.param.trigger("reset")
        page.wait()
