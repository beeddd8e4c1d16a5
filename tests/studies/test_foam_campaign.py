from itertools import islice

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import glassexplore as gx
from glassexplore.cli.campaign import campaign_app
from glassexplore.figures.foam.campaign import write_sweep
from glassexplore.learn.scores import pearson
from glassexplore.learn.training.outcomes import (
    FoamArrestedError,
    compute_outcome,
    iter_future_frames,
)
from glassexplore.settings.campaign import LANDSCAPE_CAMPAIGN, FoamCampaignSettings
from glassexplore.settings.foam import LAGS
from glassexplore.studies.campaign import run_campaign
from glassexplore.studies.foam.plans import (
    FoamPlan,
    load_run,
    plan_foam_grid,
    plan_foam_training,
    plan_preset_runs,
    plan_random_settings,
)
from glassexplore.studies.foam.random_settings import score_random_settings
from glassexplore.studies.foam.training.any_foam import build_examples, fit_any_foam_model
from glassexplore.studies.foam_paper import load_sweep
from glassexplore.support.storage import load_dataset

GRID = {"f_ext": [1e-5, 2e-3], "obstacle_diameter": [3.0], "n": 200, "runs": 2, "frames": 2}
PLANS = plan_foam_grid(FoamCampaignSettings(**GRID))
FLAGS = ["--f-ext", "1e-5", "2e-3", "--obstacle-diameter=3", "--n=200", "--runs=2", "--frames=2"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return run_campaign(PLANS, tmp_path_factory.mktemp("foams"))


def test_a_sweep_has_means_and_errors_over_seeds(files, tmp_path):
    write_sweep(files, tmp_path)
    arrested, flowing = pd.read_csv(tmp_path / "sweep.csv").itertuples()
    assert (arrested.regime, flowing.regime) == ("arrested", "flowing")
    assert np.isnan(arrested.pearson) and flowing.pearson > flowing.position_pearson
    first, second = (run.mobility for run in map(load_run, files) if run.outcomes)
    assert first != second and flowing.mobility == pytest.approx((first + second) / 2)
    assert flowing.mobility_error == pytest.approx(abs(first - second) / 2)
    assert (tmp_path / "sweep.pdf").read_bytes().startswith(b"%PDF")


def test_a_sweep_covers_the_runs_of_earlier_commands(files, tmp_path):
    for file in files:
        file.copy_into(tmp_path)
    flags = ["--f-ext=2e-3", "--obstacle-diameter=3", "--n=150", "--runs=1", "--frames=1"]
    campaign_app(["foam", str(tmp_path), *flags], result_action="return_value")
    table = pd.read_csv(tmp_path / "sweep.csv")[["n", "f_ext", "run_count", "regime"]]
    assert sorted(table.itertuples(index=False, name=None)) == [
        (150, 2e-3, 1, "flowing"),
        (200, 1e-5, 2, "arrested"),
        (200, 2e-3, 2, "flowing"),
    ]


@pytest.mark.parametrize("plan", PLANS[:2], ids=["arrested", "flowing"])
def test_a_run_agrees_with_a_plain_simulation(plan):
    result, foam = plan.advance(None, 1e9), gx.Foam.steady(**plan.settings.to_dict())
    samples = iter_future_frames(foam, LAGS, 600)
    if not result.sizes["time"]:
        with pytest.raises(FoamArrestedError):
            next(samples)
    assert result.sizes["time"] == (plan.f_ext > 1e-4) * plan.frames
    for index, (before, future_frames) in enumerate(islice(samples, result.sizes["time"])):
        np.testing.assert_array_equal(result.position[index], before.positions)
        expected = np.float32(
            [compute_outcome(before, after, result.cutoffs)[1:] for after in future_frames]
        )
        np.testing.assert_array_equal(result.log_d2min[index], expected[:, 0])
        np.testing.assert_array_equal(result.events[index], expected[:, 1])


def test_a_stored_frame_leads_to_its_stored_future(files):
    frame, log_d2min, _ = load_run(files[1]).outcomes[1]
    truth = gx.plasticity_model().truth(frame, gx.Foam.from_frame(frame).advance(300))
    assert pearson(truth.log_d2min, log_d2min[LAGS.index(300)]) > 0.99


def test_the_command_resumes_on_dask_and_gives_the_same_runs(files, tmp_path):
    from distributed import LocalCluster

    existing_file = tmp_path / files[0].name
    existing_file.write_bytes(files[0].read_bytes())
    modification_time = existing_file.stat().st_mtime_ns
    cluster_options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "n_workers": 1,
        "protocol": "tcp://",
    }
    with LocalCluster(**cluster_options, processes=False, threads_per_worker=1) as cluster:
        arguments = ["foam", str(tmp_path), *FLAGS, "--scheduler", cluster.scheduler_address]
        campaign_app(arguments, result_action="return_value")
    assert (
        existing_file.stat().st_mtime_ns == modification_time and (tmp_path / "sweep.nc").exists()
    )
    for file in files:
        records = (load_dataset(path, FoamPlan.KIND) for path in (file, tmp_path / file.name))
        xr.testing.assert_identical(*records)


def test_a_blocked_channel_is_refused_before_any_work():
    with pytest.raises(gx.InputError, match="obstacle"):
        plan_foam_grid(FoamCampaignSettings(obstacle_diameter=[3, 30], n=200))


def test_test_runs_share_no_seed_with_training_runs():
    plans = plan_foam_training() + plan_preset_runs() + plan_random_settings()
    assert (
        len({plan.settings.seed for plan in plans + plan_foam_grid(LANDSCAPE_CAMPAIGN)})
        == len(plans) + 189
    )


def test_a_model_for_any_foam_is_trained_from_a_campaigns_runs(files):
    training, calibration = (
        build_examples([load_run(file)], "measured", True) for file in files[1::2]
    )
    model = fit_any_foam_model("measured", training, calibration)
    assert model.domain == gx.plasticity_model("measured").domain and model.lags == LAGS
    assert pearson(model.predict(calibration[0].features), calibration[0].targets[:, 3]) > 0.5


def test_only_flowing_runs_are_scored_as_the_shipped_ones_were(files):
    scores, shipped = score_random_settings(files), gx.foam_results("drawn")
    assert scores.f_ext.values.tolist() == [2e-3, 2e-3]
    assert set(scores) == set(shipped) and set(scores.model.values) == set(shipped.model.values)


def test_mechanics_beats_position_at_every_drawn_setting_and_is_calibrated():
    drawn = gx.foam_results("drawn").sel(lag=300)
    best = drawn.sel(model="mechanics")
    assert drawn.sizes["run"] >= 30 and (best.pearson > drawn.pearson.sel(model="position")).all()
    assert (abs(best.said - best.happened) * best.discs).sum() / best.discs.sum() < 0.015


def test_the_landscape_yields_later_the_denser_the_foam():
    sweep = load_sweep()
    assert (sweep.phi.values.tolist(), sweep.f_ext.values.tolist()) == (
        LANDSCAPE_CAMPAIGN.phi,
        LANDSCAPE_CAMPAIGN.f_ext,
    )
    arrested = (sweep.regime == "arrested").sum("f_ext")
    assert arrested[0] == 0 < arrested.sel(phi=1.2) < arrested[-1]
    assert (sweep.pearson.notnull() == (sweep.regime != "arrested")).all()
