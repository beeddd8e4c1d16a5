"""Maps of a frame's other per-particle columns."""

import holoviews as hv
import numpy as np

from glassexplore.particles import Frame
from glassexplore.plots.particles import particle_map
from glassexplore.support.errors import InputError

MAX_TEXT_CATEGORIES = 20


def plot_property(frame: Frame, name: str, unit: str | None = None) -> hv.Overlay:
    """Plot discs coloured by `frame.properties[name]`: numbers on a scale, text by category."""
    values = get_color_values(frame, name)
    if values.dtype.kind in "biuf":
        return particle_map(frame, np.where(np.isfinite(values), values, np.nan), name, unit=unit)
    categories, codes = np.unique(values, return_inverse=True)
    labels = tuple(category or "(empty)" for category in categories.tolist())
    return particle_map(frame.replace(species=codes, species_names=labels), unit=unit)


def get_color_values(frame: Frame, name: str) -> np.ndarray:
    """Return `frame.properties[name]`. Raise InputError if it is missing or cannot be a colour."""
    if name not in frame.properties:
        raise InputError(
            f"color_by must be one of the frame's properties {list(frame.properties)}, "
            f"got {name!r}."
        )
    values = frame.properties[name]
    if values.dtype.kind not in "biuf" and (count := len(np.unique(values))) > MAX_TEXT_CATEGORIES:
        raise InputError(
            f"color_by={name!r} is text with {count:,} distinct values; "
            f"the limit is {MAX_TEXT_CATEGORIES}."
        )
    return values
