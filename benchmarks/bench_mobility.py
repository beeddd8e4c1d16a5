"""Benchmarks of the mobility models: time against simulating replicas, and shipped scores."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import BenchmarkResult, measure_best_time

import glassexplore as gx
from glassexplore.mechanics.kob_andersen import make_mixture_frame
from glassexplore.settings.mobility import MODELS
from glassexplore.studies.mobility.scores import shipped_scores

TEMPERATURE = 0.25


def run_benchmarks() -> Iterator[BenchmarkResult]:
    small = gx.Glass(n=1_000, t_quench=TEMPERATURE).advance(100)
    simulation_seconds = measure_best_time(
        partial(gx.propensity, small, TEMPERATURE, replicas=4), 1, warm_up=False
    )
    for name in MODELS:
        predict = partial(gx.mobility_model(name=name).predict, t_quench=TEMPERATURE)
        description, seconds = (
            f"predict mobility, {name}",
            measure_best_time(partial(predict, small), 10),
        )
        peer = {"peer": "four replicas", "peer_value": simulation_seconds}
        yield BenchmarkResult(description, "library", "N = 1,000", seconds, at_most=0.05, **peer)
        for side in (3, 10):
            cost = (
                measure_best_time(partial(predict, tile_frame(small, side)), 1, warm_up=False)
                / side**2
            )
            size = f"N = {side**2},000"
            yield BenchmarkResult(
                f"{description}, per particle, over N = 1,000",
                "library",
                size,
                cost / seconds,
                "×",
                at_most=2,
            )
    main_condition = (
        "t_quench == 0.25 and age == 100 and lag == 300 and species == 'A' and target == 'move'"
    )
    scores, size = shipped_scores().query(main_condition), "Tq = 0.25, t_w = 100, Δt = 300"
    score = float(scores.trial.mean())
    yield BenchmarkResult("Pearson, move of A", "library", size, score, "", at_least=0.68)
    ceiling_fraction = score / float(scores.ceiling.mean())
    yield BenchmarkResult(
        "the same over its ceiling", "library", size, ceiling_fraction, "", at_least=0.8
    )


def tile_frame(frame: gx.Frame, side: int) -> gx.Frame:
    """Tile `frame` `side` times along each axis, which avoids equilibrating a large liquid."""
    shifts = [(x, y) for x in range(side) for y in range(side)]
    copies = frame.positions[:, None] + frame.box.lengths[0] * np.array(shifts)
    return make_mixture_frame(copies.reshape(-1, 2))
