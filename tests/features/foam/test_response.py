"""The sparse solver and the neighbor averages, against dense reference versions."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import glassexplore as gx
from glassexplore.features.foam import context, geometry, motion
from glassexplore.features.foam.context import FeatureContext
from glassexplore.features.foam.feature_sets import compute_foam_features
from glassexplore.mechanics.dissection import build_dissection
from glassexplore.mechanics.elimination import factorize_springs
from glassexplore.particles import find_pairs

BOXES = {
    "one disc": (1, gx.Box((5, 5))),
    "its own neighbour": (3, gx.Box((1.1, 2.5))),
    "one cut": (17, gx.Box((4, 4))),
    "tilted": (257, gx.Box((16, 15), tilt=7)),
    "channel": (200, gx.Box((60, 3), (True, False))),
    "open": (300, gx.Box((17, 17), (False, False))),
    "dilute": (100, gx.Box((40, 40))),
    "crowded": (120, gx.Box((3, 3), (False, False))),
}


def build_dense_solver(i, j, springs, anchors):
    n = len(anchors)
    blocks = np.zeros((n, n, 2, 2))
    blocks[np.arange(n), np.arange(n)] = anchors
    for a, b, sign in ((i, i, 1), (j, j, 1), (i, j, -1), (j, i, -1)):
        np.add.at(blocks, (a, b), sign * springs)
    matrix = blocks.transpose(0, 2, 1, 3).reshape(2 * n, 2 * n)
    return lambda forces: np.linalg.solve(matrix, forces.view(float).T).T.copy().view(complex)


@pytest.mark.parametrize(("n", "box"), BOXES.values(), ids=BOXES)
def test_solver_equals_a_dense_one_for_springs_of_either_sign(n, box):
    rng = np.random.default_rng(0)
    points = rng.random((n, 2)) @ box.edges
    i, j, _ = find_pairs(gx.Frame(points, box), 1.4)
    springs, anchors = (rng.normal(0.2, 1, (count, 2, 2)) for count in (len(i), n))
    springs, anchors = springs + springs.mT, anchors + anchors.mT
    forces = rng.normal(size=(3, 2 * n)).view(complex)
    expected = build_dense_solver(i, j, springs, anchors)(forces)
    solve = factorize_springs(build_dissection(points, i, j), springs, anchors)
    np.testing.assert_allclose(solve(forces), expected, atol=1e-6)
    np.testing.assert_allclose(solve(forces[1]), expected[1], atol=1e-6)


def compute_reference_averages(shells, columns, with_gradient=()):
    start, others, weights = shells.average
    average = sparse.csr_array((weights.astype(float), others.astype(int), start.astype(int)))
    values, averages = np.column_stack(list(columns.values())).astype(float), {}
    for step in range(1, 13):
        values = average @ values
        if scale := {1: "near", 4: "around", 12: "far"}.get(step):
            averages |= {f"{name}, {scale}": values[:, k] for k, name in enumerate(columns)}
    for axis, steps in (("x", shells.vectors.real), ("y", shells.vectors.imag * shells.sides)):
        for name in with_gradient:
            near = averages[f"{name}, near"]
            averages[f"{name}, slope {axis}"] = (steps * (near[shells.partners] - near)).sum(axis=0)
    return averages


@pytest.fixture(scope="module")
def frame():
    return gx.Foam.steady(n=300, obstacle_diameter=3.0).frame


def test_features_equal_those_of_plain_algebra(frame, monkeypatch):
    actual, bonds = compute_foam_features(frame, "mechanics"), FeatureContext(frame).bonds
    monkeypatch.setattr(
        context, "factorize_springs", lambda _, *rest: build_dense_solver(bonds.i, bonds.j, *rest)
    )
    for module in (geometry, motion):
        monkeypatch.setattr(module, "average_over_neighbors", compute_reference_averages)
    pd.testing.assert_frame_equal(
        actual, compute_foam_features(frame, "mechanics"), rtol=0, atol=1e-4
    )


def test_the_sparse_lu_gives_the_same_features(frame):
    actual = compute_foam_features(frame, "mechanics", sparse_lu=True)
    pd.testing.assert_frame_equal(
        actual, compute_foam_features(frame, "mechanics"), rtol=0, atol=1e-4
    )


def test_a_large_frame_keeps_its_order(frame, monkeypatch):
    expected = compute_foam_features(frame, "mechanics")
    monkeypatch.setattr(context, "MAX_UNSORTED_PARTICLES", 10)
    assert not np.array_equal(FeatureContext(frame).sorted_frame.positions, frame.positions)
    pd.testing.assert_frame_equal(
        compute_foam_features(frame, "mechanics"), expected, rtol=0, atol=1e-4
    )


@pytest.mark.parametrize("periodic", [True, False])
def test_cuts_stay_narrow_in_a_shuffled_lattice_with_a_stray(periodic):
    points = np.random.default_rng(0).permutation(np.indices((60, 60)).reshape(2, -1).T + 0.5)
    points[0] += 6000 * (not periodic)
    i, j, _ = find_pairs(gx.Frame(points, gx.Box((60, 60), (periodic, periodic))), 1.1)
    plan = build_dissection(points, i, j)
    assert (np.diff(plan.first) + np.diff(plan.first_border)).max() <= (4 if periodic else 2.5) * 60
