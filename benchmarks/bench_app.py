"""Latency and frame rate for one user, in headless Chromium on the server's cores."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app_driver import CANVAS_SELECTOR, LAPTOP, find_chromium, run_app
from harness import BenchmarkResult
from playwright.sync_api import Browser, Page, sync_playwright

_TIMEOUT_MILLISECONDS = 180_000
_SLIDER_MOVES = [  # each gives a foam that flows, and that no cache holds
    ("Packing fraction", "ArrowLeft"),
    ("Driving force", "End"),
    ("Packing fraction", "End"),
    ("Polydispersity", "End"),
    ("Obstacle", "Home"),
    ("Obstacle", "End"),
    ("Packing fraction", "Home"),
]
_WAIT_FOR_NEW_TEXT_SCRIPT = """(note, old) => new Promise((done, fail) => {
    setTimeout(() => fail(new Error(`The note stayed at "${note.textContent}".`)), 60_000)
    const poll = () => {
        if (!note.isConnected) done(false)
        else if (note.textContent && note.textContent !== old) done(true)
        else setTimeout(poll, 10)
    }
    poll()
})"""


def measure_seconds(*steps: Callable[[], object]) -> float:
    start = time.perf_counter()
    for step in steps:
        step()
    return time.perf_counter() - start


@contextmanager
def open_tab(browser: Browser) -> Iterator[Page]:
    """Open a tab with an empty browser cache."""
    with browser.new_page(viewport=LAPTOP) as tab:
        tab.set_default_timeout(_TIMEOUT_MILLISECONDS)
        yield tab


def make_state_waiter(tab: Page, title: str, state: str) -> Callable[[], object]:
    # Polled in the page: Playwright's own waiting polls only twice a second.
    card = tab.get_by_role("region", name=title, exact=True)
    script = """(card, state) => new Promise(done => {
        const poll = () => card.dataset.state.match(state) ? done() : setTimeout(poll, 10)
        poll()
    })"""
    return lambda: card.evaluate(script, state)


def measure_frame_rate(tab: Page, duration: float = 8) -> float:
    def count_frames() -> int:
        return int(tab.locator(CANVAS_SELECTOR).get_attribute("data-frame-count"))

    before = count_frames()
    elapsed = measure_seconds(lambda: tab.wait_for_timeout(1000 * duration))
    return (count_frames() - before) / elapsed


def benchmark_foam_page(tab: Page, url: str) -> Iterator[BenchmarkResult]:
    def make_row(work: str, value: float, unit: str = "s", **target: float) -> BenchmarkResult:
        return BenchmarkResult(work, "app", "N = 900", value, unit, **target)

    def measure_response_time(title: str, action: Callable[[], object]) -> float:
        """Return the seconds from `action` to new scores; a cached result skips "waiting"."""
        note = tab.get_by_role("region", name=title, exact=True).locator(".note")
        old = note.text_content()

        def wait_for_new_text() -> None:
            while not note.evaluate(_WAIT_FOR_NEW_TEXT_SCRIPT, old):
                pass  # the card was replaced

        return measure_seconds(action, wait_for_new_text)

    def measure_view_time(name: str, title: str) -> float:
        wait_for_card = make_state_waiter(
            tab, title, "ready|refining"
        )  # SHAP values appear, and then sharpen
        return measure_seconds(tab.get_by_role("button", name=name).click, wait_for_card)

    wait_for_card = make_state_waiter(tab, "Flowing foam", "ready")
    yield make_row(
        "first picture",
        measure_seconds(lambda: tab.goto(url, wait_until="commit"), wait_for_card),
        at_most=3,
    )
    wait_for_maps = tab.locator(".live-plot .bk-events").nth(1).wait_for
    yield make_row("first picture to both maps", measure_seconds(wait_for_maps))
    yield make_row("foam", measure_frame_rate(tab), "frames/s", at_least=25)
    model = tab.get_by_role("combobox", name="Model")
    yield make_row(
        "another shipped model",
        measure_response_time("Prediction", lambda: model.select_option("mlp")),
    )
    yield make_row("SHAP of all discs", measure_view_time("Explain", "SHAP beeswarm"), at_most=3)
    yield make_row("ten replicas", measure_view_time("Perturb", "Mean of 10 replicas"))
    measure_view_time("Predict", "Prediction")
    measure_response_time("Prediction", lambda: model.select_option("mechanics"))

    def move_slider(name: str, key: str) -> float:
        return measure_response_time(
            "Prediction", lambda: tab.get_by_role("slider", name=name).press(key)
        )

    latencies = [move_slider(*move) for move in _SLIDER_MOVES]
    yield make_row(
        f"slider to prediction, slowest of {len(_SLIDER_MOVES)}", max(latencies), at_most=1
    )
    yield make_row(
        "noise slider to two models and a simulation", move_slider("Noise", "End"), at_most=1
    )
    move_slider("Noise", "Home")
    latency = measure_response_time("Prediction", lambda: model.select_option("mlp"))
    yield make_row("first prediction of a paper's model, trained live", latency, at_most=5)
    yield make_row("foam while a model trains", measure_frame_rate(tab, 4), "frames/s", at_least=25)


def benchmark_glass_page(tab: Page, url: str) -> Iterator[BenchmarkResult]:
    aged = tab.locator(".clock").filter(has_text=re.compile(r"\d,\d{3}"))
    elapsed = measure_seconds(
        lambda: tab.goto(f"{url}?page=glass", wait_until="commit"), aged.wait_for
    )
    yield BenchmarkResult("link to a glass of age 1,000", "app", "N = 1,000", elapsed, at_most=15)


def measure_cold_start(browser: Browser) -> float:
    """Return the seconds from the command to the first prediction, with an empty kernel cache."""
    start = time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as cache_directory,
        run_app(env=os.environ | {"NUMBA_CACHE_DIR": cache_directory}) as (url, _),
        open_tab(browser) as tab,
    ):
        tab.goto(url)
        tab.get_by_text("Compiling").first.wait_for()
        make_state_waiter(tab, "Prediction", "ready")()
        return time.perf_counter() - start


def run_benchmarks(cold: bool = True) -> Iterator[BenchmarkResult]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        start = time.perf_counter()
        with run_app() as (url, _):
            yield BenchmarkResult("server start", "app", "", time.perf_counter() - start)
            time.sleep(2)  # about what a browser takes to open
            for benchmark_page in (benchmark_foam_page, benchmark_glass_page):
                with open_tab(browser) as tab:
                    yield from benchmark_page(tab, url)
        if cold:
            yield BenchmarkResult(
                "first start, compiling", "app", "", measure_cold_start(browser), at_most=60
            )
