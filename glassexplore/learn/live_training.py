"""Train a plasticity model while its foam is being simulated."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassexplore.features.foam.any_foam import MEASURED
from glassexplore.features.foam.feature_sets import compute_foam_features
from glassexplore.learn.noise import add_random_errors
from glassexplore.learn.plasticity.fitting import ANY_DESIGNS, fit_model, get_design
from glassexplore.learn.plasticity.model import PlasticityModel
from glassexplore.learn.scores import average_scores, compute_event_scores, pearson
from glassexplore.learn.shipped import plasticity_model
from glassexplore.learn.training.examples import TrainingExample
from glassexplore.learn.training.outcomes import (
    TARGETS,
    Cutoffs,
    compute_cutoffs,
    compute_outcome,
    iter_future_frames,
)
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.foam import ANY_PRESET, DEFAULT_PRESET, FoamSettings, make_foam_settings
from glassexplore.simulate.foam.foam import Foam
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress, scale_progress

SPACING = 600.0  # between the frames of a run
_FIRST_FRAMES, _HELD_OUT_FRAMES, _CALIBRATION_FRAMES = 4, 6, 12
_GROWTH_FACTOR = 1.35  # so that all rounds together cost a few times the last


class TrainingStep(NamedTuple):
    """The model after one round. Curves have a row per round, by number of training frames.

    Their columns are "training", "unseen run", "position baseline" and, if one fits the foam,
    "shipped model", which is scored on the same unseen run.
    """

    model: PlasticityModel
    baseline: PlasticityModel  # from position alone, trained on the same frames
    curves: dict[str, pd.DataFrame]  # Pearson for "d2min", F1 for "events"
    target: str  # the curve by which this model is judged


@validate_keywords
def train_live(
    name: str,
    lag: float = 300,
    frames: int = 100,
    preset: str = DEFAULT_PRESET,
    progress: Progress = ignore_progress,
    *,
    phi: float | None = None,
    polydispersity: float = FoamSettings.polydispersity,
    f_ext: float = FoamSettings.f_ext,
    obstacle_diameter: float | None = None,
    n: int = FoamSettings.n,
    seed: int = FoamSettings.seed,
) -> Iterator[TrainingStep]:
    """Simulate a foam, and train a plasticity model on a growing number of its frames.

    `name` is as for `gx.plasticity_model`, and `phi` and `obstacle_diameter` default to the
    preset's. Each round, until there are `frames`, yields a step with the `model` so far, a
    `baseline` from position alone, and learning `curves`: a table of Pearson correlations under
    "d2min", and one of F1 scores under "events". Training, calibration and scoring each have a run
    of their own, and none is the run that `seed` itself gives.

    Units: those of `gx.Foam`. `lag` may be any time from one step up.

    Limits: raises `FoamArrestedError`, an `InputError`, if the foam does not flow. The model fits
    only foams near these settings. `graph` is trained by `gx.train_plasticity` instead.

    >>> step = next(gx.train_live("position", frames=2, n=200, obstacle_diameter=3))
    >>> list(step.curves["d2min"])
    ['training', 'unseen run', 'position baseline', 'shipped model']
    """
    design = get_design(name)
    if frames < 1:
        raise InputError(f"frames must be at least one frame, got {frames}.")
    packing = {"phi": phi, "obstacle_diameter": obstacle_diameter}
    overrides = {setting: value for setting, value in packing.items() if value is not None}
    settings = make_foam_settings(
        preset, polydispersity=polydispersity, f_ext=f_ext, n=n, seed=seed, **overrides
    ).to_dict()
    seeds = np.random.default_rng(seed).integers(2**32, 2**62, 3)
    foams = [
        Foam.steady(
            preset, scale_progress(progress, k / 30, (k + 1) / 30), **settings | {"seed": run_seed}
        )
        for k, run_seed in enumerate(seeds.tolist())
    ]
    cutoffs, names = compute_cutoffs(foams[0].frame), (name, "position")
    training: list[tuple[TrainingExample, TrainingExample]] = []
    calibration: list[tuple[TrainingExample, TrainingExample]] = []

    def report_progress(*ignored: Any) -> None:
        progress(0.1 + 0.9 * len(training) / frames, "Simulating and training")

    streams = [
        _iter_examples(foam, lag, cutoffs, design.feature_set, report_progress) for foam in foams
    ]
    held_out = list(islice(streams[2], _HELD_OUT_FRAMES))
    shipped_scores = _score_shipped_model(name, lag, preset, [pair[0] for pair in held_out])
    models: list[Any] = [None, None]
    rows = {}
    while len(training) < frames:
        size = min(max(_FIRST_FRAMES, round(_GROWTH_FACTOR * len(training)) + 1), frames)
        training += islice(streams[0], size - len(training))
        calibration += islice(streams[1], min(2, _CALIBRATION_FRAMES - len(calibration)))
        models = [
            fit_model(
                names[k],
                [pair[k] for pair in training],
                [pair[k] for pair in calibration],
                [lag],
                cutoffs,
                **_get_training_options(names[k], size),
                start=models[k],
                seed=seed,
                settings=settings,
                progress=report_progress,
            )
            for k in (0, 1)
        ]
        rows[size] = [
            _score_model(models[0], [pair[0] for pair in training[:: 1 + size // 16]]),
            _score_model(models[0], [pair[0] for pair in held_out]),
            _score_model(models[1], [pair[1] for pair in held_out]),
            *shipped_scores,
        ]
        index = pd.Index(list(rows), name="training frames")
        columns = ["training", "unseen run", "position baseline"] + ["shipped model"] * len(
            shipped_scores
        )
        tables = np.moveaxis(np.array(list(rows.values())), 2, 0)
        curves = {t: pd.DataFrame(tables[k], index, columns) for k, t in enumerate(TARGETS)}
        yield TrainingStep(models[0], models[1], curves, design.target)


def _get_training_options(name: str, frame_count: int) -> dict[str, Any]:
    """Return training options: wide networks overfit few frames, and narrow ones learn slowly."""
    if name in ("geometry", "mechanics", "measured"):
        return {"epochs": max(2, 30 / frame_count), "decay": 3.0}
    return {"epochs": max(3, 80 / frame_count)}


def _iter_examples(
    foam: Foam, lag: float, cutoffs: Cutoffs, feature_set: str, report_progress: Callable[[], None]
) -> Iterator[tuple[TrainingExample, TrainingExample]]:
    """Yield two examples per frame of `foam`: one for the model and one for the baseline."""
    rng = np.random.default_rng(foam.settings.seed if foam.settings else 0)
    for before, (after,) in iter_future_frames(foam, [lag], SPACING):
        report_progress()
        observed = add_random_errors(before, rng) if feature_set == MEASURED else before
        example = TrainingExample.from_outcome(
            compute_outcome(before, after, cutoffs)._replace(frame=observed), feature_set
        )
        yield example, example._replace(features=compute_foam_features(observed, "position"))


def _score_shipped_model(
    name: str, lag: float, preset: str, examples: Sequence[TrainingExample]
) -> list[tuple[float, float]]:
    """Return the shipped model's scores, or [] if it lacks `lag` or does not fit the foam."""
    try:
        model = plasticity_model(name, lag, ANY_PRESET if name in ANY_DESIGNS else preset)
        model_examples = [
            example._replace(features=model.features(example.frame, check=True))
            for example in examples
        ]
    except InputError:
        return []
    return [_score_model(model, model_examples)]


def _score_model(
    model: PlasticityModel, examples: Sequence[TrainingExample]
) -> tuple[float, float]:
    """Return the mean Pearson correlation of log10 D²min and the mean F1 score of events."""
    log_d2min, _, predicted_events = np.stack(
        [model.forecast(example.features) for example in examples], axis=1
    )
    true_log_d2min, events = np.stack([example.targets.T for example in examples], axis=1)
    f1 = compute_event_scores(predicted_events, events)["f1"]
    return average_scores(pearson(log_d2min, true_log_d2min)), average_scores(f1)
