import numpy as np
import pytest

import glassexplore as gx
from glassexplore.settings.age import AGE_MODEL_SIZES
from glassexplore.settings.campaign import ACTIVE, Condition
from glassexplore.studies import age_paper, age_structure
from glassexplore.studies.age.live_training import train_classifier_live
from glassexplore.studies.age.training import compare_age_models, train_age_model
from glassexplore.studies.age_results import class_table, model_table
from glassexplore.studies.age_scores import accuracy


class SubsampledRuns(gx.AgeingRuns):
    """Every fourth frame of two shipped runs of each condition."""

    def records(self, condition):
        return [run.isel(frame=slice(None, None, 4)) for run in super().records(condition)[:2]]


@pytest.fixture(scope="module")
def runs():
    return SubsampledRuns(10_000)


def assert_shipped_layout(study, result):
    shipped = gx.age_results(study)
    assert set(result) == set(shipped) and result.condition.equals(shipped.condition)
    return result


def test_one_temperature_is_classified_and_the_random_split_overestimates_accuracy(runs):
    scores = assert_shipped_layout("single_temperature", age_paper.single_temperature(runs))
    means = accuracy(scores).mean(["run", "layers", "input"])
    assert (means > 0.35).all()
    assert means.sel(split="random").mean() > means.sel(split="by run").mean()
    # Every frame is tested once by run, and 30% of them at random.
    tested = scores.confusion.sum(["run", "true", "predicted"])
    assert (tested.sel(split="by run") == 126).all() and (tested.sel(split="random") == 38).all()
    table = class_table(scores.sel(layers=4, input="g"), ("by run",), with_paper=False)
    assert (table["F1 liquid"] > 0.9).all()


def test_more_selected_features_classify_better(runs, monkeypatch):
    monkeypatch.setattr(age_paper, "MAIN_TEMPERATURES", (0.375,))
    result = age_paper.feature_selection(runs)
    assert set(result) == set(gx.age_results("feature_selection"))
    means = accuracy(result.sel({"method": "SHAP"})).mean(["run", "split"]).squeeze()
    assert means.sel(features=6) > max(0.5, means.sel(features=1))
    best = result.ranking.sel({"method": "SHAP", "fold": 0}).values.ravel()
    assert len(set(best)) == 6 and all(name.startswith("g_") for name in best)


def test_the_general_model_beats_one_of_a_far_temperature(runs):
    scores = assert_shipped_layout("across_temperatures", age_paper.across_temperatures(runs))
    warm = scores.sel(split="by run", condition=["0.27", "0.3", "0.32"])
    assert not warm.trained.any() and scores.trained.sel(model="M").sum() == 6
    means = accuracy(warm).mean(["run", "condition"])
    assert means.sel(model="M") > 0.6 > means.sel(model="S(0.1)")


def test_the_continuous_models_are_compared_on_passive_glasses(runs):
    scores = assert_shipped_layout("compare_age_models", compare_age_models(runs))
    assert ACTIVE.label not in scores.condition
    given, estimated = (
        model_table(scores.sel(told=value)).loc["unseen"] for value in ("yes", "no")
    )
    error = "error (decades rms)"
    assert given[error]["structure"] < 0.25 and given[error]["structure"] < given[error]["energy"]
    assert estimated["error of Tq"]["structure"] < 0.01 < estimated["error of Tq"]["energy"]


def test_a_model_rebuilt_from_few_runs_loads_and_predicts_like_the_shipped_one(runs, tmp_path):
    train_age_model(runs).save(tmp_path / "model.nc")
    model, unseen = gx.load_model(tmp_path / "model.nc"), runs.frames(0.3).dropna()
    shipped = gx.age_model().predict(unseen)
    np.testing.assert_allclose(model.predict(unseen), shipped, atol=0.15)
    assert model.history["held-out runs"].iloc[-1] > 0.7
    total = model.explanation.base + model.explanation.shap.sum("feature")
    np.testing.assert_allclose(total, model.predict(model.background), atol=1e-3)


def test_the_live_classifier_learns():
    live = next(train_classifier_live(1000, Condition(0.375), 4, True, "by run"))
    assert live.loss.training.iloc[-1] < live.loss.training.iloc[0] / 2
    assert accuracy(live.scores).mean() > 0.5


def test_an_older_glass_is_more_ordered_and_slower(runs):
    g = age_structure.pair_correlation_by_age(runs, 0.375)
    assert g.sel(pair="AB").max("bin")[-1] > g.sel(pair="AB").max("bin")[0]
    assert (np.diff(age_structure.msd_by_age(runs, 0.375).sel(lag=100)) < 0).all()
    change = age_structure.compute_pair_correlation_change(runs, 0.375)
    first, *_, last = age_structure.rank_by_change(change)
    assert abs(change.change[0]).max() == 0
    assert abs(change.change[-1].sel(feature=first)) > abs(change.change[-1].sel(feature=last))


@pytest.mark.parametrize("n", AGE_MODEL_SIZES)
def test_no_shipped_continuous_model_is_scored_on_the_active_glass(n):
    assert ACTIVE.label not in gx.age_results("compare_age_models", n).condition
    assert age_structure.load_snapshots(gx.AgeingRuns(n), ACTIVE)[0].active
