"""Follow "Add a model" of CONTRIBUTING.md for a model that is not in the package."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from synthetic_runs import SPACING, make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.learn import registry
from glassexplore.learn.base import ParticleModel, explain_rows, sample_background
from glassexplore.learn.explain.explanation import compute_partial_dependence

RUNS = [make_vibrating_lattice_frames(seed, count=4) for seed in range(3)]


@dataclass(frozen=True, eq=False)
class SpeciesModel(ParticleModel):
    """One value for each species. It has only the required members."""

    KIND = "species model"
    JSON_FIELDS = ("targets", "lag")

    targets: tuple[str, ...]
    lag: float
    values: np.ndarray

    def features(self, frame, *, check=False):
        if check and frame.species.max() >= len(self.values):
            raise gx.InputError("The model does not fit this frame: it has another species.")
        return pd.DataFrame({"species": frame.species})

    def predict(self, frame):
        return self.values[self._get_features(frame).species]

    def neighborhood(self, frame):
        return None

    def _encode_arrays(self):
        return xr.Dataset({"values": ("species", self.values)})

    @classmethod
    def _decode_arrays(cls, data):
        return {"values": data["values"].values}


@dataclass(frozen=True, eq=False)
class FullSpeciesModel(SpeciesModel):
    """The same with the optional capabilities."""

    KIND = "full species model"

    background: pd.DataFrame

    def explain(self, frame):
        return explain_rows(self._predict_rows, self._get_features(frame), None, self.background)

    def partial_dependence(self, feature):
        return compute_partial_dependence(
            self._predict_rows, self.background, feature, grid=[0, 1, 2]
        )

    def fine_tune(self, frames, cutoffs, *, progress):
        species = np.concatenate([before.species for before, _ in frames])
        logs = pd.Series(
            np.log10(np.concatenate([cutoffs.compute_d2min(*pair) for pair in frames]))
        )
        return replace(self, values=logs.groupby(species).mean().to_numpy())

    def _predict_rows(self, rows):
        return self.values[rows[..., 0].astype(int)]


def make_full_model(values):
    features = pd.DataFrame({"species": RUNS[0][0].species})
    background = sample_background(features, 40, np.random.default_rng(0))
    return FullSpeciesModel(("d2min",), 10, np.array(values, float), background)


@pytest.mark.parametrize("target", ["d2min", "events"])
def test_apply_plasticity_scores_a_model_with_only_the_required_members(target):
    model = SpeciesModel((target,), 10, np.array([0.1, 0.1, 0.9]))
    report = gx.apply_plasticity(model, RUNS, cutoff=1.35 * SPACING)
    assert report.target == target
    assert report.scores.iloc[0, 0] > 2 * abs(report.scores.iloc[1, 0])
    np.testing.assert_array_equal(report.tested.prediction, model.predict(report.frame))
    snapshot = gx.apply_plasticity(model, RUNS[0][0])
    np.testing.assert_array_equal(snapshot.tested.prediction, model.predict(RUNS[0][0]))


def test_a_missing_capability_is_an_input_error():
    model = SpeciesModel(("d2min",), 10, np.arange(3.0))
    with pytest.raises(gx.InputError, match="no SHAP values"):
        gx.apply_plasticity(model, RUNS).shap()
    for fine_tune in (gx.fine_tune, lambda *arguments: gx.apply_plasticity(*arguments, 2)):
        with pytest.raises(gx.InputError, match="fine_tune, got SpeciesModel"):
            fine_tune(model, RUNS[0])
    for other in (replace(model, targets=("speed",)), gx.mobility_model(), gx.age_model(1000), 3):
        with pytest.raises(gx.InputError, match="must be a plasticity model"):
            gx.apply_plasticity(other, RUNS)


def test_apply_plasticity_uses_the_optional_capabilities():
    report = gx.apply_plasticity(make_full_model([0, 0, 0]), RUNS, fine_tune_on=3)
    model = report.model
    assert model.values.argmax() == 2  # the only species with large displacements
    assert report.scores.Pearson["model"] > report.scores.Pearson["baseline: position only"]
    expected = model.predict(report.samples) - model.predict(model.background).mean()
    np.testing.assert_allclose(report.shap(rounds=1).species, expected, atol=1e-9)
    np.testing.assert_allclose(report.partial_dependence("species"), model.values)


def test_load_model_opens_a_registered_model(tmp_path, monkeypatch):
    model = make_full_model([1, 2, 5])
    model.save(path := tmp_path / "model.nc")
    with pytest.raises(gx.InputError, match="full species model"):
        gx.load_model(path)
    monkeypatch.setitem(registry.MODEL_CLASSES, FullSpeciesModel.KIND, FullSpeciesModel)
    loaded = gx.load_model(path)
    assert (type(loaded), loaded.targets, loaded.lag) == (FullSpeciesModel, ("d2min",), 10)
    pd.testing.assert_frame_equal(loaded.background, model.background)
    np.testing.assert_array_equal(loaded.predict(RUNS[0][0]), model.predict(RUNS[0][0]))
