import io
from xml.etree import ElementTree

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import glassexplore as gx
from glassexplore.plots.explanations import beeswarm, importance
from glassexplore.plots.export import render_figure, save_figure
from glassexplore.plots.export.matplotlib_renderer import to_matplotlib_figure
from glassexplore.plots.export.tables import extract_table
from glassexplore.plots.models.training import plot_training_curve
from glassexplore.plots.particles import particle_map

FRAME = gx.Frame([[3, 2], [12, 3]], gx.Box((16, 6)), diameters=[2, 4])
X = np.arange(1.0, 5)


def test_discs_are_round_and_at_their_true_size():
    plot = particle_map(FRAME, [0, 1], cmap=["#ff0000", "#0000ff"], clim=(0, 1))
    figure = to_matplotlib_figure(plot)
    figure.axes[1].set_visible(False)
    figure.savefig(png := io.BytesIO(), dpi=300, format="png")
    figure.set_dpi(300)
    pixels = np.asarray(Image.open(png))[:, :, :3]
    scale = np.diff(figure.axes[0].transData.transform([[0, 0], [1, 1]]), axis=0)[0]
    assert scale[0] == pytest.approx(scale[1])
    for color, diameter in (((255, 0, 0), 2), ((0, 0, 255), 4)):
        extent = np.ptp(np.argwhere((pixels == color).all(axis=2)), axis=0)
        np.testing.assert_allclose(extent, diameter * scale, atol=4)


def test_text_stays_text():
    plot = plot_training_curve(
        pd.DataFrame({"$5 <b>$": X, "b": X}, pd.Index(X, name="frames")), "error"
    )
    svg = ElementTree.fromstring(render_figure(plot, "svg"))
    assert {"frames", "error", "$5 <b>$"} <= {text.text for text in svg.findall(".//{*}text")}
    assert b"FontFile2" in render_figure(plot, "pdf")


def test_control_characters_never_reach_an_svg():
    name = "A\x00\x07\x1b[2J\x9b\uffff"
    features = pd.DataFrame({name: X})
    for plot in (beeswarm(features, features, name, title=name), importance(features.mean())):
        svg = ElementTree.fromstring(render_figure(plot, "svg"))
        labels = [text.text for text in svg.findall(".//{*}text")]
        assert ascii(name)[1:-1] in labels and all(word.isprintable() for word in labels)


@pytest.mark.parametrize(
    "element",
    [
        hv.Bars([("a", "x", 1), ("b", "y", 2)], ["k", "l"]),
        hv.HeatMap([("a", "x", 1), ("b", "y", 2)]),
        hv.Histogram((np.arange(5), X)),
        hv.Image(np.eye(3)),
        hv.Spread((X, X, X / 5)),
        hv.ErrorBars((X, X, X / 5)),
        hv.VectorField((X, X, X, X)),
        hv.Labels([(1, 1, "word")]),
        hv.VSpan(1, 2),
        hv.HLine(1),
        hv.Slope(1, 0),
    ],
    ids=lambda element: type(element).__name__,
)
def test_each_element_type_creates_an_artist(element):
    axes = to_matplotlib_figure(element).axes[0]
    assert [*axes.lines, *axes.collections, *axes.patches, *axes.images, *axes.texts]


def test_a_maps_table_has_a_row_per_particle():
    assert list(extract_table(particle_map(FRAME, [7, 8], "size"))["size"]) == [7, 8]


def test_no_cell_can_act_as_a_formula():
    table = pd.DataFrame({"=name": ["=1+1", "A"], "value": [-1, 2]})
    assert render_figure(table, "csv") == b"'=name,value\n'=1+1,-1\nA,2\n"


def test_saving_neither_overwrites_nor_leaves_a_partial_file(tmp_path):
    save_figure(hv.Curve(X), tmp_path / "a.csv")
    with pytest.raises(FileExistsError):
        save_figure(hv.Curve(X), tmp_path / "a.csv")
    with pytest.raises(gx.InputError, match="svg"):
        save_figure(hv.Curve(X), tmp_path / "a.bmp")
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
