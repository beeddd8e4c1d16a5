"""The own-data page's parameters, and their conversion to library keyword arguments."""

from typing import Any, NamedTuple

import param

from glassexplore.figures.user_data.context import ModelChoice
from glassexplore.settings.analysis import AnalysisSettings, OptionalMeasureSettings
from glassexplore.settings.base import Settings
from glassexplore.settings.foam import ANY_PRESET, MODEL_PRESETS, MODELS
from glassexplore.settings.own_data import ReadSettings
from glassexplore.settings.training import ESTIMATORS, TrainingSettings
from glassexplore.support.errors import InputError
from glassexplore.ui.components.widgets import make_page_parameter, make_seed_parameter
from glassexplore.ui.pages.base import Page

_MULTI_VALUE_NAMES = (
    "box",
    "origin",
    "walls",
    "obstacle",
    "diameters",
)  # several numbers in one field
DEFAULT_COLORING = {"(species or size)": ""}
_TASKS = {
    "Train: plasticity": "plasticity",
    "Train: age": "age",
    "Shipped: plasticity": "shipped",
    "Shipped: age": "shipped-age",
}


class LibraryOptions(NamedTuple):
    """Keyword arguments for the library: the settings that differ from their defaults."""

    reading: dict[str, Any]
    analysis: dict[str, Any]
    training: dict[str, Any]
    model: ModelChoice


def _make_file_parameter(parameter: Any) -> Any:
    """Copy `parameter` for the page, but keep it out of links, which may open another file."""
    return make_page_parameter(parameter, precedence=-1)


def _make_text_parameter(name: str) -> param.String:
    """Create a text field for the multi-valued read setting `name`."""
    parameter = ReadSettings.param[name]
    return param.String(label=parameter.label, doc=parameter.doc, precedence=-1)


class FileSettings(Page):
    """Settings that apply to one file, and are reset when the source changes."""

    several: Any = param.Selector(
        objects=["detect", "one run", "separate runs"], label="Several files", precedence=-1
    )
    length_unit = _make_file_parameter(ReadSettings.param.length_unit)
    time_unit = _make_file_parameter(ReadSettings.param.time_unit)
    periodic = _make_file_parameter(ReadSettings.param.periodic)
    closed = _make_file_parameter(ReadSettings.param.closed)
    flow = _make_file_parameter(ReadSettings.param.flow)
    drive = _make_file_parameter(ReadSettings.param.drive)
    columns = _make_file_parameter(ReadSettings.param.columns)
    dataset = _make_file_parameter(ReadSettings.param.dataset)
    potential = _make_file_parameter(ReadSettings.param.potential)
    ordered = _make_file_parameter(ReadSettings.param.ordered)
    quasistatic = _make_file_parameter(ReadSettings.param.quasistatic)
    flatten = _make_file_parameter(ReadSettings.param.flatten)
    box, origin, walls, obstacle, diameters = map(_make_text_parameter, _MULTI_VALUE_NAMES)

    lag = _make_file_parameter(AnalysisSettings.param.lag)
    from_first = _make_file_parameter(AnalysisSettings.param.from_first)
    cutoff = _make_file_parameter(AnalysisSettings.param.cutoff)
    inner = _make_file_parameter(AnalysisSettings.param.inner)
    outer = _make_file_parameter(AnalysisSettings.param.outer)
    wavenumber = _make_file_parameter(OptionalMeasureSettings.param.wavenumber)

    gap = _make_file_parameter(TrainingSettings.param.gap)
    edges: Any = param.String(
        label="Classes part at times", doc="By default, at thirds of the frames.", precedence=-1
    )
    t_quench = param.Number(
        None, bounds=(0, 1), label="Quench temperature, if known", precedence=-1
    )
    active = param.Boolean(False, label="The glass is active", precedence=-1)
    fine_tune_on = param.Integer(
        0, bounds=(0, 20), step=1, label="Frames to fine-tune on", precedence=-1
    )

    color_by: Any = param.Selector(
        objects=DEFAULT_COLORING, check_on_set=False, label="Colour by", precedence=-1
    )
    frame = param.Integer(0, bounds=(0, None), softbounds=(0, 1), precedence=-1)
    pair = param.Integer(
        0, bounds=(0, None), softbounds=(0, 1), label="Time: pair of frames", precedence=-1
    )


FILE_DEFAULTS = {
    n: FileSettings.param[n].default for n in FileSettings.param if n not in Page.param
}


class OwnDataSettings(FileSettings):
    """Adds the model settings, which persist when the source changes."""

    task: Any = param.Selector(objects=_TASKS, label="Task")
    estimator: Any = param.Selector(
        objects=["auto", *ESTIMATORS],
        doc="'auto' is linear.",
    )
    target = make_page_parameter(TrainingSettings.param.target)
    features = make_page_parameter(TrainingSettings.param.features)
    test_share = make_page_parameter(TrainingSettings.param.test_share, step=0.05)
    folds = make_page_parameter(TrainingSettings.param.folds, bounds=(2, 10))
    seed = make_seed_parameter()
    model: Any = param.Selector(
        objects=["auto", *MODELS], doc="'auto' picks the best that your frames support."
    )
    preset: Any = param.Selector(
        default=ANY_PRESET, objects=list(MODEL_PRESETS), label="Trained on the foam"
    )

    @property
    def uses_graph(self) -> bool:
        return {"plasticity": self.estimator, "shipped": self.model}.get(self.task) == "graph"

    def collect_options(self, visible_names: list[str]) -> LibraryOptions:
        """Collect the changed settings. Analysis and training ones count only if in
        `visible_names`.
        """
        reading = self._get_changed_values(ReadSettings, list(FILE_DEFAULTS))
        for name in (name for name in _MULTI_VALUE_NAMES if name in reading):
            reading[name] = (
                self._parse_numbers(name) if name == "diameters" else self._parse_tuple(name)
            )
        edges = self._parse_numbers("edges") if "edges" in visible_names else None
        choice = ModelChoice._make(getattr(self, name) for name in ModelChoice._fields)
        analysis, training = (
            self._get_changed_values(k, visible_names) for k in (AnalysisSettings, TrainingSettings)
        )
        return LibraryOptions(reading, analysis, training, choice._replace(edges=edges))

    def _get_changed_values(
        self, settings_class: type[Settings], names: list[str]
    ) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in settings_class.get_names() if name in names}
        return {name: value for name, value in values.items() if value != self.param[name].default}

    def _parse_tuple(self, name: str) -> tuple[float, ...] | None:
        """Parse the field of the fixed-length read setting `name`. A blank field gives None."""
        values, parameter = self._parse_numbers(name), ReadSettings.param[name]
        if values and len(values) != parameter.length:
            raise InputError(
                f"{parameter.label} takes {parameter.length} numbers, separated by spaces; "
                f"got {len(values)}."
            )
        return tuple(values) or None

    def _parse_numbers(self, name: str) -> list[float]:
        text = getattr(self, name)
        try:
            return [float(word) for word in text.replace(", ", " ").replace(";", " ").split()]
        except ValueError:
            raise InputError(
                f"{self.param[name].label} takes numbers with decimal points, separated by spaces; "
                f"got {text[:40]!r}."
            ) from None
