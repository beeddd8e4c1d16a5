"""Settings of glass and foam campaigns, and the named campaigns that `--recipe` selects."""

import copy
import zlib
from typing import NamedTuple

import param

from glassexplore.settings.base import Settings
from glassexplore.settings.foam import FoamSettings
from glassexplore.settings.glass import GlassSettings
from glassexplore.settings.protocol import normalize_protocol


class Condition(NamedTuple):
    """The quench temperature, active force and protocol that a group of runs shares."""

    t_quench: float
    active_force: float = 0.0
    protocol: str = ""

    @property
    def name(self) -> str:
        """The condition's part of a file name. A protocol appears as its checksum, for brevity."""
        name = f"T{self.t_quench:g}" + (f"_f{self.active_force:g}" if self.active_force else "")
        protocol = normalize_protocol(self.protocol)
        return name + (f"_p{zlib.crc32(protocol.encode()):08x}" if protocol else "")

    @property
    def label(self) -> str:
        quench_label = f"{self.t_quench:g}" + (" active" if self.active_force else "")
        return quench_label + (f", {self.protocol}" if self.protocol else "")


# The age paper's conditions.
MAIN_TEMPERATURES = (0.1, 0.25, 0.375)
TRAINING_TEMPERATURES = (0.1, 0.15, 0.2, 0.25, 0.35, 0.375)
TEST_TEMPERATURES = (0.11, 0.12, 0.17, 0.23, 0.27, 0.3, 0.32)
ACTIVE = Condition(0.25, active_force=0.5)
MAIN_CONDITIONS = (*map(Condition, MAIN_TEMPERATURES), ACTIVE)
CONDITIONS = (*map(Condition, sorted(TRAINING_TEMPERATURES + TEST_TEMPERATURES)), ACTIVE)


class CampaignSettings(Settings):
    """A grid of temperatures × runs."""

    temperatures = param.List(
        [0.25], item_type=(int, float), bounds=(1, None), doc="Quench temperatures."
    )
    runs = param.Integer(2, bounds=(1, 1_000), doc="Independent runs at each temperature.")
    n = copy.copy(GlassSettings.param.n)
    active_force = copy.copy(GlassSettings.param.active_force)
    protocol = copy.copy(GlassSettings.param.protocol)
    integrator = copy.copy(GlassSettings.param.integrator)
    frames_per_class = param.Integer(50, bounds=(1, 900), doc="Frames recorded per age class.")
    decades = param.Integer(4, bounds=(1, 6), doc="Runs end at an age of 10 to this power.")
    seed = copy.copy(GlassSettings.param.seed)


_ACTIVE_GRID = {"temperatures": [ACTIVE.t_quench], "active_force": ACTIVE.active_force}


def _make_condition_grids(**grid: int) -> list[CampaignSettings]:
    """Return the passive and the active campaign that cover `CONDITIONS`."""
    return [
        CampaignSettings(temperatures=[*TRAINING_TEMPERATURES, *TEST_TEMPERATURES], **grid),
        CampaignSettings(**_ACTIVE_GRID, **grid),
    ]


NAMED_CAMPAIGNS = {
    "shipped": [
        *_make_condition_grids(n=1_000, runs=8),
        *_make_condition_grids(n=10_000, runs=1),
        CampaignSettings(temperatures=list(TRAINING_TEMPERATURES), runs=2),
        CampaignSettings(temperatures=list(MAIN_TEMPERATURES), runs=6),
        CampaignSettings(**_ACTIVE_GRID, runs=6),
    ],
    "paper": _make_condition_grids(n=10_000, runs=20, frames_per_class=900),
}


def _make_foam_list_parameter(name: str) -> param.List:
    """Return a parameter for a list of values of the foam setting `name`."""
    parameter = FoamSettings.param[name]
    return param.List(
        [parameter.default], item_type=(int, float), bounds=(1, None), doc=parameter.doc
    )


class FoamCampaignSettings(Settings):
    """A grid of every combination of the four lists × runs."""

    phi = _make_foam_list_parameter("phi")
    f_ext = _make_foam_list_parameter("f_ext")
    polydispersity = _make_foam_list_parameter("polydispersity")
    obstacle_diameter = _make_foam_list_parameter("obstacle_diameter")
    runs = param.Integer(3, bounds=(1, 1_000), doc="Independent runs at each setting.")
    frames = param.Integer(4, bounds=(1, 10_000), doc="Frames recorded per run.")
    n = copy.copy(FoamSettings.param.n)
    seed = copy.copy(FoamSettings.param.seed)


# The shipped map of the flow regime and the predictability.
LANDSCAPE_CAMPAIGN = FoamCampaignSettings(
    phi=[0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6],
    f_ext=[1e-4, 2e-4, 3e-4, 5e-4, 1e-3, 2e-3, 3e-3],
    frames=3,
)
