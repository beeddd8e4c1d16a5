"""The colourings, fictive temperature and active age of the page match the library."""

import numpy as np
import pytest
from browsing import FakeBrowser

import glassexplore as gx
from glassexplore.figures.glass.colorings import COLORINGS
from glassexplore.ui.pages.glass.page import GlassPage


@pytest.fixture(scope="module")
def page():
    browser = FakeBrowser(page := GlassPage(t_quench=0.3, active_force=0.7, persistence_time=2))
    while page.analysis.frame.time < 2:
        browser.play(1)
    yield page.wait()
    page.close()


def test_the_cards_end_at_the_library_estimates(page):
    frame = page.analysis.frame
    fictive = page.cards["Fictive temperature"].figure_result.table.iloc[-1]
    assert fictive.iloc[0] == pytest.approx(gx.fictive_temperature(frame, 0.3).fictive)
    active_age = (
        page.cards["Passive age"].figure_result.table["age, told the activity (τ)"].iloc[-1]
    )
    assert np.log10(active_age) == pytest.approx(gx.active_age(frame, 0.3, 0.7, 2).log_age)


@pytest.mark.parametrize("color", COLORINGS)
def test_each_coloring_spans_its_scale(page, color):
    page.color = color
    style = page.wait().analysis.style
    low, high = style.limits
    assert style.label == COLORINGS[color].label
    assert np.mean((low <= style.values.value) & (style.values.value <= high)) > 0.7
    assert np.std(style.values.value) > 0.1 * (high - low)
