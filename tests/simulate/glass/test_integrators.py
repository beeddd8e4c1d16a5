import numpy as np
import pytest
from check_fast_integrator import measure_curves, simulate_replica
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_discrete_lyapunov

import glassexplore as gx
from glassexplore.mechanics.kob_andersen import compute_potential_energy
from glassexplore.simulate.glass.engine import Engine
from glassexplore.simulate.glass.initialization import make_resting_state
from glassexplore.simulate.glass.integrators import build_scheme, select_time_step
from glassexplore.simulate.glass.noise import fill_gaussian
from glassexplore.simulate.glass.schedule import Conditions


def build_fast_scheme(*values):
    conditions = Conditions(*values)
    dt = select_time_step("fast", conditions)
    return build_scheme("fast", dt, conditions), dt


def step_oscillator(scheme, stiffness, position, carry, memory, noise, direction):
    """One step in a harmonic well, in float64, as the docstring of `Scheme` defines it."""
    noise = noise + scheme.active_noise * direction
    force = scheme.active_force * direction - stiffness * position
    move = carry + scheme.mobility * force + scheme.kick * noise + memory
    return (
        position + move,
        scheme.inertia * move + scheme.carry_kick * noise + memory,
        scheme.memory_decay * memory - scheme.memory_drag * move + scheme.memory_kick * noise,
    )


def compute_variances(scheme, stiffness):
    """The exact stationary variances of the position that noise and activity each cause."""
    step = np.array(step_oscillator(scheme, stiffness, *np.eye(5)))
    thermal = solve_discrete_lyapunov(step[:, :3], np.outer(step[:, 3], step[:, 3]))
    if not (scheme.active_force or scheme.active_noise):
        return thermal[0, 0], 0.0
    correlation = np.exp(-((2 * np.pi * scheme.angular_noise) ** 2) / 2)
    transition = np.vstack([step[:, [0, 1, 2, 4]], [0, 0, 0, correlation]])
    active = solve_discrete_lyapunov(transition, np.diag([0, 0, 0, (1 - correlation**2) / 2]))
    return thermal[0, 0], active[0, 0]


def make_free_particles():
    sites = np.column_stack(np.divmod(np.arange(4900), 70)) * 30.0
    return gx.Frame(sites, gx.Box((2100, 2100)))


@given(temperature=st.floats(0.01, 1), stiffness=st.floats(1, 2_000))
def test_fast_samples_a_harmonic_well_exactly(temperature, stiffness):
    scheme, _ = build_fast_scheme(temperature, 0, 1)
    variance, _ = compute_variances(scheme, stiffness)
    assert variance == pytest.approx(temperature / stiffness, rel=1e-6)


@pytest.mark.parametrize("stiffness", [1, 30, 300])
@pytest.mark.parametrize(
    "conditions", [(0.1, 5, 0.05), (0.01, 1, 0.05), (1, 5, 0.05), (0.25, 0.5, 1), (0.5, 3, 100)]
)
def test_activity_excites_a_harmonic_well_as_in_brownian_dynamics(conditions, stiffness):
    _, force, persistence_time = conditions
    expected = force**2 / 2 / stiffness / (stiffness + 1 / persistence_time)
    _, variance = compute_variances(build_fast_scheme(*conditions)[0], stiffness)
    # The step and the calibration leave a few percent at τ = 0.05, where inertia adds a third.
    assert variance == pytest.approx(expected, rel=0.05)


def test_the_memory_kernel_follows_a_plain_version_with_the_same_noise():
    frame, (scheme, _) = make_free_particles(), build_fast_scheme(0.8, 0, 1)
    engine, noise = Engine(frame, seed=5), np.empty((2, len(frame)), np.float32)
    expected = frame.positions, 0, 0
    for step in range(100):  # far enough to be sorted into strips again
        fill_gaussian(np.uint64(5), 2 * step, np.arange(len(frame), dtype=np.uint32), *noise)
        expected = step_oscillator(scheme, 0, *expected, noise.T.astype(float), 0)
    engine.step(scheme, 0, 100)
    np.testing.assert_allclose(engine.get_particles().positions, expected[0], atol=1e-4)
    np.testing.assert_allclose(engine.get_particles().memory, expected[2], atol=1e-7)


@pytest.mark.parametrize("use_substeps", [False, True])
@pytest.mark.parametrize("conditions", [(1, 0, 1), (0.1, 5, 0.05)])
def test_free_particles_keep_the_brownian_diffusivity(conditions, use_substeps):
    temperature, force, persistence_time = conditions
    scheme, dt = build_fast_scheme(*conditions)
    frame = make_free_particles()
    engine = Engine(frame, heading=make_resting_state(frame, seed=0).heading)
    (engine.step_with_substeps if use_substeps else engine.step)(scheme, 0, round(4 / dt))
    msd = ((engine.get_frame().positions - frame.positions) ** 2).sum(axis=1).mean()
    expected = 4 * (4 * temperature + 2 * force**2 * persistence_time)
    assert msd == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize("temperature", [0.01, 0.1])
def test_fast_is_uncorrected_in_a_cold_glass(temperature):
    fast, langevin = (
        gx.Glass(n=1000, t_quench=temperature, integrator=name).advance(1)
        for name in ("fast", "langevin")
    )
    np.testing.assert_array_equal(fast.positions, langevin.positions)


def test_a_state_carries_the_memory_of_the_friction():
    settings = {"t_quench": 0.6, "active_force": 1}
    glass = gx.Glass(n=1000, **settings)
    glass.run(1)
    restored = gx.Glass(state=glass.state, **settings)
    assert glass.state.memory.any()
    np.testing.assert_array_equal(restored.state.memory, glass.state.memory)


def test_a_protocol_switches_the_memory_on_and_off():
    glass = gx.Glass(n=1000, t_quench=0.1, protocol="T=0.9 at 0.2, T=0.1 at 0.4, f=5 at 0.6")
    has_memory = []
    for time in (0.1, 0.3, 0.5, 0.7):
        glass.run_until(time)
        has_memory.append(glass.state.memory.any())
    assert has_memory == [False, True, False, True]


def test_a_liquid_heated_midway_keeps_brownian_time():
    glass = gx.Glass(t_quench=0.1, protocol="T=1 at 0.1")
    glass.run(1)

    def measure(method):
        replicas = (simulate_replica(glass, method, seed, 0.05) for seed in (1, 2, 3))
        return np.mean([measure_curves(glass.frame, r)[-1, :2] for r in replicas], axis=0)

    expected = measure("ref")
    np.testing.assert_allclose(measure("fast"), expected, rtol=0.1)
    assert (measure("langevin") < 0.9 * expected).all()


def test_a_strongly_active_glass_has_the_energy_of_euler():
    settings = {"t_quench": 0.1, "active_force": 5, "persistence_time": 0.05}
    glass = gx.Glass(**settings)
    glass.run(10)
    energies = {}
    for name in ("fast", "euler"):
        replica = gx.Glass(**settings, integrator=name, seed=1, state=glass.state)
        replica.run(0.2)
        energies[name] = np.mean(
            [compute_potential_energy(replica.advance(0.02)) for _ in range(50)]
        )
    assert energies["fast"] == pytest.approx(energies["euler"], abs=0.005)
