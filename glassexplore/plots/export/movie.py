"""Export of a run as an animated GIF."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageDraw

from glassexplore.particles import Frame, Trajectory
from glassexplore.particles.discs import GRAY, DiscLayout, color_limits
from glassexplore.particles.time_axis import format_times
from glassexplore.particles.trajectory import sample_indices_evenly
from glassexplore.plots.common.style import SEQUENTIAL
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.storage import PathLike, write_file_atomically

MAX_PICTURES = 120
MAX_SIZE = 2500  # pixels
MAX_PIXELS = 150_000_000  # of all pictures, which Pillow holds at a byte each until it writes
MAX_FPS = 50  # browsers slow down a GIF whose delay is under 2 centiseconds
_MAX_DELAY = 65_535  # centiseconds, in the GIF format; identical pictures add their delays
_SUPERSAMPLING = 2  # drawn this much larger, then reduced
_CAPTION_HEIGHT = 22  # pixels
_MIN_OUTLINED_RADIUS = 4  # supersampled pixels
_BOUNDS_FRAME_COUNT = 8  # frames that determine the visible region


def save_gif(
    frames: Iterable[Frame],
    path: PathLike,
    values: Sequence[ArrayLike] | None = None,
    *,
    size: int = 640,
    fps: float = 10,
    overwrite: bool = False,
    progress: Progress = ignore_progress,
) -> None:
    """A movie of the whole run, coloured by species or by one array of `values` for each frame.

    Units: `size` is the longer side in pixels, and `fps` is pictures per second.

    Limits: of a longer run, 120 evenly spread frames are drawn. `path` must not have a suffix other
    than ".gif", and is replaced only with `overwrite`. `fps` is at most 50. `size` is at most 2500,
    and less if all pictures would exceed 150 million pixels: about 1100 for 120 square ones.

    >>> foam = gx.Foam("published", n=300)
    >>> gx.save_gif([foam.advance(10) for _ in range(3)], "foam.gif", size=200)
    """
    if Path(path).suffix.lower() not in ("", ".gif"):
        raise InputError(f"path must end in .gif, the only format written, got {str(path)!r}.")
    run = Trajectory.of(frames)
    if not len(run):
        raise InputError("frames must hold at least one frame, got none.")
    if values is not None and len(values) != len(run):
        raise InputError(
            f"values must have one array for every frame, got {len(values)} for {len(run)} frames."
        )
    indices = sample_indices_evenly(len(run), MAX_PICTURES)
    delay = _get_delay(fps, len(indices))
    limits = None if values is None else color_limits(*(values[k] for k in indices))
    scale = "    dark {:.3g} to bright {:.3g}".format(*limits) if limits else ""
    corners = np.vstack(
        [DiscLayout.from_frame(frame).bounds for frame in run.spread(_BOUNDS_FRAME_COUNT)]
    )
    view = np.array([corners.min(axis=0), corners.max(axis=0)])
    _check_size(size, view, len(indices))

    def draw_pictures() -> Iterator[Image.Image]:
        for drawn_count, (k, frame) in enumerate(zip(indices, run.take(indices), strict=True)):
            progress(drawn_count / len(indices), "Drawing the movie")
            discs = DiscLayout.from_frame(
                frame, None if values is None else values[k], SEQUENTIAL, limits
            )
            caption = f"t = {format_times([frame.time])[0]} {frame.units.time}{scale}"
            yield _draw_picture(discs, view, size, caption)

    with write_file_atomically(path, overwrite=overwrite) as staging_path:
        pictures = draw_pictures()
        next(pictures).save(
            staging_path, "GIF", save_all=True, append_images=pictures, duration=10 * delay, loop=0
        )


def _get_delay(fps: float, picture_count: int) -> int:
    """Validate `fps`, and return the time between pictures in centiseconds."""
    min_fps = math.ceil(100 * 100 / (_MAX_DELAY // picture_count)) / 100
    if not min_fps <= fps <= MAX_FPS:
        raise InputError(f"fps must be from {min_fps:g} to {MAX_FPS}, got {fps}.")
    return round(100 / fps)


def _check_size(size: int, view: np.ndarray, picture_count: int) -> None:
    extent = view[1] - view[0]
    pixels_per_square = picture_count * extent.min() / extent.max()
    max_size = int(min(MAX_SIZE, math.sqrt(MAX_PIXELS / pixels_per_square)))
    if not 1 <= size <= max_size:
        raise InputError(
            f"size must be from 1 to {max_size} pixels for {picture_count} pictures, got {size}."
        )


def _draw_picture(discs: DiscLayout, view: np.ndarray, size: int, caption: str) -> Image.Image:
    extent = view[1] - view[0]
    zoom = _SUPERSAMPLING * size / extent.max()
    width, height = np.ceil(extent * zoom).astype(int)
    image = Image.new("RGB", (width, height + _SUPERSAMPLING * _CAPTION_HEIGHT), "white")
    canvas = ImageDraw.Draw(image)

    def to_pixels(points: np.ndarray) -> np.ndarray:
        return (points - (view[0, 0], view[1, 1])) * (zoom, -zoom)

    centers, radii = to_pixels(discs.centers), zoom * discs.radii[:, None]
    squares = np.hstack([centers - radii, centers + radii]).tolist()
    colors = [ImageColor.getrgb(color) for color in discs.colors]
    outline_color = "white" if len(radii) and np.median(radii) > _MIN_OUTLINED_RADIUS else None
    for square, color_index in zip(squares, discs.color_indices.tolist(), strict=True):
        canvas.ellipse(square, colors[color_index], outline_color)
    for outline in discs.outlines:
        canvas.line(to_pixels(outline).ravel().tolist(), GRAY, _SUPERSAMPLING)
    canvas.text((8, height + 4), caption, "black", font_size=_SUPERSAMPLING * 14)
    return image.reduce(_SUPERSAMPLING).quantize(128, Image.Quantize.FASTOCTREE)
