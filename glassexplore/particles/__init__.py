"""Particle configurations, trajectories and potentials, and the neighbour search."""

from glassexplore.particles import potentials
from glassexplore.particles.box import Box, Channel
from glassexplore.particles.frame import Frame
from glassexplore.particles.neighbors import Neighbors, Pairs, find_neighbors, find_pairs
from glassexplore.particles.trajectory import Source, Trajectory
from glassexplore.particles.units import Units

__all__ = [
    "Box",
    "Channel",
    "Frame",
    "Neighbors",
    "Pairs",
    "Source",
    "Trajectory",
    "Units",
    "find_neighbors",
    "find_pairs",
    "potentials",
]
