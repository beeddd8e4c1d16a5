"""Particle maps of the foam studies' results."""

from typing import Any

import holoviews as hv
import xarray as xr

from glassexplore.plots.common.style import DIVERGING
from glassexplore.plots.foam.flow import plot_velocity_field
from glassexplore.plots.particles import color_limits, particle_map
from glassexplore.studies.foam.maps import extract_frame

_LOG_D2MIN_LABEL = "log₁₀ D²min"
_FIELDS = {  # name -> (label, whether the values are fractions from 0 to 1)
    "d2min": ("D²min (σ²)", False),
    "log_d2min": (_LOG_D2MIN_LABEL, False),
    "linear": (_LOG_D2MIN_LABEL, False),
    "mlp": (_LOG_D2MIN_LABEL, False),
    "predicted": (_LOG_D2MIN_LABEL, False),
    "events": ("neighbour change", True),
    "probability": ("probability", True),
    "calibrated": ("probability", True),
    "called": ("predicted change", True),
    "psi6": ("|ψ₆|", True),
}


def field_map(result: xr.Dataset, field: str, title: str = "", **choice: Any) -> hv.Overlay:
    """One `field` of "activity", "predictions", "perturbation" or "gliding" on its discs.

    `choice` picks the lag, example, d or polydispersity. All maps of log D²min in a result share
    a colour scale. "called" is a probability of at least one half.
    """
    data = result.sel(choice)
    values = data.probability >= 0.5 if field == "called" else data[field]
    label, is_fraction = _FIELDS[field]
    limits = (
        (0.0, 1.0)
        if is_fraction
        else color_limits(result.log_d2min if label == _LOG_D2MIN_LABEL else values)
    )
    return particle_map(extract_frame(data), values.values, label, clim=limits, title=title)


def plot_shap_map(result: xr.Dataset, shap: xr.Dataset, feature: str) -> hv.Overlay:
    """What `feature` adds to the prediction for each disc of the frame in `result`."""
    values = shap.shap.sel(feature=feature).values
    limits = color_limits(values, symmetric=True)
    return particle_map(extract_frame(result), values, "SHAP value", cmap=DIVERGING, clim=limits)


def gliding_velocities(result: xr.Dataset, polydispersity: float, title: str = "") -> hv.Overlay:
    """The velocities in `gx.foam_results("gliding")` at one `polydispersity`.

    They are relative to the mean flow, so a block that glides is blank.
    """
    data = result.sel(polydispersity=polydispersity)
    velocities = (data.velocity - data.velocity.mean("disc")).values
    return plot_velocity_field(extract_frame(data), velocities, title=title)
