"""The training loop of a graph network, with its loss curve and checkpoints."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import logit

from glassexplore.features.graph import Graph
from glassexplore.learn.graph.network import GraphNetwork, compute_losses, run_forward_pass
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.storage import load_dataset, save_dataset

INSTALL_COMMAND = "pip install 'glassexplore[graph]'"
PATCH_SIZE = 900  # particles in a step
_CHECKPOINT_KIND = "graph training"
_INPUT_BLOCK = 32  # inputs are padded to a multiple, so that other data need no new compilation
_WARMUP_STEPS, _DECAY_FRACTION = 30, 0.6
_BORDER_WIDTH = 2  # in bonds; targets this near to the cut edge of a patch are not used
MIN_PROBABILITY = 1e-4  # keeps the logit of a mean finite


class GraphSample(NamedTuple):
    graph: Graph
    targets: np.ndarray  # (N, outputs), NaN where unknown


class TrainingSchedule(NamedTuple):
    steps: int
    rate: float
    every: int  # steps from one point of the curve to the next


def can_train() -> bool:
    return all(map(find_spec, ("jax", "optax")))


def require_jax() -> None:
    if not can_train():
        raise InputError(
            f"Training a graph network needs JAX and optax: {INSTALL_COMMAND}. "
            "Predicting with one does not."
        )


def scale_to_targets(network: GraphNetwork, targets: np.ndarray) -> GraphNetwork:
    """Give an untrained `network` the mean and scale of the (rows, outputs) `targets`."""
    mean, spread = np.nanmean(targets, axis=0), np.nanstd(targets, axis=0)
    shift = np.where(network.events, logit(mean.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)), mean)
    return replace(network, shift=shift, scale=np.where(network.events | (spread == 0), 1, spread))


def train_graph_network(
    network: GraphNetwork,
    draw: Callable[[np.random.Generator], GraphSample],
    validation: Sequence[GraphSample],
    schedule: TrainingSchedule,
    seed: int = 0,
    checkpoint: Path | None = None,
    progress: Progress = ignore_progress,
) -> tuple[GraphNetwork, pd.DataFrame]:
    """Return the best network on `validation` (the last, if it is empty) and the losses by step.

    Each step trains on a patch of a sample from `draw`. The learning rate is constant after a
    warm-up, and then decays to 0. Training resumes from the file `checkpoint` if it exists.
    """
    require_jax()
    from glassexplore.learn.graph import optimizer

    logits = np.where(network.events, network.shift, 0).astype(np.float32)
    input_count = len(network.weights["node"])
    padding = -input_count % _INPUT_BLOCK

    def standardize_sample(sample: GraphSample) -> GraphSample:
        targets = (sample.targets - network.shift) / network.scale
        graph = sample.graph._replace(nodes=np.pad(sample.graph.nodes, ((0, 0), (0, padding))))
        return GraphSample(graph, np.where(network.events, sample.targets, targets).astype("f4"))

    def compute_validation_loss(weights: dict[str, np.ndarray]) -> float:
        losses_by_sample = [
            compute_losses(run_forward_pass(weights, graph) + logits, y, network.events)[0]
            for graph, y in held_out
        ]
        return float(np.mean(losses_by_sample)) if losses_by_sample else np.nan

    held_out = list(map(standardize_sample, validation))
    best = network.add_inputs(padding).weights
    state = optimizer.initialize_state(best)
    curve = [(0, np.nan, compute_validation_loss(best))]
    if checkpoint and checkpoint.exists():
        stored = load_dataset(checkpoint, _CHECKPOINT_KIND)
        state, best = optimizer.unflatten_pytree((state, best), stored["state"].values)
        curve = [
            (int(step), training, validation_loss)
            for step, training, validation_loss in stored["curve"].values
        ]
    steps, recent_losses = schedule.steps, []
    for step in range(curve[-1][0] + 1, steps + 1):
        progress((step - 1) / steps, _format_progress(*curve[-1]))
        rng = np.random.default_rng([seed, step])
        rate_factor = min(step / _WARMUP_STEPS, (steps + 1 - step) / (_DECAY_FRACTION * steps), 1)
        sample = standardize_sample(extract_patch(draw(rng), PATCH_SIZE, rng))
        state, loss = optimizer.apply_step(
            state, *sample, logits, network.events, rate_factor * schedule.rate
        )
        recent_losses.append(float(loss))
        if step % schedule.every == 0 or step == steps:
            weights = {name: np.asarray(values) for name, values in state[0].items()}
            curve.append((step, float(np.mean(recent_losses)), compute_validation_loss(weights)))
            recent_losses.clear()
            if not validation or curve[-1][2] <= min(point[2] for point in curve):
                best = weights
            if checkpoint:
                arrays = {"state": ("number", optimizer.flatten_pytree((state, best)))}
                stored = xr.Dataset(arrays | {"curve": (("point", "column"), np.array(curve))})
                save_dataset(stored, checkpoint, _CHECKPOINT_KIND, overwrite=True)
    table = pd.DataFrame(curve, columns=["step", "training", "validation"]).set_index("step")
    return replace(network, weights=best | {"node": best["node"][:input_count]}), table


def extract_patch(sample: GraphSample, size: int, rng: np.random.Generator) -> GraphSample:
    """Crop `sample` to a connected part, or pad it, to `size` rows, so that JAX compiles once."""
    graph, targets = sample
    if len(targets) > size:
        known = np.flatnonzero(np.isfinite(targets).any(axis=1))
        shells, count = [], 0
        for shell in graph.find_shells(rng.choice(known, 1)):
            shells.append(shell)
            if (count := count + len(shell)) >= size:
                break
        rows = np.concatenate(shells)[:size]
        part = graph.extract_subgraph(rows)
        cut: Any = (part.weights < graph.weights[:, rows]).any(axis=0)
        for _ in range(_BORDER_WIDTH - 1):
            cut = cut | (cut[part.neighbors] & (part.weights > 0)).any(axis=0)
        graph, targets = part, np.where(cut[:, None], np.nan, targets[rows])
    padding = (0, size - len(targets))
    padded = Graph(
        np.pad(graph.nodes, (padding, (0, 0))),
        np.pad(graph.neighbors, ((0, 0), padding)),
        np.pad(graph.bonds, ((0, 0), padding, (0, 0))),
        np.pad(graph.weights, ((0, 0), padding)),
    )
    return GraphSample(padded, np.pad(targets, (padding, (0, 0)), constant_values=np.nan))


def _format_progress(step: int, training: float, validation: float) -> str:
    named = {"training": training, "validation": validation}
    known = [f"{value:.3f} in {name}" for name, value in named.items() if np.isfinite(value)]
    return f"Graph network: loss {', '.join(known)}" if step else "Graph network"
