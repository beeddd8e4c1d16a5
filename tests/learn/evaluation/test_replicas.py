import numpy as np
import pytest
from synthetic_runs import make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.learn.evaluation.replicas import find_replica_groups

BOXES = {
    "periodic": gx.Box((18.257, 18.257), origin=(-3.0, 2.0)),
    "tilted": gx.Box((18.257, 18.257), tilt=7.31),
    "channel": gx.Box((33.33, 10.0), (True, False)),
    "open": gx.Box((18.257, 18.257), (False, False)),
}


def make_run(seed, box=BOXES["periodic"], start=None, frame_count=4, step=0.2):
    """A random walk from `start`, by default from a disordered lattice."""
    rng = np.random.default_rng(seed)
    if start is None:
        sites = (np.indices((20, 20)).reshape(2, -1).T + 0.5) / 20
        start = gx.Frame(rng.normal(sites @ box.edges + box.origin, 0.15), box)
    frames = [start]
    for _ in range(frame_count - 1):
        last = frames[-1]
        frames.append(last.replace(positions=rng.normal(last.positions, step), time=last.time + 1))
    return frames


def simulate_export(frame, decimals):
    """`frame` as another program would write it."""
    rng, box = np.random.default_rng(1), frame.box
    images = rng.integers(-2, 3, (len(frame), 2)) * box.periodic
    positions = rng.permutation(frame.positions + images @ box.edges).round(decimals)
    if not any(box.periodic):
        box = gx.Box((30, 25), box.periodic, (-5, -4), guessed=True)
    return gx.Frame(positions, box, ids=1000 + np.arange(len(frame)), time=frame.time + 77)


@pytest.mark.parametrize("decimals", [2, 4, 12])
@pytest.mark.parametrize("box", BOXES.values(), ids=BOXES)
def test_a_shared_frame_is_found_after_reexport(box, decimals):
    first, independent = make_run(0, box), make_run(1, box)
    replica = [simulate_export(frame, decimals) for frame in make_run(2, start=first[2])]
    assert find_replica_groups([first, independent, replica]).tolist() == [0, 1, 0]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e6])
def test_coarse_rounding_and_a_moved_origin_do_not_hide_a_glass_replica(unit):
    def convert(frame, decimals, shift):
        lengths = np.multiply(frame.box.lengths, unit)
        box = gx.Box(lengths, origin=(unit * shift, unit * shift))
        return gx.Frame(unit * (frame.positions.round(decimals) + shift), box)

    start = gx.Glass(n=1000, t_quench=0.5).advance(0.1)
    runs = [make_run(seed, start=start) for seed in range(2)]
    runs = [[convert(f, 12, 0) for f in runs[0]], [convert(f, 1, -14.4) for f in runs[1]]]
    assert find_replica_groups(runs).tolist() == [0, 0]


def test_groups_are_transitive():
    first, second, independent = make_run(0), make_run(1), make_run(2)
    bridge = [first[1], make_run(3)[0], second[3]]
    assert find_replica_groups([independent, first, second]).tolist() == [0, 1, 2]
    assert find_replica_groups([independent, first, second, bridge]).tolist() == [0, 1, 1, 1]


def test_independent_runs_of_a_cold_crystal_are_not_replicas():
    runs = [make_vibrating_lattice_frames(seed, count=18, cooling=0.15) for seed in range(4)]
    assert find_replica_groups(runs).tolist() == [0, 1, 2, 3]


def test_empty_frames_are_not_shared_frames():
    empty = gx.Frame(np.zeros((0, 2)), BOXES["periodic"])
    runs = [[empty], [empty, *make_run(0)], [], [*make_run(1), empty]]
    assert find_replica_groups(runs).tolist() == [0, 1, 2, 3]
    assert find_replica_groups([[empty], [empty]]).tolist() == [0, 1]


def test_a_replica_is_found_among_many_similar_runs_with_few_frame_loads():
    def load(frame):
        loads.append(frame)
        return frame

    loads = []
    runs = [make_vibrating_lattice_frames(seed, count=2, cooling=1) for seed in range(40)]
    runs.append([simulate_export(runs[17][1], 1)])
    lazy_runs = [gx.Trajectory(load, range(len(run)), keys=run) for run in runs]
    assert find_replica_groups(lazy_runs).tolist() == [*range(40), 17]
    assert len(loads) < 50 * len(runs)
