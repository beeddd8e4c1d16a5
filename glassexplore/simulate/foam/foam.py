"""Soft discs driven along a channel, past an obstacle."""

import math
from collections import deque
from itertools import pairwise

import numpy as np

from glassexplore.particles import Frame
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.foam import (
    DEFAULT_PRESET,
    FoamSettings,
    PerturbationSettings,
    make_foam_settings,
)
from glassexplore.simulate.foam.forces import (
    compute_disc_velocities,
    compute_foam_energy,
    get_channel,
    require_diameters,
)
from glassexplore.simulate.foam.identification import FOAM_POTENTIAL, require_foam
from glassexplore.simulate.foam.initialization import MIN_DIAMETER, make_random_frame
from glassexplore.simulate.foam.layout import FoamConstants, build_layout
from glassexplore.simulate.foam.steps import run_steps
from glassexplore.simulate.simulator import Simulator
from glassexplore.support.errors import Diverged, InputError
from glassexplore.support.progress import Progress, ignore_progress

TIME_STEP = 0.1
TRANSIENT_DURATION = 10_000.0  # from the random start to the steady state
VELOCITY_WINDOW = 1_000.0  # long enough to bridge the pauses of stick-slip flow
ARREST_MOBILITY = 0.01  # mean velocity over drive, below which the flow has stopped
# The velocity window starts at a multiple of this step number, however the run is split into calls.
_SAMPLE_INTERVAL = 1_000


class Foam(Simulator):
    r"""Soft discs driven along a channel past an obstacle: Durian's bubble model, overdamped.

    $$
    \dot{\mathbf r}_i = f_\mathrm{ext}\,\hat{\mathbf x} + \sum_j \frac{1}{\sigma_{ij}}
    \left(1 - \frac{r_{ij}}{\sigma_{ij}}\right)^{3/2} \hat{\mathbf r}_{ij}
    $$

    The sum is over overlapping discs, $\sigma_{ij}$ is the mean of their two diameters, and
    $\hat{\mathbf r}_{ij}$ points from $j$ to $i$. After each Euler step, the walls and the obstacle
    put centres that entered them back on their surface: they are springs of stiffness K = 1/dt.

    It starts from random positions; `steady` also runs off the transient. `preset` is "stated",
    the foam paper's text, or "published", its figures. The keywords are those of `FoamSettings`;
    `phi` and `obstacle_diameter` are the preset's unless given.

    Units: the mean diameter, the contact's energy scale and the friction are 1. A step is 0.1.

    Limits: an obstacle that leaves a gap under 0.5 is refused. Below a yield force the flow stops:
    see `arrested`. A seed gives the same run only on the same kind of CPU.

    >>> foam = gx.Foam("published", n=300, seed=1)
    >>> frame = foam.advance(100)
    >>> frame.time, frame.positions.shape
    (100.0, (300, 2))
    """

    settings: FoamSettings | None

    @validate_keywords
    def __init__(
        self,
        preset: str = DEFAULT_PRESET,
        *,
        phi: float | None = None,
        polydispersity: float = FoamSettings.polydispersity,
        f_ext: float = FoamSettings.f_ext,
        obstacle_diameter: float | None = None,
        n: int = FoamSettings.n,
        seed: int = FoamSettings.seed,
    ) -> None:
        overrides = {"phi": phi, "obstacle_diameter": obstacle_diameter}
        settings = make_foam_settings(
            preset,
            polydispersity=polydispersity,
            f_ext=f_ext,
            n=n,
            seed=seed,
            **{name: value for name, value in overrides.items() if value is not None},
        )
        self._initialize(make_random_frame(settings), settings)

    @classmethod
    @validate_keywords
    def steady(
        cls,
        preset: str = DEFAULT_PRESET,
        progress: Progress = ignore_progress,
        *,
        phi: float | None = None,
        polydispersity: float = FoamSettings.polydispersity,
        f_ext: float = FoamSettings.f_ext,
        obstacle_diameter: float | None = None,
        n: int = FoamSettings.n,
        seed: int = FoamSettings.seed,
    ) -> Foam:
        """Create a foam and run it through its transient, to the steady state."""
        foam = cls(
            preset,
            phi=phi,
            polydispersity=polydispersity,
            f_ext=f_ext,
            obstacle_diameter=obstacle_diameter,
            n=n,
            seed=seed,
        )
        foam.run(TRANSIENT_DURATION, progress)
        return foam

    @classmethod
    def from_frame(cls, frame: Frame, settings: FoamSettings | None = None) -> Foam:
        """Continue from `frame`, in its channel and from its time. `settings` are only stored.

        `frame.potential` must be `gx.potentials.Hertzian()`, or None if most of the discs touch.
        """
        if (min_diameter := require_diameters(frame).min()) < MIN_DIAMETER:
            raise InputError(
                f"frame.diameters must be >= {MIN_DIAMETER}, got {min_diameter:.3g}: smaller "
                f"discs are too stiff for dt={TIME_STEP}."
            )
        if frame.box.periodic != (True, False) or frame.box.tilt or not get_channel(frame).walls:
            raise InputError(
                "frame must have walls and an upright box that is periodic in x only, got "
                f"walls={get_channel(frame).walls} and a box of {frame.box.describe()}."
            )
        require_foam(frame, "Foam.from_frame")
        foam = cls.__new__(cls)
        start = frame.replace(unwrapped=True, potential=FOAM_POTENTIAL, properties=None)
        foam._initialize(start, settings)
        return foam

    def _initialize(self, frame: Frame, settings: FoamSettings | None) -> None:
        super().__init__(len(frame), TIME_STEP, settings, round(frame.time / TIME_STEP), frame.time)
        self._initial_frame = frame
        self._constants, self._positions = FoamConstants.from_frame(frame), frame.positions.copy()
        self._layout = build_layout(self._positions, self._constants)
        # (step number, mean x) at the start of the velocity window, at later samples, and now.
        self._mean_x_history = deque([(self.steps, float(self._positions[:, 0].mean()))])

    def _step(self, count: int) -> None:
        start, end, history = self.steps, self.steps + count, self._mean_x_history
        stops = [
            *range(start - start % _SAMPLE_INTERVAL + _SAMPLE_INTERVAL, end, _SAMPLE_INTERVAL),
            end,
        ]
        step_counts = np.array([last - first for first, last in pairwise([start, *stops])])
        self._layout, positions, mean_x = run_steps(
            self._layout, self._constants, self.dt, step_counts
        )
        if math.isnan(mean_x[-1]):
            raise Diverged("The foam diverged: a disc crossed the channel in one step.")
        self._positions, self.steps = positions, end
        if start % _SAMPLE_INTERVAL and len(history) > 1:
            history.pop()
        history.extend(zip(stops, mean_x.tolist(), strict=True))
        while end - history[1][0] >= round(VELOCITY_WINDOW / self.dt):
            history.popleft()

    @property
    def positions(self) -> np.ndarray:
        positions = self._positions.view()
        positions.flags.writeable = False
        return positions

    @property
    def frame(self) -> Frame:
        return self._initial_frame.replace(positions=self._positions, time=self.time)

    @property
    def energy(self) -> float:
        """Potential energy per disc."""
        return compute_foam_energy(self.frame)

    @property
    def velocities(self) -> np.ndarray:
        """(N, 2) velocities at this instant."""
        return compute_disc_velocities(self.frame)

    @property
    def mean_velocity(self) -> float:
        """Along the channel, over the last 1,000 to 1,100 time units; at first, at this instant."""
        (start_step, start_x), (end_step, end_x) = self._mean_x_history[0], self._mean_x_history[-1]
        if end_step == start_step:
            return float(self.velocities[:, 0].mean())
        return (end_x - start_x) / ((end_step - start_step) * self.dt)

    @property
    def arrested(self) -> bool:
        """Whether the flow has stopped: there is no drive, or the foam moves at under 1% of it."""
        drive = get_channel(self._initial_frame).drive
        return drive == 0 or self.mean_velocity / drive < ARREST_MOBILITY

    def replicas(self, d: float, count: int = 10, seed: int = 0) -> list[Foam]:
        """Return `count` copies with uniform noise of ±`d`/2 and the same center of mass."""
        PerturbationSettings(d=d, replicas=count)
        frame = self.frame
        shifts = np.random.default_rng(seed).uniform(-d / 2, d / 2, (count, self.n, 2))
        shifts -= shifts.mean(axis=1, keepdims=True)
        return [
            Foam.from_frame(frame.replace(positions=frame.positions + shift), self.settings)
            for shift in shifts
        ]
