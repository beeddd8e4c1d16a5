"""Maps of the foam over driving force and packing fraction, a cell for each setting of a sweep."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.plots.common.style import (
    BLUE,
    GRAY,
    HIGHLIGHT,
    ORANGE,
    SEQUENTIAL,
    SKY,
    apply_options,
    apply_style,
)
from glassexplore.plots.export.tables import attach_table

_FORCE_LABEL, _PACKING_LABEL = "driving force", "packing fraction φ"
_REGIME_COLORS = {"unjammed": SKY, "flowing": BLUE, "intermittent": ORANGE, "arrested": GRAY}
_FLOW_LABELS = {"regime": "regime", "mobility": "mean velocity / driving force"}
_SCORE_LABELS = {"pearson": "Pearson of mechanics", "position_pearson": "Pearson of position alone"}


def plot_regime_map(sweep: xr.Dataset, phi: float, f_ext: float, **options: Any) -> hv.Overlay:
    """The flow regime of each cell of `sweep`, with a ring at `phi` and `f_ext`.

    `sweep` is `gx.foam_results("landscape").squeeze()`.
    """
    cells = _tabulate_cells(sweep, _FLOW_LABELS)
    layers = [
        _make_tiles(cells[cells.regime == name], _FLOW_LABELS, label=name, color=color)
        for name, color in _REGIME_COLORS.items()
        if (cells.regime == name).any()
    ]
    return _finalize_plot(layers, cells, _FLOW_LABELS, (f_ext, phi), options)


def plot_predictability_map(
    sweep: xr.Dataset, phi: float, f_ext: float, **options: Any
) -> hv.Overlay:
    """The shipped model's score in each cell of `sweep`, with a ring at `phi` and `f_ext`.

    `sweep` is `gx.foam_results("landscape").squeeze()`.
    """
    cells = _tabulate_cells(sweep, _SCORE_LABELS)
    tiles = _make_tiles(
        cells,
        _SCORE_LABELS,
        color="pearson",
        cmap=SEQUENTIAL,
        clim=(np.floor(20 * cells.pearson.min()) / 20, 1.0),
        clipping_colors={"NaN": GRAY},
        colorbar=True,
        colorbar_position="bottom",
        clabel="Pearson correlation",
        colorbar_opts={"height": 8, "padding": 2, "background_fill_alpha": 0},
    )
    return _finalize_plot([tiles], cells, _SCORE_LABELS, (f_ext, phi), options)


def _tabulate_cells(sweep: xr.Dataset, labels: dict[str, str]) -> pd.DataFrame:
    """Tabulate each setting of `sweep`: its cell's bounds, and the variables in `labels`."""
    left, right = np.exp(_compute_cell_bounds(np.log(sweep.f_ext.values)))
    bottom, top = _compute_cell_bounds(sweep.phi.values)
    names = [
        name + suffix for name in labels for suffix in ("", "_error") if name + suffix in sweep
    ]
    cells = sweep[names].assign(
        left=("f_ext", left), right=("f_ext", right), bottom=("phi", bottom), top=("phi", top)
    )
    return cells.reset_coords(drop=True).to_dataframe(["phi", "f_ext"]).reset_index()


def _compute_cell_bounds(centers: np.ndarray) -> np.ndarray:
    """Return the (2, K) cell bounds for K `centers`: midpoints, extrapolated at both ends."""
    padded = np.pad(centers, 1, mode="reflect", reflect_type="odd")
    edges = (padded[1:] + padded[:-1]) / 2
    return np.array([edges[:-1], edges[1:]])


def _make_tiles(cells: pd.DataFrame, labels: dict[str, str], label: str = "", **style: Any) -> Any:
    corners = [("left", _FORCE_LABEL), ("bottom", _PACKING_LABEL), "right", "top"]
    tiles = hv.Rectangles(cells, corners, list(labels.items()), label=label)
    hover = {"tools": ["hover"], "hover_tooltips": list(labels)}
    return apply_options(tiles, line_color="white", line_width=0.5, **hover, **style)


def _finalize_plot(
    layers: list[Any],
    cells: pd.DataFrame,
    labels: dict[str, str],
    marker_position: tuple[float, float],
    options: dict[str, Any],
) -> hv.Overlay:
    rings = [  # the white ring gives contrast on any background
        apply_options(
            hv.Points([marker_position], layers[0].kdims[:2]), size=15, fill_alpha=0, **line
        )
        for line in (
            {"line_color": "white", "line_width": 6},
            {"line_color": HIGHLIGHT, "line_width": 3},
        )
    ]
    defaults = {
        "logx": True,
        "xticks": [(force, f"{force:g}") for force in (1e-4, 3e-4, 1e-3, 3e-3)],
        "xlim": (cells.left.min(), cells.right.max()),
        "ylim": (cells.bottom.min(), cells.top.max()),
        "show_grid": False,
    }
    names = {"phi": _PACKING_LABEL, "f_ext": _FORCE_LABEL, **labels}
    names |= {f"{name}_error": f"{label}, standard error" for name, label in labels.items()}
    table = cells.drop(columns=["left", "right", "bottom", "top"]).rename(columns=names)
    return attach_table(
        apply_style(hv.Overlay([*layers, *rings]), 320, **(defaults | options)), table
    )
