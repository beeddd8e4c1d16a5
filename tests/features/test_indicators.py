"""The indicators against dense algebra and actual shear, and their comparison."""

from dataclasses import replace

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.mechanics.interactions import find_interactions
from glassexplore.mechanics.response import compute_shear_response

SHIFT = 1e-4  # round-off in the covariances grows as its inverse square


def make_packing(potential, n=150, density=1.0, seed=0):
    rng, side = np.random.default_rng(seed), (n / density) ** 0.5
    box, diameters = gx.Box((side, side), tilt=0.1 * side), rng.uniform(0.8, 1.3, n)
    frame = gx.Frame(rng.uniform(0, side, (n, 2)), box, diameters=diameters, unwrapped=True)
    frame = gx.inherent_structure(frame.replace(potential=gx.potentials.Harmonic()))
    return gx.inherent_structure(frame.replace(potential=potential), tolerance=1e-10)


@pytest.fixture(scope="module")
def packing():
    return make_packing(gx.potentials.InversePowerLaw())


@pytest.fixture(scope="module")
def response(packing):
    return compute_shear_response(packing, find_interactions(packing), SHIFT)


@pytest.fixture(scope="module")
def runs():
    glasses = [gx.Glass(n=1000, t_quench=0.35, seed=seed).advance(5) for seed in range(2)]
    return [gx.shear_quasistatic(glass, 0.03) for glass in glasses]


def shear_both_ways(frame, strain):
    return [gx.shear_quasistatic(frame, s, tolerance=1e-10)[-1] for s in (strain, -strain)]


def assert_close(actual, expected, tolerance):
    np.testing.assert_allclose(actual, expected, atol=tolerance * np.abs(expected).max())


def test_response_is_the_derivative_of_actual_shear(packing, response):
    step = 2e-5
    ahead, behind = (
        gx.compute_nonaffine_displacements(packing, frame)
        for frame in shear_both_ways(packing, step)
    )
    assert_close(response.velocities, (ahead - behind) / (2 * step), 1e-3)
    assert_close(response.accelerations, (ahead + behind) / step**2, 1e-2)


def test_covariances_are_those_of_the_dense_inverse(packing, response):
    pairs, n = find_interactions(packing), len(packing)
    hessian = gx.compute_hessian(packing).toarray() + SHIFT * np.eye(2 * n)
    inverse = np.linalg.inv(hessian).reshape(n, 2, n, 2)
    i, j = pairs.i, pairs.j
    expected = inverse[i, :, i] + inverse[j, :, j] - inverse[i, :, j] - inverse[j, :, i]
    assert_close(response.covariances, expected, 1e-4)


def test_softening_sums_to_the_change_of_the_log_determinant(packing, response):
    step = 1e-6
    ahead, behind = (
        np.log(np.linalg.eigvalsh(gx.compute_hessian(frame).toarray())[2:]).sum()
        for frame in shear_both_ways(packing, step)
    )
    assert response.softening_rates.sum() == pytest.approx((behind - ahead) / (2 * step), rel=1e-2)


def test_dimensionless_indicators_do_not_depend_on_the_units():
    frame = make_packing(gx.potentials.Harmonic(), density=1.1)
    box = replace(frame.box, lengths=np.multiply(frame.box.lengths, 30), tilt=30 * frame.box.tilt)
    scaled = frame.replace(
        positions=30 * frame.positions,
        diameters=30 * frame.diameters,
        box=box,
        potential=gx.potentials.Harmonic(7),
    )
    actual, expected = (gx.compute_indicators(each).iloc[:, 3:] for each in (scaled, frame))
    np.testing.assert_allclose(actual, expected, atol=1e-3)


@pytest.mark.parametrize("density", [0.5, 0.97])
def test_indicators_are_finite_with_rattlers_and_without_contacts(density):
    frame = make_packing(gx.potentials.Hertzian(), density=density)
    assert np.isfinite(gx.compute_indicators(frame)).all(axis=None)


def test_comparison_ranks_an_oracle_first_and_noise_at_chance(runs):
    def get_truth(frame):
        run = next(run for run in runs if np.array_equal(run[0].positions, frame.positions))
        return np.log10(gx.d2min(run[0], run[20], cutoff=1.9))

    custom = {"oracle": get_truth, "noise": lambda _: np.random.default_rng(0).random(1000)}
    scores = gx.compare_indicators(runs, [0, 0.02], custom)
    assert scores.loc[0.02].index[0] == "oracle"
    assert scores.pearson[0.02, "oracle"] == pytest.approx(1)
    assert abs(scores.pearson[0.02, "noise"]) < 0.1 < scores.pearson[0.02, "response: linear"]
    assert scores.core_rank[0, "nonlinear: extrapolated"] > 0.8
    assert scores.loc[0].pearson.isna().all()


def test_comparison_has_the_standard_error_over_groups(runs):
    first, second = (gx.compare_indicators(run, [0.01]).pearson for run in runs)
    scores = gx.compare_indicators([*runs, runs[1]], [0.01], groups="abb")
    np.testing.assert_allclose(scores.pearson, ((first + second) / 2)[scores.index])
    np.testing.assert_allclose(scores.pearson_error, (abs(first - second) / 2)[scores.index])


def test_comparison_mirrors_a_backward_run(runs):
    def mirror(frame):
        box = replace(frame.box, tilt=-frame.box.tilt)
        return frame.replace(positions=frame.positions * (-1, 1), box=box)

    forward = gx.compare_indicators(runs[0], [0.02])
    backward = gx.compare_indicators([mirror(frame) for frame in runs[0]], [0.02])
    np.testing.assert_allclose(backward.loc[forward.index], forward, atol=2e-3)


def test_comparison_refuses_strains_that_no_frame_has(runs):
    with pytest.raises(gx.InputError, match=r"strains.*0\.05"):
        gx.compare_indicators(runs)
    with pytest.raises(gx.InputError, match="sheared"):
        gx.compare_indicators([runs[0][:1]], [0])


def test_a_model_trains_on_the_indicators_of_sheared_runs(runs):
    report = gx.train_plasticity([run[::10] for run in runs], features=gx.compute_indicators)
    assert report.scores.loc["model", "Pearson"] > 0.4
