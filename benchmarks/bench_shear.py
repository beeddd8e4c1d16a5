"""Quasistatic shear beside LAMMPS's conjugate gradients, at the same step and force tolerance."""

from functools import partial

from harness import BenchmarkResult, measure_best_time
from lammps_mechanics import shear_in_lammps

import glassexplore as gx

STRAIN_STEP = 1e-3
# The timed steps begin in plastic flow, where minimising is hardest, or in the elastic regime.
CASES = [(1_000, 0.0, 40), (1_000, 0.1, 60), (10_000, 0.0, 6), (10_000, 0.1, 6)]


def run_benchmarks():
    for n, initial_strain, step_count in CASES:
        glass = gx.Glass(n=n, t_quench=0.35, seed=2).advance(10)
        start = gx.shear_quasistatic(glass, initial_strain, 5 * STRAIN_STEP)[-1]
        work = partial(gx.shear_quasistatic, start, step_count * STRAIN_STEP, STRAIN_STEP)
        yield BenchmarkResult(
            f"quasistatic step from a strain of {initial_strain:g}",
            "library",
            f"N = {n:,}",
            measure_best_time(work, 1, warm_up=n == 1_000) / step_count,
            peer="LAMMPS cg",
            peer_value=shear_in_lammps(start, step_count, STRAIN_STEP)[2] / step_count,
            min_speedup=4,
        )
    for n in (1_000, 10_000):
        hot = gx.Glass(n=n, t_quench=0.35, seed=2).advance(10)
        for state, frame in [("minimised", gx.inherent_structure(hot)), ("thermal", hot)]:
            seconds = measure_best_time(partial(gx.shear_model().predict, frame))
            limit = 0.1 if n == 1_000 else None
            yield BenchmarkResult(
                f"shear model, {state} frame", "library", f"N = {n:,}", seconds, at_most=limit
            )
