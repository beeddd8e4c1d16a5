"""A change of the unit of length. Features are defined for particles about 1 across."""

from dataclasses import replace
from typing import Any

from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.particles import Frame
from glassexplore.simulate.foam.forces import require_diameters
from glassexplore.support.errors import InputError


def compute_mean_diameter(frame: Frame, unit: float = 1.0) -> float:
    """Return the mean diameter in `unit`, rounded to 1 within 1e-12 so that a foam is unscaled."""
    if frame.diameters is None:
        raise InputError("This needs a diameter for every particle. State the diameters.")
    mean = float(require_diameters(frame).mean()) / unit
    return 1.0 if abs(mean - 1) < 1e-12 else mean


def rescale_frame(frame: Frame, unit: float) -> Frame:
    """Return `frame` with every length divided by `unit`."""
    if unit == 1:
        return frame
    box = replace(frame.box, **_divide_attributes(frame.box, unit, "lengths", "origin", "tilt"))
    channel = frame.channel and replace(
        frame.channel,
        **_divide_attributes(frame.channel, unit, "walls", "obstacle_center", "obstacle_diameter"),
    )
    return frame.replace(
        box=box, channel=channel, **_divide_attributes(frame, unit, "positions", "diameters")
    )


def rescale_neighborhood(neighborhood: Neighborhood, unit: float) -> Neighborhood:
    sizes = neighborhood.sizes and replace(
        neighborhood.sizes, **_divide_attributes(neighborhood.sizes, unit, "diameter")
    )
    return replace(
        neighborhood,
        sizes=sizes,
        **_divide_attributes(neighborhood, unit, "cutoff", "inner", "outer"),
    )


def _divide_attributes(owner: Any, unit: float, *names: str) -> dict[str, Any]:
    values = {name: getattr(owner, name) for name in names}
    return {
        name: tuple(v / unit for v in value) if isinstance(value, tuple) else value / unit
        for name, value in values.items()
        if value is not None
    }
