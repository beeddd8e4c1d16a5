"""Preconditioned L-BFGS on a fixed pair list."""

import math
from typing import NamedTuple

import numpy as np

from glassexplore.mechanics.dissection import Dissection
from glassexplore.mechanics.elimination import PackedArrays, solve_in_place
from glassexplore.mechanics.gradient import PairList, compute_gradient
from glassexplore.support.jit import kernel

CONVERGED, ITERATION_LIMIT, LIST_EXPIRED, STALLED = range(4)

_HISTORY_LENGTH = 8
_MAX_LINE_SEARCH_STEPS = 30
_SUFFICIENT_DECREASE, _CURVATURE = 1e-4, 0.9  # Wolfe's conditions
_ENERGY_ROUND_OFF = 1e-13  # relative


class SearchState(NamedTuple):
    """What L-BFGS keeps between calls. All arrays are updated in place."""

    displacements: np.ndarray  # (2N,) from the positions at which the pair list was built
    steps: np.ndarray  # (_HISTORY_LENGTH, 2N) ring buffer
    gradient_changes: np.ndarray  # the same shape
    curvatures: np.ndarray  # step · gradient change
    update_count: np.ndarray  # (1,)

    @classmethod
    def from_particle_count(cls, n: int) -> SearchState:
        steps, changes = np.empty((2, _HISTORY_LENGTH, 2 * n))
        return cls(np.zeros(2 * n), steps, changes, np.empty(_HISTORY_LENGTH), np.zeros(1, int))


@kernel
def iterate_lbfgs(
    pairs: PairList,
    plan: Dissection,
    factors: PackedArrays,
    state: SearchState,
    tolerance: float,
    max_step: float,
    max_displacement: float,
    max_iterations: int,
) -> tuple[int, float, int]:
    """Return the reason for stopping, the largest force and the number of iterations.

    No particle moves by over `max_step` in one iteration, so that the search crosses no barrier.
    The pair list is valid while no particle has moved by over `max_displacement`.
    """
    x = state.displacements
    gradient, new_gradient, new_x = np.empty_like(x), np.empty_like(x), np.empty_like(x)
    energy = compute_gradient(pairs, x, gradient)
    for iteration in range(max_iterations):
        max_force, margin = _compute_max_norm(gradient), max_displacement - _compute_max_norm(x)
        if max_force <= tolerance and margin >= 0:
            return CONVERGED, max_force, iteration
        if margin < max_step / 2:
            return LIST_EXPIRED, max_force, iteration
        direction = _compute_direction(plan, factors, state, gradient)
        max_length = min(max_step, margin) / _compute_max_norm(direction)
        energy = _search_line(
            pairs, x, direction, energy, _dot(direction, gradient), max_length, new_x, new_gradient
        )
        if math.isnan(energy):
            return STALLED, max_force, iteration
        _accept_step(state, gradient, new_x, new_gradient)
    return ITERATION_LIMIT, _compute_max_norm(gradient), max_iterations


@kernel
def _search_line(
    pairs: PairList,
    x: np.ndarray,
    direction: np.ndarray,
    energy: float,
    slope: float,
    max_length: float,
    new_x: np.ndarray,
    new_gradient: np.ndarray,
) -> float:
    """Write a lower point along `direction` and its gradient. Return its energy, or NaN."""
    low, high, length = 0.0, math.inf, min(1.0, max_length)
    for _ in range(_MAX_LINE_SEARCH_STEPS):
        for k in range(len(x)):
            new_x[k] = x[k] + length * direction[k]
        new_energy = compute_gradient(pairs, new_x, new_gradient)
        new_slope = _dot(direction, new_gradient)
        # Near the minimum, energy differences are round-off and the slope decides.
        allowed = _SUFFICIENT_DECREASE * length * slope + _ENERGY_ROUND_OFF * abs(energy)
        if not (new_energy - energy <= allowed and new_slope <= -slope):
            high = length
            length = (low + high) / 2
        elif new_slope < _CURVATURE * slope and length < max_length and high == math.inf:
            low, length = length, min(4 * length, max_length)
        else:
            return new_energy
    return math.nan


@kernel
def _accept_step(
    state: SearchState, gradient: np.ndarray, new_x: np.ndarray, new_gradient: np.ndarray
) -> None:
    """Move to `new_x`, and add the step to the history if the energy is convex along it."""
    x, curvature = state.displacements, 0.0
    for k in range(len(x)):
        curvature += (new_x[k] - x[k]) * (new_gradient[k] - gradient[k])
    if curvature > 0:
        slot = state.update_count[0] % _HISTORY_LENGTH
        step, change = state.steps[slot], state.gradient_changes[slot]
        for k in range(len(x)):
            step[k], change[k] = new_x[k] - x[k], new_gradient[k] - gradient[k]
        state.curvatures[slot] = curvature
        state.update_count[0] += 1
    for k in range(len(x)):
        x[k], gradient[k] = new_x[k], new_gradient[k]


@kernel
def _compute_direction(
    plan: Dissection, factors: PackedArrays, state: SearchState, gradient: np.ndarray
) -> np.ndarray:
    """The two-loop recursion, with the preconditioner as the initial inverse Hessian."""
    direction, weights = -gradient, np.empty(_HISTORY_LENGTH)
    newest = state.update_count[0] - 1
    oldest = max(newest - _HISTORY_LENGTH + 1, 0)
    for update in range(newest, oldest - 1, -1):
        slot = update % _HISTORY_LENGTH
        weights[slot] = _dot(state.steps[slot], direction) / state.curvatures[slot]
        _add_scaled(direction, -weights[slot], state.gradient_changes[slot])
    permuted = np.empty((1, len(direction)))
    for row, index in enumerate(plan.new_indices):
        permuted[0, 2 * index], permuted[0, 2 * index + 1] = direction[2 * row : 2 * row + 2]
    solve_in_place(plan, factors, permuted)
    for row, index in enumerate(plan.new_indices):
        direction[2 * row], direction[2 * row + 1] = permuted[0, 2 * index : 2 * index + 2]
    for update in range(oldest, newest + 1):
        slot = update % _HISTORY_LENGTH
        correction = _dot(state.gradient_changes[slot], direction) / state.curvatures[slot]
        _add_scaled(direction, weights[slot] - correction, state.steps[slot])
    return direction


@kernel
def _compute_max_norm(vectors: np.ndarray) -> float:
    """Of N vectors stored as (2N,)."""
    largest = 0.0
    for k in range(len(vectors) // 2):
        largest = max(largest, vectors[2 * k] ** 2 + vectors[2 * k + 1] ** 2)
    return math.sqrt(largest)


@kernel
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    """Not BLAS, whose result depends on its thread count."""
    total = 0.0
    for k in range(len(first)):
        total += first[k] * second[k]
    return total


@kernel
def _add_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]
