"""The Glass page's entries in tests/ui/test_cards.py."""

from browsing import FakeBrowser
from shear_browsing import play_shear

from glassexplore.ui.pages.glass.page import GlassPage


def play_page(until, **settings):
    browser = FakeBrowser(page := GlassPage(**settings))
    while page.analysis.frame.time < until:
        browser.play(1)
    return page


def shear_page(percent, **settings):
    play_shear(page := GlassPage(view="Shear", **settings), percent)
    return page


VIEWS = {
    "Quench": lambda _: play_page(3, active_force=0.5, tell=False, color="order"),
    "Quench, known activity": lambda _: play_page(3, active_force=0.5, color="local age"),
    "Quench with a protocol": lambda _: play_page(
        5, protocol="T=0.6 at 1.5, T=0.2 from 3 to 4, f=0.5 at 3.5", color="local energy"
    ),
    # Stops before the change, whose replicas are slow; test_protocol.py covers those.
    "Memory": lambda _: play_page(5, view="Memory", protocol="T=0.5 from 50 to 12000"),
    "Dynamics": lambda _: play_page(
        5, view="Dynamics", protocol="T=1 at 2", cage_relative=True, level=0.7
    ),
    "Future": lambda _: GlassPage(view="Future", age=1, lag=10, replicas=4).wait(),
    "Explain": lambda _: GlassPage(view="Explain", age=1, predictor="structure").wait(),
    "Shear": lambda _: shear_page(5, t_quench=0.35, age=10),
    "Model": lambda _: GlassPage(view="Model", model="energy").wait(),
    "Guess": lambda _: GlassPage(view="Guess", puzzle=2).wait(),
}
