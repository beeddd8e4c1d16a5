import shutil
import subprocess
import sys
import time
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import glassexplore as gx
from glassexplore.settings.campaign import NAMED_CAMPAIGNS, CampaignSettings, Condition
from glassexplore.simulate.glass.liquid import SHIPPED_SEEDS
from glassexplore.studies.age.dataset import AgeingRuns, decode_snapshot
from glassexplore.studies.age.runs import AgeingPlan
from glassexplore.studies.campaign import plan_runs, run_campaign
from glassexplore.support.storage import get_resource_path, load_dataset

GRID = {"n": 256, "runs": 2, "decades": 2, "frames_per_class": 4}
PLANS = plan_runs([CampaignSettings(**GRID)])
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in GRID.items()]


@pytest.fixture(scope="module")
def finished_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("runs")
    run_campaign(PLANS, directory)
    return directory


def assert_same_runs(directory, expected_directory):
    assert sorted(p.name for p in directory.iterdir()) == sorted(
        p.name for p in expected_directory.iterdir()
    )
    for path in expected_directory.iterdir():
        expected = load_dataset(path, AgeingPlan.KIND)
        xr.testing.assert_identical(load_dataset(directory / path.name, AgeingPlan.KIND), expected)


def test_a_run_holds_what_the_papers_figures_need(finished_directory):
    runs = AgeingRuns(256, finished_directory)
    frames, first = runs.frames(0.25), runs.records(0.25)[0]
    assert frames.groupby(["run", "age_class"]).size().tolist() == [4] * 6
    energy = frames.groupby("age_class")["thermal energy"].mean()
    assert energy[0] > -2.9
    assert energy[2] < -3.3
    assert (frames["minimised energy"] < frames["thermal energy"] - 0.15).all()
    assert 0.003 < first.msd.sel(origin=10, lag=1) < 0.05
    snapshot_features = gx.pair_features(decode_snapshot(first, 100.0))
    assert np.corrcoef(snapshot_features, frames[snapshot_features.index].iloc[11])[0, 1] > 0.9


def test_an_interrupted_campaign_ends_with_the_same_files(finished_directory, tmp_path):
    def cancel_midway(fraction, task):
        if fraction > 0.3:
            raise gx.Cancelled

    with pytest.raises(gx.Cancelled):
        run_campaign(PLANS, tmp_path, progress=cancel_midway, checkpoint_seconds=0)
    assert list(tmp_path.glob("*.checkpoint"))
    (tmp_path / f".{PLANS[0].name}.checkpoint.1234.partial").write_text("cut off by a kill")
    fractions = []
    run_campaign(PLANS, tmp_path, progress=lambda fraction, task: fractions.append(fraction))
    assert fractions[0] > 0.3
    assert fractions[-1] == 1
    assert_same_runs(tmp_path, finished_directory)


def test_a_protocol_is_followed_across_checkpoints_and_kept_apart_from_plain_runs(tmp_path):
    protocol, grid = "T=1 from 2.05 to 5, f=0.5 at 8", {"n": 256, "runs": 1, "decades": 1}
    plans = plan_runs([CampaignSettings(**grid, frames_per_class=3, protocol=protocol)])
    run_campaign(plans, tmp_path, checkpoint_seconds=0)
    runs, condition = AgeingRuns(256, tmp_path), Condition(0.25, protocol=protocol)
    (record,) = runs.records(condition)
    assert (record.attrs["time"], record.attrs["plan"]["protocol"]) == (10, protocol)
    assert record.temperature.values[3:] == pytest.approx([0.3644, 1, 1], abs=1e-4)
    assert record.active_force.values[3:].tolist() == [0, 0, 0.5]
    cold, _, hot = runs.frames(condition)["thermal energy"][3:]
    assert hot > cold + 0.3
    with pytest.raises(gx.InputError, match="no run"):
        runs.records(0.25)
    with pytest.raises(gx.InputError, match=r"protocol.*decades=1"):
        plan_runs([CampaignSettings(**grid, protocol="T=0.1 at 10")])


def test_a_checkpoint_of_format_version_1_resumes(tmp_path):
    (plan,) = plan_runs([CampaignSettings(n=256, runs=1, decades=1, frames_per_class=1)])
    stored = Path(__file__).with_name("version_1") / "checkpoint.nc"
    shutil.copy(stored, tmp_path / f"{plan.name}.checkpoint")
    before, fractions = load_dataset(stored, AgeingPlan.KIND), []
    (path,) = run_campaign([plan], tmp_path, progress=lambda done, _: fractions.append(done))
    after = load_dataset(path, AgeingPlan.KIND)
    assert fractions[0] == before.attrs["done"] > 0.3
    assert after.attrs["steps"] == round(10 / gx.Glass(n=1000).dt)
    np.testing.assert_array_equal(after.snapshots[0], before.snapshots[0])
    assert after.snapshots[-1].any() and not before.snapshots[-1].any()


def test_the_command_survives_a_kill(finished_directory, tmp_path):
    command = [sys.executable, "-m", "glassexplore", "campaign", tmp_path, *FLAGS, "--workers=1"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not any(tmp_path.iterdir()):
            time.sleep(0.002)
        process.kill()
    subprocess.run(command, check=True)
    assert_same_runs(tmp_path, finished_directory)


def test_a_dask_worker_may_die_midway(finished_directory, tmp_path):
    from distributed import Client, LocalCluster

    cluster_options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 0}
    with LocalCluster(**cluster_options) as cluster, Client(cluster) as client:
        address = cluster.scheduler_address
        worker_command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--nthreads=1",
        ]
        worker_command += ["--host=127.0.0.1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(worker_command) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            command = [sys.executable, "-m", "glassexplore", "campaign", tmp_path, *FLAGS]
            with subprocess.Popen([*command, "--scheduler", address]) as campaign:
                while campaign.poll() is None and not all(client.processing().values()):
                    time.sleep(0.01)
                assert campaign.poll() is None
                workers[0].kill()
                assert campaign.wait(timeout=300) == 0
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert_same_runs(tmp_path, finished_directory)


def test_runs_of_other_settings_are_not_mistaken_for_finished_ones(finished_directory):
    longer_plans = plan_runs([CampaignSettings(**GRID | {"decades": 3})])
    with pytest.raises(gx.InputError, match="decades = 2"):
        run_campaign(longer_plans, finished_directory)


def test_a_bad_temperature_is_refused_before_any_work():
    with pytest.raises(gx.InputError, match="t_quench"):
        plan_runs([CampaignSettings(temperatures=[0.25, 7])])


def test_every_run_of_a_recipe_has_its_own_liquid():
    for grids in NAMED_CAMPAIGNS.values():
        seeds = [plan.settings.seed for plan in plan_runs(grids)]
        assert len(set(seeds) - set(SHIPPED_SEEDS)) == len(seeds)
    assert len(plan_runs(NAMED_CAMPAIGNS["paper"])) == 14 * 20


def test_the_shipped_runs_are_the_whole_recipe_each_with_a_seed_of_its_own():
    plans = plan_runs(NAMED_CAMPAIGNS["shipped"])
    directory = get_resource_path("data", "glass", "runs")
    assert {path.stem for path in directory.glob("*.nc")} == {plan.name for plan in plans}
    assert len({plan.settings.seed for plan in plans}) == len(plans) == 149
    # It refuses a file that was made with other settings, and has nothing left to run.
    assert len(run_campaign(plans, directory, executor=Executor())) == 149
