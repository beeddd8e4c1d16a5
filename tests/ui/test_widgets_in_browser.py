"""Every widget of every page of figures, moved with the keyboard in Chromium."""

import pytest
from browsing import hash_results, wait_for_cards, wait_until
from live_browsing import change_every_widget, download_table, read_clock

from glassexplore.ui.explorer import PAGES

# Test the foam's sliders on "Flow" first, where they start no training.
FIRST_VIEWS = {"foam": ["Flow"], "glass": ["Model", "Guess"]}
FAST_SETTINGS = {
    "Train": {"frames": 10, "model": "ridge"},
    "Explain": {"disc": 5, "particle": 5, "age": 1},
    "Shear": {"age": 1},
    "Future": {"age": 10, "lag": 30, "replicas": 8},
}
# These widgets need a running glass, and are tested in pages/glass/.
MID_RUN_WIDGETS = ("Sliders change this glass", "History", "Wavenumber k", "Stress drop")


def read_first_estimate(tab):
    wait_until(tab, lambda: read_clock(tab) > 5)
    wait_for_cards(tab)
    estimates = download_table(tab, "Passive age")
    if not len(estimates):  # the run has restarted
        return read_first_estimate(tab)
    return estimates.head(1).to_csv(), download_table(tab, "Ageing glass").columns[-1]


@pytest.mark.parametrize("page", ["foam", "glass", "foam-paper", "age-paper"])
def test_every_widget_changes_the_result(visit, page):
    changed_labels = set()
    for view in dict.fromkeys([*FIRST_VIEWS.get(page, []), *PAGES[page].param.view.objects]):
        # The glass is the same liquid at t = 0 whatever the settings, so it has to play.
        playing = view == "Quench"
        settings = FAST_SETTINGS.get(view, {}) | ({"active_force": 0.5} if playing else {})
        tab = visit(page=page, view=view, playing=playing, **settings)
        change_every_widget(
            tab, changed_labels, read_first_estimate if playing else hash_results, MID_RUN_WIDGETS
        )
        tab.close()
    assert len(changed_labels) >= 3
