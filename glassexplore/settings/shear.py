"""Settings of quasistatic shear."""

import copy

import param

from glassexplore.settings.base import POSITIVE, Settings
from glassexplore.settings.glass import GlassSettings

DEFAULT_STRAIN = 0.2
DEFAULT_TOLERANCE = 1e-5
MIN_TOLERANCE = 1e-10  # smaller forces are round-off
MODEL_STRAINS = (0.01, 0.02, 0.03, 0.05)  # at which the shipped model predicts
MODEL_TEMPERATURE = 0.35


class ShearSettings(Settings):
    """The size and the precision of each step."""

    strain_step = param.Number(
        1e-3,
        bounds=(0, 0.05),
        inclusive_bounds=(False, True),
        doc="The largest strain between two minimisations.",
    )
    tolerance = param.Number(
        DEFAULT_TOLERANCE,
        bounds=(MIN_TOLERANCE, None),
        doc="The largest force left after each step.",
    )
    save_interval = param.Integer(1, bounds=(1, None), doc="Steps from one frame to the next.")


class ShearCampaignSettings(ShearSettings):
    """A grid of temperatures × ages × runs."""

    temperatures = param.List(
        [MODEL_TEMPERATURE], item_type=(int, float), bounds=(1, None), doc="Quench temperatures."
    )
    ages = param.List(
        [1.0, 100.0], item_type=(int, float), bounds=(1, None), doc="Ages at which shear begins."
    )
    runs = param.Integer(4, bounds=(1, 1_000), doc="Independent glasses at each of these.")
    strain = param.Number(DEFAULT_STRAIN, **POSITIVE, doc="The strain at which a run ends.")
    n = param.Integer(1_000, bounds=GlassSettings.param.n.bounds, doc=GlassSettings.param.n.doc)
    seed = copy.copy(GlassSettings.param.seed)
