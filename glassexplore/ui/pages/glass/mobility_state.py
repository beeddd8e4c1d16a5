"""The settings and current results of the tabs Future and Explain."""

from typing import Any

import param

from glassexplore.settings.mobility import LAGS, MODELS, TARGETS, ReplicaSettings
from glassexplore.studies.age.samples import PARTICLE_COUNT


class MobilityState(param.Parameterized):
    age: Any = param.Selector(
        default=100,
        objects={f"{10**exponent:,}": 10**exponent for exponent in range(5)},
        label="Age",
        doc="The glass ages this long before the model sees it. 10,000 takes half a minute.",
    )
    predictor: Any = param.Selector(
        objects=list(MODELS),
        label="Model",
        doc=" ".join(f"{name}: {text}." for name, text in MODELS.items()),
    )
    lag: Any = param.Selector(default=300, objects=list(LAGS), label="Look ahead Δt")
    target: Any = param.Selector(
        objects={label.capitalize(): name for name, label in TARGETS.items()},
        label="Predict",
        doc="A particle's cage is its neighbours at the start. Its move is taken less theirs.",
    )
    replicas: Any = param.Selector(
        default=16, objects=[4, 8, 16, 32, 64], doc=ReplicaSettings.param.replicas.doc
    )
    particle = param.Integer(
        None,
        bounds=(0, PARTICLE_COUNT - 1),
        doc="Leave it empty for the particle with the highest prediction.",
    )
    cause: Any = param.Selector(
        objects=[], check_on_set=False, label="Feature", doc="The most important come first."
    )
    prediction = param.Parameter(doc="The MobilityPrediction; None while it is computed.")
    futures = param.Parameter(doc="On the tab Future, the latest propensity estimate.")
    reasons = param.Parameter(doc="On the tab Explain, the SHAP values of all particles.")
