"""Plays the tab Shear without a browser."""

from browsing import FakeBrowser


def play_shear(page, percent=20):
    """Play `page`, which must not be open yet, to a strain of `percent`. Return the clips."""
    browser = FakeBrowser(page, page.open().shear_tab.screen)
    while browser.queue and max(browser.times, default=0) < percent:
        browser.play(1)
    return browser.played
