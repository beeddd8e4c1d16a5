"""Load the shipped plasticity models, and select one for a frame."""

from functools import cache
from typing import Any

from glassexplore.features.foam.conditions import get_known_drive
from glassexplore.learn.plasticity.domain import NoisyFrameError, compute_force_imbalance
from glassexplore.learn.plasticity.model import PlasticityModel
from glassexplore.learn.registry import load_model
from glassexplore.particles import Frame
from glassexplore.settings.foam import ANY_PRESET, DEFAULT_PRESET, MODEL_PRESETS, MODELS
from glassexplore.support.errors import InputError
from glassexplore.support.storage import get_resource_path

# What rounding to about 1e-4 gives. `mechanics` accepts more, but `measured` is then the better.
_MAX_IMBALANCE = -3.5


def plasticity_model(
    name: str = "mechanics", lag: float = 300, preset: str = ANY_PRESET
) -> PlasticityModel:
    r"""A shipped model that predicts from one frame of a foam which discs will rearrange.

    Its `predict` gives each disc's $\log_{10} D^2_\mathrm{min}$ over the next `lag`, and its
    `probability` the chance of a neighbour change. `lag` is 50, 100, 200, 300, 600, 900 or 1200.

    | `name` | what it sees |
    |---|---|
    | `mechanics` | the net forces and their linear response; it needs exact positions |
    | `measured` | the same after a brief relaxation; for noisy positions or an unknown drive |
    | `geometry` | positions and sizes, but no net forces |
    | `graph` | only the bonds between neighbours, and where the boundaries are |
    | `position` | only where a disc is in the channel: the baseline |
    | `ridge`, `mlp`, `logistic` | the paper's descriptors |

    The `preset` "any" serves every foam. "stated" and "published" give a model that was trained
    for that foam alone, if one ships, and otherwise the one for any foam. The paper's three models
    exist only for these two, and for "any" are those of "stated".

    Units: frames may be in any unit of length, and $D^2_\mathrm{min}$ is in its square. `lag` and
    the frame's drive are in the foam's units.

    Limits: a model refuses, with `InputError`, a frame unlike those it was trained on. For "any"
    those have φ from 0.8 to 1.6, a polydispersity up to 0.3, a drive up to 0.003, an obstacle of up
    to 11 diameters or none, and walls 5 to 200 diameters apart.

    >>> frame = gx.Foam(n=300, obstacle_diameter=3).advance(1000)
    >>> gx.plasticity_model("geometry", lag=600).predict(frame).shape
    (300,)
    """
    if preset not in MODEL_PRESETS:
        choices = ", ".join(MODEL_PRESETS)
        raise InputError(f"There is no preset {preset!r}. The presets are: {choices}.")
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. The models are: {', '.join(MODELS)}.")
    return _load_shipped_model(name, resolve_preset(name, preset)).at(lag)


def resolve_preset(name: str, preset: str = ANY_PRESET) -> str:
    """Return the preset that `plasticity_model(name, preset=preset)` was trained for."""
    available = (
        candidate
        for candidate in (preset, ANY_PRESET)
        if get_resource_path("data", "foam", candidate, f"{name}.nc").exists()
    )
    return next(available, DEFAULT_PRESET)


def model_for(frame: Frame) -> tuple[str, str]:
    """The name of the best shipped model that `frame` supports, and a sentence that says why.

    Raises InputError, with the cause, if it supports none.
    """
    try:
        plasticity_model("measured").check(frame)
    except NoisyFrameError:
        return _format_choice(
            "position", "the discs overlap as if they were off by over 0.15 diameters"
        )
    if not get_known_drive(frame):
        return _format_choice(
            "measured", "the frame states no drive in the range that 'mechanics' needs"
        )
    if compute_force_imbalance(plasticity_model("mechanics").features(frame)) > _MAX_IMBALANCE:
        return _format_choice(
            "measured",
            "the forces in the frame do not balance: its positions or diameters are noisy or "
            "rounded, or its force law is not ours",
        )
    return _format_choice("mechanics", "the drive is stated and the forces balance")


def _format_choice(name: str, reason: str) -> tuple[str, str]:
    return name, f"Chose '{name}', as {reason}."


@cache
def _load_shipped_model(name: str, preset: str) -> Any:
    return load_model(get_resource_path("data", "foam", preset, f"{name}.nc"))
