import re

import pytest
from browsing import download_file, export_card_tables, select_option, wait_for_cards
from playwright.sync_api import expect

from glassexplore.ui.pages.age_paper.page import AgePaperPage
from glassexplore.ui.query_string import defer_choice_validation, from_query, to_query

CHANGES = {
    "n": 1000,
    "condition": "0.25 active",
    "main_condition": "0.1",
    "temperature": "0.375",
    "pair": "AB",
    "layers": 12,
    "first_peak": False,
    "show_random": True,
    "family": "S",
    "model": "structure",
    "feature": "t_quench",
    "told": False,
    "split": "random",
}


@pytest.mark.parametrize("view", AgePaperPage.param.view.objects)
def test_every_control_changes_what_is_shown(view):
    page = AgePaperPage(view=view)
    tables = export_card_tables(page)
    for name in page.controls(view):
        setattr(page, name, CHANGES[name])
        before, tables = tables, export_card_tables(page)
        assert tables != before, name
    page.close()


def open_from_query(**query):
    values, problems = from_query(AgePaperPage, {"view": "Explanation", "n": "1000"} | query)
    page = AgePaperPage(**values)
    defer_choice_validation(page, values, problems.append)
    return page.wait(), problems


@pytest.mark.parametrize("model", AgePaperPage.param.model.objects)
def test_explanation_reopens_its_own_link(model):
    page, _ = open_from_query(model=model)
    page.feature = list(page.param.feature.objects)[-1]
    reopened, problems = open_from_query(**to_query(page))
    assert not problems and (reopened.feature, export_card_tables(reopened)) == (
        page.feature,
        export_card_tables(page),
    )


def test_unknown_feature_falls_back_without_affecting_other_sessions():
    shared = list(AgePaperPage.param.feature.objects)
    page, (problem,) = open_from_query(model="energy", feature="nonsense")
    assert "nonsense" in problem and page.feature == "thermal energy" and export_card_tables(page)
    page.feature = "more nonsense"
    assert export_card_tables(page) and list(page.param.feature.objects) == [
        "thermal energy",
        "t_quench",
    ]
    assert list(AgePaperPage.param.feature.objects) == shared


def test_another_model_offers_its_own_features_and_its_link_reopens(visit):
    tab = visit(page="age-paper", view="Explanation", n=1000)
    select_option(tab, "Model", "energy")
    features = tab.get_by_role("combobox", name="Feature")
    expect(features.locator("option")).to_have_text(["thermal energy", "Tq"])
    select_option(tab, "Feature", "Tq")
    expect(tab).to_have_url(re.compile("feature=t_quench"))
    tab.reload()
    wait_for_cards(tab)
    assert download_file(tab, "SHAP dependence", "csv").startswith(b"sample,t_quench,SHAP value")
    expect(tab.get_by_role("alert").filter(has_text="link")).to_have_count(0)
