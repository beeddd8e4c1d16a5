"""The app on a phone, a tablet and a projector, in Chromium."""

import pytest
from app_driver import CANVAS_SELECTOR, PHONE, TABLET
from browsing import count_rendered_frames, wait_for_cards, wait_until
from playwright.sync_api import expect

from glassexplore.ui.explorer import PAGES

BOUNDING_BOXES_SCRIPT = """parts => parts.filter(part => part.checkVisibility())
    .map(part => [part.textContent, part.getBoundingClientRect().toJSON()])"""
BACKGROUND_COLOR_SCRIPT = "getComputedStyle(document.body).backgroundColor"


def get_bounding_boxes(locator):
    return locator.evaluate_all(BOUNDING_BOXES_SCRIPT)


def assert_fits_viewport(tab):
    """Assert that nothing overflows the window, and that each button is large enough to tap."""
    width = tab.viewport_size["width"]
    assert tab.evaluate("[innerWidth, document.documentElement.scrollWidth]") == [width, width]
    buttons = get_bounding_boxes(
        tab.locator(".tabs button, .toolbar > button, .downloads button, .collapse-toggle")
    )
    for text, box in [
        *buttons,
        *get_bounding_boxes(tab.locator(".card, .card .body, select, input[id=text]")),
    ]:
        assert 0 <= box["left"] < box["right"] <= width, text
    assert all(min(box["width"], box["height"]) >= 40 for _, box in buttons), buttons


def test_every_page_works_by_touch_and_the_foam_plays_on_afterwards(visit):
    tab = visit(PHONE, playing=False)
    toggle = tab.get_by_role("button", name="Controls", exact=True)
    for name in [*list(PAGES)[1:], "foam"]:
        tab.get_by_role("banner").get_by_role("button", name=PAGES[name].title, exact=True).tap()
        wait_until(tab, lambda name=name: f"page={name}&" in tab.url)
        if name == "lessons":  # it has no controls
            expect(tab.get_by_role("button", name="Start lesson 1")).to_be_in_viewport()
            assert_fits_viewport(tab)
            continue
        expect(toggle).to_have_attribute("aria-expanded", "false")
        wait_for_cards(tab)
        toggle.tap()
        for device in (TABLET, PHONE):
            tab.set_viewport_size(device["viewport"])
            tab.wait_for_timeout(200)
            assert_fits_viewport(tab)
            (_, content), (_, controls) = (
                get_bounding_boxes(tab.locator(s))[0] for s in (".content", ".control-panel")
            )
            assert controls["bottom"] == pytest.approx(device["viewport"]["height"], abs=1)
            assert (
                content["bottom"] <= controls["top"] + 1 and content["height"] > controls["height"]
            )
    slider = tab.get_by_role("slider", name="Packing fraction")
    tab.locator(".MuiSlider-root").filter(has=slider).tap(position={"x": 20, "y": 10})
    wait_until(tab, lambda: "phi=0.8" in tab.url)
    tab.get_by_role("button", name="Play").tap()
    wait_until(tab, lambda: count_rendered_frames(tab) > 5)
    canvas = tab.locator(CANVAS_SELECTOR).bounding_box()
    assert canvas["width"] * canvas["height"] > 390 * 844 / 4


@pytest.mark.parametrize("query", [{"page": "foam", "playing": False}, {"page": "age-paper"}])
def test_the_cards_fill_a_large_window(visit, query):
    tab = visit(**query)
    for width, height in [(1440, 1000), (1920, 1080), (2560, 1440)]:
        tab.set_viewport_size({"width": width, "height": height})

        def measure_covered_area(height=height):
            drawn = get_bounding_boxes(tab.locator(".card .body"))
            return sum(b["width"] * max(0, min(b["bottom"], height) - b["top"]) for _, b in drawn)

        wait_until(
            tab,
            lambda area=width * height: measure_covered_area() > 0.4 * area,
            f"Too empty at {width} px.",
        )


def test_theme_follows_the_system_unless_set_by_url_or_toggle(visit):
    tab = visit({"color_scheme": "dark"}, page="lessons")

    def wait_for_theme(dark):
        wait_until(
            tab, lambda: (tab.evaluate(BACKGROUND_COLOR_SCRIPT) != "rgb(255, 255, 255)") == dark
        )

    wait_for_theme(dark=True)
    tab.emulate_media(color_scheme="light")
    wait_for_theme(dark=False)
    assert "theme" not in tab.url
    tab.get_by_role("button", name="Toggle theme").click()
    wait_until(tab, lambda: "theme=dark" in tab.url)
    tab.reload()
    wait_for_cards(tab)
    wait_for_theme(dark=True)
    tab = visit(page="lessons", theme="default")
    wait_for_theme(dark=False)
