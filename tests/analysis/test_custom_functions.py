"""Custom features and targets, folds, and the verdict of a report."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_score
from synthetic_runs import SPACING, make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.analysis.scoring import format_verdict
from glassexplore.plots import own_data
from glassexplore.plots.export.tables import extract_table

RUNS = [make_vibrating_lattice_frames(seed, count=5) for seed in range(3)]


def flag_species_c(frame):
    return pd.DataFrame({"is C": frame.species == 2})


def get_height(frame):
    return frame.positions[:, 1]


def measure_step(before, after):
    return np.hypot(*before.box.minimum_image(after.positions - before.positions).T)


def test_a_dataset_holds_what_the_functions_give():
    X, y, groups = gx.plasticity_dataset(
        RUNS, lag=20, features=[flag_species_c, get_height], target=measure_step
    )
    assert list(X) == ["is C", "get_height"] and len(X) == 3 * 3 * 196
    np.testing.assert_array_equal(X.loc[(2, 20.0), "get_height"], get_height(RUNS[2][2]))
    np.testing.assert_array_equal(y[-196:], measure_step(RUNS[2][2], RUNS[2][4]))
    assert cross_val_score(Ridge(), X, y, groups=groups, cv=GroupKFold(3)).min() > 0.5


def test_the_groups_of_one_run_share_no_frame():
    X, y, groups = gx.plasticity_dataset(
        make_vibrating_lattice_frames(count=26), lag=20, features=flag_species_c
    )
    spans = X.reset_index().groupby(groups).time.agg(["min", "max"])
    assert len(spans) == 5 and np.isfinite(y).all()
    assert (spans["min"].to_numpy()[1:] - spans["max"].to_numpy()[:-1]).min() == 40  # lag and gap


def test_a_stored_model_names_its_functions_and_takes_them_again(tmp_path):
    report = gx.train_plasticity(
        RUNS, features=["position", flag_species_c, get_height], target=measure_step
    )
    assert report.scores.Pearson["model"] > 0.7
    assert extract_table(own_data.plot_test_frame(report, "truth")).columns[-1] == "measure_step"
    report.model.save(path := tmp_path / "model.nc")
    with pytest.raises(gx.InputError, match="functions flag_species_c, get_height"):
        gx.load_model(path)
    loaded = gx.load_model(path, features=[get_height, flag_species_c])
    np.testing.assert_array_equal(loaded.predict(RUNS[0][0]), report.model.predict(RUNS[0][0]))
    with pytest.raises(gx.InputError, match="target function measure_step"):
        gx.fine_tune(loaded, RUNS[0])
    reloaded_report = gx.apply_plasticity(
        gx.load_model(path, features=[flag_species_c, get_height], target=measure_step), RUNS
    )
    pd.testing.assert_frame_equal(reloaded_report.scores, report.scores)
    with pytest.raises(gx.InputError, match="such as 'is C'"):
        gx.load_model(path, features=[lambda frame: frame.ids, get_height]).predict(RUNS[0][0])


def test_a_custom_target_may_be_tiny_or_binary():
    def compute_scores(target, estimator="boosting"):
        return gx.train_plasticity(RUNS, estimator, features=flag_species_c, target=target).scores

    reference, tiny = (
        compute_scores(measure_step),
        compute_scores(lambda *pair: 1e-15 * measure_step(*pair)),
    )
    np.testing.assert_allclose(tiny.Pearson, reference.Pearson, atol=1e-3)
    assert (
        compute_scores(lambda *pair: measure_step(*pair) > 0.15 * SPACING, "linear").AUC["model"]
        > 0.9
    )


def test_a_particle_without_a_feature_gets_no_prediction():
    def compute_partial_feature(frame):
        return np.where(frame.ids < 5, np.nan, frame.species == 2)

    model = gx.train_plasticity(RUNS, features=compute_partial_feature).model
    assert np.flatnonzero(np.isnan(model.predict(RUNS[0][0]))).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        (
            {"features": lambda frame: None},
            "<lambda> must give a DataFrame.*196 particles, not None",
        ),
        ({"features": lambda frame: flag_species_c(frame)[1:]}, "not 195 rows"),
        ({"features": lambda frame: 3.0}, "not a float"),
        (
            {"features": lambda frame: flag_species_c(frame).astype(str)},
            "real numbers, but its 'is C'",
        ),
        (
            {"features": lambda frame: flag_species_c(frame) * np.nan},
            "'is C' is not a finite number",
        ),
        ({"features": lambda frame: {f"at {frame.time:g}": frame.ids}}, "comes and goes"),
        ({"features": [flag_species_c, flag_species_c]}, "Two features are called 'is C'"),
        ({"features": "shape"}, "no features 'shape'"),
        ({"features": [flag_species_c, 3]}, "Features are a name"),
        ({"target": lambda before, after: after.positions}, "one number for each particle, not 2"),
        ({"target": lambda before, after: np.nan * before.ids}, "No particle has a known"),
        ({"target": "speed"}, "target must be 'd2min' or 'events'"),
    ],
)
def test_an_invalid_function_is_reported_with_the_cause(keywords, cause):
    for function in (gx.plasticity_dataset, gx.train_plasticity):
        with pytest.raises(gx.InputError, match=cause):
            function(RUNS, **{"features": flag_species_c, "cutoff": 70} | keywords)


def test_folds_give_the_mean_and_spread_of_each_run_held_out():
    report = gx.train_plasticity(
        RUNS, Ridge(), features=flag_species_c, target=measure_step, folds=3
    )
    X, y, groups = gx.plasticity_dataset(RUNS, features=flag_species_c, target=measure_step)
    fold_errors = -cross_val_score(
        Ridge(), X, y, groups=groups, cv=GroupKFold(3), scoring="neg_root_mean_squared_error"
    )
    actual = report.table().loc["model", ["rms error", "rms error spread"]]
    np.testing.assert_allclose(actual, [fold_errors.mean(), fold_errors.std(ddof=1)])
    assert repr(report).endswith(report.verdict) and "The model beats" in report.verdict


def test_persistence_is_the_previous_target_of_the_same_particle():
    rng, start, run = np.random.default_rng(0), RUNS[0][0], []
    speeds = 0.1 * rng.normal(size=(196, 2))
    for k in range(12):
        order = rng.permutation(196)
        positions = (start.positions + k * speeds)[order]
        run.append(gx.Frame(positions, start.box, start.species[order], ids=order, time=k))
    report = gx.train_plasticity(run, features=flag_species_c, target=measure_step_by_id, folds=3)
    assert report.scores.Pearson["baseline: persistence"] == pytest.approx(1)
    assert report.verdict.startswith("The model does not beat its best baseline (persistence)")


def measure_step_by_id(before, after):
    return np.hypot(*(after.positions[before.match(after)] - before.positions).T)


@pytest.mark.parametrize(
    ("name", "model_score", "spread", "expected_start"),
    [
        ("Pearson", 0.7, 0.1, "The model beats its best baseline (b): Pearson 0.700 against 0.500"),
        ("Pearson", 0.7, 0.3, "The model does not clearly beat"),
        ("Pearson", 0.7, np.nan, "No verdict"),
        ("rms error", 0.7, 0.1, "The model does not beat its best baseline (a)"),
        ("rms error", 0.05, 0.1, "The model beats"),
    ],
)
def test_the_verdict_compares_the_advantage_with_the_spread(
    name, model_score, spread, expected_start
):
    compute_scores = pd.Series(
        {"model": model_score, "baseline: a": 0.2, "baseline: b": 0.5}, name=name
    )
    assert format_verdict(compute_scores, pd.Series(spread, compute_scores.index)).startswith(
        expected_start
    )


@pytest.mark.parametrize("diameter", [0.37, 0.4])
@pytest.mark.parametrize("features", ["mechanics", "paper"])
def test_a_perfect_lattice_of_equal_discs_has_no_features(features, diameter):
    row, column = np.divmod(np.arange(196), 14)
    sites = 0.37 * np.column_stack([column + row % 2 / 2, row * np.sqrt(0.75)]) + 0.1
    box, rng = gx.Box((0.37 * 14, 0.37 * 14 * np.sqrt(0.75))), np.random.default_rng(0)
    run = [
        gx.Frame(
            sites,
            box,
            diameters=rng.normal(diameter, 1e-16, 196),
            time=t,
            potential=gx.potentials.Hertzian(),
        )
        for t in range(3)
    ]
    X, _, _ = gx.plasticity_dataset(run, features=features, target=lambda a, b: a.ids, cutoff=0.5)
    # Softness is the response to a push at the centre of the box, so it does vary.
    varying = [name for name in X if X[name].nunique() > 1 and not name.startswith("softness")]
    assert not varying


def test_almost_empty_bins_do_not_inflate_the_error_when_later_frames_fill_them():
    warming = [
        frame.replace(time=-frame.time)
        for frame in make_vibrating_lattice_frames(count=18, cooling=0.15)
    ][::-1]
    scores = gx.train_plasticity(warming, features="paper", max_frames=6).scores
    assert scores["rms error"]["model"] < 2 * scores["rms error"]["baseline: constant"]


def test_round_off_of_a_rigid_motion_is_no_target():
    frame = RUNS[0][0]
    run = [frame.replace(positions=frame.positions + 0.37 * t, time=t) for t in range(6)]
    with pytest.raises(gx.InputError, match="none moves"):
        gx.train_plasticity(run)


def test_the_groups_of_one_run_do_not_depend_on_the_rounding_of_its_stamps():
    frames = make_vibrating_lattice_frames(count=26)
    rounded = [frame.replace(time=round(k / 30, 4)) for k, frame in enumerate(frames)]
    expected, actual = (
        gx.plasticity_dataset(run, features=flag_species_c, target=measure_step).groups
        for run in (frames, rounded)
    )
    np.testing.assert_array_equal(actual, expected)
