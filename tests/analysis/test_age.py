from itertools import islice

import numpy as np
import pytest
from synthetic_runs import make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.features.units import rescale_frame

AGING_RUNS = [make_vibrating_lattice_frames(seed, count=18, cooling=0.15) for seed in range(4)]


def truncate_frame(frame, count):
    return gx.Frame(frame.positions[:count], frame.box, time=frame.time)


@pytest.fixture(scope="module")
def quench():
    glass = gx.Glass(n=1000, t_quench=0.25, seed=1)
    return [glass.advance(age - glass.time) for age in (1.5, 3, 6, 12, 25, 50, 100, 200)]


@pytest.mark.parametrize(
    ("runs", "options", "expected_text"),
    [
        (AGING_RUNS, {"edges": [60, 120]}, "3 folds of 4 runs"),
        (AGING_RUNS[0], {"edges": [90]}, "3 blocks of each class"),
        (
            [run[k : k + 4] for k in (0, 12) for run in AGING_RUNS],
            {"labels": ["fresh"] * 4 + ["old"] * 4},
            "3 folds of 8 runs",
        ),
    ],
)
def test_folds_give_a_spread_and_a_verdict(runs, options, expected_text):
    report = gx.train_age(runs, folds=3, **options)
    assert expected_text in report.split and report.verdict.startswith("The model beats")
    fold_accuracies = report.by_part.accuracy.xs("model", level="predictor")
    assert len(fold_accuracies) == 3 and report.scores.accuracy["model"] == pytest.approx(
        fold_accuracies.mean()
    )
    assert fold_accuracies.iloc[-1] == (report.tested.truth == report.tested.prediction).mean()


def test_boosted_trees_are_explained_in_one_round_that_shap_can_plot():
    report = gx.train_age(AGING_RUNS[:2], "boosting", edges=[90])
    assert len(list(islice(report.shap_rounds(), 2))) == 1
    explained = gx.shap_explanation(report.shap())
    np.testing.assert_array_equal(explained.data, report.samples)
    total = explained.base_values + explained.values.sum(axis=1)
    np.testing.assert_allclose(total, report.model.outputs(report.samples)[:, 1], atol=1e-4)


def test_random_labels_are_not_learned():
    """Each run has its own species, so a model that saw its test run would know its label."""
    runs = [make_vibrating_lattice_frames(seed, count=6) for seed in range(12)]
    report = gx.train_age(runs, labels=list("ab" * 6), folds=6)
    assert not report.verdict.startswith("The model beats")


def test_one_test_run_of_each_label_is_cut_into_blocks_with_both():
    runs = [run[k : k + 4] for k in (0, 12) for run in AGING_RUNS]
    report = gx.train_age(runs, labels=["fresh"] * 4 + ["old"] * 4)
    assert report.spread.accuracy.tolist() == [0, 0]


def test_training_does_not_depend_on_the_unit_of_length():
    runs = [[rescale_frame(frame, 7.3e8) for frame in run] for run in AGING_RUNS[:2]]
    original, rescaled = gx.train_age(AGING_RUNS[:2]), gx.train_age(runs)
    np.testing.assert_allclose(original.samples, rescaled.samples, atol=1e-6)
    assert original.tested.equals(rescaled.tested)


def test_training_skips_empty_and_sparse_frames():
    runs = [
        [truncate_frame(run[0], 0), *run[1:9], truncate_frame(run[9], 3), *run[10:]]
        for run in AGING_RUNS[:2]
    ]
    report = gx.train_age(runs, edges=[60, 120])
    assert "empty or sparse: 4" in report.split
    assert len(report.tested) == 16 and report.scores.accuracy["model"] > 0.7


def test_a_passive_quench_is_scored_against_its_times(quench):
    report = gx.apply_age(gx.age_model(1000), quench, 0.25)
    errors = report.tested.log_age - np.log10(report.tested.index)
    assert report.scores.iloc[0, 0] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert report.spread.notna().all(axis=None) and "passive quench" in report.split
    explained = gx.shap_explanation(report.shap(1))
    total = explained.base_values + explained.values.sum(axis=1)
    np.testing.assert_allclose(total, report.tested.log_age)


def test_an_active_glass_is_read_but_never_scored(quench):
    model, glass = gx.age_model(1000), gx.Glass(n=1000, t_quench=0.25, active_force=1.5)
    for frames, is_declared_active in (
        ([glass.advance(2), glass.advance(8)], False),
        (quench[:2], True),
    ):
        report = gx.apply_age(model, frames, 0.25, active=is_declared_active)
        assert report.scores.empty and "active" in report.verdict and "rms" not in repr(report)
        assert report.tested.log_age.iloc[1] == model.estimate(frames[1], 0.25).log_age
        with pytest.raises(gx.InputError, match="active glass"):
            gx.apply_age(model, frames, 0.25, fine_tune_on=1, active=is_declared_active)
    with pytest.raises(gx.InputError, match="active glass"):
        gx.fine_tune(model, [glass.frame], t_quench=0.25)


def test_a_snapshot_without_a_time_is_read(quench):
    report = gx.apply_age(gx.age_model(1000), quench[4].replace(time=0))
    assert report.scores.empty and "time" in report.verdict
    assert report.tested.log_age.tolist() == [gx.age_model(1000).predict(quench[4])]


def test_reading_survives_sparse_frames_and_another_unit(quench):
    frames = [truncate_frame(quench[0], 5), *quench[1:-1], truncate_frame(quench[-1], 0)]
    report = gx.apply_age(gx.age_model(1000), [rescale_frame(f, 1 / 3.4) for f in frames], 0.25, 1)
    reference = gx.apply_age(gx.age_model(1000), quench[1:-1], 0.25, 1)
    assert "do not fit: 2" in report.split and "length of 3.4" in report.split
    np.testing.assert_allclose(report.tested.log_age, reference.tested.log_age, atol=1e-3)
    with pytest.raises(gx.InputError, match="It has 1,000 particles"):
        gx.apply_age(gx.age_model(10_000), frames)


def test_a_report_distinguishes_a_liquid_in_equilibrium_from_one_just_cooled():
    model, glass = gx.age_model(1000), gx.Glass(n=1000, t_quench=0.5)
    frames = [glass.advance(time) for time in (1, 2)]
    with pytest.raises(gx.InputError, match="leave Tq out"):
        gx.apply_age(model, frames, 0.5)
    tested = gx.apply_age(model, frames).tested
    assert tested.temperature.to_numpy() == pytest.approx(0.5, abs=0.06)
    assert (tested.fictive_low > tested.temperature).all()
    assert not tested.equilibrated.any()
    hot = gx.Glass(n=1000, t_quench=1)
    frames = [hot.advance(time) for time in (1, 2, 4, 8)]
    assert gx.apply_age(model, frames).tested.equilibrated.sum() >= 2
    assert not gx.apply_age(model, frames, active=True).tested.equilibrated.any()


def replace_times(frames, times, unit=""):
    units = gx.Units(time=unit)
    return [frame.replace(time=t, units=units) for frame, t in zip(frames, times, strict=False)]


@pytest.mark.parametrize(
    ("times", "unit", "reason"),
    [
        ([100, 1000, 5000], "step", "step numbers"),
        ([1, 2, 30], "frame", "frame numbers"),
        ([0, 0, 0], "", "frame numbers"),
        ([1.8e9, 1.8e9 + 1, 1.8e9 + 20], "s", "Unix"),
    ],
)
def test_counts_and_dates_are_not_scored_as_ages(quench, times, unit, reason):
    model, frames = gx.age_model(1000), replace_times(quench, times, unit)
    report = gx.apply_age(model, frames, 0.25)
    assert report.scores.empty and reason in report.verdict and len(report.tested) == 3
    with pytest.raises(gx.InputError, match=reason):
        gx.apply_age(model, frames, 0.25, fine_tune_on=1)


@pytest.mark.parametrize(("count", "has_verdict"), [(1, False), (3, False), (8, True)])
def test_a_verdict_needs_a_range_of_ages(quench, count, has_verdict):
    report = gx.apply_age(gx.age_model(1000), quench[-count:], 0.25)
    assert report.scores.loc["model"].item() > 0
    assert report.verdict.startswith("No verdict") != has_verdict


def test_classes_of_unix_times_or_steps_are_named_as_such():
    unix = gx.train_age(replace_times(AGING_RUNS[0], 1.8e9 + np.arange(18)))
    assert unix.tested.truth.iloc[0] == "t < 1800000006"
    steps = gx.train_age(replace_times(AGING_RUNS[0], 2**32 + np.arange(18), "step"))
    assert steps.tested.truth.iloc[-1] == f"step ≥ {2**32 + 12}"


def test_unix_times_of_several_runs_are_not_ages():
    runs = [replace_times(run, 1.8e9 + 3 * k + np.arange(18)) for k, run in enumerate(AGING_RUNS)]
    with pytest.raises(gx.InputError, match="Unix"):
        gx.train_age(runs)


def test_replicas_stay_on_one_side_of_a_split():
    replicas = [AGING_RUNS[0], [AGING_RUNS[0][0], *AGING_RUNS[1][1:]]]
    with pytest.raises(gx.InputError, match="replicas"):
        gx.train_age(replicas)
    tested = gx.train_age([AGING_RUNS[2], *replicas], folds=2).tested
    assert set(tested.run) == {1, 2}


def test_steps_of_a_dump_are_ages_only_with_a_time_step(quench, tmp_path):
    lines = []
    for frame in quench:
        lx, ly = frame.box.lengths
        lines += ["ITEM: TIMESTEP", round(20 * frame.time), "ITEM: NUMBER OF ATOMS", len(frame)]
        lines += ["ITEM: BOX BOUNDS pp pp pp", f"0 {lx}", f"0 {ly}", "-0.5 0.5"]
        lines += ["ITEM: ATOMS id type xu yu"]
        rows = zip(frame.ids + 1, frame.species + 1, *frame.positions.T, strict=True)
        lines += [" ".join(map(str, row)) for row in rows]
    path, model = tmp_path / "quench.dump", gx.age_model(1000)
    path.write_text("".join(f"{line}\n" for line in lines))
    assert "step numbers" in gx.apply_age(model, list(gx.read(path)), 0.25).verdict
    report = gx.apply_age(model, gx.read(path, time_step=0.05), 0.25)
    np.testing.assert_allclose(report.scores, gx.apply_age(model, quench, 0.25).scores, atol=0.01)
