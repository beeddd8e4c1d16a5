"""F_s, overlap, χ4 and bond breaking: by lag, or by waiting time and lag."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import pandas as pd

from glassexplore.measure.dynamics.schedule import (
    check_origins,
    check_waits,
    choose_waits,
    find_origin,
    schedule_lags,
)
from glassexplore.measure.dynamics.sums import BOND_SUMS, SUMS, CorrelationParameters, Origin
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.measure.structure import (
    CutoffNotFoundError,
    compute_neighbor_distance,
    sample_structure_frames,
    select_typical_frame,
)
from glassexplore.measure.tracks import Tracks
from glassexplore.particles import Frame, Trajectory
from glassexplore.particles.time_axis import match_lags
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress, scale_progress

Runs = Sequence[Frame] | Sequence[Sequence[Frame]]
_Curve = tuple[np.ndarray, np.ndarray]  # ascending lags, and a row of `_COLUMNS` for each
_Curves = dict[float, _Curve]  # by waiting time

_TASK = "Relaxation"
_COLUMNS = [*SUMS, *(f"{name}_cage" for name in SUMS), *BOND_SUMS]
_POINTS_PER_BLOCK = 2_000_000
_MAX_REGIONS = 100
_DEFAULT_OVERLAP_LENGTH = 0.3  # in neighbor distances


def intermediate_scattering(
    frames: Runs,
    k: float | None = None,
    *,
    a: float | None = None,
    cutoff: float | None = None,
    species: str | None = None,
    origins: int | None = None,
    progress: Progress = ignore_progress,
) -> pd.DataFrame:
    r"""The self-intermediate scattering function by lag, with the other measures of relaxation.

    With $d$ a particle's move less the drift, `fs` is $\langle J_0(k d) \rangle$, `overlap` is the
    share with $d < a$, and `chi4` is N times the variance of that share over origins. The columns
    that end in `_cage` take the move less the mean move of the particle's first neighbours, which
    lie within `cutoff`. `unbroken` is the share of those bonds that are still under 9/7 `cutoff`.

    `frames` is one run or a list of runs. `species` names the one to average over, whose mean move
    is then the drift. By default `k` is 2π over the neighbour distance, `a` is 0.3 of that
    distance, and `cutoff` is the first minimum of g(r); `attrs` has all three. Every frame is an
    origin, or `origins` of them.

    Units: those of the frames.

    Limits: for steady states; a glass that ages needs `gx.two_time`. Beyond 10⁸ moves, origins are
    spread more thinly. Structure without a first minimum has no cages, unless `cutoff` is stated.

    >>> glass = gx.Glass(n=1000, t_quench=1)
    >>> fs = gx.intermediate_scattering([glass.advance(1) for _ in range(4)], k=6.0)["fs"]
    >>> fs.index.tolist(), fs.is_monotonic_decreasing
    ([1.0, 2.0, 3.0], True)
    """
    check_origins(origins)
    runs = _as_runs(frames)
    parameters = _resolve_parameters(runs[0], k, a, cutoff, species, regions=1)

    def sum_run(tracks: Tracks, run_progress: Progress) -> _Curves:
        lags, count, comparisons = schedule_lags(
            tracks.time_axis, origins, tracks.particle_counts.mean()
        )
        sums, is_compared = np.zeros((len(lags), len(_COLUMNS))), np.zeros(len(lags), bool)
        for index, (start, ends, rows) in enumerate(comparisons):
            sums[rows] += _sum_origin(tracks, start, ends, parameters, run_progress, index / count)
            is_compared[rows] = True
        return {0.0: (lags[is_compared], sums[is_compared])}

    return _aggregate_runs(runs, sum_run, parameters, progress, read_fraction=0.3).droplevel("t_w")


def two_time(
    frames: Runs,
    waits: Iterable[float] | None = None,
    k: float | None = None,
    *,
    a: float | None = None,
    cutoff: float | None = None,
    species: str | None = None,
    regions: int | None = None,
    progress: Progress = ignore_progress,
) -> pd.DataFrame:
    r"""The measures of `gx.intermediate_scattering` by waiting time `t_w` and `lag`.

    Each starts from the one frame whose time is $t_w$, as ageing requires: $F_s(k; t_w, t)$ and so
    on. `waits` are by default up to six times from the first half of the run. `chi4` is the
    variance over the runs, each cut into `regions` × `regions` parts: by default 4 × 4 for a single
    run, and whole otherwise.

    Units: those of the frames.

    Limits: at most 5,000 `waits`, each the time of a frame in every run. Parts miss correlations
    that reach further than they do, so their `chi4` is usually lower than that of whole runs.

    >>> glass = gx.Glass(n=1000)
    >>> frames = [glass.advance(1) for _ in range(4)]
    >>> gx.two_time(frames, waits=[1, 3]).index.tolist()
    [(1.0, 1.0), (1.0, 2.0), (1.0, 3.0), (3.0, 1.0)]
    """
    runs = _as_runs(frames)
    regions = (4 if len(runs) == 1 else 1) if regions is None else regions
    times = [] if waits is None else check_waits(waits)
    parameters = _resolve_parameters(runs[0], k, a, cutoff, species, regions)
    labels: list[float] = []

    def sum_run(tracks: Tracks, run_progress: Progress) -> _Curves:
        axis, curves = tracks.time_axis, {}
        if not labels:  # the first run sets the waiting times for all
            labels.extend(dict.fromkeys(map(axis.round_time, times or choose_waits(axis))))
        starts = [find_origin(axis, wait) for wait in labels]
        for index, (wait, start) in enumerate(zip(labels, starts, strict=True)):
            ends = axis.list_ends(start)
            sums = _sum_origin(tracks, start, ends, parameters, run_progress, index / len(starts))
            curves[wait] = axis.get_lags(start, ends), sums
        return curves

    return _aggregate_runs(runs, sum_run, parameters, progress, read_fraction=0.7)


def _as_runs(frames: Runs) -> list[Trajectory]:
    is_single = isinstance(frames, Frame | Trajectory)
    entries = [frames] if is_single else list(frames)
    runs = (
        [entries] if not is_single and (not entries or isinstance(entries[0], Frame)) else entries
    )
    return [Trajectory.of(run).increasing() for run in runs]  # type: ignore[arg-type]


def _aggregate_runs(
    runs: list[Trajectory],
    sum_run: Callable[[Tracks, Progress], _Curves],
    parameters: CorrelationParameters,
    progress: Progress,
    read_fraction: float,
) -> pd.DataFrame:
    """Return the averages by `t_w` and `lag`. Lags within the timestamp error share a row."""
    pooled: _Curves = {}
    stamp_error, time_units = 0.0, set()
    for index, run in enumerate(runs):
        run_progress = scale_progress(progress, index / len(runs), (index + 1) / len(runs))
        with Tracks.open(run, scale_progress(run_progress, 0, read_fraction)) as tracks:
            time_units |= {tracks.units.time} - {""}
            if len(time_units) > 1:
                raise InputError(f"Runs must share a time unit, got {sorted(time_units)}.")
            stamp_error = max(stamp_error, tracks.time_axis.stamp_error)
            for wait, curve in sum_run(
                tracks, scale_progress(run_progress, read_fraction, 1)
            ).items():
                pooled[wait] = (
                    _add_curves(pooled[wait], curve, stamp_error) if wait in pooled else curve
                )
    lags, sums = zip(*pooled.values(), strict=True)
    waits = np.repeat(list(pooled), list(map(len, lags)))
    keys = pd.MultiIndex.from_arrays([waits, np.concatenate(lags)], names=["t_w", "lag"])
    return _compute_averages(pd.DataFrame(np.concatenate(sums), keys, _COLUMNS), parameters, tracks)


def _add_curves(total: _Curve, curve: _Curve, stamp_error: float) -> _Curve:
    all_lags = np.append(total[0], match_lags(curve[0], total[0], stamp_error))
    lags, rows = np.unique(all_lags, return_inverse=True)
    sums = np.zeros((len(lags), len(_COLUMNS)))
    np.add.at(sums, rows, np.vstack([total[1], curve[1]]))
    return lags, sums


def _resolve_parameters(
    run: Trajectory,
    k: float | None,
    a: float | None,
    cutoff: float | None,
    species: str | None,
    regions: int,
) -> CorrelationParameters:
    for name, value in {"k": k, "a": a, "cutoff": cutoff}.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} must be a positive number, got {value}.")
    if not 1 <= regions <= _MAX_REGIONS:
        raise InputError(f"regions must be from 1 to {_MAX_REGIONS}, got {regions}.")
    typical, neighborhood = select_typical_frame(run), None
    if species is not None and str(species) not in typical.species_names:
        names = ", ".join(typical.species_names[:8])
        raise InputError(f"species must be one of {names}, got {species!r}.")
    if k is None or a is None:
        distance = compute_neighbor_distance(typical)
        k, a = k or 2 * math.pi / distance, a or _DEFAULT_OVERLAP_LENGTH * distance
    with suppress(CutoffNotFoundError):
        neighborhood = Neighborhood.from_frames(sample_structure_frames(run), cutoff)
    return CorrelationParameters(
        k, a, neighborhood, None if species is None else str(species), regions
    )


def _sum_origin(
    tracks: Tracks,
    start: int,
    ends: np.ndarray,
    parameters: CorrelationParameters,
    progress: Progress,
    fraction: float,
) -> np.ndarray:
    """Return a row of `_COLUMNS` for each of `ends`. `fraction` is reported to `progress`."""
    sums = np.zeros((len(ends), len(_COLUMNS)))
    if len(ends):
        origin = Origin.from_frame(*tracks.read_frame(start), parameters)
        block_size = max(1, _POINTS_PER_BLOCK // tracks.max_particle_count)
        for first in range(0, len(ends), block_size):
            progress(fraction, _TASK)
            block = slice(first, first + block_size)
            sums[block] = origin.compute_sums(
                tracks.map_points(), tracks.bounds, start, ends[block], parameters
            )
    return sums


def _compute_averages(
    sums: pd.DataFrame, parameters: CorrelationParameters, tracks: Tracks
) -> pd.DataFrame:
    table: dict[str, pd.Series] = {}
    for suffix in ("", "_cage"):
        n, fs, overlapping, squares, nn, nq, qq = (sums[name + suffix] for name in SUMS)
        q, freedom = overlapping / n, n - nn / n
        chi4 = (qq - 2 * q * nq + q**2 * nn).clip(lower=0) / freedom.where(freedom > 0)
        averages = {"fs": fs / n, "overlap": q, "chi4": chi4, "msd": squares / n}
        table |= {name + suffix: values for name, values in averages.items()}
    table |= {"unbroken": sums.unbroken / sums.bonds, "counted": sums.counted.astype(int)}
    result = pd.DataFrame(table)
    cutoff = parameters.neighborhood.cutoff if parameters.neighborhood else None
    result.attrs = {
        "k": parameters.k,
        "a": parameters.a,
        "cutoff": cutoff,
        "units": asdict(tracks.units),
    }
    return result
