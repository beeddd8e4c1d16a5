import io

import numpy as np
import pandas as pd
from browsing import download_file, locate_card, select_option, wait_for_cards
from playwright.sync_api import expect
from synthetic_runs import make_vibrating_lattice_frames

import glassexplore as gx

# Lets the test decide when the browser may read the next chunk of a file.
HOLD_CHUNKS = """() => {
  const read = FileReader.prototype.readAsDataURL
  window.allowed = 2
  FileReader.prototype.readAsDataURL = function (chunk) {
    const wait = setInterval(() => {
      if (window.allowed > 0) window.allowed--, clearInterval(wait), read.call(this, chunk)
    })
  }
}"""


def upload_file(tab, path):
    tab.get_by_label("Trajectory files").set_input_files(path)
    expect(tab.locator(".drop b")).to_have_text(path.name)


def open_view(tab, view):
    button = tab.get_by_role("button", name=view, exact=True)
    button.click()
    expect(button).to_have_attribute("aria-current", "true")


def fill_field(tab, label, text):
    tab.get_by_role("textbox", name=label).fill(text)
    tab.get_by_role("textbox", name=label).press("Enter")


def download_table(tab, title):
    wait_for_cards(tab)
    return pd.read_csv(io.BytesIO(download_file(tab, title, "csv")))


def download_export(tab, label):
    with tab.expect_download() as started:
        tab.get_by_role("button", name=label).click()
    return started.value.path()


def test_upload_set_units_analyze_and_download(visit, tmp_path):
    frames = make_vibrating_lattice_frames(count=8, side=30)
    gx.write(tmp_path / "run.xyz", frames)
    (tmp_path / "<b>notes.txt").write_text("<img src=x> is no trajectory\n")
    tab = visit(page="own-data", source="run.xyz")
    summary = locate_card(tab, "What was understood")
    expect(summary).to_contain_text("Drop a trajectory")  # a link cannot name a file
    tab.get_by_label("Trajectory files").set_input_files(tmp_path / "<b>notes.txt")
    expect(summary).to_contain_text("is not a trajectory: it starts with '<img src=x>")
    upload_file(tab, tmp_path / "run.xyz")
    expect(summary).to_contain_text("every 10")
    fill_field(tab, "1 pixel =", "0.02 µm")
    fill_field(tab, "1 frame =", "0.5 s")
    expect(summary).to_contain_text("every 0.5")

    open_view(tab, "Structure")
    expect(locate_card(tab, "g(r)")).to_contain_text("first minimum")
    fill_field(tab, "Neighbour cutoff", "1.4")
    expect(locate_card(tab, "g(r)")).to_contain_text("cutoff 1.4")
    assert "r (µm)" in download_file(tab, "g(r)", "svg").decode()
    assert list(download_table(tab, "Mean squared displacement"))[:2] == ["lag Δt (s)", "MSD (µm²)"]

    open_view(tab, "Rearrangements")
    expect(locate_card(tab, "D²min")).to_contain_text("t = 0 to 0.5 s")
    tab.get_by_role("slider").press("ArrowRight")
    expect(locate_card(tab, "D²min")).to_contain_text("t = 0.5 to 1 s")
    expected = np.log10(0.02**2 * gx.d2min(frames[1], frames[2], 70))
    np.testing.assert_allclose(
        download_table(tab, "D²min")["log₁₀ (D²min / µm²)"], expected, atol=1e-5
    )
    exported = gx.read(download_export(tab, "Extended XYZ"))
    assert (len(exported), exported[0].units.length) == (7, "µm")
    tab.get_by_role("switch", name="Compare with the first frame").click()
    expect(locate_card(tab, "D²min")).to_contain_text("t = 0 to 1 s")

    open_view(tab, "Learn")
    expect(locate_card(tab, "Scores")).to_contain_text("baseline: persistence")
    expect(locate_card(tab, "Scores")).to_contain_text("best baseline")
    expect(tab.locator(".drop b")).to_have_text("run.xyz")
    expect(locate_card(tab, "SHAP values")).to_contain_text("100 particles of your test data")
    assert b"Your frames" in download_file(tab, "SHAP values", "svg")
    assert gx.load_model(download_export(tab, "Model (netCDF)")).predict(exported[0]).shape == (
        900,
    )
    select_option(tab, "Task", "Train: age")
    expect(locate_card(tab, "Scores")).to_contain_text("baseline: commonest class")
    select_option(tab, "Task", "Shipped: age")
    expect(locate_card(tab, "Passive age")).to_contain_text("not the Kob-Andersen mixture")


def test_the_latest_file_is_shown_whatever_happens_while_it_is_sent(visit, tmp_path):
    gx.write(tmp_path / "old.xyz", make_vibrating_lattice_frames(count=3))
    gx.write(large := tmp_path / "large.xyz", make_vibrating_lattice_frames(count=8, side=30))
    # Padded past the 20 MB that one message can carry.
    large.write_text(large.read_text().replace("\nA ", "\n" + " " * 7000 + "A "))
    assert large.stat().st_size > 21e6
    tab = visit(page="own-data")
    tab.get_by_role("button", name="Try an example").click()
    expect(locate_card(tab, "Particles")).to_contain_text("Simulating the example")
    upload_file(tab, tmp_path / "old.xyz")
    select_option(tab, "Flow direction", "+y")
    fill_field(tab, "1 pixel =", "3 nm")
    expect(locate_card(tab, "What was understood")).to_contain_text("nm")

    tab.evaluate(HOLD_CHUNKS)
    tab.get_by_label("Trajectory files").set_input_files(large)
    expect(locate_card(tab, "Particles")).to_contain_text("Uploading large.xyz")
    expect(tab.get_by_role("textbox", name="1 pixel =")).to_have_value("")
    open_view(tab, "Structure")
    expect(locate_card(tab, "g(r)")).to_contain_text("Uploading large.xyz")
    open_view(tab, "Lessons")
    expect(tab.locator(".drop")).to_have_count(0)
    tab.evaluate("window.allowed = Infinity")
    open_view(tab, "Your data")
    expect(tab.locator(".drop b")).to_have_text("large.xyz")
    expect(locate_card(tab, "g(r)")).to_contain_text("first minimum")
    open_view(tab, "Data")
    shown, first = download_table(tab, "Particles"), gx.read(large)[0]
    np.testing.assert_allclose(shown[["x", "y"]], first.box.wrap(first.positions), atol=1e-6)


def test_undefined_measures_are_explained_and_a_snapshot_gets_a_prediction(visit, tmp_path):
    rng, box = np.random.default_rng(0), gx.Box((20, 20))
    gas = [gx.Frame(20 * rng.random((300, 2)), box, time=t) for t in range(4)]
    gx.write(tmp_path / "gas.xyz", gas)
    gx.write(tmp_path / "foam.xyz", [gx.Foam.steady().frame])
    tab = visit(page="own-data", view="Structure")
    upload_file(tab, tmp_path / "gas.xyz")
    expect(locate_card(tab, "g(r)")).to_contain_text("no clear first minimum")
    expect(locate_card(tab, "g(r)").get_by_role("button", name="SVG")).to_be_visible()
    msd = locate_card(tab, "Mean squared displacement")
    expect(msd).to_contain_text("wrapped positions do not tell how far")
    expect(msd.locator("canvas")).to_have_count(0)
    open_view(tab, "Rearrangements")
    expect(locate_card(tab, "D²min")).to_contain_text("State the cutoff")
    fill_field(tab, "Neighbour cutoff", "0.3")
    expect(locate_card(tab, "D²min")).to_contain_text("under three neighbours. Try a larger cutoff")

    upload_file(tab, tmp_path / "foam.xyz")
    expect(locate_card(tab, "D²min")).to_contain_text("A single snapshot")
    open_view(tab, "Learn")
    expect(locate_card(tab, "Scores")).to_contain_text("Choose a shipped one")
    select_option(tab, "Task", "Shipped: plasticity")
    expect(locate_card(tab, "Truth")).to_contain_text("no later frame")
    expect(locate_card(tab, "Scores")).to_contain_text("Chose 'mechanics'")
    predicted = gx.plasticity_model("mechanics").predict(gx.read(tmp_path / "foam.xyz")[0])
    np.testing.assert_allclose(download_table(tab, "Prediction").iloc[:, -1], predicted, atol=1e-5)


def test_select_a_sheet_and_color_by_one_of_its_columns(visit, tmp_path):
    spots = pd.DataFrame(make_vibrating_lattice_frames(count=1)[0].positions, columns=["x", "y"])
    with pd.ExcelWriter(tmp_path / "a.xlsx") as workbook:
        spots.to_excel(workbook, sheet_name="raw")
        spots.assign(mass=2 * spots.x).to_excel(workbook, sheet_name="final")
    tab = visit(page="own-data", source="run.xyz")
    upload_file(tab, tmp_path / "a.xlsx")
    expect(locate_card(tab, "Particles")).to_contain_text("'raw', 'final'")
    fill_field(tab, "Sheet or dataset", "final")
    select_option(tab, "Colour by", "mass")
    wait_for_cards(tab)
    exported = download_table(tab, "Particles")
    np.testing.assert_allclose(exported["mass"], 2 * exported.x)
