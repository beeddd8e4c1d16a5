"""Record docs/explorer.gif: `python benchmarks/record_gif.py`."""

import io
from pathlib import Path

from app_driver import CANVAS_SELECTOR, LAPTOP, find_chromium, run_app
from PIL import Image
from playwright.sync_api import sync_playwright

OUTPUT_PATH = Path(__file__).parent.parent / "docs" / "explorer.gif"
SIZE = (910, 512)
SCENES = [("speed=0.5", 13), ("residual=true&speed=0.5", 5), ("page=glass&speed=2.0", 8)]
FRAME_MILLISECONDS = 350


def main() -> None:
    frames = []
    with sync_playwright() as playwright, run_app() as (url, _):
        browser = playwright.chromium.launch(executable_path=find_chromium())
        for query, frame_count in SCENES:
            with browser.new_page(viewport=LAPTOP) as tab:
                tab.goto(f"{url}?{query}&playing=false")
                for card_index in range(3):
                    tab.locator(".card[data-state=ready]").nth(card_index).wait_for(timeout=120_000)
                tab.locator(".live-plot .bk-events").nth(1).wait_for()
                tab.get_by_role("button", name="Play").click()
                tab.locator(CANVAS_SELECTOR).wait_for()
                for _ in range(frame_count):
                    tab.wait_for_timeout(FRAME_MILLISECONDS)
                    screenshot = Image.open(io.BytesIO(tab.screenshot())).convert("RGB")
                    frames.append(screenshot.resize(SIZE, Image.Resampling.LANCZOS))
    first, *rest = (frame.quantize(96, dither=Image.Dither.NONE) for frame in frames)
    first.save(OUTPUT_PATH, save_all=True, append_images=rest, duration=FRAME_MILLISECONDS, loop=0)


if __name__ == "__main__":
    main()
