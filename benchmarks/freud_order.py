"""The measures of order in freud, for timing and for checking values."""

import freud
import numpy as np


def to_freud_system(frame):
    (lx, ly), box = frame.box.lengths, frame.box
    points = box.wrap(frame.positions) - box.origin - box.edges.sum(axis=0) / 2
    return freud.box.Box(lx, ly, xy=box.tilt / ly, is2D=True), np.pad(points, [(0, 0), (0, 1)])


def compute_freud_voronoi(frame):
    return freud.locality.Voronoi().compute(to_freud_system(frame))


def compute_freud_psi6(frame, cutoff):
    return freud.order.Hexatic(6).compute(to_freud_system(frame), {"r_max": cutoff}).particle_order


def compute_freud_correlation(frame, r_max, bins, cutoff):
    function = freud.density.CorrelationFunction(bins, r_max)
    return function.compute(
        to_freud_system(frame), compute_freud_psi6(frame, cutoff)
    ).correlation.real
