import re

import numpy as np
import pytest
from synthetic_runs import make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.analysis.missing_values import explain_missing_msd, explain_missing_values

BEFORE, AFTER = make_vibrating_lattice_frames(count=2)
UNTRACKED = [frame.replace(ids=np.full(196, -1)) for frame in (BEFORE, AFTER)]
VIEW = gx.Box(BEFORE.box.lengths, (False, False), cropped=True)
TRUNCATED = gx.Frame(AFTER.positions[1:], AFTER.box, ids=AFTER.ids[1:], time=AFTER.time)


@pytest.mark.parametrize(
    ("frames", "cutoff", "pattern"),
    [
        ([BEFORE, AFTER], 75, "^$"),
        (UNTRACKED, 75, "196 of 196 are grey: 196 without a track. Link"),
        (
            [BEFORE, TRUNCATED],
            75,
            r"7 of 196 .* 6 with a neighbour .*, 1 missing from the later frame.$",
        ),
        ([BEFORE, AFTER], 20, "196 with under three neighbours. Try a larger cutoff: [56]"),
        ([BEFORE.replace(box=VIEW), AFTER.replace(box=VIEW)], 75, "edge of the view.* walls"),
    ],
)
def test_missing_values_are_attributed_to_their_cause(frames, cutoff, pattern):
    analysis = gx.analyze(frames, cutoff=cutoff)
    assert re.search(pattern, explain_missing_values(analysis, 0, analysis.maps().d2min))


def test_a_missing_msd_is_attributed_to_its_cause():
    analysis = gx.analyze([BEFORE, AFTER])
    assert explain_missing_msd(analysis.frames, analysis.msd()) == ""
    random_positions = np.random.default_rng(0).random((196, 2)) * BEFORE.box.lengths
    wrapped = [BEFORE, AFTER.replace(positions=random_positions)]
    analysis = gx.analyze([frame.replace(unwrapped=False) for frame in wrapped])
    assert "unwrapped positions" in explain_missing_msd(analysis.frames, analysis.msd())


def test_detections_without_tracks_have_results_but_no_msd():
    results = gx.analyze(UNTRACKED).results()
    assert "g" in results and "msd" not in results
