import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glassexplore as gx
from glassexplore.simulate.foam.forces import compute_obstacle_offsets

SMALL = {"n": 200, "obstacle_diameter": 3.0}


def integrate_reference(frame, steps, dt=0.1, stiffness=10.0):
    """Integrate the model's equations directly, in float64."""
    channel, lx = frame.channel, frame.box.lengths[0]
    r = frame.positions.copy()
    all_pairs = np.array(np.triu_indices(len(r), 1))

    def apply_minimum_image(vectors):
        return vectors - np.outer(np.rint(vectors[:, 0] / lx), [lx, 0])

    for step in range(steps):
        if step % 20 == 0:
            i, j = all_pairs[
                :, np.hypot(*apply_minimum_image(r[all_pairs[0]] - r[all_pairs[1]]).T) < 5
            ]
            sizes = (frame.diameters[i] + frame.diameters[j]) / 2
        vectors_ij = apply_minimum_image(r[i] - r[j])
        distance = np.hypot(*vectors_ij.T)
        is_contact = distance < sizes
        size = (1 - distance[is_contact] / sizes[is_contact]) ** 1.5 / sizes[is_contact]
        push = vectors_ij[is_contact] * (size / distance[is_contact])[:, None]
        force = np.tile([channel.drive, 0.0], (len(r), 1))
        np.add.at(force, i[is_contact], push)
        np.add.at(force, j[is_contact], -push)
        r += dt * force
        r[:, 1] += dt * stiffness * (r[:, 1].clip(*channel.walls) - r[:, 1])
        offset = apply_minimum_image(r - channel.obstacle_center)
        distance = np.hypot(*offset.T)[:, None]
        r += dt * stiffness * (channel.obstacle_diameter / 2 - distance).clip(0) * offset / distance
    return r


@pytest.mark.parametrize(
    ("settings", "start"),
    [
        ({"preset": "stated"}, 2000),
        ({**SMALL, "phi": 1.0931}, 10),
        ({**SMALL, "f_ext": 0.1, "polydispersity": 0.3}, 500),  # through many neighbour searches
        ({"n": 31, "obstacle_diameter": 0.0, "phi": 0.9}, 5),
    ],
)
def test_path_agrees_with_plain_float64(settings, start):
    foam = gx.Foam(**settings)
    before = foam.advance(start)
    expected = integrate_reference(before, 300)
    assert np.abs(expected - before.positions).max() > 0.01
    assert np.abs(foam.advance(30).positions - expected).max() < 1e-4


def test_first_steps_from_a_random_start_miss_no_pair():
    foam = gx.Foam(**SMALL)
    expected = integrate_reference(foam.frame, 20)
    assert np.abs(foam.advance(2).positions - expected).max() < 1e-4


@pytest.mark.parametrize(("preset", "mobility"), [("stated", 0.36), ("published", 0.82)])
def test_presets_share_the_papers_box_and_flow_at_their_speed(preset, mobility):
    foam = gx.Foam.steady(preset)
    before, after = foam.frame, foam.advance(30_000)
    assert before.box.lengths[1] == pytest.approx(15.573067, abs=1e-4)
    assert (after.positions - before.positions)[:, 0].mean() / 30 == pytest.approx(
        mobility, abs=0.06
    )
    assert not foam.arrested


@pytest.mark.parametrize("settings", [{"f_ext": 1e-4}, {"phi": 1.6, "f_ext": 5e-4}, {"f_ext": 0.0}])
def test_arrest_is_detected(settings):
    foam = gx.Foam.steady(**settings)
    foam.advance(20_000)
    assert foam.arrested


@given(st.floats(0, 0.4), st.floats(0.3, 2), st.integers(0, 2**32))
def test_start_has_exactly_the_stated_sizes_and_packing(polydispersity, phi, seed):
    frame = gx.Foam(phi=phi, polydispersity=polydispersity, seed=seed, **SMALL).frame
    lx, ly = frame.box.lengths
    assert (frame.diameters.mean(), frame.diameters.std()) == pytest.approx((1, polydispersity))
    assert frame.diameters.min() >= 0.4
    assert np.pi / 4 * (frame.diameters**2).sum() / (
        lx * (ly - 1) - np.pi / 4 * 9
    ) == pytest.approx(phi)
    assert np.hypot(*compute_obstacle_offsets(frame).T).min() >= 1.5


def test_a_seed_gives_one_run_however_it_is_divided():
    whole, divided = gx.Foam(seed=3, **SMALL), gx.Foam(seed=3, **SMALL)
    for duration in (0.1, 33.3, 466.6):
        divided.advance(duration)
    assert np.array_equal(whole.advance(500).positions, divided.frame.positions)
    assert not np.allclose(gx.Foam(seed=4, **SMALL).advance(500).positions, whole.frame.positions)


@pytest.mark.parametrize("calls", [[3000, 0.1, 47.2], [7.7] * 395 + [5.8], [100] * 30 + [47.3]])
def test_the_mean_velocity_is_the_same_however_a_run_is_divided(calls):
    whole, divided, reference = (gx.Foam(**SMALL) for _ in range(3))
    whole.run(3047.3)
    for duration in calls:
        divided.run(duration)
    assert divided.mean_velocity == whole.mean_velocity
    before, after = reference.advance(2000).positions, reference.advance(1047.3).positions
    assert whole.mean_velocity == pytest.approx((after - before)[:, 0].mean() / 1047.3)


def test_restart_from_a_frame_carries_on():
    foam = gx.Foam.steady(**SMALL)
    restarted = gx.Foam.from_frame(foam.frame).advance(100)
    assert restarted.time == 10_100
    assert gx.Foam.from_frame(foam.frame.replace(time=0.27)).advance(1).time == 1.27
    np.testing.assert_allclose(restarted.positions, foam.advance(100).positions, atol=1e-4)


def test_velocities_are_those_of_the_next_step_and_energy_falls_without_drive():
    foam = gx.Foam.steady(**SMALL)
    velocities, before = foam.velocities, foam.frame
    np.testing.assert_allclose(
        (foam.advance(0.1).positions - before.positions) / 0.1, velocities, atol=3e-6
    )
    undriven = gx.Foam(f_ext=0.0, **SMALL)
    energies = [(undriven.advance(5), undriven.energy)[1] for _ in range(10)]
    assert (np.diff(energies) < 0).all()


def test_replicas_differ_but_keep_the_centre_of_mass():
    foam = gx.Foam(**SMALL)
    shifts = np.array([r.frame.positions for r in foam.replicas(0.4)]) - foam.frame.positions
    assert shifts.shape == (10, 200, 2)
    np.testing.assert_allclose(shifts.mean(axis=1), 0, atol=1e-12)
    assert shifts.std(axis=0, ddof=1).mean() == pytest.approx(0.4 / 12**0.5, rel=0.05)


def test_a_cancelled_run_can_go_on():
    foam = gx.Foam(**SMALL)
    foam.cancel()
    with pytest.raises(gx.Cancelled):
        foam.advance(1e6)
    assert foam.advance(1).time == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n": 100}, "plugs the channel"),
        ({"phi": 0.0}, "phi"),
        ({"f_ext": float("nan")}, "finite"),
        ({"preset": "mine"}, "stated, published"),
        ({"force": 1}, "no setting"),
    ],
)
def test_impossible_settings_name_their_cause(settings, cause):
    with pytest.raises(gx.InputError, match=cause):
        gx.Foam(**settings)


def test_discs_too_small_for_the_time_step_are_refused():
    frame = gx.Foam(**SMALL).frame
    with pytest.raises(gx.InputError, match=r"frame\.diameters"):
        gx.Foam.from_frame(frame.replace(diameters=frame.diameters / 10))


CORNERS = """
from itertools import product
import numpy as np
import glassexplore as gx
from glassexplore.features.foam.feature_sets import compute_foam_features
from glassexplore.settings.foam import FoamSettings

names = ("phi", "polydispersity", "f_ext", "obstacle_diameter")
sliders = [dict(zip(names, c)) for c in product(*(FoamSettings.param[n].softbounds for n in names))]
limits = product(*(FoamSettings.param[n].bounds for n in names[:3]))
tiny = [dict(zip(names, c), n=30, obstacle_diameter=0.5) for c in limits]
for settings in sliders + tiny:
    foam = gx.Foam(**settings)
    foam.advance(30)
    frame = foam.replicas(1.0, 1)[0].advance(10)
    low, high = frame.channel.walls
    assert low - 0.01 <= frame.positions[:, 1].min() and frame.positions[:, 1].max() <= high + 0.01
    for name in ("paper", "mechanics"):
        assert np.isfinite(compute_foam_features(frame, name).to_numpy()).all(), settings
"""


def test_corners_of_every_slider_with_bounds_checking():
    subprocess.run(
        [sys.executable, "-c", CORNERS], env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, check=True
    )
