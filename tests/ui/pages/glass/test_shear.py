"""The tab Shear of the Glass page."""

import numpy as np
import pytest
from app_driver import PHONE
from browsing import locate_card, select_option, wait_until
from live_browsing import download_table, evaluate_in_plot, get_query, read_clock
from playwright.sync_api import expect
from shear_browsing import play_shear

import glassexplore as gx
from glassexplore.support.errors import InputError
from glassexplore.ui.pages.glass.page import GlassPage


@pytest.fixture(scope="module")
def run():
    return gx.shear_quasistatic(gx.Glass(n=1000, t_quench=0.35).advance(10))


def open_page(**settings):
    return GlassPage(**({"view": "Shear", "t_quench": 0.35, "age": 10} | settings))


def test_every_step_is_played_and_rings_appear_with_each_drop(run):
    page = open_page()
    clips = play_shear(page)
    percentages = [float(text) for clip in clips for text in clip["times"].split()]
    assert percentages == pytest.approx(100 * run.times)
    rings = [set(map(int, text.split())) for clip in clips for text in clip["marked"].split(";")]
    drops = gx.find_stress_drops(run)
    for drop in drops.itertuples():
        assert np.flatnonzero(run[0].ids == drop.id)[0] in rings[drop.frame]
    assert {k for k in range(1, len(rings)) if rings[k] - rings[k - 1]} <= set(drops.frame)
    curves = page.cards["Stress and strain"].figure_result.table.groupby("run")
    assert set(curves.groups) == {"age 10", "age 1"}
    assert (
        curves.get_group("age 10").iloc[:, 1] == gx.compute_stress_curve(run).stress.values
    ).all()


def test_the_largest_drop_is_shown_until_another_is_selected(run):
    page, drops = open_page(), gx.find_stress_drops(run)
    play_shear(page)
    for page.drop, row in [(None, drops["size"].argmax()), (2, 1)]:
        step = int(drops.frame[row])
        table = page.wait().cards["Stress drop"].figure_result.table
        expected = gx.compute_nonaffine_displacements(run[step - 1], run[step])
        np.testing.assert_array_equal(table.filter(like="displacement"), expected)
    page.drop = len(drops) + 1
    assert page.wait().cards["Stress drop"].figure_result is None
    page.seed = 1
    assert page.drop is None
    page.close()


def test_a_glass_that_the_model_refuses_is_still_sheared(monkeypatch):
    def refuse(*args, **kwargs):
        raise InputError("refused")

    monkeypatch.setattr(type(gx.shear_model()), "features", refuse)
    page = open_page(age=1, seed=7, active_force=0.5)
    clips = play_shear(page, percent=1)
    assert not any(clip["has_values"] for clip in clips)
    assert page.cards["Prediction"].status == page.cards["Why this particle?"].status == "refused"
    assert "active force" in page.cards["Stress and strain"].note


def test_leaving_the_tab_cancels_its_jobs():
    page = open_page(age=10_000, seed=8).open()
    page.param.update(view="Guess", puzzle=2)
    page.wait(30)  # ageing would take longer, and then set the results
    assert page.prediction is page.shear_position is None


def test_drops_and_particles_are_selected_by_touch_and_keyboard(visit):
    tab = visit(PHONE, page="glass", view="Shear", t_quench=0.35, age=1, speed=4.0)
    wait_until(tab, lambda: read_clock(tab) > 1)
    tab.get_by_role("button", name="Controls").click()
    select_option(tab, "Age", "10")
    tab.get_by_role("button", name="Controls").click()
    curves = locate_card(tab, "Stress and strain")
    expect(curves).to_contain_text("Age 10")
    expect(tab.locator(".badge")).to_have_text("finished")
    assert read_clock(tab) == 20
    wait_until(tab, lambda: len(download_table(tab, "Stress and strain")) == 2 * 201)

    table = download_table(tab, "Stress and strain")
    percent, stress = table[table.run == "age 10"].iloc[:, :2].to_numpy().T
    drops = percent[1:][np.diff(stress) < 0]
    row = np.diff(drops).argmax() + 1  # far from the drop before it
    x = evaluate_in_plot(
        tab, "Stress and strain", f"view.frame.x_scale.compute({drops[row] - 0.2})"
    )
    curves.locator(".bk-events").tap(position={"x": x, "y": 100})
    wait_until(tab, lambda: get_query(tab).get("drop") == str(row + 1))
    curves.get_by_role("application").press("ArrowLeft")
    expect(locate_card(tab, "Stress drop")).to_contain_text(f"at {drops[row - 1]:.1f}%")

    tab.locator(".screen canvas").tap()
    wait_until(tab, lambda: "particle" in get_query(tab))
    explanation = locate_card(tab, "Why this particle?")
    expect(explanation).to_contain_text(f"Particle {get_query(tab)['particle']} ")
