"""The parameters of the Foam page: the user's settings and the current results."""

from typing import Any

import param

from glassexplore.figures.foam.analysis import FoamAnalysis
from glassexplore.settings.foam import (
    LAGS,
    MODELS,
    PAPER_MODELS,
    PRESETS,
    FoamSettings,
    NoiseSettings,
    PerturbationSettings,
    make_foam_settings,
)
from glassexplore.studies.foam.runs import FIRST_SEEDS
from glassexplore.studies.foam.training.presets import CALIBRATION_RUN_COUNT, TRAINING_RUN_COUNT
from glassexplore.ui.components.widgets import make_page_parameter, make_seed_parameter
from glassexplore.ui.pages.live import LivePage

PHYSICAL_PARAMETERS = ("phi", "polydispersity", "f_ext", "obstacle_diameter")
_TRAINING_SEEDS = {
    *range(FIRST_SEEDS["models"], FIRST_SEEDS["models"] + TRAINING_RUN_COUNT),
    *range(FIRST_SEEDS["calibration"], FIRST_SEEDS["calibration"] + CALIBRATION_RUN_COUNT),
}
_SEED_OFFSET = 1_000_000  # exceeds every seed that the page accepts


class FoamPageState(LivePage):
    view: Any = param.Selector(
        objects=["Predict", "Train", "Explain", "Features", "Perturb", "Flow", "Landscape"]
    )
    preset: Any = param.Selector(
        objects=[*PRESETS, "custom"],
        doc="'stated' follows the paper's text, and 'published' its figures. "
        "For a 'custom' foam the paper's models are trained while you watch.",
    )
    phi = make_page_parameter(FoamSettings.param.phi)
    polydispersity = make_page_parameter(FoamSettings.param.polydispersity)
    f_ext = make_page_parameter(FoamSettings.param.f_ext)
    obstacle_diameter = make_page_parameter(FoamSettings.param.obstacle_diameter)
    seed = make_seed_parameter()
    model: Any = param.Selector(
        default="mechanics",
        objects=list(MODELS),
        doc=" ".join(f"{name}: {text}." for name, text in MODELS.items()),
    )
    lag: Any = param.Selector(default=1200, objects=list(LAGS), label="Look ahead Δt")
    target: Any = param.Selector(
        objects={"Rearrangement, D²min": "d2min", "Neighbour changes": "events"},
        label="Predict",
        doc="D²min is how far a disc's neighbours move apart from any uniform deformation.",
    )
    noise = make_page_parameter(
        NoiseSettings.param.noise,
        step=0.001,
        doc="The error of each coordinate that the model sees, in diameters. The run stays exact.",
    )
    residual = param.Boolean(
        label="Residual only", doc="Subtract what position alone predicts from both maps."
    )
    frames = param.Integer(
        50,
        bounds=(10, 150),
        step=10,
        label="Training frames",
        doc="More frames make a better model, and take longer.",
    )
    d = make_page_parameter(PerturbationSettings.param.d)
    field: Any = param.Selector(
        objects={
            "Speed": "speed",
            "Crystalline order |ψ6|": "order",
            "Crystal orientation": "orientation",
            "Diameter": "diameter",
        },
        label="Colour by",
    )
    disc = param.Integer(
        None,
        bounds=(0, FoamSettings.n - 1),
        doc="Leave it empty for the disc with the highest prediction.",
    )
    feature: Any = param.Selector(
        objects=[], check_on_set=False, doc="The most important come first."
    )
    lit = param.List(item_type=int, doc="The discs inside the lasso.")
    training = param.Parameter(doc="The latest ModelPair of live training; otherwise None.")
    shap = param.Parameter(doc="On the tab Features, the SHAP values of all discs.")
    mobility = param.Parameter(doc="Mean velocity over drive by time, up to the analyzed segment.")

    def __init__(self, **params: Any) -> None:
        super().__init__(**(PRESETS.get(params.get("preset", ""), {}) | params))
        if self.preset != "custom":
            self.preset = self._find_matching_preset()
        self.param.watch(self._synchronize_preset, ["preset", *PHYSICAL_PARAMETERS])

    @property
    def settings(self) -> dict[str, Any]:
        """The simulator's arguments. A training seed of the shipped models is offset."""
        seed = self.seed + _SEED_OFFSET * (self.seed in _TRAINING_SEEDS)
        return {name: getattr(self, name) for name in PHYSICAL_PARAMETERS} | {"seed": seed}

    @property
    def notes(self) -> FoamAnalysis | None:
        """The analysis that the cards display, under its public name."""
        return self.analysis

    @property
    def trains_live(self) -> bool:
        if self.view == "Train":
            return not self.uses_graph
        return self.preset == "custom" and self.model in PAPER_MODELS

    @property
    def uses_graph(self) -> bool:
        """Whether the model is the graph network, which has no SHAP values or live training."""
        return self.model == "graph"

    def _find_matching_preset(self) -> str:
        def matches_preset(preset: str) -> bool:
            return all(
                getattr(make_foam_settings(preset), n) == getattr(self, n)
                for n in PHYSICAL_PARAMETERS
            )

        return next(filter(matches_preset, PRESETS), "custom")

    def _synchronize_preset(self, *events: Any) -> None:
        """Apply a new preset to the parameters not set in `events`, then match it to them."""
        changed = [event.name for event in events]
        if "preset" in changed:
            if self.preset == "custom":
                return
            preset = make_foam_settings(self.preset)
            self.param.update(
                {n: getattr(preset, n) for n in PHYSICAL_PARAMETERS if n not in changed}
            )
        self.preset = self._find_matching_preset()
