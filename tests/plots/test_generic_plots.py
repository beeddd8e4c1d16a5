import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from bokeh.models import Circle

from glassexplore import Box, Channel, Frame, InputError
from glassexplore.plots import explanations
from glassexplore.plots.models.training import plot_training_curve
from glassexplore.plots.particles import color_limits, particle_map

CHANNEL = Channel(walls=(0.5, 3.5), obstacle_center=(6, 2), obstacle_diameter=2)
FRAME = Frame([[1, 1], [14, 3]], Box((12, 4), (True, False)), diameters=[1, 0.6], channel=CHANNEL)


@pytest.fixture
def tables():
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 4)), columns=list("abcd"))
    return features * [1, 5, 0.1, 2], features


def test_a_map_draws_wrapped_discs_at_true_size_and_equal_aspect():
    figure = hv.render(particle_map(FRAME, [0.0, np.nan], "D²min"))
    (discs,) = (r for r in figure.renderers if isinstance(r.glyph, Circle))
    assert list(discs.data_source.data["x"]) == [1, 2]
    assert list(discs.data_source.data["radius"]) == [0.5, 0.3]
    assert figure.match_aspect


def test_a_map_shows_walls_and_obstacle():
    lower, upper, obstacle = particle_map(FRAME).Path.I.split(datatype="array")
    assert (lower[0, 1], upper[0, 1]) == (0.5, 3.5)
    np.testing.assert_allclose(np.linalg.norm(obstacle - (6, 2), axis=1), 1)


def test_a_map_needs_a_value_per_particle():
    with pytest.raises(InputError, match="one per particle"):
        particle_map(FRAME, [1.0])


@pytest.mark.parametrize("values", [[np.nan], [2.0, 2.0], [0] * 999 + [1], [-np.inf, 1, 3]])
def test_color_limits_are_always_a_finite_range(values):
    low, high = color_limits(values)
    assert np.isfinite([low, high]).all() and low < high


def test_the_beeswarm_puts_the_strongest_feature_on_top(tables):
    plot = explanations.beeswarm(*tables, top=3)
    rows = plot.dframe().groupby("feature")["row"].mean().round()
    assert rows.to_dict() == {"a": 0, "d": 1, "b": 2}
    assert hv.render(plot).yaxis[0].major_label_overrides[2] == "b"


def test_contributions_add_up_to_the_whole(tables):
    sample = tables[0].iloc[0]
    plot = explanations.plot_shap_contributions(sample, top=2)
    assert plot["shap"].sum() == pytest.approx(sample.sum())
    assert hv.render(plot).y_range.factors[0] == "2 others"


def test_axes_carry_their_labels(tables):
    curve = pd.Series([1.0, 2.0], pd.Index([0.0, 1.0], name="b"))
    history = pd.DataFrame({"training": [2, 1], "baseline": [2, 2]}).rename_axis("frames")
    for plot, labels in [
        (explanations.plot_shap_dependence(*tables, "b"), ("b", "SHAP value")),
        (explanations.plot_partial_dependence(curve, "age", tables[1]["b"]), ("b", "age")),
        (explanations.importance(tables[0].abs().mean(), "size"), ("size", "")),
        (plot_training_curve(history, "error"), ("frames", "error")),
    ]:
        figure = hv.render(plot)
        assert (figure.xaxis[0].axis_label, figure.yaxis[0].axis_label) == labels
