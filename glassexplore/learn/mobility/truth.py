"""Measure each particle's propensity: its mean motion over replicas of one frame."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import xarray as xr

from glassexplore.learn.mobility.cages import Cages
from glassexplore.measure.structure import MAX_PARTIAL_SPECIES
from glassexplore.particles import Frame
from glassexplore.settings.base import validate_keywords
from glassexplore.settings.mobility import TARGETS, ReplicaSettings
from glassexplore.settings.protocol import MAX_PROTOCOL_TIME
from glassexplore.simulate.glass.glass import Glass
from glassexplore.simulate.glass.initialization import as_mixture
from glassexplore.support.progress import Progress, ignore_progress, scale_progress

ALL_SPECIES = "all"


def measure_outcomes(frame: Frame, moves: np.ndarray) -> np.ndarray:
    """Return `Cages.measure_outcomes` for a `frame` of the Kob-Andersen mixture."""
    return Cages.from_kob_andersen(frame).measure_outcomes(moves)


def ceiling(outcomes: np.ndarray) -> float:
    """The best Pearson correlation to be expected with the mean of (replicas, N) `outcomes`.

    Its square is the share of that mean's variance which is not the replicas' noise.
    """
    known = outcomes[:, np.isfinite(outcomes).all(axis=0)]
    if len(known) < 2 or not (variance := known.mean(axis=0).var()):
        return np.nan
    noise = (known - known.mean(axis=1, keepdims=True)).var(axis=0, ddof=1).mean() / len(known)
    return float(np.sqrt(max(1 - noise / variance, 0.0)))


def summarize_outcomes(frame: Frame, outcomes: np.ndarray, lag: float) -> xr.Dataset:
    """Return the result of `propensity` for (replicas, targets, N) `outcomes` from `frame`."""
    masks = {ALL_SPECIES: np.ones(len(frame), bool)} | get_species_masks(frame)
    by_target = dict(zip(TARGETS, outcomes.swapaxes(0, 1), strict=True))
    ceilings = [[ceiling(rows[:, mask]) for mask in masks.values()] for rows in by_target.values()]
    variables: dict[str, tuple] = {
        name: ("particle", rows.mean(axis=0)) for name, rows in by_target.items()
    }
    variables["outcomes"] = ("replica", "target", "particle"), outcomes
    variables["ceiling"] = ("target", "species"), ceilings
    coordinates = {"target": list(TARGETS), "species": list(masks), "id": ("particle", frame.ids)}
    return xr.Dataset(variables, coordinates, {"lag": lag})


def get_species_masks(frame: Frame) -> dict[str, np.ndarray]:
    """Return an (N,) mask by species name; none if there are too many species to score each."""
    names = frame.species_names if len(frame.species_names) <= MAX_PARTIAL_SPECIES else ()
    return {name: frame.species == index for index, name in enumerate(names)}


@validate_keywords
def propensity(
    frame: Frame,
    t_quench: float,
    lag: float = ReplicaSettings.lag,
    replicas: int = ReplicaSettings.replicas,
    seed: int = ReplicaSettings.seed,
    progress: Progress = ignore_progress,
) -> xr.Dataset:
    r"""Each particle's mean motion over replicas of one frame of the glass, by simulating them.

    The `replicas` run for `lag` at the temperature `t_quench`, and differ only in their noise.
    A particle's cage is its $n_i$ neighbours within $1.4\,\sigma_{ij}$ in `frame`. The result has,
    by `particle`, `move`, the mean over replicas of

    $$\Bigl\lVert \Delta r_i - \frac{1}{n_i} \sum_{j} \Delta r_j \Bigr\rVert,$$

    and `bonds`, the mean share of those neighbours that end over $1.8\,\sigma_{ij}$ away.
    `outcomes` holds both for each `replica`. This is what `gx.mobility_model` predicts. `ceiling`
    is the best Pearson correlation to be expected with each `target`, by `species` and for "all".

    Units: lengths in σ_AA, and times as in `gx.Glass`.

    Limits: frames that `gx.Glass.from_frame` takes, run as passive glasses. A particle without a
    neighbour gets NaN. It costs as much as one run of `replicas` × `lag`.

    >>> frame = gx.Glass(n=1000, t_quench=0.25).advance(2)
    >>> gx.propensity(frame, t_quench=0.25, lag=1, replicas=4).move.shape
    (1000,)
    """
    return deque(iter_propensity(frame, t_quench, lag, replicas, seed, progress), 1).pop()


def iter_propensity(
    frame: Frame,
    t_quench: float,
    lag: float,
    replicas: int,
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> Iterator[xr.Dataset]:
    """Yield the result of `propensity` for 1, 2, … `replicas`."""
    ReplicaSettings(lag=lag, replicas=replicas, seed=seed)
    # The time only seeds the noise, so one that a Glass refuses, such as a Unix time, is reset.
    start = as_mixture(frame if 0 <= frame.time <= MAX_PROTOCOL_TIME else frame.replace(time=0))
    outcomes = np.empty((replicas, len(TARGETS), len(start)))
    cages = Cages.from_kob_andersen(start)
    for k in range(replicas):
        replica_seed = int(np.random.default_rng([seed, k]).integers(2**63))
        glass = Glass.from_frame(start, t_quench=t_quench, seed=replica_seed)
        glass.run(lag, scale_progress(progress, k / replicas, (k + 1) / replicas))
        outcomes[k] = cages.measure_outcomes((glass.positions - start.positions)[None])[0]
        yield summarize_outcomes(start, outcomes[: k + 1], lag)
