"""Glass benchmarks: simulation against LAMMPS, features against freud, and the age models."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator

import avx2
import numpy as np
from harness import BenchmarkResult, measure_best_time, time_command
from lammps_glass import measure_lammps_euler_time, measure_lammps_langevin_time

import glassexplore as gx
from glassexplore.features.glass.pairs import BIN_WIDTH, LEFT_EDGES, PAIRS
from glassexplore.settings.age import PAPER_SIZE
from glassexplore.settings.campaign import Condition
from glassexplore.simulate.glass.glass import GlassState
from glassexplore.simulate.glass.integrators import EULER_STEP, MASS
from glassexplore.studies.age.live_training import train_classifier_live

TEMPERATURE = 0.25


def run_benchmarks() -> Iterator[BenchmarkResult]:
    yield BenchmarkResult(
        "--help", "command line", "", time_command("--help", repeats=5), at_most=0.5
    )
    yield from benchmark_simulation()
    yield from benchmark_age_models()


def benchmark_simulation() -> Iterator[BenchmarkResult]:
    aged_frames = {n: gx.Glass(n=n, t_quench=TEMPERATURE).advance(30) for n in (1_000, 10_000)}
    yield from compare_with_lammps(aged_frames[10_000])

    # A hundred copies of the small glass, A particles first, avoid equilibrating a large liquid.
    small = aged_frames[1_000]
    tiles = np.column_stack(np.divmod(np.arange(100), 10)) * small.box.lengths
    starts = [
        small.positions,
        aged_frames[10_000].positions,
        (small.positions[:, None] + tiles).reshape(-1, 2),
    ]
    costs = []
    for positions in starts:
        glass = build_glass(positions, "fast")
        costs.append(measure_step_time(glass) / glass.n * 1e9)
        yield BenchmarkResult(
            "glass, fast, per particle and step", "library", f"N = {glass.n:,}", costs[-1], "ns"
        )
    yield BenchmarkResult(
        "highest of those costs over the lowest",
        "library",
        "",
        max(costs) / min(costs),
        "×",
        at_most=1.5,
    )
    tracemalloc.start()  # it also traces numba's arrays
    build_glass(starts[-1], "fast").advance(1)
    peak = tracemalloc.get_traced_memory()[1] / 100_000
    tracemalloc.stop()
    yield BenchmarkResult(
        "glass, peak memory per particle", "library", "N = 100,000", peak, "B", at_most=1000
    )

    yield BenchmarkResult(
        "start a glass, shipped liquid", "library", "N = 10,000", measure_best_time(gx.Glass)
    )
    new_liquid_seconds = measure_best_time(lambda: gx.Glass(seed=99), 1, warm_up=False)
    yield BenchmarkResult("start a glass, new liquid", "library", "N = 10,000", new_liquid_seconds)
    for n in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as directory:
            seconds = time_command("campaign", directory, "--n", n, "--decades", 2)
        yield BenchmarkResult(
            "campaign, two runs to age 100", "command line", f"N = {n:,}", seconds
        )


def compare_with_lammps(frame: gx.Frame) -> Iterator[BenchmarkResult]:
    def make_result(
        description: str, our_seconds: float, lammps_seconds: float, target: float | None
    ) -> BenchmarkResult:
        return BenchmarkResult(
            f"glass, {description}",
            "library",
            "N = 10,000",
            our_seconds,
            "s",
            "LAMMPS",
            lammps_seconds,
            target,
        )

    fast, euler = (build_glass(frame.positions, integrator) for integrator in ("fast", "euler"))
    our_seconds, peer_seconds = (
        measure_step_time(fast),
        measure_lammps_langevin_time(frame, TEMPERATURE, MASS, fast.dt, 1500),
    )
    yield make_result("fast, a step of the same mass and length", our_seconds, peer_seconds, 15)
    if avx2.AVAILABLE:
        yield make_result(
            "the same with AVX2 only",
            measure_step_time(fast, avx2.measure_avx2_run_time),
            peer_seconds,
            15,
        )
    peer_seconds = measure_lammps_euler_time(frame, TEMPERATURE, 1500)
    yield make_result("euler, a step", measure_step_time(euler), peer_seconds, 7)
    description = "a unit of age: fast, against the paper's scheme and step"
    yield make_result(description, our_seconds / fast.dt, peer_seconds / EULER_STEP, None)


def build_glass(positions: np.ndarray, integrator: str) -> gx.Glass:
    state = GlassState(10_000, positions, 0 * positions, np.zeros(len(positions)))
    return gx.Glass(n=len(positions), t_quench=TEMPERATURE, integrator=integrator, state=state)


def measure_step_time(
    glass: gx.Glass, timer: Callable[..., float] = avx2.measure_run_time
) -> float:
    """Return the seconds per step of `glass`."""
    steps = round(5e7 / glass.n)
    return timer(glass, steps * glass.dt) / steps


def benchmark_age_models() -> Iterator[BenchmarkResult]:
    import freud

    freud.set_num_threads(1)
    for n in (1_000, 10_000):
        frame, size, is_paper_size = gx.Glass(n=n).advance(10), f"N = {n:,}", n == 10_000
        np.testing.assert_allclose(
            gx.pair_features(frame), compute_freud_features(frame), rtol=0.01, atol=0.02
        )
        our_seconds, peer_seconds = (
            measure_best_time(lambda f=f, frame=frame: f(frame), 10)
            for f in (gx.pair_features, compute_freud_features)
        )
        yield BenchmarkResult(
            "pair_features",
            "library",
            size,
            our_seconds,
            "s",
            "freud",
            peer_seconds,
            4 if is_paper_size else None,
        )
        model = gx.age_model(n)
        for description, t_quench in (
            ("age estimate", TEMPERATURE),
            ("age estimate, Tq unknown", None),
        ):
            seconds = measure_best_time(lambda m=model, f=frame, t=t_quench: m.estimate(f, t))
            yield BenchmarkResult(description, "library", size, seconds, at_most=0.3)
        live = train_classifier_live(n, Condition(TEMPERATURE), 4, True, "by run")
        first_result_seconds = measure_best_time(live.__next__, 1, warm_up=False)
        yield BenchmarkResult(
            "train model S, to its first SHAP values",
            "library",
            size,
            first_result_seconds,
            at_most=3,
        )
    for view in gx.page("age-paper").param.view.objects:
        start = time.perf_counter()
        gx.page("age-paper", view=view).wait().close()
        yield BenchmarkResult(
            f"age paper, {view} tab, first visit",
            "app",
            f"N = {PAPER_SIZE:,}",
            time.perf_counter() - start,
        )


def compute_freud_features(frame: gx.Frame) -> np.ndarray:
    import freud

    box = freud.box.Box(*frame.box.lengths, is2D=True)
    points = np.column_stack(
        [frame.box.wrap(frame.positions) - box.L[:2] / 2, np.zeros(len(frame))]
    )
    parts = []
    for (a, b), edges in zip(PAIRS.values(), LEFT_EDGES, strict=True):
        rdf = freud.density.RDF(40, edges[0] + 40 * BIN_WIDTH, edges[0])
        a_points, b_points = points[frame.species == a], points[frame.species == b]
        parts.append(rdf.compute((box, a_points), None if a == b else b_points).rdf)
    return np.concatenate(parts)
