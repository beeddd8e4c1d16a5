"""The response of a sheared run: its stress, its stress drops and its displacement profile."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from glassexplore.measure.rearrangements import d2min
from glassexplore.mechanics.stress import compute_particle_energies, compute_stress
from glassexplore.particles import Frame, Trajectory
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress

MAX_PROFILE_BINS = 10_000
_D2MIN_CUTOFF = 1.9 * math.sqrt(1.2)  # in mean spacings: 1.9 σ_AA in the Kob-Andersen glass


def compute_stress_curve(
    frames: Iterable[Frame], progress: Progress = ignore_progress
) -> pd.DataFrame:
    """The `strain`, shear `stress`, `pressure` and `energy` per particle of a run, by its time.

    The strain is the change of tilt / Ly since the first frame. The run may come from any program.

    Units: those of the frames' potential; see `gx.compute_stress`.

    Limits: the frames need a potential. A box that is flipped, as LAMMPS does at a strain of 0.5,
    is followed if frames are under half a flip apart.

    >>> run = gx.shear_quasistatic(gx.Glass(n=1000).frame, strain=0.002)
    >>> gx.compute_stress_curve(run).strain.round(6).tolist()
    [0.0, 0.001, 0.002]
    """
    run, rows, strain, previous = Trajectory.of(frames), [], 0.0, None
    for index, frame in enumerate(run):
        progress(index / len(run), "Measuring the stress")
        strain += 0.0 if previous is None else measure_strain(previous, frame)
        stress, previous = compute_stress(frame), frame
        energy = compute_particle_energies(frame).mean()
        rows.append((strain, stress[0, 1], -stress.trace() / 2, energy))
    columns = ["strain", "stress", "pressure", "energy"]
    return pd.DataFrame(rows, pd.Index(run.times, name="time"), columns)


def find_stress_drops(
    frames: Iterable[Frame], progress: Progress = ignore_progress
) -> pd.DataFrame:
    """The plastic events of a sheared run: the steps in which the stress moves against the strain.

    A row has the index of the `frame` after the drop, its `time` and `strain`, and the drop's
    `size`. The event's core is the particle with the largest D²min: its `id`, and its `x` and `y`
    in the frame before.

    Units: `size` is a stress, and is positive in either direction of shear.

    Limits: as for `gx.compute_stress_curve`. Events between the same two frames count as one, and
    one that releases less stress than the step adds is missed.

    >>> run = gx.shear_quasistatic(gx.Glass(n=1000).frame, strain=0.05)
    >>> bool((gx.find_stress_drops(run)["size"] > 0).all())
    True
    """
    run = Trajectory.of(frames)
    return tabulate_stress_drops(run, compute_stress_curve(run, progress))


def tabulate_stress_drops(run: Trajectory, curve: pd.DataFrame) -> pd.DataFrame:
    """`find_stress_drops` of a `run` whose stress `curve` is already computed."""
    sizes = compute_drop_sizes(curve)
    rows = []
    for index in np.flatnonzero(sizes > 0).tolist():
        before = run[index]
        core = find_event_core(before, run[index + 1])
        x, y = before.box.wrap(before.positions)[core]
        time, strain = run.times[index + 1], curve.strain.iloc[index + 1]
        rows.append((index + 1, time, strain, sizes[index], before.ids[core], x, y))
    table = pd.DataFrame(rows, columns=["frame", "time", "strain", "size", "id", "x", "y"])
    return table.astype(float).astype({"frame": int, "id": int})


def compute_drop_sizes(curve: pd.DataFrame) -> np.ndarray:
    """The change of stress against the strain in each step of `curve`; positive in a drop."""
    return -np.diff(curve.stress) * np.sign(np.diff(curve.strain))


def compute_nonaffine_displacements(before: Frame, after: Frame) -> np.ndarray:
    """Each particle's displacement less that of the box's deformation and the drift, as (N, 2).

    Rows are those of `before`. A particle that `after` lacks is NaN.

    Units: those of the positions.

    Limits: with wrapped positions, no particle may move by half a box. The box may shear by under
    half of Lx between the frames, unless positions are unwrapped and the box is never flipped.

    >>> run = gx.shear_quasistatic(gx.Glass(n=1000).frame, strain=0.001)
    >>> gx.compute_nonaffine_displacements(run[0], run[1]).shape
    (1000, 2)
    """
    rows = before.match(after)
    if not (is_tracked := rows >= 0).any():
        raise InputError("before and after must share tracked particles, but no id is in both.")
    lx, ly = after.box.lengths
    tilt = before.box.tilt / before.box.lengths[1] * ly + measure_strain(before, after) * ly
    fractions = before.box.fractional(before.positions - before.box.origin)
    affine = fractions @ [[lx, 0.0], [tilt, ly]] + after.box.origin
    displacements = np.where(is_tracked[:, None], after.positions[rows] - affine, np.nan)
    if not (before.unwrapped and after.unwrapped and np.isclose(tilt, after.box.tilt)):
        displacements = after.box.minimum_image(displacements)
    return displacements - displacements[is_tracked].mean(axis=0)


def compute_displacement_profile(before: Frame, after: Frame, bins: int = 20) -> pd.DataFrame:
    """The mean displacement along x in horizontal strips, by the strip's `y` in `before`.

    `affine` is that of a uniform shear, and `displacement` adds the strip's mean non-affine
    displacement. A shear band along x shows as a steep part of `displacement`.

    Units: those of the positions. Both columns are 0 on average.

    Limits: as for `gx.compute_nonaffine_displacements`. 1 to 10,000 `bins`; an empty one is NaN.

    >>> run = gx.shear_quasistatic(gx.Glass(n=1000).frame, strain=0.002)
    >>> gx.compute_displacement_profile(run[0], run[-1], bins=10).columns.tolist()
    ['displacement', 'affine']
    """
    if not (isinstance(bins, int | np.integer) and 1 <= bins <= MAX_PROFILE_BINS):
        raise InputError(f"bins must be an integer from 1 to {MAX_PROFILE_BINS:,}, got {bins!r}.")
    box = before.box
    heights = (box.wrap(before.positions)[:, 1] - box.origin[1]) / box.lengths[1]
    strips = (heights * bins).astype(int).clip(0, bins - 1)
    nonaffine = pd.Series(compute_nonaffine_displacements(before, after)[:, 0])
    centers = (np.arange(bins) + 0.5) / bins * box.lengths[1]
    affine = measure_strain(before, after) * (centers - box.lengths[1] / 2)
    displacement = affine + nonaffine.groupby(strips).mean().reindex(range(bins)).to_numpy()
    index = pd.Index(centers + box.origin[1], name="y")
    return pd.DataFrame({"displacement": displacement, "affine": affine}, index)


def find_event_core(before: Frame, after: Frame) -> int:
    """The row of `before` with the largest D²min."""
    return int(np.nan_to_num(measure_shear_d2min(before, after)).argmax())


def measure_shear_d2min(before: Frame, after: Frame) -> np.ndarray:
    """(N,) D²min with the cutoff that all shear measures and indicators share."""
    return d2min(before, after, cutoff=_D2MIN_CUTOFF * compute_mean_spacing(before))


def compute_mean_spacing(frame: Frame) -> float:
    """The square root of the area per particle."""
    return math.sqrt(frame.box.area / len(frame))


def measure_strain(before: Frame, after: Frame) -> float:
    """The change of tilt / Ly. A flip of the box, which adds ± Lx to its tilt, is no strain."""
    lx, ly = after.box.lengths
    strain = after.box.tilt / ly - before.box.tilt / before.box.lengths[1]
    if after.units.time == "strain" and abs(strain) <= abs(after.time - before.time) + 1e-9:
        return strain  # `shear_quasistatic` never flips the box
    return strain - round(strain * ly / lx) * lx / ly


def mirror_frame(frame: Frame) -> Frame:
    """`frame` reflected in x = 0, which reverses the direction of shear."""
    (x, y), box = frame.box.origin, frame.box
    box = replace(box, origin=(-x - box.lengths[0], y), tilt=-box.tilt)
    return frame.replace(positions=frame.positions * (-1, 1), box=box)
