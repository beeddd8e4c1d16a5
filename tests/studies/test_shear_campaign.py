import numpy as np
import pandas as pd
import pytest
import xarray as xr

import glassexplore as gx
from glassexplore.cli import app
from glassexplore.settings.shear import ShearCampaignSettings
from glassexplore.studies.campaign import run_campaign
from glassexplore.studies.shear import runs
from glassexplore.support.storage import load_dataset

GRID = {"n": 256, "ages": [20.0], "runs": 1, "strain": 0.05}


def run_command(directory, *flags):
    arguments = ["campaign", "shear", str(directory), "--n", "256", "--strain", "0.01", *flags]
    app(arguments, result_action="return_value")


def test_summary_has_the_mean_and_error_of_all_runs_in_the_directory(tmp_path):
    run_command(tmp_path, "--ages", "1", "--runs", "2")
    run_command(tmp_path, "--ages", "3", "--runs", "1")
    summary = pd.read_csv(tmp_path / "shear.csv").set_index("age")
    young = [run for run in gx.load_shear_runs(tmp_path) if "age1_" in run.source.name]
    first, second = (gx.compute_stress_curve(run).stress.to_numpy() for run in young)
    np.testing.assert_allclose(summary.strain[1], np.arange(11) * 1e-3)
    np.testing.assert_allclose(summary.stress[1], (first + second) / 2, atol=1e-6)
    np.testing.assert_allclose(summary.stress_error[1], abs(first - second) / 2, atol=1e-6)
    assert summary.run_count.groupby("age").max().to_dict() == {1: 2, 3: 1}
    assert not np.allclose(first, second)


def test_a_run_is_the_same_when_it_stops_in_every_phase(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "glassexplore.studies.execution.glass_segments.RESTART_PARTICLE_STEPS", 10**6
    )
    plans, fractions = runs.plan_shear_grid(ShearCampaignSettings(**GRID)), []

    def cancel_after_progress(fraction, task):
        if not fractions or fractions[-1] < fraction < 1:
            fractions.append(fraction)
            raise gx.Cancelled

    (expected,) = run_campaign(plans, tmp_path / "whole")
    while not (path := tmp_path / "parts" / expected.name).exists():
        try:
            run_campaign(plans, path.parent, progress=cancel_after_progress, checkpoint_seconds=0)
        except gx.Cancelled:
            assert len(fractions) < 50
    assert len(fractions) >= 4
    xr.testing.assert_identical(*(load_dataset(p, runs.ShearPlan.KIND) for p in (path, expected)))


def test_a_dask_cluster_gives_the_same_run(tmp_path):
    distributed = pytest.importorskip("distributed")
    plans = runs.plan_shear_grid(ShearCampaignSettings(**GRID | {"ages": [1.0], "strain": 0.003}))
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
    with distributed.Client(processes=False, n_workers=1, **options) as client:
        run_campaign(plans, tmp_path / "cluster", client.get_executor())
    run_campaign(plans, tmp_path / "local")
    actual, expected = (gx.load_shear_runs(tmp_path / name)[0] for name in ("cluster", "local"))
    np.testing.assert_array_equal(actual[-1].positions, expected[-1].positions)


@pytest.mark.parametrize("changes", [{"ages": [-1.0]}, {"strain": 1e4}, {"temperatures": [-1.0]}])
def test_a_bad_grid_is_refused_before_any_work(changes):
    with pytest.raises(gx.InputError, match=r"ages|strain|t_quench"):
        runs.plan_shear_grid(ShearCampaignSettings(**GRID | changes))
