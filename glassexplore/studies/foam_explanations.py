"""Predictions and SHAP values of the shipped plasticity models on the shipped test frames."""

from functools import lru_cache
from itertools import islice

import pandas as pd
import xarray as xr

from glassexplore.features.foam.feature_sets import get_feature_family
from glassexplore.learn.shipped import plasticity_model
from glassexplore.settings.foam import DEFAULT_PRESET
from glassexplore.studies.foam.maps import MAP_LAG, extract_frame
from glassexplore.studies.foam_paper import foam_results

_SHAP_ROUND_COUNT = 2


def predict_example(model: str, preset: str = DEFAULT_PRESET, example: int = 1) -> xr.Dataset:
    """Return one `example` of the "predictions" result, with the forecast of `model` added.

    `predicted` is its log10 D²min, and `calibrated` its probability of an event.
    """
    forecast = plasticity_model(model, MAP_LAG, preset).forecast(
        _compute_example_features(model, preset, example)
    )
    return (
        foam_results("predictions", preset)
        .sel(example=example)
        .assign(predicted=("disc", forecast.log_d2min), calibrated=("disc", forecast.probability))
    )


def explain_example(
    model: str, preset: str = DEFAULT_PRESET, lag: int = MAP_LAG, target: str = "d2min"
) -> xr.Dataset:
    """Return the SHAP values of `model` for the discs of the first example."""
    shipped_model = plasticity_model(model, lag, preset)
    *_, explanation = islice(
        shipped_model.explain(_compute_example_features(model, preset, 1), target),
        _SHAP_ROUND_COUNT,
    )
    return explanation


def family_importance(shap: xr.Dataset) -> pd.Series:
    """Return the mean |SHAP| of each feature family.

    Values are summed within a family first, because its correlated features partly cancel.
    """
    return shap.shap.to_pandas().T.groupby(get_feature_family).sum().abs().mean(axis=1)


@lru_cache(maxsize=12)
def _compute_example_features(model: str, preset: str, example: int) -> pd.DataFrame:
    frame = extract_frame(foam_results("predictions", preset).sel(example=example))
    return plasticity_model(model, preset=preset).features(frame)
