"""A graph network as a plasticity model: the shipped one for any foam, or one of your own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit

from glassexplore.features.custom import TargetFunction
from glassexplore.features.general import FeatureSpec
from glassexplore.features.graph import SIZE_SCALE, Graph
from glassexplore.features.units import rescale_neighborhood
from glassexplore.learn.evaluation.replicas import find_pair_groups
from glassexplore.learn.forecast import ForecastModel
from glassexplore.learn.graph.fitting import (
    LAYERS,
    WIDTH,
    fit_network,
    make_graph_samples,
    split_samples,
)
from glassexplore.learn.graph.influence import compute_occlusion
from glassexplore.learn.graph.network import GraphNetwork
from glassexplore.learn.graph.spec import (
    build_graph,
    check_frame,
    get_length_unit,
    is_foam_spec,
    make_custom_spec,
)
from glassexplore.learn.graph.training import require_jax
from glassexplore.learn.training.examples import Pair, select_pairs_at_one_lag
from glassexplore.learn.training.outcomes import (
    Cutoffs,
    Target,
    compute_cutoffs,
    make_paper_neighborhood,
)
from glassexplore.learn.training.targets import get_output_index, resolve_target
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.measure.sizes import infer_relative_sizes
from glassexplore.particles import Frame
from glassexplore.settings.base import validate_keywords
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress


@dataclass(frozen=True, eq=False)
class GraphModel(ForecastModel):
    """Predicts its `targets`, `lag` ahead, for all particles of a frame at once.

    The shipped model and those tuned from it have "d2min" and "events". One from
    `train_plasticity` has one of these, or the user's "own" numbers or "own events".

    It has no SHAP values and no partial dependence: see `influence`.
    """

    KIND = "graph model"
    JSON_FIELDS = ("targets", "lags", "lag", "recipe", "training", "thresholds")
    name: ClassVar[str] = "graph"

    targets: tuple[str, ...]
    lags: tuple[float, ...]
    lag: float
    recipe: FeatureSpec = field(repr=False)
    training: dict[str, Any] = field(repr=False)  # settings, seed and neighbourhood
    network: GraphNetwork = field(repr=False)  # the first target at each of `lags`, then the next
    curve: pd.DataFrame = field(repr=False)  # the loss in training and validation, by step
    thresholds: tuple[float, ...] = field(repr=False)  # of the event probability, at each lag
    own_target: TargetFunction | None = field(default=None, repr=False)

    @classmethod
    def fit(
        cls,
        pairs: Sequence[Pair],
        target: str,
        training: dict[str, Any],
        own_target: TargetFunction | None = None,
        steps: int | None = None,
        progress: Progress = ignore_progress,
        groups: np.ndarray | None = None,
    ) -> GraphModel:
        """Train a new network. `training` has the lag, the seed and any neighbourhood.

        If the `pairs` include replicas, `groups` has each pair's group.
        """
        spec, lag = make_custom_spec([before for before, _ in pairs]), training["lag"]
        shape = len(spec["inputs"]), [target.endswith("events")]
        network = GraphNetwork.initialize(*shape, training["seed"], WIDTH, LAYERS)
        untrained = cls(
            (target,), (lag,), lag, spec, training, network, pd.DataFrame(), (), own_target
        )
        return untrained._train(pairs, groups, steps, progress)

    @property
    def target(self) -> str:
        """What `predict` gives."""
        return self.targets[0]

    @property
    def measured(self) -> Target:
        """`target`, or the user's function, as `measure_target` takes it."""
        return resolve_target(self.target, self.own_target, self.training.get("target", ""))

    def check(self, frame: Frame) -> None:
        """Raise InputError if `frame` is unlike the training frames."""
        check_frame(self.recipe, frame)

    def features(self, frame: Frame, *, check: bool = False) -> pd.DataFrame:
        """The graph as a table, to be passed on whole. `attrs["unit"]` is its unit of length."""
        if check:
            self.check(frame)
        table = build_graph(self.recipe, frame).to_table(self.recipe["inputs"])
        table.attrs["unit"] = get_length_unit(self.recipe, frame)
        return table

    def predict(self, frame: Frame | pd.DataFrame) -> np.ndarray:
        """(N,) values or probabilities of `target`, with NaN at the edge of a field of view."""
        graph, unit = self._get_graph(frame)
        values = self._select_output(self.target, unit)(graph)[:, 0]
        if isinstance(frame, Frame) and (neighborhood := self.neighborhood(frame)):
            values[neighborhood.is_near_edge(frame)] = np.nan
        return expit(values) if self.target.endswith("events") else values

    def neighborhood(self, frame: Frame) -> Neighborhood | None:
        """The neighbourhood that defines the targets, in the unit of `frame`, or None."""
        if is_foam_spec(self.recipe):
            neighborhood = make_paper_neighborhood(compute_cutoffs(frame))
            return rescale_neighborhood(neighborhood, 1 / get_length_unit(self.recipe, frame))
        return Neighborhood.from_dict(self.training) if self.training.get("cutoff") else None

    def influence(
        self, frame: Frame | pd.DataFrame, particle: int, target: str | None = None, hops: int = 3
    ) -> pd.DataFrame:
        """How much each particle up to `hops` bonds away adds to the prediction for `particle`.

        That is the prediction (for events, its log-odds) less the one with the other's bonds cut.
        Particles are known by their rows; x, y and diameter are in the frame's unit.
        """
        graph, unit = self._get_graph(frame)
        if not isinstance(particle, int | np.integer) or not 0 <= particle < len(graph.nodes):
            raise InputError(
                f"particle must be a row from 0 to {len(graph.nodes) - 1}, got {particle!r}."
            )
        target = target or self.target
        table = compute_occlusion(self._select_output(target, unit), graph, int(particle), hops)
        table[["x", "y"]] *= unit
        diameters = (self.recipe.get("diameter") or unit) * (1 + graph.nodes[:, 0] / SIZE_SCALE)
        table.insert(2, "diameter", diameters[table.index])
        table.attrs |= {"target": target, "diameter": float(diameters[particle])}
        return table

    @validate_keywords
    def fine_tune(
        self,
        frames: Iterable[Frame] | Iterable[Pair],
        cutoffs: Cutoffs | Neighborhood | None = None,
        *,
        steps: int | None = None,
        seed: int = 0,
        groups: Sequence[int] | None = None,
        progress: Progress = ignore_progress,
    ) -> GraphModel:
        """Train a copy further on a run or (before, after) pairs; `cutoffs` are in their unit.

        The shipped model takes any particles, and then fits only frames like these, at their lag.
        Validation holds out whole `groups`, given as an integer for each pair. By default, pairs
        are grouped if some start from the same frame.
        """
        require_jax()
        pairs, lag = select_pairs_at_one_lag(frames)
        if groups is not None and len(groups) != len(pairs):
            raise InputError(
                f"groups must have one value for each of the {len(pairs)} pairs at the lag "
                f"{lag:g}, got {len(groups)}."
            )
        largest_frame, spec = max((before for before, _ in pairs), key=len), self.recipe
        if is_foam_spec(spec):
            spec = make_custom_spec([largest_frame], spec["inputs"])
            if cutoffs is None and (
                spec["unit"] != spec["diameter"] or infer_relative_sizes(largest_frame)
            ):
                cutoffs = Neighborhood.from_frames(largest_frame)
        else:
            self.check(largest_frame)
        neighborhood = cutoffs or self.neighborhood(largest_frame)
        if neighborhood and not isinstance(neighborhood, Neighborhood):
            neighborhood = make_paper_neighborhood(neighborhood)
        network = self.network.select(*map(self._get_output_index, self.targets))
        network = network.add_inputs(len(spec["inputs"]) - len(self.recipe["inputs"]))
        training = self.training | {"fine_tuned": True, "lag": lag, "seed": seed}
        training |= neighborhood.to_dict() if neighborhood else {}
        start = replace(self, lags=(lag,), lag=lag, recipe=spec, training=training, network=network)
        pair_groups = find_pair_groups(pairs) if groups is None else np.asarray(groups)
        return start._train(pairs, pair_groups, steps, progress)

    def _encode_arrays(self) -> xr.Dataset:
        return self.network.to_dataset().merge(self.curve.to_xarray())

    @classmethod
    def _decode_arrays(cls, data: xr.Dataset) -> dict[str, Any]:
        curve = data[["training", "validation"]].to_dataframe()
        return {"network": GraphNetwork.from_dataset(data), "curve": curve}

    def _compute_outputs(self, frame: Frame | pd.DataFrame) -> tuple[np.ndarray, float]:
        graph, unit = self._get_graph(frame)
        return self.network(graph), self._compute_log_area(unit)

    def _get_floor_unit(self, frame: Frame) -> float | None:
        return get_length_unit(self.recipe, frame) if is_foam_spec(self.recipe) else None

    def _train(
        self,
        pairs: Sequence[Pair],
        groups: np.ndarray | None,
        steps: int | None,
        progress: Progress,
    ) -> GraphModel:
        targets = (self.measured, *self.targets[1:])
        first, seed = pairs[0][0], self.training["seed"]
        samples = make_graph_samples(pairs, self.recipe, targets, self.neighborhood(first))
        training, validation = split_samples(samples, groups, seed)
        # A user's own target may have a direction, and so has a channel.
        symmetric = not self.own_target and not first.channel
        fitted = fit_network(self.network, training, validation, symmetric, steps, seed, progress)
        return replace(self, **fitted._asdict())

    def _get_graph(self, frame: Frame | pd.DataFrame) -> tuple[Graph, float]:
        if isinstance(frame, pd.DataFrame):
            return Graph.from_table(frame, self.recipe["inputs"]), frame.attrs.get("unit", 1.0)
        self.check(frame)
        return build_graph(self.recipe, frame), get_length_unit(self.recipe, frame)

    def _get_output_index(self, target: str) -> int:
        return get_output_index(target, self.targets, self.lag, self.lags)

    def _select_output(self, target: str, unit: float) -> GraphNetwork:
        network = self.network.select(self._get_output_index(target))
        return replace(
            network, shift=network.shift + self._compute_log_area(unit) * (target == "d2min")
        )

    def _compute_log_area(self, unit: float) -> float:
        """Return the offset from log10 D²min to the frame's unit, which a custom model uses."""
        return 2 * float(np.log10(unit)) if is_foam_spec(self.recipe) else 0.0
