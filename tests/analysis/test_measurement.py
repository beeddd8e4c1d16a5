import numpy as np
import pytest
from PIL import Image
from synthetic_runs import SPACING, make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.plots.export.movie import save_gif


def test_the_default_cutoff_lies_between_the_first_two_shells():
    assert 1.25 < gx.analyze(make_vibrating_lattice_frames()).cutoff / SPACING < 1.5


def test_lags_come_from_time_stamps():
    times = [0, 10, 55, 100, 110, 1000]
    frames = [
        frame.replace(time=time)
        for frame, time in zip(make_vibrating_lattice_frames(), times, strict=False)
    ]
    assert gx.analyze(frames, lag=100).pairs == [(0, 3), (1, 4)]
    assert gx.analyze(make_vibrating_lattice_frames(count=52), lag=500).pairs == [(0, 50), (1, 51)]
    assert gx.analyze(frames, from_first=True).activity().lag.tolist() == times[1:]
    with pytest.raises(gx.InputError, match=r"are 20 apart\. Try 10, 55"):
        gx.analyze(frames, lag=20)


def test_lost_particles_are_counted():
    before, after = make_vibrating_lattice_frames(count=2)
    truncated = gx.Frame(after.positions[1:], after.box, ids=after.ids[1:], time=after.time)
    analysis = gx.analyze([before, truncated], cutoff=1.4 * SPACING)
    distances = np.hypot(*before.box.minimum_image(before.positions - before.positions[0]).T)
    assert analysis.activity().d2min_undefined[0] == (distances < 1.4 * SPACING).sum()
    assert analysis.msd().lost.iloc[0] == 1


def test_results_round_trip_with_their_settings(tmp_path):
    gx.write(tmp_path / "run.xyz", make_vibrating_lattice_frames())
    analysis = gx.analyze(gx.read(tmp_path / "run.xyz", length_scale=SPACING), lag=20)
    analysis.save(tmp_path / "results.nc")
    results = gx.load_results(tmp_path / "results.nc")
    np.testing.assert_array_equal(results.g, analysis.radial_distribution())
    np.testing.assert_array_equal(results.msd, analysis.msd().msd)
    assert results.d2min[1] == pytest.approx(np.nanmean(analysis.maps(1).d2min))
    assert (results.attrs["lag"], results.attrs["cutoff"]) == (20, analysis.cutoff)
    assert results.attrs["source"]["stated"] == {"length_scale": SPACING}
    with pytest.raises(FileExistsError):
        analysis.save(tmp_path / "results.nc")


def test_per_particle_results_are_written_beside_their_particles(tmp_path):
    analysis = gx.analyze(make_vibrating_lattice_frames(count=3))
    analysis.write_particles(tmp_path / "maps.dump")
    last = np.loadtxt((tmp_path / "maps.dump").read_text("utf-8").splitlines()[-196:])
    maps = analysis.maps(1)
    expected = np.column_stack([maps.frame.positions, maps.d2min, maps.neighbor_change])
    np.testing.assert_array_equal(last[:, [2, 3, 5, 6]], expected)


def test_a_run_becomes_a_gif(tmp_path):
    frames = make_vibrating_lattice_frames(count=4)
    save_gif(frames, tmp_path / "run.gif", [frame.positions[:, 0] for frame in frames], size=200)
    with Image.open(tmp_path / "run.gif") as movie:
        assert movie.n_frames == 4
        pixels = np.asarray(movie.convert("RGB"))[20:150].astype(int)
    assert pixels[:, 150:190, 1].mean() > pixels[:, 10:50, 1].mean() + 50  # brighter to the right


def test_a_gas_has_g_and_an_msd_but_no_maps_until_a_cutoff_is_stated():
    frames = gx.read(
        np.random.default_rng(0).uniform(0, 30, (3, 900, 2)), periodic="xy", box=(30, 30)
    )
    analysis = gx.analyze(frames)
    assert {"g", "msd"} <= set(analysis.results()) and "d2min" not in analysis.results()
    with pytest.raises(gx.InputError, match="State the cutoff"):
        analysis.maps(0)
    assert np.isfinite(gx.analyze(frames, cutoff=2).maps(0).d2min).mean() > 0.9


@pytest.mark.parametrize("index", [0, 3, 6])
@pytest.mark.parametrize("particle_count", [0, 1, 3])
def test_one_empty_or_sparse_frame_does_not_break_the_analysis(index, particle_count):
    frames = make_vibrating_lattice_frames(count=7)
    reference, original = gx.analyze(frames).results(), frames[index]
    frames = [*frames]
    frames[index] = gx.Frame(original.positions[:particle_count], original.box, time=original.time)
    results = gx.analyze(frames).results()
    assert results.attrs["cutoff"] == pytest.approx(reference.attrs["cutoff"], rel=0.03)
    assert results.msd[0] == pytest.approx(float(reference.msd[0]), rel=0.1)
    assert results.r[-1] == pytest.approx(float(reference.r[-1]), rel=0.03)
    assert np.isfinite(results.d2min).sum() >= 4
