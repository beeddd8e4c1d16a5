"""Whether a frame is like those that a plasticity model was trained on."""

from typing import Any

import numpy as np
import pandas as pd

from glassexplore.features.foam.any_foam import ERROR_FEATURE
from glassexplore.features.foam.conditions import DRIVE_RANGE, describe_conditions
from glassexplore.particles import Frame
from glassexplore.support.errors import InputError

# By the names of `describe_conditions`: the value in training, or [lowest, highest].
Domain = dict[str, Any]

# The (relative, absolute) tolerance of each quantity about its value in training.
_TOLERANCES = {
    "polydispersity": (0.0, 0.06),
    "packing fraction": (0.0, 0.06),
    "obstacle diameter": (0.2, 0.0),
    "channel width": (0.25, 0.0),
    "driving force": (0.3, 0.0),
}
_IMBALANCE_FEATURE = "force: D²min"
_MAX_IMBALANCE = -2.2  # what position noise of 3e-4 gives; by 1e-3 the model is useless
_MAX_LOG_ERROR = np.log10(0.15)


class NoisyFrameError(InputError):
    """The position errors of a frame exceed what the model tolerates."""


def make_any_foam_domain(needs_drive: bool = False) -> Domain:
    """Return the domain of the preset "any": the sliders' ranges, with a measurement margin."""
    return {
        "mean diameter": 1.0,
        "polydispersity": [0.0, 0.32],
        "packing fraction": [0.78, 1.63],
        "obstacle diameter": [0.0, 11.5],
        "channel width": [5.0, 200.0],
        "driving force": [DRIVE_RANGE[0] if needs_drive else 0.0, DRIVE_RANGE[1]],
    }


def require_in_domain(frame: Frame, domain: Domain) -> None:
    """Raise InputError, naming each quantity of `domain` from which `frame` is too far.

    The frame must have the domain's mean diameter, which sets the unit of length.
    """
    conditions, mismatches = describe_conditions(frame), []
    for name, (relative, absolute) in _TOLERANCES.items():
        if isinstance(expected := domain.get(name), list):
            if not expected[0] <= conditions[name] <= expected[1]:
                mismatches.append(
                    f"its {name} is {conditions[name]:.3g}, not {expected[0]:g} to {expected[1]:g}"
                )
        elif (
            expected is not None
            and abs(conditions[name] - expected) > relative * abs(expected) + absolute
        ):
            mismatches.append(f"its {name} is {conditions[name]:.3g}, not about {expected:.3g}")
    if mismatches:
        raise InputError(
            f"The model does not fit this frame: {'; '.join(mismatches)} (lengths are in mean "
            "diameters). State the walls, obstacle and drive if they are missing, or fine-tune "
            "the model on frames like it."
        )


def compute_force_imbalance(features: pd.DataFrame) -> float:
    """Return the 10th percentile of the log10 D²min that the net forces would cause."""
    return float(features[_IMBALANCE_FEATURE].quantile(0.1))


def require_precision(features: pd.DataFrame, training: pd.DataFrame) -> None:
    """Raise `NoisyFrameError` if `features` show more position noise than the model tolerates."""
    if ERROR_FEATURE in features:
        if features[ERROR_FEATURE].iloc[0] > max(_MAX_LOG_ERROR, training[ERROR_FEATURE].max()):
            raise NoisyFrameError(
                "The discs of this frame overlap as if their positions were off by well over 0.1 "
                "diameters. Check the diameters, or use the model 'position'."
            )
    elif _IMBALANCE_FEATURE in features:
        limit = max(_MAX_IMBALANCE, training[_IMBALANCE_FEATURE].median() + 1)
        if compute_force_imbalance(features) > limit:
            raise NoisyFrameError(
                "The forces in this frame are far from balanced: its positions are noisy or "
                "rounded, or it is not in steady flow. Use the model 'measured' instead."
            )
