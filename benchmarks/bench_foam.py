"""Foam benchmarks: simulation against LAMMPS, descriptors against DScribe, models and figures."""

import shutil
import sys
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import avx2
import numpy as np
from harness import BenchmarkResult, measure_best_time, measure_peak_megabytes, time_command
from lammps_foam import discretize_diameters, measure_lammps_step_time

import glassexplore as gx
from glassexplore.features.foam.feature_sets import compute_foam_features
from glassexplore.learn.live_training import train_live
from glassexplore.ui.pages.foam_paper.page import FoamPaperPage


def run_benchmarks() -> Iterator[BenchmarkResult]:
    frames = {n: gx.Foam.steady(n=n).frame for n in (900, 9000)}
    for n, frame in frames.items():
        yield from _benchmark_simulation(frame, steps=18_000_000 // n)
        yield from _benchmark_analysis(frame)
    yield from _benchmark_scaling(frames[900])
    yield from _benchmark_large_prediction(frames[900])
    yield from _benchmark_user_data_features()
    model = gx.plasticity_model("mechanics")
    description = "foam: first SHAP values of mechanics, all discs"
    yield BenchmarkResult(
        description,
        "library",
        "N = 900",
        measure_best_time(lambda: next(model.explain(frames[900])), 1),
        at_most=3,
    )
    for name in ("ridge", "mechanics"):
        seconds = measure_best_time(lambda name=name: next(train_live(name)), 1)
        yield BenchmarkResult(
            f"foam: first live-trained {name} model", "library", "N = 900", seconds, at_most=5
        )
    seconds = measure_best_time(lambda: FoamPaperPage(view="Regression").wait().close(), 1)
    yield BenchmarkResult("foam paper: Fig. 2 and its tables", "app", "1,000 frames", seconds)
    with tempfile.TemporaryDirectory() as directory:
        seconds = time_command("reproduce", "foam", directory, "--quick")
    yield BenchmarkResult(
        "reproduce foam --quick", "command line", "26 frames", seconds, at_most=60
    )


def _benchmark_simulation(frame, steps):
    frame = gx.Foam.from_frame(discretize_diameters(frame)).advance(300)
    # Both start from this frame, and both times include their neighbour searches.
    foam, scale = gx.Foam.from_frame(frame), 1e9 / steps / len(frame)
    lammps_seconds = measure_lammps_step_time(frame, steps) * steps if shutil.which("lmp") else None
    timers = {"foam: one particle-step": avx2.measure_run_time}
    if avx2.AVAILABLE and len(frame) == 900:
        timers["foam: the same with AVX2 only"] = avx2.measure_avx2_run_time
    for description, timer in timers.items():
        yield BenchmarkResult(
            description,
            "library",
            f"N = {len(frame):,}",
            timer(foam, steps * foam.dt) * scale,
            "ns",
            "LAMMPS",
            lammps_seconds and lammps_seconds * scale,
            min_speedup=15 if len(frame) == 900 else None,
        )


def _benchmark_analysis(frame):
    is_default_size, size = len(frame) == 900, f"N = {len(frame):,}"
    yield BenchmarkResult(
        "foam: 276 Behler-Parrinello descriptors",
        "library",
        size,
        measure_best_time(partial(gx.behler_parrinello, frame)),
        peer="DScribe" if is_default_size else "",
        peer_value=_measure_dscribe_time(frame)
        if is_default_size and find_spec("dscribe")
        else None,
        min_speedup=40 if is_default_size else None,
    )
    later = gx.Foam.from_frame(frame).advance(300)
    seconds = measure_best_time(lambda: gx.d2min(frame, later, 1.4), 10)
    yield BenchmarkResult(
        "foam: D²min", "library", size, seconds, at_most=0.001 if is_default_size else None
    )
    for name in ("geometry", "mechanics"):
        model = gx.plasticity_model(name)
        seconds = measure_best_time(
            lambda model=model: model.predict(model.features(frame, check=False))
        )
        limit = 0.015 if is_default_size else None
        yield BenchmarkResult(
            f"foam: {name} prediction with features", "library", size, seconds, at_most=limit
        )


def _benchmark_scaling(frame):
    """Compare a steady foam with 110 copies in a row; a random start needs minutes to relax."""
    (lx, ly), copies = frame.box.lengths, 110
    frame = gx.Foam.from_frame(
        frame.replace(channel=gx.Channel(frame.channel.walls, drive=1e-3))
    ).advance(3000)
    shifts = np.arange(copies)[:, None, None] * [lx, 0]
    long_frame = gx.Frame(
        (frame.box.wrap(frame.positions) + shifts).reshape(-1, 2),
        gx.Box((copies * lx, ly), (True, False)),
        diameters=np.tile(frame.diameters, copies),
        channel=frame.channel,
    )
    tracemalloc.start()
    foams = [gx.Foam.from_frame(start) for start in (frame, long_frame)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    small, large = (measure_best_time(partial(foam.advance, 2e7 / foam.n), 1) for foam in foams)
    size = f"N = {len(long_frame):,}"
    yield BenchmarkResult(
        "foam: cost per particle over N = 900", "library", size, large / small, "×", at_most=1.5
    )
    yield BenchmarkResult(
        "foam: peak memory per particle", "library", size, peak / len(long_frame), "B", at_most=1000
    )


def _benchmark_large_prediction(default_frame):
    """Predict in a channel ten times as long and as wide, soon after its random start."""
    model, large = gx.plasticity_model("mechanics"), gx.Foam(n=90_000).advance(600)
    small, seconds = (
        measure_best_time(lambda frame=frame: model.predict(model.features(frame)), repeats)
        for frame, repeats in ((default_frame, 10), (large, 2))
    )
    description, size = "foam: mechanics prediction", "N = 90,000"
    yield BenchmarkResult(f"{description} with features", "library", size, seconds, at_most=3)
    ratio = seconds / small / 100
    yield BenchmarkResult(
        f"{description}: cost per disc over N = 900", "library", size, ratio, "×", at_most=2
    )
    megabytes = measure_peak_megabytes(sys.executable, "-c", _LARGE_PREDICTION_SCRIPT)
    yield BenchmarkResult(
        f"{description}: peak memory", "library", size, megabytes, "MB", at_most=1000
    )


_LARGE_PREDICTION_SCRIPT = """
import glassexplore as gx
model = gx.plasticity_model("mechanics")
model.predict(model.features(gx.Foam(n=90_000).advance(600)))
"""


def _benchmark_user_data_features():
    """Compare the cost per particle at N and 10 N: quadratic scaling would multiply it by 10."""
    for geometry, periodic in (("periodic square", True), ("field of view", False)):
        frames = [_make_perturbed_lattice(side, periodic) for side in (95, 300)]
        for name in ("geometry", "paper"):
            small, large = (
                measure_best_time(partial(compute_foam_features, frame, name), 1)
                for frame in frames
            )
            description, size = f"own data: {name} features", f"N = 90,000, {geometry}"
            yield BenchmarkResult(description, "library", size, large)
            ratio = large / small * len(frames[0]) / len(frames[1])
            description += ": cost per particle over N = 9,025"
            yield BenchmarkResult(description, "library", size, ratio, "×", at_most=2)


def _make_perturbed_lattice(side, periodic):
    rng, spacing = np.random.default_rng(0), np.array([0.96, 0.83])
    row, column = np.divmod(rng.permutation(side**2), side)
    positions = np.column_stack([column + row % 2 / 2, row]) * spacing
    box = gx.Box(side * spacing, (periodic, periodic), cropped=not periodic)
    return gx.Frame(rng.normal(positions, 0.05), box, diameters=rng.uniform(0.85, 1.15, side**2))


def _measure_dscribe_time(frame):
    from dscribe_foam import prepare_dscribe_descriptors

    return measure_best_time(prepare_dscribe_descriptors(frame), 2, warm_up=False)
