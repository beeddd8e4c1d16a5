"""SHAP values of scikit-learn's trees, forests and boosted trees, by shap's TreeExplainer."""

from typing import Any

import numpy as np

_MAX_NODES = 2**15 - 1  # TreeExplainer numbers a tree's nodes in 16 bits, and crashes beyond
_SAMPLES_PER_CALL = 8  # TreeExplainer holds the GIL, so long calls would block a server


def compute_tree_shap(
    estimator: Any, samples: np.ndarray, background: np.ndarray
) -> np.ndarray | None:
    """Return (samples, features) interventional values of the prediction or expected class.

    They are exact, but for a boosted classifier: its exact values of the log odds are rescaled to
    add up to the probability. None for what TreeExplainer cannot explain: no trees, boosting of
    over two classes, a step that mixes features, or a tree of over 32,767 nodes.
    """
    from sklearn import ensemble, preprocessing, tree

    *steps, model = [step for _, step in getattr(estimator, "steps", [("", estimator)])]
    averaged = (
        tree.DecisionTreeRegressor,
        tree.DecisionTreeClassifier,
        ensemble.RandomForestRegressor,
        ensemble.RandomForestClassifier,
        ensemble.ExtraTreesRegressor,
        ensemble.ExtraTreesClassifier,
    )
    boosted = (
        ensemble.GradientBoostingRegressor,
        ensemble.GradientBoostingClassifier,
        ensemble.HistGradientBoostingRegressor,
        ensemble.HistGradientBoostingClassifier,
    )
    elementwise_scalers = (
        preprocessing.StandardScaler,
        preprocessing.RobustScaler,
        preprocessing.MinMaxScaler,
        preprocessing.MaxAbsScaler,
        preprocessing.QuantileTransformer,
        preprocessing.PowerTransformer,
    )
    class_count = len(getattr(model, "classes_", ()))
    if not (isinstance(model, averaged) or (isinstance(model, boosted) and class_count <= 2)):
        return None
    if not all(isinstance(step, elementwise_scalers) for step in steps):
        return None
    rows = np.vstack([samples, background])
    for step in steps:
        rows = np.asarray(step.transform(rows))
    output = "probability" if class_count and isinstance(model, boosted) else "raw"
    values = _run_tree_explainer(model, rows, len(samples), output)
    return values @ np.arange(class_count) if values is not None and values.ndim == 3 else values


def _run_tree_explainer(
    model: Any, rows: np.ndarray, sample_count: int, output: str
) -> np.ndarray | None:
    """Explain the first `sample_count` of `rows`, with the others as the background."""
    import shap

    masker = shap.maskers.Independent(rows[sample_count:], max_samples=len(rows))
    try:
        explainer = shap.TreeExplainer(model, masker, output, "interventional")
    except ValueError, NotImplementedError:  # such as boosting that starts from another model
        return None
    if explainer.model.thresholds.shape[1] > _MAX_NODES:
        return None
    ranks = _to_ranks(explainer.model, rows)
    explainer.data = ranks[sample_count:]
    batches = np.split(
        ranks[:sample_count], range(_SAMPLES_PER_CALL, sample_count, _SAMPLES_PER_CALL)
    )
    return np.concatenate(
        [explainer.shap_values(batch, check_additivity=False) for batch in batches]
    )


def _to_ranks(trees: Any, rows: np.ndarray) -> np.ndarray:
    """Replace the thresholds of `trees` by their ranks, and give `rows` on that scale.

    TreeExplainer rounds thresholds to float32, which sends a value that equals one the wrong way.
    """
    inputs, ranks = rows.astype(trees.input_dtype), np.empty(rows.shape)
    for feature in range(rows.shape[1]):
        nodes = trees.features == feature
        thresholds, trees.thresholds[nodes] = np.unique(
            trees.thresholds[nodes], return_inverse=True
        )
        ranks[:, feature] = np.searchsorted(thresholds, inputs[:, feature])
    return np.where(np.isnan(rows), np.nan, ranks)
