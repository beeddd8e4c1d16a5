"""Campaigns of replicas: resuming, reading back, training and scoring."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.learn.mobility.truth import measure_outcomes
from glassexplore.settings.mobility import MobilityCampaignSettings
from glassexplore.simulate.glass.initialization import GlassState
from glassexplore.studies.campaign import run_campaign
from glassexplore.studies.mobility.plans import (
    plan_mobility_grid,
    plan_mobility_test,
    plan_mobility_training,
)
from glassexplore.studies.mobility.runs import MobilityRun
from glassexplore.studies.mobility.scores import score_glass, shipped_scores
from glassexplore.studies.mobility.simulation import MobilityPlan
from glassexplore.studies.mobility.training import iter_examples, train_model
from glassexplore.support.storage import load_dataset

PLAN = MobilityPlan("old", 1000, 0.25, 1e3, 3, 10.0, 5.0, "shipped")


def test_a_resumed_run_is_the_same_and_can_be_scored(tmp_path):
    (file,) = run_campaign([PLAN], tmp_path, workers=1, checkpoint_seconds=0)
    run = MobilityRun.load(file)
    np.testing.assert_array_equal(run.paths, PLAN.advance(None, 1e9).position)
    assert (run.paths[0, 0] == run.paths[1, 0]).all() and (run.paths[0, 1] != run.paths[1, 1]).any()
    expected_mean = gx.propensity(run.frame(), 0.25, lag=10, replicas=3).move.mean()
    assert run.outcomes(10)[:, 0].mean() == pytest.approx(float(expected_mean), rel=0.1)
    with pytest.raises(gx.InputError, match="steps of 5"):
        run.outcomes(7)
    scores = score_glass(run).query("target == 'move'")
    assert (scores.trial > scores.energy + 0.2).all()
    assert (scores.trial < scores.ceiling + 0.1).all()


def test_outcomes_follow_particles_that_move_over_half_the_box(tmp_path):
    plan = MobilityPlan("liquid", 256, 1.0, 0.0, 1, 400.0, 10.0)
    run = MobilityRun.load(run_campaign([plan], tmp_path)[0])
    start = run.frame()
    state = GlassState(0, start.positions, np.zeros((256, 2)), np.zeros(256), 0.0)
    glass = plan.build_glass(state, 1.0, "replica 0")
    displacements = [glass.advance(10) for _ in range(40)][-1].positions - start.positions
    assert np.abs(displacements).max() > start.box.lengths[0] / 2
    expected = measure_outcomes(start, displacements[None])[:, 0]
    np.testing.assert_allclose(run.outcomes(400)[:, 0], expected, atol=1e-3)
    # Files of 0.3 have no images.
    np.testing.assert_array_equal(run._replace(images=None).outcomes(400), run.outcomes(400))
    sparse = MobilityRun(replace(plan, spacing=400.0), run.paths[:, ::40], run.images[:, ::40])
    np.testing.assert_array_equal(sparse.outcomes(400), run.outcomes(400))
    with pytest.raises(gx.InputError, match="half the box"):
        sparse._replace(images=None).outcomes(400)


def test_a_checkpoint_of_release_0_3_resumes_with_its_integrator(tmp_path):
    grid = {"n": 256, "temperatures": [1.0], "ages": [1], "replicas": 2, "frames": 20}
    plans = plan_mobility_grid(MobilityCampaignSettings(**grid, runs=2))
    stored = Path(__file__).with_name("version_2") / "mobility_checkpoint.nc"
    stored.copy(tmp_path / f"{plans[0].name}.checkpoint")
    resumed, sibling = map(MobilityRun.load, run_campaign(plans, tmp_path))
    assert resumed.plan.integrator_version == sibling.plan.integrator_version == 1
    np.testing.assert_array_equal(resumed.paths[:1], load_dataset(stored, PLAN.KIND).position)
    displacements = resumed.outcomes(300)[:, 0].mean(axis=1)
    assert displacements == pytest.approx(sibling.outcomes(300)[:, 0].mean(), rel=0.2)


def test_a_model_learns_from_one_path():
    plan = replace(PLAN, replicas=1, duration=100.0, spacing=2.0)
    examples = list(iter_examples(MobilityRun(plan, plan.advance(None, 1e9).position.values)))
    assert np.isfinite(examples[0].targets).all(axis=0).tolist() == [True, True, True, False] * 2
    complete_examples = [
        example._replace(targets=np.nan_to_num(example.targets)) for example in examples
    ]
    model = train_model("structure", complete_examples, epochs=100).at(10)
    features = examples[0].features[model.background.columns]
    assert np.corrcoef(model.predict(features), examples[0].targets[:, 0])[0, 1] > 0.5


def test_no_test_glass_shares_a_source_with_training():
    def list_sources(plans):
        return {(p.n, p.t_quench) if p.source == "shipped" else p.source for p in plans}

    assert not list_sources(plan_mobility_training()) & list_sources(plan_mobility_test())
    assert set(shipped_scores().glass) == {plan.name for plan in plan_mobility_test()}


@pytest.mark.parametrize("invalid_settings", [{"ages": [-1]}, {"temperatures": [3]}])
def test_a_bad_grid_is_refused_before_any_work(invalid_settings):
    with pytest.raises(gx.InputError):
        plan_mobility_grid(MobilityCampaignSettings(**invalid_settings))
