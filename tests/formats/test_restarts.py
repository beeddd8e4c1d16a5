"""Restarts, quasistatic runs, and frames in several files."""

import numpy as np
import pytest
from sample_files import FORMATS, format_dump, make_grid_positions, save_gsd, save_run

import glassexplore as gx
from glassexplore.formats.reading import DamageWarning

BOX = gx.Box((10, 10))
STEP_CASES = [  # steps as written; the frames that remain; their times
    ([0, 10, 20, 30, 20, 30, 40], [0, 1, 4, 5, 6], [0, 10, 20, 30, 40]),
    ([0, 10, 20, 20, 30], [0, 1, 3, 4], [0, 10, 20, 30]),
    ([0, 10, 20, 30, 25, 30, 40], [0, 1, 2, 4, 5, 6], [0, 10, 20, 25, 30, 40]),
    ([0, 10, 20, 30, 10, 20, 30, 40, 30, 40], [0, 4, 5, 8, 9], [0, 10, 20, 30, 40]),
    ([1, 2, 4, 8, 16, 8, 16, 32], [0, 1, 2, 5, 6, 7], [1, 2, 4, 8, 16, 32]),
    *(
        (steps, range(len(steps)), list(range(len(steps))))
        for steps in (
            [0, 57, 31, 44],
            [0, 0, 0],
            [0, 50, 100, 70],
            [0, 57, 57, 31, 80],
            [0, 100, 0, 100, 0, 100],
            [0, 1000, 1000, 1000, 734, 1000],
            [0, 3, 4, 3, 4, 5, 3, 2],
        )
    ),
]


def assert_frames(run, seeds, times):
    assert [frame.time for frame in run] == run.times.tolist() == times
    np.testing.assert_allclose(
        [f.positions for f in run], list(map(make_grid_positions, seeds)), atol=1e-5
    )


@pytest.mark.parametrize("format_name", [*FORMATS, "memory"])
@pytest.mark.parametrize(("steps", "kept", "times"), STEP_CASES)
def test_restarts_replace_frames_and_iterations_are_not_times(
    tmp_path, format_name, steps, kept, times
):
    frames = [make_grid_positions(k) for k in range(len(steps))]
    if format_name == "memory":
        frames_in_memory = [
            gx.Frame(points, BOX, time=t) for t, points in zip(steps, frames, strict=True)
        ]
        assert_frames(gx.Trajectory.of(frames_in_memory).increasing(), kept, times)
    else:
        assert_frames(gx.read(save_run(tmp_path / f"a.{format_name}", steps, frames)), kept, times)


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("names", [("run1", "run2"), ("start", "restart")])
def test_a_restart_in_another_file(tmp_path, format_name, names):
    save_run(
        tmp_path / f"{names[0]}.{format_name}", [0, 1, 10, 100], map(make_grid_positions, range(4))
    )
    save_run(tmp_path / f"{names[1]}.{format_name}", [50, 1000], map(make_grid_positions, (4, 5)))
    assert_frames(gx.read(tmp_path), [0, 1, 2, 4, 5], [0, 1, 10, 50, 1000])


@pytest.mark.parametrize("format_name", FORMATS)
def test_replicas_and_reset_steps_are_refused(tmp_path, format_name):
    steps = [0, 10, 20, 30]
    for k in range(3):
        save_run(
            tmp_path / f"seed{k}.{format_name}",
            steps,
            map(make_grid_positions, (0, 1 + k, 4 + k, 7 + k)),
        )
    reset = save_run(
        tmp_path / f"reset.{format_name}", steps * 2, map(make_grid_positions, range(8))
    )
    for source in (tmp_path / "seed*", reset):
        with pytest.raises(gx.InputError, match="time goes back from 30 to 0 at frame 4"):
            gx.msd(gx.read(source))
    assert_frames(gx.read(reset, quasistatic=True), range(8), list(range(8)))
    restarted = save_run(
        tmp_path / f"again.{format_name}",
        steps[:3] + steps,
        map(make_grid_positions, (0, 1, 2, 0, 3, 4, 5)),
    )
    assert_frames(gx.read(restarted), [0, 3, 4, 5], steps)


@pytest.mark.parametrize("times", [[3, 2, 1], [0, 20, 10, 30]])
def test_reversed_or_shuffled_frames_are_refused(times):
    with pytest.raises(gx.InputError, match="time goes back"):
        gx.Trajectory.of(
            [gx.Frame(make_grid_positions(t), BOX, time=t) for t in times]
        ).increasing()


def test_cumulative_iterations_are_not_times_under_uniform_strain_steps(tmp_path):
    def read_sheared_times(steps, tilts):
        bounds = "xy xz yz pp pp pp\n0 {} {}\n0 10 0\n-1 1 0".format
        frames = [
            format_dump(
                step,
                make_grid_positions() @ [[1, 0], [tilt / 10, 1]],
                bounds=bounds(10 + tilt, tilt),
            )
            for step, tilt in zip(steps, tilts, strict=True)
        ]
        (tmp_path / "a.dump").write_text("".join(frames))
        return gx.read(tmp_path / "a.dump").times.tolist()

    steps = [0, 57, 88, 400, 432]
    assert read_sheared_times(steps, np.arange(5) / 10) == [0, 1, 2, 3, 4]
    assert read_sheared_times(steps, np.array(steps) / 1000) == steps


@pytest.mark.parametrize("layout", ["{job}.{rank}", "{rank}.{job}", "{job}.{rank}.{step}", "{job}"])
@pytest.mark.parametrize("ids", ["id", "proc"])
def test_each_processor_writes_its_part(tmp_path, layout, ids):
    for job, steps in enumerate([(0, 10, 20), (20, 30)]):
        for step in steps:
            cuts = [30, 30, 70] if step < 20 else [20, 50, 80]  # at first one has no particles
            for rank, rows in enumerate(np.split(np.arange(100), cuts)):
                text = format_dump(step, make_grid_positions(step + job)[rows], rows + 1)
                name = layout.format(job=job, rank=rank, step=step)
                with (tmp_path / f"dump.{name}").open("a") as file:
                    file.write(text.replace("ATOMS id", f"ATOMS {ids}"))
    assert_frames(gx.read(tmp_path), [0, 10, 21, 31], [0, 10, 20, 30])


def test_a_step_that_one_processor_did_not_write_is_left_out(tmp_path):
    for rank, rows in enumerate(np.split(np.arange(100), 2)):
        frames = [
            format_dump(step, make_grid_positions(step)[rows], rows + 1) for step in range(4 - rank)
        ]
        (tmp_path / f"dump.{rank}").write_text("".join(frames))
    with pytest.warns(DamageWarning, match="part is missing: 1"):
        assert_frames(gx.read(tmp_path), range(3), [0, 1, 2])


@pytest.mark.parametrize("format_name", ["gsd", "xyz"])
def test_rows_are_matched_only_while_the_particle_count_is_constant(tmp_path, format_name):
    frames = [
        make_grid_positions(),
        make_grid_positions(),
        make_grid_positions()[1:],
        make_grid_positions()[1:],
        make_grid_positions()[::-1],
        make_grid_positions()[::-1],
    ]
    actual = gx.msd(gx.read(save_run(tmp_path / f"a.{format_name}", range(6), frames)))
    assert actual.msd.dropna().to_dict() == {1: 0}
    assert actual.counted[1] == 299
    for k, points in enumerate([make_grid_positions(), make_grid_positions()[1:]]):
        save_run(tmp_path / f"b{k}.{format_name}", [k], [points])
    with pytest.raises(gx.InputError, match="needs tracks"):
        gx.msd(gx.read(tmp_path / "b*"))


@pytest.mark.parametrize("format_name", ["dump", "xyz", "gsd"])
@pytest.mark.parametrize(("sparse_index", "size"), [(0, 0), (2, 0), (4, 0), (0, 1), (2, 3)])
def test_an_empty_or_sparse_frame_does_not_affect_the_others(
    tmp_path, format_name, sparse_index, size
):
    frames = [make_grid_positions(k)[: size if k == sparse_index else None] for k in range(5)]
    run = gx.read(save_run(tmp_path / f"a.{format_name}", range(5), frames))
    assert list(map(len, run)) == list(map(len, frames))
    assert len({(frame.box, frame.species_names) for frame in run}) == 1
    assert run[1].match(run[3]).tolist() == list(range(100))
    assert dict(run.describe())["particles"] == f"{size} to 100"
    assert run._repr_html_() and run[sparse_index]._repr_html_()


@pytest.mark.parametrize("flags", ["absent", "inherited", "kept", "random", "unset", "stopped"])
def test_gsd_image_flags_are_used_only_if_they_follow_the_particles(tmp_path, flags):
    rng, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 100, endpoint=False)
    speed = 6 if flags == "kept" else 0.3  # over half the box, where only the flags can tell
    paths = [
        make_grid_positions() + 20 + speed * t * np.c_[np.cos(angles), np.sin(angles)]
        for t in range(6)
    ]
    true_images = [np.c_[path // 10, np.zeros(100)].astype(int) for path in paths]
    images = {
        "absent": [None] * 6,
        "inherited": true_images[:1] + [None] * 5,
        "kept": true_images,
        "random": rng.integers(-9, 9, (6, 100, 3)),
        "unset": rng.integers(-(2**31), 2**31, (6, 100, 3)),
        "stopped": [*true_images[:4], None, None],
    }[flags]
    wrapped = [path % 10 - 5 for path in paths]
    save_gsd(tmp_path / "a.gsd", range(6), wrapped, image=images)
    save_gsd(tmp_path / "b1.gsd", range(3), wrapped[:3], image=images[:3])
    save_gsd(tmp_path / "b2.gsd", range(3, 6), wrapped[3:], image=images[3:])
    for run in (gx.read(tmp_path / "a.gsd"), gx.read(tmp_path / "b*")):
        np.testing.assert_allclose(gx.msd(run).msd, (speed * np.arange(1, 6)) ** 2, rtol=0.02)
        np.testing.assert_allclose(run[0].positions, wrapped[0], atol=1e-5)


def test_a_job_that_counts_its_images_from_zero_again(tmp_path):
    far = make_grid_positions() + 10 * np.random.default_rng(0).integers(-2, 3, (100, 2))
    for job, (steps, points) in enumerate([(range(3), far), (range(3, 6), make_grid_positions())]):
        text = [format_dump(step, points, axes="xu yu") for step in steps]
        (tmp_path / f"{job}.dump").write_text("".join(text))
    assert gx.msd(gx.read(tmp_path)).msd.max() < 1e-20
