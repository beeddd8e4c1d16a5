"""Models that predict from one frame of a glass which particles will move."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from glassexplore.features.glass.mobility import GLOBAL_FEATURES, compute_mobility_features
from glassexplore.features.glass.temperature import compute_configurational_temperature
from glassexplore.learn.base import ParticleModel, explain_rows, sample_background
from glassexplore.learn.explain.explanation import compute_partial_dependence
from glassexplore.learn.mobility.domain import (
    TEMPERATURE,
    Domain,
    compute_ranges,
    describe_frame,
    require_temperature,
    require_within,
)
from glassexplore.learn.mobility.fitting import (
    SCALES,
    fine_tune_mobility_network,
    measure_pair_outcomes,
)
from glassexplore.learn.training.examples import Pair, select_pairs_at_one_lag
from glassexplore.learn.training.network import Network
from glassexplore.learn.training.targets import get_output_index, require_lag
from glassexplore.particles import Frame
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.glass import GlassSettings
from glassexplore.settings.mobility import MODELS, TARGETS
from glassexplore.simulate.glass.initialization import as_mixture
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress, scale_progress
from glassexplore.support.storage import get_resource_path, load_dataset

BACKGROUND_ROWS = 512
_SIMILAR_ROWS = 96  # of those, from the glasses most similar to the explained one


@dataclass(frozen=True, eq=False)
class MobilityModel(ParticleModel):
    """Predicts each particle's `target`, `lag` ahead, as a mean over replicas."""

    KIND = "mobility model"
    JSON_FIELDS = ("name", "lags", "lag", "target", "domain", "training")
    BACKGROUND_DIMENSION = "particle"

    name: str
    lags: tuple[float, ...]
    lag: float
    target: str
    network: Network = field(repr=False)  # each target over its scale, at each of `lags`
    domain: Domain = field(repr=False)
    background: pd.DataFrame = field(repr=False)  # features of some training particles, for SHAP
    training: dict[str, Any] = field(repr=False)

    def at(self, lag: float, target: str | None = None) -> MobilityModel:
        """The same model for another of its lags, or for the other target."""
        require_lag(lag, self.lags)
        if (target := target or self.target) not in TARGETS:
            raise InputError(f"target must be one of {', '.join(TARGETS)}, got {target!r}.")
        return replace(self, lag=lag, target=target)

    def check(self, frame: Frame, t_quench: float | None = None) -> None:
        """Raise InputError if `frame` is unlike the training frames."""
        self.features(frame, t_quench, check=True)

    def features(
        self, frame: Frame, t_quench: float | None = None, *, check: bool = False
    ) -> pd.DataFrame:
        """N × M inputs. Without `t_quench`, the temperature is read from the frame's forces."""
        glass = as_mixture(frame)
        configurational_temperature = compute_configurational_temperature(glass)
        if t_quench is None:
            t_min, t_max = self.domain[TEMPERATURE]
            t_quench = min(max(configurational_temperature, t_min), t_max)
        GlassSettings(n=len(glass), t_quench=t_quench)  # validates both
        if check:
            require_within({TEMPERATURE: t_quench}, self.domain)
            require_temperature(configurational_temperature, t_quench)
        features = compute_mobility_features(glass, t_quench, trial=self.name == "trial")
        if check:
            require_within(describe_frame(glass, features), self.domain)
        return features

    def predict(self, frame: Frame | pd.DataFrame, t_quench: float | None = None) -> np.ndarray:
        """(N,) values of `target`, for a frame at the temperature `t_quench` or its `features`."""
        return self._rescale_outputs(self._selected_network(self._get_features(frame, t_quench)))

    def explain(
        self,
        frame: Frame | pd.DataFrame,
        t_quench: float | None = None,
        particles: ArrayLike | None = None,
    ) -> Iterator[xr.Dataset]:
        """Yield SHAP estimates of the prediction, for the rows `particles` or for all.

        The background is training particles in glasses of about this temperature and energy.
        """
        features = self._get_features(frame, t_quench)
        training_globals, frame_globals = (
            self.background[GLOBAL_FEATURES],
            features[GLOBAL_FEATURES].mean(),
        )
        distances = (
            ((training_globals - frame_globals) / training_globals.std().clip(1e-6)) ** 2
        ).sum(axis=1)
        background = self.background.loc[distances.nsmallest(_SIMILAR_ROWS).index].assign(
            **frame_globals
        )
        return explain_rows(
            self._selected_network, features, particles, background, self._rescale_outputs
        )

    def partial_dependence(self, feature: str, features: pd.DataFrame | None = None) -> pd.Series:
        """The mean prediction by the value of `feature`, over `features` or the `background`."""
        rows = self.background if features is None else self._get_features(features)
        return compute_partial_dependence(
            self._selected_network, rows, feature, self._rescale_outputs
        )

    @validate_keywords
    def fine_tune(
        self,
        frames: Iterable[Frame] | Iterable[Pair],
        t_quench: float | None = None,
        *,
        steps: int = 300,
        seed: int = 0,
        progress: Progress = ignore_progress,
    ) -> MobilityModel:
        """The model adapted to a run at the temperature `t_quench`, or to (before, after) pairs.

        The result fits frames like these, at their lag, and no longer those it came from.
        """
        input_pairs, lag = select_pairs_at_one_lag(frames)
        pairs = [(as_mixture(before), after) for before, after in input_pairs]
        if t_quench is None:
            temperatures = [compute_configurational_temperature(before) for before, _ in pairs]
            t_quench = round(float(np.mean(temperatures)), 3)
        tables, targets, descriptions = [], [], []
        for index, (before, after) in enumerate(pairs):
            progress(index / len(pairs) / 2, "Features and targets")
            tables.append(self.features(before, t_quench))
            targets.append(measure_pair_outcomes(before, after))
            descriptions.append(describe_frame(before, tables[-1]))
        table, rng = pd.concat(tables, ignore_index=True), np.random.default_rng(seed)
        nearest = int(np.abs(np.log(np.divide(self.lags, lag))).argmin())
        network = self.network.select(nearest, len(self.lags) + nearest)
        network = fine_tune_mobility_network(
            network, table, np.vstack(targets), steps, rng, scale_progress(progress, 0.5, 1)
        )
        return replace(
            self,
            lags=(lag,),
            lag=lag,
            network=network,
            domain=compute_ranges(descriptions),
            background=sample_background(table, BACKGROUND_ROWS, rng),
            training={"fine_tuned_from": self.training, "seed": seed, "frames": len(pairs)},
        )

    def _encode_arrays(self) -> xr.Dataset:
        return self.network.to_dataset()

    @classmethod
    def _decode_arrays(cls, data: xr.Dataset) -> dict[str, Any]:
        return {"network": Network.from_dataset(data)}

    @property
    def _selected_network(self) -> Network:
        index = get_output_index(self.target, list(TARGETS), self.lag, self.lags)
        return self.network.select(index)

    def _rescale_outputs(self, outputs: np.ndarray) -> np.ndarray:
        return SCALES[self.target] * outputs.astype(float)

    def _get_features(
        self, frame: Frame | pd.DataFrame, t_quench: float | None = None
    ) -> pd.DataFrame:
        if not isinstance(frame, pd.DataFrame):
            return self.features(frame, t_quench, check=True)
        if not frame.columns.equals(self.background.columns):
            raise InputError("A mobility model takes a frame, or the table of its own `features`.")
        return frame


def mobility_model(lag: float = 300, target: str = "move", name: str = "trial") -> MobilityModel:
    r"""A shipped model of which particles of a glass will move, from one frame.

    `predict(frame, t_quench)` estimates what `gx.propensity` would measure with very many
    replicas: for the `target` "move" each particle's mean cage-relative move over `lag`, and for
    "bonds" the mean share of its bonds that break. `lag` is 10, 30, 100 or 300. The model needs no
    age. The `name` "structure" reads only the arrangement of the particles; "trial" also shakes it
    for a moment, and scores higher.

    Units: lengths in σ_AA, and times as in `gx.Glass`.

    Limits: the passive Kob-Andersen glass at Tq = 0.1 to 0.375 and ages 1 to 10⁴, with 256 to
    100,000 particles. Other densities, mixtures and temperatures are refused until the model is
    fine-tuned. The trial's noise depends on the order of the rows, and its path on the CPU.

    >>> frame = gx.Glass(n=1000, t_quench=0.25).advance(10)
    >>> gx.mobility_model(lag=300).predict(frame, t_quench=0.25).shape
    (1000,)
    """
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. The models are: {', '.join(MODELS)}.")
    return _load_shipped_model(name).at(lag, target)


@cache
def _load_shipped_model(name: str) -> MobilityModel:
    path = get_resource_path("data", "glass", "mobility", f"{name}.nc")
    return MobilityModel.from_dataset(load_dataset(path, MobilityModel.KIND))
