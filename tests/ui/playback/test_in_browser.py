"""The particle animation and the live plots, in Chromium."""

import numpy as np
import pytest
from app_driver import PHONE, TABLET
from browsing import (
    change_widget,
    count_rendered_frames,
    locate_card,
    select_option,
    wait_for_cards,
    wait_until,
)
from live_browsing import (
    download_table,
    drag_in_plot,
    evaluate_in_plot,
    get_axis_ranges,
    get_plot_column,
    get_query,
    read_clock,
)
from playwright.sync_api import expect

SET_HIDDEN_SCRIPT = """hidden => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true})
    document.dispatchEvent(new Event("visibilitychange"))
}"""
PAINTED_AREA_SCRIPT = """canvas => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
    return data.filter((alpha, k) => k % 4 === 3 && alpha === 255).length / devicePixelRatio ** 2
}"""


def test_play_pause_speed_and_reset(visit):
    tab = visit(view="Flow", speed=0.5)

    def measure_time_per_frame():
        start, first = read_clock(tab), count_rendered_frames(tab)
        wait_until(tab, lambda: count_rendered_frames(tab) > first + 50)
        return (read_clock(tab) - start) / (count_rendered_frames(tab) - first)

    slow = measure_time_per_frame()
    select_option(tab, "Speed", "8 ×")
    assert measure_time_per_frame() > 1.5 * slow
    tab.get_by_role("button", name="Pause").press("Enter")
    paused = count_rendered_frames(tab)
    tab.wait_for_timeout(700)
    assert count_rendered_frames(tab) == paused
    tab.locator(".transport").get_by_role("button", name="Reset").press("Enter")
    wait_until(tab, lambda: read_clock(tab) == 10_000)
    tab.get_by_role("button", name="Play").press("Enter")
    wait_until(tab, lambda: read_clock(tab) > 10_000)


def test_jobs_of_a_hidden_tab_are_suspended(visit):
    tab = visit(view="Flow", playing=False, phi=1.13)
    tab.evaluate(SET_HIDDEN_SCRIPT, True)
    tab.wait_for_timeout(500)
    change_widget("slider", tab.get_by_role("slider", name="Polydispersity"))
    tab.wait_for_timeout(3000)
    expect(locate_card(tab, "Flowing foam")).to_have_attribute("data-state", "waiting", timeout=1)
    tab.evaluate(SET_HIDDEN_SCRIPT, False)
    wait_for_cards(tab)


def test_maps_hover_and_zoom_together_and_keep_their_zoom(visit):
    tab = visit(playing=False)
    truth = download_table(tab, "Truth")["log₁₀ D²min"]
    np.testing.assert_allclose(get_plot_column(tab, "Truth", "color"), truth, rtol=1e-6)
    full_ranges = get_axis_ranges(tab, "Truth")

    x, y = (get_plot_column(tab, "Truth", name)[7] for name in "xy")
    to_pixels_script = f"{{x: view.frame.x_scale.compute({x}), y: view.frame.y_scale.compute({y})}}"
    corner = evaluate_in_plot(tab, "Truth", "view.canvas_view.el.getBoundingClientRect().toJSON()")
    pixel = evaluate_in_plot(tab, "Truth", to_pixels_script)
    tab.mouse.move(corner["x"] + pixel["x"], corner["y"] + pixel["y"])
    tooltip_values = tab.locator(".bk-tooltip-row-value")
    expect(tooltip_values.last).to_have_text("7")
    assert float(tooltip_values.first.inner_text()) == pytest.approx(truth[7], abs=0.01)

    locate_card(tab, "Prediction").get_by_title("Box Zoom").click()
    drag_in_plot(tab, "Prediction", (0.3, 0.3), (0.5, 0.6))
    wait_until(tab, lambda: get_axis_ranges(tab, "Truth") != full_ranges)
    zoomed = get_axis_ranges(tab, "Prediction")
    assert get_axis_ranges(tab, "Truth") == zoomed and zoomed[1] - zoomed[0] < 0.6 * (
        full_ranges[1] - full_ranges[0]
    )

    # The zoom must survive new data, a new template and a new segment.
    for change in (
        lambda: select_option(tab, "Look ahead", "300"),
        tab.get_by_role("switch", name="Residual").click,
        tab.get_by_role("button", name="Play").click,
    ):
        before = get_plot_column(tab, "Truth", "color")
        change()
        wait_until(
            tab, lambda before=before: get_plot_column(tab, "Truth", "color") not in (before, [])
        )
        assert get_axis_ranges(tab, "Truth") == get_axis_ranges(tab, "Prediction") == zoomed
    locate_card(tab, "Truth").get_by_title("Reset").click()
    wait_until(tab, lambda: get_axis_ranges(tab, "Prediction") == pytest.approx(full_ranges, abs=2))

    label_color_script = "view.model.below[0].axis_label_text_color"
    light_color = evaluate_in_plot(tab, "Truth", label_color_script)
    tab.emulate_media(color_scheme="dark")
    wait_until(tab, lambda: evaluate_in_plot(tab, "Truth", label_color_script) != light_color)


@pytest.mark.parametrize(
    "device, min_area",
    [(PHONE, 50_000), (TABLET, 80_000), ({"viewport": {"width": 1920, "height": 1080}}, 250_000)],
    ids=["phone", "tablet", "projector"],
)
def test_the_foam_fills_its_screen_and_a_tap_explains_a_disc(visit, device, min_area):
    tab = visit(device | {"has_touch": True}, playing=False, model="ridge")
    canvas = tab.locator(".screen canvas")
    wait_until(tab, lambda: canvas.evaluate(PAINTED_AREA_SCRIPT) > min_area)
    box = canvas.bounding_box()
    canvas.tap(position={"x": 0.4 * box["width"], "y": 0.12 * box["height"]})
    wait_until(tab, lambda: get_query(tab)["view"] == "Explain" and "disc" in get_query(tab))
