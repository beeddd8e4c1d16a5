"""Training of the shipped shear model, and its scores beside the indicators that it reads."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from glassexplore.analysis.indicator_comparison import compare_indicators
from glassexplore.learn.base import sample_background
from glassexplore.learn.shear.model import ShearModel, compute_shear_features, describe_glass
from glassexplore.learn.training.gradient_descent import initialize_network, train_network
from glassexplore.learn.training.network import Network
from glassexplore.particles import Frame
from glassexplore.settings.shear import MODEL_STRAINS
from glassexplore.simulate.shear import shear_quasistatic
from glassexplore.studies.shear import samples
from glassexplore.support.storage import PathLike, save_dataset

SCORES_KIND = "shear scores"

# Selected on a third of the training runs.
_HIDDEN_SIZES, _EPOCH_COUNT, _WEIGHT_DECAY = (32,), 2.0, 1.0
_RIDGE_ALPHA = 10.0
_BACKGROUND_ROW_COUNT = 256
_TEST_STRAIN = 0.06  # beyond the last model strain, so that an event follows it
_TEST_PRESTRAIN = 0.04

type Sample = tuple[Frame, pd.DataFrame, np.ndarray]  # a glass, its features and its targets


def rebuild_shear_model(
    output_directory: PathLike,
    training_run_count: int = samples.TRAINING_RUN_COUNT,
    test_run_count: int = samples.TEST_RUN_COUNT,
    test_ages: tuple[float, ...] = samples.TEST_AGES,
) -> None:
    """Simulate all glasses, and write model.nc and scores.nc."""
    training_samples = [
        (frame, compute_shear_features(frame), samples.measure_shear_targets(frame))
        for index, glass in enumerate(chain(*samples.iter_training_runs(training_run_count)))
        for frame in samples.list_training_frames(glass, index)
    ]
    test_runs = [samples.simulate_glasses("test", run, test_ages) for run in range(test_run_count)]
    write_model_and_scores(training_samples, test_runs, Path(output_directory))


def write_model_and_scores(
    training_samples: Sequence[Sample], test_runs: Sequence[Sequence[Frame]], directory: Path
) -> None:
    model, ridge = train_shear_models(training_samples)
    model.save(directory / "model.nc", overwrite=True)
    scores = score_shear_models({"model": model, "ridge": ridge}, test_runs)
    save_dataset(scores.to_xarray(), directory / "scores.nc", SCORES_KIND, overwrite=True)


def train_shear_models(training_samples: Sequence[Sample]) -> tuple[ShearModel, ShearModel]:
    """The perceptron, and ridge regression on the same features as a baseline."""
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    frames, tables, target_arrays = zip(*training_samples, strict=True)
    features, targets = pd.concat(tables), np.vstack(target_arrays).astype(np.float32)
    rows, rng = np.ascontiguousarray(features), np.random.default_rng(0)
    network = initialize_network(rows, _HIDDEN_SIZES, targets.mean(axis=0), rng)
    network = train_network(network, rows, targets, rng, _EPOCH_COUNT, decay=_WEIGHT_DECAY)
    descriptions = pd.DataFrame(map(describe_glass, frames, tables, strict=True))
    model = ShearModel(
        strains=MODEL_STRAINS,
        strain=MODEL_STRAINS[0],
        network=network,
        domain={str(name): [column.min(), column.max()] for name, column in descriptions.items()},
        background=sample_background(features, _BACKGROUND_ROW_COUNT, rng),
        training={"shear_count": len(frames)},
    )
    ridge = make_pipeline(StandardScaler(), Ridge(_RIDGE_ALPHA)).fit(rows.astype(float), targets)
    return model, replace(model, network=Network.from_sklearn(ridge))


def score_shear_models(
    models: dict[str, ShearModel], test_runs: Sequence[Sequence[Frame]]
) -> pd.DataFrame:
    """`compare_indicators` with each model at each of its strains, named as in "model at 0.02"."""
    # The models share the features of the last frame. Frames compare by identity.
    compute_features = lru_cache(maxsize=1)(compute_shear_features)

    def predict(model: ShearModel, frame: Frame) -> np.ndarray:
        return model.predict(compute_features(frame))

    predictors = {
        f"{name} at {strain:g}": partial(predict, model.at(strain))
        for name, model in models.items()
        for strain in model.strains
    }
    runs = [shear_quasistatic(glass, _TEST_STRAIN) for glasses in test_runs for glass in glasses]
    groups = [index for index, glasses in enumerate(test_runs) for _ in glasses]
    sheared_runs = [run.take(np.flatnonzero(run.times >= _TEST_PRESTRAIN)) for run in runs]
    scores = {
        0.0: compare_indicators(runs, (0.0, *MODEL_STRAINS), predictors, groups=groups),
        _TEST_PRESTRAIN: compare_indicators(sheared_runs, (0.0, 0.02), predictors, groups=groups),
    }
    return pd.concat(scores, names=["initial_strain"])
