import base64
import threading

import numpy as np
import pandas as pd
import pytest
from synthetic_runs import make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.plots.export import render_figure
from glassexplore.plots.export.tables import extract_table
from glassexplore.settings.own_data import MAX_UPLOAD_BYTES
from glassexplore.ui.pages.own_data import exports, file_input, sources
from glassexplore.ui.pages.own_data.page import OwnDataPage
from glassexplore.ui.query_string import to_query


@pytest.fixture
def file(tmp_path):
    gx.write(tmp_path / "run.xyz", make_vibrating_lattice_frames(count=9))
    return tmp_path / "run.xyz"


def upload_file(page, file, batch="1"):
    send, content = page.file_input.upload._handle_msg, file.read_bytes()
    send({"batch": batch, "files": [[file.name, len(content)]]})
    chunk = {"file": 0, "start": 0, "stop": 1 << 20}
    send({"batch": batch, "chunk": chunk, "data": base64.b64encode(content)})


@pytest.mark.parametrize(
    "text, cause", [("1,5 3", "1,5 3"), ("10", "2 numbers"), ("1 2 3", "2 numbers")]
)
def test_invalid_setting_shows_its_cause_and_can_be_corrected(file, text, cause):
    page = OwnDataPage(source=file, walls=text).wait()
    status = page.cards["Particles"].status
    assert page.param.walls.label in status and cause in status
    page.walls = ""
    assert page.wait().cards["Particles"].state == "ready"


def test_an_upload_past_the_limit_is_refused_and_the_open_file_stays(file):
    page = OwnDataPage(source=file, flow="-x").wait()
    page.file_input.upload._handle_msg({"batch": 1, "files": [["big.dump", MAX_UPLOAD_BYTES + 1]]})
    assert "The limit is 2 GB" in page.file_input.upload.status
    assert (page.source, page.flow, page.wait().cards["Particles"].state) == (file, "-x", "ready")


def test_upload_is_deleted_with_its_page_and_its_directory_is_not_in_the_code(file):
    page = OwnDataPage().wait()
    upload_file(page, file)
    assert "gx.read('run.xyz')" in page.wait().code()
    page.close()
    assert not page.source[0].exists()


def test_an_example_that_ends_late_does_not_replace_an_upload(file, monkeypatch):
    started, uploaded, finished = (threading.Event() for _ in range(3))

    def write_example_slowly(path, progress):
        started.set()
        uploaded.wait()
        finished.set()
        return {"walls": (0, 1), "obstacle": (1, 1, 1)}

    monkeypatch.setattr(file_input, "write_example", write_example_slowly)
    page = OwnDataPage().wait()
    page.example = True
    assert started.wait(60)
    upload_file(page, file)
    uploaded.set()
    assert finished.wait(60)
    assert [path.name for path in page.wait().source] == ["run.xyz"]
    assert page.walls == ""


def test_per_file_settings_are_reset_and_stay_out_of_links(file):
    page = OwnDataPage(flow="+y", estimator="mlp").wait()
    upload_file(page, file)
    assert page.flow == "+y"  # set before the first file, so it is kept
    page.param.update(cutoff=70, length_unit="2 µm")
    assert not {"flow", "cutoff"} & set(to_query(page))
    page.param.update(source=file, cutoff=70)
    assert (page.flow, page.length_unit, page.cutoff, page.estimator) == ("+x", "", 70, "mlp")


def test_a_change_repeats_only_the_stages_that_depend_on_it(file, monkeypatch):
    reads = []
    monkeypatch.setattr(sources, "read", lambda *a, **k: reads.append(k) or gx.read(*a, **k))
    page = OwnDataPage(source=file).wait()
    page.param.update(view="Structure", cutoff=70)
    assert "cutoff 70" in page.wait().cards["g(r)"].note and len(reads) == 1
    page.length_unit = "µm"
    assert "r (µm)" in page.wait().cards["g(r)"].figure_result.table.index.names and len(reads) == 2


def test_too_many_particles_are_not_sent_to_the_browser(file, monkeypatch):
    monkeypatch.setattr(exports, "MAX_DRAWN_PARTICLES", 100)
    page = OwnDataPage(source=file, view="Rearrangements").wait()
    assert "cannot draw" in page.cards["D²min"].status
    assert page.cards["Activity"].state == "ready"


def test_an_uploaded_table_is_colored_by_its_columns(file, tmp_path):
    frame = make_vibrating_lattice_frames(count=1)[0]
    table = pd.DataFrame(frame.positions, columns=["x", "y"]).assign(id=frame.ids)
    table = table.assign(mass=2.0 * frame.ids, phase=np.where(frame.ids % 2, "=odd", "even"))
    table.to_parquet(tmp_path / "a.parquet")
    page = OwnDataPage().wait()
    upload_file(page, tmp_path / "a.parquet")
    assert list(page.wait().param.color_by.objects) == ["", "mass", "phase"]
    page.color_by = "mass"
    assert (
        extract_table(page.wait().cards["Particles"].result)["mass"].tolist() == table.mass.tolist()
    )
    page.color_by = "phase"
    assert b"'=odd" in render_figure(page.wait().cards["Particles"].result, "csv")
    upload_file(page, file, batch="2")
    assert (page.wait().color_by, page.cards["Particles"].state) == ("", "ready")
