"""Settings of the flowing foam."""

from typing import Any

import param

from glassexplore.settings.base import Settings
from glassexplore.settings.simulation import SimulationSettings
from glassexplore.support.errors import InputError

# "stated" is the paper's text; "published" is what its figures were computed with.
PRESETS: dict[str, dict[str, float]] = {
    "stated": {"phi": 1.2, "obstacle_diameter": 10.0},
    "published": {"phi": 1.0931, "obstacle_diameter": 5.0},
}
DEFAULT_PRESET = "stated"
ANY_PRESET = "any"  # the preset of a model that is valid over the range of every slider
MODEL_PRESETS = (ANY_PRESET, *PRESETS)
LAGS = (50, 100, 200, 300, 600, 900, 1200)
MODELS = {
    "ridge": "The paper's linear regression on Behler-Parrinello and boundary features",
    "mlp": "The paper's (8, 8) perceptron on the same features",
    "logistic": "The paper's weighted logistic regression for neighbour changes",
    "geometry": "A perceptron on positions and sizes alone",
    "mechanics": "A perceptron that also sees forces and their linear response",
    "measured": "Like mechanics, for noisy positions: it first lets the frame relax briefly",
    "graph": "A graph network that reads the pattern of bonds, and knows no force law",
    "position": "The baseline: it knows only where in the channel a disc is",
}
PAPER_MODELS = ("ridge", "mlp", "logistic")  # they ship for the presets only


class FoamSettings(SimulationSettings):
    phi = param.Number(
        PRESETS[DEFAULT_PRESET]["phi"],
        bounds=(0.1, 2.0),
        softbounds=(0.8, 1.6),
        step=0.01,
        label="Packing fraction φ",
        doc="Area of the discs over the area open to them. Below about 0.84 nothing is jammed.",
    )
    polydispersity = param.Number(
        0.15,
        bounds=(0.0, 0.4),
        softbounds=(0.0, 0.3),
        step=0.01,
        label="Polydispersity δ",
        doc="Standard deviation of the diameters, whose mean is 1. Near 0 the foam crystallises.",
    )
    f_ext = param.Number(
        1e-3,
        bounds=(0.0, 0.1),
        softbounds=(1e-4, 3e-3),
        step=1e-4,
        label="Driving force",
        doc="Force along the channel on every disc. Below a yield force the flow arrests.",
    )
    obstacle_diameter = param.Number(
        PRESETS[DEFAULT_PRESET]["obstacle_diameter"],
        bounds=(0.0, None),
        softbounds=(0.0, 11.0),
        step=0.5,
        label="Obstacle diameter",
        doc="In mean disc diameters; 0 is an empty channel.",
    )
    n = param.Integer(900, bounds=(30, 1_000_000), label="Discs N", doc="Number of discs.")
    seed = param.Integer(0, bounds=(0, 2**63 - 1), doc="The same seed gives the same run.")


class PerturbationSettings(Settings):
    d = param.Number(
        0.3,
        bounds=(0.0, 2.0),
        softbounds=(0.0, 1.0),
        step=0.05,
        label="Perturbation d",
        doc="Each coordinate of each disc is moved at random by up to d/2.",
    )
    replicas = param.Integer(10, bounds=(1, 1000), doc="Number of perturbed copies.")


class NoiseSettings(Settings):
    noise = param.Number(
        0.0,
        bounds=(0.0, None),
        softbounds=(0.0, 0.1),
        label="Noise",
        doc="Standard deviation of the error of each coordinate.",
    )
    size_error = param.Number(
        0.0, bounds=(0.0, 1.0), doc="Standard deviation of each diameter's relative error."
    )


def make_foam_settings(preset: str = DEFAULT_PRESET, **changes: Any) -> FoamSettings:
    """Return the settings of `preset`, overridden by `changes`."""
    if preset not in PRESETS:
        raise InputError(f"preset must be one of {', '.join(PRESETS)}, got {preset!r}.")
    return FoamSettings(**{**PRESETS[preset], **changes})
