import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu
from sklearn import metrics

from glassexplore.learn.scores import (
    compute_event_scores,
    compute_ranking_scores,
    pearson,
    residual_pearson,
)

RNG = np.random.default_rng(0)
BASELINE = RNG.normal(-3, 1, 900)
TRUTH = 0.7 * BASELINE + RNG.normal(0, 0.5, 900)
PREDICTION = 0.5 * TRUTH + 2 * BASELINE + RNG.normal(0, 0.3, 900)
CONSTANTS = [
    0.0,
    np.full(900, 0.1),
    (0.1 + BASELINE / 7) - BASELINE / 7 + 1,
    np.float32(-3.1) * BASELINE.astype(np.float32) / BASELINE.astype(np.float32),
]


@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_the_residual_is_the_partial_correlation(unit):
    precision = np.linalg.inv(np.cov([PREDICTION, TRUTH, BASELINE]))
    partial = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    with_nan = [
        np.append(PREDICTION, [1, 5]),
        np.append(TRUTH, [np.nan, 9]),
        [*BASELINE, 0, np.nan],
    ]
    assert residual_pearson(*np.multiply(with_nan, unit)) == pytest.approx(partial)


@pytest.mark.parametrize("prediction_type", [np.float32, float])
@pytest.mark.parametrize("baseline_type", [np.float32, float])
def test_a_rescaled_baseline_adds_nothing(prediction_type, baseline_type):
    predictions = np.array([BASELINE, 0.3 * BASELINE + 1, 100 - BASELINE / 3], prediction_type)
    scores = residual_pearson(predictions.astype(float), TRUTH, BASELINE.astype(baseline_type))
    assert scores.tolist() == [0, 0, 0]


@pytest.mark.parametrize("constant", CONSTANTS)
def test_round_off_is_not_correlated(constant):
    assert np.isnan(pearson(constant, TRUTH)) and np.isnan(pearson(PREDICTION, constant))
    assert residual_pearson(constant, TRUTH, BASELINE) == 0
    assert residual_pearson(PREDICTION, TRUTH, constant) == pearson(PREDICTION, TRUTH)
    assert np.isnan(residual_pearson(PREDICTION, constant, BASELINE))


def test_a_small_signal_on_a_large_offset_counts():
    assert pearson(1e9 + PREDICTION, TRUTH) == pytest.approx(pearson(PREDICTION, TRUTH))
    assert residual_pearson(BASELINE + 1e-9 * TRUTH, TRUTH, BASELINE) == pytest.approx(1)


def test_all_nan_or_empty_input_scores_nan():
    assert np.isnan(residual_pearson(PREDICTION, TRUTH, np.nan)) and np.isnan(pearson([], []))


def test_events_are_ranked_frame_by_frame():
    events = TRUTH > -1.5
    scores = compute_ranking_scores(
        [PREDICTION, 0 * TRUTH, TRUTH, TRUTH], [*[events] * 3, 0 * events]
    )
    wins = mannwhitneyu(PREDICTION[events], PREDICTION[~events]).statistic
    auc = wins / events.sum() / (~events).sum()
    np.testing.assert_allclose(scores["auc"], [auc, 0.5, 1, np.nan])
    np.testing.assert_allclose(scores["average_precision"][1:], [events.mean(), 1, np.nan])
    assert compute_ranking_scores([0.1, 0.9, 1, np.nan], [0, 1, np.nan, 0])["auc"] == 1


@given(st.integers(0, 1000))
def test_scores_equal_scikit_learns_without_nan_entries(seed):
    a, b = np.random.default_rng(seed).random((2, 12))
    with_nan = np.append(b, np.nan)
    assert pearson(np.append(a, 1), with_nan) == pytest.approx(np.corrcoef(a, b)[0, 1])
    assert residual_pearson(a + 9 * b[::-1], a + 9 * b[::-1], 9 * b[::-1]) == pytest.approx(1)
    actual = compute_event_scores(np.append(a > 0.8, 1), np.append(b > 0.8, np.nan))
    reference = metrics.precision_recall_fscore_support(
        b > 0.8, a > 0.8, average="binary", zero_division=0
    )
    assert (actual["precision"], actual["recall"], actual["f1"]) == pytest.approx(reference[:3])
    assert actual["accuracy"] == pytest.approx(metrics.accuracy_score(b > 0.8, a > 0.8))
