"""Plasticity indicators: what an energy minimum says about where it will yield under shear."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from glassexplore.features.averaging import build_averaging_matrix
from glassexplore.measure.shear import compute_mean_spacing, measure_shear_d2min
from glassexplore.mechanics.hessian import compute_stiffnesses, compute_typical_stiffness
from glassexplore.mechanics.interactions import (
    Interactions,
    compute_length_scale,
    find_interactions,
    require_potential,
)
from glassexplore.mechanics.response import ShearResponse, compute_shear_response
from glassexplore.mechanics.stress import compute_particle_energies, compute_stress
from glassexplore.particles import Frame
from glassexplore.simulate.inherent import inherent_structure
from glassexplore.support.errors import InputError

MAX_PARTICLE_COUNT = 40_000
MAX_SMOOTHING_STEPS = 1_000

FIRST_SHELL = 1.53  # in mean spacings
# Added to the Hessian's diagonal, in typical stiffnesses. The larger one screens the softest mode,
# which otherwise hides the later events.
_SHIFTS = {"": 1e-4, ", screened": 3e-3}
_EXTRAPOLATION_STRAIN = 0.01
_RATE_SCALE = 20.0  # per unit strain; asinh of a rate over this is logarithmic in the tails
_PROBE_DISPLACEMENT = 1e-4  # in mean spacings
_LOG_FLOOR = 1e-12


def compute_indicators(frame: Frame, smoothing_steps: int = 2) -> pd.DataFrame:
    r"""Indicators of where a frame will yield under shear along +x, with a row per particle.

    They are those of the frame's inherent structure. With $H$ its Hessian, $v$ and $w$ the first
    and second derivative by strain of the non-affine displacements, and $D[u]$ the D²min of a
    displacement field $u$:

    | column | definition |
    |---|---|
    | energy: local | `gx.local_energy` |
    | stress: shear, pressure | from `gx.compute_stress` |
    | vibration: bonds | log10 of the thermal variance of the particle's bonds, from $H^{-1}$ |
    | response: linear | log10 $D[v]$ |
    | response: local strain | asinh of the shear strain of $v$ on those bonds |
    | nonlinear: second order | log10 $D[w]$ |
    | nonlinear: extrapolated | log10 $D[v + 0.01 w]$, the response expected after 1% of strain |
    | nonlinear: instability | asinh of $\frac{1}{20} d \ln D[v] / d\gamma$; diverges at events |
    | nonlinear: softening | asinh of 1/20 of the particle's part of $-d \ln \det H / d\gamma$ |

    $10^{-4}$ of a typical stiffness is added to the diagonal of $H$, and $3 \times 10^{-3}$ in the
    columns marked "screened". Each of the `smoothing_steps` averages a particle with its nearest
    neighbours; two are about a Gaussian one diameter wide.

    Units: energy and stress are the potential's. The other columns have no unit.

    Limits: as for `gx.inherent_structure`, with 16 to 40,000 particles.

    >>> gx.compute_indicators(gx.Glass(n=1000).frame).shape
    (1000, 17)
    """
    if not (isinstance(smoothing_steps, int) and 0 <= smoothing_steps <= MAX_SMOOTHING_STEPS):
        raise InputError(
            f"smoothing_steps must be an integer from 0 to {MAX_SMOOTHING_STEPS:,}, got "
            f"{smoothing_steps!r}."
        )
    return compute_smoothed_indicators(frame, [smoothing_steps])[0]


def compute_smoothed_indicators(frame: Frame, step_counts: Iterable[int]) -> list[pd.DataFrame]:
    """`compute_indicators` at each of the ascending `step_counts`."""
    if not 16 <= len(frame) <= MAX_PARTICLE_COUNT:
        raise InputError(
            f"frame must have 16 to {MAX_PARTICLE_COUNT:,} particles, got {len(frame):,}."
        )
    minimum = inherent_structure(require_potential(frame))
    table = _compute_raw_indicators(minimum)
    matrix = build_averaging_matrix(minimum, np.inf, FIRST_SHELL * compute_mean_spacing(minimum))
    values, completed_steps, tables = table.to_numpy(), 0, []
    for step_count in step_counts:
        for _ in range(step_count - completed_steps):
            values = matrix @ values
        completed_steps = step_count
        tables.append(pd.DataFrame(values, columns=table.columns))
    return tables


def _compute_raw_indicators(minimum: Frame) -> pd.DataFrame:
    stress = compute_stress(minimum, per_particle=True)
    columns = {
        "energy: local": compute_particle_energies(minimum),
        "stress: shear": stress[:, 0, 1],
        "stress: pressure": -(stress[:, 0, 0] + stress[:, 1, 1]) / 2,
    }
    pairs = find_interactions(minimum)
    stiffness = compute_typical_stiffness(compute_stiffnesses(pairs)[0], len(minimum))
    shell_radius = FIRST_SHELL * compute_mean_spacing(minimum)
    if (gap := shell_radius - pairs.law.cutoff * compute_length_scale(minimum)) > 0:
        pairs = find_interactions(minimum, gap)  # neighbours that do not touch have bonds too
    for suffix, shift in _SHIFTS.items():
        response = compute_shear_response(minimum, pairs, shift * stiffness)
        derived = _describe_response(minimum, pairs, response, stiffness)
        columns |= {name + suffix: values for name, values in derived.items()}
    return pd.DataFrame(columns)


def _describe_response(
    minimum: Frame, pairs: Interactions, response: ShearResponse, stiffness: float
) -> dict[str, np.ndarray]:
    n, spacing = len(minimum), compute_mean_spacing(minimum)
    is_bond = pairs.distances < FIRST_SHELL * spacing
    bonds = pairs.select_pairs(is_bond)
    bond_counts = bonds.sum_by_particle(np.ones(len(bonds.i)), n).clip(min=1)

    def average_bonds(values: np.ndarray) -> np.ndarray:
        return bonds.sum_by_particle(values, n) / bond_counts

    def measure_d2min(field: np.ndarray) -> np.ndarray:
        scale = _PROBE_DISPLACEMENT * spacing / max(np.abs(field).max(), _LOG_FLOOR * spacing)
        displaced = minimum.replace(positions=minimum.positions + scale * field, ids=np.arange(n))
        values = measure_shear_d2min(minimum.replace(ids=np.arange(n)), displaced)
        return np.nan_to_num(values / (scale * spacing) ** 2).clip(min=_LOG_FLOOR)

    v, w = response.velocities, response.accelerations
    linear, second_order = measure_d2min(v), measure_d2min(w)
    extrapolated = measure_d2min(v + _EXTRAPOLATION_STRAIN * w)
    # D²min is a quadratic form, so these three values give its derivative.
    slope = (extrapolated - linear) / _EXTRAPOLATION_STRAIN - _EXTRAPOLATION_STRAIN * second_order
    variances = response.covariances[is_bond].trace(axis1=1, axis2=2)
    (dx, dy), (x, y) = (v[bonds.j] - v[bonds.i]).T, bonds.vectors.T
    softening = pairs.sum_by_particle(response.softening_rates / 2, n)
    return {
        "vibration: bonds": np.log10((stiffness * average_bonds(variances)).clip(min=_LOG_FLOOR)),
        "response: linear": np.log10(linear),
        "response: local strain": np.arcsinh(average_bonds((dx * y + dy * x) / (x * x + y * y))),
        "nonlinear: second order": np.log10(second_order),
        "nonlinear: extrapolated": np.log10(extrapolated),
        "nonlinear: instability": np.arcsinh(slope / linear / _RATE_SCALE),
        "nonlinear: softening": np.arcsinh(softening / _RATE_SCALE),
    }
