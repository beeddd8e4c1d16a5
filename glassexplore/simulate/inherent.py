"""The inherent structure of a frame: the energy minimum about which it vibrates."""

import math

import numpy as np

from glassexplore.mechanics.interactions import require_potential
from glassexplore.mechanics.minimizer import Minimizer, require_tolerance
from glassexplore.mechanics.stress import compute_forces
from glassexplore.particles import Frame
from glassexplore.particles.potentials import KOB_ANDERSEN
from glassexplore.settings.shear import DEFAULT_TOLERANCE
from glassexplore.simulate.glass.engine import Engine, make_langevin_scheme
from glassexplore.simulate.glass.initialization import as_mixture
from glassexplore.simulate.glass.strips import StripParameters
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress, scale_progress

_TASK = "Minimising the energy"
# Runs at T = 0 with decreasing friction: step, mass, and steps for a box of side 100. With
# friction lowered sooner, inertia would carry a hot frame over barriers.
_DAMPING_STAGES = (
    (0.003, 0.01, 1_000),
    (0.011, 0.1, 2_000),
    (0.033, 1.0, 1_000),
    (0.08, 6.0, 2_000),
)
_STEPS_PER_CALL = 100
_MIN_THERMAL_FORCE = 0.1  # under it, a frame is near enough its minimum for L-BFGS alone


def inherent_structure(
    frame: Frame, tolerance: float = DEFAULT_TOLERANCE, progress: Progress = ignore_progress
) -> Frame:
    """The nearby minimum of the frame's potential energy: the frame without its heat.

    Preconditioned L-BFGS runs until no particle feels a force over `tolerance`. A Kob-Andersen
    glass first follows damped dynamics at zero temperature. `gx.local_energy` of the result gives
    its energies. The result keeps the frame's species, ids and time, but not its `properties`.

    Units: `tolerance` is in the potential's energy / length.

    Limits: a potential, as for `gx.local_energy`, and a box that is periodic in x and y; it may be
    tilted. `tolerance` is at least 1e-10. From a hot frame, other minimisers may end in a
    neighbouring minimum.

    >>> glass = gx.Glass(n=1000)
    >>> bool(gx.local_energy(gx.inherent_structure(glass.frame, 0.01)).mean() < glass.energy)
    True
    """
    require_tolerance(tolerance)
    start = require_potential(frame)
    if start.potential == KOB_ANDERSEN:
        start = _damp_thermal_motion(start, progress)
    minimizer = Minimizer(start, tolerance)
    minimizer.minimize(scale_progress(progress, 0.5, 1))
    positions = minimizer.frame.positions
    return frame.replace(positions=positions, potential=start.potential, properties=None)


def _damp_thermal_motion(frame: Frame, progress: Progress) -> Frame:
    """`frame` after damped dynamics, or as it is if the simulator cannot run it or need not."""
    try:
        frame = as_mixture(frame)
    except InputError:
        return frame
    if np.abs(compute_forces(frame)).max() < _MIN_THERMAL_FORCE:
        return frame
    scale = max(frame.box.lengths) / 100  # sound must cross the box
    for stage, (dt, mass, step_count) in enumerate(_DAMPING_STAGES):
        engine = Engine(frame, strip_parameters=StripParameters(skin=0.3))
        for _ in range(math.ceil(step_count * scale / _STEPS_PER_CALL)):
            progress(0.1 * stage, _TASK)
            engine.step(make_langevin_scheme(dt, 0.0, mass), 0, _STEPS_PER_CALL)
        frame = engine.get_frame()
    return frame
