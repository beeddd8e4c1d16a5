import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lammps_glass import compute_lammps_forces
from scipy import stats

import glassexplore as gx
from glassexplore.mechanics.kob_andersen import compute_potential_energy, make_mixture_frame
from glassexplore.settings.glass import GlassSettings
from glassexplore.simulate.glass.engine import Engine, make_euler_scheme, make_langevin_scheme
from glassexplore.simulate.glass.integrators import add_propulsion
from glassexplore.simulate.glass.liquid import get_liquid
from glassexplore.simulate.glass.noise import compute_cos_sin, fill_gaussian
from glassexplore.simulate.glass.steps import Scheme
from glassexplore.simulate.glass.strips import StripParameters


def compute_reference_forces_and_energy(frame):
    """All pairs, in float64, from the paper's numbers."""
    bonds = frame.species[:, None] + frame.species
    sigma, epsilon = np.array([1, 0.8, 0.88])[bonds], np.array([1, 1.5, 0.5])[bonds]
    vectors = frame.positions[:, None] - frame.positions
    vectors -= np.rint(vectors / frame.box.lengths) * frame.box.lengths
    r = np.linalg.norm(vectors, axis=2) + np.diag(np.full(len(frame), np.inf))
    depth, s6 = 4 * epsilon * (r < 2.5 * sigma), (sigma / r) ** 6
    forces = ((depth * (12 * s6**2 - 6 * s6) / r**2)[..., None] * vectors).sum(axis=1)
    return forces, (depth * (s6**2 - s6 - 2.5**-12 + 2.5**-6)).sum() / 2 / len(frame)


def measure_kernel_forces(engine):
    """Mean forces in the strips as they stand, from the carry of steps too short to matter."""
    engine.step(Scheme(mobility=0.0), 0, 1)
    engine.step(Scheme(mobility=2.0**-40, inertia=1.0), 0, 60)
    return engine.get_particles().carry * 2.0**40 / 60


def assert_forces_match(engine):
    # A pair within float32 rounding of the cutoff may fall on either side of its jump of 0.07.
    errors = np.abs(
        measure_kernel_forces(engine) - compute_reference_forces_and_energy(engine.get_frame())[0]
    ).max(axis=1)
    assert np.sort(errors)[-3] < 0.008
    assert errors.max() < 0.08


@given(
    n=st.integers(256, 700),
    seed=st.integers(0, 99),
    skin=st.floats(0.3, 1.1),
    every=st.integers(1, 6),
)
def test_no_pair_is_dropped_at_any_size_or_time_since_sorting(n, seed, skin, every):
    side = int(np.ceil(np.sqrt(n)))
    sites = np.column_stack(np.divmod(np.random.default_rng(seed).permutation(side**2)[:n], side))
    engine = Engine(
        make_mixture_frame(sites * np.sqrt(n / 1.2) / side), seed, StripParameters(skin, every)
    )
    engine.step(Scheme(mobility=1e-4, max_force=100), 0, 50)
    engine.step(make_langevin_scheme(2e-3, 1.0, 0.03), 0, 200 + seed)
    assert_forces_match(engine)


def test_windows_grow_for_a_very_uneven_frame():
    # A slanted band: equal ranks in neighbouring strips lie far apart where it wraps.
    frame = get_liquid(10_000, 0)
    x, y = frame.positions.T
    kept = (np.abs(y - 40) < 4) & ((y < 40) == (x < 45))
    box = gx.Box((frame.box.lengths[0], 9))
    engine = Engine(gx.Frame(frame.positions[kept] - (0, 36), box, frame.species[kept]))
    assert engine._layout[0].pad > 32
    assert_forces_match(engine)


def test_energy_matches_the_plain_sum():
    frame = gx.Glass(n=1000).advance(1)
    assert compute_potential_energy(frame) == pytest.approx(
        compute_reference_forces_and_energy(frame)[1], abs=1e-9
    )


@pytest.mark.skipif(not shutil.which("lmp") and not os.getenv("CI"), reason="needs LAMMPS's lmp")
def test_forces_and_energy_match_lammps():
    frame = gx.Glass(n=1000).advance(2)
    forces, energy = compute_lammps_forces(frame)
    np.testing.assert_allclose(measure_kernel_forces(Engine(frame)), forces, atol=3e-3)
    assert compute_potential_energy(frame) == pytest.approx(energy, abs=1e-8)


def test_euler_follows_a_plain_version_with_the_same_noise():
    glass = gx.Glass(n=1000, integrator="euler", t_quench=0.3, seed=1)
    frame, noise = glass.frame, np.empty((2, 1000), np.float32)
    for step in range(12):
        fill_gaussian(np.uint64(1), 2 * step, np.arange(1000, dtype=np.uint32), *noise)
        move = (
            1e-4 * compute_reference_forces_and_energy(frame)[0] + np.sqrt(2 * 0.3 * 1e-4) * noise.T
        )
        frame = frame.replace(positions=frame.positions + move)
    np.testing.assert_allclose(glass.advance(12e-4).positions, frame.positions, atol=2e-5)


def test_noise_is_normal_and_uncorrelated():
    noise = np.empty((3, 2, 200_000), np.float32)
    for rows, (seed, counter) in zip(noise, [(0, 0), (0, 1), (1, 0)], strict=True):
        fill_gaussian(np.uint64(seed), counter, np.arange(200_000, dtype=np.uint32), *rows)
    series = np.vstack([noise.reshape(6, -1), np.roll(noise[0, 0], 1)])
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.01
    assert stats.kurtosis(noise.ravel()) == pytest.approx(0, abs=0.02)
    np.testing.assert_allclose(np.corrcoef(series), np.eye(7), atol=0.01)
    np.testing.assert_allclose(np.corrcoef(series**2), np.eye(7), atol=0.01)


@given(st.floats(-0.5, 0.5))
def test_cos_sin_match_numpy(turns):
    angle = 2 * np.pi * turns
    assert compute_cos_sin(np.float32(turns)) == pytest.approx(
        (np.cos(angle), np.sin(angle)), abs=1e-5
    )


def make_free_particles(**options):
    sites = np.column_stack(np.divmod(np.arange(10_000), 100)) * 6.0
    return Engine(gx.Frame(sites, gx.Box((600, 600))), seed=3, **options), sites


@pytest.mark.parametrize("use_substeps", [False, True])
@pytest.mark.parametrize(
    ("scheme", "delay"),
    [(make_euler_scheme(2e-3, 0.05), 0), (make_langevin_scheme(2e-3, 0.05, 0.01), 0.015)],
)
def test_free_particles_diffuse_at_4T(scheme, delay, use_substeps):
    engine, start = make_free_particles()
    (engine.step_with_substeps if use_substeps else engine.step)(scheme, 0, 250)
    msd = ((engine.get_frame().positions - start) ** 2).sum(axis=1).mean()
    assert msd == pytest.approx(4 * 0.05 * (0.5 - delay), rel=0.03)


def test_free_active_particles_follow_the_persistent_random_walk():
    engine, start = make_free_particles(heading=np.random.default_rng(0).uniform(-0.5, 0.5, 10_000))
    settings = GlassSettings(active_force=0.8, persistence_time=0.3)
    engine.step(add_propulsion(make_euler_scheme(2e-3, 0.0), 2e-3, settings), 0, 500)
    msd = ((engine.get_frame().positions - start) ** 2).sum(axis=1).mean()
    assert msd == pytest.approx(2 * 0.8**2 * 0.3 * (1 - 0.3 * (1 - np.exp(-1 / 0.3))), rel=0.03)


def test_the_liquids_are_equilibrated_and_independent():
    hot = gx.Glass(n=10_000, t_quench=1.0)
    energies = [compute_potential_energy(hot.advance(0.5)) for _ in range(20)]
    assert np.mean(energies) == pytest.approx(-2.689, abs=0.008)
    assert not np.allclose(get_liquid(1000, 0).positions, get_liquid(1000, 1).positions, atol=1)


def test_a_seed_gives_one_run_however_it_is_cut_or_copied():
    settings = {"n": 1000, "active_force": 0.5, "seed": 2}
    whole, cut = gx.Glass(**settings).advance(2), gx.Glass(**settings)
    cut.advance(0.3)
    copy = cut.copy()
    cut.advance(1)
    np.testing.assert_array_equal(cut.advance(0.7).positions, whole.positions)
    np.testing.assert_array_equal(copy.advance(1.7).positions, whole.positions)
    assert (whole.time, whole.active, gx.Glass(n=1000).frame.active) == (2, True, False)
    assert not np.array_equal(gx.Glass(n=1000, seed=2).advance(2).positions, whole.positions)


@pytest.mark.parametrize("settings", [{"t_quench": 0.375}, {"integrator": "euler"}])
def test_a_restart_with_another_time_step_keeps_the_clock(settings):
    cold = gx.Glass(n=1000, t_quench=0.1)
    cold.run(3)
    restarted = gx.Glass(state=cold.state, **settings)
    assert restarted.dt != cold.dt
    assert (restarted.n, restarted.time, restarted.advance(0.1).time) == (1000, 3, 3.1)
    assert gx.Glass(state=restarted.state).time == 3.1
    with pytest.raises(gx.InputError, match="n must be 1000"):
        gx.Glass(n=500, state=cold.state)


def test_a_cancelled_run_stops_and_can_go_on():
    glass = gx.Glass(n=1000)
    threading.Timer(0.1, glass.cancel).start()
    with pytest.raises(gx.Cancelled):
        glass.advance(1e6)
    stopped = glass.time
    assert glass.advance(1).time == pytest.approx(stopped + 1)


def test_divergence_is_an_error_that_leaves_a_finite_frame():
    engine = Engine(get_liquid(1000, 0))
    with pytest.raises(gx.Diverged):
        engine.step(make_euler_scheme(5e-3, 1.0), 0, 100)
    np.testing.assert_array_equal(engine.get_frame().positions, get_liquid(1000, 0).positions)


@pytest.mark.parametrize(
    "settings",
    [{"n": 10}, {"t_quench": -1}, {"t_quench": np.nan}, {"integrator": "rk4"}, {"temperature": 1}],
)
def test_impossible_settings_are_named(settings):
    with pytest.raises(gx.InputError, match=next(iter(settings))):
        gx.Glass(**settings)


CORNERS = """
import itertools, numpy as np, glassexplore as gx
from glassexplore.simulate.glass.initialization import GlassState
from glassexplore.simulate.glass.liquid import get_liquid

tiles = np.array(list(itertools.product(range(3), repeat=2)))
big = get_liquid(10_000, 0)
tiled = (big.positions[:, None] + tiles * big.box.lengths).reshape(-1, 2)
states = {90_000: GlassState(0, tiled, 0 * tiled, np.zeros(90_000)), 256: gx.Glass(n=256).state}
for n, t, f, tau, integrator in itertools.product(
    states, (0.01, 1.0), (0.0, 5.0), (0.05, 1e4), ("fast", "euler")
):
    glass = gx.Glass(n=n, t_quench=t, active_force=f, persistence_time=tau,
                     integrator=integrator, state=states[n])
    glass.advance(glass.dt * (3000 if n == 256 else 5))
    assert glass.energy < -2
"""


def test_the_corners_of_every_setting_stay_in_bounds():
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    run = subprocess.run([sys.executable, "-c", CORNERS], env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
