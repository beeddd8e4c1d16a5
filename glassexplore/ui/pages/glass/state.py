"""The settings and current results of the Glass page."""

from typing import Any

import pandas as pd
import param

from glassexplore.figures.glass.colorings import COLORINGS, SPECIES
from glassexplore.figures.glass.dynamics import CORRELATION_LABELS
from glassexplore.settings.age import AGE_CLASSES, AGE_MODELS
from glassexplore.settings.glass import GlassSettings
from glassexplore.studies.age.samples import PARTICLE_COUNT
from glassexplore.studies.age.tracking import tabulate_measurements
from glassexplore.ui.components.widgets import make_page_parameter, make_seed_parameter
from glassexplore.ui.pages.age_model_cards import make_feature_selector
from glassexplore.ui.pages.glass.jobs import AnalysisOptions
from glassexplore.ui.pages.glass.mobility_state import MobilityState
from glassexplore.ui.pages.glass.timeline import SLIDER_BOUNDS, ProtocolParameter
from glassexplore.ui.pages.live import LivePage
from glassexplore.ui.playback.segments import Cursor

QUENCH_PARAMETERS = ("t_quench", "active_force", "persistence_time")
CONDITION_PARAMETERS = ("temperature", "force", "persistence")  # the same, at the current time
MAX_PUZZLE = 999_999
GUESS_CHOICES = AGE_CLASSES[1:]  # a puzzle is never the liquid
NO_GUESS = "?"


class GlassPageState(LivePage, MobilityState):
    view: Any = param.Selector(
        objects=["Quench", "Memory", "Dynamics", "Future", "Explain", "Shear", "Model", "Guess"]
    )
    n = param.Integer(PARTICLE_COUNT, constant=True)
    t_quench = make_page_parameter(GlassSettings.param.t_quench, label="Temperature Tq")
    active_force = make_page_parameter(GlassSettings.param.active_force)
    persistence_time = make_page_parameter(GlassSettings.param.persistence_time)
    steer = param.Boolean(
        False,
        label="Sliders change this glass",
        doc="If not, they start a new quench.",
    )
    # These three are derived from `protocol`, so `precedence=-1` keeps them out of the URL.
    temperature = make_page_parameter(
        GlassSettings.param.t_quench,
        label="Temperature Tq",
        bounds=SLIDER_BOUNDS["T"],
        precedence=-1,
        doc="From now on. At 1 the glass melts.",
    )
    force = make_page_parameter(GlassSettings.param.active_force, precedence=-1)
    persistence = make_page_parameter(GlassSettings.param.persistence_time, precedence=-1)
    protocol = ProtocolParameter(
        label="History",
        doc="What happens after the quench. Sliders that change this glass write it, and you can "
        "type it: “T=0.6 at 1000, T=0.1 from 1200 to 3000, f=0.5 at 4000”. Empty it for a plain "
        "quench.",
    )
    change_snapshot = param.Parameter(doc="The ChangeSnapshot of the latest change, or None.")
    seed = make_seed_parameter()
    model: Any = param.Selector(
        objects=list(AGE_MODELS),
        doc=" ".join(f"{name}: {text}" for name, text in AGE_MODELS.items()),
    )
    tell = param.Boolean(
        True,
        label="Tell the model Tq",
        doc="And any activity. If not, it estimates Tq as well. The paper's model is always told.",
    )
    color: Any = param.Selector(
        objects=[SPECIES, *COLORINGS],
        label="Colour by",
        doc="Measured in the frame that the cards show, and kept until the next.",
    )
    correlation: Any = param.Selector(
        objects={label: name for name, label in CORRELATION_LABELS.items()},
        doc="Fₛ is the self-intermediate scattering function: the mean of cos(k · move) over "
        "particles and directions. The overlap is the share of particles that moved under 0.3.",
    )
    k = param.Number(
        6.0,
        bounds=(1.0, 15.0),
        step=0.5,
        label="Wavenumber k",
        doc="Of Fₛ, which feels moves beyond about 1/k. At 6, 2π/k is about a diameter.",
    )
    level = param.Number(
        0.37,
        bounds=(0.1, 0.9),
        step=0.01,
        label="Level for τα",
        doc="Usually 1/e = 0.37. Raise it if a cold glass never gets there.",
    )
    cage_relative = param.Boolean(
        False,
        label="Cage-relative",
        doc="Take the mean move of its first neighbours from each particle's own. In two "
        "dimensions, long waves carry whole cages along without rearranging them.",
    )
    feature: Any = make_feature_selector()
    drop = param.Integer(
        None,
        bounds=(1, None),
        label="Stress drop",
        doc="Counted from the start of the shear. Leave it empty for the largest so far.",
    )
    shear_position = param.Parameter(doc="On the tab Shear, the runs and the step on the screen.")
    shear_truth = param.Parameter(doc="On the tab Shear, the log10 D²min that was predicted.")
    puzzle = param.Integer(1, bounds=(1, MAX_PUZZLE), doc="The same number gives the same glass.")
    # Not in the URL, where it would reveal the answer to anyone who opens the link.
    guess: Any = param.Selector(objects=[NO_GUESS, *GUESS_CHOICES], precedence=-1)
    next_puzzle = param.Event(label="Next glass")
    puzzle_measurement = param.Parameter(doc="The AgeMeasurement of the glass on the tab Guess.")
    answers = param.Dict({}, doc="The QuizAnswer of each puzzle that has been answered.")

    @property
    def settings(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in (*QUENCH_PARAMETERS, "seed")}
        if self.protocol:
            settings["protocol"] = ProtocolParameter.normalize(self.protocol)
        return settings

    @property
    def analysis_options(self) -> AnalysisOptions:
        return AnalysisOptions(self.color, self.k if self.view == "Dynamics" else None)

    @property
    def model_t_quench(self) -> float | None:
        """The quench temperature for the age model, or None if the model estimates it."""
        return self.t_quench if self.tell or self.model == "paper" else None

    @property
    def history(self) -> pd.DataFrame:
        """The energy and the age estimate at each analyzed time, from t_w = 1 on."""
        return self.analysis.history.value if self.analysis else tabulate_measurements([])

    def resume_with_protocol(self, protocol: str, segment_index: int, simulator: Any) -> None:
        """Switch to `protocol` without a restart, and play from its segment `segment_index`.

        The old and new protocols must agree before that segment. `simulator` is a state of the run
        no later than the segment's start, or None to simulate from time 0.
        """
        self.active_settings = self.settings | {"protocol": protocol}
        self.protocol = protocol
        self.player.start(Cursor(tuple(self.active_settings.items()), segment_index, simulator))
