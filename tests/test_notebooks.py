import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from glassexplore.cli.notebooks import open_notebooks
from glassexplore.support.errors import GlassexploreError

NOTEBOOKS = sorted(Path(__file__).parent.parent.glob("notebooks/*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@each_notebook
def test_notebook_is_stored_clean_and_its_solutions_check_themselves(path):
    code = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    solutions = [cell.source for cell in code if "solution" in cell.metadata.get("tags", [])]
    assert solutions
    assert all("\nassert " in solution for solution in solutions)


@each_notebook
def test_notebook_runs(path, tmp_path):
    """CI leaves this out, as building the manual runs them."""
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert any(cell.get("outputs") for cell in notebook.cells)


def test_command_opens_copies_and_keeps_changes(tmp_path, monkeypatch):
    launches = []
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", launches.append)
    (tmp_path / "tour.ipynb").write_text("my answers")
    open_notebooks(tmp_path)
    assert sorted(file.name for file in tmp_path.iterdir()) == [file.name for file in NOTEBOOKS]
    assert (tmp_path / "tour.ipynb").read_text() == "my answers"
    assert f"--ServerApp.root_dir={tmp_path.resolve()}" in launches[0]


def test_command_says_how_to_get_jupyterlab(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlab.labapp", None)
    with pytest.raises(GlassexploreError, match="pip install jupyterlab"):
        open_notebooks(tmp_path)
