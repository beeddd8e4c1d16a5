"""Check that a frame is in the training domain of a mobility model."""

import numpy as np
import pandas as pd

from glassexplore.features.glass.mobility import GLOBAL_FEATURES
from glassexplore.particles import Frame
from glassexplore.support.errors import InputError

Domain = dict[str, list[float]]  # the lowest and highest of each quantity in training

TEMPERATURE, ENERGY = "temperature", "energy between cage centres"
# Tolerances around the domain. That of the energy covers the scatter of the smallest frames.
_MARGINS = {"density": 0.005, "share of A": 0.01, "activity": 0.0, TEMPERATURE: 1e-6, ENERGY: 0.06}
_MAX_TEMPERATURE_RATIO = 1.6  # at N = 256, the temperature that a frame shows scatters by about 12%


def describe_frame(frame: Frame, features: pd.DataFrame) -> dict[str, float]:
    temperature, energy = map(float, features[GLOBAL_FEATURES].iloc[0])
    return {
        "density": len(frame) / frame.box.area,
        "share of A": float(np.mean(frame.species == 0)),
        "activity": float(frame.active),
        TEMPERATURE: round(temperature, 6),
        ENERGY: energy,
    }


def compute_ranges(descriptions: list[dict[str, float]]) -> Domain:
    table = pd.DataFrame(descriptions)
    return {str(name): [float(values.min()), float(values.max())] for name, values in table.items()}


def require_within(description: dict[str, float], domain: Domain) -> None:
    for name, value in description.items():
        low, high = domain[name]
        if low - _MARGINS[name] <= value <= high + _MARGINS[name]:
            continue
        trained = f"{low:.4g}" if high - low < 1e-4 else f"{low:.4g} to {high:.4g}"
        cause = f"its {name} is {value:.4g}, and the model learned from {trained}"
        if name == "activity":
            cause = f"it is {'active' if value else 'passive'}, unlike the model's glasses"
        raise InputError(f"The model does not fit this glass: {cause}.")


def require_temperature(configurational_temperature: float, temperature: float) -> None:
    if (
        not temperature / _MAX_TEMPERATURE_RATIO
        < configurational_temperature
        < temperature * _MAX_TEMPERATURE_RATIO
    ):
        raise InputError(
            "The model does not fit this frame: its forces show a temperature of "
            f"{configurational_temperature:.2g}, not {temperature:.3g}. It needs a snapshot of "
            "a glass that runs at that temperature, neither minimised, averaged nor noisy."
        )
