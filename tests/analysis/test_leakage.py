"""Uninformative features must not score above the baselines."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic_runs import make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.analysis.scoring import format_verdict
from glassexplore.learn.evaluation.validation import fit_estimator


def make_replicas(seed, count):
    """Runs of two frames from one start frame. The same particles move far in each."""
    start, *ends = make_vibrating_lattice_frames(seed, count=count + 1)
    return [[start, end.replace(time=10)] for end in ends]


def hash_positions(frame):
    """Random numbers that identify each particle of a frame."""
    return np.sin(frame.positions @ np.random.default_rng(0).normal(0, 100, (2, 4)))


def measure_step(before, after):
    return np.hypot(*before.box.minimum_image(after.positions - before.positions).T)


GROUPS = [make_replicas(seed, 3) for seed in range(4)]
INTERLEAVED = [group[index] for index in range(3) for group in GROUPS]
OPTIONS = {"features": hash_positions, "target": measure_step}


@pytest.mark.parametrize("folds", [None, 3])
def test_random_features_do_not_score_on_replicas(folds):
    report = gx.train_plasticity(INTERLEAVED, KNeighborsRegressor(1), folds=folds, **OPTIONS)
    assert abs(report.scores.iloc[0, 0]) < 0.15
    assert "1, 5, 9; 2, 6, 10" in report.split


def test_replicas_alone_cannot_train_or_fine_tune():
    with pytest.raises(gx.InputError, match="1, 2, 3 share a frame"):
        gx.train_plasticity(GROUPS[0], **OPTIONS)
    model = gx.train_plasticity(INTERLEAVED, **OPTIONS).model
    with pytest.raises(gx.InputError, match="share a frame"):
        gx.apply_plasticity(model, GROUPS[0], fine_tune_on=1)


@pytest.mark.parametrize("target", ["d2min", "events"])
def test_a_trained_model_is_scored_on_replicas_without_fitted_baselines(target):
    model = gx.train_plasticity(INTERLEAVED, features=lambda f: f.species == 2, target=target).model
    report = gx.apply_plasticity(model, make_replicas(9, 3))
    assert report.scores.iloc[0, 0] > 0 and report.scores.iloc[1:].isna().all(axis=None)
    assert report.verdict.startswith("No verdict")


def test_replicas_are_found_in_files_of_different_formats(tmp_path):
    paths = [tmp_path / f"run.{suffix}" for suffix in ("dump", "lammpstrj", "xyz")]
    for path, run in zip(paths, GROUPS[0], strict=True):
        gx.write(path, run)
    with pytest.raises(gx.InputError, match="1, 2, 3 share a frame"):
        gx.train_plasticity(map(gx.read, paths), **OPTIONS)


def test_a_dataset_groups_replicas():
    X, _, groups = gx.plasticity_dataset(INTERLEAVED, **OPTIONS)
    np.testing.assert_array_equal(groups, X.index.get_level_values("run") % 4)


@pytest.mark.parametrize("cv", [None, 3, GroupKFold(3), KFold(3)], ids=lambda cv: type(cv).__name__)
def test_a_parameter_search_does_not_reward_memorizing_replicas(cv):
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 100]}, cv=cv)
    model = gx.train_plasticity(
        INTERLEAVED, make_pipeline(StandardScaler(), search), **OPTIONS
    ).model
    assert model.estimator[-1].best_params_ == {"n_neighbors": 100}


def make_duplicated_rows():
    """Noise, in six groups. Each row occurs four times in its group."""
    rng = np.random.default_rng(0)
    rows, truth, groups = rng.normal(size=(300, 20)), rng.normal(size=300), np.arange(300) % 6
    return np.tile(rows, (4, 1)), np.tile(truth, 4), np.tile(groups, 4)


@pytest.mark.parametrize(
    "estimator",
    [
        HistGradientBoostingRegressor(early_stopping=True, max_iter=40, random_state=0),
        MLPRegressor(early_stopping=True, learning_rate_init=0.01, max_iter=40, random_state=0),
        MLPClassifier(early_stopping=True, learning_rate_init=0.01, max_iter=40, random_state=0),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_early_stopping_does_not_memorize_replicas(estimator):
    rows, truth, groups = make_duplicated_rows()
    truth = truth > 0 if isinstance(estimator, MLPClassifier) else truth
    by_row, by_group = (
        fit_estimator(clone(estimator), rows, truth, row_groups, seed=0).score(rows, truth)
        for row_groups in (None, groups)
    )
    assert by_group < by_row - 0.1


def test_early_stopping_is_off_where_it_cannot_hold_out_a_group():
    rows, truth, groups = make_duplicated_rows()
    boosting = GradientBoostingRegressor(n_estimators=5, n_iter_no_change=1, tol=10)
    assert fit_estimator(boosting, rows, truth, groups, 0).n_estimators_ == 5
    boosting = HistGradientBoostingRegressor(max_iter=15, early_stopping=True, tol=10)
    assert fit_estimator(boosting, rows, truth, 0 * groups, 0).n_iter_ == 15
    with pytest.raises(gx.InputError, match="replicas"):
        fit_estimator(GridSearchCV(Ridge(), {"alpha": [1]}), rows, truth, 0 * groups, 0)


def get_activity(frame):
    """The same for all particles of a frame."""
    return np.full(len(frame), frame.time / 10 % 4)


def draw_target(before, after):
    return get_activity(before) + np.random.default_rng(int(before.time)).normal(size=len(before))


def test_a_feature_that_is_constant_in_each_frame_scores_only_when_pooled():
    run = make_vibrating_lattice_frames(count=33)
    report = gx.train_plasticity(run, features=get_activity, target=draw_target)
    assert report.scores.iloc[0, 0] == 0 and report.scores.iloc[0, 1] > 0.6
    assert not report.verdict.startswith("The model beats")

    report = gx.train_plasticity(run, features=get_activity, target=lambda *p: draw_target(*p) > 2)
    scores = report.scores
    assert scores.iloc[0, 0] == pytest.approx(scores.loc["baseline: constant"].iloc[0])
    assert scores.iloc[0, 1] > 1.5 * scores.loc["baseline: constant"].iloc[1]
    assert scores.AUC["model"] == 0.5 and not report.verdict.startswith("The model beats")


@pytest.mark.parametrize("is_binary", [False, True])
def test_the_leading_scores_match_a_plain_loop(is_binary):
    def measure(before, after):
        values = draw_target(before, after) + before.species
        return values > 2 if is_binary else values

    def score(truth, prediction):
        if is_binary:
            return average_precision_score(truth, prediction)
        return pearsonr(truth, prediction).statistic

    runs = [make_vibrating_lattice_frames(seed, count=5) for seed in range(2)]
    features = [get_activity, lambda frame: frame.species]
    report = gx.train_plasticity(runs, features=features, target=measure)
    (run,) = (run for run in runs if np.array_equal(run[0].species, report.frame.species))
    truths = [measure(frame, None) for frame in run[:-1]]
    predictions = [report.model.predict(frame) for frame in run[:-1]]
    per_frame = np.mean(list(map(score, truths, predictions, strict=True)))
    pooled = score(np.concatenate(truths), np.concatenate(predictions))
    np.testing.assert_allclose(report.scores.iloc[0, :2], [per_frame, pooled])


def test_a_baseline_without_error_gives_no_verdict():
    scores = pd.Series({"model": 0.2, "baseline: mean": 0.0}, name="rms error")
    assert format_verdict(scores, 0.01 * scores).startswith("No verdict")
