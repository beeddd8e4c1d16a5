"""Plots that explain an age model (the age paper's Fig. 5)."""

import holoviews as hv
import pandas as pd
import xarray as xr

from glassexplore.learn.age.model import AgeModel
from glassexplore.learn.explain.explanation import split_explanation
from glassexplore.plots import explanations
from glassexplore.plots.common.style import format_symbols


def age_beeswarm(model: AgeModel) -> hv.Points:
    """The SHAP beeswarm of a `gx.age_model`, with a dot per frame (the age paper's Fig. 5a)."""
    shap, values = split_explanation(model.explanation)
    return explanations.beeswarm(shap, values, _format_shap_label(model), tick=format_symbols)


def plot_classifier_beeswarm(explanation: xr.Dataset) -> hv.Points:
    """The SHAP beeswarm of the `explanation` that `gx.glass.train_classifier_live` yields."""
    return explanations.beeswarm(
        *split_explanation(explanation), "SHAP value (age class)", tick=format_symbols
    )


def plot_age_partial_dependence(model: AgeModel, dependence: pd.Series) -> hv.Overlay:
    """The result of `model.partial_dependence` for an age model, over a rug of feature values."""
    feature = str(dependence.index.name)
    samples = model.explanation.value.sel(feature=feature).values
    label = f"mean {model.estimator.label}"
    return explanations.plot_partial_dependence(
        dependence, label, samples, xlabel=format_symbols(feature)
    )


def plot_age_shap_dependence(model: AgeModel, feature: str) -> hv.Points:
    """The SHAP value of an age model's `feature` against its value, with a dot per frame."""
    shap, values = split_explanation(model.explanation)
    return explanations.plot_shap_dependence(
        shap, values, feature, _format_shap_label(model), xlabel=format_symbols(feature)
    )


def _format_shap_label(model: AgeModel) -> str:
    return f"SHAP value ({model.estimator.label})"
