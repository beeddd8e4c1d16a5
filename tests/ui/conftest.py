"""A real server and a real browser, both on loopback."""

import os
from urllib.parse import urlencode

import pytest
from app_driver import LAPTOP, find_chromium, run_app
from browsing import TIMEOUT_SECONDS, wait_for_cards
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=1000 * TIMEOUT_SECONDS)


@pytest.fixture(scope="session")
def app_url():
    with run_app() as (url, _):
        yield url


# Per module, as Playwright holds an event loop that other tests should not find running.
@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


@pytest.fixture
def visit(browser, app_url):
    """`visit(page="glass", seed=1)` opens the app in a tab and waits for its cards.

    Tabs are laptop-sized until the options of another device are passed: `visit(PHONE)`.
    The test fails on any script error, and on any request that would leave the server.
    """
    contexts, errors = [], []

    def block_request(route):
        errors.append(f"outside request: {route.request.url}")
        route.abort()

    def open_tab(device=None, /, **query):
        if device or not contexts:  # tabs of one context share the scripts that it has loaded
            context = browser.new_context(**({"viewport": LAPTOP} | (device or {})))
            context.set_default_timeout(1000 * TIMEOUT_SECONDS)
            context.route(lambda url: not url.startswith(app_url), block_request)
            context.on("weberror", lambda event: errors.append(str(event.error)))
            contexts.append(context)
        tab = contexts[-1].new_page()
        tab.goto(f"{app_url}?{urlencode(query)}")
        wait_for_cards(tab)
        return tab

    yield open_tab
    for context in contexts:
        context.close()
    assert not errors
