"""The Foam page away from the presets: shipped models, noise, the graph network, the landscape."""

import numpy as np
import pytest
from browsing import locate_card, select_option, wait_until
from live_browsing import evaluate_in_plot, get_query
from playwright.sync_api import expect

import glassexplore as gx
from glassexplore.learn.noise import with_noise
from glassexplore.learn.scores import pearson
from glassexplore.studies.foam_paper import load_sweep
from glassexplore.ui.pages.foam import jobs
from glassexplore.ui.pages.foam.page import FoamPage

SIMULATION_TITLE = "Simulating the noisy frame"


@pytest.mark.parametrize(
    "sliders",
    [
        {"phi": 0.8, "f_ext": 0.0001, "polydispersity": 0.3, "obstacle_diameter": 11.0},
        {"phi": 1.6, "f_ext": 0.003, "polydispersity": 0.0, "obstacle_diameter": 0.5},
        {"obstacle_diameter": 0.0},
    ],
    ids=str,
)
def test_shipped_model_predicts_at_slider_limits(sliders, monkeypatch):
    monkeypatch.delattr(jobs, "train_live")
    page = FoamPage(lag=300, **sliders).wait()
    assert page.cards["Prediction"].state == "ready", page.cards["Prediction"].status
    foam, model = gx.Foam.steady(**sliders), gx.plasticity_model("mechanics", 300, "any")
    np.testing.assert_allclose(
        page.analysis.get_prediction("d2min"), model.predict(foam.frame), atol=1e-5
    )
    truth = model.truth(foam.frame, foam.advance(300))
    np.testing.assert_allclose(page.analysis.get_truth("d2min"), truth.log_d2min, atol=1e-5)


def test_noise_degrades_mechanics_but_not_measured_and_keeps_the_run():
    def compute_score():
        analysis = page.wait().analysis
        assert page.cards["Prediction"].note.startswith("Pearson")
        return pearson(analysis.get_prediction("d2min"), analysis.get_truth("d2min"))

    page = FoamPage(preset="published", lag=300)
    assert compute_score() > 0.88 and SIMULATION_TITLE not in page.cards
    segment, page.noise = page.analysis.segment, 0.03
    assert page.analysis is None
    assert compute_score() < 0.8 and page.analysis.segment is segment
    assert float(page.cards[SIMULATION_TITLE].note.split()[1]) > 0.8
    comparison_note = page.cards["Another model"].note
    page.model = "measured"
    assert compute_score() > 0.85 and comparison_note.startswith(
        f"'measured': Pearson {compute_score():.2f}"
    )
    assert page.cards["Another model"].note.startswith("'mechanics': ")
    expected = gx.plasticity_model("measured").predict(with_noise(segment.frame, 0.03))
    np.testing.assert_allclose(page.analysis.get_prediction("d2min"), expected, atol=1e-5)
    page.noise = 0
    assert SIMULATION_TITLE not in page.wait().cards


@pytest.mark.parametrize("view", ["Train", "Explain", "Features"])
def test_a_tab_changes_its_cards_for_the_graph_network_and_back(view):
    page = FoamPage(view=view, model="position", frames=10, lag=50).open()
    initial_titles = list(page.cards)
    page.model = "graph"
    assert {card.state for card in page.wait().cards.values()} == {"ready"}
    assert not any("SHAP" in title for title in page.cards) and page.training is None
    page.model = "position"
    assert list(page.cards) == initial_titles and page.analysis is None
    page.close()


def test_landscape_reports_the_nearest_cell():
    page = FoamPage(view="Landscape", phi=1.02, f_ext=0.003, obstacle_diameter=4.0).wait()
    cell = load_sweep().sel(phi=1.0, f_ext=0.003)
    assert f"Pearson {float(cell.pearson):.2f}" in page.cards["Predictability"].note
    assert "obstacle of 10" in page.cards["Flow regime"].note
    assert page.cards["Flow regime"].result.Points.I.array().tolist() == [[0.003, 1.02]]


def test_landscape_click_and_arrow_keys_select_settings(visit):
    def wait_for_settings(phi, f_ext):
        wait_until(
            tab, lambda: [float(get_query(tab)[name]) for name in ("phi", "f_ext")] == [phi, f_ext]
        )

    tab = visit(view="Landscape", obstacle_diameter=4, playing=False)
    pixel = "{x: view.frame.x_scale.compute(1.1e-4), y: view.frame.y_scale.compute(1.52)}"
    position = evaluate_in_plot(tab, "Flow regime", pixel)
    locate_card(tab, "Flow regime").locator(".bk-events").click(position=position)
    wait_for_settings(1.5, 1e-4)
    assert float(get_query(tab)["obstacle_diameter"]) == 10
    expect(tab.locator(".badge")).to_have_text("arrested")
    expect(locate_card(tab, "Predictability")).to_contain_text("nothing to predict")
    chart = locate_card(tab, "Predictability").get_by_role("application")
    for key in (
        "ArrowLeft",
        "ArrowUp",
        "ArrowUp",
        "ArrowRight",
    ):  # the first two would leave the map
        chart.press(key)
    wait_for_settings(1.6, float(load_sweep().f_ext[1]))


def test_the_noise_slider_and_a_click_on_the_graph_networks_foam(visit):
    tab = visit(phi=1.1, lag=300, playing=False)
    tab.get_by_role("slider", name="Noise").press("End")
    expect(locate_card(tab, "Prediction")).to_contain_text("positions off by 0.1")
    expect(locate_card(tab, SIMULATION_TITLE)).to_contain_text("Pearson 0.")
    expect(tab.get_by_role("slider", name="Noise")).to_be_focused()
    select_option(tab, "Model", "graph")
    wait_until(tab, lambda: get_query(tab)["model"] == "graph")
    tab.locator(".screen canvas").click(position={"x": 300, "y": 80})
    wait_until(tab, lambda: "disc" in get_query(tab))
    expect(locate_card(tab, "Which neighbours mattered?")).to_contain_text(
        f"Disc {get_query(tab)['disc']}:"
    )
    assert get_query(tab)["noise"] == "0.1"
