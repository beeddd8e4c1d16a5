"""Benchmarks of the standard structural measures, against freud and LAMMPS's minimiser."""

import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import freud
import numpy as np
from freud_order import compute_freud_correlation, compute_freud_psi6, compute_freud_voronoi
from harness import BenchmarkResult, measure_best_time, measure_peak_megabytes, time_command
from lammps_glass import minimize_in_lammps

import glassexplore as gx

FORCE_TOLERANCE = 1e-5


def run_benchmarks() -> Iterator[BenchmarkResult]:
    freud.set_num_threads(1)
    for n in (1_000, 10_000):
        frame, size = gx.Glass(n=n).advance(10), f"N = {n:,}"
        for description, our_function, freud_function in (
            ("Voronoi cells", gx.voronoi, compute_freud_voronoi),
            ("ψ6", partial(gx.psi6, cutoff=1.4), partial(compute_freud_psi6, cutoff=1.4)),
            (
                "correlation of ψ6, to r = 9",
                partial(gx.psi6_correlation, r_max=9, cutoff=1.4),
                partial(compute_freud_correlation, r_max=9, bins=100, cutoff=1.4),
            ),
        ):
            seconds = [
                measure_best_time(partial(function, frame))
                for function in (our_function, freud_function)
            ]
            yield BenchmarkResult(
                description, "library", size, seconds[0], "s", "freud", seconds[1], 3
            )
        # freud's structure factors refuse a two-dimensional box.
        yield BenchmarkResult(
            "S(k)", "library", size, measure_best_time(partial(gx.structure_factor, frame))
        )
        seconds = measure_best_time(
            partial(gx.inherent_structure, frame, FORCE_TOLERANCE), 1, warm_up=n == 1_000
        )
        lammps_seconds = minimize_in_lammps(frame, FORCE_TOLERANCE)[2]
        yield BenchmarkResult(
            "inherent structure", "library", size, seconds, "s", "LAMMPS, cg", lammps_seconds, 3
        )
    size, start = "1,000 frames of 10,000", time.perf_counter()
    megabytes = measure_peak_megabytes(sys.executable, __file__)
    seconds = time.perf_counter() - start
    yield BenchmarkResult(
        "all two-time measures, whole process", "library", size, seconds, at_most=20
    )
    yield BenchmarkResult("the same: peak memory", "library", size, megabytes, "MB", at_most=500)
    with tempfile.TemporaryDirectory() as directory:
        gx.write(path := Path(directory) / "run.xyz", make_vibrating_trajectory(30))
        seconds = time_command(
            "analyze", path, "--out", f"{directory}/out", "--dynamics", "--order"
        )
    yield BenchmarkResult(
        "analyze --dynamics --order", "command line", "30 frames of 10,000", seconds
    )


def make_vibrating_trajectory(count):
    """Return `count` frames of a vibrating glass, computed on demand."""
    first = gx.Glass().frame
    amplitudes = np.random.default_rng(0).normal(0, 0.2, (2, *first.positions.shape))

    def load_frame(index):
        shift = np.cos(index / 50) * amplitudes[0] + np.sin(index / 70) * amplitudes[1]
        return first.replace(positions=first.positions + shift, time=index)

    return gx.Trajectory(load_frame, range(count))


if __name__ == "__main__":
    gx.relaxation_time(gx.two_time(make_vibrating_trajectory(1_000), cutoff=1.4).fs_cage)
    gx.intermediate_scattering(make_vibrating_trajectory(1_000), cutoff=1.4)
