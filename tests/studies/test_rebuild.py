"""Each function that rebuilds shipped data, at a tiny size: its files load and predict."""

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.learn.age import energy_landscape, local
from glassexplore.learn.age.activity import ActivityMap
from glassexplore.learn.age.equilibrium import FictiveTemperatureEstimator
from glassexplore.learn.scores import pearson
from glassexplore.mechanics.kob_andersen import make_mixture_frame
from glassexplore.settings.foam import LAGS
from glassexplore.simulate.shipped_liquids import rebuild_shipped_liquids
from glassexplore.studies.campaign import run_campaign
from glassexplore.studies.foam.plans import FoamPlan, load_run
from glassexplore.studies.foam.runs import simulate_runs
from glassexplore.studies.foam.training.any_foam import train_any_foam_models
from glassexplore.studies.foam.training.graph import train_any_foam_graph
from glassexplore.studies.foam.training.presets import train_shipped_models
from glassexplore.studies.history.evaluation import score_activity
from glassexplore.studies.history.results import load_shipped_frames, rebuild_shipped_results
from glassexplore.studies.history.runs import QuenchPlan
from glassexplore.studies.mobility.runs import MobilityRun
from glassexplore.studies.mobility.scores import rebuild_shipped_models, shipped_scores
from glassexplore.studies.mobility.simulation import MobilityPlan
from glassexplore.support.storage import get_resource_path, load_dataset

LAG_INDEX = LAGS.index(300)


def list_rebuilt_files(directory, *shipped_path):
    """Return the files in `directory`, asserting that the shipped files have the same names."""
    files = sorted(directory.glob("*.nc"))
    expected = sorted(get_resource_path("data", *shipped_path).glob("*.nc"))
    assert [file.name for file in files] == [file.name for file in expected]
    return files


def test_preset_models_are_rebuilt(tmp_path):
    train_shipped_models("stated", tmp_path, run_count=1, frames_per_run=12)
    test = simulate_runs("stated", "test", 1, 1)
    scores = {
        file.stem: pearson(
            gx.load_model(file).predict(test.frames[0]), test.log_d2min[0, LAG_INDEX]
        )
        for file in list_rebuilt_files(tmp_path, "foam", "stated")
    }
    assert all(score > 0.3 for score in scores.values()), scores


def test_models_for_any_foam_are_rebuilt(tmp_path):
    runs_directory, output_directory = tmp_path / "runs", tmp_path / "models"
    frame_counts = {"training_0": 30, "calibration_0": 12, "test_0": 1}
    plans = [FoamPlan(name, 1.1, 2e-3, 0.15, 3.0, 200, k) for name, k in frame_counts.items()]
    test_file = run_campaign(plans, runs_directory)[-1]
    train_any_foam_models(runs_directory, output_directory)
    train_any_foam_graph(runs_directory, output_directory, steps=200)
    frame, log_d2min, _ = load_run(test_file).outcomes[0]
    scores = {
        file.stem: pearson(gx.load_model(file).predict(frame), log_d2min[LAG_INDEX])
        for file in list_rebuilt_files(output_directory, "foam", "any")
    }
    assert all(score > 0.3 for score in scores.values()), scores
    assert not list(runs_directory.glob("*.checkpoint"))


def test_mobility_models_are_rebuilt(tmp_path):
    runs_directory, output_directory = tmp_path / "runs", tmp_path / "models"
    training = MobilityPlan("training", 1_000, 0.25, 1e3, 1, 360.0, 2.0, "shipped")
    test = MobilityPlan("test", 1_000, 0.3, 1e3, 2, 300.0, 10.0, "shipped")
    test_run = MobilityRun.load(run_campaign([training, test], runs_directory)[1])
    rebuild_shipped_models(runs_directory, output_directory, [training], [test], epochs=20)
    list_rebuilt_files(output_directory, "glass", "mobility")
    stored = load_dataset(output_directory / "scores.nc", "mobility scores")
    scores = stored[list(shipped_scores().columns)].to_dataframe()
    row = scores.query("target == 'move' and lag == 10 and species == 'A'").squeeze()
    frame = test_run.frame()
    is_a = frame.species == 0
    y_true = test_run.outcomes(10)[:, 0].mean(axis=0)
    for name in ("trial", "structure"):
        model = gx.load_model(output_directory / f"{name}.nc").at(10)
        y_pred = model.predict(model.features(frame, test.t_quench, check=False))
        score = pearson(y_pred[is_a], y_true[is_a])
        assert score == pytest.approx(row[name], abs=1e-3) and score > 0.2


def test_history_fits_are_rebuilt(tmp_path):
    runs_directory, output_directory = tmp_path / "runs", tmp_path / "fits"
    conditions = [(0.6, 0, 1), (0.7, 0, 1), (0.85, 0, 1), (0.15, 0.8, 3), (0.3, 0.3, 0.5)]
    plans = [
        QuenchPlan("training", 1_000, *condition, 100, seed=index % 3)
        for index, condition in enumerate(conditions)
    ]
    run_campaign(plans, runs_directory)
    rebuild_shipped_results(runs_directory, output_directory, snapshot_size=1_000)
    list_rebuilt_files(output_directory, "glass", "past")
    shipped_frames = load_shipped_frames()
    frames = load_dataset(output_directory / "frames.nc", "quench frames").to_dataframe()
    assert set(frames) == set(shipped_frames) and frames.run.max() == len(plans) - 1

    def load_fit(name):
        return load_dataset(output_directory / f"{name}.nc", energy_landscape.KIND)

    estimator = FictiveTemperatureEstimator.from_dataset(load_fit("equilibrium"))
    liquid = shipped_frames.query("role == 'test' and t_quench == 0.6 and age > 500")
    estimates = estimator.estimate(*liquid[["depth", "heat", "n"]].to_numpy().T, 0.6)
    activity_scores = score_activity(ActivityMap.from_dataset(load_fit("activity")), shipped_frames)
    assert estimates.fictive.mean() == pytest.approx(0.6, abs=0.1)
    assert activity_scores.error.mean() < 0.7  # in decades
    covariance = load_dataset(output_directory / "regions.nc", local.KIND).covariance
    shipped = load_dataset(get_resource_path("data", "glass", "past", "regions.nc"), local.KIND)
    np.testing.assert_allclose(np.diag(covariance), np.diag(shipped.covariance), rtol=0.6)


def test_liquids_are_rebuilt(tmp_path):
    def compute_energies(path):
        liquids = load_dataset(path, "liquids").positions.values.astype(float)
        return [gx.local_energy(make_mixture_frame(positions)).mean() for positions in liquids]

    rebuild_shipped_liquids(tmp_path, sizes=[256])
    energies = compute_energies(tmp_path / "liquids_n256.nc")
    expected = compute_energies(get_resource_path("data", "glass", "liquids_n1000.nc"))
    assert len(set(energies)) == len(expected)
    assert np.mean(energies) == pytest.approx(np.mean(expected), rel=0.1)
