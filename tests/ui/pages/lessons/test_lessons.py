"""Each lesson's answer holds on the page that the lesson opens."""

import numpy as np
import pytest
from browsing import FakeBrowser
from shear_browsing import play_shear

import glassexplore as gx
from glassexplore.learn.scores import pearson, residual_pearson
from glassexplore.studies.age_scores import accuracy
from glassexplore.studies.memory import minimised_energy, response
from glassexplore.ui.explorer import Explorer, lesson_page
from glassexplore.ui.pages.lessons.texts import LESSONS


def get_badge(page):
    return FakeBrowser(page).queue[0]["badge"]


def test_a_foam_yields_at_the_obstacle():
    page = lesson_page(1).wait()
    frame, log_d2min = page.frame, page.analysis.truth.log_d2min
    gap = np.linalg.norm(frame.box.wrap(frame.positions) - frame.channel.obstacle_center, axis=1)
    gap -= page.obstacle_diameter / 2
    assert np.nanmean(log_d2min[gap < 2]) > np.nanmean(log_d2min[gap > 10]) + 1
    page.param.update(view="Perturb", obstacle_diameter=0)
    assert np.nanmean(page.wait().analysis.truth.log_d2min > -2) < 0.1 * np.nanmean(log_d2min > -2)


def test_a_foam_jams_under_a_weak_force_or_a_high_packing():
    page = lesson_page(2)
    assert (page.f_ext, get_badge(page)) == (0.001, "flowing")
    page.f_ext = 0.0002
    assert get_badge(page) == "arrested"
    page.param.update(f_ext=0.001, phi=1.6)
    assert get_badge(page) == "arrested"


def test_the_papers_model_learned_position_and_mechanics_learned_more():
    def compute_scores(analysis):
        maps = (
            analysis.get_prediction("d2min"),
            analysis.get_truth("d2min"),
            analysis.get_baseline_prediction("d2min"),
        )
        return pearson(maps[0], maps[1]) - pearson(maps[2], maps[1]), residual_pearson(*maps)

    page = lesson_page(3).wait()
    gain, residual = compute_scores(page.analysis)
    assert abs(gain) < 0.05 and residual < 0.3
    page.model = "mechanics"
    assert compute_scores(page.wait().analysis)[1] > 0.5


def test_the_future_survives_a_small_perturbation_but_not_a_large_one():
    def read_correlation(d):
        card = lesson_page(4, d=d).wait().cards["Mean of 10 replicas"]
        return float(card.note.split()[1])

    assert min(read_correlation(0.1), read_correlation(0.3)) > 0.85
    assert read_correlation(1.0) < 0.65


def test_the_model_reads_the_age_of_a_mystery_glass():
    page, errors = lesson_page(5), []
    for _ in range(5):
        measurement = page.wait().puzzle_measurement
        errors.append(measurement.estimate.log_age - np.log10(measurement.frame.time))
        assert "old" not in page.cards["Verdict"].result
        page.guess = "1–10"
        assert f"{measurement.frame.time:,g} old" in page.cards["Verdict"].result
        page.param.trigger("next_puzzle")
    assert np.median(np.abs(errors)) < np.log10(3) and len(page.answers) == 5


def test_a_random_split_scores_higher_than_held_out_runs():
    page = lesson_page(6)
    results = gx.age_results("single_temperature", page.n).sel(layers=page.layers, input="g")
    scores = accuracy(results.sel(condition=page.main_condition))
    gain = scores.sel(split="random").mean() - scores.sel(split="by run").mean()
    assert float(gain) == pytest.approx(0.1, abs=0.03)


def test_noise_ruins_mechanics_but_neither_measured_nor_simulating():
    def read_score(title):
        return float(page.wait().cards[title].note.partition("Pearson")[2].split()[0])

    page = lesson_page(7)
    assert read_score("Prediction") > 0.85
    for page.noise in (0.01, 0.03):
        assert read_score("Prediction") < 0.7 and read_score("Another model") > 0.8
        assert read_score("Simulating the noisy frame") == pytest.approx(
            read_score("Another model"), abs=0.1
        )


def test_a_warmed_glass_shows_the_kovacs_hump_and_a_melted_one_forgets():
    glass = gx.Glass(n=1000, **lesson_page(8).settings)
    initial_energy, aged_energy = (
        minimised_energy(glass.frame),
        minimised_energy(glass.advance(1000)),
    )
    *_, means = response(glass, replicas=3)  # half of the page's
    assert means.change.max() == pytest.approx(0.015, abs=0.005)
    assert means.change.iloc[-1] < 0.6 * means.change.max()
    glass.set_temperature(1)
    glass.run(70)
    melted_energy = np.mean([minimised_energy(glass.advance(5)) for _ in range(6)])
    assert abs(melted_energy - initial_energy) < 0.4 * (initial_energy - aged_energy)


def test_the_surroundings_decide_which_particles_move_first():
    page = lesson_page(9).wait()
    scores = page.cards["Score as replicas add up"].figure_result.table
    model, energy = (scores.filter(like=name).iloc[:, 0] for name in ("model", "energy"))
    assert model.iloc[-1] > max(0.45, model.iloc[0]) and energy.iloc[-1] < 0.25
    predictor, features = page.prediction.model.value, page.prediction.features.value
    importances = abs(next(predictor.explain(features[::10])).shap).mean("sample").to_series()
    assert importances[importances.index.str.contains(", ")].sum() > 2 / 3 * importances.sum()
    for feature in ("packing: energy, far", "softness: sliding, far"):
        curve = predictor.partial_dependence(feature, features)
        assert curve.iloc[-1] > curve.iloc[0]


def test_an_old_glass_bears_more_stress_until_the_shear_rejuvenates_it():
    play_shear(page := lesson_page(10))
    old, young = (run.curve for run in page.shear_position.runs)
    assert old.stress[old.strain <= 0.1].mean() > 1.2 * young.stress[young.strain <= 0.1].mean()
    energy_gaps = (young.energy - old.energy).to_numpy()
    assert energy_gaps[0] > 0.03 and energy_gaps[-1] < 0.7 * energy_gaps[0]
    assert old.energy.iloc[-1] > old.energy.iloc[0]
    drop_count = len(page.shear_position.drop_steps)
    assert drop_count > 5
    for page.drop in range(1, drop_count + 1):
        table = page.wait().cards["Stress drop"].figure_result.table
        distances = np.linalg.norm(table.filter(like="displacement"), axis=1)
        assert distances.max() > 2 * np.median(distances)


@pytest.mark.parametrize("number", LESSONS)
def test_a_link_opens_the_lesson(number):
    explorer = Explorer({"lesson": str(number)})
    explorer.close()
    assert type(explorer.current_page) is LESSONS[number].page
    assert LESSONS[number].answer in explorer.current_page.toolbar.lesson
    assert LESSONS[number].settings.items() <= explorer.current_page.param.values().items()
