import numpy as np
import pandas as pd
import pytest

import glassexplore as gx
from glassexplore.formats.reading import DamageWarning

CLEAN = "frame,y,x,particle\n0,1.5,1200.25,7\n0,2.5,3.0,4\n1,2.75,3.5,4\n1,1.5,1201.0,7\n"
POSITIONS = [[[3, 2.5], [1200.25, 1.5]], [[3.5, 2.75], [1201, 1.5]]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
TRACKMATE = """\
LABEL,ID,TRACK_ID,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME,RADIUS
Label,Spot ID,Track ID,X,Y,Z,T,Frame,Radius
Label,Spot ID,Track ID,X,Y,Z,T,Frame,R
,,,(µm),(µm),(µm),(s),,(µm)
ID1,1,0,1.0,1.0,0.0,0.5,1,2
ID2,2,0,0.0,1.0,0.0,0.0,0,2
ID3,3,1,5.0,5.0,0.0,0.0,0,3
ID4,4,1,5.0,9.0,0.0,0.5,1,3
ID5,5,1,9.0,5.0,0.0,0.5,1,3
ID6,6,,7.0,7.0,0.0,0.0,0,1
"""


def read_text(directory, text, **options):
    (directory / "spots.csv").write_bytes(text.encode())
    return gx.read(directory / "spots.csv", **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.strip(),
        CLEAN.upper(),
        GERMAN,
        GERMAN.replace("1200", "1.200"),
        GERMAN.replace("1200", "1 200"),
        CLEAN.replace("1200.25", '"1,200.25"'),
        "\n".join('"' + row.replace(";", '","') + '"' for row in GERMAN.split()),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Tracks in x, y,,,\n,,,\n" + CLEAN.replace("4\n1", "4\n,,,\n\n1") + ",,,\n",
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "# " + CLEAN.replace(",", "  "),
        CLEAN.replace("y,x,particle", "Y (µm),X (µm),Track ID"),
        CLEAN.replace("4\n1", "4\nframe,y,x,particle\n1"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    run = read_text(tmp_path, text)
    assert [frame.positions.tolist() for frame in run] == POSITIONS
    assert run[1].ids.tolist() == [4, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(",x,", ",size,"), "line 1: there is no x column"),
        (CLEAN.replace("3.5", "#REF!"), "line 4: x is '#REF!'"),
        (CLEAN.replace(".", ","), "line 2: 6 values under 4 column names"),
        ('x,y\n"1,234","2,345"\n', "decimals or thousands"),
        ("x,y,z\n0,0,0\n1,1,1\n", "3D"),
        (CLEAN.replace("frame", "shot"), "no frame or time column"),
    ],
)
def test_an_unusable_table_is_reported_with_its_cause(tmp_path, text, message):
    with pytest.raises(gx.InputError, match=f"spots.csv.*{message}"):
        read_text(tmp_path, text)


def test_columns_can_be_stated(tmp_path):
    renamed = read_text(tmp_path, CLEAN.replace("y,x", "row,Col"), columns={"x": "col", "y": "row"})
    bare = read_text(tmp_path, CLEAN.partition("\n")[2], columns="frame y x id")
    assert renamed[1].positions.tolist() == bare[1].positions.tolist() == POSITIONS[1]


def test_split_and_missing_tracks_are_counted_and_not_followed(tmp_path):
    run = read_text(tmp_path, TRACKMATE)
    assert run.times.tolist() == [0, 0.5]
    assert sorted(run[0].diameters) == [2, 4, 6]
    assert "1 that split or merge (not followed), 1 spots without" in run.source.metadata["tracks"]
    assert gx.msd(run).loc[0.5, ["msd", "counted", "lost"]].tolist() == [1, 1, 2]
    assert run[0].units == gx.Units("µm", "s")


def test_a_truncated_row_drops_its_frame(tmp_path):
    with pytest.warns(DamageWarning, match="line 5: the last row is cut"):
        assert len(read_text(tmp_path, CLEAN[:-6])) == 1


def test_dataframes_and_arrays_read_like_files(tmp_path):
    read_text(tmp_path, CLEAN)
    np.save(tmp_path / "run.npy", POSITIONS)
    table = pd.read_csv(tmp_path / "spots.csv")
    sources = [table, table.set_index("frame"), table.set_index("frame", drop=False)]
    for source in [*sources, np.array(POSITIONS), tmp_path / "run.npy"]:
        assert [frame.positions.tolist() for frame in gx.read(source)] == POSITIONS
    with pytest.raises(gx.InputError, match="shape"):
        gx.read(np.zeros((4, 5)))
