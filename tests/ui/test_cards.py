"""For every card: its code uses public API and reproduces its CSV, which matches its plot.

Each page has a `views.py` whose `VIEWS` maps names to functions that take the working directory and
return an idle page. Its optional `TOLERANCE` is for code that reruns a simulation.
"""

import importlib
import io
import re
import runpy
from itertools import combinations
from pathlib import Path

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from api_usage import find_private_names
from browsing import run_code
from plot_columns import assert_table_holds_plot

import glassexplore as gx
from glassexplore.plots.export import render_figure
from glassexplore.ui.explorer import PAGES

importlib.import_module("holoviews.plotting.mpl")  # after Bokeh's, which thus stays current

VIEW_FILES = sorted(Path(__file__).parent.glob("pages/*/views.py"))
VIEW_MODULES = {path.parent.name: runpy.run_path(str(path)) for path in VIEW_FILES}
CASES = [(page, view) for page, module in VIEW_MODULES.items() for view in module["VIEWS"]]
PLACEHOLDER_COLUMN = re.compile(r"^(Unnamed.*|index|name|level_\d+|layer \d+|\d+|color|[xy][01])$")


def parse_csv(csv):
    return pd.read_csv(io.BytesIO(csv))


def test_every_page_with_figures_has_a_views_file():
    assert set(VIEW_MODULES) == {name.replace("-", "_") for name in PAGES} - {"lessons"}


@pytest.mark.parametrize("name, view", CASES)
def test_code_and_csv_give_the_numbers_of_each_card(name, view, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(hv.Store, "current_backend", "matplotlib")  # no plot may rely on Bokeh
    page, tolerance = (
        VIEW_MODULES[name]["VIEWS"][view](tmp_path),
        VIEW_MODULES[name].get("TOLERANCE", 1e-6),
    )
    try:
        assert {t: card.status for t, card in page.cards.items() if card.state != "ready"} == {}
        # Any other card shows text or a widget.
        cards = {title: card for title, card in page.cards.items() if card.formats}
        assert cards
        results = {title: card.figure_result for title, card in cards.items()}
        page_code = page.code()
    finally:
        page.close()
    assert find_private_names(page_code) == []
    exec(page_code, names := {})
    page_outputs = [value for name, value in names.items() if name.startswith(("plot_", "table_"))]
    for (title, result), from_page_code in zip(results.items(), page_outputs, strict=True):
        table = parse_csv(result.render_file("csv"))
        assert len(table) and not [c for c in table if PLACEHOLDER_COLUMN.match(c)], title
        code = result.spec.generate_code()
        assert find_private_names(code) == [], title
        from_card_code = run_code(code, "plot" if result.spec.table is None else "table")
        for copied in (from_card_code, from_page_code):
            compare_options = {"rtol": tolerance, "atol": tolerance, "obj": title}
            pd.testing.assert_frame_equal(
                parse_csv(render_figure(copied, "csv")), table, **compare_options
            )
        if result.plot is not None:
            assert_table_holds_plot(table, result.plot)


def make_age_estimates():
    log_age = np.array([0.5, 1.5, 2.5])
    columns = {"log_age": log_age, "low": log_age - 0.2, "high": log_age + 0.3}
    return pd.DataFrame(columns | {"age_class": [1, 2, 2]}, [2.0, 20.0, 200.0])


@pytest.mark.parametrize(
    "plot",
    [
        gx.plots.age_tracking(make_age_estimates()),
        gx.plots.plot_training_curve(pd.DataFrame({"a": [3.0, 2.0], "b": [2.0, 3.0]}, [1, 2])),
        gx.particle_map(gx.Frame([[1, 2], [2, 1]], gx.Box((4, 4))), [0.5, 0.7]),
    ],
    ids=["band", "curves", "map"],
)
def test_swapped_columns_are_detected(plot):
    table = parse_csv(render_figure(plot, "csv"))
    assert_table_holds_plot(table, plot)
    for first, second in combinations(table.select_dtypes("number"), 2):
        with pytest.raises(AssertionError):
            assert_table_holds_plot(table.rename(columns={first: second, second: first}), plot)
