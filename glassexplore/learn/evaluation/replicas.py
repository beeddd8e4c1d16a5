"""Detect replicas: runs that share a frame, and so must stay on one side of every split.

Frames are compared as sets of positions, so row order, ids, time stamps, wrapping and rounding do
not matter. A fingerprint of every frame selects candidates, which are then compared by particle.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from glassexplore.particles import Frame
from glassexplore.support.progress import Progress, ignore_progress

# Bounds of the position tolerance, in nearest-neighbour distances. With neighbours 1 apart, they
# cover rounding to two decimals and to one.
_MIN_TOLERANCE, _MAX_TOLERANCE = 0.01, 0.1
# Between these bounds, the tolerance is this fraction of the motion to an adjacent frame. Thus
# independent runs of a cold crystal, which are as close as adjacent frames, are not replicas.
_MOTION_FRACTION = 0.5
_MIN_PARTICLES = 10  # smaller frames can coincide by chance
_MAX_FINGERPRINT_DISTANCE = 0.05  # rounding within _MAX_TOLERANCE gives about 0.03
# Candidates are compared nearest first. These limits keep that work linear in the number of runs.
_CANDIDATES_PER_RUN_PAIR, _MAX_MISMATCHES_PER_RUN = 3, 6
_MODE_COUNT = 24
_MODE_ANGLES = np.pi * (np.arange(_MODE_COUNT) + 0.5) / _MODE_COUNT
# In periods per mean spacing: near the main peak of S(k), where frames differ most.
_MODES = 0.9 * np.column_stack([np.cos(_MODE_ANGLES), np.sin(_MODE_ANGLES)])


def find_replica_groups(
    runs: Sequence[Sequence[Frame]], progress: Progress = ignore_progress
) -> np.ndarray:
    """(runs,) group indices, numbered from 0 in order of appearance.

    Runs that share any frame are in one group, transitively. Without replicas the result is
    `arange(len(runs))`. Every frame is loaded once, unless there is only one run.
    """
    if len(runs) < 2:
        return np.arange(len(runs))
    from sklearn.metrics import pairwise_distances_argmin_min  # slow to import

    locations, fingerprints = _compute_fingerprints(runs, progress)
    groups = DisjointSet(range(len(runs)))
    for run_index, current in list(locations.groupby("run"))[1:]:
        progress(1.0, "Checking for replicas")
        earlier = locations.iloc[: current.index[0]]
        nearest, distances = pairwise_distances_argmin_min(
            fingerprints[: len(earlier)], fingerprints[current.index]
        )
        candidates = earlier.assign(match=current.frame.to_numpy()[nearest], distance=distances)
        candidates = candidates[distances <= _MAX_FINGERPRINT_DISTANCE].sort_values("distance")
        mismatch_count = 0
        for other in candidates.groupby("run").head(_CANDIDATES_PER_RUN_PAIR).itertuples():
            if groups.connected(run_index, other.run):
                continue
            if _is_shared_frame(runs[other.run], other.frame, runs[run_index], other.match):
                groups.merge(run_index, other.run)
            elif (mismatch_count := mismatch_count + 1) == _MAX_MISMATCHES_PER_RUN:
                break
    return pd.factorize(np.array([groups[index] for index in range(len(runs))]))[0]


def find_pair_groups(pairs: Sequence[tuple[Frame, Frame]]) -> np.ndarray | None:
    """The replica group of each (before, after) pair; None unless two start from the same frame."""
    start_groups = find_replica_groups([pair[:1] for pair in pairs])
    return find_replica_groups(pairs) if len(set(start_groups)) < len(pairs) else None


def match_start_frames(run: Sequence[Frame], other_run: Sequence[Frame]) -> np.ndarray | None:
    """The row in `other_run[0]` of each particle of `run[0]`; None unless they are one frame."""
    if not _is_shared_frame(run, 0, other_run, 0):
        return None
    frame, other = run[0], other_run[0]
    tree = _build_tree(frame)
    matches = [_find_nearest(tree, frame, other, shift) for shift in _list_shifts(frame, other)]
    _, rows = min(matches, key=lambda match: match[0].max())
    return np.argsort(rows) if len(np.unique(rows)) == len(rows) else None


def _compute_fingerprints(
    runs: Sequence[Sequence[Frame]], progress: Progress
) -> tuple[pd.DataFrame, np.ndarray]:
    """The `run` and `frame` index of each frame that is large enough, and its fingerprint."""
    locations, fingerprints, frame_count = [], [], sum(map(len, runs))
    frames = ((r, f, frame) for r, run in enumerate(runs) for f, frame in enumerate(run))
    for position, (run_index, frame_index, frame) in enumerate(frames):
        progress(position / frame_count, "Checking for replicas")
        if len(frame) >= _MIN_PARTICLES:
            locations.append((run_index, frame_index))
            fingerprints.append(_compute_fingerprint(frame))
    return pd.DataFrame(locations, columns=["run", "frame"]), np.array(fingerprints)


def _compute_fingerprint(frame: Frame) -> np.ndarray:
    """Amplitudes of density modes, which do not depend on row order, wrapping or origin.

    They are scaled so that independent position errors move the fingerprint by less than their
    rms, in mean spacings.
    """
    box, particle_count = frame.box, len(frame)
    coordinates = box.fractional(frame.positions)
    # The bounds of a non-periodic axis may be inferred from the whole run, so use the frame's own.
    extents = np.where(box.periodic, 1.0, np.sqrt(12) * coordinates.std(axis=0))
    extents[extents == 0] = 1.0
    modes = np.rint(_MODES * np.sqrt(particle_count))
    phases = ((coordinates / extents) % 1).astype("f4") @ (2 * np.pi * modes.T).astype("f4")
    amplitudes = np.hypot(np.cos(phases).sum(axis=0), np.sin(phases).sum(axis=0))
    lengths = extents * box.lengths
    spacing = np.sqrt(lengths.prod() / particle_count)
    wavenumbers = 2 * np.pi * spacing * np.linalg.norm(modes / lengths, axis=1)
    return amplitudes / (wavenumbers * np.sqrt(particle_count * _MODE_COUNT))


def _is_shared_frame(
    run: Sequence[Frame], index: int, other_run: Sequence[Frame], other_index: int
) -> bool:
    frame, other = run[index], other_run[other_index]
    if len(frame) != len(other):
        return False
    tree = _build_tree(frame)
    spacing = np.median(tree.query(tree.data, k=2)[0][:, 1])
    shifts = _list_shifts(frame, other)
    distance = min(_compute_distance(tree, frame, other, shift) for shift in shifts)
    if not _MIN_TOLERANCE * spacing < distance <= _MAX_TOLERANCE * spacing:
        return bool(distance <= _MIN_TOLERANCE * spacing)
    motion = max(_compute_motion(run, index), _compute_motion(other_run, other_index))
    return distance <= _MOTION_FRACTION * motion


def _list_shifts(frame: Frame, other: Frame) -> set[tuple[float, ...]]:
    """Some formats move the box to a fixed origin, and the particles with it."""
    return {(0.0, 0.0), tuple(np.subtract(frame.box.origin, other.box.origin))}


def _compute_motion(run: Sequence[Frame], index: int) -> float:
    """The smaller distance from `run[index]` to an adjacent frame; 0 if there is none."""
    frame = run[index]
    tree = _build_tree(frame)
    adjacent = [run[k] for k in (index - 1, index + 1) if 0 <= k < len(run)]
    return min((_compute_distance(tree, frame, other) for other in adjacent), default=0.0)


def _compute_distance(
    tree: KDTree, frame: Frame, other: Frame, shift: tuple[float, ...] = (0.0, 0.0)
) -> float:
    """The largest distance from a particle of `other` to its nearest in `frame`, held by `tree`."""
    return float(_find_nearest(tree, frame, other, shift)[0].max(initial=0))


def _find_nearest(
    tree: KDTree, frame: Frame, other: Frame, shift: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """For each particle of `other`, the distance and the row of its nearest in `frame`."""
    return tree.query(_remove_tilt(frame, other.box.wrap(other.positions) + shift))


def _build_tree(frame: Frame) -> KDTree:
    periods = np.multiply(frame.box.lengths, frame.box.periodic)  # 0 means not periodic
    return KDTree(_remove_tilt(frame, frame.positions), boxsize=periods)


def _remove_tilt(frame: Frame, positions: np.ndarray) -> np.ndarray:
    """`positions` in the rectangle of `frame.box.lengths`, wrapped along its periodic axes."""
    box = frame.box
    coordinates = box.fractional(positions) * box.lengths
    # The remainder of a tiny negative number rounds to the period, which KDTree rejects.
    return np.where(box.periodic, coordinates % box.lengths % box.lengths, coordinates)
