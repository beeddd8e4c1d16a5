"""Writes figures to the files named in `Figure.files`, as panels where they share a file."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import holoviews as hv

from glassexplore.figures.expression import Evaluator, Expression
from glassexplore.figures.spec import Figure, FigureResult
from glassexplore.plots.common.style import apply_options
from glassexplore.plots.export import save_figure
from glassexplore.support.progress import Progress, ignore_progress

_SYMBOLS = {"lag": "Δt", "example": "frame", "polydispersity": "δ"}
_SUBSAMPLING_STEP = 3


class FigurePanel(NamedTuple):
    """One figure at one choice of `settings`, in row `row` of a multi-panel file."""

    row: int
    figure: Figure
    settings: dict[str, Any]
    title: str


def group_panels_by_file(
    figures: Iterable[Figure], subsampled: Iterable[str] = ()
) -> dict[str, list[FigurePanel]]:
    """Return the panels of each file stem, sorted by row.

    For the settings named in `subsampled`, only every third value gets a panel.
    """
    panels_by_stem = defaultdict(list)
    for figure in figures:
        for stem, settings in figure.files.items():
            varied = {
                name: values[:: _SUBSAMPLING_STEP if name in subsampled else 1]
                for name, values in settings.items()
                if isinstance(values, list)
            }
            for row, values in enumerate(product(*varied.values())):
                panel_settings = dict(zip(varied, values, strict=True))
                labels = [
                    f"{_SYMBOLS.get(name, name)} = {value}"
                    for name, value in panel_settings.items()
                ]
                title = ", ".join([figure.name, *labels])
                panels_by_stem[stem].append(
                    FigurePanel(row, figure, {**settings, **panel_settings}, title)
                )
    return {
        stem: sorted(panels, key=lambda panel: panel.row) for stem, panels in panels_by_stem.items()
    }


def write_figure_files(
    files: Mapping[str, list[FigurePanel]],
    directory: Path,
    settings: Mapping[str, Any],
    overrides: Mapping[Expression, Any],
    progress: Progress = ignore_progress,
    stem_suffix: str = "",
) -> None:
    """Write each entry of `files` to `directory` as CSV and, unless it is a table, as PDF.

    `settings` apply to all panels. `overrides` are results that replace the shipped ones.
    `stem_suffix` is appended to each file's stem.
    """
    overrides = dict(overrides)
    for index, (stem, panels) in enumerate(files.items()):
        progress(index / len(files), "Drawing")
        results = [_evaluate_panel(panel, settings, overrides) for panel in panels]
        if len(results) == 1:
            results[0].save(directory / f"{stem}{stem_suffix}.csv")
            if results[0].plot is not None:
                results[0].save(directory / f"{stem}{stem_suffix}.pdf")
            continue
        plots = [
            apply_options(result.plot, title=p.title)
            for result, p in zip(results, panels, strict=True)
        ]
        grid = hv.Layout(plots).cols(_count_columns(panels))
        for suffix in ("csv", "pdf"):
            save_figure(grid, directory / f"{stem}{stem_suffix}.{suffix}")


def _evaluate_panel(
    panel: FigurePanel, settings: Mapping[str, Any], overrides: dict[Expression, Any]
) -> FigureResult:
    spec = panel.figure.get_spec({**settings, **panel.settings})
    result = FigureResult(spec, Evaluator(overrides=overrides))
    overrides[spec.data] = result.data  # reused by other figures with equal data
    return result


def _count_columns(panels: list[FigurePanel]) -> int:
    """Return one column per figure if all have equally many rows, or else 2 or 3 columns."""
    first_row_length = sum(panel.row == 0 for panel in panels)
    if first_row_length > 1 and len(panels) == first_row_length * (panels[-1].row + 1):
        return first_row_length
    return 2 if len(panels) % 3 else 3
