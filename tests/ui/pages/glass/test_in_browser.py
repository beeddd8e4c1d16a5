"""The Glass page in Chromium."""

import re

import pytest
from app_driver import LAPTOP
from browsing import change_widget, locate_card, wait_for_cards, wait_until
from live_browsing import download_table, evaluate_in_plot, get_plot_column, get_query, read_clock
from playwright.sync_api import expect

from glassexplore.studies.age.samples import simulate_quiz_glass


def test_a_quench_ends_at_10000_and_offers_to_play_again(visit):
    tab = visit(page="glass", model="energy", t_quench=0.1, speed=8.0)
    expect(tab.locator(".clock sub")).to_have_text("w")
    expect(tab.locator(".badge")).to_have_text("finished", timeout=400_000)  # two million steps
    assert read_clock(tab) == 10_000
    expect(locate_card(tab, "Passive age")).to_contain_text("= 10,000: passive age")
    wait_until(tab, lambda: get_plot_column(tab, "Energy", "age")[-1] == 10_000)
    expect(tab.get_by_role("button", name="Pause")).to_have_count(0)
    tab.get_by_role("button", name="Replay").click()
    wait_until(tab, lambda: 0 < read_clock(tab) < 10_000)
    expect(tab.get_by_role("button", name="Pause")).to_be_visible()

    layer_count_script = "view.model.renderers.length"
    assert evaluate_in_plot(tab, "Passive age", layer_count_script) == 4
    change_widget("slider", tab.get_by_role("slider", name="Active force"))
    expect(locate_card(tab, "Passive age")).to_contain_text("This glass is active")
    expect(tab.locator(".caption")).to_contain_text("Looks like a passive quench")
    expect(locate_card(tab, "Passive age")).to_contain_text("Told the activity")
    wait_until(tab, lambda: evaluate_in_plot(tab, "Passive age", layer_count_script) == 6)
    expect(locate_card(tab, "Fictive temperature")).to_contain_text("out of equilibrium")
    tab.get_by_text("Tell the model Tq").click()
    wait_until(
        tab, lambda: evaluate_in_plot(tab, "Passive age", layer_count_script) == 3
    )  # no diagonal


def test_a_glass_is_melted_as_it_runs_and_its_link_replays_that(visit):
    tab = visit(page="glass", view="Dynamics", speed=0.5)
    wait_until(tab, lambda: read_clock(tab) > 1.5)
    tab.get_by_role("button", name="Pause").click()
    tab.get_by_role("switch", name="Sliders change this glass").click()
    slider = tab.get_by_role("slider", name="Temperature")
    expect(slider).to_have_attribute("aria-valuemax", "1")
    pause_time = read_clock(tab)
    slider.press("End")
    history = tab.get_by_role("textbox", name="History")
    expect(history).to_have_value(re.compile("T=1 at "))
    assert float(history.input_value().split()[-1]) == pytest.approx(pause_time, abs=0.11)
    wait_until(tab, lambda: get_query(tab).get("protocol") == history.input_value())
    query = get_query(tab) | {"playing": "true", "speed": "2.0"}

    def download_curves(browser_tab):
        expect(locate_card(browser_tab, "Relaxation time")).to_contain_text("τα ≈")
        browser_tab.get_by_role("button", name="Pause").click()
        return download_table(browser_tab, "Relaxation")

    tab.get_by_role("button", name="Play").click()
    curves, other_tab = download_curves(tab), visit({"viewport": LAPTOP}, **query)
    merged = curves.merge(download_curves(other_tab), on=list(curves.columns[:2])).to_numpy()
    assert (merged[:, 2] == merged[:, 3]).all() and merged[:, 2].min() < 0.37
    expect(other_tab.get_by_role("slider", name="Temperature")).to_have_attribute(
        "aria-valuenow", "1"
    )

    history.fill("")
    history.press("Enter")
    wait_until(tab, lambda: read_clock(tab) == 0 and "protocol" not in get_query(tab))
    expect(slider).to_have_attribute("aria-valuenow", "0.25")


def test_the_quiz_hides_the_age_and_keeps_answers_across_a_reload(visit):
    tab = visit(page="glass", view="Guess", puzzle=2, guess="1–10")
    verdict, age = locate_card(tab, "Verdict"), f"{simulate_quiz_glass(2, 0.25)[1].time:,g}"
    expect(verdict).to_contain_text("Choose an age")
    tab.get_by_role("button", name="Copy as Python").click()
    code = tab.get_by_role("textbox", name="Python code")
    expect(code).to_have_value(re.compile(r"simulate_quiz_glass\(2, 0.25\)"))
    assert age not in code.input_value() and "advance" not in code.input_value()
    tab.keyboard.press("Escape")

    expect(tab.get_by_role("group", name="Your guess of its age")).to_have_css("display", "flex")
    tab.get_by_role("button", name="1–10").focus()
    for key in ("ArrowDown", "Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    expect(verdict).to_contain_text(f"The glass is {age} old. You said 10²–10³")
    scores = re.search(
        r"Right so far, of 1: .*", verdict.get_by_text("Right so far").text_content()
    ).group()
    assert "guess" not in get_query(tab)
    expect(locate_card(visit(**get_query(tab)), "Verdict")).to_contain_text("Choose an age")

    tab.get_by_role("button", name="1–10").click(force=True)  # ignored: the puzzle is answered
    tab.reload()
    wait_for_cards(tab)
    expect(verdict).to_contain_text("You said 10²–10³")
    expect(verdict).to_contain_text(scores)
    tab.get_by_role("slider", name="Temperature").press("ArrowLeft")
    wait_until(tab, lambda: get_query(tab)["puzzle"] == "3")
    expect(verdict).to_contain_text("Choose an age")
    expect(verdict).to_contain_text(scores)
    tab.get_by_role("button", name="1–10").click()
    expect(verdict).to_contain_text("Right so far, of 2")
