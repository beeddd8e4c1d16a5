"""Models that predict from one frame of a foam which discs will rearrange."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from glassexplore.features.foam.any_foam import compute_model_features
from glassexplore.features.foam.conditions import compute_cutoff_scale, describe_conditions
from glassexplore.features.units import compute_mean_diameter, rescale_frame, rescale_neighborhood
from glassexplore.learn.base import explain_rows, sample_background
from glassexplore.learn.explain.explanation import compute_partial_dependence
from glassexplore.learn.forecast import ForecastModel
from glassexplore.learn.plasticity.domain import Domain, require_in_domain, require_precision
from glassexplore.learn.plasticity.fine_tuning import calibrate_network, fine_tune_network
from glassexplore.learn.training.examples import (
    Pair,
    make_examples,
    select_pairs_at_one_lag,
    stack_examples,
)
from glassexplore.learn.training.network import Network
from glassexplore.learn.training.outcomes import (
    TARGETS,
    Cutoffs,
    make_paper_neighborhood,
    measure_target,
)
from glassexplore.learn.training.targets import get_output_index
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.measure.sizes import infer_relative_sizes
from glassexplore.particles import Frame
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.foam import ANY_PRESET
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress, scale_progress
from glassexplore.support.storage import PathLike, load_dataset

BACKGROUND_ROWS = 128


@dataclass(frozen=True, eq=False)
class PlasticityModel(ForecastModel):
    """Predicts log10 D²min and neighbour changes `lag` ahead.

    Its own lengths are in mean diameters. It takes frames in any unit, and answers in theirs.
    """

    KIND = "plasticity model"
    JSON_FIELDS = ("name", "recipe", "lags", "lag", "thresholds", "cutoffs", "domain", "training")
    BACKGROUND_DIMENSION = "disc"
    targets = TARGETS

    name: str
    recipe: str  # the name of its feature set; see `compute_model_features`
    lags: tuple[float, ...]
    lag: float
    network: Network = field(repr=False)  # log10 D²min at each of `lags`, then the events' logits
    thresholds: tuple[float, ...] = field(repr=False)
    cutoffs: Cutoffs = field(repr=False)
    domain: Domain = field(repr=False)
    background: pd.DataFrame = field(repr=False)  # features of some training discs, for SHAP
    training: dict[str, Any] = field(repr=False)  # settings, seed and number of frames

    def features(self, frame: Frame, *, check: bool = False) -> pd.DataFrame:
        """N × M inputs. `attrs["unit"]` is the model's unit of length in the frame's."""
        scaled = rescale_frame(frame, self._compute_length_unit(frame))
        if check:
            require_in_domain(scaled, self.domain)
        features = compute_model_features(scaled, self.recipe)
        if not features.columns.equals(self.background.columns):
            raise InputError("The model was made with other features. Train it again.")
        if check:
            require_precision(features, self.background)
        features.attrs["unit"] = self._compute_length_unit(frame)
        return features

    def predict(self, frame: Frame | pd.DataFrame) -> np.ndarray:
        """(N,) log10 D²min."""
        return self.forecast(frame).log_d2min

    def neighborhood(self, frame: Frame) -> Neighborhood:
        """The neighbourhood that defines the targets, in the unit of `frame`."""
        stored = self.training.get("neighborhood")
        neighborhood = (
            Neighborhood.from_dict(stored) if stored else make_paper_neighborhood(self.cutoffs)
        )
        unit = self._compute_length_unit(frame)
        if self.training.get("settings") == ANY_PRESET:  # its cutoffs follow the packing
            unit *= compute_cutoff_scale(frame)
        return rescale_neighborhood(neighborhood, 1 / unit)

    def output(self, target: str = "d2min", features: pd.DataFrame | None = None) -> Network:
        """From features to log10 D²min, or for "events" to the log-odds of a neighbour change.

        D²min is in the unit of the frame that gave `features`, or else in mean diameters.
        """
        column = get_output_index(target, TARGETS, self.lag, self.lags)
        shift = _compute_log_area(features) if target == "d2min" else 0.0
        return self.network.select(column).transform_outputs([[1.0]], shift)

    def explain(
        self, frame: Frame | pd.DataFrame, target: str = "d2min", discs: ArrayLike | None = None
    ) -> Iterator[xr.Dataset]:
        """Yield SHAP estimates of `output(target)`, for the rows `discs` or for all."""
        features = self._get_features(frame)
        return explain_rows(self.output(target, features), features, discs, self.background)

    def partial_dependence(
        self, feature: str, target: str = "d2min", features: pd.DataFrame | None = None
    ) -> pd.Series:
        """The mean `output(target)` by the value of `feature`, over `features` or `background`."""
        rows = self.background if features is None else features
        return compute_partial_dependence(self.output(target, features), rows, feature)

    @validate_keywords
    def fine_tune(
        self,
        frames: Iterable[Frame] | Iterable[Pair],
        cutoffs: Cutoffs | Neighborhood | None = None,
        *,
        steps: int = 300,
        seed: int = 0,
        progress: Progress = ignore_progress,
    ) -> PlasticityModel:
        """The model adapted to a run, or to (before, after) pairs; `cutoffs` are in their unit.

        The result fits frames like these, at their lag, and no longer those it came from.
        """
        pairs, lag = select_pairs_at_one_lag(frames)
        largest_frame = max((before for before, _ in pairs), key=len)
        unit, rng = self._compute_length_unit(largest_frame), np.random.default_rng(seed)
        if cutoffs is None:
            cutoffs = (
                Neighborhood.from_frames(largest_frame)
                if infer_relative_sizes(largest_frame)
                else self.neighborhood(largest_frame)
            )
        neighborhood = (
            cutoffs if isinstance(cutoffs, Neighborhood) else make_paper_neighborhood(cutoffs)
        )
        neighborhood = rescale_neighborhood(neighborhood, unit)
        examples = make_examples(
            [(rescale_frame(before, unit), rescale_frame(after, unit)) for before, after in pairs],
            self.features,
            lambda *pair: np.array(
                [measure_target(name, neighborhood, *pair) for name in TARGETS], np.float32
            ),
            scale_progress(progress, 0, 0.5),
        )
        table, targets = stack_examples(examples)
        column = self.lags.index(self.lag)
        network = self.network.select(column, len(self.lags) + column)
        network = fine_tune_network(
            network, table.to_numpy(), targets, steps, rng, scale_progress(progress, 0.5, 1)
        )
        network, thresholds = calibrate_network(network, examples, refit_d2min=False)
        domain = describe_conditions(rescale_frame(largest_frame, unit))
        training = {"fine_tuned_from": self.training, "seed": seed, "frames": len(examples)}
        return replace(
            self,
            lags=(lag,),
            lag=lag,
            network=network,
            thresholds=thresholds,
            cutoffs=(neighborhood.inner, neighborhood.outer),
            domain={name: domain[name] for name in self.domain},
            background=sample_background(table, BACKGROUND_ROWS, rng),
            training=training | {"neighborhood": neighborhood.to_dict()},
        )

    @classmethod
    def load(cls, path: PathLike) -> PlasticityModel:
        """Read a file that `save` wrote. `gx.load_model` reads any kind of model."""
        return cls.from_dataset(load_dataset(path, cls.KIND))

    def _encode_arrays(self) -> xr.Dataset:
        return self.network.to_dataset()

    @classmethod
    def _decode_arrays(cls, data: xr.Dataset) -> dict[str, Any]:
        return {"network": Network.from_dataset(data)}

    def _compute_outputs(self, frame: Frame | pd.DataFrame) -> tuple[np.ndarray, float]:
        features = self._get_features(frame)
        return self.network(features).astype(float), _compute_log_area(features)

    def _get_floor_unit(self, frame: Frame) -> float | None:
        is_fine_tuned = "neighborhood" in self.training
        return None if is_fine_tuned else self._compute_length_unit(frame)

    def _compute_length_unit(self, frame: Frame) -> float:
        return compute_mean_diameter(frame, self.domain["mean diameter"])


def _compute_log_area(features: pd.DataFrame | None) -> float:
    """Return the offset from log10 D²min in the model's unit to that in the unit of `features`."""
    return 0.0 if features is None else 2 * float(np.log10(features.attrs.get("unit", 1.0)))
