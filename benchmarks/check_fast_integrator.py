"""Measure how well the integrators of the glass keep Brownian time.

    python benchmarks/check_fast_integrator.py OUTPUT_DIRECTORY [CASE ...]

Prints the figures of docs/glass.md, for all of `CASES` or for those named. Finished curves are
cached in OUTPUT_DIRECTORY, so an interrupted check resumes.

Each sample is a glass of 10,000 particles, from whose frame short replicas continue by each method.
The reference, `ref`, is Langevin dynamics with 1/16 of the mass and 1/8 of the step. The method
`overdamped` checks it: Leimkuhler and Matthews's Brownian scheme at the step of `euler`, which is
free of Euler's warm bias.
"""

import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import glassexplore as gx
from glassexplore.mechanics.kob_andersen import SIGMA, compute_potential_energy
from glassexplore.particles import find_pairs
from glassexplore.simulate.glass.engine import Engine, make_langevin_scheme
from glassexplore.simulate.glass.integrators import EULER_STEP, MASS, add_propulsion
from glassexplore.simulate.glass.liquid import SHIPPED_SEEDS
from glassexplore.simulate.glass.strips import StripParameters

BOND_CUTOFF, BREAK_CUTOFF = 1.4, 1.8  # in σ of the pair
LAG_COUNT = 20
FITTED_LAGS = slice(4, None)  # from a quarter of the duration
ENERGY_INTERVAL = 5  # in lags
OBSERVABLES = ("bond breaking", "cage-relative MSD", "MSD", "U/N")
REPLICA_COUNTS = {"fast": 2}  # per sample; 1 for other methods


class Case(NamedTuple):
    t_quench: float
    age: float
    duration: float
    samples: range
    methods: tuple[str, ...] = ("fast", "langevin")
    active_force: float = 0.0
    persistence_time: float = 1.0


# Samples under 200 served to calibrate `fast`, which at T = 0.1 has no parameter to calibrate.
CASES = {
    "0.1": Case(0.1, 10, 10, range(30), ("fast",)),
    "0.25": Case(0.25, 10, 10, range(200, 224)),
    "0.45": Case(0.45, 10, 10, range(200, 209)),
    "0.6": Case(0.6, 10, 6, range(200, 209)),
    "1": Case(1.0, 4, 2, range(200, 206), ("fast", "langevin", "overdamped")),
    "active": Case(0.1, 10, 4, range(200, 204), ("fast", "langevin", "euler"), 5.0, 0.05),
}


def prepare_glass(case: Case, sample: int) -> gx.Glass:
    glass = gx.Glass(
        t_quench=case.t_quench,
        active_force=case.active_force,
        persistence_time=case.persistence_time,
        seed=1_000 + sample,
        state=gx.Glass(seed=SHIPPED_SEEDS[sample % len(SHIPPED_SEEDS)]).state,
    )
    glass.run(case.age)
    return glass


def simulate_replica(glass: gx.Glass, method: str, seed: int, spacing: float) -> Iterator[gx.Frame]:
    """`LAG_COUNT` frames, `spacing` apart, that follow the present frame of `glass`."""
    state, temperature = glass.state, glass.temperature
    if method in ("ref", "overdamped"):
        dt, mass = (glass.dt / 8, MASS / 16) if method == "ref" else (EULER_STEP, EULER_STEP / 2)
        scheme = add_propulsion(make_langevin_scheme(dt, temperature, mass), dt, glass.settings)
        listing = StripParameters(skin=0.5 + 0.6 * temperature, far_interval=10)
        engine = Engine(glass.frame, seed, listing, heading=state.heading)
        step_count = round(spacing / dt)
        for index in range(LAG_COUNT):
            engine.step(scheme, index * step_count, step_count)
            yield engine.get_frame()
    else:
        # The state keeps the thermal momenta: a start from rest would delay methods with mass.
        settings = glass.settings.to_dict() | {"integrator": method, "seed": seed}
        replica = gx.Glass(**settings, state=state)
        for _ in range(LAG_COUNT):
            yield replica.advance(spacing)


def measure_curves(start: gx.Frame, frames: Iterator[gx.Frame]) -> np.ndarray:
    """(lags, `OBSERVABLES`). U/N is NaN except at every `ENERGY_INTERVAL`th lag."""
    i, j, vectors = find_pairs(start, BOND_CUTOFF * SIGMA.max())
    sigma = SIGMA[start.species[i], start.species[j]]
    bonded = np.hypot(*vectors.T) < BOND_CUTOFF * sigma
    i, j, vectors, sigma = i[bonded], j[bonded], vectors[bonded].T, sigma[bonded]
    n = len(start)
    neighbor_counts = np.maximum(np.bincount(np.concatenate([i, j]), minlength=n), 1)
    rows = []
    for index, frame in enumerate(frames, 1):
        displacements = np.ascontiguousarray((frame.positions - start.positions).T)
        changes = displacements[:, j] - displacements[:, i]
        broken = np.hypot(*(vectors + changes)) > BREAK_CUTOFF * sigma
        sums = np.array([np.bincount(j, row, n) - np.bincount(i, row, n) for row in changes])
        cage_relative_msd = ((sums / neighbor_counts) ** 2).sum() / n
        energy = np.nan if index % ENERGY_INTERVAL else compute_potential_energy(frame)
        rows.append((broken.mean(), cage_relative_msd, displacements.var(axis=1).sum(), energy))
    return np.array(rows)


def collect_curves(name: str, sample: int, output_directory: Path) -> dict[str, np.ndarray]:
    """The mean curves of one sample by method, from the cache where it has them."""
    case, glass, curves = CASES[name], None, {}
    for method in ("ref", *case.methods):
        replicas = range(REPLICA_COUNTS.get(method, 1))
        paths = [output_directory / f"{name}_{method}_{sample}_{k}.npy" for k in replicas]
        for path in paths:
            if not path.exists():
                glass = glass or prepare_glass(case, sample)
                seed = zlib.crc32(path.name.encode())
                frames = simulate_replica(glass, method, seed, case.duration / LAG_COUNT)
                np.save(path, measure_curves(glass.frame, frames))
        curves[method] = np.mean([np.load(path) for path in paths], axis=0)
    return curves


def compare_curves(reference: np.ndarray, curves: np.ndarray) -> list[float]:
    """From (samples, lags, `OBSERVABLES`): three time ratios, and the difference of U/N.

    A time ratio is the time that `curves` need to reach a value, over that of `reference`. It
    follows from the mean gap between their logarithms and from their slope in log time.
    """
    lags = np.arange(1, LAG_COUNT + 1)[FITTED_LAGS]
    expected, actual = (np.log(c[:, FITTED_LAGS, :3].mean(axis=0)) for c in (reference, curves))
    slopes = np.polyfit(np.log(lags), (expected + actual) / 2, 1, w=lags**-0.5)[0]
    time_ratios = np.exp((expected - actual).mean(axis=0) / slopes)
    return [*time_ratios, np.nanmean((curves - reference)[..., 3])]


def format_comparison(reference: np.ndarray, curves: np.ndarray) -> list[str]:
    """`compare_curves`, with standard errors from resampling the samples."""
    resamples = np.random.default_rng(0).integers(len(curves), size=(1_000, len(curves)))
    errors = np.std([compare_curves(reference[k], curves[k]) for k in resamples], axis=0, ddof=1)
    columns = zip(compare_curves(reference, curves), errors, (2, 2, 2, 4), strict=True)
    return [f"{value:.{digits}f} ± {error:.{digits}f}" for value, error, digits in columns]


def main(output_directory: Path, names: list[str]) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    rows = {}
    for name in names:
        samples = [collect_curves(name, k, output_directory) for k in CASES[name].samples]
        curves = {method: np.array([s[method] for s in samples]) for method in samples[0]}
        for method in CASES[name].methods:
            rows[name, method] = format_comparison(curves["ref"], curves[method])
        if "euler" in curves:
            rows[name, "fast against euler"] = format_comparison(curves["euler"], curves["fast"])
    print(pd.DataFrame(rows, index=OBSERVABLES).T.to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(CASES))
