"""Validate snapshots and their per-particle targets, and group those that are not independent."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import DisjointSet

from glassexplore.learn.evaluation.replicas import find_replica_groups
from glassexplore.measure.structure import compute_neighbor_distance
from glassexplore.particles import Frame, find_pairs
from glassexplore.support.errors import InputError

Targets = str | Iterable[ArrayLike | xr.Dataset]

_BOND_LENGTH, _BROKEN_BOND_LENGTH = 1.2, 1.8  # in nearest-neighbor distances
_MAX_SHARED_BOND_FRACTION = 0.5  # between independent snapshots


def as_snapshots(snapshots: Iterable[Frame]) -> list[Frame]:
    frames = list(snapshots) if isinstance(snapshots, Iterable) else [snapshots]
    for frame in frames:
        if not isinstance(frame, Frame):
            raise InputError(f"snapshots must be a list of frames, got a {type(frame).__name__}.")
    if len(frames) < 2:
        raise InputError(
            f"snapshots must have at least two frames, to train and to test, got {len(frames)}."
        )
    return frames


def list_targets(frames: Sequence[Frame], targets: Targets) -> list[ArrayLike | xr.Dataset]:
    """Return one entry of `targets` for each of `frames`."""
    if isinstance(targets, str):
        for index, frame in enumerate(frames):
            if targets not in frame.properties:
                raise InputError(
                    f"targets={targets!r} must be among the properties of snapshots[{index}], "
                    f"which are {list(frame.properties)}."
                )
        return [frame.properties[targets] for frame in frames]
    entries = list(targets) if isinstance(targets, Iterable) else [targets]
    if len(entries) != len(frames):
        raise InputError(
            f"targets must have an entry for each of the {len(frames):,} snapshots, got "
            f"{len(entries):,}."
        )
    return entries


def to_target_array(frame: Frame, target: ArrayLike | xr.Dataset, index: int) -> np.ndarray:
    """Return the (N,) `target` of the snapshot `frame` at `index`, with NaN where unknown."""
    array = target.get("move") if isinstance(target, xr.Dataset) else target
    values = np.asarray(array)
    if values.shape != (len(frame),) or values.dtype.kind not in "biuf":
        raise InputError(
            f"targets must have a number for each of the {len(frame):,} particles of "
            f"snapshots[{index}], got {values.dtype} of shape {values.shape}."
        )
    if isinstance(array, xr.DataArray) and "id" in array.coords:
        values = values[_find_target_rows(frame, array.id.values, index)]
    return np.where(np.isfinite(values), values, np.nan).astype(float)


def _find_target_rows(frame: Frame, ids: np.ndarray, index: int) -> np.ndarray:
    """Return the (N,) position in `ids` of each particle of the snapshot `frame` at `index`."""
    if np.array_equal(ids, frame.ids):
        return np.arange(len(frame))
    if not np.array_equal(np.sort(rows := frame.find(ids)), np.arange(len(frame))):
        raise InputError(f"targets[{index}] must have the particle ids of snapshots[{index}].")
    return np.argsort(rows)


def find_snapshot_groups(frames: Sequence[Frame]) -> np.ndarray:
    """Return a group index for each of `frames`, from 0 in order of appearance.

    Copies of a frame are in one group, and so are consecutive frames that share most bonds.
    """
    labels = find_replica_groups([[frame] for frame in frames])
    groups = DisjointSet(labels)
    for index, (before, after) in enumerate(pairwise(frames)):
        if _shares_most_bonds(before, after):
            groups.merge(labels[index], labels[index + 1])
    return pd.factorize(np.array([groups[label] for label in labels]))[0]


def _shares_most_bonds(before: Frame, after: Frame) -> bool:
    distance = compute_neighbor_distance(before)
    bonds = find_pairs(before, _BOND_LENGTH * distance)
    positions = np.vstack([after.positions, [np.nan, np.nan]])[before.match(after)]
    lengths = np.hypot(*after.box.minimum_image(positions[bonds.j] - positions[bonds.i]).T)
    return bool(np.mean(lengths < _BROKEN_BOND_LENGTH * distance) > _MAX_SHARED_BOND_FRACTION)
