"""The fictive temperature and the age of an active glass, and the surface that both rest on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import glassexplore as gx
from glassexplore.learn.age.activity import ActivityMap, load_activity_map
from glassexplore.learn.age.energy_landscape import TEMPERATURES, EnergyLandscape
from glassexplore.learn.age.equilibrium import load_fictive_temperature_estimator
from glassexplore.studies.history.regions import load_shipped_snapshot


def make_synthetic_frames(landscape, settings, heating=0.0):
    """Frames drawn from `landscape` itself, with its own noise."""
    ages = np.geomspace(1, 1e4, 60)
    frames = pd.DataFrame(settings).merge(pd.Series(ages, name="age"), how="cross")
    frames = frames.assign(n=10_000, since=frames.age / 7)
    mean = landscape.predict_depth(np.log10(frames.age), frames.t_quench + np.repeat(heating, 60))
    noise = np.random.default_rng(0).normal(size=len(frames))
    return frames.assign(depth=mean + noise * landscape.predict_deviation(mean, frames.n))


def test_the_fit_recovers_a_known_landscape():
    known = load_fictive_temperature_estimator().landscape
    known = replace(known, liquid=np.array([-3.6, 0.16, 0.01]))
    frames = make_synthetic_frames(known, {"t_quench": np.linspace(0.1, 1, 19)}, np.zeros(19))
    result, warm = EnergyLandscape.fit(frames), np.array([0.5, 0.7, 1])
    np.testing.assert_allclose(
        result.predict_equilibrium_depth(warm), known.predict_equilibrium_depth(warm), atol=0.001
    )
    assert result.predict_depth(2, 0.25) == pytest.approx(known.predict_depth(2, 0.25), abs=0.001)
    assert result.predict_deviation(-3.66, 1) == pytest.approx(
        known.predict_deviation(-3.66, 1), rel=0.15
    )


def test_the_fit_recovers_a_known_heating():
    known = replace(load_activity_map(), strength=0.4, crossover=3.0)
    rng = np.random.default_rng(1)
    force, persistence = rng.uniform(0, 1, 30), 10 ** rng.uniform(-1, 1, 30)
    settings = {"t_quench": 0.2, "active_force": force, "persistence_time": persistence}
    frames = make_synthetic_frames(
        known.landscape, settings, known.compute_heating(force, persistence)
    )
    result = ActivityMap.fit(known.weights, known.landscape, frames)
    assert result.compute_heating(0.8, 2) == pytest.approx(known.compute_heating(0.8, 2), rel=0.1)


def test_the_shipped_liquid_lies_deeper_and_takes_longer_the_colder_it_is():
    landscape = load_fictive_temperature_estimator().landscape
    assert (np.diff(landscape.predict_equilibrium_depth(TEMPERATURES)) > 0).all()
    assert (
        np.diff([landscape.estimate_equilibration_time(t) for t in (0.45, 0.5, 0.6, 0.7)]) < 0
    ).all()


@pytest.mark.parametrize("is_temperature_known", [True, False])
def test_the_hot_liquid_is_in_equilibrium_and_one_just_cooled_is_not(is_temperature_known):
    """The three liquids were not trained on. Of three 90% intervals, one may well miss."""
    liquids = [gx.Glass(n=10_000, seed=seed).frame for seed in range(3)]
    result = [
        gx.fictive_temperature(frame, 1 if is_temperature_known else None) for frame in liquids
    ]
    assert sum(estimate.equilibrated for estimate in result) >= 2
    assert np.mean([estimate.fictive for estimate in result]) == pytest.approx(1, abs=0.05)
    frame = gx.Glass(n=10_000, t_quench=0.55).advance(3)
    cooled = gx.fictive_temperature(frame, 0.55 if is_temperature_known else None)
    assert cooled.temperature == pytest.approx(0.55, abs=0.03)
    assert cooled.temperature < cooled.low < cooled.fictive < cooled.high < 1
    assert cooled.equilibrated is False


def test_a_heated_glass_is_colder_than_its_bath():
    frame = gx.Glass.from_frame(load_shipped_snapshot(0.32, 10_000, n=1000), t_quench=0.8).advance(
        0.5
    )
    result = gx.fictive_temperature(frame, 0.8)
    assert result.high < 0.8
    assert not result.equilibrated


def test_an_active_frame_is_never_in_equilibrium():
    frame = gx.Glass(n=1000).frame
    fictive = min(gx.fictive_temperature(frame).fictive, 1)
    assert gx.fictive_temperature(frame, fictive).equilibrated
    assert not gx.fictive_temperature(frame.replace(active=True), fictive).equilibrated


def test_the_age_of_a_new_active_glass_is_estimated():
    frame = gx.Glass(n=10_000, t_quench=0.2, active_force=0.8, persistence_time=3).advance(10)
    result = gx.active_age(frame, 0.2, 0.8, 3)
    assert result.log_age == pytest.approx(1, abs=0.4)  # one frame, so three times the rms error
    assert result.low < result.log_age < result.high < result.low + 1
    assert result.t_effective > gx.active_age(frame, 0.2, 0.4, 3).t_effective > 0.2
    assert gx.active_age(frame, 0.2, 0).t_effective == 0.2


def test_a_glass_that_activity_has_melted_has_no_upper_bound():
    activity = load_activity_map()
    steady = activity.landscape.predict_equilibrium_depth(0.375 + activity.compute_heating(1, 10))
    settings = {"t_quench": 0.375, "active_force": 1, "persistence_time": 10}
    result = activity.estimate(pd.DataFrame([settings | {"n": 1000, "depth": steady}])).iloc[0]
    assert result.high > 4
    assert result.high - result.low > 1.5


def test_invalid_frames_and_settings_are_rejected():
    frame = gx.Glass(n=1000).frame
    scattered = np.random.default_rng(0).uniform(0, frame.box.lengths[0], (1000, 2))
    for call, pattern in [
        (lambda: gx.fictive_temperature(frame, 0), "temperature"),
        (lambda: gx.fictive_temperature(frame, np.nan), "temperature"),
        (lambda: gx.fictive_temperature(frame.replace(positions=scattered)), "overlap"),
        (lambda: gx.fictive_temperature(frame.replace(species=np.arange(1000) >= 600)), "mixture"),
        (lambda: gx.active_age(frame, 0.25, 3), "active_force"),
        (lambda: gx.active_age(frame, None, 0.5), "t_quench"),
        (lambda: gx.active_age(frame.replace(positions=scattered), 0.25, 0.5), "overlap"),
        (
            lambda: gx.active_age(
                gx.Frame(frame.positions, gx.Box(frame.box.lengths, periodic=(True, False))),
                0.25,
                0.5,
            ),
            "does not fit",
        ),
    ]:
        with pytest.raises(gx.InputError, match=pattern):
            call()
