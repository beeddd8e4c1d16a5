"""A perceptron from the plasticity indicators of one frame to log10 D²min after shear."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from glassexplore.features.indicators import compute_smoothed_indicators
from glassexplore.learn.base import ParticleModel, explain_rows
from glassexplore.learn.explain.explanation import compute_partial_dependence
from glassexplore.learn.training.network import Network
from glassexplore.mechanics.identification import require_kob_andersen
from glassexplore.particles import Frame
from glassexplore.support.errors import InputError
from glassexplore.support.storage import get_resource_path, load_dataset

_SMOOTHING_STEPS = {"own": 0, "near": 2, "middle": 6, "far": 16}
# How far a frame may lie outside the range of the training frames.
_DOMAIN_MARGINS = {"density": 0.005, "fraction of A": 0.01, "energy": 0.05, "shear stress": 0.3}


@dataclass(frozen=True, eq=False)
class ShearModel(ParticleModel):
    """Predicts log10 D²min after a quasistatic shear by `strain`, which is one of `strains`."""

    KIND = "shear model"
    JSON_FIELDS = ("strains", "strain", "domain", "training")

    strains: tuple[float, ...]
    strain: float
    network: Network = field(repr=False)  # one output for each of `strains`
    domain: dict[str, list[float]] = field(repr=False)  # ranges of `describe_glass` in training
    background: pd.DataFrame = field(repr=False)  # features of some training particles, for SHAP
    training: dict[str, Any] = field(repr=False)

    def at(self, strain: float) -> ShearModel:
        """The same model for another of its strains."""
        if strain not in self.strains:
            raise InputError(f"strain must be one of {self.strains}, got {strain!r}.")
        return replace(self, strain=strain)

    def features(self, frame: Frame, *, check: bool = False) -> pd.DataFrame:
        """Each of `gx.compute_indicators` at four ranges of smoothing, a row for each particle."""
        glass = require_kob_andersen(frame) if check else frame
        features = compute_shear_features(glass)
        for name, value in describe_glass(glass, features).items() if check else ():
            (low, high), margin = self.domain[name], _DOMAIN_MARGINS[name]
            if not low - margin <= value <= high + margin:
                raise InputError(
                    f"The model does not fit this glass: the {name} of its inherent structure must "
                    f"be from {low - margin:.3g} to {high + margin:.3g}, got {value:.3g}. Train "
                    "one with gx.train_plasticity(runs, features=gx.compute_indicators)."
                )
        return features

    def predict(self, frame: Frame | pd.DataFrame) -> np.ndarray:
        """(N,) log10 D²min, for a frame or for its `features`."""
        return self._output(self._get_features(frame)).astype(float)

    def explain(
        self, frame: Frame | pd.DataFrame, particles: ArrayLike | None = None
    ) -> Iterator[xr.Dataset]:
        """Successive estimates of the SHAP values, for all particles or the rows `particles`."""
        return explain_rows(self._output, self._get_features(frame), particles, self.background)

    def partial_dependence(self, feature: str, features: pd.DataFrame | None = None) -> pd.Series:
        """The mean prediction by the value of `feature`, over `features` or some training rows."""
        rows = self.background if features is None else features
        return compute_partial_dependence(self._output, rows, feature)

    @property
    def _output(self) -> Network:
        return self.network.select(self.strains.index(self.strain))

    def _encode_arrays(self) -> xr.Dataset:
        return self.network.to_dataset()

    @classmethod
    def _decode_arrays(cls, data: xr.Dataset) -> dict[str, Any]:
        return {"network": Network.from_dataset(data)}


def compute_shear_features(frame: Frame) -> pd.DataFrame:
    tables = compute_smoothed_indicators(frame, _SMOOTHING_STEPS.values())
    named = [
        table.add_suffix(f" ({name})") for name, table in zip(_SMOOTHING_STEPS, tables, strict=True)
    ]
    return pd.concat(named, axis=1).astype(np.float32)


def describe_glass(frame: Frame, features: pd.DataFrame) -> dict[str, float]:
    """The quantities that decide whether the model fits a Kob-Andersen `frame`."""
    return {
        "density": len(frame) / frame.box.area,
        "fraction of A": float(np.mean(frame.species == 0)),
        "energy": float(features["energy: local (own)"].mean()),
        "shear stress": float(features["stress: shear (own)"].mean()),
    }


def shear_model(strain: float = 0.02) -> ShearModel:
    """The shipped model of where a glass will rearrange when it is sheared along +x.

    `predict(frame)` estimates each particle's log10 D²min, with a cutoff of 1.9, between the first
    frame of `gx.shear_quasistatic(frame)` and the one at `strain`: 0.01, 0.02, 0.03 or 0.05. It
    reads `gx.compute_indicators`, and runs no shear.

    Units: lengths in σ_AA.

    Limits: a Kob-Andersen glass of the usual density and composition; others are refused. It was
    trained at N = 1,000 and Tq = 0.35, on ages from 1.5 to 800 and earlier strains up to ±0.15.

    >>> frame = gx.Glass(n=1000, t_quench=0.35).advance(10)
    >>> gx.shear_model(strain=0.02).predict(frame).shape
    (1000,)
    """
    return _load_shipped_model().at(strain)


@cache
def _load_shipped_model() -> ShearModel:
    path = get_resource_path("data", "glass", "shear", "model.nc")
    return ShearModel.from_dataset(load_dataset(path, ShearModel.KIND))
