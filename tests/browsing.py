"""Helpers that drive the app's pages, with or without a browser."""

import ast
import os
import time

from app_driver import CANVAS_SELECTOR
from playwright.sync_api import expect

TIMEOUT_SECONDS = int(os.environ.get("BROWSER_TIMEOUT_SECONDS", 90))  # the first start compiles


def locate_card(tab, title):
    return tab.get_by_role("region", name=title, exact=True)


def wait_for_cards(tab):
    """Wait until there are cards and none is waiting for its first result."""
    expect(tab.locator(".card").first).to_be_attached()
    expect(tab.locator(".card[data-state=waiting]")).to_have_count(0)


def select_option(tab, label, option):
    tab.get_by_role("combobox", name=label).select_option(label=option)


def download_file(tab, title, suffix):
    """Click the `suffix` download button of the card `title`, and return the file's bytes."""
    with tab.expect_download() as download:
        locate_card(tab, title).get_by_role("button", name=suffix.upper()).click()
    return download.value.path().read_bytes()


def count_rendered_frames(tab):
    return int(tab.locator(CANVAS_SELECTOR).get_attribute("data-frame-count"))


def wait_until(tab, condition, message="Timed out waiting for the condition."):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, message
        tab.wait_for_timeout(150)


def hash_results(tab):
    """Return a hash of every canvas, table and score in the cards, once they are stable."""
    digests = [None]

    def is_stable():
        wait_for_cards(tab)
        expect(tab.locator(".card[data-state=refining]")).to_have_count(0)
        tab.wait_for_timeout(300)
        parts = tab.locator(".card canvas, .card table, .card pre, .card .note")
        script = "parts => parts.map(part => part.toDataURL?.() ?? part.textContent).join()"
        digests.append(hash(parts.evaluate_all(script)))
        return digests[-1] == digests[-2]

    wait_until(tab, is_stable)
    return digests[-1]


def find_widgets(tab):
    """Return (role, locator) by label for each slider, select, switch and text field."""
    widgets = {}
    for role in ("slider", "combobox", "switch", "textbox"):
        for widget in tab.get_by_role(role).all():
            label = widget.aria_snapshot().split('"')[1]
            widgets[label] = role, tab.get_by_role(role, name=label, exact=True)
    return widgets


def change_widget(role, widget):
    """Change the value of `widget`, using only the keyboard."""
    if role == "switch":
        widget.press("Space")
    elif role == "textbox":
        widget.fill(str(int(widget.input_value()) + 2))
        widget.press("Enter")
    elif role == "slider":
        at_minimum = widget.get_attribute("aria-valuenow") == widget.get_attribute("aria-valuemin")
        for _ in range(2):
            widget.press("ArrowRight" if at_minimum else "ArrowLeft")
    else:
        widget.press("ArrowUp" if widget.evaluate("list => list.selectedIndex") else "ArrowDown")


class FakeBrowser:
    """Replaces `web/screen.js`: it queues the clips of `page`, and acknowledges them in `play`."""

    def __init__(self, page, screen=None):
        self.page, self.queue, self.played = page, [], []
        self.screen = screen or page.screen
        self.screen._send_msg = self.receive_clip
        page.wait()

    def receive_clip(self, clip):
        if "scene" in clip or not clip:
            self.queue.clear()
        if clip:
            self.queue.append(clip)

    def play(self, clips):
        for _ in range(clips):
            self.played.append(self.queue.pop(0))
            self.screen._handle_msg({"played": self.played[-1]["serial"]})
            self.page.wait()
            assert len(self.queue) <= 2

    @property
    def times(self):
        return [float(time) for clip in self.played for time in clip["times"].split()]


def export_card_tables(page):
    """Wait until all cards are ready, and return the CSV of each that has one."""
    cards = page.wait(600).cards
    assert {title: card.status for title, card in cards.items() if card.state != "ready"} == {}
    return [card.figure_result.render_file("csv") for card in cards.values() if card.formats]


def run_code(code, name=None):
    """Execute `code`, and return the value of the variable `name`, or else of its last line."""
    *body, last = ast.parse(code).body
    namespace = {}
    exec(compile(ast.Module(body, []), "copied", "exec"), namespace)
    return eval(name or ast.unparse(last), namespace)
