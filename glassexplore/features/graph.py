"""A frame as a graph: per-particle inputs, and the bonds to each particle's nearest neighbors."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassexplore.features.foam.conditions import describe_conditions
from glassexplore.measure.structure import MAX_PARTIAL_SPECIES
from glassexplore.particles import Frame, find_neighbors
from glassexplore.simulate.foam.forces import (
    compute_obstacle_offsets,
    get_channel,
    require_diameters,
)
from glassexplore.support.errors import InputError

NEIGHBORS = 8
SPECIES = "species: "
SIZE_SCALE = 5  # the first input is this times the diameter's excess over 1
_SEARCH_RADIUS_RANGE = (
    2.0,
    5.0,
)  # bounds on the search radius, which otherwise follows the largest diameter
_TIE_TOLERANCE = 1e-6  # gaps this close are tied, so that round-off does not select among them

_SLOTS = range(1, NEIGHBORS + 1)
_NEIGHBOR_COLUMNS = [f"bond {k}: to" for k in _SLOTS]
_BOND_COLUMNS = [f"bond {k}: {part}" for k in _SLOTS for part in ("x", "y", "gap")]


class Graph(NamedTuple):
    """Each particle has `NEIGHBORS` slots for bonds. Lengths are in about one diameter."""

    nodes: np.ndarray  # (N, inputs)
    neighbors: np.ndarray  # (NEIGHBORS, N): the row at the far end
    bonds: np.ndarray  # (NEIGHBORS, N, 3): its x and y, and the gap between the two surfaces
    weights: np.ndarray  # (NEIGHBORS, N): 1 for a bond, 0 for an empty slot

    @classmethod
    def from_frame(cls, frame: Frame, nodes: np.ndarray | pd.DataFrame) -> Graph:
        """Bond two particles if each is among the other's NEIGHBORS nearest, by surface gap."""
        n, sizes = len(frame), require_diameters(frame)
        search_radius = float(np.clip(sizes.max() + 0.2, *_SEARCH_RADIUS_RANGE))
        start, j, vectors = find_neighbors(frame, search_radius)
        i = np.repeat(np.arange(n), np.diff(start))
        gaps = np.sqrt(vectors[:, 0] ** 2 + vectors[:, 1] ** 2) - (sizes[i] + sizes[j]) / 2
        order = np.argsort(i * (search_radius + sizes.max()) + gaps)
        slot = np.arange(len(i)) - start[i]
        gap_limits = np.full(n, np.inf)  # the smallest gap that gets no slot
        first_excluded = np.flatnonzero(slot == NEIGHBORS)
        gap_limits[i[first_excluded]] = gaps[order[first_excluded]] - _TIE_TOLERANCE
        kept = np.flatnonzero(gaps[order] < np.minimum(gap_limits[i], gap_limits[j[order]]))
        entries, selected = (slot[kept], i[kept]), order[kept]
        neighbors = np.tile(np.arange(n, dtype=np.int32), (NEIGHBORS, 1))
        bonds = np.zeros((NEIGHBORS, n, 3), np.float32)
        weights = np.zeros((NEIGHBORS, n), np.float32)
        neighbors[entries], weights[entries] = j[selected], 1
        bonds[entries] = np.column_stack([vectors[selected], gaps[selected]])
        return cls(np.asarray(nodes, np.float32), neighbors, bonds, weights)

    def to_table(self, inputs: Sequence[str]) -> pd.DataFrame:
        """Return a row per particle: its `inputs`, then its bonds. An empty slot has index -1."""
        neighbors = np.where(self.weights > 0, self.neighbors, -1).T
        bonds = self.bonds.transpose(1, 0, 2).reshape(len(neighbors), -1)
        parts = (self.nodes, list(inputs)), (neighbors, _NEIGHBOR_COLUMNS), (bonds, _BOND_COLUMNS)
        return pd.concat([pd.DataFrame(part, columns=names) for part, names in parts], axis=1)

    @classmethod
    def from_table(cls, table: pd.DataFrame, inputs: Sequence[str]) -> Graph:
        n = len(table)
        if not {*inputs, *_NEIGHBOR_COLUMNS, *_BOND_COLUMNS} <= set(table.columns):
            raise InputError("A graph network takes a frame, or the table of its own `features`.")
        neighbors = table[_NEIGHBOR_COLUMNS].to_numpy(np.int32).T
        if not np.array_equal(table.index, np.arange(n)) or neighbors.max(initial=-1) >= n:
            raise InputError("A graph network needs all rows of a frame's features, in order.")
        bonds = (
            table[_BOND_COLUMNS].to_numpy(np.float32).reshape(n, NEIGHBORS, 3).transpose(1, 0, 2)
        )
        nodes, is_bonded = table[list(inputs)].to_numpy(np.float32), neighbors >= 0
        neighbors = np.where(is_bonded, neighbors, np.arange(n, dtype=np.int32))
        return cls(nodes, neighbors, np.ascontiguousarray(bonds), is_bonded.astype(np.float32))

    def extract_subgraph(self, rows: np.ndarray) -> Graph:
        """Return the particles at `rows`, without their bonds to other particles."""
        new_indices = np.full(len(self.nodes), -1, np.int32)
        new_indices[rows] = np.arange(len(rows))
        neighbors = new_indices[self.neighbors[:, rows]]
        weights = self.weights[:, rows] * (neighbors >= 0)
        return Graph(self.nodes[rows], neighbors.clip(0), self.bonds[:, rows], weights)

    def find_shells(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Yield `rows`, then the particles one bond away, two bonds away, and so on."""
        is_visited = np.zeros(len(self.nodes), bool)
        while len(rows):
            yield rows
            is_visited[rows] = True
            reached = np.unique(self.neighbors[:, rows][self.weights[:, rows] > 0])
            rows = reached[~is_visited[reached]]


def compute_node_inputs(frame: Frame) -> dict[str, np.ndarray]:
    """Return every per-particle network input by name, as (N,) arrays of order 1."""
    conditions, (x, y) = (
        describe_conditions(frame),
        frame.box.fractional(frame.positions - frame.box.origin).T,
    )
    inputs = {
        "size": SIZE_SCALE * (require_diameters(frame) - 1),
        "packing fraction": 4 * (conditions["packing fraction"] - 1.15),
        "polydispersity": 10 * (conditions["polydispersity"] - 0.15),
        "x in the box": (4 * x - 2) * (not frame.box.periodic[0]),
        "y in the box": (4 * y - 2) * (not frame.box.periodic[1]),
    }
    inputs |= _compute_channel_inputs(frame)
    for number, name in enumerate(frame.species_names[:MAX_PARTIAL_SPECIES]):
        inputs[SPECIES + name] = frame.species == number
    return {name: np.broadcast_to(values, len(frame)) for name, values in inputs.items()}


def _compute_channel_inputs(frame: Frame) -> dict[str, Any]:
    """Return each particle's position in the channel and the channel's settings, of order 1.

    The inputs for a missing wall, obstacle or drive are 0.
    """
    channel, (x, y) = get_channel(frame), compute_obstacle_offsets(frame).T
    radius, distance = channel.obstacle_diameter / 2, np.hypot(x, y) + 1e-12
    lower, upper = channel.walls or (-np.inf, np.inf)
    below, above = frame.positions[:, 1] - lower, upper - frame.positions[:, 1]
    obstacle = {
        "along the channel": np.tanh(x / 15),
        "across the channel": np.tanh(y / 8),
        "off the axis": np.tanh(np.abs(y) / 8),
        "cos θ": x / distance,
        "sin θ": y / distance,
        **_compute_proximities("obstacle", distance - radius, (0.1, 0.5, 2, 8)),
    }
    settings = {
        "obstacle diameter": radius / 3,
        "blocked share": 3 * radius / (upper - lower),
        "narrowness": 15 / (upper - lower),
        "shortness": 45 / frame.box.lengths[0] * (radius > 0),
        "drive": np.arcsinh(channel.drive / 4e-4),
    }
    return (
        {name: values * (radius > 0) for name, values in obstacle.items()}
        | _compute_proximities("wall", np.minimum(below, above), (0.1, 0.5, 2))
        | settings
    )


def _compute_proximities(
    name: str, distances: np.ndarray, lengths: Sequence[float]
) -> dict[str, np.ndarray]:
    return {f"{name} within {ell:g}": np.exp(-distances.clip(0) / ell) for ell in lengths}
