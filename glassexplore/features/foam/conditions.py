"""The physical parameters of a foam, read from one of its frames."""

import numpy as np

from glassexplore.particles import Frame
from glassexplore.settings.foam import PRESETS
from glassexplore.simulate.foam.forces import get_channel, require_diameters

DRIVE_RANGE = (0.9e-4, 3.3e-3)  # the slider's range, widened by 10%
_MIN_PRESET_PHI, _MAX_PRESET_PHI = sorted(preset["phi"] for preset in PRESETS.values())


def describe_conditions(frame: Frame) -> dict[str, float]:
    """Return the diameter statistics, channel and drive by name. Without walls the width is 0."""
    diameters, channel = require_diameters(frame), get_channel(frame)
    width = channel.walls[1] - channel.walls[0] if channel.walls else 0.0
    area = frame.box.lengths[0] * (width or frame.box.lengths[1])
    open_area = area - np.pi / 4 * channel.obstacle_diameter**2
    return {
        "mean diameter": float(diameters.mean()),
        "polydispersity": float(diameters.std() / diameters.mean()),
        "packing fraction": float(np.pi / 4 * (diameters**2).sum() / open_area),
        "obstacle diameter": float(channel.obstacle_diameter),
        "channel width": float(width),
        "driving force": float(channel.drive),
    }


def compute_cutoff_scale(frame: Frame) -> float:
    """Return the factor that keeps the paper's cutoffs either side of the first minimum of g(r).

    It is 1 for φ between those of the two presets, and outside follows the spacing, φ^(−1/2).
    """
    phi = round(describe_conditions(frame)["packing fraction"], 9)
    return float(np.sqrt(np.clip(phi, _MIN_PRESET_PHI, _MAX_PRESET_PHI) / phi))


def get_known_drive(frame: Frame) -> float:
    """Return the drive of `frame`, or 0 if it is outside `DRIVE_RANGE`."""
    drive = float(get_channel(frame).drive)
    return drive if DRIVE_RANGE[0] <= drive <= DRIVE_RANGE[1] else 0.0
