from itertools import chain

import pandas as pd
import pytest

import glassexplore as gx
from glassexplore.figures.file_export import group_panels_by_file
from glassexplore.figures.papers import reproduce
from glassexplore.figures.papers.views import AGE_VIEWS, FOAM_VIEWS
from glassexplore.settings.foam import DEFAULT_PRESET
from glassexplore.studies import age_results
from glassexplore.studies.foam_paper import RESULT_KIND, STUDIES
from glassexplore.support.storage import load_dataset

RELEASED_STEMS = {  # the figures that version 0.2 wrote
    "foam": "fig1_maps fig2_pearson fig2_residual fig3_d2min fig4_f1 fig5_events fig6_perturbation "
    "fig6_correlation fig7_training_curves fig8_metrics models transfer noise sweep gliding",
    "age": "fig1_snapshots fig1_g fig1_msd fig2_T0.1 fig2_T0.375 fig3_change fig4_accuracy "
    "fig5_beeswarm_paper fig5_beeswarm_energy fig5_t_quench fig5_bin table2 confusion_T0.25_f0.5 "
    "fig4_bias continuous_models continuous_error",
}


@pytest.mark.parametrize("paper, views", [("foam", FOAM_VIEWS), ("age", AGE_VIEWS)])
def test_every_card_has_a_file_and_no_file_was_lost(paper, views):
    assert all(f.files for view, figures in views.items() if view != "Train" for f in figures)
    assert set(RELEASED_STEMS[paper].split()) <= set(group_panels_by_file(chain(*views.values())))


def test_foam_paper_is_computed_and_drawn_from_scratch(tmp_path):
    fractions, directory = [], tmp_path / DEFAULT_PRESET
    files = gx.reproduce_foam(tmp_path, True, lambda fraction, task: fractions.append(fraction))
    assert files == sorted(directory.glob("[!.]*"))
    assert {file.stem for file in files if file.suffix == ".pdf"} >= set(
        RELEASED_STEMS["foam"].split()
    )
    assert fractions == sorted(fractions) and fractions[-1] == 1
    results = {s: load_dataset(directory / f"{s}.nc", RESULT_KIND) for s in STUDIES}
    for study, result in results.items():
        assert set(result) == set(gx.foam_results(study))
    scores = results["regression"].pearson.mean(["run", "lag"])
    assert scores.sel(rung="+ obstacle and wall") > 0.7 > 0.58 > scores.sel(rung="3 components")
    exported = (
        pd.read_csv(directory / "fig2_pearson.csv").groupby("rung")["Pearson correlation"].mean()
    )
    assert exported["3 components"] == pytest.approx(scores.sel(rung="3 components").item())
    with pytest.raises(FileExistsError):
        gx.reproduce_foam(tmp_path, True)


def test_the_age_paper_is_drawn_from_the_new_results_and_replaces_the_old(tmp_path, monkeypatch):
    """The studies have tests of their own. Here they return errors of half the shipped size."""

    def make_study_with_halved_error(name):
        shipped = gx.age_results(name, 1000)
        return lambda runs, progress: shipped.assign(squared_error=shipped.squared_error / 4)

    for name in age_results.STUDIES:
        monkeypatch.setitem(age_results.STUDIES, name, make_study_with_halved_error(name))
    monkeypatch.setattr(reproduce, "train_age_model", lambda runs, name: gx.age_model(runs.n, name))
    for name in ("results/single_temperature_n10000.nc", "figures/fig1_g_n10000.csv", "mine.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    with pytest.raises(FileExistsError):
        gx.reproduce_glass(tmp_path, sizes=[1000])

    fractions = []
    files = gx.reproduce_glass(
        tmp_path, lambda fraction, task: fractions.append(fraction), sizes=[1000], overwrite=True
    )
    assert fractions == sorted(fractions) and fractions[-1] == 1
    assert files == sorted(tmp_path.glob("*/*")) and (tmp_path / "mine.txt").exists()
    assert all("_n1000." in file.name and file.stat().st_size for file in files)
    assert gx.load_model(tmp_path / "models/energy_n1000.nc").name == "energy"
    table = pd.read_csv(tmp_path / "figures/continuous_error_n1000.csv")
    row = table[(table.model == "pairs") & (table["quench temperature Tq"] == 0.25)]
    shipped = gx.age_results("compare_age_models", 1000).sel(told="yes", condition="0.25")
    expected = float((shipped.squared_error.sel(model="pairs") ** 0.5).mean()) / 2
    assert row["rms error (decades)"].item() == pytest.approx(expected)


def test_missing_runs_are_reported_before_anything_is_written(tmp_path):
    with pytest.raises(gx.InputError):
        gx.reproduce_glass(tmp_path / "out", runs=tmp_path)
    assert not (tmp_path / "out").exists()
