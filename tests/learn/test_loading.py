"""The files in stored/ were written by version 0.2.0, and predictions.json by its models.

boosting.nc is from scikit-learn 1.6, and the others are from 1.9.
"""

import json
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import (
    calibration,
    compose,
    ensemble,
    feature_selection,
    gaussian_process,
    linear_model,
    model_selection,
    neighbors,
    preprocessing,
    svm,
)
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline
from synthetic_runs import make_channel_frames, make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.features.foam import context
from glassexplore.learn.custom.predictor import Predictor
from glassexplore.learn.custom.serialization import deserialize_estimator, serialize_estimator
from glassexplore.support import storage

STORED = Path(__file__).parent / "stored"
RELEASED_PREDICTIONS = json.loads((STORED / "predictions.json").read_text())
RIDGE = linear_model.Ridge()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["events", "tree", "forest", "boosting", "tuned"])
def test_a_stored_plasticity_model_predicts_as_it_did(name):
    frame = make_channel_frames()[2] if name == "tuned" else make_vibrating_lattice_frames(9)[0]
    prediction = gx.load_model(STORED / f"{name}.nc").predict(frame)
    np.testing.assert_allclose(prediction[:8], RELEASED_PREDICTIONS[name], atol=1e-4)


def test_a_stored_linear_model_predicts_as_it_did():
    """It has weights on a solver's round-off, which differs from one CPU to the next."""
    model = gx.load_model(STORED / "linear.nc")
    features = model.features(make_vibrating_lattice_frames(9)[0])
    prediction = model.predict(features.mask(features.abs() < 1e-9, 0))
    np.testing.assert_allclose(prediction[:8], RELEASED_PREDICTIONS["linear"], atol=1e-4)


def test_a_stored_model_keeps_the_solver_whose_round_off_it_learned(tmp_path, monkeypatch):
    frame = make_vibrating_lattice_frames(9)[0]
    gx.load_model(STORED / "linear.nc").save(tmp_path / "again.nc")
    monkeypatch.delattr(context, "factorize_springs")
    stored, resaved = (
        gx.load_model(path) for path in (STORED / "linear.nc", tmp_path / "again.nc")
    )
    np.testing.assert_array_equal(resaved.predict(frame), stored.predict(frame))


def test_a_stored_age_classifier_predicts_as_it_did():
    model, frame = (
        gx.load_model(STORED / "age.nc"),
        make_vibrating_lattice_frames(9, count=18, cooling=0.15)[6],
    )
    np.testing.assert_allclose(
        model.outputs(model.features(frame))[0], RELEASED_PREDICTIONS["age"], atol=1e-4
    )
    assert model.predict(frame) == model.classes[np.argmax(RELEASED_PREDICTIONS["age"])]


@pytest.mark.parametrize("name", ["ridge", "geometry", "mechanics"])
def test_a_shipped_model_predicts_as_it_did(name):
    model = gx.plasticity_model(name, preset="stated")
    prediction = model.predict(model.features(make_channel_frames()[0]))
    np.testing.assert_allclose(prediction[:8], RELEASED_PREDICTIONS[name], atol=1e-3)


def test_a_newer_or_damaged_file_is_named_as_such(tmp_path, monkeypatch):
    model = gx.plasticity_model("position")
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 99)
        model.save(tmp_path / "newer.nc")
    with pytest.raises(gx.InputError, match="newer"):
        gx.load_model(tmp_path / "newer.nc")
    model.save(tmp_path / "cut.nc")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "cut.nc").read_bytes()[:-5000])
    with pytest.raises(gx.InputError, match="damaged"):
        gx.load_model(tmp_path / "cut.nc")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        model_selection.GridSearchCV(svm.SVR(), {"C": [1, 2]}, cv=model_selection.KFold(2)),
        make_pipeline(
            preprocessing.RobustScaler(),
            model_selection.RandomizedSearchCV(RIDGE, {"alpha": stats.randint(1, 4)}, n_iter=2),
        ),
        ensemble.StackingRegressor(
            [("a", model_selection.GridSearchCV(RIDGE, {"alpha": [1]}, scoring="r2", cv=2))], cv=2
        ),
        ensemble.VotingRegressor([("a", RIDGE), ("b", svm.SVR())]),
        ensemble.GradientBoostingRegressor(loss="huber", n_estimators=3),
        calibration.CalibratedClassifierCV(svm.LinearSVC(), cv=2),
        model_selection.TunedThresholdClassifierCV(linear_model.LogisticRegression(), cv=2),
        gaussian_process.GaussianProcessClassifier(),
        neighbors.KNeighborsRegressor(algorithm="ball_tree", p=1),
        compose.TransformedTargetRegressor(RIDGE, func=np.log, inverse_func=np.exp),
        make_pipeline(feature_selection.SelectKBest(feature_selection.f_regression, k=2), RIDGE),
        make_pipeline(preprocessing.SplineTransformer(), linear_model.TweedieRegressor()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_stock_estimators_survive_saving(estimator):
    rows, new = np.random.default_rng(0).random((2, 60, 4))
    truth = 1.0 * (rows[:, 0] > 0.5) if is_classifier(estimator) else rows[:, 0] + 1
    fitted = Predictor.fit(estimator, rows, truth, seed=0)
    loaded = Predictor.from_dataset(fitted.to_dataset(), fitted.is_classifier)
    np.testing.assert_array_equal(loaded(new), fitted(new))


@pytest.mark.parametrize(
    ("module", "name"), [("os", "getcwd"), ("sklearn.calibration", "signature")]
)
def test_a_file_that_names_other_code_is_refused(module, name):
    packed, changed = (
        serialize_estimator(feature_selection.SelectKBest(feature_selection.f_regression)),
        BytesIO(),
    )
    with zipfile.ZipFile(BytesIO(packed)) as original, zipfile.ZipFile(changed, "w") as modified:
        schema = original.read("schema.json").decode().replace("f_regression", name)
        modified.writestr(
            "schema.json", schema.replace(feature_selection.f_regression.__module__, module)
        )
    with pytest.raises(gx.InputError, match=f"would run .*{module}.{name}"):
        deserialize_estimator(changed.getvalue())
