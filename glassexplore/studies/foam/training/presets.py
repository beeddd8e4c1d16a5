"""Training of the shipped plasticity models of each preset."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from glassexplore.features.foam.feature_sets import compute_foam_features
from glassexplore.learn.plasticity.fitting import DESIGNS, fit_model
from glassexplore.learn.plasticity.model import PlasticityModel
from glassexplore.learn.training.examples import TrainingExample
from glassexplore.learn.training.outcomes import Outcome
from glassexplore.particles import Frame
from glassexplore.settings.foam import LAGS, make_foam_settings
from glassexplore.simulate.foam.forces import compute_obstacle_offsets, get_channel
from glassexplore.studies.foam.runs import measure_lags, sample_runs
from glassexplore.support.progress import Progress, ignore_progress, scale_progress
from glassexplore.support.storage import PathLike

TRAINING_RUN_COUNT, CALIBRATION_RUN_COUNT, FRAMES_PER_RUN = 80, 6, 50
EPOCHS = 8.0
DEFAULT_LAG = 300  # the lag that a stored model predicts unless another is selected
PRESET_MODELS = tuple(name for name in DESIGNS if name != "measured")  # "measured" has no preset
_PAPER_MODEL_FRAME_COUNT = 500  # the paper's models stop improving long before this
_NEAR_FIELD_DISTANCE = 4.0  # from the surface of the obstacle
_FAR_FIELD_FRACTION = 0.35


def train_shipped_models(
    preset: str,
    output_directory: PathLike,
    run_count: int = TRAINING_RUN_COUNT,
    progress: Progress = ignore_progress,
    *,
    frames_per_run: int = FRAMES_PER_RUN,
) -> None:
    """Simulate `run_count` runs, train each of `PRESET_MODELS`, and write it as NAME.nc."""
    training = simulate_examples(
        preset, "models", run_count, frames_per_run, scale_progress(progress, 0, 0.6)
    )
    calibration = simulate_examples(
        preset, "calibration", min(run_count, CALIBRATION_RUN_COUNT), frames_per_run
    )
    for index, model in enumerate(fit_preset_models(preset, training, calibration)):
        progress(0.6 + 0.4 * index / len(PRESET_MODELS), "Training")
        model.save(Path(output_directory) / f"{model.name}.nc", overwrite=True)


def simulate_examples(
    preset: str,
    purpose: str,
    run_count: int,
    frames_per_run: int,
    progress: Progress = ignore_progress,
) -> list[TrainingExample]:
    """Simulate examples with the features of "mechanics", which include two other models'."""
    rng, examples = np.random.default_rng(0), []
    for _, before, future_frames in sample_runs(
        preset, purpose, run_count, frames_per_run, progress
    ):
        example = TrainingExample.from_outcome(
            Outcome(before, *measure_lags(before, future_frames)), "mechanics"
        )
        examples.append(
            example.select_rows(sample_training_discs(before, rng))
            if purpose == "models"
            else example
        )
    return examples


def sample_training_discs(frame: Frame, rng: np.random.Generator) -> np.ndarray:
    """Return an (N,) mask of all discs near the obstacle and a random fraction of the others.

    Far from the obstacle, neighbouring discs carry nearly the same information.
    """
    distances = (
        np.hypot(*compute_obstacle_offsets(frame).T) - get_channel(frame).obstacle_diameter / 2
    )
    return (distances < _NEAR_FIELD_DISTANCE) | (rng.random(len(distances)) < _FAR_FIELD_FRACTION)


def fit_preset_models(
    preset: str,
    training: Sequence[TrainingExample],
    calibration: Sequence[TrainingExample],
    names: Sequence[str] = PRESET_MODELS,
) -> Iterator[PlasticityModel]:
    """Fit each of the models `names` on all lags at once."""
    settings = make_foam_settings(preset).to_dict()
    del settings["seed"]
    feature_set = ""
    for name in names:
        if DESIGNS[name].feature_set != feature_set:
            feature_set = DESIGNS[name].feature_set
            is_subsampled = feature_set in ("paper", "position")
            stride = max(1, len(training) // _PAPER_MODEL_FRAME_COUNT) if is_subsampled else 1
            datasets = (
                _replace_features(training[::stride], feature_set),
                _replace_features(calibration, feature_set),
            )
        yield fit_model(name, *datasets, LAGS, epochs=EPOCHS, settings=settings).at(DEFAULT_LAG)


def _replace_features(
    examples: Sequence[TrainingExample], feature_set: str
) -> list[TrainingExample]:
    """Return the same discs with the features of `feature_set`."""
    columns = compute_foam_features(examples[0].frame, feature_set).columns
    if columns.isin(examples[0].features.columns).all():
        return [example._replace(features=example.features[columns]) for example in examples]
    return [
        example._replace(
            features=compute_foam_features(example.frame, feature_set).loc[example.features.index]
        )
        for example in examples
    ]
