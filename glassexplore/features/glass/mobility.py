"""Per-particle features of a Kob-Andersen glass, for the mobility models.

Most are measured between the cage centers, which removes thermal noise. A feature is named "family:
quantity", and its averages over about 1, 2 and 3 diameters end in a key of `SCALES`.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from glassexplore.features.averaging import build_averaging_matrix
from glassexplore.features.foam.response import to_complex
from glassexplore.features.foam.shells import Columns, add_family_prefix, as_table
from glassexplore.features.glass.trial import compute_cage_centers, simulate_trial_displacements
from glassexplore.features.glass.vibrations import GlassBonds, Vibrations, compute_vibrations
from glassexplore.particles import Frame
from glassexplore.settings.mobility import CAGE_CUTOFF

SCALES = {"near": 1, "around": 2, "far": 6}  # further rounds of averaging
GLOBAL_FEATURES = ["glass: temperature", "glass: mean energy"]  # the same for all its particles
TRIAL = "trial"
_FLOOR = 1e-6
_TYPICAL_LENGTH, _TYPICAL_SLIDING = 1.12, 0.012


class _Cages:
    """Reduces per-bond values to per-particle values, with weights that fall at CAGE_CUTOFF."""

    def __init__(self, frame: Frame, bonds: GlassBonds) -> None:
        n, self._pair_types = len(frame), frame.species[bonds.i] + frame.species[bonds.j]
        self.weights = np.interp(
            bonds.reduced_lengths, (CAGE_CUTOFF - 0.1, CAGE_CUTOFF + 0.1), (1.0, 0.0)
        )
        ends, count = np.column_stack([bonds.i, bonds.j]).ravel(), len(bonds.i)
        self._incidence = sparse.csc_array(
            (np.ones(2 * count), ends, 2 * np.arange(count + 1)), (n, count)
        )
        self.sizes = self.sum(self.weights) + _FLOOR

    def sum(self, values: np.ndarray) -> np.ndarray:
        return self._incidence @ values

    def average(self, values: np.ndarray) -> np.ndarray:
        return self.sum(self.weights * values) / self.sizes

    def sum_by_pair_type(self, name: str, values: np.ndarray) -> Columns:
        """Return the weighted sums of `values` over each particle's AA, AB and BB bonds."""
        return {
            f"{pair} {name}": self.sum(self.weights * values * (self._pair_types == pair_type))
            for pair_type, pair in enumerate(("AA", "AB", "BB"))
        }

    def log_mean(self, values: np.ndarray) -> np.ndarray:
        return np.log(self.average(np.abs(values)) + _FLOOR)

    def log_maximum(self, values: np.ndarray) -> np.ndarray:
        """Return the logarithm of a smooth maximum of `values`: their 4-norm mean."""
        return np.log(self.average(np.square(values * values)) + _FLOOR**4) / 4


def compute_mobility_features(frame: Frame, t_quench: float, trial: bool = True) -> pd.DataFrame:
    """Return a row per particle. `trial` adds displacements in a short run at a higher T."""
    centers, n = compute_cage_centers(frame), len(frame)
    bonds = GlassBonds.from_frame(centers)
    cages, fluctuations = _Cages(centers, bonds), compute_vibrations(centers, bonds)
    offsets = bonds.project_displacements(to_complex(frame.positions - centers.positions))
    local = (
        add_family_prefix("composition", _compute_composition(centers, bonds, cages))
        | add_family_prefix("packing", _compute_packing(bonds, cages))
        | add_family_prefix("order", _compute_order(bonds, cages))
        | add_family_prefix(
            "heat", _compute_thermal_offsets(bonds, cages, offsets, t_quench * fluctuations.creep)
        )
        | add_family_prefix("softness", _compute_softness(cages, fluctuations))
    )
    if trial:
        changes = bonds.project_displacements(
            simulate_trial_displacements(frame, t_quench).view(complex)[..., 0]
        )
        local |= add_family_prefix(TRIAL, _compute_trial_motion(bonds, cages, offsets, changes))
    average, columns = build_averaging_matrix(centers, cutoff=1.5).astype(np.float32), dict(local)
    values = np.array(list(local.values()), np.float32).T
    for scale, rounds in SCALES.items():
        for _ in range(rounds):
            values = average @ values
        columns |= {f"{name}, {scale}": values[:, k] for k, name in enumerate(local)}
    global_values = np.full(n, t_quench), np.full(n, local["packing: energy"].mean())
    return as_table(columns | dict(zip(GLOBAL_FEATURES, global_values, strict=True)))


def _compute_composition(frame: Frame, bonds: GlassBonds, cages: _Cages) -> Columns:
    is_b = frame.species.astype(float)
    b_neighbors = cages.sum(cages.weights * (is_b[bonds.i] + is_b[bonds.j]))
    b_neighbors -= cages.sizes * is_b
    return {
        "is B": is_b,
        "A neighbours": cages.sizes - b_neighbors,
        "B neighbours": b_neighbors,
        "BB contacts": cages.sum(cages.weights * is_b[bonds.i] * is_b[bonds.j]),
    }


def _compute_packing(bonds: GlassBonds, cages: _Cages) -> Columns:
    virials, reduced_lengths = -bonds.derivatives[1] * bonds.lengths / 2, bonds.reduced_lengths
    mean = cages.average(reduced_lengths)
    return {
        "energy": cages.sum(bonds.derivatives[0] / 2),
        "pressure": cages.sum(virials),
        "shear stress": np.abs(cages.sum(virials * bonds.directions**2)),
        "bond length": mean,
        "bond spread": np.sqrt(np.abs(cages.average(reduced_lengths**2) - mean**2)),
        "stretched bonds": cages.sum(np.exp(-(((reduced_lengths - 1.28) / 0.08) ** 2))),
        "half-broken bonds": cages.sum(np.exp(-(((reduced_lengths - 1.44) / 0.08) ** 2))),
    } | cages.sum_by_pair_type("stretch", reduced_lengths - _TYPICAL_LENGTH)


def _compute_order(bonds: GlassBonds, cages: _Cages) -> Columns:
    n, columns = len(cages.sizes), {}
    for k in (1, 4, 5, 6, 7):
        harmonics = cages.weights * bonds.directions**k
        # Odd harmonics change sign at the other end of the bond.
        total = (
            bonds.sum_tensions(harmonics / bonds.directions, n) if k % 2 else cages.sum(harmonics)
        )
        columns[f"ψ{k}"] = np.abs(total) / cages.sizes
    return columns


def _compute_thermal_offsets(
    bonds: GlassBonds, cages: _Cages, offsets: np.ndarray, creep: np.ndarray
) -> Columns:
    """Return features of the `offsets` of the thermal bonds from those between cage centers."""
    reduced_lengths = np.abs(bonds.lengths + offsets) / bonds.sigmas
    caged = 1.0 * (reduced_lengths < CAGE_CUTOFF)
    count = cages.sum(caged) + _FLOOR
    return {
        "off-centre": np.abs(bonds.sum_tensions(caged * offsets, len(count))) / count,
        "off its mean place": np.abs(bonds.sum_tensions(caged * (offsets - 3 * creep), len(count)))
        / count,
        "cage distortion": cages.sum(caged * np.abs(offsets)) / count,
        "cage size": count,
        "passing neighbours": cages.sum(caged * bonds.reduced_lengths**8) / count,
    }


def _compute_softness(cages: _Cages, fluctuations: Vibrations) -> Columns:
    return {
        "sliding": cages.log_mean(fluctuations.transverse),
        "loosest sliding": cages.log_maximum(fluctuations.transverse),
        "stretching": cages.log_mean(fluctuations.longitudinal),
        "loosest stretching": cages.log_maximum(fluctuations.longitudinal),
        "creep": cages.log_mean(fluctuations.creep),
        "swelling": np.arcsinh(30 * cages.average(fluctuations.creep.real)),
        "shear response": cages.log_mean(fluctuations.shear),
    } | cages.sum_by_pair_type(
        "sliding", np.log(np.abs(fluctuations.transverse) / _TYPICAL_SLIDING + _FLOOR)
    )


def _compute_trial_motion(
    bonds: GlassBonds, cages: _Cages, offsets: np.ndarray, changes: np.ndarray
) -> Columns:
    """Return features of the (samples, P) `changes` of the bonds during the trial run."""
    n, total_offsets = len(cages.sizes), offsets + changes
    displacements = (
        np.array([bonds.sum_tensions(cages.weights * change, n) for change in changes])
        / cages.sizes
    )
    opened = np.abs(bonds.lengths + total_offsets) > 1.5 * bonds.sigmas
    return {
        "move": np.abs(displacements).mean(axis=0),
        "late move": np.abs(displacements[len(displacements) // 2 :]).mean(axis=0),
        "shift": np.abs(displacements.mean(axis=0)),
        "rattling": np.log(displacements.std(axis=0) + _FLOOR),
        "bond rattling": cages.log_mean(changes.var(axis=0)),
        "cage distortion": cages.log_mean(np.abs(total_offsets).mean(axis=0)),
        "opened bonds": cages.average(opened.mean(axis=0)),
    }
