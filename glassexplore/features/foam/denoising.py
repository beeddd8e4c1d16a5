"""Denoising by simulation: position errors load the stiff modes, which decay first."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glassexplore.features.foam.conditions import get_known_drive
from glassexplore.particles import Box, Channel, Frame
from glassexplore.settings.foam import FoamSettings
from glassexplore.simulate.foam.foam import Foam
from glassexplore.simulate.foam.forces import (
    compute_obstacle_offsets,
    get_channel,
    require_diameters,
)
from glassexplore.simulate.foam.identification import FOAM_POTENTIAL
from glassexplore.simulate.foam.initialization import MIN_DIAMETER

_PROBE_DURATION = 4.0  # enough for the stiffest modes
_TIME_PER_ROOT_ERROR, _MAX_DURATION = 280.0, 120.0  # 15 for errors of 0.003, and 90 for 0.1
_MIN_GAP, _MAX_GAP = 0.15, 0.7  # the range of gaps between a boundary and its discs that is closed


class DenoisedFrame(NamedTuple):
    start: Frame  # the initial frame of the simulation
    halfway: Frame
    end: Frame
    error: float  # estimated position error: the median first displacement, less the drift


def denoise_frame(frame: Frame) -> DenoisedFrame:
    """Simulate `frame`, of mean diameter 1, for a time that grows with its position error."""
    start = prepare_for_simulation(frame)
    foam = Foam.from_frame(start)
    displacements = foam.advance(_PROBE_DURATION).positions - start.positions
    error = float(np.median(np.hypot(*(displacements - displacements.mean(axis=0)).T)))
    time = np.clip(_TIME_PER_ROOT_ERROR * np.sqrt(error), 3 * _PROBE_DURATION, _MAX_DURATION)
    half_duration = round(time / 2)
    return DenoisedFrame(
        start, foam.advance(half_duration - _PROBE_DURATION), foam.advance(half_duration), error
    )


def prepare_for_simulation(frame: Frame) -> Frame:
    """Return the nearest frame that `Foam` accepts, with the paper's drive if `frame` has none.

    Open ends are made periodic, or the foam would expand through them. A real boundary stops the
    discs' surfaces and a simulated one their centers, so each boundary is moved to the centers.
    """
    channel, points = get_channel(frame), frame.box.wrap(frame.positions)
    low, high = points.min(axis=0), points.max(axis=0)
    if frame.box.periodic[0]:
        low[0], high[0] = frame.box.origin[0], frame.box.origin[0] + frame.box.lengths[0]
    length = max(high[0] - low[0], 4 * require_diameters(frame).max())
    bottom, top = channel.walls or (low[1], high[1])
    bottom += _estimate_boundary_gap(points[:, 1] - bottom, length / 4)
    top -= _estimate_boundary_gap(top - points[:, 1], length / 4)
    corner = np.array([low[0], bottom - 0.5])
    fitted_channel = Channel(
        (0.5, max(top - corner[1], 1.0)), drive=get_known_drive(frame) or FoamSettings.f_ext
    )
    if size := channel.obstacle_diameter:
        if size > 2:  # on a smaller one there may be no disc at all
            size += 2 * _estimate_boundary_gap(
                np.hypot(*compute_obstacle_offsets(frame).T) - size / 2, size / 4
            )
        x, y = channel.obstacle_center - corner
        fitted_channel = replace(fitted_channel, obstacle_center=(x, y), obstacle_diameter=size)
    return Frame(
        points - corner,
        Box((length, max(top - bottom, 0.5) + 1), periodic=(True, False)),
        diameters=np.maximum(require_diameters(frame), MIN_DIAMETER),
        channel=fitted_channel,
        potential=frame.potential or FOAM_POTENTIAL,
    )


def _estimate_boundary_gap(distances: np.ndarray, count: float) -> float:
    """Return the gap between a boundary and its layer of at least `count` discs, or else 0."""
    gap = float(np.sort(distances)[min(int(count), len(distances) - 1)])
    return gap if _MIN_GAP < gap < _MAX_GAP else 0.0
