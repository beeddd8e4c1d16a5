"""Reads a page's source into runs, whose generated code reads the user's copies of the files."""

from pathlib import Path
from typing import Any

from glassexplore.figures.expression import (
    Call,
    Expression,
    FreeVariable,
    PrecomputedValue,
    WithSetup,
)
from glassexplore.formats.files import list_files
from glassexplore.formats.reading import read
from glassexplore.particles import Trajectory
from glassexplore.particles.text import escape_control_characters
from glassexplore.settings.own_data import MAX_UNPACKED_UPLOAD_BYTES
from glassexplore.studies.own_example import write_example
from glassexplore.support.errors import InputError

_PAGE_SOURCE = FreeVariable("page").get_attribute("source")


class ExamplePaths(list[Path]):
    """The path of the example file, which generated code must write before reading it."""


def format_source_name(source: Any) -> str:
    """Return the name under which the page shows `source`."""
    if isinstance(source, Trajectory):
        return escape_control_characters(source.source.name)
    if not (paths := _list_paths(source)):
        return "" if source is None else f"{type(source).__name__} from Python"
    return escape_control_characters(paths[0].absolute().name) + (
        f" and {len(paths) - 1:,} more" if paths[1:] else ""
    )


def read_runs(source: Any, grouping: str, read_options: dict[str, Any]) -> list[PrecomputedValue]:
    """Read `source` with `read_options`, and return an expression for each run.

    `grouping` says what a list of files is: "one run", "separate runs" or "detect", which means
    separate runs if the first file has more than one frame.
    """

    def read_run(name: str, part: Any, printed: Any, run_count: int = 1) -> PrecomputedValue:
        """Read `part`, which generated code refers to as `printed`."""
        frames = read(
            part, **read_options, max_unpacked_bytes=MAX_UNPACKED_UPLOAD_BYTES // run_count
        )
        expression: Expression = Call(read, printed, **read_options)
        if isinstance(source, ExamplePaths):
            expression = WithSetup(Call(write_example, printed, overwrite=True), expression)
        return expression.with_value(frames).assign_name(name)

    if isinstance(source, Trajectory):
        if read_options:
            raise InputError(
                "These frames have been read already. "
                f"Pass {', '.join(read_options)} to gx.read instead."
            )
        return [_PAGE_SOURCE.with_value(source).assign_name("frames")]
    if not (paths := _list_paths(source)):
        return [read_run("frames", source, _PAGE_SOURCE)]
    if not isinstance(source, list):
        return [read_run("frames", source, str(source))]
    if len(paths) == 1:
        return [read_run("frames", source, paths[0].name)]
    paths = list_files(source)
    if grouping != "one run":
        first = read_run("run_1", paths[0], paths[0].name, len(paths))
        if grouping == "separate runs" or len(first.value) > 1:
            others = enumerate(paths[1:], start=2)
            return [first, *(read_run(f"run_{k}", p, p.name, len(paths)) for k, p in others)]
    return [read_run("frames", paths, [path.name for path in paths])]


def _list_paths(source: Any) -> list[Path]:
    parts = source if isinstance(source, list) else [source]
    return [Path(part) for part in parts if isinstance(part, str | Path)]
