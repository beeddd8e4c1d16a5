"""Age features of one frame of a Kob-Andersen glass, before and after minimization.

Campaigns store `measure_observables` for every frame, and `compute_age_features` converts those
arrays to the models' columns.
"""

import numpy as np
import pandas as pd

from glassexplore.features.glass.pairs import (
    PAIR_FEATURE_NAMES,
    count_pairs_by_bin,
    normalize_counts,
)
from glassexplore.mechanics.kob_andersen import compute_pair_terms, compute_potential_energy
from glassexplore.particles import Frame, find_pairs
from glassexplore.simulate.glass.engine import Engine
from glassexplore.simulate.glass.steps import Scheme
from glassexplore.support.jit import kernel

# Damped descent. The stages are cumulative; the force cap keeps overlapping particles stable.
_DESCENT = Scheme(mobility=4e-4, inertia=0.85, max_force=100)
_DESCENT_STEPS = {"thermal": 0, "quieted": 40, "minimised": 260}
_FIRST_SHELL = np.array([[1.4, 1.2], [1.2, 1.2]])
_MAX_NEIGHBORS = 7
_WAVENUMBERS = np.array([0.0, 0.3, 0.6, 1.0, 1.5, 2.0])

MINIMIZED_FEATURES = [
    f"minimised {q} {bond}" for q in ("energy", "virial") for bond in ("AA", "AB", "BB")
]
DIMENSIONS = {
    "counts": ("pair", "bin"),
    "minimised_counts": ("pair", "bin"),
    "interactions": ("depth", "quantity", "bond"),
    "shells": ("species", "a_neighbors", "b_neighbors"),
    "demixing": ("wavenumber",),
}


def minimize_in_stages(frame: Frame) -> list[Frame]:
    """Return `frame` at each stage of `_DESCENT_STEPS`: thermal, quieted and minimized."""
    engine, stages = Engine(frame), []
    for steps in _DESCENT_STEPS.values():
        engine.step(_DESCENT, 0, steps)
        stages.append(engine.get_frame())
    return stages


def compute_depth_and_heat(frame: Frame) -> tuple[float, float]:
    """Return U/N of the minimized `frame`, and the excess of the thermal U/N over it."""
    depth = compute_potential_energy(minimize_in_stages(frame)[-1])
    return depth, compute_potential_energy(frame) - depth


def compute_minimized_terms(frame: Frame) -> np.ndarray:
    """Return the six features of `MINIMIZED_FEATURES`."""
    return compute_pair_terms(minimize_in_stages(frame)[-1]).ravel()


def measure_observables(frame: Frame) -> dict[str, np.ndarray]:
    """Return arrays whose dimensions are named in `DIMENSIONS`."""
    counts = count_pairs_by_bin(frame)
    *_, minimized = stages = minimize_in_stages(frame)
    neighbor_pairs = find_pairs(minimized, _FIRST_SHELL.max())
    return {
        "counts": counts.astype(np.int32),
        "minimised_counts": count_pairs_by_bin(minimized).astype(np.int32),
        "interactions": np.array([compute_pair_terms(stage) for stage in stages], np.float32),
        "shells": _count_shells(frame.species, *neighbor_pairs),
        "demixing": _measure_demixing(minimized).astype(np.float32),
    }


def compute_age_features(observables: dict[str, np.ndarray], area: float) -> pd.DataFrame:
    """Return a row per frame, from the arrays of `measure_observables` stacked along axis 0."""
    populations = observables["shells"][0].sum(axis=(1, 2))
    energies = observables["interactions"].astype(float)
    depths = list(_DESCENT_STEPS)
    shell = range(_MAX_NEIGHBORS + 1)
    blocks = [
        (normalize_counts(observables["counts"], populations, area), PAIR_FEATURE_NAMES),
        (
            normalize_counts(observables["minimised_counts"], populations, area),
            "minimised " + PAIR_FEATURE_NAMES,
        ),
        (energies[:, :, 0].sum(axis=2), [f"{depth} energy" for depth in depths]),
        (
            energies,
            [
                f"{depth} {quantity} {bond}"
                for depth in depths
                for quantity in ("energy", "virial")
                for bond in ("AA", "AB", "BB")
            ],
        ),
        (
            observables["shells"] / populations.sum(),
            [f"shell {center}: {a}A {b}B" for center in "AB" for a in shell for b in shell],
        ),
        (observables["demixing"], [f"demixing k<{k:g}" for k in _WAVENUMBERS[1:]]),
    ]
    return pd.DataFrame(
        np.hstack([values.reshape(len(energies), -1) for values, _ in blocks]),
        columns=[name for _, names in blocks for name in names],
    )


@kernel
def _count_shells(
    species: np.ndarray, i: np.ndarray, j: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    """Count the particles of each species by their numbers of A and B first neighbors."""
    neighbor_counts = np.zeros((len(species), 2), np.int64)
    for pair in range(len(i)):
        a, b = species[i[pair]], species[j[pair]]
        if vectors[pair, 0] ** 2 + vectors[pair, 1] ** 2 < _FIRST_SHELL[a, b] ** 2:
            neighbor_counts[i[pair], b] += 1
            neighbor_counts[j[pair], a] += 1
    shells = np.zeros((2, _MAX_NEIGHBORS + 1, _MAX_NEIGHBORS + 1), np.int32)
    for p, center in enumerate(species):
        shells[
            center,
            min(neighbor_counts[p, 0], _MAX_NEIGHBORS),
            min(neighbor_counts[p, 1], _MAX_NEIGHBORS),
        ] += 1
    return shells


def _measure_demixing(frame: Frame) -> np.ndarray:
    """Return the power of composition fluctuations in bands of wavenumber, per particle.

    Long wavelengths freeze at the quench, and offset a run's energy from other runs of its age.
    """
    lengths = np.array(frame.box.lengths)
    nx, ny = cells = np.ceil(2 * lengths).astype(int)
    column, row = (np.floor(frame.positions / lengths * cells).astype(int) % cells).T
    excess = np.bincount(column * ny + row, frame.species - frame.species.mean(), nx * ny)
    power = np.abs(np.fft.rfft2(excess.reshape(nx, ny))) ** 2
    power[:, 1:] *= 2  # the half of the plane that a real transform leaves out
    kx, ky = np.fft.fftfreq(nx, lengths[0] / nx), np.fft.rfftfreq(ny, lengths[1] / ny)
    wavenumbers = 2 * np.pi * np.hypot(kx[:, None], ky)
    return np.histogram(wavenumbers, _WAVENUMBERS, weights=power)[0] / len(frame) ** 2
