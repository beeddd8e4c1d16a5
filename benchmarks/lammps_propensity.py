"""Learn the propensity of a mixture that `gx.Glass` cannot simulate, from real LAMMPS dumps.

    python benchmarks/lammps_propensity.py OUTPUT_DIRECTORY

The mixture is 50:50 repulsive Lennard-Jones discs with diameters 1 and 1.4. Each glass is melted
and quenched on its own, and its replicas run at constant energy from new velocities. `lmp` must be
on the PATH. Glasses that are already in OUTPUT_DIRECTORY are not simulated again.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import glassexplore as gx

GLASS_COUNT, REPLICA_COUNT, ROW_COUNT = 16, 8, 22  # ROW_COUNT² particles
FIRST_SEED = 17  # the default features and estimator were selected on the seeds 1 to 16
DENSITY, TEMPERATURE, LAG, TIME_STEP = 0.7, 0.6, 30, 0.005
POTENTIAL = gx.potentials.LennardJones(sigma=[[1, 1.2], [1.2, 1.4]], cutoff=2 ** (1 / 6))
SCRIPT = """
dimension 2
read_data start.data
mass * 1
pair_style lj/cut 2
pair_coeff 1 1 1 1.0 $(1.0*2^(1/6))
pair_coeff 1 2 1 1.2 $(1.2*2^(1/6))
pair_coeff 2 2 1 1.4 $(1.4*2^(1/6))
neighbor 0.4 bin
neigh_modify every 2 delay 0 check yes
fix plane all enforce2d
minimize 0 1e-2 200 2000
fix motion all nve
fix bath all langevin 5 5 1 {seed} zero yes
timestep 0.002
run 10000
fix bath all langevin {temperature} {temperature} 1 {seed} zero yes
timestep {time_step}
run 12000
unfix bath
reset_timestep 0
write_dump all custom start.dump id x y modify format float %.17g
variable replica loop {replica_count}
label next_replica
read_dump start.dump 0 x y
velocity all create {temperature} $({seed}*100+v_replica) dist gaussian
dump frames all custom {step_count} replica${{replica}}.dump id type x y
run {step_count}
undump frames
next replica
jump SELF next_replica
"""


def simulate_glass(directory, seed):
    """Write the dumps of one glass's replicas to `directory`."""
    directory.mkdir(parents=True, exist_ok=True)
    sites = np.indices((ROW_COUNT, ROW_COUNT)).reshape(2, -1).T / DENSITY**0.5
    species = np.random.default_rng(seed).permutation(len(sites)) % 2
    start = gx.Frame(sites, gx.Box([ROW_COUNT / DENSITY**0.5] * 2), species=species)
    gx.write(directory / "start.data", start, overwrite=True)
    script = SCRIPT.format(
        seed=seed,
        temperature=TEMPERATURE,
        time_step=TIME_STEP,
        replica_count=REPLICA_COUNT,
        step_count=round(LAG / TIME_STEP),
    )
    (directory / "in.lammps").write_text(script)
    subprocess.run(["lmp", "-in", "in.lammps", "-screen", "none"], cwd=directory, check=True)
    (directory / "finished").touch()


def load_replicas(directory, seed):
    if not (directory / "finished").exists():
        simulate_glass(directory, seed)
    paths = sorted(directory.glob("replica*.dump"))
    return [gx.read(path, potential=POTENTIAL, time_step=TIME_STEP) for path in paths]


def main(output_directory):
    snapshots, propensities = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + GLASS_COUNT):
        replicas = load_replicas(output_directory / f"glass{seed}", seed)
        snapshots.append(replicas[0][0])
        propensities.append(gx.measure_propensity(replicas, lag=LAG))
    report = gx.train_propensity(snapshots, propensities, folds=GLASS_COUNT)
    scores = report.by_part["Pearson"].unstack("predictor")[report.scores.index]
    gains = scores.rsub(scores["model"], axis=0)
    table = {"Pearson": scores.mean(), "error": scores.sem()}
    table |= {"model's gain": gains.mean(), "paired error": gains.sem()}
    print(f"{report.split}\n{pd.DataFrame(table).round(3)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
