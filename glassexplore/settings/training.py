"""Settings for training a model on a user's runs."""

from typing import Any

import param

from glassexplore.settings.base import Settings

ROW_ESTIMATORS = ("linear", "mlp", "boosting")  # estimators that take a feature matrix
ESTIMATORS = (*ROW_ESTIMATORS, "graph")


class TrainingSettings(Settings):
    target: Any = param.Selector(
        objects=["d2min", "events"],
        label="Predict",
        doc="What a plasticity model predicts: log10 D²min, or neighbour changes.",
    )
    features: Any = param.Selector(
        objects=["geometry", "paper"],
        doc="A plasticity model's inputs: local geometry, or the paper's Behler-Parrinello set.",
    )
    max_frames = param.Integer(
        60,
        bounds=(1, 10_000),
        label="Training frames, at most",
        doc="Most frames to train on. For plasticity, each 1,500 particles count as a frame; "
        "for age, it is of each class in each run.",
    )
    test_share = param.Number(
        0.25, bounds=(0.05, 0.9), label="Test share", doc="Share of runs or frames held out."
    )
    folds = param.Integer(
        None,
        bounds=(2, 100),
        doc="Hold out each of this many groups of runs, or blocks of one run, in turn. "
        "By default the test share is held out once.",
    )
    gap = param.Number(
        None,
        bounds=(0, None),
        label="Gap before the test",
        doc="Time left out beside the test frames of a single run: by default one lag, "
        "or for age a tenth of the class.",
    )
    seed = param.Integer(0, bounds=(0, 2**32 - 1), doc="The same seed gives the same model.")
