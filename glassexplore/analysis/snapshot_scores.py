"""Scores of a model of per-particle targets on held-out snapshots, with baselines and ceiling."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from glassexplore.analysis.baselines import CONSTANT, POSITION, fit_baselines
from glassexplore.analysis.folds import Fold
from glassexplore.analysis.scoring import CEILING
from glassexplore.learn.custom import CustomModel
from glassexplore.learn.mobility.truth import ALL_SPECIES, get_species_masks
from glassexplore.learn.scores import residual_pearson
from glassexplore.learn.training.examples import TrainingExample

_BEST_FEATURE = "baseline: best single feature"
_PREDICTORS = ["model", _BEST_FEATURE, POSITION, CONSTANT]


def tabulate_snapshots(
    fold: Fold,
    model: CustomModel,
    targets: Sequence[ArrayLike | xr.Dataset],
    unit: float,
    seed: int,
) -> pd.DataFrame:
    """Return a row per test snapshot and species, with its `count` and each predictor's Pearson.

    The species are scored apart, as knowing which of them moves more says nothing of structure.
    `targets` is by snapshot index, and a propensity dataset among them gives the ceiling.
    """
    training_scores = pd.concat(
        _correlate_by_species(example, example.features) for example in fold.train.values()
    )
    mean_scores = _average_species(training_scores)
    best_feature = mean_scores.abs().fillna(0).idxmax()
    baselines, tables = fit_baselines(fold, unit, seed), []
    for index, example in fold.test.items():
        predictions = {name: baseline([example]) for name, baseline in baselines.items()}
        predictions["model"] = model.predict(example.features)
        sign = np.sign(mean_scores[best_feature])
        predictions[_BEST_FEATURE] = sign * example.features[best_feature].to_numpy()
        table = _correlate_by_species(example, pd.DataFrame(predictions)[_PREDICTORS])
        if isinstance(target := targets[index], xr.Dataset) and "ceiling" in target:
            ceilings = target.ceiling.sel(target="move").to_series()
            table[CEILING] = ceilings.reindex(table.index.get_level_values("species")).to_numpy()
        tables.append(table)
    return pd.concat(tables)


def score_snapshots(table: pd.DataFrame) -> pd.DataFrame:
    """Average a `table` of `tabulate_snapshots` by predictor: over all species, and over each."""
    scores = {"Pearson": _average_species(table)}
    if len(by_species := table.groupby("species")) > 1:
        scores |= {f"Pearson, species {name}": _average_species(rows) for name, rows in by_species}
    return pd.DataFrame(scores)


def _correlate_by_species(example: TrainingExample, predictions: pd.DataFrame) -> pd.DataFrame:
    """Return each column's correlation with the target, indexed by `species` and its `count`."""
    masks = get_species_masks(example.frame) or {ALL_SPECIES: np.ones(len(example.frame), bool)}
    values, scores = predictions.to_numpy(float).T, {}
    for name, mask in masks.items():
        if (rows := mask[example.features.index]).any():
            # Unlike `pearson`, this scores a constant prediction 0, so that no mean skips it.
            scores[name, rows.sum()] = residual_pearson(
                values[:, rows], example.targets[rows, 0], 0
            )
    index = pd.MultiIndex.from_tuples(scores, names=["species", "count"])
    return pd.DataFrame(list(scores.values()), index, predictions.columns)


def _average_species(table: pd.DataFrame) -> pd.Series:
    """Return the mean of each column's finite scores, weighted by the particle `count`."""
    weights = table.notna().mul(table.index.get_level_values("count"), axis=0)
    return (table.fillna(0) * weights.to_numpy()).sum() / weights.sum()
