"""The colours and options that all plots share. Every palette is colour-blind safe.

Options name the Bokeh back end explicitly, so the user's current back end does not change.
"""

from functools import partial
from itertools import cycle, islice
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
from bokeh.models.annotations.legends import Legend
from bokeh.palettes import BuRd, Plasma256, Viridis256, interp_palette
from colorcet import CET_CBC1

from glassexplore.particles.discs import GRAY as GRAY  # baselines, walls and missing values
from glassexplore.settings.colors import CATEGORY_COLORS
from glassexplore.support.errors import InputError

BLUE, ORANGE, GREEN, RED, SKY, PURPLE = CATEGORY_COLORS
HIGHLIGHT = "#ff3b6b"  # stands out on SEQUENTIAL
SEQUENTIAL = list(Viridis256)
DIVERGING = list(interp_palette(BuRd[9], 256))
ORDERED = list(Plasma256[84:222])  # for lines and dots, which must show on white and on black

HEIGHT = 300

_PALETTES = {"sequential": SEQUENTIAL, "diverging": DIVERGING, "cyclic": list(CET_CBC1)}
_LINE_COLORS = [*CATEGORY_COLORS, "#999933", "#8a6fe8"]
_SYMBOLS = {
    "f_ext": "fₑₓₜ",
    "t_quench": "Tq",
    "g_AA": "gᴀᴀ",
    "g_AB": "gᴀʙ",
    "g_BB": "gʙʙ",
    "M_low": "M(low)",
    "M_high": "M(high)",
}
# Wraps a legend's entries to the plot's width.
_LEGEND_CSS = """.bk-grid {
    display: flex; flex-wrap: wrap; max-width: calc(100cqw - 88px); gap: 0 10px !important;
}"""
_LEGEND_OPTIONS: dict[str, Any] = {
    "stylesheets": [_LEGEND_CSS],
    "location": "left",
    "margin": 2,
    "border_line_color": None,
    "background_fill_alpha": 0,
    "glyph_height": 12,
    "label_height": 12,
}


def get_palette(name: str) -> list[str]:
    """The 256 colours of the app's "sequential", "diverging" or "cyclic" scale, for a `cmap`."""
    if name not in _PALETTES:
        raise InputError(f"name must be one of {', '.join(_PALETTES)}, got {name!r}.")
    return list(_PALETTES[name])


def format_symbols(text: str) -> str:
    """Replace names such as "f_ext" in `text` by Unicode, as labels support no HTML or TeX."""
    for name, symbol in _SYMBOLS.items():
        text = text.replace(name, symbol)
    return text


def get_line_colors(count: int) -> list[str]:
    """Return colours for `count` unordered curves. They repeat after eight."""
    return list(islice(cycle(_LINE_COLORS), count))


def get_ordered_colors(count: int) -> list[str]:
    """Return colours for `count` ordered curves, such as one per age."""
    return [ORDERED[k * (len(ORDERED) - 1) // max(count - 1, 1)] for k in range(count)]


def apply_options[Plot: hv.core.Dimensioned](layer: Plot, **options: Any) -> Plot:
    """Call `layer.opts(**options)` for Bokeh, regardless of the current back end."""
    return layer.opts(**options, backend="bokeh")


def apply_style[Plot: hv.core.Dimensioned](
    plot: Plot, min_height: int = 0, /, **options: Any
) -> Plot:
    """Apply the shared style and a responsive width to `plot`. `options` take precedence.

    Without a `height` option, the height is the CSS variable --plot-height, at least `min_height`.
    """
    for curve in plot.traverse(specs=[hv.Curve]):
        apply_options(curve, tools=["hover"])
    hooks = [_configure_figure, *options.pop("hooks", ())]
    if "height" not in options:
        hooks.append(partial(_set_css_height, min_height))
    defaults = {
        "responsive": True,
        "height": max(HEIGHT, min_height),
        "title": "",
        "show_grid": True,
        "toolbar": "above",
        "default_tools": ["pan", "box_zoom", "wheel_zoom", "reset"],
        "active_tools": [],  # so that the wheel and a swipe scroll the page
        "hooks": hooks,
    }
    if isinstance(plot, hv.Overlay):
        defaults["legend_position"] = "bottom"
    return apply_options(plot, **(defaults | options))


def _configure_figure(plot: Any, element: Any) -> None:
    figure = plot.state
    figure.output_backend = "canvas"  # five times as fast as WebGL without a GPU
    # Without the padding, Bokeh hides the last tool in a menu.
    figure.toolbar.update(logo=None, stylesheets=[":host { padding-left: 20px; }"])
    for legend in figure.above + figure.below:
        if isinstance(legend, Legend):
            legend.update(**_LEGEND_OPTIONS)
            figure.stylesheets = [":host { container-type: inline-size; }"]


def _set_css_height(min_height: int, plot: Any, element: Any) -> None:
    height = f"max({min_height}px, var(--plot-height, {HEIGHT}px))"
    plot.state.styles = {"flex": "none", "height": height}
