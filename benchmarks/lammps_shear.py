"""Which model best predicts a binary glass sheared in real LAMMPS (`lmp` on the PATH)?

    python benchmarks/lammps_shear.py RUNS_DIRECTORY [MODEL ...]

Runs that are in RUNS_DIRECTORY are reused. Training "graph" needs the extra `graph`.
"""

import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

import glassexplore as gx

RUN_COUNT = 8
MODELS = {
    "linear": lambda runs: gx.train_plasticity(runs, "linear"),
    "mlp": lambda runs: gx.train_plasticity(runs, "mlp"),
    "boosting": lambda runs: gx.train_plasticity(runs, "boosting"),
    "linear-paper": lambda runs: gx.train_plasticity(runs, "linear", features="paper"),
    "boosting-paper": lambda runs: gx.train_plasticity(runs, "boosting", features="paper"),
    "graph": lambda runs: gx.train_plasticity(runs, "graph"),
    "linear-15": lambda runs: gx.train_plasticity(runs, "linear", max_frames=15),
    "graph-15": lambda runs: gx.train_plasticity(runs, "graph", max_frames=15),
    "graph-tuned": lambda runs: gx.apply_plasticity(gx.plasticity_model("graph"), runs, 60),
}

# The 65:35 Kob-Andersen mixture, cooled, sheared to 0.2, and then dumped every 1% of strain.
SCRIPT = """
dimension 2
lattice sq 1.2
region box prism 0 32 0 32 -0.5 0.5 0 0 0
create_box 2 box
create_atoms 1 box
set type 1 type/ratio 2 0.35 {seed}
mass * 1
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
pair_coeff 1 2 1.5 0.8 2.0
pair_coeff 2 2 0.5 0.88 2.2
pair_modify shift yes
neigh_modify every 1 delay 0 check yes
velocity all create 2 {seed}
fix move all nve
fix bath all langevin 2 0.01 1 {seed}
fix flat all enforce2d
timestep 0.005
run 6000
unfix bath
unfix flat
compute heat all temp/deform
fix bath all langevin 0.01 0.01 1 {seed}
fix_modify bath temp heat
fix flat all enforce2d
fix shear all deform 1 xy erate 0.001 remap v
timestep 0.01
run 20000
reset_timestep 0
dump frames all custom 1000 {path} id type x y
dump_modify frames sort id
run 20000
"""


def simulate_sheared_runs(directory):
    directory.mkdir(parents=True, exist_ok=True)
    for seed in range(1, RUN_COUNT + 1):
        path = directory / f"shear_{seed}.dump"
        if not path.exists():
            script = SCRIPT.format(seed=seed, path="unfinished.dump")
            command = ["lmp", "-sf", "opt", "-log", "none", "-screen", "none"]
            subprocess.run(command, input=script, text=True, cwd=directory, check=True)
            (directory / "unfinished.dump").rename(path)
        yield gx.read(path)


def main(directory, *model_names):
    runs, rows = list(simulate_sheared_runs(Path(directory))), {}
    for name in model_names or MODELS:
        start = time.process_time()
        scores = MODELS[name](runs).readable()[["Pearson", "pooled Pearson"]].to_dict("index")
        rows[name] = scores.pop("model") | {"CPU s": f"{time.process_time() - start:.0f}"}
        rows |= scores
    print(pd.DataFrame(rows).T.fillna("").sort_index().to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
