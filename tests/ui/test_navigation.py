"""History, lessons, typed values and a lost connection, in Chromium."""

import re
import sys

from app_driver import run_server_process
from browsing import select_option, wait_for_cards, wait_until
from playwright.sync_api import expect

from glassexplore.support.storage import get_resource_path
from glassexplore.ui.server import find_free_port


def press_button(tab, name):
    tab.get_by_role("button", name=name, exact=True).press("Enter")


def expect_current_tab(tab, view):
    button = tab.get_by_role("button", name=view, exact=True)
    expect(button).to_have_attribute("aria-current", "true")


def test_back_and_forward_move_between_views_and_a_lesson_survives(visit):
    tab = visit(page="lessons")
    lesson = tab.get_by_role("complementary", name="Lesson")
    press_button(tab, "Start lesson 6")
    tab.get_by_role("switch", name="random split").click()
    expect(tab).to_have_url(re.compile("lesson=6.*show_random=true"))
    in_lesson = tab.url
    press_button(tab, "Temperatures")
    expect(tab).to_have_url(re.compile("view=Temperatures"))
    press_button(tab, "Your data")
    expect(tab).to_have_url(re.compile("page=own-data"))
    expect(lesson).to_be_hidden()
    tab.go_back()
    tab.go_back()
    expect_current_tab(tab, "Classes")
    expect(tab).to_have_url(in_lesson)
    tab.go_back()
    expect_current_tab(tab, "Lessons")
    tab.go_forward()
    lesson.get_by_text("Show the answer").press("Enter")
    expect(lesson.get_by_text("The score rises")).to_be_visible()
    expect(tab.get_by_role("switch", name="random split")).to_be_checked()
    press_button(tab, "End lesson")
    wait_until(tab, lambda: "lesson" not in tab.url)
    tab.go_forward()
    expect_current_tab(tab, "Temperatures")


def test_a_field_accepts_successive_values_and_reports_an_invalid_one(visit):
    tab = visit(lesson=2, playing=False)
    tab.get_by_text("Show the answer").click()
    expect(tab.locator(".lesson sub").first).to_have_text("ext")
    seed = tab.get_by_role("textbox", name="Seed")
    for typed, expected in [("1", 1), ("2", 2), ("-5", 2), ("-5", 2)]:
        seed.press("Control+a")
        seed.press_sequentially(typed + "\n")
        expect(seed).to_have_value(str(expected))
        expect(tab).to_have_url(re.compile(f"seed={expected}&"))
    expect(tab.get_by_role("alert")).to_contain_text("at least 0")
    tab.get_by_role("button", name="Decrease Seed").click()
    expect(seed).to_have_value("1")
    expect(tab.get_by_role("alert")).to_have_count(0)


def test_a_network_outage_is_reported_until_it_ends(browser, app_url):
    network_down, buffered_messages = False, []

    def relay_messages(socket):
        server = socket.connect_to_server()
        socket.on_message(
            lambda m: buffered_messages.append((server, m)) if network_down else server.send(m)
        )

    with browser.new_page() as tab:
        tab.clock.install()
        tab.route_web_socket("**/ws*", relay_messages)
        tab.goto(f"{app_url}?page=lessons")
        wait_for_cards(tab)
        network_down = True
        for _ in range(5):
            tab.clock.fast_forward(4000)
        expect(tab.get_by_role("alert")).to_contain_text("connection to the server is lost")
        for server, message in buffered_messages:
            server.send(message)
        expect(tab.get_by_role("alert")).to_have_count(0)


def test_under_panel_serve_the_view_comes_back_after_a_restart(browser):
    host = f"127.0.0.1:{(port := find_free_port())}"
    command = [sys.executable, "-m", "panel", "serve", str(get_resource_path("app", "explorer.py"))]
    command += ["--address", "127.0.0.1", "--port", str(port), "--allow-websocket-origin", host]
    with browser.new_page() as tab:
        with run_server_process(command, "running at"):
            tab.goto(f"http://{host}/explorer?lesson=6", timeout=0)
            select_option(tab, "Hidden layers", "12")
            expect(tab).to_have_url(re.compile("layers=12"))
            link = tab.url
        expect(tab.get_by_role("alert")).to_contain_text("connection to the server is lost")
        with run_server_process(command, "running at"):
            expect(tab.get_by_role("alert")).to_have_count(0)
            wait_for_cards(tab)
            expect(tab.get_by_role("combobox", name="Hidden layers")).to_have_value("12")
            expect(tab.get_by_text("Lesson 6.")).to_be_visible()
            assert tab.url == link
