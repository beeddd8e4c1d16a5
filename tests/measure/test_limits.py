"""Parameters that would exhaust memory are refused, with the largest value that works."""

import re
import tracemalloc

import numpy as np
import pytest
from PIL import Image

import glassexplore as gx
from glassexplore.particles import find_pairs


def make_gas(particle_count=10_000, side=100, periodic=(True, True)):
    points = np.random.default_rng(0).uniform(0, 100, (particle_count, 2))
    return gx.Frame(points, gx.Box((side, side), periodic))


def get_stated_limit(error):
    return float(re.search(r"at most (?:about )?([\d.]+)", str(error.value))[1])


CUTOFF_CALLS = [
    ("cutoff", lambda frame, value: find_pairs(frame, value)),
    ("cutoff", lambda frame, value: gx.d2min(frame, frame, value)),
    ("cutoff", lambda frame, value: gx.psi6(frame, value)),
    ("cutoff", lambda frame, value: gx.psi6_correlation(frame, cutoff=value)),
    ("inner", lambda frame, value: gx.neighbor_change(frame, frame, value, value)),
    ("cutoff", lambda frame, value: gx.analyze(frame, cutoff=value)),
    ("outer", lambda frame, value: gx.analyze(frame, outer=value)),
]


@pytest.mark.parametrize(("name", "call"), CUTOFF_CALLS)
def test_a_cutoff_with_too_many_pairs_is_refused(name, call):
    with pytest.raises(gx.InputError, match=f"{name}=40 .* at most"):
        call(make_gas(), 40)


@pytest.mark.parametrize("side", [100, 5000])
@pytest.mark.parametrize("cutoff", [40, 1e300])
def test_the_stated_cutoff_limit_works_also_for_a_cluster(side, cutoff):
    frame = make_gas(side=side)
    with pytest.raises(gx.InputError) as error:
        find_pairs(frame, cutoff)
    assert len(find_pairs(frame, get_stated_limit(error)).i) > 1_000_000


@pytest.mark.parametrize(
    ("measure", "expected"), [(gx.radial_distribution, 1), (gx.psi6_correlation, 0)]
)
def test_r_max_of_half_the_box_takes_little_memory(measure, expected):
    row, column = np.divmod(np.arange(130**2), 130)  # 112 million pairs
    frame = gx.Frame(np.column_stack([column, row]), gx.Box((130, 130)))
    measure(frame, r_max=3)
    tracemalloc.start()
    table = measure(frame, r_max=65, bins=2)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 100e6
    assert table.iloc[1, 0] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("measure", [gx.radial_distribution, gx.psi6_correlation])
@pytest.mark.parametrize("r_max", [0, np.nan, np.inf, 1e4])
def test_an_r_max_that_is_not_positive_or_spans_many_periods_is_refused(measure, r_max):
    with pytest.raises(gx.InputError, match="r_max must be"):
        measure(gx.Glass(n=1000).frame, r_max)


@pytest.mark.parametrize(
    "measure", [gx.radial_distribution, gx.psi6_correlation, gx.structure_factor]
)
@pytest.mark.parametrize("bins", [0, 2.5, 10**9])
def test_bins_are_bounded(measure, bins):
    with pytest.raises(gx.InputError, match=f"bins must be .*100,000, got {bins}"):
        measure(make_gas(100), bins=bins)


def test_the_stated_k_max_limit_works_and_bounds_the_default():
    frame = make_gas(500, side=3000)
    with pytest.raises(gx.InputError, match=r"k_max must be .* got 50") as error:
        gx.structure_factor(frame, 50)
    limit = get_stated_limit(error)
    assert gx.structure_factor(frame, limit, 10)["all"].iloc[-1] == pytest.approx(1, abs=0.1)
    assert gx.structure_factor(frame).index[-1] < limit


@pytest.mark.parametrize(
    ("name", "value"),
    [("size", 0), ("size", 2000), ("size", 10**5), ("fps", 0), ("fps", np.nan), ("fps", 1000)],
)
def test_gif_size_and_fps_are_bounded(name, value, tmp_path):
    with pytest.raises(gx.InputError, match=f"{name} must be from .* got {value}"):
        gx.save_gif([make_gas(100)] * 120, tmp_path / "run.gif", **{name: value})
    assert not list(tmp_path.iterdir())


def test_a_gif_is_saved_only_under_its_own_suffix(tmp_path):
    frames = [make_gas(100).replace(time=time) for time in range(2)]
    with pytest.raises(gx.InputError, match=r"\.gif.*run\.mp4"):
        gx.save_gif(frames, tmp_path / "run.mp4")
    gx.save_gif(frames, tmp_path / "run.GIF", size=100, fps=15)
    assert [path.name for path in tmp_path.iterdir()] == ["run.GIF"]
    with Image.open(tmp_path / "run.GIF") as movie:
        assert (movie.n_frames, movie.info["duration"]) == (2, 70)
