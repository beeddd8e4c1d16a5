"""Maps over packing fraction and driving force, with the current foam marked."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from glassexplore.figures.expression import Call
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.plots.foam.sweep import plot_predictability_map, plot_regime_map
from glassexplore.studies.foam_paper import foam_results, load_sweep

_SWEPT_PARAMETERS = ["phi", "f_ext"]
_FIXED_PARAMETERS = ["polydispersity", "obstacle_diameter"]
_MIN_DISPLAYED_ERROR = 0.005  # a smaller error would print as 0.00


def find_nearest_settings(
    phi: float, f_ext: float, phi_offset: int = 0, f_ext_offset: int = 0
) -> dict[str, float]:
    """Return the settings of the sweep cell nearest to (`phi`, `f_ext`), offset by whole cells."""
    sweep = load_sweep()
    indices = {
        "phi": np.abs(sweep.phi.values - phi).argmin() + phi_offset,
        "f_ext": np.abs(np.log(sweep.f_ext.values / f_ext)).argmin() + f_ext_offset,
    }
    cell = sweep.isel({name: np.clip(k, 0, sweep.sizes[name] - 1) for name, k in indices.items()})
    return {name: float(cell[name]) for name in _SWEPT_PARAMETERS + _FIXED_PARAMETERS}


@define_figure(
    "Flow regime",
    "The ring is this foam. Click a cell to go there, or use the arrow keys.",
    parameters=_SWEPT_PARAMETERS + _FIXED_PARAMETERS,
)
def draw_regime_map(*settings: float) -> FigureSpec:
    def format_cell(cell: xr.Dataset) -> str:
        return (
            f"{cell.regime.item()}, mean velocity / f_ext = {_format_with_error(cell, 'mobility')}"
        )

    return _build_map_spec(plot_regime_map, format_cell, *settings)


@define_figure(
    "Predictability",
    "The score of 'mechanics' on unseen runs. Where it is grey, nothing flows.",
    parameters=_SWEPT_PARAMETERS + _FIXED_PARAMETERS,
)
def draw_predictability_map(*settings: float) -> FigureSpec:
    def format_cell(cell: xr.Dataset) -> str:
        if cell.pearson.isnull():
            return "nothing to predict"
        score, baseline_score = (
            _format_with_error(cell, name) for name in ("pearson", "position_pearson")
        )
        return f"Pearson {score}, position alone {baseline_score}, at Δt = {cell.attrs['lag']}"

    return _build_map_spec(plot_predictability_map, format_cell, *settings)


def _build_map_spec(
    plot_map: Any,
    format_cell: Callable[[xr.Dataset], str],
    phi: float,
    f_ext: float,
    *fixed_values: float,
) -> FigureSpec:
    nearest = find_nearest_settings(phi, f_ext)
    cell = load_sweep().sel({name: nearest[name] for name in _SWEPT_PARAMETERS})
    note = f"At φ = {nearest['phi']:g}, f_ext = {nearest['f_ext']:g}: {format_cell(cell)}"
    if list(fixed_values) != (sweep_values := [nearest[name] for name in _FIXED_PARAMETERS]):
        note += ". The map is for δ = {:g} and an obstacle of {:g}, which a click sets too.".format(
            *sweep_values
        )
    sweep = Call(foam_results, "landscape").call_method("squeeze").assign_name("sweep")
    return FigureSpec(plot=Call(plot_map, sweep, phi, f_ext), note=note)


def _format_with_error(cell: xr.Dataset, name: str) -> str:
    error = float(cell[f"{name}_error"])
    return f"{float(cell[name]):.2f}" + (f" ± {error:.2f}" if error >= _MIN_DISPLAYED_ERROR else "")
