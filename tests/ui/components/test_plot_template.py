import json

import holoviews as hv
import numpy as np
import pandas as pd
import pytest

import glassexplore as gx
from glassexplore.plots import quench
from glassexplore.plots.foam import flow
from glassexplore.plots.foam.sweep import plot_predictability_map, plot_regime_map
from glassexplore.plots.models.training import plot_training_curve
from glassexplore.plots.particles import particle_map
from glassexplore.studies.foam_paper import load_sweep
from glassexplore.ui.components.plot_template import split_plot


def make_age_estimates(rng):
    logs = np.sort(rng.uniform(0, 3, (3, 6)), axis=0)
    rows = {"low": logs[0], "log_age": logs[1], "high": logs[2], "age_class": 2}
    return pd.DataFrame(rows, np.geomspace(1, 100, 6))


def make_foam_frame(rng):
    return gx.Foam(n=60, obstacle_diameter=rng.uniform(1, 2), seed=int(rng.integers(99))).frame


def make_pair_table(rng):
    return pd.DataFrame(rng.random((5, 3)), np.arange(5) + 1.0, ["all", "AA", "AB"])


PLOT_FACTORIES = {
    "map": lambda rng: particle_map(make_foam_frame(rng), rng.random(60), "v", marked=[3, 4]),
    "species": lambda rng: particle_map(make_foam_frame(rng)),
    "streaks": lambda rng: flow.plot_velocity_field(make_foam_frame(rng), rng.random((60, 2))),
    "flow": lambda rng: flow.plot_flow_history(pd.Series(rng.random(5))),
    "ages": lambda rng: quench.age_tracking(make_age_estimates(rng)),
    "pairs": lambda rng: quench.plot_pair_correlation_with_liquid(
        make_pair_table(rng), make_pair_table(rng)
    ),
    "energy": lambda rng: quench.plot_energy(make_age_estimates(rng).low),
    "regimes": lambda rng: plot_regime_map(load_sweep(), rng.uniform(1, 1.2), 1e-3),
    "scores": lambda rng: plot_predictability_map(load_sweep(), rng.uniform(1, 1.2), 1e-3),
    "training": lambda rng: plot_training_curve(make_pair_table(rng)),
}


def unpack_layers(payload):
    values = iter(np.frombuffer(payload["data"], "<f4"))
    for layer in json.loads(payload["layers"]):
        yield layer["strings"] | {
            name: [next(values) for _ in range(size)] for name, size in layer["sizes"]
        }


@pytest.mark.parametrize("plot_name", PLOT_FACTORIES)
def test_payload_matches_the_columns_that_holoviews_renders(plot_name):
    rng = np.random.default_rng(0)
    first, plot = PLOT_FACTORIES[plot_name](rng), PLOT_FACTORIES[plot_name](rng)
    template, payload = split_plot(plot)
    assert split_plot(first)[0] is template
    renderers = hv.render(
        PLOT_FACTORIES[plot_name](np.random.default_rng(0)), backend="bokeh"
    ).renderers
    for columns, renderer in zip(unpack_layers(split_plot(first)[1]), renderers, strict=True):
        assert set(columns) == set(renderer.data_source.data)
        for name, expected in renderer.data_source.data.items():
            if name in ("xs", "ys"):
                expected = np.concatenate([[np.nan, *path] for path in expected])[1:]
            if isinstance(columns[name][0], str):
                assert columns[name] == list(expected)
            else:
                np.testing.assert_allclose(columns[name], expected, rtol=1e-6, atol=1e-6)
    assert payload["data"] != split_plot(first)[1]["data"]


def test_template_depends_on_label_but_not_on_color_limits():
    frame, values = make_foam_frame(np.random.default_rng(0)), np.arange(60.0)
    template, payload = split_plot(particle_map(frame, values, "a", clim=(0, 5)))
    assert json.loads(payload["layers"])[0]["limits"] == [0, 5]
    assert split_plot(particle_map(frame, values, "a", clim=(1, 2)))[0] is template
    assert split_plot(particle_map(frame, values, "b", clim=(0, 5)))[0] != template
