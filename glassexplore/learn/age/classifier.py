"""The age paper's classifiers: perceptrons from g(r) to one of five age classes."""

import warnings

import numpy as np
import pandas as pd

from glassexplore.features.glass.pairs import PAIR_FEATURE_NAMES, get_feature_columns
from glassexplore.learn.training.network import Network


def get_paper_columns(first_peak: bool, t_quench: bool = False) -> list[str]:
    """Return the columns of g, or of ĝ if `first_peak`, then "t_quench" if `t_quench`."""
    return [*PAIR_FEATURE_NAMES[get_feature_columns(first_peak)], *["t_quench"] * t_quench]


def fit_classifier(
    frames: pd.DataFrame, columns: list[str], layers: int = 4, seed: int = 0
) -> tuple[Network, np.ndarray]:
    """Return a network trained on the `age_class` of `frames`, and its loss by epoch."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    hidden = (*[100] * (layers - 2), 50, 30)
    perceptron = MLPClassifier(hidden, tol=1e-3, max_iter=100, random_state=seed)
    pipeline = make_pipeline(StandardScaler(), perceptron)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        pipeline.fit(frames[columns].to_numpy(np.float32), frames.age_class)
    return Network.from_sklearn(pipeline), np.array(perceptron.loss_curve_)


def compute_expected_class(probabilities: np.ndarray) -> np.ndarray:
    """Return the mean class index. SHAP explains it, since the probabilities sum to a constant."""
    return probabilities @ np.arange(probabilities.shape[-1])
