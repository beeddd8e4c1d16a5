"""A frame's graph, the forward pass and the influence of neighbours, against plain versions."""

import subprocess
import sys
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.features.graph import NEIGHBORS, Graph
from glassexplore.learn.graph.network import initialize_weights, run_forward_pass
from glassexplore.learn.graph.training import GraphSample, extract_patch
from glassexplore.learn.noise import with_noise
from glassexplore.learn.scores import pearson
from glassexplore.plots.models.influence import plot_influence_map


@cache
def simulate_pair():
    foam = gx.Foam.steady("published", seed=71)
    return foam.frame, foam.advance(300)


def build_foam_graph(frame):
    model = gx.plasticity_model("graph")
    return Graph.from_table(model.features(frame), model.recipe["inputs"])


def find_nearest_surfaces(frame, i):
    vectors = frame.box.minimum_image(frame.positions - frame.positions[i])
    lengths = np.hypot(*vectors.T)
    gaps = lengths - (frame.diameters + frame.diameters[i]) / 2
    near = [j for j in np.argsort(gaps) if j != i and lengths[j] < 2][:NEIGHBORS]
    return {j: (*vectors[j], gaps[j]) for j in near}


def test_bonds_join_surfaces_that_are_among_each_others_nearest():
    frame = simulate_pair()[0]
    graph = build_foam_graph(frame)
    for i in range(0, len(frame), 37):
        near = find_nearest_surfaces(frame, i)
        mutual = {j: bond for j, bond in near.items() if i in find_nearest_surfaces(frame, j)}
        bonded = graph.weights[:, i] > 0
        assert graph.neighbors[bonded, i].tolist() == list(mutual)
        np.testing.assert_allclose(graph.bonds[bonded, i], list(mutual.values()), atol=1e-6)


def test_a_lattice_has_no_bonds_chosen_by_round_off():
    row, column = np.divmod(np.arange(100), 10)
    sites = np.column_stack([column + row % 2 / 2, row * 0.75**0.5])
    frame = gx.Frame(sites, gx.Box((10, 10 * 0.75**0.5)), diameters=np.ones(100))
    assert (Graph.from_frame(frame, np.zeros((100, 1))).weights.sum(axis=0) == 6).all()


def test_the_gradient_in_training_is_that_of_the_numpy_network():
    jax = pytest.importorskip("jax")
    from glassexplore.learn.graph.optimizer import run_training_pass

    rng, graph = (
        np.random.default_rng(0),
        build_foam_graph(simulate_pair()[0]).extract_subgraph(np.arange(400)),
    )
    weights = initialize_weights(graph.nodes.shape[1], 1, rng, width=6, layers=2)
    weights["read"] += 1
    value, gradients = jax.jit(jax.value_and_grad(lambda w: run_training_pass(w, graph).sum()))(
        weights
    )
    value = float(value)
    exact = {name: values.astype(float) for name, values in weights.items()}
    assert value == pytest.approx(run_forward_pass(exact, graph).sum(), rel=1e-4)
    for name, values in exact.items():
        perturbation = 1e-7 * rng.normal(size=values.shape)
        up, down = (
            run_forward_pass(exact | {name: values + d}, graph).sum()
            for d in (perturbation, -perturbation)
        )
        expected = np.sum(perturbation * np.array(gradients[name]))
        assert (up - down) / 2 == pytest.approx(expected, rel=2e-3), name


def test_the_shipped_model_beats_position_with_and_without_noise():
    model, foam = gx.plasticity_model("graph"), gx.Foam.steady("published", seed=72)
    frames = [foam.advance(300) for _ in range(13)]
    truths = [(a, model.truth(a, b).log_d2min) for a, b in pairwise(frames)]

    def score(model, noise=0):
        return np.mean([pearson(model.predict(with_noise(a, noise)), y) for a, y in truths])

    by_position, before = score(gx.plasticity_model("position")), frames[0]
    assert score(model) > by_position + 0.02 and score(model, 0.03) > by_position + 0.01
    assert model.at(1200).probability(before).mean() > 2 * model.probability(before).mean()
    assert model.curve.validation.iloc[-1] < model.curve.validation.iloc[0] / 2


def test_order_and_unit_do_not_matter():
    from glassexplore.features.units import rescale_frame

    model, frame = gx.plasticity_model("graph"), simulate_pair()[0]
    order = np.random.default_rng(0).permutation(len(frame))
    other = frame.replace(positions=frame.positions[order], diameters=frame.diameters[order])
    other = rescale_frame(other, 0.01)
    np.testing.assert_allclose(model.predict(other), model.predict(frame)[order] + 4, atol=1e-3)
    original, transformed = (
        model.influence(frame, order[5], hops=1),
        model.influence(other, 5, hops=1),
    )
    transformed.index = order[transformed.index]
    np.testing.assert_allclose(
        transformed.loc[original.index] / [100, 100, 100, 1], original, atol=1e-3
    )


@pytest.mark.parametrize("target", ["d2min", "events"])
def test_influence_is_what_cutting_bonds_in_the_whole_frame_changes(target):
    model, frame = gx.plasticity_model("graph"), simulate_pair()[0]
    particle = int(frame.box.wrap(frame.positions)[:, 0].argmin())  # at the periodic edge
    table, features = model.influence(frame, particle, target, hops=2), model.features(frame)

    def predict_output(features):
        probability = model.probability(features)[particle]
        return (
            model.predict(features)[particle]
            if target == "d2min"
            else np.log(probability / (1 - probability))
        )

    assert table.attrs["prediction"] == pytest.approx(predict_output(features), abs=1e-4)
    ends = features.filter(like=": to")
    for row in table.index[::4]:
        cut = features.assign(**ends.mask(ends == row, -1))
        assert table.influence[row] == pytest.approx(
            predict_output(features) - predict_output(cut), abs=1e-4
        )
    offsets = frame.box.minimum_image(frame.positions[table.index] - frame.positions[particle])
    np.testing.assert_allclose(table[["x", "y"]], offsets, atol=1e-5)
    np.testing.assert_allclose(table.diameter, frame.diameters[table.index], atol=1e-5)
    discs = plot_influence_map(table).Points.I
    np.testing.assert_array_equal(discs["value"][1:], table.influence)


def test_a_patch_keeps_targets_only_where_the_neighbors_are_complete():
    graph = build_foam_graph(simulate_pair()[0])
    rows = np.arange(len(graph.nodes), dtype=float)[:, None]
    part, targets = extract_patch(GraphSample(graph, rows), 300, np.random.default_rng(0))
    inner = np.flatnonzero(np.isfinite(targets[:, 0]))
    assert len(targets) == 300 > len(inner) > 100
    original_rows = targets[inner, 0].astype(int)
    np.testing.assert_array_equal(part.weights[:, inner], graph.weights[:, original_rows])
    actual, expected_nodes = (
        part.nodes[part.neighbors[:, inner]],
        graph.nodes[graph.neighbors[:, original_rows]],
    )
    np.testing.assert_array_equal(actual, expected_nodes)


def test_invalid_arguments_are_rejected():
    model, frame = gx.plasticity_model("graph"), simulate_pair()[0]
    for pattern, call in {
        "all rows": lambda: model.predict(model.features(frame)[:10]),
        "its own": lambda: model.predict(gx.plasticity_model("position").features(frame)),
        "does not fit": lambda: model.predict(frame.replace(channel=None)),
        "particle must be": lambda: model.influence(frame, 900),
        "target 'age'": lambda: model.influence(frame, 0, "age"),
        "no lag 7": lambda: model.at(7),
    }.items():
        with pytest.raises(gx.InputError, match=pattern):
            call()


def test_predicting_does_not_import_jax():
    code = """
import sys, glassexplore as gx, glassexplore.analysis.plasticity
model = gx.plasticity_model("graph")
model.influence(gx.Foam().frame, 0, hops=1)
sys.exit("jax" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
