"""Settings of the ageing glass."""

from typing import Any

import param

from glassexplore.settings.simulation import SimulationSettings


class GlassSettings(SimulationSettings):
    n = param.Integer(
        10_000, bounds=(256, 100_000), label="Particles N", doc="Number of particles."
    )
    t_quench = param.Number(
        0.25,
        bounds=(0.01, 1.0),
        softbounds=(0.1, 0.375),
        step=0.005,
        label="Quench temperature",
        doc="Temperature to which the T = 1 liquid is quenched. Above about 0.4 ageing soon ends.",
    )
    active_force = param.Number(
        0.0,
        bounds=(0.0, 5.0),
        softbounds=(0.0, 1.0),
        step=0.05,
        label="Active force f",
        doc="Self-propulsion of every particle; 0 is the passive glass.",
    )
    persistence_time = param.Number(
        1.0,
        bounds=(0.05, 1e4),
        softbounds=(0.1, 10.0),
        step=0.1,
        label="Persistence time τ",
        doc="Time over which an active particle forgets its direction.",
    )
    protocol = param.String(
        "",
        doc="Changes after the quench, such as 'T=0.1 at 100, T=0.35 from 200 to 1200, f=0.5 at "
        "1500': jumps and linear ramps of the temperature T, active force f and persistence tau.",
    )
    integrator: Any = param.Selector(
        default="fast",
        objects=["fast", "euler", "langevin"],
        doc="'euler' is the paper's scheme; 'fast' ages the same way with far longer steps. "
        "'langevin' is 'fast' without its corrections for inertia, and made the shipped runs.",
    )
    seed = param.Integer(0, bounds=(0, 2**63 - 1), doc="The same seed gives the same run.")
