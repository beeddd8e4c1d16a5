"""Each pair potential as V(r) = ε φ(r / σ), in a form that kernels evaluate."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from glassexplore.particles.potentials import (
    Harmonic,
    Hertzian,
    InversePowerLaw,
    LennardJones,
    Potential,
    Tabulated,
)
from glassexplore.support.errors import InputError
from glassexplore.support.jit import kernel

TWELVE_SIX, _POWER, _HARMONIC, _HERTZIAN, _SPLINE = range(5)
_SPLINE_DEGREE = 5

type Derivatives = tuple[float, float, float, float]


class ForceLaw(NamedTuple):
    """The shape φ(x) of a potential, which is zero from x = `cutoff` on."""

    kind: int
    cutoff: float
    parameters: tuple[float, float, float, float, float]  # see `make_force_law`
    spline: np.ndarray = np.empty((0, _SPLINE_DEGREE + 1))  # polynomial coefficients by interval


@lru_cache(maxsize=16)
def make_force_law(potential: Potential) -> ForceLaw:
    match potential:
        case LennardJones(cutoff=cutoff):
            shift = -4 * (cutoff**-12 - cutoff**-6)
            return ForceLaw(TWELVE_SIX, cutoff, (4.0, -4.0, shift, 0.0, 0.0))
        case InversePowerLaw(exponent=n, cutoff=cutoff):
            smoothing = (
                -(n + 2) * (n + 4) / 8 * cutoff**-n,
                n * (n + 4) / 4 * cutoff ** -(n + 2),
                -n * (n + 2) / 8 * cutoff ** -(n + 4),
            )
            if n == 12:  # several times faster than a general power
                return ForceLaw(TWELVE_SIX, cutoff, (1.0, 0.0, *smoothing))
            return ForceLaw(_POWER, cutoff, (n, 0.0, *smoothing))
        case Harmonic():
            return ForceLaw(_HARMONIC, 1.0, (0.0,) * 5)
        case Hertzian():
            return ForceLaw(_HERTZIAN, 1.0, (0.0,) * 5)
        case Tabulated():
            return _fit_spline(potential)
    raise InputError(f"potential must be an instance of a gx.potentials class, got {potential!r}.")


def _fit_spline(potential: Tabulated) -> ForceLaw:
    from scipy.interpolate import make_interp_spline

    energies = np.array(potential.energies) - potential.energies[-1]
    knots, spacing = np.linspace(potential.start, potential.cutoff, len(energies), retstep=True)
    spline = make_interp_spline(knots, energies, k=_SPLINE_DEGREE)
    taylor = [spline(knots[:-1], n) / math.factorial(n) for n in range(_SPLINE_DEGREE + 1)]
    parameters = (potential.start, float(spacing), 0.0, 0.0, 0.0)
    return ForceLaw(_SPLINE, potential.cutoff, parameters, np.column_stack(taylor))


@kernel
def evaluate_force_law(law: ForceLaw, s: float) -> Derivatives:
    """φ and (x⁻¹ d/dx)ⁿ φ for n = 1, 2, 3, at s = x² under the cutoff.

    In this form the Cartesian derivatives are polynomials in the pair vector, and power laws need
    no square root.
    """
    if law.kind == TWELVE_SIX:
        return evaluate_twelve_six(law.parameters, s)
    if law.kind == _POWER:
        n, _, c0, c2, c4 = law.parameters
        power, inverse = s ** (-n / 2), 1 / s
        first = -n * power * inverse
        second = -(n + 2) * first * inverse
        third = -(n + 4) * second * inverse
        return power + c0 + s * (c2 + s * c4), first + 2 * c2 + 4 * c4 * s, second + 8 * c4, third
    x = math.sqrt(s)
    if law.kind == _HARMONIC:
        energy, first, second, third = (1 - x) ** 2 / 2, x - 1, 1.0, 0.0
    elif law.kind == _HERTZIAN:
        root = math.sqrt(max(1 - x, 1e-24))
        energy, first, second, third = 0.4 * root**5, -(root**3), 1.5 * root, -0.75 / root
    else:
        energy, first, second, third = _evaluate_spline(law, x)
    first /= x
    second = (second - first) / s
    return energy, first, second, (third / x - 3 * second) / s


@kernel
def evaluate_twelve_six(parameters: tuple[float, ...], s: float) -> Derivatives:
    """Of c12 x⁻¹² + c6 x⁻⁶ + c0 + c2 x² + c4 x⁴."""
    c12, c6, c0, c2, c4 = parameters
    inverse = 1 / s
    cube = inverse * inverse * inverse
    twelve, six = c12 * cube * cube, c6 * cube
    return (
        twelve + six + c0 + s * (c2 + s * c4),
        -(12 * twelve + 6 * six) * inverse + 2 * c2 + 4 * c4 * s,
        (168 * twelve + 48 * six) * inverse * inverse + 8 * c4,
        -(2688 * twelve + 480 * six) * cube,
    )


@kernel
def _evaluate_spline(law: ForceLaw, x: float) -> Derivatives:
    """φ and its first three derivatives."""
    start, spacing = law.parameters[:2]
    interval = int(min(max((x - start) / spacing, 0.0), len(law.spline) - 1.0))
    t = x - start - interval * spacing
    energy = first = second = third = 0.0
    for power in range(_SPLINE_DEGREE if t >= 0 else 2, -1, -1):  # Horner's rule
        third = third * t + 3 * second
        second = second * t + 2 * first
        first = first * t + energy
        energy = energy * t + law.spline[interval, power]
    return energy, first, second, third
