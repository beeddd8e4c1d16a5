"""Energy minimisation for any pair potential, in a box that may be sheared between calls."""

import math
from dataclasses import replace

from glassexplore.mechanics import lbfgs
from glassexplore.mechanics.elimination import SpringSolver
from glassexplore.mechanics.gradient import PairList
from glassexplore.mechanics.hessian import (
    compute_stiffnesses,
    compute_typical_stiffness,
    factorize_network,
)
from glassexplore.mechanics.interactions import (
    Interactions,
    compute_length_scale,
    compute_max_cutoff,
    find_interactions,
    require_potential,
)
from glassexplore.particles import Frame
from glassexplore.settings.shear import DEFAULT_TOLERANCE, MIN_TOLERANCE
from glassexplore.support.errors import Diverged, InputError
from glassexplore.support.progress import Progress, ignore_progress

# In mean particle diameters.
_SKIN = 0.4
_MAX_STEP = 0.08

# The preconditioner is the network of the stiff pairs, without negative stiffnesses. It is
# positive definite and far sparser than the Hessian. Stiffnesses are relative to a typical one.
_MIN_STIFFNESS = 0.05
_DIAGONAL_SHIFT = 1e-4
_MIN_ITERATIONS_PER_FACTORIZATION = 60  # a factorisation costs about as much as these

_ITERATIONS_PER_CALL = 200
_MAX_ITERATIONS = 200_000
_MAX_STALL_COUNT = 5


class Minimizer:
    """Minimises the energy of `frame` until no force is over `tolerance`.

    The pair list, the preconditioner and the L-BFGS history carry over from one call to the next.
    """

    def __init__(self, frame: Frame, tolerance: float = DEFAULT_TOLERANCE) -> None:
        require_tolerance(tolerance)
        self._reference = require_minimizable(frame)
        self._tolerance = float(tolerance)
        self._length_scale = compute_length_scale(self._reference)
        self._state = lbfgs.SearchState.from_particle_count(len(frame))
        self._strain_since_rebuild = 0.0
        self._iterations_since_factorization = math.inf
        self._rebuild()

    @property
    def frame(self) -> Frame:
        """The present configuration, with its species in the order of the potential's tables."""
        positions, box = self._reference.positions, self._reference.box
        positions = positions + self._state.displacements.reshape(-1, 2)
        heights = self._reference.positions[:, 1] - box.origin[1]
        positions[:, 0] += self._strain_since_rebuild * heights
        box = replace(box, tilt=box.tilt + self._strain_since_rebuild * box.lengths[1])
        return self._reference.replace(positions=positions, box=box)

    def shear(self, strain: float) -> None:
        """Apply the affine displacement x += `strain` y to the particles and the box."""
        self._pairs.x[:] += strain * self._pairs.y
        self._state.displacements[::2] += strain * self._state.displacements[1::2]
        self._strain_since_rebuild += strain

    def minimize(self, progress: Progress = ignore_progress) -> None:
        iteration_count = stall_count = 0
        while iteration_count < _MAX_ITERATIONS and stall_count < _MAX_STALL_COUNT:
            strain_allowance = abs(self._strain_since_rebuild) * self._list_range
            status, max_force, iterations = lbfgs.iterate_lbfgs(
                self._pairs,
                self._solver.plan,
                self._solver.factors,
                self._state,
                self._tolerance,
                _MAX_STEP * self._length_scale,
                (_SKIN * self._length_scale - strain_allowance) / 2,
                _ITERATIONS_PER_CALL,
            )
            iteration_count += iterations
            self._iterations_since_factorization += iterations
            if status == lbfgs.CONVERGED:
                return
            if status == lbfgs.STALLED:
                stall_count += 1
                self._state.update_count[0] = 0
            progress(0.0, "Minimising the energy")
            self._rebuild()
        raise Diverged(
            f"The largest force is {max_force:.3g} after {iteration_count:,} iterations, over "
            f"tolerance={self._tolerance:g}. Use a larger tolerance."
        )

    def _rebuild(self) -> None:
        self._reference = self.frame
        self._state.displacements[:], self._strain_since_rebuild = 0.0, 0.0
        skin = _SKIN * self._length_scale
        pairs = find_interactions(self._reference, skin)
        if len(pairs.i) and not (distances := pairs.distances).all():
            first, second = (int(end[distances.argmin()]) for end in (pairs.i, pairs.j))
            raise InputError(f"The particles in rows {first} and {second} have the same position.")
        self._pairs = PairList.from_interactions(pairs)
        self._list_range = compute_max_cutoff(self._reference) + skin
        if self._iterations_since_factorization >= _MIN_ITERATIONS_PER_FACTORIZATION:
            self._solver = _build_preconditioner(self._reference, pairs)
            self._iterations_since_factorization = 0


def require_minimizable(frame: Frame) -> Frame:
    """`require_potential`, for a frame that has no walls or obstacle either."""
    frame = require_potential(frame)
    if not all(frame.box.periodic) or (frame.channel and frame.channel.obstacle_diameter):
        raise InputError(
            "Minimisation needs a box that is periodic in x and y and has no obstacle, got "
            f"{frame.box.describe()}" + (", with a channel." if frame.channel else ".")
        )
    return frame


def require_tolerance(tolerance: float) -> None:
    if not MIN_TOLERANCE <= tolerance < math.inf:
        raise InputError(f"tolerance must be at least {MIN_TOLERANCE:g}, got {tolerance!r}.")


def _build_preconditioner(frame: Frame, pairs: Interactions) -> SpringSolver:
    longitudinal, transverse = compute_stiffnesses(pairs)
    typical = compute_typical_stiffness(longitudinal, len(frame))
    is_stiff = longitudinal > _MIN_STIFFNESS * typical
    return factorize_network(
        frame,
        pairs.select_pairs(is_stiff),
        longitudinal[is_stiff],
        transverse[is_stiff].clip(min=0),
        _DIAGONAL_SHIFT * typical,
    )
