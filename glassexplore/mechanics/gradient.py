"""The energy and its gradient after a displacement: the minimiser's inner loop."""

from typing import NamedTuple

import numpy as np

from glassexplore.mechanics.force_law import (
    TWELVE_SIX,
    ForceLaw,
    evaluate_force_law,
    evaluate_twelve_six,
)
from glassexplore.mechanics.interactions import Interactions
from glassexplore.support.jit import kernel

_BLOCK_SIZE = 256  # pairs whose intermediate values stay in the L1 cache


class PairList(NamedTuple):
    """`Interactions` as contiguous arrays of (P,) that need no conversion in the inner loop."""

    law: ForceLaw
    i: np.ndarray  # unsigned index of the particle's x in a (2N,) array
    j: np.ndarray
    x: np.ndarray  # of the pair vector at zero displacement
    y: np.ndarray
    scales: np.ndarray  # 1 / σ²
    epsilons: np.ndarray

    @classmethod
    def from_interactions(cls, interactions: Interactions) -> PairList:
        law, i, j, vectors, sigmas, epsilons = interactions
        x, y = np.ascontiguousarray(vectors.T)
        return cls(
            law, 2 * i.astype(np.uint32), 2 * j.astype(np.uint32), x, y, sigmas**-2, epsilons
        )


@kernel
def compute_gradient(pairs: PairList, displacements: np.ndarray, gradient: np.ndarray) -> float:
    """Return the energy at (2N,) `displacements`, and write its `gradient`.

    Gather, force law and scatter are separate loops, so that the force law is vectorised.
    """
    law, one, energy = pairs.law, np.uint32(1), 0.0
    dx, dy, factors = np.empty(_BLOCK_SIZE), np.empty(_BLOCK_SIZE), np.empty(_BLOCK_SIZE)
    max_s = law.cutoff**2
    gradient[:] = 0
    for start in range(0, len(pairs.i), _BLOCK_SIZE):
        block = slice(start, start + _BLOCK_SIZE)
        i, j, x, y = pairs.i[block], pairs.j[block], pairs.x[block], pairs.y[block]
        scales, epsilons = pairs.scales[block], pairs.epsilons[block]
        for k in range(len(i)):
            dx[k] = x[k] + (displacements[j[k]] - displacements[i[k]])
            dy[k] = y[k] + (displacements[j[k] + one] - displacements[i[k] + one])
        if law.kind == TWELVE_SIX:
            for k in range(len(i)):
                s = (dx[k] * dx[k] + dy[k] * dy[k]) * scales[k]
                value, slope, _, _ = evaluate_twelve_six(law.parameters, s)
                weight = epsilons[k] * (s < max_s)
                energy += weight * value
                factors[k] = weight * scales[k] * slope
        else:
            for k in range(len(i)):
                s = (dx[k] * dx[k] + dy[k] * dy[k]) * scales[k]
                factors[k] = 0.0
                if s < max_s:
                    value, slope, _, _ = evaluate_force_law(law, s)
                    energy += epsilons[k] * value
                    factors[k] = epsilons[k] * scales[k] * slope
        for k in range(len(i)):
            gx, gy = factors[k] * dx[k], factors[k] * dy[k]
            gradient[i[k]] -= gx
            gradient[i[k] + one] -= gy
            gradient[j[k]] += gx
            gradient[j[k] + one] += gy
    return energy
