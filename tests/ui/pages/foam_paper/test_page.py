import pytest
from app_driver import PHONE
from browsing import export_card_tables, locate_card, run_code, wait_for_cards, wait_until
from playwright.sync_api import expect

from glassexplore.plots.export import render_figure
from glassexplore.settings.foam import DEFAULT_PRESET
from glassexplore.ui.pages.foam_paper.page import FoamPaperPage

CHANGES = {
    "preset": "published",
    "lag": 900,
    "authors": False,
    "example": 2,
    "target": "events",
    "model": "ridge",
    "d": 1.0,
    "score": "f1",
    "rank": 2,
    "polydispersity": 0.15,
}


@pytest.mark.parametrize("view", FoamPaperPage.param.view.objects)
def test_every_control_changes_what_is_shown(view):
    page = FoamPaperPage(view=view, model="logistic")
    assert page.preset == DEFAULT_PRESET
    tables = export_card_tables(page)
    for name in page.controls(view):
        setattr(page, name, CHANGES[name])
        before, tables = tables, export_card_tables(page)
        assert tables != before, name
    plots = [card.result for card in page.cards.values() if "pdf" in card.formats]
    copied = run_code(page.code())
    copied = list(copied) if len(plots) > 1 else [copied]
    assert [render_figure(p, "csv") for p in copied] == [render_figure(p, "csv") for p in plots]
    page.close()


def test_one_tap_shows_the_papers_values_and_a_card_copies_its_code(visit):
    tab = visit(page="foam-paper", view="Events")
    tab.get_by_role("button", name="Regression").click()
    card = locate_card(tab, "Predicting D²min (Fig. 2)")
    expect(card).not_to_contain_text("Rings")
    tab.get_by_role("button", name="As published").click()
    expect(card).to_contain_text("Rings are the paper's values.")
    wait_for_cards(tab)
    locate_card(tab, "Pearson correlation").get_by_role("button", name="CODE").click()
    table = run_code(tab.get_by_role("textbox", name="Python code").input_value())
    assert table.loc["+ obstacle and wall", "Δt = 50"] == pytest.approx(0.81, abs=0.01)


def test_plots_fill_their_cards_without_overflow_on_a_phone(visit):
    tab = visit(PHONE, page="foam-paper", view="Regression")
    card = locate_card(tab, "Predicting D²min (Fig. 2)")
    expect(card.locator(".bk-Legend")).to_be_visible()
    parts = [card.locator(f".bk-{part}") for part in ("ToolbarPanel", "CartesianFrame", "Legend")]

    def is_laid_out():
        toolbar, data, legend = (part.bounding_box() for part in parts)
        is_stacked = (
            toolbar["y"] + toolbar["height"] <= data["y"] + 1 < legend["y"] - data["height"]
        )
        return is_stacked and data["width"] > 250 and data["height"] > 130

    wait_until(tab, is_laid_out)
    for part in (parts[-1], *tab.locator(".card table").all()):
        box = part.bounding_box()
        assert box["x"] + box["width"] <= 390
    assert tab.locator(".card thead th").nth(1).inner_text() == "Δt = 50"  # no CSS text-transform
