"""Message passing on bonds, written once for NumPy, which predicts, and JAX, which trains."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from types import ModuleType
from typing import Any

import numpy as np
import xarray as xr

from glassexplore.features.graph import Graph

Weights = dict[str, Any]  # float32 arrays of NumPy or JAX

_BOND_INPUT_COUNT, _FILTER_COUNT = 8, 2


@dataclass(frozen=True, eq=False)
class GraphNetwork:
    """Maps a graph to (N, outputs): `shift` + `scale` × the result of `run_forward_pass`."""

    weights: Weights
    shift: np.ndarray  # (outputs,)
    scale: np.ndarray  # (outputs,)
    events: np.ndarray  # (outputs,) whether each is the logit of a 0/1 target

    @classmethod
    def initialize(
        cls, inputs: int, events: Sequence[bool], seed: int, width: int, layers: int
    ) -> GraphNetwork:
        weights = initialize_weights(
            inputs, len(events), np.random.default_rng(seed), width, layers
        )
        return cls(weights, np.zeros(len(events)), np.ones(len(events)), np.array(events))

    def __call__(self, graph: Graph) -> np.ndarray:
        return self.shift + self.scale * run_forward_pass(self.weights, graph)

    def select(self, *outputs: int) -> GraphNetwork:
        """Return the network with only the outputs at the indices `outputs`."""
        indices = list(outputs)
        readout = {name: self.weights[name][..., indices] for name in ("read", "read bias")}
        parts = self.shift[indices], self.scale[indices], self.events[indices]
        return GraphNetwork(self.weights | readout, *parts)

    def add_inputs(self, count: int) -> GraphNetwork:
        """Return the network with `count` more node inputs, whose weights are 0."""
        node = np.pad(self.weights["node"], ((0, count), (0, 0)))
        return replace(self, weights=self.weights | {"node": node})

    def find_receptive_field(self, graph: Graph, rows: np.ndarray) -> np.ndarray:
        """Return `rows`, followed by all other particles on which their outputs depend."""
        return np.concatenate(list(islice(graph.find_shells(rows), count_layers(self.weights) + 1)))

    def to_dataset(self) -> xr.Dataset:
        flat = np.concatenate([values.ravel() for values in self.weights.values()])
        arrays = {
            "shift": ("output", self.shift),
            "stretch": ("output", self.scale),
            "events": ("output", self.events),
        }
        shapes = [[name, values.shape] for name, values in self.weights.items()]
        return xr.Dataset(arrays | {"weights": ("weight", flat)}, attrs={"shapes": shapes})

    @classmethod
    def from_dataset(cls, data: xr.Dataset) -> GraphNetwork:
        shapes = dict(data.attrs["shapes"])
        parts = np.split(data["weights"].values, np.cumsum(list(map(np.prod, shapes.values()))))
        weights = {
            name: part.reshape(shapes[name]) for name, part in zip(shapes, parts[:-1], strict=True)
        }
        return cls(weights, *(data[name].values for name in ("shift", "stretch", "events")))


def initialize_weights(
    inputs: int, outputs: int, rng: np.random.Generator, width: int, layers: int
) -> Weights:
    """Return random weights whose output is 0. A particle's state has `width` components."""
    message_width = 2 * width // 3
    shapes = {
        "node": (inputs, 2 * width),
        "state": (width, width),
        "bond": (_BOND_INPUT_COUNT, message_width),
        "filter": (_FILTER_COUNT, message_width, message_width),
        "send": (layers, width, message_width),
        "mix": (layers, width + message_width, 2 * width),
        "update": (layers, width, width),
        "read": (width, outputs),
    }
    gains = {"update": 0.3, "read": 0.0}
    weights = {}
    for name, shape in shapes.items():
        weights[name] = rng.normal(0, gains.get(name, 1) * shape[-2] ** -0.5, shape)
        if name not in ("state", "update"):
            weights[f"{name} bias"] = np.full((*shape[:-2], shape[-1]), 0.5 * (name == "send"))
    return {name: values.astype(np.float32) for name, values in weights.items()}


def count_layers(weights: Weights) -> int:
    """Return the number of layers, which is the receptive field in bonds."""
    return len(weights["send"])


def aggregate_messages(filters: Any, messages: Any, neighbors: Any) -> Any:
    """Return each particle's sum, over its bonds, of `filters` × the neighbour's `messages`."""
    return sum(filters[slot] * messages[neighbors[slot]] for slot in range(len(neighbors)))


def compute_bond_filters(weights: Weights, graph: Graph, xp: ModuleType = np) -> list[Any]:
    """Return learned (slots, N, message) functions of each bond, which the layers use in turn.

    One for each layer would take as long as all the rest of the network.
    """
    encoded = _encode_bonds(graph.bonds.reshape(-1, 3), xp)
    hidden = xp.maximum(encoded @ weights["bond"] + weights["bond bias"], 0)
    present = graph.weights[..., None] / 3
    return [
        (hidden @ matrix + bias).reshape(*graph.weights.shape, len(bias)) * present
        for matrix, bias in zip(weights["filter"], weights["filter bias"], strict=True)
    ]


def run_forward_pass(weights: Weights, graph: Graph, xp: ModuleType = np) -> Any:
    """Return (N, outputs), computed with the array namespace `xp`."""
    filters = compute_bond_filters(weights, graph, xp)
    aggregators = [
        partial(aggregate_messages, bond_filter, neighbors=graph.neighbors)
        for bond_filter in filters
    ]
    return apply_layers(weights, graph.nodes, aggregators, xp)


def apply_layers(
    weights: Weights, nodes: Any, aggregators: Sequence[Callable[[Any], Any]], xp: ModuleType
) -> Any:
    """Apply the layers to `nodes`. Each sums messages by one of `aggregators`, in turn."""

    def apply_dense(name: str, values: Any, layer: Any = ...) -> Any:
        return values @ weights[name][layer] + weights[f"{name} bias"][layer]

    def apply_gate(values: Any) -> Any:
        half = values.shape[1] // 2
        return xp.maximum(values[:, :half], 0) * values[:, half:]

    state = apply_gate(apply_dense("node", nodes)) @ weights["state"]
    for k, aggregate in zip(range(count_layers(weights)), cycle(aggregators)):
        normalized = state * (1 / xp.sqrt(xp.mean(state * state, axis=1, keepdims=True) + 1))
        combined = xp.concatenate(
            [normalized, aggregate(apply_dense("send", normalized, k))], axis=1
        )
        state = state + apply_gate(apply_dense("mix", combined, k)) @ weights["update"][k]
    return apply_dense("read", state)


def compute_losses(outputs: Any, targets: Any, events: Any, xp: ModuleType = np) -> tuple[Any, Any]:
    """Return the mean loss, and the part of it from an error common to all particles.

    It is the squared error, or for the outputs that are logits of `events` the cross-entropy.
    `targets` is (N, outputs), with NaN where unknown.
    """
    known = ~xp.isnan(targets)
    truth, counts = xp.where(known, targets, 0), xp.maximum(known.sum(axis=0), 1)
    errors = xp.where(known & ~events, outputs - truth, 0)
    cross_entropy = xp.where(known & events, xp.logaddexp(0, outputs) - truth * outputs, 0)
    loss = xp.mean((errors**2 + cross_entropy).sum(axis=0) / counts)
    return loss, xp.mean((errors.sum(axis=0) / counts) ** 2)


def _encode_bonds(bonds: Any, xp: ModuleType) -> Any:
    """Encode each of `bonds` by its direction, its length, and its gap on three scales."""
    x, y, gap = bonds[:, 0], bonds[:, 1], bonds[:, 2]
    length = xp.sqrt(x * x + y * y + 1e-12)
    x, y = x / length, y / length
    gaps = [1.5 * xp.tanh(gap / scale) for scale in (0.05, 0.2, 0.8)]
    return xp.stack([x, y, x * x - y * y, 2 * x * y, 2 * length - 2, *gaps], axis=1)
