"""The Foam page's entries in tests/ui/test_cards.py."""

from glassexplore.ui.pages.foam.page import FoamPage

TOLERANCE = 1e-5  # models compute in float32
_LIVE_TRAINING_SETTINGS = {"model": "ridge", "frames": 10, "lag": 100}


def make_page_factory(**settings):
    return lambda directory: FoamPage(playing=False, **settings).wait()


VIEWS = {
    "Predict": make_page_factory(preset="published", residual=True, target="events", lag=300),
    "Train": make_page_factory(view="Train", preset="custom", seed=1000, **_LIVE_TRAINING_SETTINGS),
    "Explain": make_page_factory(view="Explain", model="position"),
    "Features": make_page_factory(view="Features", model="position", target="events"),
    "Perturb": make_page_factory(view="Perturb", lag=50),
    "Flow": make_page_factory(view="Flow", phi=1.1),
    "Flow, orientation": make_page_factory(view="Flow", phi=1.1, field="orientation"),
    "Flow, order": make_page_factory(view="Flow", phi=1.1, field="order"),
    "Flow, diameter": make_page_factory(view="Flow", phi=1.1, field="diameter"),
    "Landscape": make_page_factory(view="Landscape", phi=1.1),
    "noise": make_page_factory(phi=1.1, noise=0.01, residual=True, lag=100),
    "graph, Train": make_page_factory(view="Train", model="graph"),
    "graph, Explain": make_page_factory(view="Explain", model="graph", noise=0.01, disc=7),
    "graph, Features": make_page_factory(view="Features", model="graph", target="events"),
}
