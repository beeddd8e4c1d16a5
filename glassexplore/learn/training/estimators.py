"""The estimators that the app and the command line offer by name."""

from typing import Any

from glassexplore.settings.training import ROW_ESTIMATORS
from glassexplore.support.errors import InputError

_EARLY_STOPPING_ROWS = 2000  # with fewer, a validation set would be too small


def resolve_estimator(estimator: Any, classify: bool, sample_count: int) -> Any:
    """Return a new estimator for a name in `ROW_ESTIMATORS`; return any other object as it is."""
    if not isinstance(estimator, str):
        return estimator
    if estimator not in ROW_ESTIMATORS:
        raise InputError(
            f"There is no estimator {estimator!r} for this. Choose from: "
            f"{', '.join(ROW_ESTIMATORS)}, or for plasticity also graph."
        )
    from sklearn import ensemble, linear_model, neural_network
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    if estimator == "boosting":
        leaf_size = min(20, max(1, sample_count // 20))
        if classify:
            return ensemble.HistGradientBoostingClassifier(min_samples_leaf=leaf_size, max_bins=63)
        return ensemble.HistGradientBoostingRegressor(min_samples_leaf=leaf_size, max_bins=63)
    if estimator == "mlp":
        mlp_class = neural_network.MLPClassifier if classify else neural_network.MLPRegressor
        is_large = sample_count > _EARLY_STOPPING_ROWS
        final_step = mlp_class(
            hidden_layer_sizes=(32, 32),
            alpha=1.0,
            early_stopping=is_large,
            n_iter_no_change=4 if is_large else 10,
            max_iter=2000,
        )
    elif classify:
        final_step = linear_model.LogisticRegression(alpha=10, max_iter=1000, tol=1e-3)
    else:
        final_step = linear_model.Ridge(alpha=100.0)
    return make_pipeline(StandardScaler(), final_step)


def require_estimator(estimator: Any, classify: bool, target: str) -> None:
    from sklearn.base import is_classifier

    if isinstance(estimator, type) or not (
        hasattr(estimator, "get_params") and hasattr(estimator, "predict")
    ):
        raise InputError(f"{estimator!r} is not a scikit-learn estimator that predicts.")
    if is_classifier(estimator) != classify:
        expected = "classifier" if classify else "regressor"
        raise InputError(f"The target {target!r} needs a {expected}, not {estimator!r}.")
