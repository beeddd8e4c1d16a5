"""The examples, commands, links and figures of the README and the manual."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import holoviews as hv
import pytest

from glassexplore.cli import app
from glassexplore.ui.explorer import PAGES as PAGE_CLASSES

ROOT = Path(__file__).parent.parent
PAGES = [
    page
    for pattern in ("README.md", "CONTRIBUTING.md", "docs/*.md", "docs/how-to/*.md", "data/**/*.md")
    for page in sorted(ROOT.glob(pattern))
]
FIGURES = sorted(ROOT.glob("docs/figures/*.py"))


def find_code_blocks(page, language):
    text = page.read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def find_commands(page):
    lines = "".join(find_code_blocks(page, "sh")).replace("\\\n", "").splitlines()
    words = [shlex.split(line, comments=True) for line in lines if line.startswith("glassexplore")]
    return [command[1:] for command in words]


def get_page_name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if find_code_blocks(page, "python")], ids=get_page_name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for script in find_code_blocks(page, "lammps"):
        if not (shutil.which("lmp") or os.environ.get("CI")):
            pytest.skip("needs LAMMPS")
        subprocess.run(["lmp", "-screen", "none"], input=script, text=True, check=True)
    for command in find_commands(page) if page.stem == "campaign" else []:
        if command[0] == "campaign" and "--scheduler" not in command:
            app(command, result_action="return_value")
    namespace = {}
    for example in find_code_blocks(page, "python"):
        exec(compile(example, get_page_name(page), "exec"), namespace)


@pytest.mark.parametrize("page", [page for page in PAGES if find_commands(page)], ids=get_page_name)
def test_commands_and_their_flags_exist(page):
    for command in find_commands(page):
        app.parse_args(command, exit_on_error=False)


@pytest.mark.parametrize("page", PAGES, ids=get_page_name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("script", FIGURES, ids=get_page_name)
def test_figures_are_shown_and_can_be_drawn_again(script):
    assert any(f"figures/{script.stem}.png)" in page.read_text("utf-8") for page in PAGES)
    assert isinstance(runpy.run_path(str(script))["plot"], hv.core.Dimensioned)


def test_page_attributes_that_the_manual_lists_exist():
    text = (ROOT / "docs/app-live.md").read_text("utf-8")
    rows = re.findall(r"^\| (foam|glass) \| (`.*?) \|", text, re.MULTILINE)
    assert len(rows) >= 5
    for page_name, cell in rows:
        for attribute in re.findall(r"`(\w+)[.`]", cell):
            assert hasattr(PAGE_CLASSES[page_name], attribute), (page_name, attribute)
