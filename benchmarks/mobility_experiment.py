"""Do the indicators, or a graph network with targets on bonds, improve the shipped mobility model?

    python benchmarks/mobility_experiment.py OUTPUT_DIRECTORY

Every candidate learns a correction to the shipped model's prediction, so that it starts from what
that model learned from more data. The glasses are at Tq = 0.25; those that are already in
OUTPUT_DIRECTORY are not simulated again. The network needs the extra `graph`.
"""

import math
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd
from sklearn.linear_model import Ridge

import glassexplore as gx
from glassexplore.features.foam.response import to_complex
from glassexplore.features.glass.trial import compute_cage_centers, simulate_trial_displacements
from glassexplore.features.glass.vibrations import GlassBonds, compute_vibrations
from glassexplore.features.indicators import compute_smoothed_indicators
from glassexplore.learn.mobility.truth import ceiling
from glassexplore.studies.mobility.grid import GRID_SIZE
from glassexplore.studies.mobility.runs import MobilityRun
from glassexplore.studies.mobility.simulation import MobilityPlan
from glassexplore.support.storage import save_dataset

TEMPERATURE, LAGS = 0.25, (30, 100, 300)
FIT_PLANS = [
    MobilityPlan(f"fit_{k:02}", 1000, TEMPERATURE, 60.0, 1, 480.0, 10.0, f"fit liquid {k // 10}")
    for k in range(60)
]
TEST_PLANS = [
    MobilityPlan(
        f"unseen_{k:02}", 1000, TEMPERATURE, 100.0, 8, 300.0, 300.0, f"unseen liquid {k // 4}"
    )
    for k in range(16)
]
VALIDATION_GLASS_COUNT = 10  # the last of FIT_PLANS, which share no liquid with the others
START_INDICES = (0, 4, 8, 12)  # stored frames at the ages 60 to 180
RIDGE_PENALTIES = (1e3, 1e4, 1e5, 1e6)
MAX_BOND_COUNT, WIDTH, ROUND_COUNT, EPOCH_COUNT = 4096, 32, 4, 12


def load_run(directory, plan):
    path = directory / f"{plan.name}.nc"
    if not path.exists():
        save_dataset(plan.advance(None, math.inf), path, plan.KIND)
    return MobilityRun.load(path)


def compute_indicator_features(frame):
    """The mean and the maximum of each indicator over ± simple shear and ± pure shear."""
    minimum = gx.inherent_structure(frame)
    side = minimum.box.lengths[0] / 2**0.5
    # The same periodic system, seen along the diagonal of its square box.
    rotated = minimum.replace(
        positions=minimum.positions @ np.array([[1, -1], [1, 1]]) / 2**0.5,
        box=gx.Box((2 * side, side), tilt=side),
    )
    views = [minimum, rotated]
    views += [view.replace(positions=view.positions * (-1, 1)) for view in views]
    values = np.array([np.hstack(compute_smoothed_indicators(view, (0, 2, 8))) for view in views])
    return np.hstack([values.mean(axis=0), values.max(axis=0)])


def compute_bond_features(frame, centers, bonds):
    vibrations = compute_vibrations(centers, bonds)
    offsets = bonds.project_displacements(to_complex(frame.positions - centers.positions))
    trial = offsets + bonds.project_displacements(
        simulate_trial_displacements(frame, TEMPERATURE).view(complex)[..., 0]
    )
    magnitudes = [*vibrations, offsets, trial.mean(axis=0), trial.std(axis=0), trial[-1]]
    return np.column_stack(
        [
            np.eye(3)[frame.species[bonds.i] + frame.species[bonds.j]],
            bonds.reduced_lengths,
            np.arcsinh(bonds.derivatives[1]),
            offsets.real,
            np.abs(bonds.lengths + trial).mean(axis=0) / bonds.sigmas,
            *(np.log(np.abs(values) + 1e-4) for values in magnitudes),
        ]
    )


def compute_targets(run, start_index, bonds):
    """(N, lags) moves and (P, 2 × lags) bond changes, averaged over ± 20% of each lag."""
    paths = run.paths[0] + run.images[0].astype(float) * GRID_SIZE
    paths = (paths - paths[start_index]) @ (1, 1j) * run.frame().box.lengths[0] / GRID_SIZE
    moves, changes = [], []
    for lag in LAGS:
        offset = round(lag / run.plan.spacing)
        ends = start_index + offset + np.arange(-round(offset / 5), round(offset / 5) + 1)
        moves.append(run.compute_path_outcomes(start_index, ends)[:, 0].mean(axis=0))
        change = bonds.project_displacements(paths[ends])
        stretch = np.abs(bonds.lengths + change) - bonds.lengths
        changes += [np.abs(change).mean(axis=0), stretch.mean(axis=0)]
    return np.nan_to_num(np.transpose(moves)), np.transpose(changes)


def make_example(run, start_index):
    """Arrays of one frame. Those of bonds are padded to `MAX_BOND_COUNT` rows."""
    frame, model = run.frame(start_index), gx.mobility_model()
    features, centers = model.features(frame, TEMPERATURE), compute_cage_centers(frame)
    bonds = GlassBonds.from_frame(centers)
    example = {
        "is_a": frame.species == 0,
        "shipped": np.column_stack([model.at(lag).predict(features) for lag in LAGS]),
        "features": features.to_numpy(),
        "indicators": compute_indicator_features(frame),
    }
    by_bond = {
        "ends": np.column_stack([bonds.i, bonds.j]),
        "bond_mask": np.ones((len(bonds.i), 1)),
        "bond_features": compute_bond_features(frame, centers, bonds),
    }
    if run.plan.replicas == 1:
        example["moves"], by_bond["bond_changes"] = compute_targets(run, start_index, bonds)
    else:
        example["moves"] = run.outcomes(LAGS[-1])[:, 0].mean(axis=0)[:, None]
    padding = (0, MAX_BOND_COUNT - len(bonds.i)), (0, 0)
    example |= {name: np.pad(values, padding) for name, values in by_bond.items()}
    return {k: v.astype("f4") if v.dtype.kind == "f" else v for k, v in example.items()}


def load_examples(directory, plans, start_indices):
    """Return each array of `make_example`, stacked over the frames of `plans`."""
    examples = []
    for plan in plans:
        for start_index in start_indices:
            path = directory / f"{plan.name}_{start_index}.npz"
            if not path.exists():
                np.savez(path, **make_example(load_run(directory, plan), start_index))
            examples.append(dict(np.load(path)))
    return {name: np.array([example[name] for example in examples]) for name in examples[0]}


def standardize_inputs(training, *others):
    for name in ["features", "indicators", "bond_features"]:
        rows = training[name][::4].reshape(-1, training[name].shape[-1]).astype(float)
        rows = rows[rows.any(axis=1)]  # without the padding
        mean, scale = rows.mean(axis=0).astype("f4"), rows.std(axis=0).astype("f4") + 1e-4
        for examples in (training, *others):
            examples[name] = ((examples[name] - mean) / scale).clip(-6, 6)


def score_predictions(examples, predictions):
    """The Pearson correlation over the A particles of each frame, at the longest lag."""
    return gx.pearson(predictions, np.where(examples["is_a"], examples["moves"][..., -1], np.nan))


def fit_ridge(training, validation, names):
    """Return a predictor from the inputs `names`, with the penalty that validates best."""

    def stack_inputs(examples):
        return np.concatenate([examples[name] for name in [*names, "shipped"]], axis=-1)

    is_a = training["is_a"]
    residuals = (training["moves"] - training["shipped"])[is_a][:, [-1] * len(RIDGE_PENALTIES)]
    ridge = Ridge(np.array(RIDGE_PENALTIES)).fit(stack_inputs(training)[is_a], residuals)

    def predict_all(examples):
        return np.moveaxis(
            examples["shipped"][..., -1:] + stack_inputs(examples) @ ridge.coef_.T, -1, 0
        )

    best = score_predictions(validation, predict_all(validation)).mean(axis=1).argmax()
    return lambda examples: predict_all(examples)[best]


def run_network(weights, example, names):
    """Return (N, lags) moves and (P, 2 × lags) bond changes."""

    def apply_layer(name, inputs):
        return inputs @ weights[name][:-1] + weights[name][-1]

    (i, j), mask = example["ends"].T, example["bond_mask"]
    inputs = jnp.hstack([example[name] for name in [*names, "shipped"]])
    nodes = jax.nn.silu(apply_layer("nodes", inputs))
    edges = jax.nn.silu(apply_layer("edges", example["bond_features"]))
    for k in range(ROUND_COUNT):
        ends = apply_layer(f"ends {k}", nodes)
        messages = mask * jax.nn.silu(apply_layer(f"edges {k}", edges) + ends[i] + ends[j])
        received = jnp.zeros_like(nodes).at[i].add(messages).at[j].add(messages) / 6
        edges += messages / 2
        nodes += (
            jax.nn.silu(apply_layer(f"own {k}", nodes) + apply_layer(f"cage {k}", received)) / 2
        )
    return example["shipped"] * jnp.exp(apply_layer("moves", nodes)), apply_layer("changes", edges)


def fit_network(training, validation, names, bond_weight):
    """Return a predictor: a message-passing network, at the epoch that validates best."""
    rng = np.random.default_rng(0)
    input_counts = {
        "nodes": sum(training[name].shape[-1] for name in [*names, "shipped"]),
        "edges": training["bond_features"].shape[-1],
    }
    for k in range(ROUND_COUNT):
        input_counts |= {f"{part} {k}": WIDTH for part in ["ends", "edges", "own", "cage"]}
    weights = {k: rng.normal(0, 0.7 / n**0.5, (n + 1, WIDTH)) for k, n in input_counts.items()}
    weights["moves"] = np.zeros((WIDTH + 1, len(LAGS)))
    weights["changes"] = np.zeros((WIDTH + 1, 2 * len(LAGS)))
    frame_count = len(training["moves"])
    schedule = optax.cosine_decay_schedule(2e-3, EPOCH_COUNT * frame_count)
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(schedule, weight_decay=0.3))

    def compute_loss(weights, example):
        moves, changes = run_network(weights, example, names)
        bond_errors = example["bond_mask"] * (changes - example["bond_changes"]) ** 2
        return ((moves - example["moves"]) ** 2).mean() + bond_weight * bond_errors.mean()

    @jax.jit
    def apply_step(weights, state, example):
        updates, state = optimizer.update(jax.grad(compute_loss)(weights, example), state, weights)
        return optax.apply_updates(weights, updates), state

    predict_frame = jax.jit(lambda weights, example: run_network(weights, example, names)[0][:, -1])

    def predict(weights, examples):
        indices = range(len(examples["moves"]))
        return np.array([predict_frame(weights, select_frame(examples, k)) for k in indices])

    state, history = optimizer.init(weights), []
    for _ in range(EPOCH_COUNT):
        for index in rng.permutation(frame_count):
            weights, state = apply_step(weights, state, select_frame(training, index))
        history.append(
            (score_predictions(validation, predict(weights, validation)).mean(), weights)
        )
    print("validation by epoch:", np.round([score for score, _ in history], 3), flush=True)
    _, best_weights = max(history, key=lambda entry: entry[0])
    return lambda examples: predict(best_weights, examples)


def select_frame(examples, index):
    return {name: values[index] for name, values in examples.items()}


def summarize_scores(predictors, examples, glass_count):
    """Return each predictor's mean score and its paired gain, with standard errors over glasses."""
    scores = pd.DataFrame(
        {
            name: score_predictions(examples, predict(examples)).reshape(glass_count, -1).mean(1)
            for name, predict in predictors.items()
        }
    )
    gains = scores.sub(scores["shipped"], axis=0)
    columns = {"Pearson": scores.mean(), "error": scores.sem()}
    return pd.DataFrame(columns | {"gain": gains.mean(), "paired error": gains.sem()}).round(4)


def main(directory):
    directory.mkdir(parents=True, exist_ok=True)
    training = load_examples(directory, FIT_PLANS[:-VALIDATION_GLASS_COUNT], START_INDICES)
    validation = load_examples(directory, FIT_PLANS[-VALIDATION_GLASS_COUNT:], START_INDICES)
    test = load_examples(directory, TEST_PLANS, [0])
    standardize_inputs(training, validation, test)
    data, both = (training, validation), ["features", "indicators"]
    predictors = {
        "shipped": lambda examples: examples["shipped"][..., -1],
        "ridge": fit_ridge(*data, ["features"]),
        "ridge, indicators": fit_ridge(*data, both),
        "graph": fit_network(*data, ["features"], bond_weight=0),
        "graph, bond targets": fit_network(*data, ["features"], bond_weight=1),
        "graph, bond targets, indicators": fit_network(*data, both, bond_weight=1),
    }
    print("Validation:", summarize_scores(predictors, validation, VALIDATION_GLASS_COUNT), sep="\n")
    print("Unseen glasses:", summarize_scores(predictors, test, len(TEST_PLANS)), sep="\n")
    outcomes = [load_run(directory, plan).outcomes(LAGS[-1])[:, 0] for plan in TEST_PLANS]
    ceilings = [ceiling(moves[:, is_a]) for moves, is_a in zip(outcomes, test["is_a"], strict=True)]
    print(f"Ceiling: {np.mean(ceilings):.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
