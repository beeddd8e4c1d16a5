import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glassexplore as gx
from glassexplore.settings.protocol import ProtocolChange, format_protocol, parse_protocol
from glassexplore.simulate.glass.initialization import make_resting_state

HISTORY = "T=0.9 at 0.63, T=0.1 from 0.8 to 2.05, f=1 at 1.234, tau=0.2 at 1.5, T=0.3 at 2.2"
times = st.floats(0, 1.5).map(lambda time: round(time, 3))


def assert_same_run(first, second):
    assert first.time == second.time
    np.testing.assert_array_equal(first.positions, second.positions)


@pytest.fixture(scope="module")
def whole():
    return gx.Glass(n=1000, protocol=HISTORY).advance(3)


@settings(max_examples=8)
@given(st.lists(st.floats(0, 0.6), max_size=5))
def test_a_protocol_gives_one_run_however_it_is_cut_and_pickled(whole, durations):
    glass = gx.Glass(n=1000, protocol=HISTORY)
    for duration in durations:
        glass.run(duration)
        glass = pickle.loads(pickle.dumps(glass))
    assert_same_run(glass.advance(3 - sum(durations)), whole)
    assert (whole.time, whole.active) == (3, True)


@settings(max_examples=8)
@given(st.lists(st.tuples(times, st.floats(0.01, 1), times, st.booleans()), max_size=3))
def test_changes_made_by_hand_replay_from_the_protocol_and_keep_the_clock(changes):
    glass = gx.Glass(n=1000)
    for wait, value, over, active in changes:
        glass.run(wait / 3)
        (glass.set_activity if active else glass.set_temperature)(value, over=over)
    end = glass.advance(2 - sum(wait / 3 for wait, *_ in changes))
    assert end.time == 2
    assert_same_run(gx.Glass(n=1000, protocol=glass.protocol).advance(2), end)


def test_new_plans_give_the_run_that_had_them_from_the_start(whole):
    glass = gx.Glass(n=1000, protocol="T=0.9 at 0.63, T=0.2 at 0.8, f=3 at 2")
    glass.run(0.8)
    with pytest.raises(gx.InputError, match=r"must stay “T=0\.9 at 0\.63”"):
        glass.replan("T=0.1 at 1")
    glass.replan(HISTORY)
    assert_same_run(glass.advance(2.2), whole)


def test_a_ramp_in_two_parts_or_at_a_rate_is_the_same_ramp():
    parts, at_once, at_rate = (gx.Glass(n=1000, t_quench=0.6) for _ in range(3))
    parts.cool(to=0.4, duration=1)
    end = at_once.cool(to=0.2, duration=2)
    assert_same_run(parts.cool(to=0.2, duration=1), end)
    assert_same_run(at_rate.cool(to=0.2, rate=0.2), end)
    at_rate.heat(to=0.3, rate=0.7)
    assert (at_rate.temperature, at_rate.settings.t_quench) == (0.3, 0.6)


def test_no_change_leaves_the_plain_quench():
    glass = gx.Glass(n=1000)
    glass.run(0.75)
    glass.set_temperature(0.25)
    assert_same_run(glass.advance(0.25), gx.Glass(n=1000).advance(1))


def test_a_change_replaces_the_plans_for_that_quantity_only():
    glass = gx.Glass(n=1000, protocol="T=0.45 from 0 to 2, T=0.1 at 5, f=1 at 5")
    glass.run(1)
    glass.set_temperature(0.15, over=0.4)
    assert glass.protocol == "T=0.45 from 0 to 2, T=0.15 from 1 to 1.4, f=1 at 5"
    assert (glass.advance(0.2).active, glass.temperature) == (False, 0.25)


@pytest.mark.parametrize(
    ("protocol", "heat"),  # the integral of T over time
    [("T=0.01 at 1", 0.11), ("T=0.02 from 0 to 2", 0.12), ("T=0.2 from 1 to 2", 0.25)],
)
def test_free_particles_diffuse_by_the_integral_of_the_temperature(protocol, heat):
    sites = np.column_stack(np.divmod(np.arange(4900), 70)) * 9.0
    state = make_resting_state(gx.Frame(sites, gx.Box((630, 630))), seed=0)
    moves = gx.Glass(t_quench=0.1, protocol=protocol, state=state).advance(2).positions - sites
    assert (moves**2).sum(axis=1).mean() == pytest.approx(4 * heat, rel=0.05)


def test_free_particles_swim_only_while_they_are_active():
    sites = np.column_stack(np.divmod(np.arange(900), 30)) * 9.0
    glass = gx.Glass(
        t_quench=0.01, state=make_resting_state(gx.Frame(sites, gx.Box((270, 270))), seed=0)
    )
    glass.run(1)
    glass.set_activity(2, persistence_time=1e4)
    glass.run(1)
    glass.set_activity(0)
    assert np.hypot(*(glass.advance(1).positions - sites).T).mean() == pytest.approx(2, rel=0.03)


def test_replicas_differ_only_in_their_noise():
    glass = gx.Glass(n=1000, protocol="f=1 at 1")
    glass.run(1)
    replicas = [*glass.replicas(2), *glass.replicas(1, seed=1)]
    for replica in replicas:
        assert_same_run(replica, glass)
        np.testing.assert_array_equal(replica.state.heading, glass.state.heading)
    again = glass.replicas(3)[1].advance(0.2)
    ends = [run.advance(0.2) for run in (*replicas, glass)]
    assert len({end.positions.tobytes() for end in ends}) == 4
    assert_same_run(again, ends[1])
    assert all(end.active for end in ends)


def test_an_external_frame_keeps_its_order_box_and_clock():
    source = gx.Glass(n=1000).advance(2)
    order = np.random.default_rng(0).permutation(2000)
    (side, _), twice = source.box.lengths, np.tile(source.species, 2)
    box = gx.Box((2 * side, side), origin=(-5, 3))
    positions = box.wrap(np.vstack([source.positions, source.positions + np.array([side, 0])]))[
        order
    ]
    frame = gx.Frame(positions, box, 1 - twice[order], ids=order, time=12.3456, species_names="BA")
    glass = gx.Glass.from_frame(frame, seed=3, protocol="T=0.2 at 13")
    np.testing.assert_array_equal(glass.positions, positions)
    assert glass.energy == pytest.approx(gx.Glass.from_frame(source).energy)
    later = glass.advance(1)
    assert (later.time, later.box, glass.temperature) == (13.3456, box, 0.2)
    np.testing.assert_array_equal(later.ids, order)
    assert np.abs(later.positions - positions).mean() < 0.2
    assert gx.Glass(state=glass.state).energy == glass.energy


def test_from_frame_takes_its_noise_from_the_seed_and_never_repeats_the_runs_own():
    glass = gx.Glass(n=1000)
    start = glass.frame
    first, again, other = (gx.Glass.from_frame(start, seed=s).advance(0.1) for s in (0, 0, 1))
    assert_same_run(first, again)
    for different in (other, glass.advance(0.1)):
        assert np.abs(different.positions - first.positions).mean() > 0.02


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda f: f.replace(box=gx.Box(f.box.lengths, (True, False))), "periodic in x and y"),
        (lambda f: f.replace(box=gx.Box((300, 300))), "per unit area"),
        (lambda f: f.replace(species=np.arange(1000) % 3), "two species"),
        (lambda f: f.replace(positions=f.positions.round()), "overlap"),
        (lambda f: f.replace(time=-1), "clock"),
    ],
)
def test_a_frame_that_cannot_be_run_is_refused_with_the_reason(change, why):
    with pytest.raises(gx.InputError, match=why):
        gx.Glass.from_frame(change(gx.Glass(n=1000).frame))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda glass: glass.set_temperature(0),
        lambda glass: glass.set_temperature(np.nan),
        lambda glass: glass.set_temperature(0.1, over=-1),
        lambda glass: glass.set_activity(1, persistence_time=0),
        lambda glass: glass.cool(to=0.5, duration=1),
        lambda glass: glass.heat(to=0.1, duration=1),
        lambda glass: glass.cool(to=0.1),
        lambda glass: glass.cool(to=0.1, rate=0),
        lambda glass: glass.cool(to=0.1, duration=1, rate=1),
        lambda glass: glass.replicas(-1),
        lambda glass: glass.run_until(-1),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(mistake):
    glass = gx.Glass(n=1000)
    with pytest.raises(gx.InputError):
        mistake(glass)
    assert (glass.protocol, glass.time) == ("", 0)


@pytest.mark.parametrize(
    "text", ["T=0.1", "x=1 at 2", "T=hot at 1", "T=2 at 1", "T=0.1 from 5 to 2", "f=1 at nan"]
)
def test_a_protocol_that_makes_no_sense_is_refused(text):
    with pytest.raises(gx.InputError):
        gx.Glass(n=1000, protocol=text)


@given(st.floats(0.01, 1), st.floats(0, 1e6), st.floats(0, 1e6))
def test_protocols_survive_as_text(value, start, duration):
    changes = [ProtocolChange("T", value, start, start + duration)]
    assert parse_protocol(format_protocol(changes)) == changes
