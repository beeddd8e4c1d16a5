import re

import holoviews as hv
import numpy as np
from bokeh.models import BoxZoomTool, HoverTool
from PIL import Image, ImageColor

import glassexplore as gx
from glassexplore.particles import Units
from glassexplore.particles.discs import GRAY, DiscLayout
from glassexplore.plots.common.style import SEQUENTIAL
from glassexplore.plots.particles import particle_map

CHANNEL = gx.Channel(walls=(0, 4), obstacle_center=(10, 2), obstacle_diameter=2)
BOX = gx.Box((12, 4), (True, False))
FRAME = gx.Frame([[1, 1], [15, 3], [6, 2]], BOX, diameters=[1, 1, 2], channel=CHANNEL)
VALUES = [0.0, 1.0, np.nan]


def test_values_map_to_the_palette_and_nan_to_gray():
    discs = DiscLayout.from_frame(FRAME, [-5, 0.6, np.nan], ["#000", "#888", "#fff"], (0, 1))
    assert [discs.colors[index] for index in discs.color_indices] == ["#000", "#888", GRAY]
    assert discs.bounds.tolist() == [[0, 0], [12, 4]]


def test_gif_and_svg_show_the_same_discs_as_the_map(tmp_path):
    drawn = particle_map(FRAME, VALUES).Points.I.array(["x", "y", "radius"])
    assert drawn.tolist() == [[1, 1, 0.5], [3, 3, 0.5], [6, 2, 1]]

    svg = FRAME._repr_html_()
    circles = np.array(re.findall(r'cx="(.*?)" cy="(.*?)" r="(.*?)"', svg), float)
    np.testing.assert_allclose(
        circles[circles[:, 0].argsort()] / 40, (0, 4, 0) + drawn * (1, -1, 1)
    )
    assert svg.count("<polyline") == 3

    gx.save_gif([FRAME], tmp_path / "run.gif", [VALUES], size=120)
    image = Image.open(tmp_path / "run.gif").convert("RGB")
    for (x, y, _), color in zip(drawn, [SEQUENTIAL[0], SEQUENTIAL[-1], GRAY], strict=True):
        pixel = image.getpixel((10 * x, 10 * (4 - y)))
        np.testing.assert_allclose(pixel, ImageColor.getrgb(color), atol=12)


def test_a_map_has_hover_round_zoom_and_the_units_of_its_frame():
    figure = hv.render(particle_map(FRAME.replace(units=Units("µm")), VALUES, marked=[]))
    assert figure.xaxis.axis_label == "x (µm)"
    assert figure.output_backend == "canvas"
    assert figure.select(HoverTool) and figure.select_one(BoxZoomTool).match_aspect


def test_an_outlier_does_not_inflate_discs_of_unknown_size():
    grid = np.indices((10, 10)).reshape(2, -1).T
    frame = gx.read(np.vstack([grid, [1e4, 1e4]]))[0]
    np.testing.assert_allclose(DiscLayout.from_frame(frame).radii, 0.5)


def test_drawing_one_map_leaves_nothing_in_the_next():
    hv.render(particle_map(FRAME, VALUES, "first"))
    options = particle_map(FRAME, VALUES).Points.I.opts.get("plot", backend="bokeh").kwargs
    assert not {"title", "ticker"} & set(options["colorbar_opts"])
