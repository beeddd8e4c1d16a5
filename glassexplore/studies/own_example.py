"""An example trajectory file for users who have no data of their own."""

from typing import Any

from glassexplore.formats import write
from glassexplore.simulate.foam.foam import Foam
from glassexplore.support.progress import Progress, ignore_progress, scale_progress
from glassexplore.support.storage import PathLike

EXAMPLE_NAME = "glassexplore-example.dump"
_FRAME_COUNT = 40
_FRAME_INTERVAL = 300


def write_example(
    path: PathLike, seed: int = 0, progress: Progress = ignore_progress, *, overwrite: bool = False
) -> dict[str, Any]:
    """Write 40 frames of the flowing foam to `path`; return the keywords for `gx.read`."""
    foam, frames = Foam.steady(progress=scale_progress(progress, 0, 0.5), seed=seed), []
    for index in range(_FRAME_COUNT):
        progress(0.5 + 0.5 * index / _FRAME_COUNT, "Simulating")
        frames.append(foam.advance(_FRAME_INTERVAL))
    write(path, frames, overwrite=overwrite)
    channel = frames[0].channel
    assert channel and channel.walls and channel.obstacle_center
    obstacle = (*channel.obstacle_center, channel.obstacle_diameter)
    return {
        "walls": tuple(round(float(y), 4) for y in channel.walls),
        "obstacle": tuple(round(float(value), 4) for value in obstacle),
        "drive": channel.drive,
    }
