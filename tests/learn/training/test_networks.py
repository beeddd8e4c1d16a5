import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge, RidgeClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from glassexplore.learn.training import linear
from glassexplore.learn.training.gradient_descent import initialize_network, train_network
from glassexplore.learn.training.network import Network
from glassexplore.support.errors import InputError
from glassexplore.support.storage import load_dataset, save_dataset

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X = np.random.default_rng(0).normal(2, [1, 2, 3, 1, 1], (300, 5))
Y = X[:, 0] * X[:, 1] + np.abs(X[:, 2])


def fit_pipeline(estimator, target=Y):
    return make_pipeline(StandardScaler(), estimator).fit(X, target)


@pytest.fixture(scope="module")
def perceptron():
    return fit_pipeline(
        MLPRegressor(
            hidden_layer_sizes=(16, 8), learning_rate_init=0.02, max_iter=60, random_state=0
        )
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("estimator", [LogisticRegression(), MLPClassifier((6,), max_iter=20)])
def test_network_gives_a_classifiers_probabilities(estimator, classes):
    model = fit_pipeline(estimator, np.argsort(np.argsort(Y)) * classes // len(Y))
    expected = model.predict_proba(X)
    np.testing.assert_allclose(
        Network.from_sklearn(model)(X), expected[:, 1] if classes == 2 else expected
    )


def test_network_predicts_like_a_regressor_after_saving(perceptron, tmp_path):
    for k, model in enumerate([perceptron, fit_pipeline(Ridge()), Ridge().fit(X, Y)]):
        save_dataset(Network.from_sklearn(model).to_dataset("a_"), tmp_path / f"{k}.nc", "test")
        network = Network.from_dataset(load_dataset(tmp_path / f"{k}.nc", "test"), "a_")
        np.testing.assert_allclose(network(X), model.predict(X))


@pytest.mark.parametrize(
    "estimator", [RandomForestRegressor(2), PoissonRegressor(), RidgeClassifier()]
)
def test_network_rejects_an_estimator_that_it_cannot_represent(estimator):
    with pytest.raises(InputError, match="plain arrays"):
        Network.from_sklearn(fit_pipeline(estimator, (Y > 5).astype(int)))


def test_least_squares_with_collinear_columns_and_missing_targets():
    features, targets = np.column_stack([X, X[:, 0]]), Y.copy()
    targets[:10] = np.nan
    gram = linear.compute_gram_matrix(features, targets[:, None])
    weights = linear.fit_least_squares(gram, 6)[:, 0]
    expected = Ridge(1e-9).fit(X[10:], Y[10:]).predict(X)
    np.testing.assert_allclose(features @ weights[:-1] + weights[-1], expected, atol=1e-6)


def test_weighted_logistic_regression_equals_scikit_learns():
    rng = np.random.default_rng(0)
    features = (rng.normal(size=(60_000, 12)) @ rng.normal(size=(12, 12)) / 3).astype(np.float32)
    labels = (rng.random(60_000) < expit(features[:, 0] - features[:, 1] - 4)).astype(float)
    reference = LogisticRegression(alpha=1e-9, class_weight={0: 1, 1: 6}, solver="newton-cholesky")
    expected = reference.fit(features.astype(float), labels).decision_function(features)
    weights = linear.fit_logistic(features, labels, 6.0)
    assert np.std(features @ weights[:-1] + weights[-1] - expected) < 0.01


def test_gradient_descent_learns_a_value_and_a_probability_with_missing_targets():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20_000, 2)).astype(np.float32)
    probability = expit(2 * x[:, 0] * x[:, 1])
    targets = np.column_stack([np.abs(x[:, 0]), rng.random(20_000) < probability]).astype(
        np.float32
    )
    targets[::3, 0] = np.nan
    network = train_network(
        initialize_network(x, (32, 16), np.zeros(2), rng), x, targets, rng, 30, events=1
    )
    assert np.abs(network(x)[:, 0] - np.abs(x[:, 0])).mean() < 0.06
    assert np.abs(expit(network(x)[:, 1]) - probability).mean() < 0.03
