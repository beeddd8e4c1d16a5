"""End-to-end tests of the Foam page in Chromium."""

import re

from browsing import (
    download_file,
    hash_results,
    locate_card,
    select_option,
    wait_for_cards,
    wait_until,
)
from live_browsing import capture_canvas, download_table, drag_in_plot, get_plot_column, get_query
from playwright.sync_api import expect

COUNT_WHITE_PIXELS_JS = """canvas => new Uint32Array(
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer
).filter((pixel) => pixel === 0xffffffff).length"""
GET_AXIS_LIMITS_JS = """events => {
    const view = [...Bokeh.index.all_views()].find((view) => view.canvas_view?.events_el === events)
    return [view.model.x_range, view.model.y_range].flatMap((axis) => [axis.start, axis.end])
}"""


def open_tab(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()
    wait_until(tab, lambda: get_query(tab)["view"] == name)
    wait_for_cards(tab)


def test_reload_restores_the_view_and_sessions_are_isolated(visit):
    tab, other = visit(playing=False, seed=4, phi="dense"), visit(playing=False)
    expect(tab.get_by_role("alert")).to_contain_text("phi")
    tab.get_by_role("button", name="Dismiss").click()
    other_hash = hash_results(other)
    tab.get_by_role("switch", name="Residual").click()
    wait_until(tab, lambda: get_query(tab)["residual"] == "true")
    assert (get_query(tab)["seed"], get_query(tab)["phi"]) == ("4", "1.2")
    wait_for_cards(tab)
    url, csv_data = tab.url, download_file(tab, "Prediction", "csv")
    tab.reload()
    wait_for_cards(tab)
    assert (tab.url, download_file(tab, "Prediction", "csv")) == (url, csv_data)
    assert hash_results(other) == other_hash

    for suffix, signature in {"svg": b"<?xml", "pdf": b"%PDF", "png": b"\x89PNG"}.items():
        assert download_file(tab, "Truth", suffix).startswith(signature)
    assert len(download_table(tab, "Flowing foam")) == 900
    tab.get_by_role("button", name="Copy as Python").click()
    expect(tab.get_by_role("textbox", name="Python code")).to_have_value(re.compile("seed=4"))


def test_unknown_feature_in_a_url_does_not_affect_other_sessions(visit):
    settings = {"view": "Features", "model": "position", "playing": False}
    tab = visit(feature="no such thing", **settings)
    options = tab.get_by_role("combobox", name="Feature").locator("option")
    expect(options.filter(has_text="no such thing")).to_have_count(0)
    select_option(tab, "Feature", last := options.last.inner_text())
    expect(tab.locator(".caption")).to_contain_text(last)
    other = visit(feature=get_query(tab)["feature"], **settings)
    expect(other.locator(".caption")).to_contain_text(last)
    expect(other.get_by_role("alert")).to_have_count(0)


def test_explained_disc_is_marked_and_redraw_clears_the_lasso(visit):
    tab = visit(playing=False, model="ridge")
    screen = tab.locator(".screen canvas")
    assert screen.evaluate(COUNT_WHITE_PIXELS_JS) == 0
    highest = download_table(tab, "Prediction")["log₁₀ D²min"].idxmax()
    open_tab(tab, "Explain")
    expect(locate_card(tab, "Why this disc?")).to_contain_text(f"Disc {highest}:")
    expect(tab.get_by_role("textbox", name="Disc")).to_have_value("")
    wait_until(tab, lambda: screen.evaluate(COUNT_WHITE_PIXELS_JS) > 10)
    marked_image = capture_canvas(tab)
    screen.click(position={"x": 300, "y": 80})
    wait_until(tab, lambda: "disc" in get_query(tab) and capture_canvas(tab) != marked_image)
    expect(locate_card(tab, "Why this disc?")).to_contain_text(f"Disc {get_query(tab)['disc']}:")

    hash_results(tab)
    unselected_image = capture_canvas(tab)
    drag_in_plot(tab, "Truth against prediction", (0.4, 0.2), (0.9, 0.2), (0.9, 0.7), (0.4, 0.7))
    wait_until(tab, lambda: capture_canvas(tab) != unselected_image)
    for target, label in (("events", "Neighbour changes"), ("d2min", "Rearrangement, D²min")):
        select_option(tab, "Predict", label)
        wait_until(tab, lambda target=target: get_query(tab)["target"] == target)
    wait_until(tab, lambda: capture_canvas(tab) == unselected_image)


def test_zoom_persists_for_new_data_and_resets_for_new_axes(visit):
    def get_axis_limits():
        events = locate_card(tab, title).locator(".bk-events")
        expect(events).to_have_count(1)
        return events.evaluate(GET_AXIS_LIMITS_JS)

    def select_and_redraw(label, option):
        old_element = locate_card(tab, title).locator(".bk-events").element_handle()
        select_option(tab, label, option)
        wait_until(tab, lambda: not old_element.evaluate("el => el.isConnected"))
        hash_results(tab)

    tab, title = visit(view="Features", model="position", playing=False), "Partial dependence"
    hash_results(tab)
    initial_limits = get_axis_limits()
    locate_card(tab, title).get_by_title("Box Zoom").click()
    drag_in_plot(tab, title, (0.3, 0.3), (0.5, 0.6))
    wait_until(tab, lambda: get_axis_limits() != initial_limits)
    zoomed_limits = get_axis_limits()
    tab.wait_for_timeout(300)
    select_and_redraw("Look ahead", "900")
    assert get_axis_limits() == zoomed_limits
    select_and_redraw("Predict", "Neighbour changes")
    assert get_axis_limits()[2:] != zoomed_limits[2:]


def test_train_view_ignores_residual_and_reports_progress(visit):
    tab = visit(view="Train", residual=True, model="ridge", frames=150, playing=False)
    for title in ("Training curve", "Prediction"):
        expect(locate_card(tab, title)).to_contain_text(
            re.compile(r"Still training: \d+ of 150 frames")
        )
    expect(tab.locator(".caption")).to_contain_text("still training")
    wait_until(tab, lambda: get_plot_column(tab, "Prediction", "color"))
    assert (
        sorted(get_plot_column(tab, "Prediction", "color"))[450] < -2
    )  # a residual's median is near 0


def test_the_badge_and_the_cards_agree_on_an_arrested_foam(visit):
    tab = visit(preset="published", f_ext=0.0001, model="ridge", frames=10, playing=False)

    def assert_arrested():
        expect(tab.locator(".badge")).to_have_text("arrested")
        expect(locate_card(tab, "Prediction")).to_contain_text(
            "arrested, so there is nothing to predict"
        )
        expect(tab.locator(".caption")).to_contain_text("No prediction")

    assert_arrested()
    tab.locator(".transport").get_by_role("button", name="Reset").click()
    wait_for_cards(tab)
    assert_arrested()
    tab.get_by_role("textbox", name="Seed").fill("2")
    tab.get_by_role("textbox", name="Seed").press("Enter")
    wait_until(tab, lambda: get_query(tab)["seed"] == "2")
    wait_for_cards(tab)
    assert_arrested()
    open_tab(tab, "Perturb")
    expect(locate_card(tab, "Mean of 10 replicas")).to_contain_text("no score")
    open_tab(tab, "Predict")
    select_option(tab, "Preset", "published")
    expect(tab.locator(".badge")).to_have_text("flowing")
    expect(locate_card(tab, "Prediction")).to_contain_text(re.compile(r"Pearson 0\.\d"))


def test_status_near_the_yield_force_and_without_an_obstacle(visit):
    tab = visit(f_ext=0.0007, model="ridge", frames=10, playing=False)
    hash_results(tab)
    expect(tab.locator(".badge")).to_have_text("flowing")
    expect(locate_card(tab, "Prediction")).not_to_contain_text("arrested")
    open_tab(tab, "Flow")
    expect(locate_card(tab, "Flow").locator(".note sub")).to_have_text("ext")
    tab.get_by_role("slider", name="Obstacle").press("Home")
    wait_until(tab, lambda: float(get_query(tab)["obstacle_diameter"]) == 0)
    open_tab(tab, "Predict")
    expect(locate_card(tab, "Prediction")).to_contain_text(
        "Nothing rearranged, so there is no score"
    )
