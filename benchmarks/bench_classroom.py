"""A classroom on one laptop: users connect together on loopback, play a page and use its widgets.

    python benchmarks/bench_classroom.py --seconds 900 --stay 120

Each user acts about every ten seconds: mostly a switch or a select, sometimes a new seed or a
slider. The last two start a simulation.
"""

import argparse
import asyncio
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import psutil
from app_driver import CANVAS_SELECTOR, LAPTOP, find_chromium, run_app
from harness import BenchmarkResult
from playwright.async_api import Browser, async_playwright
from simulated_browser import SimulatedBrowser

_MEAN_PAUSE_SECONDS = 10.0  # between a user's actions
_PREDICTION_TARGET_SECONDS = 5.0  # users stay at least this long after an action


@dataclass
class Measurements:
    load_seconds: list[float] = field(default_factory=list)
    frame_rates: list[float] = field(default_factory=list)
    browser_frame_rates: list[float] = field(default_factory=list)
    response_seconds: list[float] = field(default_factory=list)
    prediction_seconds: list[float] = field(default_factory=list)  # inf if none arrived
    memory_mb: list[float] = field(default_factory=list)  # sampled every second


# For each page: a switch, a list with two of its choices, and a slider with its values.
_WIDGETS = {
    "foam": (
        "Residual only",
        "Look ahead Δt",
        ["1200", "300"],
        "Packing fraction φ",
        range(1000, 1300, 10),
    ),
    "glass": (
        "Tell the model Tq",
        "Model",
        ["structure", "pairs"],
        "Temperature Tq",
        range(100, 380, 5),
    ),
}


async def perform_action(
    client: SimulatedBrowser, page: str, action: str, rng: random.Random
) -> float:
    switch, menu, choices, slider, thousandths = _WIDGETS[page]
    match action:
        case "switch":
            return await client.set_widget(switch, not client.get_value(switch))
        case "choose":
            return await client.set_widget(menu, choices[client.get_value(menu) == choices[0]])
        case "seed":
            return await client.set_widget("Seed", str(rng.randrange(1, 999_999)))
    others = [k / 1000 for k in thousandths if k / 1000 != client.get_value(slider)]
    return await client.set_widget(slider, rng.choice(others), "value_throttled")


async def simulate_user(
    url: str,
    page: str,
    seed: int,
    barrier: asyncio.Barrier,
    seconds: float,
    stay: float,
    measurements: Measurements,
) -> None:
    """Keep one client connected for `seconds`, replacing it after about every `stay` seconds."""
    rng, client, start = random.Random(seed), SimulatedBrowser(url), time.monotonic()
    await client.connect()
    measurements.load_seconds.append(time.monotonic() - start)
    await barrier.wait()
    end = time.monotonic() + seconds
    while True:
        start, before = time.monotonic(), client.frame_count
        disconnect_at = start + stay * rng.uniform(0.5, 1.5)
        disconnect_at = end if disconnect_at > end - stay / 2 else disconnect_at
        actions = []
        last_action_at = disconnect_at - _PREDICTION_TARGET_SECONDS
        while (
            pause := rng.uniform(0.2, 1.8) * _MEAN_PAUSE_SECONDS
        ) < last_action_at - time.monotonic():
            await asyncio.sleep(pause)
            (action,) = rng.choices(["switch", "choose", "seed", "slide"], [4, 3, 2, 1])
            acted_at = time.monotonic()
            measurements.response_seconds.append(await perform_action(client, page, action, rng))
            # Scores that precede the widget's response are stale, except that a switch's arrive
            # with it.
            actions.append((acted_at, acted_at if action == "switch" else client.responded_at))
        await asyncio.sleep(disconnect_at - time.monotonic())
        measurements.frame_rates.append((client.frame_count - before) / (time.monotonic() - start))
        for acted_at, responded_at in actions:
            waits = (
                timestamp - acted_at
                for timestamp in client.prediction_times
                if timestamp > responded_at
            )
            measurements.prediction_seconds.append(next(waits, np.inf))
        client.disconnect()
        if disconnect_at == end:
            return
        client = SimulatedBrowser(url)
        await client.connect()


async def measure_browser(
    browser: Browser, url: str, barrier: asyncio.Barrier, seconds: float, measurements: Measurements
) -> None:
    tab = await browser.new_page(viewport=LAPTOP)
    start = time.monotonic()
    await tab.goto(url, timeout=120_000)
    await tab.locator(CANVAS_SELECTOR).wait_for(timeout=120_000)
    measurements.load_seconds.append(time.monotonic() - start)
    await barrier.wait()
    before = int(await tab.locator(CANVAS_SELECTOR).get_attribute("data-frame-count"))
    start = time.monotonic()
    await asyncio.sleep(seconds)
    after = int(await tab.locator(CANVAS_SELECTOR).get_attribute("data-frame-count"))
    measurements.browser_frame_rates.append((after - before) / (time.monotonic() - start))


async def simulate_classroom(
    url: str, page: str, pid: int, visitors: int, browsers: int, seconds: float, stay: float
) -> Measurements:
    measurements, barrier, server = Measurements(), asyncio.Barrier(visitors), psutil.Process(pid)

    async def sample_memory() -> None:
        while True:
            measurements.memory_mb.append(server.memory_info().rss / 1e6)
            await asyncio.sleep(1)

    warmup_client = SimulatedBrowser(url)  # makes the server compile its kernels first
    await warmup_client.connect()
    await asyncio.sleep(3)
    warmup_client.disconnect()
    async with async_playwright() as playwright, asyncio.timeout(seconds + 240):
        browser = await playwright.chromium.launch(executable_path=find_chromium())
        memory_task = asyncio.create_task(sample_memory())
        await asyncio.gather(
            *(
                measure_browser(browser, url, barrier, seconds, measurements)
                for _ in range(browsers)
            ),
            *(
                simulate_user(url, page, k, barrier, seconds, stay, measurements)
                for k in range(visitors - browsers)
            ),
        )
        memory_task.cancel()
    return measurements


def run_benchmarks() -> Iterator[BenchmarkResult]:
    yield from benchmark_classroom(
        "foam", seconds=240
    )  # long enough for everyone to leave and be replaced
    yield from benchmark_classroom("glass")


def benchmark_classroom(
    page: str, visitors: int = 30, browsers: int = 2, seconds: float = 45, stay: float = 120
) -> Iterator[BenchmarkResult]:
    with run_app() as (url, pid):
        simulation = simulate_classroom(
            f"{url}?page={page}", page, pid, visitors, browsers, seconds, stay
        )
        measurements = asyncio.run(simulation)
    size = f"{visitors} visitors, {seconds:g} s"

    def make_row(work: str, value: float, unit: str, **target: float) -> BenchmarkResult:
        return BenchmarkResult(f"{page}: {work}", "app", size, float(value), unit, **target)

    yield make_row("last first picture", max(measurements.load_seconds), "s", at_most=15)
    yield make_row("slowest connection", min(measurements.frame_rates), "frames/s", at_least=10)
    if measurements.browser_frame_rates:
        yield make_row(
            "slowest browser", min(measurements.browser_frame_rates), "frames/s", at_least=10
        )
    yield make_row(
        "widget, 95th percentile",
        np.percentile(measurements.response_seconds, 95),
        "s",
        at_most=0.5,
    )
    yield make_row("action to prediction, median", np.median(measurements.prediction_seconds), "s")
    if page == "foam":
        on_time_percent = 100 * np.mean(
            np.array(measurements.prediction_seconds) <= _PREDICTION_TARGET_SECONDS
        )
        yield make_row(
            f"actions predicted within {_PREDICTION_TARGET_SECONDS:g} s",
            on_time_percent,
            "%",
            at_least=95,
        )
    yield make_row("peak memory", max(measurements.memory_mb), "MB", at_most=2000)
    if seconds >= 3 * stay:
        _, middle, last = np.array_split(measurements.memory_mb, 3)
        yield make_row(
            "memory, last third over middle third", last.mean() / middle.mean(), "×", at_most=1.1
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page", default="foam", choices=list(_WIDGETS))
    parser.add_argument("--visitors", type=int, default=30, choices=range(1, 101), metavar="1-100")
    parser.add_argument("--browsers", type=int, default=2, help="how many of them use Chromium")
    parser.add_argument("--seconds", type=float, default=45, help="length of the class")
    parser.add_argument("--stay", type=float, default=120, help="mean length of a visit")
    for result in benchmark_classroom(**vars(parser.parse_args())):
        print(
            f"{result.description}: {result.value:.4g} {result.unit}"
            + " MISSED" * result.misses_target
        )
