"""The public API. The reference, "Copy as Python" and the tests all read it from here.

A name is public if `glassexplore/__init__.pyi` exports it, if a namespace module that the stub
exports does, or if it is in `MODULE_PATHS`.
"""

import inspect
import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

PACKAGE = "glassexplore"

# A released manual imports these from their modules, so neither module nor name may change.
MODULE_PATHS = (
    "glassexplore.learn.mobility.truth.ceiling",
    "glassexplore.learn.noise.simulated",
    "glassexplore.learn.noise.with_noise",
    "glassexplore.learn.scores.pearson",
    "glassexplore.learn.scores.residual_pearson",
    "glassexplore.learn.shipped.model_for",
    "glassexplore.particles.find_pairs",
    "glassexplore.plots.age_explanations.age_beeswarm",
    "glassexplore.plots.age_scores.accuracy_by_temperature",
    "glassexplore.plots.age_scores.selection_plot",
    "glassexplore.plots.age_structure.msd_plot",
    "glassexplore.plots.age_structure.pair_correlation_plot",
    "glassexplore.plots.explanations.beeswarm",
    "glassexplore.plots.explanations.importance",
    "glassexplore.plots.foam_maps.field_map",
    "glassexplore.plots.foam_maps.gliding_velocities",
    "glassexplore.plots.foam_scores.ladder_plot",
    "glassexplore.plots.foam_scores.metrics_plot",
    "glassexplore.plots.foam_scores.models_plot",
    "glassexplore.plots.foam_scores.noise_plot",
    "glassexplore.plots.foam_scores.perturbation_plot",
    "glassexplore.plots.foam_scores.sweep_plot",
    "glassexplore.plots.foam_scores.training_plot",
    "glassexplore.plots.memory.response_curve",
    "glassexplore.plots.own_data.d2min_map",
    "glassexplore.plots.own_data.displacement_curve",
    "glassexplore.plots.own_data.pair_correlation",
    "glassexplore.plots.particles.color_limits",
    "glassexplore.plots.particles.particle_map",
    "glassexplore.plots.quench.age_tracking",
    "glassexplore.plots.relaxation.ageing_curves",
    "glassexplore.settings.campaign.CampaignSettings",
    "glassexplore.settings.campaign.Condition",
    "glassexplore.studies.age_results.class_table",
    "glassexplore.studies.age_results.model_table",
    "glassexplore.studies.age_scores.accuracy",
    "glassexplore.studies.age_structure.msd_by_age",
    "glassexplore.studies.age_structure.pair_correlation_by_age",
    "glassexplore.studies.campaign.plan_runs",
    "glassexplore.studies.campaign.run_campaign",
    "glassexplore.studies.foam_explanations.family_importance",
    "glassexplore.studies.foam_paper.score_table",
    "glassexplore.studies.memory.minimised_energy",
    "glassexplore.studies.memory.response",
    "glassexplore.studies.mobility.runs.MobilityRun",
    "glassexplore.studies.mobility.scores.score_glasses",
    "glassexplore.studies.mobility.scores.shipped_scores",
    "glassexplore.studies.own_example.write_example",
    "glassexplore.ui.explorer.lesson_page",
)


@cache
def load_public_objects() -> dict[str, Any]:
    """Import every public object, and return it by dotted name. Namespaces are included.

    An object may have several names. Its preferred one comes first: top level, then namespace,
    then module path.
    """
    objects = _load_exports(import_module(PACKAGE), PACKAGE)
    for name, value in list(objects.items()):
        if inspect.ismodule(value):
            objects |= _load_exports(value, name)
    return objects | {path: pkgutil.resolve_name(path) for path in MODULE_PATHS}


def find_public_name(value: Any) -> str | None:
    """Return the preferred dotted name of `value`, or None if it is not public."""
    return next((name for name, other in load_public_objects().items() if other is value), None)


def _load_exports(module: ModuleType, prefix: str) -> dict[str, Any]:
    """Return the objects that `from module import *` binds, by their name under `prefix`."""
    names = getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"])
    return {f"{prefix}.{name}": getattr(module, name) for name in sorted(names)}
