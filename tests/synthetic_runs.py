"""Synthetic runs with a known answer, in a length unit other than the simulators'."""

import numpy as np

import glassexplore as gx

SPACING = 50.0


def make_vibrating_lattice_frames(seed=0, count=8, side=14, cooling=0.0):
    """Three species on a triangular lattice. Species C vibrates most; `cooling` damps all."""
    rng = np.random.default_rng(seed)
    row, column = np.divmod(np.arange(side * side), side)
    sites = SPACING * np.column_stack([column + row % 2 / 2, row * np.sqrt(0.75)])
    box = gx.Box((SPACING * side, SPACING * side * np.sqrt(0.75)))
    species = rng.choice(3, len(sites), p=[0.45, 0.4, 0.15])
    frames = []
    for k in range(count):
        amplitude = SPACING * np.where(species == 2, 0.2, 0.03) * np.exp(-cooling * k)
        positions = box.wrap(sites + amplitude[:, None] * rng.normal(size=sites.shape))
        frames.append(gx.Frame(positions, box, species, time=10.0 * k, species_names=tuple("ABC")))
    return frames


def make_channel_frames(count=3):
    """Discs of a foam's sizes, displaced at random from a lattice between walls."""
    rng = np.random.default_rng(0)
    sites = 0.85 * (np.indices((18, 9)).reshape(2, -1).T + 0.5)
    box, diameters = gx.Box((15.3, 7.65), (True, False)), rng.uniform(0.8, 1.2, len(sites))
    channel = gx.Channel((0.1, 7.55), (7.65, 3.8), 1.0, 1e-3)
    frame = gx.Frame(sites, box, diameters=diameters / diameters.mean(), channel=channel)
    return [frame.replace(positions=rng.normal(sites, 0.06), time=300 * k) for k in range(count)]
