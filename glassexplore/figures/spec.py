"""Figure declarations, from which cards, downloads, files and generated code are derived."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from glassexplore.figures.codegen import Script
from glassexplore.figures.expression import Evaluator, Expression
from glassexplore.plots.export import FIGURE_FORMATS, render_figure, save_figure
from glassexplore.plots.export.tables import extract_table
from glassexplore.support.storage import PathLike

SettingsByStem = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True, eq=False)
class FigureSpec:
    """The expressions that compute a figure at one choice of its settings.

    `data` is the slow part, which the app evaluates in its worker pool. The other expressions use
    its result and must be fast. If `plot` is None, `table` is displayed. If `table` is None, it is
    extracted from `plot`.
    """

    data: Expression | None = None
    plot: Expression | None = None
    table: Expression | None = None
    note: Expression | str = ""  # a caption, usually with summary statistics
    display_table: Expression | None = None  # `table` formatted for display

    @property
    def formats(self) -> list[str]:
        return ["csv"] if self.plot is None else [*FIGURE_FORMATS, "csv"]

    def generate_code(self) -> str:
        """Return Python source that ends in `plot` or, if there is no plot, in `table`."""
        script = Script()
        for name, expression in (("table", self.table), ("plot", self.plot)):
            if expression is not None:
                script.assign(name, expression)
        script.add("table" if self.plot is None else "plot")
        return str(script)


@dataclass(frozen=True, eq=False)
class Figure:
    """A figure's title and hint, and the function that builds its spec.

    `build_spec` takes the values of the settings named in `parameters`. It returns a `FigureSpec`,
    or a message that explains why there is nothing to show. `files` maps the stem of each file that
    `reproduce` writes to the settings for that file; a list gives one panel per value.
    """

    title: str
    hint: str  # one sentence on what to look for
    parameters: tuple[str, ...]
    build_spec: Callable[..., Any]
    wide: bool = False
    files: SettingsByStem = field(default_factory=dict)

    @property
    def name(self) -> str:
        return _strip_figure_number(self.title)

    def get_spec(self, settings: Mapping[str, Any]) -> Any:
        """Call `build_spec` with the entries of `settings` that `parameters` names."""
        return self.build_spec(*(settings[name] for name in self.parameters))


def define_figure(
    title: str,
    hint: str,
    *,
    parameters: Sequence[str] = (),
    wide: bool = False,
    files: SettingsByStem | None = None,
) -> Callable[[Callable[..., Any]], Figure]:
    """Turn the decorated function, which takes `parameters` in order, into a `Figure`."""
    return lambda build_spec: Figure(title, hint, tuple(parameters), build_spec, wide, files or {})


def list_parameters(figures: Sequence[Figure]) -> list[str]:
    """Return the distinct parameter names of `figures`, for which a view needs controls."""
    return list(dict.fromkeys(name for figure in figures for name in figure.parameters))


class FigureResult:
    """The evaluated parts of `spec`. Each is computed on first access."""

    def __init__(self, spec: FigureSpec, evaluator: Evaluator | None = None) -> None:
        self.spec, self.evaluator = spec, evaluator or Evaluator()

    @property
    def data(self) -> Any:
        return self.evaluator(self.spec.data)

    @property
    def plot(self) -> Any:
        return self.evaluator(self.spec.plot)

    @property
    def note(self) -> str:
        return self.evaluator(self.spec.note)

    @cached_property
    def table(self) -> pd.DataFrame:
        return (
            extract_table(self.plot) if self.spec.table is None else self.evaluator(self.spec.table)
        )

    @property
    def displayed(self) -> Any:
        """The plot or, if there is none, the table as it is displayed."""
        expression = self.spec.plot or self.spec.display_table
        return self.table if expression is None else self.evaluator(expression)

    def render_file(self, format: str) -> bytes:
        """Return the content of a file in `format`, one of `spec.formats`."""
        return render_figure(self.table if format == "csv" else self.plot, format)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        is_table = Path(path).suffix == ".csv"
        save_figure(self.table if is_table else self.plot, path, overwrite=overwrite)


def generate_script(specs: Mapping[str, FigureSpec]) -> str:
    """Return one script for `specs`, keyed by title. It prints the tables and ends in `plot`."""
    script, plots = Script(), []
    for title, spec in specs.items():
        script.add("", f"# {' '.join(title.split())}")
        stem = make_file_stem(_strip_figure_number(title)).replace("-", "_")
        if spec.plot is not None:
            plots.append(f"plot_{stem}")
            script.assign(plots[-1], spec.plot)
        elif spec.table is not None:
            script.assign(f"table_{stem}", spec.table)
            script.add(f"print(table_{stem})")
    if len(plots) > 1:
        script.add("", f"plot = {plots[0]}", *(f"plot += {name}" for name in plots[1:]))
        script.add("plot.cols(1).opts(shared_axes=False)")
    elif plots:
        script.add("", f"plot = {plots[0]}", "plot")
    return str(script).replace("\n\n\n", "\n\n")


def _strip_figure_number(title: str) -> str:
    return re.sub(r" \((Fig|Table).*", "", title)


def make_file_stem(title: str) -> str:
    return re.sub(r"\W+", "-", unicodedata.normalize("NFKC", title).lower()).strip("-")
