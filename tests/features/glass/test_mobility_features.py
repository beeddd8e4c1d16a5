"""The vibrations against dense algebra, and the invariances of the mobility features."""

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.features.glass.mobility import compute_mobility_features
from glassexplore.features.glass.trial import compute_cage_centers
from glassexplore.features.glass.vibrations import ANCHOR_STIFFNESS, GlassBonds, compute_vibrations
from glassexplore.mechanics.kob_andersen import compute_potential_energy


@pytest.fixture(scope="module")
def frame():
    return gx.Glass(n=1000, t_quench=0.2).advance(5)


def test_vibrations_match_finite_differences_and_a_dense_inverse(frame):
    centers = compute_cage_centers(frame)
    bonds, n = GlassBonds.from_frame(centers), len(frame)
    taper = np.interp(bonds.reduced_lengths, (1.4, 1.6), (1, 0))
    along = np.column_stack([bonds.directions.real, bonds.directions.imag])
    sideways, vectors = along[:, ::-1] * [-1, 1], along * bonds.lengths[:, None]
    epsilons = np.array([1, 1.5, 0.5])[frame.species[bonds.i] + frame.species[bonds.j]]

    def compute_tensions(shift):
        r = np.linalg.norm(vectors + shift, axis=1)
        s = (bonds.sigmas / r) ** 6
        return (taper * 24 * epsilons * (s - 2 * s * s) / r**2)[:, None] * (vectors + shift)

    def compute_stiffnesses(shift, h=1e-4):
        return np.stack(
            [compute_tensions(shift + e) - compute_tensions(shift - e) for e in h * np.eye(2)], 2
        ) / (2 * h)

    hessian, blocks = np.zeros((n, n, 2, 2)), compute_stiffnesses(0)
    for a, b, sign in (
        (bonds.i,) * 2 + (1,),
        (bonds.j,) * 2 + (1,),
        (bonds.i, bonds.j, -1),
        (bonds.j, bonds.i, -1),
    ):
        np.add.at(hessian, (a, b), sign * blocks)
    matrix = hessian.transpose(0, 2, 1, 3).reshape(2 * n, 2 * n) + ANCHOR_STIFFNESS * np.eye(2 * n)
    inverse = np.linalg.inv(matrix)
    g = inverse.reshape(n, 2, n, 2).transpose(0, 2, 1, 3)
    covariances = (
        g[bonds.i, bonds.i] + g[bonds.j, bonds.j] - g[bonds.i, bonds.j] - g[bonds.j, bonds.i]
    )

    def compute_response(tensions):
        forces = np.zeros((n, 2))
        np.add.at(forces, bonds.i, tensions)
        np.subtract.at(forces, bonds.j, tensions)
        moves = (inverse @ forces.ravel()).reshape(n, 2)
        return np.linalg.norm(moves[bonds.j] - moves[bonds.i], axis=1)

    third = (
        np.stack([compute_stiffnesses(e) - compute_stiffnesses(-e) for e in 1e-4 * np.eye(2)], 3)
        / 2e-4
    )
    shears = np.array([[[1, 0], [0, -1]], [[0, 1], [1, 0]]])
    expected = (
        np.einsum("pa,pab,pb->p", along, covariances, along),
        np.einsum("pa,pab,pb->p", sideways, covariances, sideways),
        compute_response(np.einsum("pabc,pbc->pa", third, covariances) / 2),
        sum(
            compute_response(np.einsum("pab,pb->pa", blocks, vectors @ shear)) ** 2
            for shear in shears
        ),
    )
    for actual, reference in zip(compute_vibrations(centers, bonds), expected, strict=True):
        np.testing.assert_allclose(np.abs(actual), reference, rtol=2e-3, atol=1e-5)


def test_cage_centres_have_lost_the_heat(frame):
    once = compute_cage_centers(frame)
    assert compute_potential_energy(frame) - compute_potential_energy(once) == pytest.approx(
        0.2, rel=0.3
    )
    assert (
        compute_potential_energy(once) - compute_potential_energy(compute_cage_centers(once)) < 2e-3
    )


def test_structure_ignores_order_mirror_and_wrapping(frame):
    order = np.random.default_rng(0).permutation(len(frame))
    turned = frame.box.wrap(frame.positions[order, ::-1] + 3.3)
    other = gx.Frame(turned, frame.box, frame.species[order])
    first, second = (compute_mobility_features(f, 0.2, trial=False) for f in (frame, other))
    errors = np.abs(first.to_numpy()[order] - second.to_numpy()).mean(axis=0)
    assert (errors <= 0.02 * first.std() + 1e-4).all()
