"""Training of the shipped graph network."""

from pathlib import Path

import numpy as np

from glassexplore.features.general import FeatureSpec
from glassexplore.learn.graph.fitting import find_best_thresholds
from glassexplore.learn.graph.model import GraphModel
from glassexplore.learn.graph.network import GraphNetwork
from glassexplore.learn.graph.spec import build_graph, make_foam_spec
from glassexplore.learn.graph.training import (
    GraphSample,
    TrainingSchedule,
    scale_to_targets,
    train_graph_network,
)
from glassexplore.learn.training.outcomes import TARGETS, Outcome
from glassexplore.settings.foam import LAGS
from glassexplore.studies.foam.plans import load_flowing_runs
from glassexplore.studies.foam.training.presets import DEFAULT_LAG
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.storage import PathLike

STEP_COUNT = 16_000
_WIDTH, _LAYER_COUNT, _LEARNING_RATE = 48, 8, 3e-3
_VALIDATION_INTERVAL = 1000  # in steps
_MAX_NOISE = 0.03


def train_any_foam_graph(
    runs_directory: PathLike,
    output_directory: PathLike,
    steps: int = STEP_COUNT,
    progress: Progress = ignore_progress,
) -> None:
    """Train for `steps` steps and write `output_directory`/graph.nc.

    `runs_directory` holds the runs of `glassexplore campaign foam --recipe training`. A checkpoint
    is kept there, from which interrupted training resumes.
    """
    training = [
        outcome for run in load_flowing_runs(runs_directory, "training") for outcome in run.outcomes
    ]
    calibration = [
        outcome
        for run in load_flowing_runs(runs_directory, "calibration")
        for outcome in run.outcomes
    ]
    if not training or not calibration:
        raise InputError(
            "runs_directory must hold the flowing training and calibration runs of "
            f"`campaign foam --recipe training`, but {runs_directory} lacks them."
        )
    spec, rng = make_foam_spec(calibration[0].frame), np.random.default_rng(0)
    validation = [_draw_sample(spec, outcome, rng) for outcome in calibration[::4]]
    is_event_output = [target == "events" for target in TARGETS for _ in LAGS]
    network = GraphNetwork.initialize(len(spec["inputs"]), is_event_output, 0, _WIDTH, _LAYER_COUNT)
    checkpoint = Path(runs_directory) / "graph.checkpoint"
    network, curve = train_graph_network(
        scale_to_targets(network, np.vstack([sample.targets for sample in validation])),
        lambda rng: _draw_sample(spec, training[rng.integers(len(training))], rng),
        validation,
        TrainingSchedule(steps, _LEARNING_RATE, _VALIDATION_INTERVAL),
        checkpoint=checkpoint,
        progress=progress,
    )
    thresholds = find_best_thresholds(
        network, [_draw_sample(spec, outcome, rng) for outcome in calibration]
    )
    metadata = {"seed": 0, "frames": len(training), "steps": steps}
    model = GraphModel(TARGETS, LAGS, DEFAULT_LAG, spec, metadata, network, curve, thresholds)
    model.save(Path(output_directory) / "graph.nc", overwrite=True)
    checkpoint.unlink()


def _draw_sample(spec: FeatureSpec, outcome: Outcome, rng: np.random.Generator) -> GraphSample:
    """Augment `outcome` with noise and, with probability 0.5, a reflection across the channel.

    A third of the samples have no noise, a sixth have `_MAX_NOISE`, and the rest lie between.
    """
    noise = _MAX_NOISE * np.clip(rng.uniform(-2 / 3, 4 / 3), 0, 1)
    positions = rng.normal(outcome.frame.positions, noise)
    if rng.random() < 0.5:
        positions[:, 1] = outcome.frame.box.lengths[1] - positions[:, 1]
    graph = build_graph(spec, outcome.frame.replace(positions=positions))
    return GraphSample(graph, np.vstack([outcome.log_d2min, outcome.events]).T)
