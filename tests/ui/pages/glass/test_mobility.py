"""The tabs Future and Explain."""

import numpy as np
from browsing import locate_card, select_option, wait_until
from live_browsing import get_plot_column, get_query
from playwright.sync_api import expect

import glassexplore as gx
from glassexplore.ui.pages.glass.page import GlassPage

FAST_SETTINGS = {"age": 1, "lag": 10, "replicas": 4}


def test_replicas_follow_each_setting_and_are_reused_for_another_target():
    page = GlassPage(view="Future", **FAST_SETTINGS).wait()
    frame, replica_results = page.prediction.frame.value, page.futures
    np.testing.assert_array_equal(replica_results.move, gx.propensity(frame, 0.25, 10, 4).move)
    page.target = "bonds"
    assert page.wait().futures is replica_results and page.prediction.target == "bonds"
    assert {card.state for card in page.cards.values()} == {"ready"}
    page.param.update(lag=300, replicas=64)
    page.param.update(lag=10, replicas=8, t_quench=0.1, target="move")
    assert page.wait().futures.sizes["replica"] == 8
    assert page.futures.move.mean() < replica_results.move.mean()
    assert "8" in page.cards["Truth"].note
    page.param.update(lag=300, replicas=64)
    page.view = "Model"
    page.wait(20).close()  # times out unless the replicas were cancelled


def test_reasons_has_the_shap_values_of_every_particle():
    page = GlassPage(view="Explain", predictor="structure", **FAST_SETTINGS).wait()
    assert page.reasons.sizes["sample"] == page.n
    assert page.cause in page.reasons.feature
    page.close()


def test_a_click_on_the_prediction_explains_that_particle(visit):
    tab = visit(page="glass", view="Future", predictor="structure", **FAST_SETTINGS)
    expect(locate_card(tab, "Truth")).to_contain_text("Mean of 4 replicas")
    wait_until(
        tab, lambda: get_plot_column(tab, "Score as replicas add up", "step") == [1, 2, 3, 4]
    )
    locate_card(tab, "Prediction").locator(".bk-events").click()
    wait_until(tab, lambda: "particle" in get_query(tab))
    shap_card, particle = locate_card(tab, "Why this particle?"), get_query(tab)["particle"]
    expect(shap_card).to_contain_text(f"Particle {particle} (")
    previous_note = shap_card.locator(".note").inner_text()
    select_option(tab, "Predict", "Share of bonds broken")
    expect(shap_card.locator(".note")).not_to_have_text(previous_note)
    expect(locate_card(tab, "Partial dependence")).to_have_attribute("data-state", "ready")
