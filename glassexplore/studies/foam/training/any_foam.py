"""Training of the plasticity models for any foam, from the runs of a campaign."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from glassexplore.features.foam.any_foam import DRIVE_FEATURES, compute_model_features
from glassexplore.learn.noise import add_random_errors, remove_drive
from glassexplore.learn.plasticity.fitting import ANY_DESIGNS, fit_model
from glassexplore.learn.plasticity.model import PlasticityModel
from glassexplore.learn.training.examples import TrainingExample
from glassexplore.settings.foam import ANY_PRESET, LAGS
from glassexplore.studies.foam.plans import FoamRun, load_flowing_runs
from glassexplore.studies.foam.training.presets import DEFAULT_LAG, sample_training_discs
from glassexplore.support.storage import PathLike

EPOCHS = {"position": 3.0, "geometry": 6.0, "mechanics": 8.0, "measured": 6.0}
_WEIGHT_DECAY = 0.05
_NO_DRIVE_PROBABILITY = 0.3


def train_any_foam_models(runs_directory: PathLike, output_directory: PathLike) -> None:
    """Train each model and write `output_directory`/NAME.nc.

    `runs_directory` holds the runs of `glassexplore campaign foam --recipe training`.
    """
    for feature_model, names in (("mechanics", list(ANY_DESIGNS)[:3]), ("measured", ["measured"])):
        training = build_examples(load_flowing_runs(runs_directory, "training"), feature_model)
        calibration = build_examples(
            load_flowing_runs(runs_directory, "calibration"), feature_model, all_discs=True
        )
        for name in names:
            model = fit_any_foam_model(name, training, calibration)
            model.save(Path(output_directory) / f"{name}.nc", overwrite=True)


def build_examples(
    runs: Iterable[FoamRun], name: str, all_discs: bool = False
) -> list[TrainingExample]:
    """Return training examples with the features of the model `name`.

    `name` is "measured", or "mechanics", whose features include those of the two other models.
    Unless `all_discs`, the discs are subsampled by `sample_training_discs`.
    """
    examples = []
    for run in runs:
        rng = np.random.default_rng(run.plan.settings.seed)
        for outcome in run.outcomes:
            frame = outcome.frame
            if name == "measured":
                frame = add_random_errors(frame, rng)
                if rng.random() < _NO_DRIVE_PROBABILITY:
                    frame = remove_drive(frame)
            example = TrainingExample.from_outcome(
                outcome._replace(frame=frame), ANY_DESIGNS[name].feature_set
            )
            examples.append(
                example if all_discs else example.select_rows(sample_training_discs(frame, rng))
            )
    return examples


def fit_any_foam_model(
    name: str, training: Sequence[TrainingExample], calibration: Sequence[TrainingExample]
) -> PlasticityModel:
    """Fit the model `name` to examples of `build_examples`."""
    if name in ("position", "geometry"):
        training, calibration = (
            _select_features(training, name),
            _select_features(calibration, name),
        )
    options: dict[str, Any] = {"epochs": EPOCHS[name], "decay": _WEIGHT_DECAY}
    return fit_model(name, training, calibration, LAGS, settings=ANY_PRESET, **options).at(
        DEFAULT_LAG
    )


def _select_features(examples: Sequence[TrainingExample], name: str) -> list[TrainingExample]:
    """Keep the features of the model `name`, with a random fraction of the drives set to 0."""
    columns = compute_model_features(examples[0].frame, ANY_DESIGNS[name].feature_set).columns
    rng, selected = np.random.default_rng(0), []
    for example in examples:
        features = example.features[columns].copy()
        if rng.random() < _NO_DRIVE_PROBABILITY:
            features.loc[:, DRIVE_FEATURES] = 0.0
        selected.append(example._replace(features=features))
    return selected
