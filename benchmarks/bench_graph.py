"""The shipped graph network: the time of a prediction, and its scores on new runs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import BenchmarkResult, measure_best_time

import glassexplore as gx
from glassexplore.learn.noise import with_noise
from glassexplore.learn.scores import pearson

TARGETS = {0: 0.88, 0.03: 0.86}  # Pearson, by the noise
RUN_COUNT, FRAME_COUNT = 10, 12


def run_benchmarks() -> Iterator[BenchmarkResult]:
    model = gx.plasticity_model("graph")
    outcomes = []
    for seed in range(RUN_COUNT):
        foam = gx.Foam.steady("published", seed=seed)
        outcomes += [model.truth(foam.frame, foam.advance(300)) for _ in range(FRAME_COUNT)]
    seconds = measure_best_time(partial(model.forecast_lags, outcomes[0].frame), 10)
    yield BenchmarkResult("predict all lags, graph", "library", "N = 900", seconds, at_most=0.05)
    for noise, target in TARGETS.items():
        scores = [
            pearson(model.predict(with_noise(outcome.frame, noise)), outcome.log_d2min)
            for outcome in outcomes
        ]
        description = f"Pearson of graph on published, noise {noise:g}"
        yield BenchmarkResult(
            description, "library", f"{len(scores)} frames", np.mean(scores), "", at_least=target
        )
