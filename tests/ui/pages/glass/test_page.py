"""The age estimates and model explanations of the Glass page."""

import pandas as pd
import pytest
from browsing import FakeBrowser, run_code

from glassexplore.studies.age.runs import AgeingPlan
from glassexplore.ui.pages.glass.page import GlassPage


@pytest.fixture(scope="module")
def aged_run():
    browser = FakeBrowser(page := GlassPage())
    while page.analysis.frame.time < 1000:
        browser.play(1)
    return page, browser


def test_the_estimate_follows_the_age_through_all_five_classes(aged_run):
    page, browser = aged_run
    assert len({clip["caption"].split(" · ")[0] for clip in browser.played + browser.queue}) == 5
    history = page.history
    assert history.energy.iloc[-1] < history.energy.iloc[0]
    assert history.log_age.corr(history.index.to_series().rank()) > 0.8


def test_copied_python_gives_the_estimates_that_are_shown(aged_run):
    page, _ = aged_run
    copied = run_code(page.cards["Passive age"].spec.generate_code(), "history")
    pd.testing.assert_frame_equal(copied, page.history)


def test_a_change_of_model_reanalyzes_the_whole_run(aged_run):
    page, _ = aged_run
    before = page.history
    page.model = "pairs"
    assert page.cards["Passive age"].state == "waiting"
    after = page.wait().history
    assert after.index.equals(before.index) and not after.log_age.equals(before.log_age)


@pytest.mark.parametrize("model", GlassPage.param.model.objects)
def test_every_model_explains_itself(model):
    page = GlassPage(view="Model", model=model).wait()
    assert {card.state for card in page.cards.values()} == {"ready"}
    assert len(run_code(page.code()))


def test_no_seed_or_puzzle_gives_a_run_that_a_shipped_model_was_trained_on():
    max_seed = max(GlassPage.param[name].bounds[1] for name in ("seed", "puzzle"))
    plans = (AgeingPlan(1000, 0.25, 0.0, run, 1, 4, "fast", 0) for run in range(50))
    assert min(plan.settings.seed for plan in plans) > max_seed
