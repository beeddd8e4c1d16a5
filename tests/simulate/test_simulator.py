import copy
import pickle
import signal
from contextlib import suppress

import joblib
import numpy as np
import pytest

import glassexplore as gx
from glassexplore.settings.foam import FoamSettings

FACTORIES = {
    "foam": lambda: gx.Foam(n=200, obstacle_diameter=3.0, f_ext=0.05),
    "glass": lambda: gx.Glass(n=1000, active_force=0.5),
}


@pytest.fixture(params=FACTORIES)
def simulator(request):
    return FACTORIES[request.param]()


@pytest.mark.parametrize("steps", [0.003, 0.5, 1.5, 2.7])
def test_short_calls_add_up_to_one_long_one(simulator, steps):
    whole = simulator.copy()
    whole.run(1000 * steps * whole.dt)
    for done in range(1, 1001):
        simulator.run(steps * simulator.dt)
        assert abs(simulator.steps - done * steps) < 0.501
    assert simulator.time == whole.time
    np.testing.assert_array_equal(simulator.positions, whole.positions)


def test_whole_steps_are_taken_exactly_whatever_is_left_over(simulator):
    simulator.run(0.5 * simulator.dt)
    for steps in (0, 1, 1, 2, 3, 0):
        before = simulator.steps
        simulator.run(steps * simulator.dt)
        assert simulator.steps == before + steps


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda original: pickle.loads(pickle.dumps(original))]
)
def test_a_copy_is_independent_and_follows_the_same_path(simulator, clone):
    simulator.run(1)
    duplicate = clone(simulator)
    ahead = simulator.advance(5)
    simulator.cancel()
    assert duplicate.time == 1
    np.testing.assert_array_equal(duplicate.advance(5).positions, ahead.positions)
    with pytest.raises(AttributeError, match="read-only"):
        duplicate.settings.seed = 1


def test_simulators_run_in_joblibs_workers_which_get_read_only_arrays():
    simulators = [make() for make in FACTORIES.values()]
    jobs = (joblib.delayed(simulator.advance)(2) for simulator in simulators)
    frames = joblib.Parallel(2, max_nbytes=100)(jobs)
    for simulator, frame in zip(simulators, frames, strict=True):
        np.testing.assert_array_equal(simulator.advance(2).positions, frame.positions)


def test_settings_are_read_only(simulator):
    for change in (
        lambda: setattr(simulator, "settings", simulator.settings),
        lambda: setattr(simulator, "dt", 1),
        lambda: setattr(simulator, "seed", 1),
        lambda: setattr(simulator.settings, "seed", 1),
        lambda: setattr(simulator.settings, "temperature", 1),
        lambda: simulator.settings.param.update(seed=1),
    ):
        with pytest.raises(AttributeError, match="keeps the settings"):
            change()
    assert simulator.settings.seed == 0


def test_the_callers_own_settings_stay_the_callers():
    settings = FoamSettings()
    foam = gx.Foam.from_frame(gx.Foam().frame, settings)
    settings.seed = 5
    assert foam.settings.seed == 0


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer that signals")
def test_interrupts_at_any_moment_leave_the_run_on_its_path(simulator):
    uninterrupted, interrupts = simulator.copy(), 0
    uninterrupted.advance(uninterrupted.dt)
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for delay in np.random.default_rng(0).uniform(1e-6, 1e-3, 500):
            with suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay)
                for _ in range(100_000):
                    simulator.advance(simulator.dt)
                continue
            interrupts += 1
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
    assert interrupts == 500
    uninterrupted.run(simulator.time - uninterrupted.time)
    np.testing.assert_array_equal(
        simulator.advance(1).positions, uninterrupted.advance(1).positions
    )
