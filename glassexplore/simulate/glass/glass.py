"""A two-dimensional Kob-Andersen glass, passive or active, ageing after a quench."""

import math
from typing import Any, Literal, Self

import numpy as np

from glassexplore.mechanics.kob_andersen import compute_potential_energy, make_mixture_frame
from glassexplore.particles import Frame
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.glass import GlassSettings
from glassexplore.settings.protocol import ProtocolChange, format_protocol
from glassexplore.simulate.glass.engine import Engine
from glassexplore.simulate.glass.initialization import GlassState, as_mixture, make_resting_state
from glassexplore.simulate.glass.integrators import (
    build_scheme,
    select_strip_parameters,
    select_time_step,
)
from glassexplore.simulate.glass.liquid import get_liquid
from glassexplore.simulate.glass.schedule import SETTLING_TIME, TIME_TOLERANCE, Schedule
from glassexplore.simulate.simulator import Simulator
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress

_MAX_REPLICAS = 10_000


class Glass(Simulator):
    r"""The two-dimensional Kob-Andersen mixture, from a liquid at T = 1 quenched at time 0.

    Each particle follows $d\mathbf{x} = (\mathbf{F} + f\mathbf{n})\,dt + \sqrt{2T\,dt}\,\xi$, where
    the direction $\mathbf{n}$ diffuses and is forgotten in `persistence_time`. T starts at
    `t_quench` and f at `active_force`; `protocol` schedules later jumps and linear ramps of T, f
    and tau. `progress` follows the equilibration of the liquid. Given another glass's `state`, it
    continues with those particles and that time instead.

    Units: lengths in σ_AA, energies and temperatures in ε_AA, time such that the mobility is 1.

    Limits: 256 to 100,000 particles, T from 0.01 to 1 and f up to 5. The integrator `fast` is not
    Brownian over times under 0.1; `euler` is, and costs 40 times as much. `langevin` is `fast`
    without its corrections for inertia, and runs up to 30% slow in a hot liquid.

    >>> glass = gx.Glass(n=1000, t_quench=0.4, protocol="T=0.2 from 1 to 3, f=0.5 at 4")
    >>> glass.advance(2).time, glass.temperature
    (2.0, 0.3)
    """

    settings: GlassSettings

    @validate_keywords
    def __init__(
        self,
        *,
        n: int = GlassSettings.n,
        t_quench: float = GlassSettings.t_quench,
        active_force: float = GlassSettings.active_force,
        persistence_time: float = GlassSettings.persistence_time,
        protocol: str = GlassSettings.protocol,
        integrator: Literal["fast", "euler", "langevin"] = GlassSettings.integrator,
        seed: int = GlassSettings.seed,
        progress: Progress = ignore_progress,
        state: GlassState | None = None,
    ) -> None:
        if state is not None and n not in (len(state.positions), GlassSettings.n):
            raise InputError(f"n must be {len(state.positions)} to match state, got {n}.")
        glass_settings = GlassSettings(
            n=n if state is None else len(state.positions),
            t_quench=t_quench,
            active_force=active_force,
            persistence_time=persistence_time,
            protocol=protocol,
            integrator=integrator,
            seed=seed,
        )
        self._schedule = schedule = Schedule(glass_settings)
        state = state or make_resting_state(get_liquid(n, seed, progress), seed)
        # Step numbers continue when dt changes, so that no noise is used twice.
        time = state.time
        if time is None:
            time = state.steps * select_time_step(integrator, schedule.get_conditions(0))
        dt = select_time_step(integrator, schedule.get_segment(time).tick_conditions)
        if abs(math.remainder(time - schedule.get_tick_start(time), dt)) > TIME_TOLERANCE:
            schedule.origin = time  # otherwise no step would end on a tick
        super().__init__(glass_settings.n, dt, glass_settings, state.steps, time)
        self._update_segment()
        template = state.like or make_mixture_frame(state.positions)
        self._strips_dt = self.dt
        strip_parameters = select_strip_parameters(integrator, self.dt, self._segment.conditions)
        start = template.replace(positions=state.positions)
        self._engine = Engine(
            start, seed, strip_parameters, state.carry, state.heading, state.memory
        )

    @classmethod
    def from_frame(cls, frame: Frame, **settings: Any) -> Self:
        """Create a glass from `frame`, at its time. The keywords are those of `Glass`.

        `seed` picks the noise, which is never that of the run that made the frame, and the first
        directions of active particles. The frame must be the Kob-Andersen mixture, in either order
        of species: by its `potential` or, if that is None, by its density, composition and contact
        distances. The box must be upright and periodic, with 0.5 to 1.3 particles per σ_AA². Order
        and ids are kept.

        >>> frame = gx.Glass(n=1000).advance(2)
        >>> gx.Glass.from_frame(frame, t_quench=0.25, seed=3).advance(1).time
        3.0
        """
        glass_settings = GlassSettings(**{"n": len(frame)} | settings)
        if glass_settings.n != len(frame):
            raise InputError(f"n must be {len(frame)} to match frame, got {glass_settings.n}.")
        glass = cls(
            **glass_settings.to_dict(),
            state=make_resting_state(as_mixture(frame), glass_settings.seed),
        )
        glass._engine.branch(int(np.float64(frame.time).view(np.uint64)))
        glass._schedule.settled_time = frame.time + SETTLING_TIME  # the frame may be hot
        glass._update_segment()
        return glass

    def replicas(self, count: int, seed: int = 0) -> list[Self]:
        """Return `count` copies whose future noise differs from each other's and this glass's.

        They share positions, directions, clock and protocol. Replica k depends on `seed` and k, and
        not on `count`.

        >>> futures = [replica.advance(1) for replica in gx.Glass(n=1000).replicas(3)]
        """
        for name, value, maximum in (("count", count, _MAX_REPLICAS), ("seed", seed, 2**63 - 1)):
            if not (isinstance(value, int | np.integer) and 0 <= value <= maximum):
                raise InputError(f"{name} must be an integer from 0 to {maximum:,}, got {value}.")
        copies = [self.copy() for _ in range(count)]
        for k, replica in enumerate(copies):
            replica._engine.branch(seed, k + 1)
        return copies

    def set_temperature(self, temperature: float, *, over: float = 0.0) -> None:
        """Set T now, or ramp it linearly for the duration `over`. Later changes of T are deleted.

        >>> glass = gx.Glass(n=1000, t_quench=0.4)
        >>> glass.set_temperature(0.2, over=2)
        >>> glass.advance(1).time, glass.temperature
        (1.0, 0.3)
        """
        self._add_changes({"T": temperature}, over)

    def set_activity(
        self, active_force: float, persistence_time: float | None = None, *, over: float = 0.0
    ) -> None:
        """Change f, and τ if it is given, as `set_temperature` changes T. f = 0 is passive."""
        persistence = {} if persistence_time is None else {"tau": persistence_time}
        self._add_changes({"f": active_force} | persistence, over)

    def replan(self, protocol: str) -> None:
        """Follow `protocol` from now on. It must have the same past as the present one."""
        self._schedule = self._schedule.replace_protocol(protocol, self.time)
        self._update_segment()

    def cool(
        self,
        to: float,
        duration: float | None = None,
        *,
        rate: float | None = None,
        progress: Progress = ignore_progress,
    ) -> Frame:
        """Run while T falls linearly `to` a value, in a `duration` or at a `rate` |dT/dt|.

        To take frames on the way, use `set_temperature` with `over`, and `advance`.

        >>> gx.Glass(n=1000, t_quench=0.5).cool(to=0.1, rate=0.2).time
        2.0
        """
        return self._run_ramp(to, duration, rate, progress, direction=-1)

    def heat(
        self,
        to: float,
        duration: float | None = None,
        *,
        rate: float | None = None,
        progress: Progress = ignore_progress,
    ) -> Frame:
        """Run while T rises linearly `to` a value, with the parameters of `cool`."""
        return self._run_ramp(to, duration, rate, progress, direction=1)

    @property
    def temperature(self) -> float:
        """The current T. `settings` keep the values of the start."""
        return self._schedule.get_conditions(self.time, self.dt).temperature

    @property
    def active_force(self) -> float:
        """The current active force f."""
        return self._schedule.get_conditions(self.time, self.dt).active_force

    @property
    def protocol(self) -> str:
        """Every change, made or planned. As the keyword `protocol`, it gives the same run again."""
        return format_protocol(self._schedule.get_changes())

    @property
    def positions(self) -> np.ndarray:
        return self._engine.get_particles().positions

    @property
    def frame(self) -> Frame:
        return self._engine.get_frame(self.time, active=self.active_force > 0)

    @property
    def energy(self) -> float:
        """The potential energy per particle, U/N."""
        return compute_potential_energy(self.frame)

    @property
    def state(self) -> GlassState:
        positions, carry, heading, memory = self._engine.get_particles()[:4]
        return GlassState(self.steps, positions, carry, heading, self.time, self.frame, memory)

    def _add_changes(self, values: dict[str, float], over: float) -> None:
        if not (math.isfinite(over) and over >= 0):
            raise InputError(f"The duration must be finite and not negative, got {over}.")
        times = self.time, round(self.time + float(over), 9)
        changes = [
            ProtocolChange(name, float(value), *times).validate() for name, value in values.items()
        ]
        for change in changes:
            self._schedule.add(change)
        self._update_segment()

    def _run_ramp(
        self,
        to: float,
        duration: float | None,
        rate: float | None,
        progress: Progress,
        direction: int,
    ) -> Frame:
        if (distance := direction * (to - self.temperature)) < 0:
            other_method = "cool" if direction > 0 else "heat"
            raise InputError(
                f"to={to:g} is on the wrong side of the current temperature, "
                f"{self.temperature:g}. Use `{other_method}`."
            )
        if duration is None and rate is not None and rate > 0:
            duration = distance / rate
        elif duration is None or rate is not None:
            raise InputError(
                f"Give either duration or a positive rate, got duration={duration} and rate={rate}."
            )
        self.set_temperature(to, over=duration)
        return self.advance(duration, progress)

    def _update_segment(self) -> None:
        self._segment = self._schedule.get_segment(self.time)
        self._set_time_step(
            select_time_step(self.settings.integrator, self._segment.tick_conditions)
        )

    def _count_uniform_steps(self) -> float:
        return np.ceil((self._segment.end_time - self.time - TIME_TOLERANCE) / self.dt)

    def _step(self, count: int) -> None:
        integrator, conditions = self.settings.integrator, self._segment.conditions
        if self._strips_dt != self.dt:
            self._engine.set_strip_parameters(
                select_strip_parameters(integrator, self.dt, conditions)
            )
            self._strips_dt = self.dt
        use_substeps = self._segment.use_substeps and integrator != "euler"
        step = self._engine.step_with_substeps if use_substeps else self._engine.step
        step(build_scheme(integrator, self.dt, conditions), self.steps, count)
        self.steps += count
        if self._count_uniform_steps() <= 0:
            self._update_segment()
