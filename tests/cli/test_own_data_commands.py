from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from synthetic_runs import make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.cli import main
from glassexplore.learn.noise import with_noise


@pytest.fixture
def run_cli(tmp_path, monkeypatch, capsys):
    """Runs a command line beside run0.xyz and run1.xyz, and returns its output or error."""
    monkeypatch.chdir(tmp_path)
    for seed in range(2):
        gx.write(f"run{seed}.xyz", make_vibrating_lattice_frames(seed, count=9, cooling=0.1))

    def run_command(line):
        monkeypatch.setattr("sys.argv", ["glassexplore", *line.split()])
        try:
            main()
        except SystemExit as stop:
            if stop.code:
                return str(stop.code)
        return capsys.readouterr().out

    return run_command


def test_inspect_prints_how_the_file_was_interpreted(run_cli, tmp_path):
    output = run_cli(
        "inspect run0.xyz --length-scale 50 --periodic x --walls -25 575 --diameters 50"
    )
    for fact in ("extended XYZ", "14 × 12.1244", "periodic in x\n", "-0.5 and 11.5", "every 10"):
        assert fact in output
    (tmp_path / "cut.xyz").write_text((tmp_path / "run0.xyz").read_text()[:-500])
    assert "Complete frames kept: 8" in run_cli("inspect cut.xyz")
    assert "no file at missing.xyz" in run_cli("inspect missing.xyz")


@pytest.mark.parametrize("flags", ["--cutoff -1", "--drive -2", "--length-scale 0"])
def test_invalid_setting_is_reported_without_param_internals(run_cli, flags):
    flag, value = flags.split()
    message = run_cli(f"analyze run0.xyz {flags}")
    assert flag[2:].replace("-", "_") in message and value in message
    assert "Settings" not in message and "parameter" not in message


def test_analyze_writes_what_the_library_computes_and_overwrites_nothing(run_cli, tmp_path):
    assert "first minimum" in run_cli("analyze run0.xyz --lag 20 --pair 1 --particles xyz --gif")
    out, study = tmp_path / "analysis", gx.analyze(gx.read("run0.xyz"), lag=20)
    exported = pd.read_csv(out / "d2min.csv")["log₁₀ D²min"]
    np.testing.assert_allclose(exported, np.log10(study.maps(1).d2min))
    np.testing.assert_allclose(pd.read_csv(out / "msd.csv").iloc[:, 1], study.msd().msd)
    assert len(gx.read(out / "particles.xyz")) == len(gx.load_results(out / "results.nc").pair) == 7
    assert {"g.svg", "neighbor_change.svg", "run.gif"} <= {path.name for path in out.iterdir()}
    assert "not empty" in run_cli("analyze run0.xyz")


@pytest.mark.parametrize("task", ["plasticity --from-first", "age --edges 40"])
def test_analyze_trains_on_one_run_and_tests_on_the_other(run_cli, task):
    output = run_cli(
        f"analyze run0.xyz --train {task} --more-runs run1.xyz --figures none --seed 3"
    )
    assert "Split by run" in output and "best baseline" in output
    assert gx.load_model("analysis/model.nc").training["seed"] == 3


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.glob("[!.]*")}


def test_overwrite_leaves_the_results_of_one_data_set_and_the_users_files(run_cli, tmp_path):
    out = tmp_path / "analysis"
    run_cli("analyze run0.xyz --figures none --gif --particles xyz")
    (out / "notes.txt").write_text("mine")
    before = read_files(out)
    assert "pairs of frames" in run_cli("analyze run1.xyz --overwrite --pair 99")
    assert "two classes" in run_cli("analyze run1.xyz --overwrite --train age --edges 1000")
    assert read_files(out) == before
    gx.write("one.xyz", make_vibrating_lattice_frames(count=1))
    assert "A single snapshot" in run_cli("analyze one.xyz --overwrite --figures none")
    assert set(read_files(out)) == {
        "notes.txt",
        "results.nc",
        "summary.csv",
        "snapshot.csv",
        "g.csv",
    }


def test_gas_gets_g_and_msd_with_units_and_drift_but_no_maps(run_cli, tmp_path):
    rng, box = np.random.default_rng(0), gx.Box((20, 20))
    paths = 20 * rng.random((300, 2)) + rng.normal(0.1, 0.1, (6, 300, 2)).cumsum(axis=0)
    gx.write("gas.xyz", [gx.Frame(p, box, time=t, unwrapped=True) for t, p in enumerate(paths)])
    assert "State the cutoff" in run_cli("analyze gas.xyz --length-unit 2µm --time-unit s")
    out = tmp_path / "analysis"
    msd = pd.read_csv(out / "msd.csv", index_col="lag Δt (s)")
    np.testing.assert_allclose(msd.loc[1, ["MSD (µm²)", "drift (µm²)"]], 0.08, rtol=0.15)
    assert "drift left out" in (out / "msd.svg").read_text()
    assert (out / "g.svg").exists() and not (out / "d2min.svg").exists()


def test_a_single_snapshot_gets_a_prediction_and_an_age(run_cli, tmp_path):
    gx.write("foam.xyz", [gx.Foam.steady().frame])
    assert "written to" in run_cli("analyze foam.xyz --model geometry --figures none --seed 1")
    predicted = pd.read_csv("analysis/prediction.csv").iloc[:, -1]
    expected = gx.plasticity_model("geometry").predict(gx.read("foam.xyz")[0])
    np.testing.assert_allclose(predicted, expected, atol=1e-5)

    gx.write("glass.xyz", [gx.Glass(n=1000).advance(3).replace(time=0)])
    assert "written to" in run_cli("analyze glass.xyz --model age --figures none --out aged")
    age = gx.age_model(1000).estimate(gx.read("glass.xyz")[0]).log_age
    np.testing.assert_allclose(pd.read_csv("aged/ages.csv")["passive age (τ)"], 10**age)


@pytest.mark.parametrize("noise, name", [(0, "mechanics"), (0.02, "measured")])
def test_auto_selects_and_reports_the_model_that_the_frame_supports(run_cli, noise, name):
    gx.write(
        "foam.xyz", [with_noise(gx.Foam.steady(phi=1.1, n=300, obstacle_diameter=3).frame, noise)]
    )
    assert f"Chose {name!r}" in run_cli("analyze foam.xyz --model auto --figures none")
    expected = gx.plasticity_model(name).predict(gx.read("foam.xyz")[0])
    predicted = pd.read_csv("analysis/prediction.csv").iloc[:, -1]
    np.testing.assert_allclose(predicted, expected, atol=1e-5)


def test_control_characters_reach_neither_the_terminal_nor_an_svg(run_cli, tmp_path):
    text = (tmp_path / "run0.xyz").read_text().replace("\nA ", "\nA\x9b2J\x7f ")
    (tmp_path / "odd\x1b.xyz").write_text(text)
    output = run_cli("analyze odd\x1b.xyz --train age")
    assert "written to" in output and output.replace("\n", "").isprintable()
    for figure in (tmp_path / "analysis").glob("*.svg"):
        ElementTree.parse(figure)
    assert "x9b2J" in (tmp_path / "analysis" / "g.svg").read_text()


def test_custom_model_predicts_a_snapshot(run_cli):
    run_cli("analyze run0.xyz --train plasticity --figures none")
    gx.write("one.xyz", make_vibrating_lattice_frames(5, count=1))
    run_cli("analyze one.xyz --model analysis/model.nc --figures none --out predicted")
    expected = gx.load_model("analysis/model.nc").predict(gx.read("one.xyz")[0])
    np.testing.assert_allclose(pd.read_csv("predicted/prediction.csv").iloc[:, -1], expected, 1e-5)


def test_dynamics_and_order_are_written_when_asked_for(run_cli):
    glass = gx.Glass(n=1000, t_quench=1)
    gx.write("liquid.xyz", [glass.advance(0.2) for _ in range(8)])
    assert "k = 6" in run_cli("analyze liquid.xyz --order --wavenumber 6 --figures none")
    expected = gx.intermediate_scattering(gx.read("liquid.xyz"), 6.0).fs
    np.testing.assert_allclose(pd.read_csv("analysis/relaxation.csv")["Fₛ"], expected, rtol=1e-5)
    assert pd.read_csv("analysis/inherent_structure.csv").iloc[:, 1].diff()[1] < -0.5
    assert pd.read_csv("analysis/voronoi.csv").filter(like="area").sum().item() == pytest.approx(
        1000 / 1.2
    )
    assert "force law" in run_cli("analyze run0.xyz --order --figures none --out other")
    run_cli("analyze liquid.xyz --order --figures none --out soft --potential lennard-jones")
    frame = gx.read("liquid.xyz", potential="lennard-jones")[0]
    energies = pd.read_csv("soft/inherent_structure.csv").iloc[:, 1]
    assert energies[1] < min(energies[0], gx.local_energy(frame).mean())


def test_analyze_colors_detections_of_a_stated_sheet(run_cli, tmp_path):
    table = pd.concat(
        pd.DataFrame(frame.positions[k:], columns=["x", "y"]).assign(frame=k)
        for k, frame in enumerate(make_vibrating_lattice_frames(count=3))
    )
    table["-mass"] = 2 * table.x
    with pd.ExcelWriter("a.xlsx") as workbook:
        for name in ("raw", "final"):
            table.to_excel(workbook, sheet_name=name)
    assert "dataset='raw'" in run_cli("inspect a.xlsx")
    assert "['-mass']" in run_cli("analyze a.xlsx --dataset final --color-by size")
    assert "needs tracks" in run_cli(
        "analyze a.xlsx --dataset final --color-by=-mass --figures none"
    )
    exported = pd.read_csv(tmp_path / "analysis" / "snapshot.csv")
    np.testing.assert_allclose(exported["'-mass"], 2 * exported.x)
    assert (tmp_path / "analysis" / "g.csv").exists()
