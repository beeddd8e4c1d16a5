"""What the mobility models predict, and the settings of campaigns of glasses with replicas."""

import copy

import param

from glassexplore.settings.base import POSITIVE, Settings
from glassexplore.settings.glass import GlassSettings

LAGS = (10, 30, 100, 300)
TARGETS = {"move": "cage-relative move", "bonds": "share of bonds broken"}
MODELS = {
    "trial": "the structure, and how it bears a moment of extra heat",
    "structure": "only where the particles are",
}
TEMPERATURES = (0.1, 0.375)
CAGE_CUTOFF = 1.4  # a particle's cage is its neighbours within this many σij


class ReplicaSettings(Settings):
    """The isoconfigurational replicas that start from one frame."""

    lag = param.Number(300.0, **POSITIVE, doc="Time for which each replica runs.")
    replicas = param.Integer(
        16, bounds=(1, 1_000), doc="Runs from the same frame that differ only in their noise."
    )
    seed = copy.copy(GlassSettings.param.seed)


class MobilityCampaignSettings(ReplicaSettings):
    """A grid of temperatures × ages × runs."""

    temperatures = param.List(
        [0.25], item_type=(int, float), bounds=(1, None), doc="Quench temperatures."
    )
    ages = param.List(
        [100.0], item_type=(int, float), bounds=(1, None), doc="Ages at which the replicas start."
    )
    runs = param.Integer(2, bounds=(1, 1_000), doc="Independent glasses at each of these.")
    frames = param.Integer(30, bounds=(1, 1_000), doc="Frames kept of each replica, evenly spaced.")
    n = param.Integer(1_000, bounds=GlassSettings.param.n.bounds, doc=GlassSettings.param.n.doc)
