"""Cancellation, checkpoints, locking and clusters, for every kind of campaign."""

import signal
import subprocess
import sys
import threading
import time
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import pytest
import xarray as xr

import glassexplore as gx
from glassexplore.studies.age import runs
from glassexplore.studies.age.runs import AgeingPlan
from glassexplore.studies.campaign import run_campaign
from glassexplore.studies.execution import checkpoint, glass_segments
from glassexplore.studies.execution.cluster import connect_cluster
from glassexplore.studies.foam import recording
from glassexplore.studies.foam.plans import FoamPlan
from glassexplore.studies.history.runs import QuenchPlan
from glassexplore.studies.mobility import simulation
from glassexplore.studies.mobility.simulation import MobilityPlan
from glassexplore.support.storage import load_dataset

SHORT_PLANS = [
    AgeingPlan(256, 0.5, 0.0, 0, 2, 1, "fast", 0),
    FoamPlan("foam", 1.1, 2e-3, 0.15, 3.0, 200, 3),
    MobilityPlan("mobility", 256, 0.4, 50.0, 2, 50.0, 25.0),
    QuenchPlan("test", 256, 0.3, 0.5, 1.0, 10, 5),
]
# Each would take hours.
LONG_PLANS = [
    AgeingPlan(100_000, 0.25, 0.0, 0, 2, 6, "fast", 0),
    FoamPlan("foam", 1.1, 2e-3, 0.15, 3.0, 20_000, 10_000),
    MobilityPlan("mobility", 1_000, 0.25, 1e3, 1, 1e6, 1e6, "shipped"),
    QuenchPlan("test", 1_000, 0.3, 0.0, 1.0, 1e6, 0),
]
LOCAL_CLUSTER = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}


@dataclass(frozen=True)
class CountingPlan:
    """Appends one row per segment."""

    KIND = "counting run"
    name: str
    work = 1.0

    def advance(self, record, seconds, progress):
        row_count = 1 if record is None else record.sizes["value_row"] + 1
        previous = np.empty((0, 100)) if record is None else record.counts.values
        counts = np.vstack([previous, np.full(100, row_count)])
        attributes = {"plan": asdict(self), "done": row_count / 10}
        return xr.Dataset({"counts": (("value_row", "column"), counts)}, attrs=attributes)


def cancel_after_next_checkpoint():
    fractions = []

    def check_progress(fraction, task):
        fractions.append(fraction)
        if fractions[0] < fraction < 1:
            raise gx.Cancelled

    return check_progress


def run_with_interruptions(plan, directory):
    """Restart the campaign after each checkpoint; return its result and the restart count."""
    for restart_count in range(1000):
        try:
            (path,) = run_campaign([plan], directory, None, 1, cancel_after_next_checkpoint(), 0)
        except gx.Cancelled:
            continue
        assert list(directory.iterdir()) == [path]
        return load_dataset(path, plan.KIND), restart_count
    raise AssertionError("The campaign made no progress.")


@pytest.mark.parametrize("plan", SHORT_PLANS, ids=lambda plan: plan.KIND)
def test_every_phase_resumes_from_its_checkpoint_with_the_same_result(plan, tmp_path, monkeypatch):
    for module in (runs, glass_segments, simulation):
        monkeypatch.setattr(module, "RESTART_PARTICLE_STEPS", 3_000_000)
    monkeypatch.setattr(recording, "RESTART_PARTICLE_STEPS", 10_000_000)
    monkeypatch.setattr(runs, "_STEPS_PER_OBSERVATION", 10**6)  # one frame per batch
    monkeypatch.setattr(checkpoint, "MAX_ROW_BYTES", 10_000)
    record, segment_count = plan.advance(None, 0), 1
    storage = checkpoint.Checkpoint(tmp_path / "run.nc", plan.KIND)
    while record.attrs["done"] < 1:
        storage.save(record)
        storage = checkpoint.Checkpoint(tmp_path / "run.nc", plan.KIND)
        record = plan.advance(storage.load(), 0)
        segment_count += 1
    assert segment_count >= 10  # the liquid or the transient alone takes 5 or more
    xr.testing.assert_identical(record, plan.advance(None, 1e9))


def test_a_checkpoint_writes_each_row_to_one_part_file(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "MAX_ROW_BYTES", 2_000)
    plan = CountingPlan("run")
    storage, record = checkpoint.Checkpoint(tmp_path / "run.nc", plan.KIND), None
    for _ in range(8):
        record = plan.advance(record, 0, None)
        storage.save(record)
    files = sorted(tmp_path.iterdir())
    assert [load_dataset(file, plan.KIND).sizes["value_row"] for file in files] == [2, 3, 3]
    result, restart_count = run_with_interruptions(plan, tmp_path)
    assert restart_count == 1 and result.counts[:, 0].values.tolist() == list(range(1, 11))


@pytest.mark.parametrize("plan", LONG_PLANS, ids=lambda plan: plan.KIND)
def test_cancellation_stops_a_worker_in_the_middle_of_a_segment(plan, tmp_path):
    fractions, thread_count = [], threading.active_count()

    def cancel_on_third_call(fraction, task):
        fractions.append(fraction)
        if len(fractions) == 3:
            raise gx.Cancelled

    with pytest.raises(gx.Cancelled):
        run_campaign([plan], tmp_path, progress=cancel_on_third_call, checkpoint_seconds=1e9)
    assert threading.active_count() <= thread_count
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_directory_is_locked_until_its_campaign_is_interrupted_or_killed(tmp_path):
    command = [sys.executable, "-m", "glassexplore", "campaign", "foam", tmp_path]
    command += ["--n=20000", "--frames=10000", "--workers=1"]
    # A shell starts background jobs with SIGINT ignored, which the child would inherit.
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": restore_sigint}
    for signal_number, exit_code in ((signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)):
        with subprocess.Popen(command, **options) as process:
            try:
                assert any("runs finished" in line for line in process.stderr)
                with pytest.raises(gx.InputError, match="Another campaign"):
                    run_campaign([CountingPlan("refused")], tmp_path)
                process.send_signal(signal_number)
                assert process.wait(timeout=10) == exit_code
            finally:
                process.kill()
        assert run_campaign([CountingPlan(signal_number.name)], tmp_path)[0].exists()


def test_a_campaign_uses_dask_workers_that_join_later(tmp_path):
    from distributed import LocalCluster

    plans = [FoamPlan(f"foam{k}", 1.1, 2e-3, 0.15, 3.0, 200, 10_000) for k in range(2)]
    options = {"n_workers": 0, "processes": False, "threads_per_worker": 1}
    deadline = time.monotonic() + 120
    with LocalCluster(**LOCAL_CLUSTER, **options) as local_cluster:

        def add_worker_once_all_are_busy(fraction, task):
            assert time.monotonic() < deadline
            workers = list(local_cluster.scheduler.workers.values())
            if all(worker.processing for worker in workers):
                if len(workers) == 2:
                    raise gx.Cancelled
                local_cluster.scale(len(workers) + 1)

        with (
            connect_cluster(local_cluster.scheduler_address, FoamPlan) as cluster,
            pytest.raises(gx.Cancelled),
        ):
            executor, count_threads = cluster.executor, cluster.count_threads
            run_campaign(plans, tmp_path, executor, count_threads, add_worker_once_all_are_busy, 0)


def test_a_scheduler_that_cannot_import_the_plans_is_reported():
    from distributed import LocalCluster

    plan_type = type("Plan", (), {"__module__": "package_that_is_not_installed"})
    with (
        LocalCluster(**LOCAL_CLUSTER, n_workers=0, processes=False) as local_cluster,
        pytest.raises(gx.InputError, match=r"scheduler at .* cannot import"),
        connect_cluster(local_cluster.scheduler_address, plan_type),
    ):
        pass
