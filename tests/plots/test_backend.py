"""Plots leave HoloViews' settings unchanged. These are global, so each test uses a subprocess."""

import subprocess
import sys

MATPLOTLIB_SCRIPT = """
import holoviews as hv
hv.extension("matplotlib", "bokeh")

def get_state():
    trees = [repr(hv.Store.options(name)) for name in ("matplotlib", "bokeh")]
    return hv.Store.current_backend, hv.renderer("bokeh").webgl, trees

before = get_state()
import importlib, pkgutil
import glassexplore as gx
from glassexplore import plots
for module in pkgutil.walk_packages(plots.__path__, "glassexplore.plots."):
    importlib.import_module(module.name)
plot = plots.foam_scores.ladder_plot(gx.foam_results("regression"))
gx.save_figure(plot, "ladder.svg")
assert "#0072b2" in open("ladder.svg", encoding="utf-8").read()
gx.save_figure(plots.foam_maps.field_map(gx.foam_results("activity"), "events", lag=50), "map.svg")
gx.page("foam-paper").wait().cards["D²min"].get_root()
assert get_state() == before and before[0] == "matplotlib"
"""
DEFAULT_BACKEND_SCRIPT = """
import holoviews as hv
import pandas as pd
from glassexplore.plots.explanations import importance
plot = importance(pd.Series({"a": 1.0})).opts(title="Mine", line_width=2)
assert hv.render(plot).title.text == "Mine"
"""


def test_selected_backend_and_its_options_are_unchanged(tmp_path):
    subprocess.run([sys.executable, "-c", MATPLOTLIB_SCRIPT], cwd=tmp_path, check=True)


def test_plots_work_without_a_selected_backend():
    subprocess.run([sys.executable, "-c", DEFAULT_BACKEND_SCRIPT], check=True)
