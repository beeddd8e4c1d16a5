import gc
import gzip
import json
import pickle
from pathlib import Path

import gsd.hoomd
import numpy as np
import pytest
from sample_files import FORMATS, format_dump, make_grid_positions, save_gsd, save_run

import glassexplore as gx

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
POINTS = np.array([[1.0, 2.0], [3.0, 8.0]])


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the public samples are not beside the checkout")
def test_the_public_samples_give_their_known_answers():
    answers = json.loads((SAMPLES / "answers.json").read_text())
    for name, expected in list(answers.items())[1:]:
        run = gx.read(SAMPLES / name)
        frame = run[0]
        assert (len(run), len(frame)) == (expected["frames"], expected["particles_first_frame"])
        assert frame.positions.mean(axis=0) == pytest.approx(
            [expected["mean_x"], expected["mean_y"]]
        )
        assert run.times.tolist() == expected.get("timesteps", run.times.tolist())
        if name == "atooms_2d.gsd":  # its image flags are only inherited
            assert gx.msd(run).msd.max() < 1e-3
        if expected["box_lengths"]:
            assert frame.box.lengths == pytest.approx(expected["box_lengths"])
            counts = zip(frame.species_names, np.bincount(frame.species), strict=True)
            assert dict(counts) == expected["species_counts"]


@pytest.mark.parametrize("depth", [0, 1])
def test_gsd_with_a_tilt_and_image_flags(tmp_path, depth):
    with gsd.hoomd.open(tmp_path / "run.gsd", "w") as stored:
        for step in (0, 50):
            frame = gsd.hoomd.Frame()
            frame.configuration.box, frame.configuration.step = [8, 4, depth, 0.5, 0, 0], step
            frame.particles.N, frame.particles.types = 2, ["big", "small"]
            frame.particles.typeid, frame.particles.diameter = [1, 0], [1, 2]
            frame.particles.position = [[0, 0, 0], [1, 1, 0]]
            frame.particles.image = [[0, 0, 0], [0, step // 50, 0]]
            stored.append(frame)
    last = gx.read(tmp_path / "run.gsd")[1]
    assert last.box == gx.Box((8, 4), origin=(-5, -2), tilt=2)
    assert (last.time, last.positions.tolist()) == (50, [[0, 0], [3, 5]])
    assert (last.species.tolist(), last.diameters.tolist()) == ([1, 0], [1, 2])
    (tmp_path / "cut.gsd").write_bytes((tmp_path / "run.gsd").read_bytes()[:300])
    with pytest.raises(gx.InputError, match="cut short or damaged"):
        gx.read(tmp_path / "cut.gsd")
    garbled = (tmp_path / "run.gsd").read_bytes().replace(b"hoomd\0", b"hoom\xff\0")
    (tmp_path / "garbled.gsd").write_bytes(garbled)
    with pytest.raises(gx.InputError, match="cut short or damaged"):
        gx.read(tmp_path / "garbled.gsd")


@pytest.mark.parametrize(
    ("comment", "rows"),
    [
        ("", "B 1 2 0\nA 3 8 0"),
        ("two coordinates", "2 1.0 2.0\n1 3.0 8.0"),
        ('Lattice="9 0 0 9" Properties=id:I:1:pos:R:2:species:S:1', "5 3 8 A\n2 1 2 B"),
        ("step:0 columns:species,position cell:9,9", "B 1 2\nA 3 8"),
    ],
)
def test_xyz_dialects(tmp_path, comment, rows):
    (tmp_path / "a.xyz").write_text(f"2\n{comment}\n{rows}\n\n" * 2)
    frame = gx.read(tmp_path / "a.xyz")[1]
    assert (frame.positions.tolist(), frame.species.tolist()) == (POINTS.tolist(), [1, 0])
    assert all(frame.box.periodic) == ("9" in comment)


def test_options_are_rotated_and_scaled_with_the_particles():
    options = {"box": (4, 10), "periodic": "y", "walls": (0.5, 3.5), "obstacle": (2, 5, 1)}
    frame = gx.read(POINTS, flow="+y", length_scale=0.5, diameters=1, **options)[0]
    assert frame.positions.tolist() == [[4, -2], [16, -6]]
    assert frame.box == gx.Box((20, 8), (True, False), (0, -8), cropped=True)
    assert frame.channel == gx.Channel((-7, -1), (10, -4), 2)
    assert frame.diameters.tolist() == [2, 2]
    assert gx.read(POINTS, flow="-x", box=(4, 10))[0].box.origin == (-4, -10)
    with pytest.raises(gx.InputError, match="State the box"):
        gx.read(POINTS, periodic=True)


def test_a_trajectory_shows_itself_and_keeps_text_as_text(tmp_path):
    (tmp_path / "a.xyz").write_text("2\n\n<b> 1 2 0\nA 3 8 0\n")
    run = gx.read(tmp_path / "a.xyz")
    assert ("species", "<b>: 1, A: 1") in run.describe()
    for html in (run._repr_html_(), run[0]._repr_html_()):
        assert html.count("<circle") == 2
        assert "&lt;b&gt;: 1" in html


@pytest.mark.filterwarnings("ignore::glassexplore.formats.reading.DamageWarning")
@pytest.mark.parametrize("name", ["images.dump", "last.data", "extended.xyz", "plain.xyz", "a.csv"])
def test_a_corrupted_file_is_read_or_raises_input_error(tmp_path, name):
    table = b"frame,x,y,id,type,radius\n" + b"".join(
        b"%d,%d.5,%d.25,%d,A,1\n" % (k // 5, k % 7, k % 3, k % 5) for k in range(20)
    )
    content = table if name == "a.csv" else (Path(__file__).parent / "lammps" / name).read_bytes()
    rng, refused = np.random.default_rng(0), 0
    for _ in range(100):
        offset, insertion = (
            rng.integers(700),
            rng.choice(["", "\n", " ", "-", '"', "e", ",", "é", "0", "#"]),
        )
        rest = content[offset + rng.integers(12) :] if rng.random() < 0.8 else b""
        (tmp_path / name).write_bytes(content[:offset] + insertion.encode() + rest)
        try:
            assert all(np.isfinite(frame.positions).all() for frame in gx.read(tmp_path / name))
        except gx.InputError as error:
            assert name in str(error)
            refused += 1
    assert 0 < refused < 100


@pytest.mark.parametrize("format_name", ["dump", "xyz", "csv", "gsd"])
def test_control_characters_in_a_file_or_its_name_are_escaped(tmp_path, format_name):
    control_text, path = "A\x1b[2J\x07\x9b\u202e", tmp_path / "a\x1b[31m"
    if format_name == "gsd":
        save_gsd(path, [0], [POINTS], types=[[control_text[:6]]])
    else:
        texts = {
            "dump": format_dump(
                0, np.c_[POINTS, [control_text] * 2, [1, 1]], axes=f"x y type {control_text}"
            ),
            "xyz": f'2\nlength_unit="%1b{control_text}"\n{control_text} 1 2 0\nB 3 8 0\n',
            "csv": f"x ({control_text}),y,type\n1,2,{control_text}\n",
        }
        path.write_text(texts[format_name], encoding="utf-8")
    run = gx.read(path)
    with pytest.raises(gx.InputError) as raised:
        gx.read(path, columns="id=absent")
    assert run[0].species_names[0].startswith(r"A\x1b[2J\x07")
    words = [str(raised.value), run._repr_html_(), *(text for _, text in run.describe())]
    assert "".join(words).isprintable()


@pytest.mark.parametrize("format_name", [*FORMATS, "npy", "gz", "parts"])
def test_a_pickled_trajectory_outlives_the_original(tmp_path, monkeypatch, format_name):
    frames, path = [make_grid_positions(k) for k in range(4)], tmp_path / f"a.{format_name}"
    np.save(path, frames) if format_name == "npy" else save_run(path, range(4), frames)
    if format_name == "gz":
        path.write_bytes(gzip.compress(path.read_bytes()))
    if format_name == "parts":
        halves = np.split(np.arange(100), 2)
        path.write_text(
            "".join(format_dump(k, make_grid_positions(k)[h], h) for h in halves for k in range(4))
        )
    monkeypatch.chdir(tmp_path)
    run = gx.read(path.name)
    pickled = pickle.dumps([run[1::2].increasing(), gx.Trajectory.of(list(run))[1::2]])
    del run
    gc.collect()
    monkeypatch.chdir(tmp_path.parent)
    for copy in pickle.loads(pickled):
        np.testing.assert_allclose([frame.positions for frame in copy], frames[1::2], atol=1e-5)
        assert not copy[0].positions.flags.writeable
