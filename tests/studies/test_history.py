import numpy as np
import pytest
import xarray as xr

from glassexplore.learn.age.activity import load_activity_map
from glassexplore.learn.age.energy_landscape import EnergyLandscape
from glassexplore.learn.age.equilibrium import load_fictive_temperature_estimator
from glassexplore.studies.campaign import run_campaign
from glassexplore.studies.history.evaluation import fit_activity_map
from glassexplore.studies.history.results import load_shipped_frames
from glassexplore.studies.history.runs import QuenchPlan, plan_history_runs
from glassexplore.studies.history.tables import tabulate_quench_runs
from glassexplore.support.storage import load_dataset


def test_a_run_is_the_same_wherever_it_was_interrupted(tmp_path):
    plan = QuenchPlan("test", 1000, 0.3, 0.5, 2.0, 3, seed=0)
    uninterrupted, resumed = (
        load_dataset(
            run_campaign([plan], tmp_path / name, checkpoint_seconds=seconds)[0], plan.KIND
        )
        for name, seconds in (("uninterrupted", 100), ("resumed", 0))
    )
    xr.testing.assert_identical(uninterrupted, resumed)
    table = tabulate_quench_runs([uninterrupted])
    assert table.age.iloc[[0, -1]].tolist() == [1, 3]
    assert table.heat.mean() == pytest.approx(0.3, abs=0.05)  # equipartition in two dimensions


def test_the_shipped_frames_are_those_of_the_recipe():
    plans, frames = sorted(plan_history_runs(), key=lambda plan: plan.name), load_shipped_frames()
    runs = frames[frames.run >= 0].groupby("run").last()
    settings = runs[["role", "n", "t_quench", "active_force", "persistence_time", "age"]]
    assert [tuple(row) for row in settings.values] == [
        (p.role, p.n, p.t_quench, p.active_force, p.persistence_time, p.last_age) for p in plans
    ]
    liquids = {role: {(p.n, p.seed) for p in plans if p.role == role} for role in set(runs.role)}
    assert not liquids["training"] & liquids["test"]


def test_the_shipped_fits_come_from_the_training_frames_alone():
    frames = load_shipped_frames().query("role == 'training'")
    landscape = EnergyLandscape.fit(frames.query("active_force == 0"))
    np.testing.assert_allclose(
        landscape.liquid, load_fictive_temperature_estimator().landscape.liquid, atol=1e-4
    )
    heating = load_activity_map().compute_heating(1, 3)
    assert fit_activity_map(frames).compute_heating(1, 3) == pytest.approx(heating, rel=0.01)
