"""Reading, analysing, learning from and exporting a user's own data."""

import io
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import ase.io
import numpy as np
import pandas as pd
from harness import BenchmarkResult, measure_best_time, measure_peak_megabytes, time_command

import glassexplore as gx
from glassexplore.plots.export import render_figure
from glassexplore.plots.own_data import d2min_map
from glassexplore.ui.pages.own_data.page import OwnDataPage

FRAME_COUNT = 30


def write_dump(path: Path, n: int, frame_count: int) -> None:
    """Write a vibrating lattice as a LAMMPS dump with unsorted ids, cycling through six frames."""
    rng, side = np.random.default_rng(0), round(n**0.5)
    sites, bodies = np.column_stack(np.divmod(np.arange(side**2), side)), []
    for _ in range(6):
        ids = rng.permutation(side**2)
        points = (sites[ids] + rng.normal(0, 0.1, sites.shape)) % side
        np.savetxt(body := io.StringIO(), np.c_[ids + 1, 1 + (ids % 3 == 0), points, 0 * ids], "%g")
        bodies.append(body.getvalue())
    with path.open("w") as text:
        for index in range(frame_count):
            text.write(
                f"ITEM: TIMESTEP\n{100 * index}\nITEM: NUMBER OF ATOMS\n{side**2}\n"
                f"ITEM: BOX BOUNDS pp pp pp\n0 {side}\n0 {side}\n-0.5 0.5\n"
                f"ITEM: ATOMS id type x y z\n{bodies[index % 6]}"
            )


def run_benchmarks() -> Iterator[BenchmarkResult]:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        for n in (1_000, 10_000):
            yield from benchmark_analysis(directory, n)
        yield from benchmark_parsing(directory, 10_000, 200)
        yield from benchmark_parsing(directory, 100_000, 20)
        yield from benchmark_large_dump(directory)


def benchmark_parsing(directory: Path, n: int, frame_count: int) -> Iterator[BenchmarkResult]:
    write_dump(path := directory / "parsed.dump", n, frame_count)
    seconds = measure_best_time(lambda: sum(map(len, gx.read(path))))
    peer_seconds = measure_best_time(
        lambda: sum(map(len, ase.io.iread(path, format="lammps-dump-text"))), 2, False
    )
    size = f"{frame_count} frames of {n:,}"
    yield BenchmarkResult(
        "parse a dump", "library", size, seconds, "s", "ASE", peer_seconds, min_speedup=3
    )


def benchmark_analysis(directory: Path, n: int) -> Iterator[BenchmarkResult]:
    write_dump(path := directory / f"{n}.dump", n, FRAME_COUNT)
    size, frames = f"{FRAME_COUNT} frames of {n:,}", gx.read(path)
    analysis, time_once = (
        gx.analyze(frames),
        partial(measure_best_time, repeats=1, warm_up=n == 1_000),
    )
    table = pd.concat(
        pd.DataFrame(frame.positions, columns=["x", "y"]).assign(frame=k, particle=frame.ids)
        for k, frame in enumerate(frames)
    )
    table.to_csv(tracks := directory / "tracks.csv")
    library_calls = {
        "read tracks from CSV": lambda: list(gx.read(tracks)),
        "g(r), MSD and all maps": lambda: gx.analyze(gx.read(path)).results(),
        "train on plasticity": lambda: gx.train_plasticity(frames, "linear"),
        "train on age": lambda: gx.train_age(frames),
        "a map as SVG": lambda: render_figure(d2min_map(analysis.maps()), "svg"),
        "all maps as XYZ": lambda: analysis.write_particles(directory / "maps.xyz", overwrite=True),
        "a GIF": lambda: gx.save_gif(frames, directory / "run.gif", overwrite=True),
    }
    for description, call in library_calls.items():
        yield BenchmarkResult(description, "library", size, time_once(call))
    yield BenchmarkResult("inspect", "command line", size, time_command("inspect", path))
    analyze_seconds = time_command("analyze", path, "--out", directory / f"out{n}")
    yield BenchmarkResult("analyze, with five figures", "command line", size, analyze_seconds)

    def open_view(view: str) -> None:
        OwnDataPage(source=path, view=view).wait().close()

    for view in ("Structure", "Rearrangements"):
        yield BenchmarkResult(f"own data: {view}", "app", size, time_once(partial(open_view, view)))


def benchmark_large_dump(directory: Path) -> Iterator[BenchmarkResult]:
    write_dump(path := directory / "big.dump", 100_000, 400)
    size = f"{path.stat().st_size / 1e9:.2f} GB: 400 frames of 100,000"
    command = [sys.executable, "-m", "glassexplore", "analyze", path, "--out", directory / "big"]
    start = time.perf_counter()
    megabytes = measure_peak_megabytes(*command)
    yield BenchmarkResult("analyze a large dump", "command line", size, time.perf_counter() - start)
    yield BenchmarkResult(
        "analyze a large dump: peak memory", "command line", size, megabytes, "MB", at_most=500
    )
