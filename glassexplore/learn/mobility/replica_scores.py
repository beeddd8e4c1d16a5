"""How the score of a mobility prediction grows with the number of replicas."""

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.learn.mobility.truth import ceiling
from glassexplore.learn.scores import pearson

BASELINE_COLUMN = "baseline: energy"


def score_by_replica_count(
    futures: xr.Dataset, target: str, predicted: np.ndarray, features: pd.DataFrame
) -> pd.DataFrame:
    """Return Pearson correlations over A particles with the mean of the first 1, 2, … replicas.

    `futures` is the result of `gx.propensity`, and `features` and `predicted` are those of a
    `gx.mobility_model` for `target`. The columns are the model, the ceiling and a baseline.
    """
    is_a = features["composition: is B"].to_numpy() == 0
    outcomes = futures.outcomes.sel(target=target).values[:, is_a]
    counts = pd.RangeIndex(1, len(outcomes) + 1, name="replicas")
    sums = outcomes.cumsum(axis=0)
    scores = {
        "model": pearson(predicted[is_a], sums),
        "ceiling": [ceiling(outcomes[:count]) for count in counts],
        BASELINE_COLUMN: pearson(features["packing: energy"].to_numpy()[is_a], sums),
    }
    return pd.DataFrame(scores, counts)
