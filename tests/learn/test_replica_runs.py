"""`gx.measure_propensity`, on replicas as other programs write them."""

import numpy as np
import pytest

import glassexplore as gx

SIDE = 12
POTENTIAL = gx.potentials.LennardJones(sigma=[[0.9, 1.0], [1.0, 1.1]])


def make_replicas(count=3, potential=POTENTIAL, drift=0.0):
    """Random walks of 4 steps from a distorted triangular lattice, unwrapped."""
    rng = np.random.default_rng(0)
    columns, rows = np.indices((SIDE, SIDE)).reshape(2, -1)
    sites = np.column_stack([columns + rows % 2 / 2, rows * 0.75**0.5])
    start = gx.Frame(
        sites + rng.normal(0, 0.07, sites.shape),
        gx.Box((SIDE, SIDE * 0.75**0.5)),
        species=rng.integers(2, size=len(sites)),
        unwrapped=True,
        potential=potential,
    )
    step_sizes = rng.uniform(0.02, 0.4, (len(sites), 1))
    paths = (drift + step_sizes * rng.normal(size=(count, 4, *sites.shape))).cumsum(axis=1)
    return [
        [
            start,
            *(start.replace(positions=start.positions + p, time=t) for t, p in enumerate(path, 1)),
        ]
        for path in paths
    ]


def compute_plain_outcomes(start, end, cutoffs):
    moves, outcomes = end.positions - start.positions, []
    for i in range(len(start)):
        vectors = start.box.minimum_image(start.positions - start.positions[i])
        cage = (np.hypot(*vectors.T) < cutoffs[i]) & (np.arange(len(start)) != i)
        lengths = np.hypot(*(vectors + moves - moves[i]).T)
        broken = lengths[cage] > cutoffs[i, cage] * 1.8 / 1.4
        outcomes.append((np.hypot(*(moves[i] - moves[cage].mean(axis=0))), broken.mean()))
    return np.transpose(outcomes)


@pytest.mark.parametrize("cutoff", [None, 1.25])
def test_outcomes_match_a_plain_loop(cutoff):
    replicas = make_replicas()
    start = replicas[0][0]
    sigmas = np.array(POTENTIAL.sigma)[np.ix_(start.species, start.species)]
    cutoffs = np.full_like(sigmas, cutoff) if cutoff else 1.4 * sigmas
    expected = np.array([compute_plain_outcomes(start, run[3], cutoffs) for run in replicas])
    result = gx.measure_propensity(replicas, lag=3, cutoff=cutoff)
    assert expected[:, 1].any()
    np.testing.assert_allclose(result.outcomes, expected, atol=1e-12)
    np.testing.assert_allclose([result.move, result.bonds], expected.mean(axis=0), atol=1e-12)


def test_result_is_that_of_propensity_for_the_same_replicas():
    start = gx.Glass(n=1000, t_quench=0.3).advance(2)
    seeds = [int(np.random.default_rng([0, k]).integers(2**63)) for k in range(2)]
    glasses = [gx.Glass.from_frame(start, t_quench=0.3, seed=seed) for seed in seeds]
    replicas = [[f.replace(potential=None) for f in (g.frame, g.advance(1))] for g in glasses]
    actual, expected = gx.measure_propensity(replicas), gx.propensity(start, 0.3, 1, 2)
    for name in ["outcomes", "ceiling"]:
        np.testing.assert_allclose(actual[name], expected[name], atol=1e-9)


def test_each_replica_has_its_own_rows_ids_wrapping_and_clock():
    replicas, rng = make_replicas(drift=2.5), np.random.default_rng(1)
    expected = gx.measure_propensity(replicas, lag=4)
    for index in (1, 2):
        ids = 10 + rng.permutation(SIDE**2)
        replicas[index] = [
            frame.replace(ids=ids, time=frame.time + 1000 * index)
            .replace(positions=frame.box.wrap(frame.positions), unwrapped=False)
            .select_particles(rng.permutation(SIDE**2))
            for frame in replicas[index]
        ]
    actual = gx.measure_propensity(replicas, lag=4)
    np.testing.assert_allclose(actual.outcomes, expected.outcomes, atol=1e-9)


def test_rounded_dumps_give_the_same_result(tmp_path):
    replicas = make_replicas()
    for index, run in enumerate(replicas):
        rounded = [frame.replace(positions=frame.positions.round(6 - index)) for frame in run]
        gx.write(tmp_path / f"{index}.dump", rounded)
    runs = [gx.read(path, potential=POTENTIAL) for path in sorted(tmp_path.glob("*.dump"))]
    expected = gx.measure_propensity(replicas)
    np.testing.assert_allclose(gx.measure_propensity(runs).move, expected.move, atol=1e-3)


def test_ceiling_predicts_the_score_of_the_true_propensity():
    replicas = make_replicas(200)
    truth = gx.measure_propensity(replicas[40:]).move
    results = [gx.measure_propensity(replicas[k : k + 4]) for k in range(0, 40, 4)]
    ceilings = [result.ceiling.sel(target="move", species="all") for result in results]
    scores = [gx.pearson(truth, result.move) for result in results]
    assert np.mean(ceilings) == pytest.approx(np.mean(scores), abs=0.03)


def test_lost_particle_makes_only_its_cage_unknown():
    replicas = make_replicas()
    expected = gx.measure_propensity(replicas)
    replicas[1][-1] = replicas[1][-1].select_particles(np.arange(1, SIDE**2))
    actual = gx.measure_propensity(replicas)
    is_known = np.isfinite(actual.move.values)
    assert 4 <= (~is_known).sum() <= 8 and not is_known[0]
    np.testing.assert_array_equal(np.isfinite(actual.bonds), is_known)
    np.testing.assert_allclose(actual.move[is_known], expected.move[is_known])


def test_bad_replicas_are_refused():
    first, second, _ = make_replicas()
    wrapped = [
        [f.replace(positions=f.box.wrap(f.positions), unwrapped=False) for f in run[::4]]
        for run in make_replicas(drift=1.4)
    ]
    cases = [
        ([first, second[1:]], {"lag": 1}, r"replica_runs\[1\] must start from the same frame"),
        ([first, second, first], {}, "identical"),
        ([first, second[:3]], {"lag": 4}, r"replica_runs\[1\] has no frame at lag=4"),
        ([first, second], {"lag": -1}, "lag must be"),
        ([first, second], {"cutoff": 0.5}, "cutoff=0.5"),
        ([first, second[:1]], {}, "two frames"),
        (first, {}, "list of runs"),
        (["a.dump"], {}, "gx.read"),
        (wrapped, {}, "unwrapped"),
    ]
    for runs, options, message in cases:
        with pytest.raises(gx.InputError, match=message):
            gx.measure_propensity(runs, **options)
