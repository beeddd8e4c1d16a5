"""Scores of plasticity indicators on sheared runs."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from glassexplore.features.indicators import compute_indicators
from glassexplore.learn.scores import pearson
from glassexplore.measure.rearrangements import compute_scale_free_log
from glassexplore.measure.shear import (
    compute_stress_curve,
    measure_shear_d2min,
    mirror_frame,
    tabulate_stress_drops,
)
from glassexplore.particles import Frame, Trajectory
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress

type Indicator = Callable[[Frame], ArrayLike]

_STRAIN_TOLERANCE = 0.05  # relative


def compare_indicators(
    runs: Sequence[Frame] | Iterable[Sequence[Frame]],
    strains: Sequence[float] = (0.0, 0.01, 0.02, 0.05),
    indicators: Mapping[str, Indicator] | None = None,
    *,
    groups: Sequence[Hashable] | None = None,
    progress: Progress = ignore_progress,
) -> pd.DataFrame:
    """Score the indicators of each run's first frame, by `strain` and `indicator`, best first.

    `pearson` is the correlation with log10 D²min from the first frame to that strain. `core_rank`
    is the fraction of particles with a lower value than the core of the first stress drop after
    that strain: 1 is perfect and 0.5 is chance. So strain 0 ranks the next event, and has no
    `pearson`. Each score is the mean over runs, and `_error` its standard error. Runs with the same
    label in `groups`, such as the ages of one quench, count as one.

    All of `gx.compute_indicators` are scored. `indicators` adds your own by name: functions from a
    frame to (N,) values, such as a model's `predict`. A run sheared along −x is mirrored for them.

    Units: `strains` are absolute values. D²min has a cutoff of 2.08 √(area per particle).

    Limits: the frames need a potential, and each run a frame within 5% of each strain. A model must
    not have been trained on these glasses.

    >>> run = gx.shear_quasistatic(gx.Glass(n=1000).advance(1), strain=0.01)
    >>> scores = gx.compare_indicators([run], strains=[0.01]).loc[0.01]
    >>> bool(scores.pearson["response: linear"] > scores.pearson["energy: local"])
    True
    """
    listed: list = list([runs] if isinstance(runs, Trajectory) else runs)
    if listed and isinstance(listed[0], Frame):
        listed = [listed]
    labels = range(len(listed)) if groups is None else groups
    if not listed or len(labels) != len(listed) or not len(strains):
        raise InputError(
            "runs and strains must not be empty, and groups needs one label for each run, got "
            f"{len(listed)} runs, {len(strains)} strains and {len(labels)} labels."
        )
    tables = []
    for index, (run, label) in enumerate(zip(listed, labels, strict=True)):
        progress(index / len(listed), "Scoring the indicators")
        table = _score_run(Trajectory.of(run), strains, indicators or {})
        tables.append(table.assign(group=[label] * len(table)))
    by_group = pd.concat(tables).groupby(["strain", "indicator", "group"], sort=False).mean()
    grouped = by_group.groupby(["strain", "indicator"])
    scores = grouped.mean().join(grouped.sem().add_suffix("_error"))
    scores = scores.sort_values(["strain", "pearson", "core_rank"], ascending=[True, False, False])
    return scores[["pearson", "pearson_error", "core_rank", "core_rank_error"]]


def _score_run(
    run: Trajectory, strains: Sequence[float], indicators: Mapping[str, Indicator]
) -> pd.DataFrame:
    curve = compute_stress_curve(run)
    signed_strains = curve.strain.to_numpy()
    if not signed_strains.any():
        raise InputError(
            f"Each run must be sheared, but the tilt of {run.source.name} is constant."
        )
    is_backward = signed_strains[np.flatnonzero(signed_strains)[0]] < 0
    start, drops = run[0], tabulate_stress_drops(run, curve)
    values = _evaluate_indicators(mirror_frame(start) if is_backward else start, indicators)
    ranks, tables = (values.rank() - 1) / (values.count() - 1), []
    for strain in strains:
        errors = np.abs(np.abs(signed_strains) - strain)
        index = int(np.isclose(errors, errors.min(), rtol=0).argmax())
        if errors[index] > _STRAIN_TOLERANCE * strain:
            raise InputError(
                f"strains must be reached by a frame of each run, got {strain:g}; the nearest is "
                f"at {abs(signed_strains[index]):g}."
            )
        table = pd.DataFrame({"strain": strain, "indicator": values.columns, "pearson": np.nan})
        if index:
            truth = compute_scale_free_log(measure_shear_d2min(start, run[index]))
            table["pearson"] = pearson(values.to_numpy().T, truth)
        core_rows = start.find(drops.id[drops.frame > index].to_numpy()[:1])
        table["core_rank"] = ranks.reindex(core_rows).mean().to_numpy()  # NaN without a drop
        tables.append(table)
    return pd.concat(tables)


def _evaluate_indicators(frame: Frame, indicators: Mapping[str, Indicator]) -> pd.DataFrame:
    table = compute_indicators(frame)
    for name, function in indicators.items():
        values = np.asarray(function(frame), dtype=float)
        if values.shape != (len(frame),):
            raise InputError(
                f"indicators[{name!r}] must return shape ({len(frame)},), got {values.shape}."
            )
        table[name] = values
    return table
