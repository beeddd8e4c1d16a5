"""Pages in the cells of a real JupyterLab."""

import os
import sys

import nbformat
import pytest
from app_driver import LAPTOP, run_server_process
from browsing import (
    TIMEOUT_SECONDS,
    count_rendered_frames,
    locate_card,
    select_option,
    wait_for_cards,
    wait_until,
)
from playwright.sync_api import expect

from glassexplore.ui.explorer import PAGES
from glassexplore.ui.server import find_free_port

OTHER_PAGES = [name for name in PAGES if name != "foam"]
CELLS = [
    "import glassexplore as gx\nfoam = gx.page('foam', view='Flow')\nfoam",
    "foam.f_ext = 0.0001",
    "print('field is', foam.field, 'with', len(foam.frame), 'discs')",
    *(f"foam.playing = False\npage = gx.page({name!r})\npage" for name in OTHER_PAGES),
]


@pytest.fixture
def lab(browser, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "pages.ipynb")
    port = find_free_port()
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--expose-app-in-browser",
    ]
    command += ["--ip=127.0.0.1", f"--port={port}", "--LabApp.news_url=None"]
    command += ["--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    directory_variables = [
        "JUPYTER_CONFIG_DIR",
        "JUPYTER_RUNTIME_DIR",
        "JUPYTER_DATA_DIR",
        "IPYTHONDIR",
    ]
    environment = os.environ | {name: str(tmp_path / name) for name in directory_variables}
    with (
        run_server_process(command, r"(?<=token=)\w{20,}", cwd=tmp_path, env=environment) as (
            token,
            _,
        ),
        browser.new_page(viewport=LAPTOP) as tab,
    ):
        base_url = f"http://127.0.0.1:{port}/"
        tab.set_default_timeout(1000 * TIMEOUT_SECONDS)
        tab.route(lambda url: not url.startswith(base_url), lambda route: route.abort())
        tab.goto(f"{base_url}lab/tree/pages.ipynb?token={token}")
        expect(tab.get_by_text("| Idle")).to_be_visible()
        yield tab


def run_next_cell(tab):
    tab.evaluate("void jupyterapp.commands.execute('notebook:run-cell-and-select-next')")


def test_pages_work_in_cells_offline(lab):
    run_next_cell(lab)
    wait_until(lab, lambda: count_rendered_frames(lab) > 30)
    expect(lab.locator(".badge")).to_have_text("flowing")
    select_option(lab, "Colour by", "Diameter")
    run_next_cell(lab)
    expect(lab.locator(".badge")).to_have_text("arrested")
    expect(locate_card(lab, "Flow")).to_contain_text("Mean velocity / fext: 0.0")
    run_next_cell(lab)
    expect(lab.get_by_text("field is diameter with 900 discs")).to_be_attached()
    for name in OTHER_PAGES:
        run_next_cell(lab)
        wait_for_cards(lab.locator(".jp-Cell").filter(has_text=f"gx.page({name!r})"))
