"""The public API: its reference, its docstrings, and that the manual uses nothing else."""

import doctest
import inspect
import json
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from api_usage import find_private_names, is_public

import glassexplore as gx
from glassexplore.support.public_api import MODULE_PATHS, find_public_name, load_public_objects

ROOT = Path(__file__).parent.parent
OBJECTS = load_public_objects()
TOP_LEVEL = {name: getattr(gx, name) for name in gx.__all__ if callable(getattr(gx, name))}
ERRORS = [name for name, value in TOP_LEVEL.items() if Exception in getattr(value, "__mro__", ())]
WITHOUT_UNITS = [*ERRORS, "load_model", "page", "reproduce_foam", "reproduce_glass"]
WITH_EXAMPLE = [
    name
    for name, value in OBJECTS.items()
    if name == find_public_name(value)
    and (callable(value) or inspect.ismodule(value))
    and ">>>" in (inspect.getdoc(value) or "")
]
MANUAL = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("docs/how-to/*.md")),
]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def read_code_and_text(path):
    text = path.read_text("utf-8")
    if path.suffix == ".md":
        return "\n".join(re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)), text
    cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text)["cells"]]
    code = "\n".join(source for cell_type, source in cells if cell_type == "code")
    return code, "\n".join(source for _, source in cells)


def test_the_reference_lists_every_public_name_once():
    reference = runpy.run_path(str(ROOT / "docs/_sphinx/reference.py"))
    text = "".join(reference["format_pages"]().values())
    entries = re.findall(r"(?:\{py:(?:class|function|data)\} |^Also `)([\w.]+)", text, re.MULTILINE)
    expected = [name for name, value in OBJECTS.items() if not inspect.ismodule(value)]
    assert sorted(entries) == sorted(expected)


def test_every_public_name_has_a_docstring():
    assert [name for name, value in OBJECTS.items() if not inspect.getdoc(value)] == []


@pytest.mark.parametrize("name", TOP_LEVEL)
def test_top_level_docstring_has_units_limits_and_an_example(name):
    docstring = inspect.getdoc(TOP_LEVEL[name])
    sections = re.findall(r"^(Units|Limits): ", docstring, re.MULTILINE)
    assert "Units" in sections or name in WITHOUT_UNITS
    assert "Limits" in sections or name in ERRORS
    examples = doctest.DocTestParser().get_examples(docstring)
    assert any(f"gx.{name}" in example.source for example in examples)


@pytest.mark.parametrize("name", WITH_EXAMPLE)
def test_docstring_example_runs_and_uses_public_names(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    docstring = inspect.getdoc(OBJECTS[name])
    test = doctest.DocTestParser().get_doctest(docstring, {"gx": gx, "np": np}, name, None, 0)
    assert find_private_names("".join(example.source for example in test.examples)) == []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(test).failed


@pytest.mark.parametrize("path", MANUAL + NOTEBOOKS, ids=lambda path: str(path.relative_to(ROOT)))
def test_manual_and_notebooks_use_only_public_names(path):
    code, text = read_code_and_text(path)
    assert find_private_names(code) == []
    mentions = re.findall(r"`(?:gx|glassexplore)((?:\.\w+)+)", text)
    placeholders = [".NAME"]
    assert [
        m for m in mentions if m not in placeholders and not is_public(f"glassexplore{m}")
    ] == []


@pytest.mark.parametrize("path", MODULE_PATHS)
def test_module_paths_keep_their_names(path):
    assert OBJECTS[path].__name__ == path.rpartition(".")[2]


@pytest.mark.parametrize(
    "source, expected",
    [
        ("import glassexplore as gx; gx.Foam.steady().advance(1); gx.potentials.KOB_ANDERSEN", []),
        ("from glassexplore.plots import own_data; own_data.d2min_map", []),
        ("from glassexplore.plots import own_data as p; p.hv", ["glassexplore.plots.own_data.hv"]),
        ("from glassexplore.support.jit import x", ["glassexplore.support.jit.x"]),
        ("import glassexplore.cli", ["glassexplore.cli"]),
        ("import glassexplore; glassexplore.cli", ["glassexplore.cli"]),
        ("gx.potentials.np", ["glassexplore.potentials.np"]),
        ("gx.Foam.missing", ["glassexplore.Foam.missing"]),
        ("foam._step(1)", ["foam._step"]),
    ],
)
def test_private_names_are_detected(source, expected):
    assert find_private_names(source) == expected
