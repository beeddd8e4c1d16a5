"""The flow regime and the predictability of the foam, over the grid of a campaign."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.learn.scores import average_scores, pearson
from glassexplore.learn.shipped import plasticity_model
from glassexplore.settings.foam import LAGS
from glassexplore.studies.foam.maps import MAP_LAG
from glassexplore.studies.foam.plans import SWEPT_PARAMETERS, FoamRun, load_run
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.storage import PathLike

JAMMING_PACKING_FRACTION = 0.84
_MODELS_BY_SCORE = {"pearson": "mechanics", "position_pearson": "position"}


def summarize_sweep(files: Sequence[PathLike], progress: Progress = ignore_progress) -> xr.Dataset:
    """Average the runs in `files` over the seeds of each setting; NAME_error is a standard error.

    The variables are `mobility` and, for flowing runs, `event_share`, the `pearson` of the model
    "mechanics" and `position_pearson`, which are NaN outside the models' domain. `flowing` is the
    fraction of seeds that do not arrest, `regime` classifies it, and `run_count` is the number of
    seeds: 0 for a combination of settings without runs. `n` is a dimension only if the runs differ
    in it.
    """
    rows: list[dict[str, float]] = []
    for run in map(load_run, files):
        progress(len(rows) / len(files), "Scoring the shipped models")
        rows.append(
            {name: getattr(run.plan, name) for name in (*SWEPT_PARAMETERS, "n")} | _measure_run(run)
        )
    table = pd.DataFrame(rows)
    single_size = {"n": run.plan.n} if table.n.nunique() == 1 else {}
    dimensions = [*SWEPT_PARAMETERS] if single_size else [*SWEPT_PARAMETERS, "n"]
    by_setting = table.drop(columns=list(single_size)).groupby(dimensions)
    errors = by_setting.sem().drop(columns="flowing").add_suffix("_error")
    sweep = by_setting.mean().join(errors).to_xarray()
    run_count = by_setting.size().to_xarray().fillna(0).astype(int)
    flow = xr.where(sweep.phi < JAMMING_PACKING_FRACTION, "unjammed", "flowing")
    regime = xr.where(
        sweep.flowing == 0, "arrested", flow.where(sweep.flowing == 1, "intermittent")
    )
    regime = regime.where(run_count > 0, "").astype(str).transpose(*dimensions)
    attributes = {"lag": MAP_LAG, "runs": int(run_count.max())} | single_size
    return sweep.assign(regime=regime, run_count=run_count).assign_attrs(attributes)


def _measure_run(run: FoamRun) -> dict[str, float]:
    result = {"mobility": run.mobility, "flowing": float(bool(run.outcomes))}
    result |= dict.fromkeys(["event_share", *_MODELS_BY_SCORE], np.nan)
    if not run.outcomes:
        return result
    frames, log_d2min, events = zip(*run.outcomes, strict=True)
    lag_index = LAGS.index(MAP_LAG)
    result["event_share"] = average_scores(np.array(events)[:, lag_index])
    for score, name in _MODELS_BY_SCORE.items():
        try:
            y_pred = [plasticity_model(name, MAP_LAG).predict(frame) for frame in frames]
        except InputError:  # the run is outside the model's domain
            continue
        result[score] = average_scores(pearson(y_pred, np.array(log_d2min)[:, lag_index]))
    return result
