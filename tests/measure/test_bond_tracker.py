import pickle
from itertools import combinations

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.measure import bond_tracker
from glassexplore.measure.bond_states import UNBONDED

CUTOFFS = {"cutoff": 1.3, "inner": 1.2, "outer": 1.4}


def make_dimer_frames(lengths):
    """A length of None leaves out the second particle."""
    box = gx.Box((20, 20))
    return [
        gx.Frame([[1, 1]] if length is None else [[1, 1], [1 + length, 1]], box, time=time)
        for time, length in enumerate(lengths)
    ]


def make_random_walk_frames(frame_count, seed=0, dropout=0.0, particle_count=40):
    """Wrapped, with the rows of each frame in another order."""
    rng, box = np.random.default_rng(seed), gx.Box((7, 6), tilt=1.5)
    steps = rng.normal(0, 0.05, (frame_count, particle_count, 2))
    frames = []
    for time, points in enumerate(rng.uniform(0, 6, (particle_count, 2)) + steps.cumsum(axis=0)):
        ids = rng.permutation(particle_count)
        ids = ids[rng.random(particle_count) >= dropout * (time > 0)]
        frames.append(gx.Frame(box.wrap(points[ids]), box, ids=3 * ids, time=time))
    return frames


def count_broken_bonds(analysis):
    tracker = bond_tracker.BondTracker(analysis.frames, analysis.neighborhood)
    pairs = tracker.iterate_pairs(analysis.pairs)
    return sum((before.compare_bonds(after).states == UNBONDED).sum() for before, after in pairs)


def compute_reference_states(frames):
    """For each frame, True, False or None by the pairs of ids that it holds."""
    states, history = {}, []
    for frame in frames:
        i, j = np.transpose(list(combinations(np.argsort(frame.ids), 2)))
        lengths = np.hypot(*frame.box.minimum_image(frame.positions[j] - frame.positions[i]).T)
        keys = list(zip(frame.ids[i], frame.ids[j], strict=True))
        for key, length in zip(keys, lengths, strict=True):
            states[key] = True if length < 1.2 else False if length > 1.4 else states.get(key)
        history.append({key: states[key] for key in keys})
    return history


def compute_reference_flags(ids, before, after):
    changed, unknown = set(), set()
    for one, other in ((before, after), (after, before)):
        for key in (key for key, state in one.items() if state):
            if key not in other:
                unknown.update(key)
            elif other[key] is False:
                changed.update(key)
    unknown |= set(ids) - set(np.ravel(list(after)))
    return [np.nan if id_ in unknown else float(id_ in changed) for id_ in ids]


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [
        ([1.1, 1.25, 1.35, 1.45, 1.3, 1.1], [0, 0, 1, 0, 1]),
        ([1.1, 1.3, 1.1, 1.39, 1.21], [0, 0, 0, 0]),
        ([1.3, 1.45, 1.3, 1.1], [0, 0, 1]),
        ([1.1, 1.3, None, None, 1.3, 1.5], [0, np.nan, 0, np.nan, 1]),
        ([None, 1.3, 1.1, 1.5], [0, 0, 1]),
    ],
)
def test_a_bond_keeps_its_state_between_the_cutoffs(lengths, expected):
    maps = gx.analyze(make_dimer_frames(lengths), **CUTOFFS).all_maps()
    np.testing.assert_array_equal([each.neighbor_change[0] for each in maps], expected)


@pytest.mark.parametrize("dropout", [0, 0.05])
@pytest.mark.parametrize("pairing", [{}, {"lag": 7}, {"from_first": True}])
@pytest.mark.parametrize("checkpoint_bytes", [1, 5000, 10**7])
def test_maps_match_a_dictionary_of_all_pairs(dropout, pairing, checkpoint_bytes, monkeypatch):
    monkeypatch.setattr(bond_tracker, "MAX_CHECKPOINT_BYTES", checkpoint_bytes)
    frames = make_random_walk_frames(30, dropout=dropout)
    states, analysis = compute_reference_states(frames), gx.analyze(frames, **pairing, **CUTOFFS)
    expected = [
        compute_reference_flags(frames[start].ids, states[start], states[end])
        for start, end in analysis.pairs
    ]
    assert np.nansum(np.concatenate(expected)) > 50
    for pair in np.random.default_rng(0).permutation(len(expected)):
        np.testing.assert_array_equal(analysis.maps(pair).neighbor_change, expected[pair])
    for maps, flags in zip(analysis.all_maps(), expected, strict=True):
        np.testing.assert_array_equal(maps.neighbor_change, flags)


@pytest.mark.parametrize("seed", range(3))
def test_a_run_of_two_frames_matches_neighbor_change(seed):
    before, after = make_random_walk_frames(21, seed, dropout=0.05)[::20]
    before = before.replace(ids=np.r_[-1, before.ids[2], before.ids[2:]])
    actual = gx.analyze([before, after], **CUTOFFS).maps().neighbor_change
    np.testing.assert_array_equal(actual, gx.neighbor_change(before, after, 1.2, 1.4))


def test_the_event_count_of_a_foam_does_not_depend_on_the_frame_rate():
    foam = gx.Foam.steady("published")
    frames = [foam.frame] + [foam.advance(10) for _ in range(150)]
    fine, coarse = (gx.analyze(frames[::stride], **CUTOFFS) for stride in (1, 10))
    assert count_broken_bonds(coarse) > 30
    assert count_broken_bonds(fine) == pytest.approx(count_broken_bonds(coarse), rel=0.03)
    lagged = gx.analyze(frames, lag=100, **CUTOFFS).activity().neighbor_change[::10]
    assert lagged.sum() == pytest.approx(coarse.activity().neighbor_change.sum(), rel=0.03)


@pytest.mark.parametrize("order", [1, -1])
def test_the_number_of_frames_read_is_linear_in_the_run(order):
    frames, reads = make_random_walk_frames(200), []
    run = gx.Trajectory(lambda k: reads.append(k) or frames[k], range(200))
    analysis = gx.analyze(run, lag=50, **CUTOFFS)
    for pair in range(len(analysis.pairs))[::order]:
        analysis.maps(pair)
    assert len(reads) < 4 * len(frames)


def test_tracks_that_end_do_not_accumulate():
    frames = make_random_walk_frames(100)
    frames = [frame.replace(ids=frame.ids + 1000 * (k // 2)) for k, frame in enumerate(frames)]
    analysis = gx.analyze(frames, **CUTOFFS)
    tracker = bond_tracker.BondTracker(analysis.frames, analysis.neighborhood)
    _, last = next(tracker.iterate_pairs([(98, 99)]))
    assert len(last.history.absent_ids) == 40


def test_an_analysis_can_be_pickled_after_use():
    analysis = gx.analyze(make_random_walk_frames(8), **CUTOFFS)
    expected = analysis.maps(5).neighbor_change
    copy = pickle.loads(pickle.dumps(analysis))
    np.testing.assert_array_equal(copy.maps(5).neighbor_change, expected)
