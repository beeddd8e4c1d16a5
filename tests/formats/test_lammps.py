"""The files in lammps/ are one sheared run, whose box flips, as LAMMPS itself wrote it."""

import shutil
from compression import gzip, zstd
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glassexplore as gx
from glassexplore.formats.reading import DamageWarning
from glassexplore.formats.rows import parse_rows

SAMPLE_DIRECTORY = Path(__file__).parent / "lammps"
TEXT = (SAMPLE_DIRECTORY / "wrapped.dump").read_text()
HEADER = "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS pp ff pp\n-1 3\n2 8\n-1 1\n"
DATA = "title\n\n2 atoms\n{} atom types\n0 5 xlo xhi\n0 5 ylo yhi\n\nAtoms\n\n{}\n"


def read_text(directory, text, **options):
    (directory / "run.txt").write_text(text)
    return gx.read(directory / "run.txt", **options)


@pytest.mark.parametrize(
    "name", ["wrapped.dump", "images.dump", "scaled.dump", "scaled_unwrapped.dump", "extended.xyz"]
)
def test_every_dialect_gives_the_same_run_and_the_same_answers(name):
    run, reference = (
        gx.read(SAMPLE_DIRECTORY / name, time_step=0.005),
        gx.read(SAMPLE_DIRECTORY / "unwrapped.dump"),
    )
    np.testing.assert_allclose(run.times, reference.times)
    assert run[0].unwrapped == (name in ("images.dump", "scaled_unwrapped.dump"))
    for frame, expected in zip(run, reference, strict=True):
        difference = frame.positions - expected.positions
        assert (
            abs(difference if frame.unwrapped else frame.box.minimum_image(difference)).max() < 2e-4
        )
        np.testing.assert_array_equal(frame.species, expected.species)
        np.testing.assert_allclose(frame.box.edges, expected.box.edges, atol=1e-5)
    if name == "extended.xyz":  # has no ids or origin, and the shear is measured from the origin
        run = gx.read(SAMPLE_DIRECTORY / name, origin=reference[0].box.origin)
        reference = [frame.replace(ids=None) for frame in reference]
    for measure in (gx.d2min, gx.neighbor_change):
        np.testing.assert_allclose(
            measure(run[3], run[6], 1.3), measure(reference[3], reference[6], 1.3), atol=1e-3
        )
    np.testing.assert_allclose(gx.msd(run).msd, gx.msd(reference).msd, rtol=1e-3)


def test_the_box_and_sizes_are_those_of_lammps():
    run, data = (
        gx.read(SAMPLE_DIRECTORY / "unwrapped.dump"),
        gx.read(SAMPLE_DIRECTORY / "last.data")[0],
    )
    assert run[-1].box.lengths == pytest.approx((6.796177, 5.885662))
    assert run[-1].box.origin == pytest.approx((-2.265392, 1.961887))
    assert run[-1].box.tilt == data.box.tilt == pytest.approx(-0.910515)
    assert run.source.metadata["units"] == "lj"
    np.testing.assert_allclose(data.positions, run[-1].positions, atol=1e-4)
    for frame in (data, run[-1], gx.read(SAMPLE_DIRECTORY / "images.dump")[-1]):
        np.testing.assert_array_equal(frame.diameters, np.where(frame.species, 0.8, 1))


def test_a_general_box_is_rotated_onto_the_x_axis(tmp_path):
    box = "ITEM: BOX BOUNDS abc origin pp pp pp\n3 4 0 0\n-8 6 0 0\n0 0 1 0\n"
    text = HEADER.split("ITEM: BOX")[0] + box + "ITEM: ATOMS id x y\n1 0 0\n2 0.6 0.8\n"
    frame = read_text(tmp_path, text)[0]
    np.testing.assert_allclose(frame.box.edges, [[5, 0], [0, 10]], atol=1e-12)
    np.testing.assert_allclose(frame.positions, [[0, 0], [1, 0]], atol=1e-12)


@given(st.lists(st.floats(-1e30, 1e30), min_size=1), st.sampled_from(["g", ".6f", ".16e", "+.9E"]))
def test_numbers_parse_as_python_does(numbers, style):
    words = [format(number * (abs(number) > 1e-200), style) for number in numbers]
    actual = parse_rows("\r\n".join(words).encode(), len(words), ["x"], {"x"}, "", "", 1)
    np.testing.assert_allclose(actual.numbers["x"], list(map(float, words)), rtol=5e-16)


@pytest.mark.parametrize("compression_module", [gzip, zstd])
def test_compression_crlf_and_a_file_per_frame_give_the_same_run(tmp_path, compression_module):
    text = TEXT.replace("\n", "\r\n").encode("utf-8-sig")
    # In two pieces, as a job that appends leaves it.
    (tmp_path / "run.gz").write_bytes(
        compression_module.compress(text[:9]) + compression_module.compress(text[9:])
    )
    for k, frame in enumerate(TEXT.split("ITEM: TIMESTEP")[1:]):
        (tmp_path / f"part.{250 * k}").write_text("ITEM: TIMESTEP" + frame)
    plain = gx.read(SAMPLE_DIRECTORY / "wrapped.dump")
    for run in (gx.read(tmp_path / "run.gz"), gx.read(tmp_path / "part.*")):
        np.testing.assert_array_equal(run.times, plain.times)
        np.testing.assert_array_equal(run[4].positions, plain[4].positions)
    with pytest.raises(gx.InputError, match="unpacks to over"):
        gx.read(tmp_path / "run.gz", max_unpacked_bytes=100)


@pytest.mark.parametrize("cut", [5, 12, 300, 850, 900, 1050, 1070])
def test_frames_before_a_truncation_stay_usable(tmp_path, cut):
    with pytest.warns(DamageWarning, match=r"run.txt, line \d+.*kept: 8"):
        run = read_text(tmp_path, TEXT[:-cut])
    assert [len(frame) for frame in run] == [36] * 8


def test_a_cut_zstd_file_loses_only_its_end_and_a_damaged_one_is_refused(tmp_path):
    last = TEXT.rindex("ITEM: TIMESTEP")
    packed = zstd.compress(TEXT[:last].encode()) + zstd.compress(TEXT[last:].encode())
    (tmp_path / "run.zst").write_bytes(packed[:-50])
    with pytest.warns(DamageWarning, match="zstd file is cut short"):
        assert len(gx.read(tmp_path / "run.zst")) == 8
    (tmp_path / "run.zst").write_bytes(packed[:4] + b"\xff" * 40)
    with pytest.raises(gx.InputError, match="damaged zstd file"):
        gx.read(tmp_path / "run.zst")


def test_a_cut_gzip_file_and_a_cut_before_a_restart_lose_only_their_end(tmp_path):
    (tmp_path / "run.gz").write_bytes(gzip.compress(TEXT.encode())[:-200])
    with pytest.warns(DamageWarning):
        assert len(gx.read(tmp_path / "run.gz")) == 8
    restart_text = TEXT[TEXT.index("ITEM: TIMESTEP\n1500") :]
    for cut in (300, 1060):  # within the rows, and within the header
        with pytest.warns(DamageWarning):
            run = read_text(tmp_path, TEXT[:-cut] + restart_text)
        assert gx.msd(run).equals(gx.msd(gx.read(SAMPLE_DIRECTORY / "wrapped.dump")))


def test_only_the_frames_asked_for_are_parsed(tmp_path):
    lines = TEXT.splitlines()
    lines[100] = lines[190] = "1 1 oops 2"
    run = read_text(tmp_path, "\n".join(lines) + "\n")
    assert len(run[3]) == 36
    with pytest.raises(gx.InputError, match="line 101: x is 'oops'"):
        run[2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "ITEM: ATOMS id x y z\n1 0 2 0\n2 1 3 0.5\n", "line 10: the data is 3D"),
        (HEADER + "ITEM: ATOMS id x vy\n1 0 2\n2 1 3\n", "line 9: there is no y column"),
        (HEADER + "ITEM: ATOMS id x y\n1 0 2\n2 nan 3\n", "line 11: x is 'nan'"),
        (HEADER.replace("\n2\n", "\n9000000000\n"), "line 4: 9,000,000,000 particles; the limit"),
        (HEADER.replace("ATOMS", "ENTRIES"), "local or grid dump"),
        (DATA.format(2, "1 2 1 0 0 0\n2 1 2 1 1 0"), "line 10: the 6 columns of Atoms fit"),
        ("Dear colleague,\nx and y are attached.\n", "is not a trajectory"),
        ("PK\3\4\0\0", "neither plain text"),
        ("", "is empty"),
        ("---\nname: settings\n", "is YAML, but not"),
        ("Number of particles = 2\n", "CFG dump"),
    ],
)
def test_an_error_names_the_file_the_line_and_the_cause(tmp_path, text, message):
    with pytest.raises(gx.InputError, match=f"run.txt.*{message}"):
        read_text(tmp_path, text)


@pytest.mark.parametrize(
    "rows",
    ["1 7 2 1 0 0\n2 0 1 3 4 0", "1 2 -0.5 1 0 0\n2 1 0.5 3 4 0", "1 2 1 0 0\n2 1 3 4 0 # a"],
)
def test_the_style_of_a_data_file_follows_from_its_types(tmp_path, rows):
    frame = read_text(tmp_path, DATA.format(2, rows))[0]
    assert (frame.species.tolist(), frame.positions.tolist()) == ([1, 0], [[1, 0], [3, 4]])


def test_without_ids_particles_are_followed_only_on_request(tmp_path):
    text = TEXT.replace("ATOMS id", "ATOMS mol")
    with pytest.raises(gx.InputError, match="needs tracks"):
        gx.msd(read_text(tmp_path, text))
    assert read_text(tmp_path, text, ordered=True)[0].ids.tolist() == list(range(36))


def test_files_without_stamps_take_their_time_from_their_names(tmp_path):
    for number in (100, 2, 10):
        shutil.copy(SAMPLE_DIRECTORY / "last.data", tmp_path / f"run7_{number}.data")
    assert gx.read(tmp_path).times.tolist() == [2, 10, 100]
