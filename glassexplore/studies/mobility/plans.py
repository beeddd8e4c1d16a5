"""The plans of mobility campaigns."""

from itertools import product

import numpy as np

from glassexplore.settings.glass import GlassSettings
from glassexplore.settings.mobility import MobilityCampaignSettings
from glassexplore.settings.protocol import MAX_PROTOCOL_TIME
from glassexplore.studies.execution.glass_segments import pin_shipped_integrator
from glassexplore.studies.mobility.simulation import MobilityPlan
from glassexplore.support.errors import InputError

_TRAINING_GLASS_COUNT, _GLASSES_PER_LIQUID = 131, 10
_OLD_TRAINING_CONDITIONS = [
    *product((0.1, 0.25, 0.32, 0.375), [1e4]),
    *product((0.12, 0.23, 0.35), [1e3]),
]


def plan_mobility_grid(grid: MobilityCampaignSettings) -> list[MobilityPlan]:
    """Return the runs of `grid`, by run index, so that a partial campaign is balanced."""
    plans = []
    for run, t_quench, age in product(range(grid.runs), grid.temperatures, grid.ages):
        GlassSettings(t_quench=t_quench)  # validates the temperature before any run starts
        if not 0 <= age <= MAX_PROTOCOL_TIME - grid.lag:
            raise InputError(
                f"ages must be from 0 to {MAX_PROTOCOL_TIME - grid.lag:g} for lag={grid.lag:g}, "
                f"got {age}."
            )
        name = f"n{grid.n}_T{t_quench:g}_age{age:g}_run{run}"
        arguments = name, grid.n, float(t_quench), float(age), grid.replicas
        plans.append(MobilityPlan(*arguments, grid.lag, grid.lag / grid.frames, "own", grid.seed))
    return list(dict.fromkeys(plans))


def plan_mobility_training() -> list[MobilityPlan]:
    """Return many glasses with one replica each; any frame of a path can start an example."""
    plans = []
    for run in range(_TRAINING_GLASS_COUNT):
        rng = np.random.default_rng(run)
        low, high = (0.22, 0.28) if run % 2 else (0.09, 0.385)
        temperature = round(rng.uniform(low, high), 3)
        duration = 900.0 if run % 9 == 8 else 480.0
        source = f"liquid {run // _GLASSES_PER_LIQUID}"
        plans.append(
            MobilityPlan(f"training_{run:04}", 1_000, temperature, 1.0, 1, duration, 2.0, source)
        )
    old_plans = [
        MobilityPlan(f"training_T{t:g}_age{age:g}", 10_000, t, age, 1, 360.0, 2.0, "shipped")
        for t, age in _OLD_TRAINING_CONDITIONS
    ]
    return pin_shipped_integrator(_interleave_plans(plans, old_plans))


def plan_mobility_test() -> list[MobilityPlan]:
    """Return few glasses with many replicas, from liquids that no training glass shares."""

    def make_plan(
        t_quench: float, age: float, run: int, replicas: int, source: str
    ) -> MobilityPlan:
        name = f"test_T{t_quench:g}_age{age:g}_run{run}"
        return MobilityPlan(name, 1_000, t_quench, age, replicas, 300.0, 10.0, source)

    main_plans = [make_plan(0.25, 100.0, run, 16, "own") for run in range(8)]
    young_conditions = [(0.1, 100.0), (0.375, 100.0), (0.25, 1.0), (0.1, 1.0), (0.375, 1.0)]
    other_plans = [make_plan(t, age, 0, 8, "own") for t, age in young_conditions]
    other_plans += [make_plan(t, 1e4, 0, 8, "shipped") for t in (0.25, 0.1, 0.375)]
    other_plans += [make_plan(0.17, 1e3, 0, 8, "shipped"), make_plan(0.32, 1e3, 0, 8, "shipped")]
    return pin_shipped_integrator(_interleave_plans(main_plans, other_plans))


def _interleave_plans(*lists: list[MobilityPlan]) -> list[MobilityPlan]:
    """Merge `lists`, spreading each evenly, so that a partial campaign is balanced."""
    positions = {plan: index / len(plans) for plans in lists for index, plan in enumerate(plans)}
    return sorted(positions, key=positions.__getitem__)
