"""Why a model predicts what it does: SHAP values and partial dependence."""

from __future__ import annotations  # or inspect.signature fails on names imported only for typing

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from glassexplore.learn.explain.sampled_shap import Predict, Readout, iter_sampled_shap
from glassexplore.learn.explain.tree_shap import compute_tree_shap
from glassexplore.learn.training.network import Network
from glassexplore.support.errors import InputError

if TYPE_CHECKING:
    import shap

_ADDITIVITY_TOLERANCE = 1e-4  # of the predictions' range: TreeExplainer sums in float32
_NOT_SHAP_MESSAGE = (
    "Pass what `model.explain` or `report.shap` gives, or an age model's `explanation`."
)
_GRID_PERCENTILES, _GRID_SIZE = (1, 99), 25


def iter_shap_estimates(
    model: Predict,
    features: pd.DataFrame,
    background: ArrayLike,
    readout: Readout | None = None,
    seed: int = 0,
    per_round: int = 16,
    estimator: Any = None,
) -> Iterator[xr.Dataset]:
    """Yield successive estimates of the interventional SHAP values of each row of `features`.

    Each has `shap` and `value` (sample, feature), `prediction` (sample) and `base`, with `base` + Σ
    `shap` = `prediction`. A linear Network needs one round, and so do trees if `estimator` is the
    scikit-learn estimator behind `model`. Other models are sampled by `iter_sampled_shap`.
    """
    samples, background_rows = features.to_numpy(float), np.asarray(background, float)
    if (
        background_rows.ndim != 2
        or background_rows.shape[1] != samples.shape[1]
        or not len(background_rows)
    ):
        raise InputError(
            f"background must have rows of {samples.shape[1]} features, got shape "
            f"{background_rows.shape}."
        )
    if not len(samples):
        raise InputError("There are no samples to explain.")
    reduce_outputs = readout or (lambda outputs: outputs)
    prediction = reduce_outputs(model(samples))
    if prediction.shape != (len(samples),):
        raise InputError(
            f"model must give one number for each sample, got shape {prediction.shape}. Pass a "
            "readout."
        )

    estimates: Iterable[tuple[np.ndarray, float]]
    estimates = iter_sampled_shap(model, reduce_outputs, samples, background_rows, seed, per_round)
    if isinstance(model, Network):
        if len(model.weights) == 1 and model.link == "identity" and not readout:
            changes = model.standardize(samples) - model.standardize(background_rows).mean(axis=0)
            estimates = [(changes * model.weights[0][:, 0], model(background_rows).mean())]
    elif (
        estimator is not None
        and (values := compute_tree_shap(estimator, samples, background_rows)) is not None
    ):
        background_outputs = reduce_outputs(model(background_rows))
        errors = background_outputs.mean() + values.sum(axis=1) - prediction
        # Trees with a link of their own, such as Poisson's, add up to something else.
        if np.abs(errors).max() <= _ADDITIVITY_TOLERANCE * np.ptp(
            np.append(background_outputs, prediction)
        ):
            estimates = [(values, background_outputs.mean())]
    dimensions = ("sample", "feature")
    for rounds, (values, base) in enumerate(estimates, 1):
        yield xr.Dataset(
            {
                "shap": (dimensions, values),
                "value": (dimensions, samples),
                "prediction": ("sample", prediction),
                "base": base,
            },
            {"sample": np.arange(len(samples)), "feature": list(map(str, features.columns))},
            {"rounds": rounds},
        )


def split_explanation(explanation: xr.Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the SHAP values and the feature values of `explanation`, as two tables."""
    return explanation.shap.to_pandas(), explanation.value.to_pandas()


def to_shap_table(explanation: xr.Dataset, index: pd.Index) -> pd.DataFrame:
    """Return the SHAP values as a table, with the other inputs of `shap_explanation` in `attrs`."""
    table = split_explanation(explanation)[0].set_axis(index).rename_axis(columns=None)
    metadata = {
        "base": float(explanation.base),
        "value": explanation.value.values.tolist(),
        "rows": list(map(str, index)),
        "columns": list(table.columns),
    }
    # As text, because pandas copies and compares attrs in most operations.
    table.attrs["explanation"] = json.dumps(metadata)
    return table


def shap_explanation(
    result: xr.Dataset | Iterable[xr.Dataset] | pd.DataFrame, rounds: int = 2
) -> shap.Explanation:
    r"""One of our SHAP results as a `shap.Explanation`, which shap's plots take.

    A SHAP value $\phi_k$ is feature $k$'s share of one prediction: $f(x) = \phi_0 + \sum_k \phi_k$,
    where the base $\phi_0$ is the mean prediction over some training rows.

    `result` is what a model's `explain` gives, of which up to `rounds` estimates are drawn, or one
    of those, or an age model's `explanation`, or `report.shap()`.

    Units: those of the prediction, such as decades of age or of D²min.

    Limits: correlated features share their credit, so read a ranking by families of features. The
    first call imports shap, which takes a second or two.

    >>> explanation = gx.shap_explanation(gx.age_model(n=1000).explanation)
    >>> explanation.values.shape == explanation.data.shape
    True
    """
    import shap

    if isinstance(result, pd.DataFrame):
        result = _from_shap_table(result)
    elif not isinstance(result, xr.Dataset) and isinstance(result, Iterable):
        *_, result = None, *islice(result, max(rounds, 1))
    if not isinstance(result, xr.Dataset) or not {"shap", "value", "base"} <= set(result):
        raise InputError(_NOT_SHAP_MESSAGE)
    if "sample" not in result.dims:
        result = result.expand_dims("sample")
    values, data = split_explanation(result.transpose("sample", "feature"))
    return shap.Explanation(
        values.to_numpy(float, copy=True),
        np.broadcast_to(result.base, len(values)).astype(float),
        data.to_numpy(float, copy=True),
        feature_names=list(map(str, values.columns)),
    )


def _from_shap_table(table: pd.DataFrame) -> xr.Dataset:
    """Rebuild the explanation from `table`, a subset of the result of `to_shap_table`."""
    if "explanation" not in table.attrs:
        raise InputError(_NOT_SHAP_MESSAGE)
    metadata, rows = json.loads(table.attrs["explanation"]), list(map(str, table.index))
    values = pd.DataFrame(metadata["value"], metadata["rows"], metadata["columns"])
    if not set(rows) <= set(values.index) or not set(table.columns) <= set(values.columns):
        raise InputError("The rows and columns of `report.shap()` must keep their names.")
    values = values[table.columns] if rows == metadata["rows"] else values.loc[rows, table.columns]
    axes = ("sample", "feature")
    return xr.Dataset(
        {"shap": (axes, table), "value": (axes, values), "base": metadata["base"]},
        {"feature": list(table.columns)},
    )


def rank_features(explanation: xr.Dataset) -> list[str]:
    """Return the feature names by mean absolute SHAP value, the largest first."""
    return list(explanation.shap.to_pandas().abs().mean().sort_values(ascending=False).index)


def compute_partial_dependence(
    model: Predict,
    features: pd.DataFrame,
    feature: str,
    readout: Readout | None = None,
    grid: ArrayLike | None = None,
) -> pd.Series:
    """Partial dependence: the mean prediction with `feature` set to each value of `grid`.

    The grid defaults to 25 values from the feature's 1st to its 99th percentile.
    """
    if feature not in features:
        raise InputError(f"There is no feature {feature!r}.")
    samples, column = features.to_numpy(float, copy=True), features.columns.get_loc(feature)
    if grid is None:
        low, high = np.percentile(samples[:, column], _GRID_PERCENTILES)
        grid = np.unique(np.linspace(low, high, _GRID_SIZE))
    means = []
    for value in np.asarray(grid, float):
        samples[:, column] = value
        outputs = model(samples)
        means.append(np.mean(readout(outputs) if readout else outputs))
    return pd.Series(means, pd.Index(np.asarray(grid, float), name=feature), name="prediction")
