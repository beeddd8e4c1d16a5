"""Positions as integers on a grid of `GRID_SIZE` cells per side of the box."""

import numpy as np

from glassexplore.mechanics.kob_andersen import make_mixture_frame
from glassexplore.particles import Frame

GRID_SIZE = 2**16


def encode_positions(frame: Frame) -> np.ndarray:
    """(N, 2) int32 grid coordinates, unwrapped if the frame is."""
    return np.floor(frame.positions / frame.box.lengths * GRID_SIZE).astype(np.int32)


def decode_frame(coordinates: np.ndarray, age: float = 0.0) -> Frame:
    """The frame of (N, 2) wrapped grid `coordinates`."""
    side = make_mixture_frame(coordinates.astype(float)).box.lengths[0]
    positions = (coordinates + 0.5) * (side / GRID_SIZE)
    return make_mixture_frame(positions).replace(time=float(age), unwrapped=False)
