"""The initial frame of a foam: diameters, channel and random positions."""

import math

import numpy as np

from glassexplore.particles import Box, Channel, Frame, Units
from glassexplore.settings.foam import FoamSettings
from glassexplore.simulate.foam.identification import FOAM_POTENTIAL
from glassexplore.support.errors import InputError

WALL_THICKNESS = 0.5
ASPECT_RATIO = 3.0
MIN_DIAMETER = 0.4  # smaller discs are too stiff for the time step
MIN_GAP = 0.5


def make_random_frame(settings: FoamSettings) -> Frame:
    """Place discs uniformly at random between the walls and outside the obstacle."""
    rng = np.random.default_rng(settings.seed)
    diameters = _draw_diameters(settings.n, settings.polydispersity, rng)
    box, channel = _fit_channel(diameters, settings)
    low, high = (0.0, WALL_THICKNESS), (box.lengths[0], box.lengths[1] - WALL_THICKNESS)
    positions = np.empty((settings.n, 2))
    is_rejected = np.ones(settings.n, bool)
    while is_rejected.any():
        positions[is_rejected] = rng.uniform(low, high, (is_rejected.sum(), 2))
        is_rejected = np.hypot(*(positions - np.array(channel.obstacle_center)).T) < (
            settings.obstacle_diameter / 2
        )
    return Frame(
        positions,
        box,
        diameters=diameters,
        channel=channel,
        unwrapped=True,
        units=Units("σ"),
        potential=FOAM_POTENTIAL,
    )


def _draw_diameters(n: int, polydispersity: float, rng: np.random.Generator) -> np.ndarray:
    """Draw `n` truncated Gaussian diameters with mean 1 and deviation `polydispersity`, exactly."""
    z_scores = rng.standard_normal(n)
    while True:
        z_scores = (z_scores - z_scores.mean()) / z_scores.std()
        diameters = 1 + polydispersity * z_scores
        is_too_small = diameters < MIN_DIAMETER
        if not is_too_small.any():
            return diameters
        z_scores[is_too_small] = rng.standard_normal(is_too_small.sum())


def _fit_channel(diameters: np.ndarray, settings: FoamSettings) -> tuple[Box, Channel]:
    """Solve φ = (π/4) Σσ² / [Lx (Ly − 2w) − (π/4) σ_obs²] for Ly."""
    obstacle = settings.obstacle_diameter
    between_walls = math.pi / 4 * ((diameters**2).sum() / settings.phi + obstacle**2)
    ly = WALL_THICKNESS + math.sqrt(WALL_THICKNESS**2 + between_walls / ASPECT_RATIO)
    width = ly - 2 * WALL_THICKNESS
    if width - obstacle < 2 * MIN_GAP:
        raise InputError(
            f"An obstacle of diameter {obstacle:g} plugs the channel, which is {width:.3g} wide "
            f"for {settings.n} discs at φ = {settings.phi:g}. Use more discs or a smaller obstacle."
        )
    channel = Channel(
        walls=(WALL_THICKNESS, ly - WALL_THICKNESS),
        obstacle_center=(ASPECT_RATIO * ly / 2, ly / 2),
        obstacle_diameter=float(obstacle),
        drive=float(settings.f_ext),
    )
    return Box((ASPECT_RATIO * ly, ly), periodic=(True, False)), channel
