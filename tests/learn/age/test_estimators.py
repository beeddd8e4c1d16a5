import numpy as np
import pandas as pd
import pytest

from glassexplore.learn.age.estimators import BayesEstimator, ClassEstimator
from glassexplore.studies.age_scores import (
    accuracy,
    compute_class_bias,
    compute_class_f1,
    count_predictions,
    iter_folds,
)

COLUMNS = ["slope", "offset", "heat", "t_quench"]
NOISE = 0.1


def make_synthetic_features(runs, temperatures=(0.1, 0.2, 0.3, 0.375), seed=0):
    """`slope` + `offset` is the log age plus NOISE; alone, each is hidden by a shared term."""
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([temperatures, range(runs), range(220)])
    t_quench, run, k = (index.get_level_values(level).to_numpy() for level in range(3))
    log_age = np.where(k < 20, np.nan, rng.uniform(0, 4, len(k)))
    shared, noise, heat = rng.normal(size=(3, len(k)))
    return pd.DataFrame(
        {
            "slope": np.nan_to_num(log_age, nan=-5) + shared + NOISE * noise,
            "offset": -shared,
            "heat": t_quench + 0.005 * heat,
            "t_quench": t_quench,
            "condition": t_quench.astype(str),
            "run": run,
            "log_age": log_age,
            "age_class": np.nan_to_num(log_age + 1).astype(int),
        }
    )


@pytest.fixture(scope="module")
def estimator():
    return BayesEstimator.fit(make_synthetic_features(3), COLUMNS)


@pytest.mark.parametrize("is_t_quench_known", [True, False])
def test_bayes_reaches_the_analytic_error_and_coverage_at_a_new_temperature(
    estimator, is_t_quench_known
):
    test = make_synthetic_features(6, [0.25], seed=1)
    estimates = estimator.estimate(test if is_t_quench_known else test.drop(columns="t_quench"))
    scores = count_predictions(test, estimates).mean()
    assert scores.squared_error**0.5 == pytest.approx(NOISE, rel=0.1)
    assert scores.covered == pytest.approx(0.9, abs=0.03)
    assert scores.t_quench_squared_error**0.5 == pytest.approx(
        0 if is_t_quench_known else 0.005, abs=0.001
    )
    assert ((estimates.age_class == 0) == (test.age_class == 0)).all()
    if is_t_quench_known:
        np.testing.assert_allclose(estimator(test[COLUMNS].to_numpy()), estimates.log_age)


def test_fine_tuning_removes_a_shift(estimator):
    test = make_synthetic_features(1, [0.2], seed=2).dropna().eval("slope = slope + 0.7")
    tuned, _ = estimator.fine_tune(test[:20])
    assert (estimator.estimate(test).log_age - test.log_age).mean() > 0.5
    assert abs((tuned.estimate(test).log_age - test.log_age).mean()) < 0.06


def test_the_classifier_learns_and_reads_as_an_age():
    test = make_synthetic_features(1, seed=3)
    estimates = ClassEstimator.fit(make_synthetic_features(2), COLUMNS).estimate(test)
    scores = count_predictions(test, estimates)
    assert accuracy(scores).mean() > 0.85
    assert scores.squared_error.mean() ** 0.5 < 0.33  # a decade's own deviation is 0.29


def test_folds_by_run_never_share_a_run_and_test_each_frame_once():
    frames = make_synthetic_features(8, [0.1])
    pairs = list(iter_folds(frames, "by run"))
    assert all(set(train.run).isdisjoint(test.run) for train, test in pairs)
    assert sorted(pd.concat(test for _, test in pairs).index) == list(frames.index)


def test_scores_match_scikit_learn():
    from sklearn.metrics import f1_score

    test = make_synthetic_features(1, [0.1])
    prediction = (test.age_class + np.random.default_rng(0).integers(0, 2, len(test))).clip(0, 4)
    scores = count_predictions(test, test.assign(age_class=prediction, low=0, high=1)).squeeze()
    aged = test.age_class > 0
    np.testing.assert_allclose(
        compute_class_f1(scores), f1_score(test.age_class, prediction, average=None)
    )
    assert accuracy(scores) == pytest.approx((prediction == test.age_class)[aged].mean())
    assert compute_class_bias(scores) == pytest.approx((prediction - test.age_class)[aged].mean())
