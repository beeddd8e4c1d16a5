"""Measure the propensity from replicas that another program simulated."""

from collections import deque
from collections.abc import Iterable, Sequence
from numbers import Real

import numpy as np
import xarray as xr

from glassexplore.learn.evaluation.replicas import match_start_frames
from glassexplore.learn.mobility.cages import Cages
from glassexplore.learn.mobility.truth import summarize_outcomes
from glassexplore.measure.paths import iter_track_points
from glassexplore.particles import Frame, Trajectory
from glassexplore.settings.base import validate_keywords
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress

_MIN_NEIGHBOR_COUNT = 3  # on average; fewer do not surround a particle
_MAX_LOST_FRACTION = 0.5  # of the particles of one replica


@validate_keywords
def measure_propensity(
    replica_runs: Iterable[Sequence[Frame]],
    lag: float | None = None,
    *,
    cutoff: float | None = None,
    progress: Progress = ignore_progress,
) -> xr.Dataset:
    r"""Each particle's mean motion over `replica_runs` of any material, from any program.

    The runs must start from one frame, but each may have its own row order, ids, wrapping and
    start time. `lag` counts from that start, and is by default the duration of the shortest run.
    The result is that of `gx.propensity`: `move`, `bonds`, `outcomes` and `ceiling`, with the
    particles in the order of the first run's first frame.

    A cage is the neighbours within `cutoff`. By default that is $1.4\,\sigma_{ij}$ of the frame's
    potential or, if it is unknown or tabulated, the first minimum of g(r). A bond is broken beyond
    1.8 / 1.4 of its cutoff.

    Units: `lag` is in the frames' unit of time; `cutoff` and `move` are in their unit of length.

    Limits: a particle gets NaN if it has no neighbour, if one may be out of view, or if a replica
    loses it or a neighbour. Wrapped particles must move less than 0.4 of the box between frames.
    The ceiling needs two replicas.

    >>> start = gx.Glass(n=1000, t_quench=0.25).advance(2)
    >>> glasses = [gx.Glass.from_frame(start, t_quench=0.25, seed=seed) for seed in range(4)]
    >>> gx.measure_propensity([[start, glass.advance(1)] for glass in glasses], lag=1).move.shape
    (1000,)
    """
    for name, value in {"lag": lag, "cutoff": cutoff}.items():
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < np.inf):
            raise InputError(f"{name} must be a positive, finite number, got {value!r}.")
    runs = _as_replica_runs(replica_runs)
    if lag is None:
        lag = min(float(run.time_axis.elapsed[-1]) for run in runs)
    end_indices = [_find_end_index(run, lag, index) for index, run in enumerate(runs)]
    start = runs[0][0]
    cages = Cages.from_frame(start, cutoff)
    if (neighbor_count := 2 * len(cages.sigmas) / max(len(start), 1)) < _MIN_NEIGHBOR_COUNT:
        raise InputError(
            f"A cage must have at least {_MIN_NEIGHBOR_COUNT} neighbours on average, got "
            f"{neighbor_count:.2g} with cutoff={cutoff}. Pass a larger cutoff."
        )
    outcomes, index_by_moves = [], dict[bytes, int]()
    for index, (run, end_index) in enumerate(zip(runs, end_indices, strict=True)):
        progress(index / len(runs), "Replicas")
        rows = _match_particles(runs[0], run, index)
        moves = _compute_moves(run[: end_index + 1], index)[rows]
        if (original := index_by_moves.setdefault(moves.tobytes(), index)) != index:
            raise InputError(
                f"replica_runs[{index}] is identical to replica_runs[{original}]. Give each "
                "replica its own random seed."
            )
        outcomes.append(cages.measure_outcomes(moves[None])[0])
    measured_lag = float(runs[0].time_axis.get_lags([0], end_indices[:1])[0])
    return summarize_outcomes(start, np.array(outcomes), measured_lag)


def _as_replica_runs(replica_runs: Iterable[Sequence[Frame]]) -> list[Trajectory]:
    expected = "replica_runs must be a list of runs of at least two frames each, as from gx.read"
    if isinstance(replica_runs, str | Trajectory) or not isinstance(replica_runs, Iterable):
        raise InputError(f"{expected}, got a {type(replica_runs).__name__}.")
    runs = []
    for index, run in enumerate(replica_runs):
        if isinstance(run, str) or not isinstance(run, Iterable):
            raise InputError(f"{expected}, got a {type(run).__name__} at index {index}.")
        runs.append(Trajectory.of(run).increasing())
        if len(runs[-1]) < 2:
            raise InputError(f"{expected}, got {len(runs[-1])} at index {index}.")
    if not runs:
        raise InputError(f"{expected}, got no runs.")
    return runs


def _find_end_index(run: Trajectory, lag: float, run_index: int) -> int:
    """Return the index of the frame `lag` after the first."""
    starts, ends = run.time_axis.find_pairs(lag)
    if not len(starts) or starts[0]:
        lags = run.time_axis.elapsed[1:]
        raise InputError(
            f"replica_runs[{run_index}] has no frame at lag={lag:g} after its start. The nearest "
            f"lag is {lags[np.abs(lags - lag).argmin()]:g}."
        )
    return int(ends[0])


def _match_particles(first_run: Trajectory, run: Trajectory, run_index: int) -> np.ndarray:
    """Return the (N,) row in `run[0]` of each particle of `first_run[0]`."""
    rows = match_start_frames(first_run, run)
    if rows is None:
        raise InputError(
            f"replica_runs[{run_index}] must start from the same frame as replica_runs[0], but "
            "their positions differ. Write the start frame as the first frame of every replica."
        )
    return rows


def _compute_moves(run: Trajectory, run_index: int) -> np.ndarray:
    """Return the (N, 2) displacements from `run[0]` to `run[-1]`; NaN for lost particles."""
    start, end = run[0], run[-1]
    needs_unwrapping = any(start.box.periodic) and not (start.unwrapped and end.unwrapped)
    track_points = iter_track_points(run if needs_unwrapping else [start, end])
    (_, first, rows), (_, last, _) = next(track_points), deque(track_points, 1).pop()
    _, before, after = np.intersect1d(first["track"], last["track"], return_indices=True)
    if len(before) < (1 - _MAX_LOST_FRACTION) * len(start):
        raise InputError(
            f"Only {len(before):,} of the {len(start):,} particles of replica_runs[{run_index}] "
            "can be followed over the lag. Check the ids; if the positions are wrapped, write "
            "frames more often, or write unwrapped positions or image flags."
        )
    steps = last["position"][after] - first["position"][before]
    moves = np.full((len(start), 2), np.nan)
    moves[rows[before]] = np.column_stack([steps.real, steps.imag])
    return moves
