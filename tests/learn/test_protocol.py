"""Every model class is checked against the protocols that it implements."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor
from synthetic_runs import make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.learn.graph import fitting
from glassexplore.learn.graph.training import can_train
from glassexplore.learn.protocol import Explainable, Model, NeighborModel, Tunable


@cache
def simulate_foam_run():
    foam = gx.Foam.steady(seed=77)
    return [foam.advance(300) for _ in range(3)]


def make_shipped_plasticity_case():
    run = simulate_foam_run()
    return gx.plasticity_model("geometry"), run, run[0].replace(channel=None), {}


def make_shipped_graph_case():
    run = simulate_foam_run()
    return gx.plasticity_model("graph"), run, run[0].replace(channel=None), {}


def make_live_plasticity_case():
    step, run = next(gx.train_live("ridge", frames=2)), simulate_foam_run()
    return step.model, run, run[0].replace(diameters=1.1 * run[0].diameters), {}


def make_shipped_age_case():
    glass = gx.Glass(n=1000, t_quench=0.25, seed=1)
    run = [glass.advance(time) for time in (5, 10)]
    expanded = run[0].replace(box=gx.Box(np.multiply(run[0].box.lengths, 1.02)))
    return gx.age_model(1000), run, expanded, {"t_quench": 0.25}


def make_shipped_shear_case():
    _, run, expanded, options = make_shipped_age_case()
    return gx.shear_model(), run, expanded, options


def make_shipped_mobility_case():
    _, run, expanded, options = make_shipped_age_case()
    return gx.mobility_model(), run, expanded, options


def make_case_factory(train, *arguments, **keywords):
    def make_case():
        runs = [make_vibrating_lattice_frames(seed, count=6, cooling=0.1) for seed in range(3)]
        frame = runs[2][0]
        sparser = frame.replace(
            positions=2 * frame.positions, box=gx.Box(frame.box.edges.diagonal() * 2)
        )
        return train(runs[:2], *arguments, **keywords).model, runs[2], sparser, {}

    return make_case


MODELS = {
    "shipped plasticity": make_shipped_plasticity_case,
    "live plasticity": make_live_plasticity_case,
    "shipped age": make_shipped_age_case,
    "shipped mobility": make_shipped_mobility_case,
    "shipped shear": make_shipped_shear_case,
    "own linear": make_case_factory(gx.train_plasticity),
    "own tree": make_case_factory(gx.train_plasticity, DecisionTreeRegressor(max_depth=4)),
    "own events": make_case_factory(gx.train_plasticity, target="events"),
    "shipped graph": make_shipped_graph_case,
    "own graph": make_case_factory(gx.train_plasticity, "graph"),
    "own age": make_case_factory(gx.train_age),
}


def predict_explained_output(model, features):
    """Return the output of `model` that its `explain` explains."""
    if getattr(model, "target", "") == "age":
        return model.outputs(features) @ np.arange(len(model.classes))
    return model.predict(features)


def check_shap(model, features, out_of_domain):
    with pytest.raises(gx.InputError, match="does not fit"):
        next(model.explain(out_of_domain))
    explained = next(model.explain(features[:2]))
    total = explained.base + explained.shap.sum("feature")
    np.testing.assert_allclose(total, predict_explained_output(model, features[:2]), atol=1e-3)
    strongest = str(abs(explained.shap).mean("sample").idxmax().item())
    curve = model.partial_dependence(strongest)
    assert isinstance(curve, pd.Series) and curve.index.name == strongest
    assert curve.index.is_monotonic_increasing and np.ptp(curve) > 0
    with pytest.raises(gx.InputError, match="no feature"):
        model.partial_dependence("nothing")


def check_influence(model, features, out_of_domain):
    with pytest.raises(gx.InputError, match="does not fit"):
        model.influence(out_of_domain, 0)
    table = model.influence(features, 3, hops=1)
    assert table.attrs["prediction"] == pytest.approx(model.predict(features)[3], abs=1e-3)
    assert np.ptp(table.influence) > 0


@pytest.mark.parametrize("model_name", MODELS)
def test_every_model_meets_the_protocol(model_name, tmp_path, monkeypatch):
    if model_name.endswith("graph") and not can_train():
        pytest.skip("needs the extra `graph`")
    monkeypatch.setattr(fitting, "_STEP_RANGE", (10, 10))
    model, run, out_of_domain, options = MODELS[model_name]()
    frame = run[-1]
    before = predict_explained_output(model, model.features(frame))
    versions = {"first": model}
    if isinstance(model, Tunable):
        versions["tuned"] = tuned = gx.fine_tune(model, run, **options)
        assert type(tuned) is type(model)
        np.testing.assert_array_equal(
            predict_explained_output(model, model.features(frame)), before
        )
        assert not np.allclose(
            predict_explained_output(tuned, tuned.features(frame)), before, rtol=0, atol=1e-6
        )

    for name, version in versions.items():
        assert isinstance(version, Model)
        assert version.check(frame) is None
        features = version.features(frame)
        assert len(features) in (1, len(frame))
        np.testing.assert_array_equal(version.predict(features), version.predict(frame))

        assert version.features(out_of_domain).columns.equals(features.columns)
        for method in (version.check, version.predict):
            with pytest.raises(gx.InputError, match="does not fit"):
                method(out_of_domain)
        if isinstance(version, Explainable):
            check_shap(version, features, out_of_domain)
        if isinstance(version, NeighborModel):
            check_influence(version, features, out_of_domain)

        version.save(tmp_path / name)
        loaded = gx.load_model(tmp_path / name)
        np.testing.assert_allclose(
            predict_explained_output(loaded, features),
            predict_explained_output(version, features),
            1e-6,
        )
        with pytest.raises(FileExistsError):
            version.save(tmp_path / name)


def test_each_shipped_model_declares_only_its_capabilities():
    def get_capabilities(model):
        return {
            protocol
            for protocol in (Explainable, NeighborModel, Tunable)
            if isinstance(model, protocol)
        }

    assert get_capabilities(gx.plasticity_model("graph")) == {NeighborModel, Tunable}
    for model in (gx.plasticity_model("position"), gx.mobility_model(), gx.age_model(1000)):
        assert get_capabilities(model) == {Explainable, Tunable}


def test_fine_tuning_refuses_what_a_model_does_not_take():
    model = gx.plasticity_model("position")
    with pytest.raises(gx.InputError, match="no setting 't_quench'"):
        gx.fine_tune(model, simulate_foam_run(), t_quench=0.25)
    with pytest.raises(gx.InputError, match="needs a run"):
        gx.fine_tune(model, simulate_foam_run()[:1])
