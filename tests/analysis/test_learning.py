from itertools import islice

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from synthetic_runs import SPACING, make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.analysis.model_selection import find_nearest_lag
from glassexplore.features.units import rescale_frame

RUNS = [make_vibrating_lattice_frames(seed) for seed in range(3)]
AGING_RUNS = [make_vibrating_lattice_frames(seed, count=18, cooling=0.15) for seed in range(3)]


@pytest.fixture(scope="module")
def frames():
    foam = gx.Foam.steady("stated", seed=77)
    return [foam.advance(300) for _ in range(12)]


@pytest.mark.parametrize(
    "estimator", ["linear", "mlp", RandomForestRegressor(8, max_depth=6, max_features=0.2)], ids=str
)
def test_a_plasticity_model_beats_its_baselines_and_survives_saving(tmp_path, estimator):
    report = gx.train_plasticity(RUNS, estimator)
    assert report.split.startswith("Split by run")
    assert report.scores.Pearson["model"] > 0.6 > 0.3 > report.scores.Pearson.iloc[1]
    report.model.save(tmp_path / "model.nc")
    loaded = gx.load_model(tmp_path / "model.nc")
    np.testing.assert_array_equal(loaded.predict(RUNS[0][0]), report.model.predict(RUNS[0][0]))
    assert (loaded.recipe, loaded.training["seed"]) == (report.model.recipe, 0)
    explained = next(loaded.explain(report.samples[:3]))
    total = explained.base + explained.shap.sum("feature")
    np.testing.assert_allclose(total, loaded.outputs(report.samples[:3]), atol=1e-4)


def test_one_run_is_split_in_time_with_a_gap():
    report = gx.train_plasticity(
        make_vibrating_lattice_frames(count=22), target="events", lag=20, gap=30
    )
    assert "trained up to t = 120, tested from t = 150" in report.split
    assert report.scores.f1["model"] > report.scores.f1["baseline: constant"]
    assert report.scores.AUC["model"] > 0.7 > report.scores.AUC["baseline: constant"] == 0.5
    assert "average precision" in report.verdict


@pytest.mark.parametrize(("side", "max_frames", "frames"), [(14, 12, 12), (54, 12, 6), (54, 2, 2)])
def test_a_large_frame_counts_as_several(side, max_frames, frames):
    report = gx.train_plasticity(
        make_vibrating_lattice_frames(count=22, side=side),
        features="position",
        max_frames=max_frames,
    )
    assert f"frames: {frames} and" in report.split


def test_nothing_is_learned_from_noise():
    rng, box = np.random.default_rng(0), gx.Box((14, 14))
    gas = [gx.Frame(rng.uniform(0, 14, (200, 2)), box, time=t) for t in range(240)]
    report = gx.train_age([gas[:120], [f.replace(time=f.time - 120) for f in gas[120:]]])
    assert report.scores.accuracy["model"] < 0.5


def test_a_model_refuses_what_it_does_not_fit(tmp_path):
    model, frame = gx.train_plasticity(RUNS[:2]).model, RUNS[0][0]
    with pytest.raises(gx.InputError, match="species A, B, C"):
        model.predict(frame.replace(species=None, species_names=()))
    with pytest.raises(gx.InputError, match="length scale"):
        model.predict(gx.read(frame.positions, length_scale=SPACING)[0])
    with pytest.raises(gx.InputError, match="needs a classifier"):
        gx.train_age(AGING_RUNS, Ridge())
    for times in (2.0 ** np.arange(8), [0, 10, 55, 100, 550, 2000]):
        with pytest.raises(gx.InputError, match="differ in lag"):
            gx.train_plasticity([f.replace(time=t) for t, f in zip(times, RUNS[0], strict=False)])


def test_a_model_that_would_run_code_is_not_saved(tmp_path):
    estimator = make_pipeline(FunctionTransformer(np.nan_to_num), RidgeClassifier())
    with pytest.raises(gx.InputError, match="would run numpy"):
        gx.train_age(AGING_RUNS, estimator).model.save(tmp_path / "model.nc")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "estimator", ["linear", "boosting", KNeighborsClassifier(3), RidgeClassifier()], ids=str
)
def test_an_age_model_learns_the_users_classes(tmp_path, estimator):
    report = gx.train_age(AGING_RUNS, estimator, edges=[60, 120])
    assert report.tested.run.nunique() == 1
    assert report.scores.accuracy["model"] > 0.7 > report.scores.accuracy.iloc[1]
    report.model.save(tmp_path / "model.nc")
    assert gx.load_model(tmp_path / "model.nc").predict(AGING_RUNS[0][1]) == "t < 60"
    (explained,) = islice(report.model.explain(report.samples[:2]), 1)
    assert abs(explained.shap).max() > 0


def test_whole_runs_can_be_the_classes():
    runs = [run[k : k + 4] for k in (0, 12) for run in AGING_RUNS]
    report = gx.train_age(runs, labels=["fresh"] * 3 + ["old"] * 3)
    assert report.tested.groupby("truth", observed=True).run.nunique().tolist() == [1, 1]
    assert report.scores.accuracy.tolist() == [1, 0.5]


def test_a_shipped_plasticity_model_refuses_another_foam_until_it_is_fine_tuned(frames, tmp_path):
    model = gx.plasticity_model("geometry", 300, "published")
    with pytest.raises(gx.InputError, match="does not fit"):
        gx.apply_plasticity(model, frames)
    report = gx.apply_plasticity(model, frames, fine_tune_on=5)
    assert report.scores.Pearson["model"] > report.scores.Pearson["baseline: position only"]
    untuned = model.predict(model.features(report.frame)) - report.tested.truth
    assert ((report.tested.prediction - report.tested.truth) ** 2).mean() < 0.8 * (
        untuned**2
    ).mean()
    report.model.save(tmp_path / "model.nc")
    loaded = gx.load_model(tmp_path / "model.nc")
    np.testing.assert_allclose(loaded.predict(report.frame), report.model.predict(report.frame))


def test_the_shipped_age_model_estimates_the_age_of_a_dump_and_refuses_another_material(tmp_path):
    glass = gx.Glass(n=1000, t_quench=0.25, seed=1)
    simulated = [glass.advance(time) for time in (2, 6, 22, 70)]
    gx.write(tmp_path / "run.dump", simulated)
    model, frames = gx.age_model(1000), gx.read(tmp_path / "run.dump")
    direct = [model.estimate(frame, 0.25).log_age for frame in simulated]
    np.testing.assert_allclose(gx.apply_age(model, frames, 0.25).tested.log_age, direct)
    with pytest.raises(gx.InputError, match="does not fit"):
        gx.apply_age(model, RUNS[0])


def test_fine_tuning_adapts_the_age_model_to_a_rescaled_time():
    glass = gx.Glass(n=1000, t_quench=0.25, seed=1)
    run = [glass.advance(time) for time in np.diff(np.logspace(0.5, 2, 12), prepend=0)]
    rescaled = [frame.replace(time=10 * frame.time) for frame in run]
    # Both have the same frames, so the run's own fluctuation of about 0.4 decades cancels.
    reference, shifted = (
        gx.apply_age(gx.age_model(1000), frames, 0.25, 5).tested.log_age
        for frames in (run, rescaled)
    )
    assert shifted.mean() - reference.mean() == pytest.approx(1, abs=0.2)


def test_fine_tuning_corrects_a_custom_model():
    model = gx.train_plasticity(RUNS[:2], "boosting", max_frames=4).model
    low_mobility_runs = [run[8:11] for run in AGING_RUNS]
    truth = np.log10(gx.d2min(*low_mobility_runs[2][:2], model.training["cutoff"]))
    once = gx.fine_tune(model, low_mobility_runs[0])
    errors = [np.nanmean((m.predict(low_mobility_runs[2][0]) - truth) ** 2) for m in (model, once)]
    assert errors[1] < 0.2 * errors[0]
    twice = gx.fine_tune(once, low_mobility_runs[1]).predict(low_mobility_runs[2][0])
    assert np.nanmean((twice - truth) ** 2) < 0.2 * errors[0]


def test_a_shipped_model_is_scored_only_at_its_own_lag(frames):
    model = gx.plasticity_model("position", 600)
    assert "lag 600;" in gx.apply_plasticity(model, frames).split
    with pytest.raises(gx.InputError, match="for the lag 600, not 300"):
        gx.apply_plasticity(model, frames, lag=300)
    with pytest.raises(gx.InputError, match=r"for the lag 200\. No two frames"):
        gx.apply_plasticity(model.at(200), frames)
    assert gx.apply_plasticity(model, frames, fine_tune_on=1).model.lag == 300


@pytest.mark.parametrize(
    ("step", "requested_lag", "lag"),
    [(300, None, 300), (150, None, 300), (400, None, 1200), (1, 580, 600)],
)
def test_the_shipped_lag_is_one_that_the_run_has(step, requested_lag, lag):
    run = gx.Trajectory.of([frame.replace(time=step * k) for k, frame in enumerate(RUNS[0])])
    assert find_nearest_lag(run, requested_lag) == lag


def test_a_single_snapshot_gets_a_prediction_without_scores(frames):
    model = gx.plasticity_model("position")
    report = gx.apply_plasticity(model, frames[:1])
    np.testing.assert_array_equal(report.tested.prediction, model.predict(frames[0]))
    assert report.scores.empty and "No verdict" in repr(report)
    assert report.shap(1).shape == report.samples.shape


def test_a_shipped_model_scores_the_same_in_another_unit(frames):
    model = gx.plasticity_model("geometry")
    reference, rescaled = (
        gx.apply_plasticity(model, [rescale_frame(frame, unit) for frame in frames[:6]])
        for unit in (1, 3e-8)
    )
    np.testing.assert_allclose(rescaled.scores, reference.scores, atol=2e-3)
    assert gx.shap_explanation(rescaled.shap(1)[:1]).base_values[0] > 10  # in the frames' unit


@pytest.mark.parametrize("estimator", ["linear", "mlp"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_training_does_not_depend_on_the_unit_of_length(estimator):
    def compute_scores(unit):
        run = [rescale_frame(frame, unit) for frame in RUNS[0]]
        return gx.train_plasticity(run, estimator, max_frames=2).scores

    np.testing.assert_allclose(
        [compute_scores(1e9), compute_scores(1e-6)], [compute_scores(1)] * 2, atol=5e-3
    )


def test_training_does_not_depend_on_the_size_of_the_motion():
    def compute_scores(amplitude):
        start, box = RUNS[0][0], RUNS[0][0].box
        moves = [box.minimum_image(frame.positions - start.positions) for frame in RUNS[0]]
        run = [
            start.replace(positions=start.positions + amplitude * move, time=k)
            for k, move in enumerate(moves)
        ]
        return gx.train_plasticity(run, cutoff=1.35 * SPACING).scores

    small_motion_scores = compute_scores(1e-9)
    assert small_motion_scores.Pearson["model"] > 0.6
    np.testing.assert_allclose(small_motion_scores, compute_scores(1e-6), atol=0.02)


@pytest.mark.parametrize("particle_count", [0, 1, 30])
@pytest.mark.parametrize("index", [0, 4, 6])
def test_one_empty_or_sparse_frame_does_not_break_training(index, particle_count):
    run, original = list(RUNS[0]), RUNS[0][index]
    run[index] = gx.Frame(original.positions[:particle_count], original.box, time=original.time)
    assert gx.train_plasticity(run).scores.Pearson["model"] > 0.5


def test_a_missing_frame_leaves_the_commonest_lag():
    report = gx.train_plasticity(RUNS[0][:2] + RUNS[0][3:])
    assert report.model.lag == 10


def test_fine_tuning_takes_its_lag_from_the_time_axis_and_not_from_rounded_stamps():
    run = [
        frame.replace(time=round(k / 30, 2))
        for k, frame in enumerate(make_vibrating_lattice_frames(count=31))
    ]
    model = gx.train_plasticity(RUNS[:2], features="position").model
    tuned = gx.fine_tune(model, run), gx.apply_plasticity(model, run, fine_tune_on=4).model
    assert [each.lag for each in tuned] == pytest.approx([1 / 30] * 2, rel=0.005)
