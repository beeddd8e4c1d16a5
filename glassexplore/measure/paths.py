"""Unwraps particle positions across periodic edges and gaps in their tracks."""

from collections.abc import Iterable, Iterator

import numpy as np

from glassexplore.particles import Box, Frame

# A particle's position, x + iy, on its track. Only differences within a track are meaningful.
POINT = np.dtype([("track", np.int64), ("position", np.complex128)])
_MAX_GAP_FRAMES = 5  # after a longer absence, a particle may have crossed an edge unobserved
# Wrapped displacements are ambiguous if over 1 in _AMBIGUOUS_RATIO exceed this fraction of the box.
_AMBIGUOUS_FRACTION, _AMBIGUOUS_RATIO = 0.4, 200


def compute_displacements(before: Frame, after: Frame) -> np.ndarray:
    """Return (N, 2) displacements less the affine flow of a deforming box; NaN for lost particles.

    Wrapped positions use the minimum image. If that is ambiguous, all displacements are NaN.
    """
    new_positions = np.vstack([after.positions, [np.nan, np.nan]]).take(before.match(after), axis=0)
    moves = new_positions - _map_between_boxes(before.positions, before.box, after.box)
    if (before.unwrapped and after.unwrapped) or not any(after.box.periodic):
        return moves
    moves = after.box.minimum_image(moves)
    is_far = (np.abs(after.box.fractional(moves)) > _AMBIGUOUS_FRACTION) & after.box.periodic
    return moves * np.nan if _AMBIGUOUS_RATIO * is_far.sum() > len(moves) else moves


def iter_track_points(frames: Iterable[Frame]) -> Iterator[tuple[Frame, np.ndarray, np.ndarray]]:
    """Yield each frame, the `POINT`s of its tracked particles sorted by track, and their rows.

    A particle whose displacement is unknown starts a new track.
    """
    previous, unwrapper, jumped = None, None, np.empty(0, np.int64)
    for frame in frames:
        if previous is not None and unwrapper is None and not _are_unwrapped(previous, frame):
            unwrapper = _Unwrapper(previous)
        points = _to_points(frame) if unwrapper is None else unwrapper.unwrap(frame)
        is_tracked = frame.find(frame.ids) >= 0
        if previous is not None and frame.box.cropped:
            jumped = np.union1d(jumped, previous.jumpers(frame))
            is_tracked &= ~np.isin(frame.ids, jumped)
        rows = np.flatnonzero(is_tracked)
        points = points if is_tracked.all() else points[rows]
        if (points["track"][1:] < points["track"][:-1]).any():
            order = np.argsort(points["track"])
            points, rows = points[order], rows[order]
        yield frame, points, rows
        previous = frame


def _are_unwrapped(before: Frame, after: Frame) -> bool:
    unwrapped = before.unwrapped and after.unwrapped and before.box == after.box
    return unwrapped or not any(after.box.periodic)


def _to_points(frame: Frame) -> np.ndarray:
    points = np.empty(len(frame), POINT)
    points["track"], points["position"] = frame.ids, _to_complex(frame.positions)
    return points


class _Unwrapper:
    """Accumulates each particle's displacements from frame to frame."""

    def __init__(self, first: Frame) -> None:
        self._previous, self._points = first, _to_points(first)
        self._absences = np.zeros(len(first), int)
        self._new_track_count = 0

    def unwrap(self, frame: Frame) -> np.ndarray:
        previous = self._previous
        rows = frame.match(previous)
        moved = self._points["position"] + _to_complex(compute_displacements(previous, frame))
        points = np.empty(len(frame), POINT)
        points["track"] = np.append(self._points["track"], 0)[rows]
        points["position"] = np.append(moved, np.nan)[rows]
        new_rows = np.flatnonzero(np.isnan(points["position"]))
        # Unlike any id.
        points["track"][new_rows] = -1 - self._new_track_count - np.arange(len(new_rows))
        points["position"][new_rows] = 0
        self._new_track_count += len(new_rows)

        absent = (
            (previous.match(frame) < 0) & (previous.ids >= 0) & (self._absences < _MAX_GAP_FRAMES)
        )
        self._absences = np.append(np.zeros(len(frame), int), self._absences[absent] + 1)
        if absent.any():
            last_seen = _map_between_boxes(previous.positions[absent], previous.box, frame.box)
            positions = np.vstack([frame.positions, last_seen])
            ids = np.append(frame.ids, previous.ids[absent])
            self._previous = Frame(positions, frame.box, ids=ids, unwrapped=frame.unwrapped)
            self._points = np.append(points, self._points[absent])
        else:
            self._previous, self._points = frame, points
        return points


def _to_complex(vectors: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(vectors).view(complex)[:, 0]


def _map_between_boxes(points: np.ndarray, old: Box, new: Box) -> np.ndarray:
    """Map `points` affinely from the box `old` to `new`, along periodic axes only."""
    if old == new:
        return points
    fraction_x, fraction_y = old.fractional(points - old.origin).T
    # A box flip changes the tilt by a whole box length, and does not move the particles.
    flips = round((old.tilt / old.lengths[0]) - new.tilt / new.lengths[0])
    x = (
        new.origin[0]
        + fraction_x * new.lengths[0]
        + fraction_y * (new.tilt + flips * new.lengths[0])
    )
    y = new.origin[1] + fraction_y * new.lengths[1]
    return np.where(old.periodic, np.column_stack([x, y]), points)
