"""Each disc's nearest neighbours as a rectangular table, so that features are plain numpy."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassexplore.features.averaging import build_averaging_matrix
from glassexplore.particles import Frame, find_neighbors
from glassexplore.simulate.foam.forces import compute_obstacle_offsets, require_diameters
from glassexplore.simulate.lanes.operations import broadcast, load, multiply_unfused, store
from glassexplore.simulate.lanes.vector import WIDTH
from glassexplore.support.jit import kernel

NEIGHBOR_COUNT = 10
SEARCH_RADIUS = 1.9
LENGTH_TOLERANCE = 1e-9  # of a length
# Either side of the first minimum of g(r), for a mean diameter of 1.
INNER_CUTOFF, OUTER_CUTOFF = 1.2, 1.4
_SCALES = ("near", "around", "far", "slope x", "slope y")

Columns = dict[str, np.ndarray]


class Shells(NamedTuple):
    """Arrays of (NEAREST, N), nearest first. A missing neighbor is the disc itself, at REACH.

    Each disc's entries are adjacent in memory, as kernels read them. Vectors are complex numbers.
    The channel has mirror symmetry, so features reflect the vectors of its lower half by `sides`.
    """

    partners: np.ndarray
    vectors: np.ndarray
    lengths: np.ndarray
    sizes: np.ndarray  # σij
    sides: np.ndarray  # (N,) 1 above the obstacle's centre, -1 below
    average: tuple[np.ndarray, np.ndarray, np.ndarray]  # over two diameters, as a CSR matrix

    @property
    def directions(self) -> np.ndarray:
        return self.vectors / self.lengths

    @property
    def overlaps(self) -> np.ndarray:
        return np.maximum(1 - self.lengths / self.sizes, 0.0)

    def to_mirrored_columns(self, name: str, values: np.ndarray) -> Columns:
        """Return the components of (N,) vectors or traceless tensors, reflected by `sides`."""
        return {f"{name} along": values.real, f"{name} across": values.imag * self.sides}


def find_shells(frame: Frame) -> Shells:
    diameters, n = require_diameters(frame), len(frame)
    start, neighbors, bonds = find_neighbors(frame, SEARCH_RADIUS)
    counts = np.diff(start)
    ranks = np.arange(max(NEIGHBOR_COUNT + 1, counts.max()))
    entries = np.where(ranks < counts[:, None], start[:-1, None] + ranks, len(neighbors))
    vectors = np.append(bonds[:, 0] + 1j * bonds[:, 1], 0)
    lengths = np.append(np.maximum(np.abs(vectors[:-1]), 1e-9), SEARCH_RADIUS)
    ranked = np.take_along_axis(entries, np.argsort(lengths[entries])[:, : NEIGHBOR_COUNT + 1], 1)
    # On a lattice, round-off would select part of a shell of tied neighbors, so drop all of it.
    is_tied = lengths[ranked[:, :-1]] > lengths[ranked[:, -1:]] - LENGTH_TOLERANCE
    nearest = np.where(is_tied, len(neighbors), ranked[:, :-1])
    is_present, discs = nearest < len(neighbors), np.arange(n)[:, None]
    partners = np.where(is_present, np.append(neighbors, 0)[nearest], discs)
    sizes = np.where(is_present, (diameters[discs] + diameters[partners]) / 2, 1.0)
    sides = np.where(compute_obstacle_offsets(frame)[:, 1] < 0, -1.0, 1.0)
    matrix = build_averaging_matrix(frame).astype(np.float32)
    average = (
        matrix.indptr.astype(np.uint64),
        matrix.indices.astype(np.uint32),
        matrix.data,
    )
    return Shells(partners.T, vectors[nearest].T, lengths[nearest].T, sizes.T, sides, average)


def average_over_neighbors(
    shells: Shells, columns: Columns, with_gradient: Container[str] = ()
) -> Columns:
    """Average up to WIDTH `columns` over about 1, 2 and 4 diameters.

    Those named in `with_gradient` also get the gradient of the first average.
    """
    assert len(columns) <= WIDTH
    values = np.array(list(columns.values()), np.float32)
    tables = _average_columns(shells.average, shells.partners, shells.vectors, shells.sides, values)
    return {
        f"{name}, {scale}": table[k]
        for scale, table in zip(_SCALES, tables, strict=True)
        for k, name in enumerate(columns)
        if name in with_gradient or not scale.startswith("slope")
    }


def as_table(columns: Columns) -> pd.DataFrame:
    values = np.array(list(columns.values()), np.float32)
    return pd.DataFrame(values.T, columns=list(columns), copy=False)


def add_family_prefix(name: str, columns: Columns, qualifier: str = "") -> Columns:
    """Prefix `columns` with the family `name` and a `qualifier`: "response: slow D²min"."""
    prefix = f"{name}: {qualifier}".strip()
    return {f"{prefix} {column}": values for column, values in columns.items()}


@kernel
def _average_columns(
    average: tuple[np.ndarray, np.ndarray, np.ndarray],
    partners: np.ndarray,
    vectors: np.ndarray,
    sides: np.ndarray,
    values: np.ndarray,
) -> np.ndarray:
    """Return (5, C, N) averages and gradients, as in `_SCALES`, of (C, N) `values`.

    Each column has a vector lane. Keep the order and rounding of the averages: a stored model may
    have weights on the round-off of a column that is otherwise constant.
    """
    (start, neighbors, weights), (count, n) = average, values.shape
    tables = np.empty((len(_SCALES), count, n), np.float32)
    old, new = np.zeros(n * WIDTH, np.float32), np.zeros(n * WIDTH, np.float32)
    for disc in range(n):
        for column in range(count):
            old[disc * WIDTH + column] = values[column, disc]
    for scale, repeats in enumerate((1, 3, 8)):
        for _ in range(repeats):
            for disc in range(n):
                total = broadcast(0)
                for entry in range(start[disc], start[disc + 1]):
                    total += multiply_unfused(weights[entry], load(old, neighbors[entry] * WIDTH))
                store(new, disc * WIDTH, total)
            old, new = new, old
        _copy_lanes(old, tables[scale])
        for axis in range(0 if scale else 2):
            for disc in range(n):
                total, center = broadcast(0), load(old, disc * WIDTH)
                for rank in range(len(partners)):
                    bond = vectors[rank, disc]
                    step = bond.imag * sides[disc] if axis else bond.real
                    total += step * (load(old, partners[rank, disc] * WIDTH) - center)
                store(new, disc * WIDTH, total)
            _copy_lanes(new, tables[3 + axis])
    return tables


@kernel
def _copy_lanes(lanes: np.ndarray, table: np.ndarray) -> None:
    for disc in range(table.shape[1]):
        for column in range(len(table)):
            table[column, disc] = lanes[disc * WIDTH + column]
