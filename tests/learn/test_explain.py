from itertools import combinations, islice
from math import comb

import numpy as np
import pandas as pd
import pytest
import shap
from matplotlib import pyplot
from sklearn import ensemble
from sklearn.decomposition import PCA
from sklearn.inspection import partial_dependence
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import glassexplore as gx
from glassexplore.learn.age.classifier import compute_expected_class
from glassexplore.learn.explain.explanation import (
    compute_partial_dependence,
    iter_shap_estimates,
    shap_explanation,
    to_shap_table,
)
from glassexplore.learn.training.network import Network

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(0)
# Ties put thresholds on values, and the last feature is too fine for float32.
X = RNG.normal(size=(600, 4)).round(1) * [1, 1, 1, 1e-6] + [0, 0, 0, 100]
Y = X[:, 0] * X[:, 1] * (X[:, 2] > 0) + 1e6 * (X[:, 3] - 100)
CLASSES = np.digitize(Y, [-0.5, 0.5])
SAMPLES, BACKGROUND = pd.DataFrame(X[:10], columns=list("abcd")), X[10:130]
SMOOTH = np.random.default_rng(0).normal(2, [1, 2, 3, 1, 1], (300, 5))
TABLE = pd.DataFrame(SMOOTH, columns=list("abcde"))


def compute_exact_shap(predict):
    def compute_coalition_value(coalition):
        mixed = np.where(np.isin(range(4), coalition), X[:10, None], BACKGROUND)
        return predict(mixed.reshape(-1, 4)).reshape(10, -1).mean(axis=1)

    values = np.zeros((10, 4))
    for feature in range(4):
        for size in range(4):
            for coalition in combinations(set(range(4)) - {feature}, size):
                values[:, feature] += (
                    (
                        compute_coalition_value([*coalition, feature])
                        - compute_coalition_value(coalition)
                    )
                    / comb(3, size)
                    / 4
                )
    return values


def fit_and_explain(estimator, truth):
    """Fit `estimator`, and return its prediction function and up to two SHAP estimates."""
    estimator.fit(X, truth)

    def predict(rows):
        if hasattr(estimator, "predict_proba"):
            return compute_expected_class(estimator.predict_proba(rows))
        return estimator.predict(rows)

    rounds = list(islice(iter_shap_estimates(predict, SAMPLES, BACKGROUND, estimator=estimator), 2))
    total = rounds[-1].base + rounds[-1].shap.sum("feature")
    np.testing.assert_allclose(total, predict(X[:10]), atol=1e-5)
    return predict, rounds


@pytest.mark.parametrize(
    ("estimator", "truth"),
    [
        (ensemble.HistGradientBoostingRegressor(max_iter=10, max_bins=15), Y),
        (ensemble.GradientBoostingRegressor(n_estimators=10), Y),
        (make_pipeline(StandardScaler(), ensemble.ExtraTreesRegressor(3, random_state=0)), Y),
        (ensemble.RandomForestClassifier(3, random_state=0), CLASSES),
        (ensemble.RandomForestClassifier(3, random_state=0), Y > 0),
    ],
)
def test_trees_are_explained_exactly_in_one_round(estimator, truth):
    predict, (estimate,) = fit_and_explain(estimator, truth)
    np.testing.assert_allclose(estimate.shap, compute_exact_shap(predict), atol=1e-5)


def test_a_boosted_classifier_adds_up_to_its_probability():
    boosting = ensemble.HistGradientBoostingClassifier(max_iter=10, max_bins=15)
    predict, (estimate,) = fit_and_explain(boosting, Y > 0)
    np.testing.assert_allclose(estimate.shap, compute_exact_shap(predict), atol=0.02)


@pytest.mark.parametrize(
    ("estimator", "truth"),
    [
        (ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=3), abs(Y)),
        (ensemble.HistGradientBoostingClassifier(max_iter=2), CLASSES),
        (ensemble.GradientBoostingRegressor(n_estimators=2, init=DecisionTreeRegressor()), Y),
        (make_pipeline(PCA(), DecisionTreeRegressor(max_depth=3)), Y),
    ],
)
def test_other_trees_are_sampled(estimator, truth):
    assert len(fit_and_explain(estimator, truth)[1]) == 2


def test_a_tree_too_large_for_shap_is_sampled():
    rows = RNG.normal(size=(20_000, 4))
    tree = DecisionTreeRegressor().fit(rows, rows[:, 0])
    assert (
        len(list(islice(iter_shap_estimates(tree.predict, SAMPLES, rows[:4], estimator=tree), 2)))
        == 2
    )


@pytest.fixture(scope="module")
def perceptron():
    network = MLPRegressor(
        hidden_layer_sizes=(16, 8), learning_rate_init=0.02, max_iter=60, random_state=0
    )
    truth = SMOOTH[:, 0] * SMOOTH[:, 1] + np.abs(SMOOTH[:, 2])
    return make_pipeline(StandardScaler(), network).fit(SMOOTH, truth)


def test_the_sampler_converges_to_shaps_exact_values(perceptron):
    exact = shap.ExactExplainer(perceptron.predict, SMOOTH[-20:])(SMOOTH[:10])
    rounds = iter_shap_estimates(Network.from_sklearn(perceptron), TABLE[:10], SMOOTH[-20:])
    *_, actual = islice(rounds, 40)
    np.testing.assert_allclose(actual.shap, exact.values, atol=0.01 * np.abs(exact.values).max())
    assert float(actual.base) == pytest.approx(exact.base_values[0])


def test_every_round_is_additive_and_the_fast_path_equals_the_plain_one(perceptron):
    fast = iter_shap_estimates(Network.from_sklearn(perceptron), TABLE[:40], SMOOTH)
    plain = iter_shap_estimates(perceptron.predict, TABLE[:40], SMOOTH)
    for one, other in islice(zip(fast, plain, strict=True), 3):
        total = one.shap.sum("feature") + one.base
        np.testing.assert_allclose(total, perceptron.predict(SMOOTH[:40]))
        np.testing.assert_allclose(one.shap, other.shap, atol=1e-9)


def test_shap_of_a_linear_model_is_exact():
    model = Ridge().fit(SMOOTH, SMOOTH[:, 0] * SMOOTH[:, 1])
    (estimate,) = iter_shap_estimates(Network.from_sklearn(model), TABLE, SMOOTH)
    np.testing.assert_allclose(
        estimate.shap, model.coef_ * (SMOOTH - SMOOTH.mean(axis=0)), atol=1e-9
    )


def test_partial_dependence_equals_scikit_learns(perceptron):
    expected = partial_dependence(perceptron, SMOOTH, [1], grid_resolution=7)
    actual = compute_partial_dependence(
        perceptron.predict, TABLE, "b", grid=expected.grid_values[0]
    )
    np.testing.assert_allclose(actual, expected.average[0])
    assert actual.index.name == "b"


def explain_product():
    return iter_shap_estimates(lambda rows: rows.prod(axis=1), SAMPLES, BACKGROUND)


def test_every_form_of_result_gives_the_same_explanation():
    *_, result = islice(explain_product(), 2)
    table = to_shap_table(result, pd.Index(range(50, 60)))
    for form, rows in [
        (result, slice(None)),
        (explain_product(), slice(None)),
        (table, slice(None)),
        (table.loc[[57, 52]], [7, 2]),
        (result.isel(sample=3), [3]),
    ]:
        explanation = shap_explanation(form)
        assert explanation.feature_names == list("abcd")
        np.testing.assert_array_equal(explanation.values, result.shap[rows])
        np.testing.assert_array_equal(explanation.data, X[:10][rows])
        total = explanation.base_values + explanation.values.sum(axis=1)
        np.testing.assert_allclose(total, X[:10][rows].prod(axis=1), atol=1e-9)


@pytest.mark.parametrize("invalid", [SAMPLES, X, None, iter([]), next(explain_product())[["shap"]]])
def test_an_invalid_shap_result_is_rejected(invalid):
    with pytest.raises(gx.InputError, match="Pass what"):
        shap_explanation(invalid)


def test_shaps_plots_take_an_explanation():
    pyplot.switch_backend("agg")
    explanation = shap_explanation(gx.age_model(1000).explanation)
    best = gx.age_model(1000).ranking[0]
    for plot, argument in [
        (shap.plots.beeswarm, explanation),
        (shap.plots.bar, explanation),
        (shap.plots.waterfall, explanation[0]),
        (shap.plots.scatter, explanation[:, best]),
    ]:
        plot(argument, show=False)
        texts = pyplot.gcf().findobj(lambda artist: hasattr(artist, "get_text"))
        assert any(best in text.get_text() for text in texts)
        pyplot.close("all")
