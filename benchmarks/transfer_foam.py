"""Do the shipped models carry over to a foam that LAMMPS made? Prints a Markdown table.

    python benchmarks/transfer_foam.py        # needs `lmp` on the PATH, and the extra `graph`

It differs from ours in its contacts (harmonic), its sizes (two), its channel (twice as long as
wide, with the obstacle off the axis) and its boundaries (soft, and met by the discs' surfaces).
The models see positions with noise, in another unit of length, and are not given the drive.
"""

import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

import glassexplore as gx
from glassexplore.features.units import compute_mean_diameter, rescale_frame
from glassexplore.learn.graph.model import GraphModel
from glassexplore.learn.noise import simulated, with_noise
from glassexplore.learn.plasticity import PlasticityModel
from glassexplore.learn.plasticity.fitting import fit_model
from glassexplore.learn.scores import average_scores, pearson
from glassexplore.learn.shipped import model_for
from glassexplore.learn.training.examples import Pair, TrainingExample
from glassexplore.learn.training.outcomes import Outcome

N, LENGTH, WIDTH, SIZES = 800, 43.0, 21.5, (1.0, 1.4)
OBSTACLE = (15.0, 9.5, 6.0)  # x, y and diameter
DRIVE, TIME_STEP, TRANSIENT, LAG = 0.002, 0.2, 6000, 300
NOISE = 0.02  # in mean diameters
SHIPPED_MODELS = ("position", "geometry", "mechanics", "measured", "graph")
PAIR_COUNTS, VALIDATION_PAIR_COUNT, TEST_PAIR_COUNT = (5, 20, 100), 40, 20
# Hyperparameters are selected on the validation run, as were the defaults of `fine_tune`.
TRAINING_SEED, VALIDATION_SEED, TEST_SEEDS = 1, 2, (3, 4, 5, 6, 7)
STEP_COUNTS, EPOCH_COUNTS = (30, 100, 300), (3, 8, 20)


def simulate_in_lammps(pair_count: int, seed: int) -> list[gx.Frame]:
    """Simulate `pair_count` + 1 frames, `LAG` apart. The obstacle is a fixed disc of type 3."""
    x, y, size = OBSTACLE
    sizes = dict(enumerate((*SIZES, size), start=1))
    contacts = {(a, b): (sizes[a] + sizes[b]) / 2 for a in sizes for b in sizes if a <= b}
    coefficients = [  # the obstacle is as stiff as the walls, or discs would sink deep into it
        f"pair_coeff {a} {b} {2 if b == 3 else 0.5 / s**2} {s}" for (a, b), s in contacts.items()
    ]
    walls = [
        f"group g{k} type {k}\n"
        f"fix w{k} g{k} wall/harmonic ylo EDGE 2 1 {s / 2} yhi EDGE 2 1 {s / 2}"
        for k, s in enumerate(SIZES, start=1)
    ]
    script = f"""
dimension 2
boundary p f p
region box block 0 {LENGTH} 0 {WIDTH} -0.5 0.5
create_box 3 box
region inner block 0 {LENGTH} 0.7 {WIDTH - 0.7} -0.5 0.5
region free sphere {x} {y} 0 {size / 2 + 0.5} side out
region open intersect 2 inner free
create_atoms 1 random {N // 2} {seed} open
create_atoms 2 random {N // 2} {seed + 1000} open
create_atoms 3 single {x} {y} 0
mass * 1
pair_style harmonic/cut
{chr(10).join(coefficients + walls)}
pair_coeff 3 3 0 0.1
neighbor 0.4 bin
neigh_modify every 1 delay 0 check yes
group foam type 1 2
fix drive foam addforce {DRIVE} 0 0
fix move foam brownian 1 1 gamma_t 1.0 rng none
timestep {TIME_STEP / 10}
run 2000
timestep {TIME_STEP}
run {round(TRANSIENT / TIME_STEP)}
reset_timestep 0
dump frames foam custom {round(LAG / TIME_STEP)} foam.dump id type xu yu
dump_modify frames sort id format float %.10g
run {round(pair_count * LAG / TIME_STEP)}
"""
    with tempfile.TemporaryDirectory() as directory:
        (Path(directory) / "in.foam").write_text(script)
        command = ["lmp", "-log", "none", "-screen", "none", "-in", "in.foam"]
        subprocess.run(command, cwd=directory, check=True)
        read_options = {"walls": (0, WIDTH), "obstacle": OBSTACLE, "time_step": TIME_STEP}
        return list(gx.read(Path(directory) / "foam.dump", diameters=SIZES, **read_options))


def make_noisy_pairs(run: list[gx.Frame], seed: int) -> list[Pair]:
    noisy_frames = [
        with_noise(frame, NOISE * compute_mean_diameter(frame), 1000 * seed + index)
        for index, frame in enumerate(run)
    ]
    return list(pairwise(noisy_frames))


def train_from_scratch(
    name: str, pairs: list[Pair], reference: PlasticityModel, epoch_counts: tuple[int, ...]
) -> list[PlasticityModel]:
    """Fit a model `name` per epoch count, with the targets and features of `reference`."""
    feature_set, examples = "position" if name == "position" else reference.recipe, []
    for pair in pairs:
        before, after = (rescale_frame(frame, compute_mean_diameter(frame)) for frame in pair)
        examples.append(
            TrainingExample.from_outcome(Outcome(*reference.truth(before, after)), feature_set)
        )
    options = {} if name == "position" else {"decay": 3.0}
    return [
        fit_model(name, examples, examples, [LAG], epochs=epochs, **options)
        for epochs in epoch_counts
    ]


class HeldOutRun:
    """A run that no model is trained on. `reference` defines its D²min."""

    def __init__(self, pair_count: int, seed: int, reference: PlasticityModel) -> None:
        exact_frames = simulate_in_lammps(pair_count, seed)
        noisy_pairs = make_noisy_pairs(exact_frames, seed)
        self.frames = [before for before, _ in noisy_pairs]
        self.targets = {
            "measured": [reference.truth(*pair).log_d2min for pair in noisy_pairs],
            "exact": [reference.truth(*pair).log_d2min for pair in pairwise(exact_frames)],
        }
        self._feature_cache: dict[str, list[pd.DataFrame]] = {}

    def score_model(self, model: PlasticityModel | GraphModel) -> dict[str, float]:
        """Mean Pearson by target. Predicting from features skips the model's input checks."""
        key = str(model.recipe)
        if key not in self._feature_cache:
            self._feature_cache[key] = [model.features(frame) for frame in self.frames]
        return self._score([model.predict(table) for table in self._feature_cache[key]])

    def score_simulation(self) -> dict[str, float]:
        return self._score(
            [simulated(rescale_frame(f, compute_mean_diameter(f)), LAG) for f in self.frames]
        )

    def _score(self, predictions: list) -> dict[str, float]:
        return {name: average_scores(pearson(predictions, y)) for name, y in self.targets.items()}


def compute_transfer_scores() -> pd.DataFrame:
    """Pearson by model and test run, against D²min of the noisy frames and of the exact ones."""
    pairs = make_noisy_pairs(simulate_in_lammps(max(PAIR_COUNTS), TRAINING_SEED), TRAINING_SEED)
    name, reason = model_for(pairs[0][0])
    print(reason)
    shipped = {model_name: gx.plasticity_model(model_name, LAG) for model_name in SHIPPED_MODELS}
    reference = gx.fine_tune(shipped[name], pairs[:1], steps=1)  # has this foam's cutoffs
    validation = HeldOutRun(VALIDATION_PAIR_COUNT, VALIDATION_SEED, reference)
    models = {f"shipped `{model_name}`": model for model_name, model in shipped.items()}

    def add_best_model(
        label: str, settings: tuple[int, ...], candidates: list[PlasticityModel]
    ) -> None:
        scores = [validation.score_model(model)["measured"] for model in candidates]
        print(
            f"{label}, validation: {dict(zip(settings, np.round(scores, 3).tolist(), strict=True))}"
        )
        models[label] = candidates[np.argmax(scores)]

    baselines = train_from_scratch("position", pairs, reference, EPOCH_COUNTS)
    add_best_model(f"position alone, {len(pairs)} frames", EPOCH_COUNTS, baselines)
    for count in PAIR_COUNTS:
        training = pairs[:count]
        tuned = [gx.fine_tune(shipped[name], training, steps=steps) for steps in STEP_COUNTS]
        add_best_model(f"`{name}` fine-tuned, {count} frames", STEP_COUNTS, tuned)
        from_scratch = train_from_scratch(name, training, reference, EPOCH_COUNTS)
        add_best_model(f"from scratch, {count} frames", EPOCH_COUNTS, from_scratch)
        # The graph network stops early, on the last frames of `training`.
        models[f"`graph` fine-tuned, {count} frames"] = gx.fine_tune(shipped["graph"], training)
    rows = []
    for seed in TEST_SEEDS:
        test = HeldOutRun(TEST_PAIR_COUNT, seed, reference)
        scores = {label: test.score_model(model) for label, model in models.items()}
        scores["simulation"] = test.score_simulation()
        rows += [{"model": label, "run": seed} | row for label, row in scores.items()]
    return pd.DataFrame(rows).set_index(["model", "run"])


def format_means(scores: pd.DataFrame) -> pd.DataFrame:
    """Mean ± standard error over the test runs, by model."""
    by_model = scores.groupby("model", sort=False)
    return by_model.mean().map("{:.3f}".format) + by_model.sem().map(" ± {:.3f}".format)


if __name__ == "__main__":
    scores = compute_transfer_scores()
    gains = scores.sub(scores.loc[f"position alone, {max(PAIR_COUNTS)} frames"], level="run")
    table = format_means(scores).join(format_means(gains).add_suffix(", less position alone"))
    print(f"| model | {' | '.join(table.columns)} |\n|---|---|---|---|---|")
    for label, row in table.iterrows():
        print(f"| {label} | {' | '.join(row)} |")
