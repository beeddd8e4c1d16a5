"""Checks of a file's periodic boundaries and image flags against its positions."""

import math
from dataclasses import replace

import numpy as np

from glassexplore.particles import Frame, Pairs
from glassexplore.particles.neighbors import iter_pair_batches

_MIN_PARTICLE_COUNT = 20  # with fewer, no check is conclusive
_MIN_BOND_COUNT = 100
# Lengths in mean particle spacings.
_MAX_STRIP_LENGTH = 80  # this much of a long boundary is a sufficient sample
_STRIP_HALF_WIDTH = 6
_BOND_CUTOFF = 1.5
_MAX_CUT_DISTANCE = 4.5  # of the control cuts from the boundary
_MAX_BULK_SLIP = 0.7  # beyond it, neighbours have separated
_MIN_SLIP = 1e-3
# A missing offset shifts all bonds alike. A real rearrangement along the boundary is uneven, but
# its bonds are correlated, so that it reaches a ratio of 14 in a glass of 500 particles.
_MIN_SLIP_TO_SCATTER = 20

_MAX_JUMP_RESIDUAL = 0.2  # in box lengths, after subtracting whole boxes
_OVERLAP_FACTOR = 0.95  # of the first percentile of the other bonds' lengths
_MIN_OVERLAP_COUNT = 4
_OVERLAP_P_VALUE = 1e-5


def has_invalid_images(before: Frame, after: Frame) -> bool:
    """Return whether unwrapped particles jump by whole boxes from `before` to `after`.

    If they otherwise move no further than the rest, their image flags are stale or corrupt.
    """
    box, rows = before.box, before.match(after)
    if not (before.unwrapped and after.unwrapped and box == after.box and any(box.periodic)):
        return False
    displacements = box.fractional(after.positions.take(rows, axis=0) - before.positions)
    crossings = np.rint(displacements) * box.periodic
    if not crossings.any() or (rows >= 0).sum() < _MIN_PARTICLE_COUNT:
        return False
    displacements, crossings = displacements[rows >= 0], crossings[rows >= 0]
    residuals, has_jumped = np.abs(displacements - crossings).max(axis=1), crossings.any(axis=1)
    if (crossings == crossings[0]).all() or residuals.max() > _MAX_JUMP_RESIDUAL:
        return False
    return bool(
        has_jumped.all() or residuals[has_jumped].max() <= 2 * residuals[~has_jumped].max() + 1e-6
    )


class BoundaryStrip:
    """The bonds of `frame` near the periodic boundary that is normal to `axis`."""

    def __init__(self, frame: Frame, axis: int) -> None:
        periodic = tuple(flag or a == axis for a, flag in enumerate(frame.box.periodic))
        box, n = replace(frame.box, periodic=periodic), len(frame)  # type: ignore[arg-type]
        edge = box.edges[1 - axis]
        self._frame, self._periodic, self._tangent = frame, box.periodic, edge / np.hypot(*edge)
        self._spacing, span = math.sqrt(box.area / n), box.area / np.hypot(*edge)
        fractions = box.fractional(frame.positions - box.origin)
        heights, lateral = fractions[:, axis], fractions[:, 1 - axis]
        low, high = heights.min(), heights.max()
        if high - low < 1.02 and max(-low, high - 1) > 0.1:  # wrapped about another origin
            heights = heights - (low + high - 1) / 2
        segment_rows = np.flatnonzero(
            lateral - np.floor(lateral) < _MAX_STRIP_LENGTH * self._spacing / np.hypot(*edge)
        )
        heights, species = heights[segment_rows], frame.species[segment_rows]
        heights = (heights - np.rint(heights)) * span
        # A species that occurs only near the boundary is a wall, which may overlap or slip.
        is_bulk = np.isin(species, np.unique(species[np.abs(heights) > span / 4]))
        is_near = is_bulk & (np.abs(heights) < _STRIP_HALF_WIDTH * self._spacing)
        self._rows, heights = segment_rows[is_near], heights[is_near]
        strip = Frame(frame.positions[self._rows], box)
        self._bonds: Pairs = next(iter_pair_batches(strip, _BOND_CUTOFF * self._spacing, 100_000))
        low = heights[self._bonds.i]
        high = low + box.fractional(self._bonds.vectors)[:, axis] * span
        self._crosses_boundary = (low < 0) != (high < 0)
        cuts = np.linspace(-1, 1, 8) * min(
            _MAX_CUT_DISTANCE * self._spacing, span / 2 - self._spacing
        )
        self._crosses_control_cuts = [
            ((low < cut) != (high < cut)) & ~self._crosses_boundary for cut in cuts
        ]

    def has_overlaps(self) -> bool:
        """Return whether significantly more bonds are very short across the boundary."""
        lengths = self._bonds.distances
        if (~self._crosses_boundary).sum() < _MIN_BOND_COUNT:
            return False
        first_percentile, tenth_percentile = np.quantile(
            lengths[~self._crosses_boundary], [0.01, 0.1]
        )
        # An initial configuration may be a perfect lattice that is cut off at the boundary.
        if tenth_percentile - first_percentile < 1e-4 * tenth_percentile:
            return False
        is_overlap = lengths[self._crosses_boundary] < _OVERLAP_FACTOR * first_percentile
        overlap_count, expected_count = int(is_overlap.sum()), len(is_overlap) / 100
        if overlap_count < _MIN_OVERLAP_COUNT:
            return False
        # An upper bound on the Poisson probability of at least this many overlaps.
        log_probability = overlap_count * math.log(expected_count) - math.lgamma(overlap_count + 1)
        return log_probability < math.log(_OVERLAP_P_VALUE)

    def has_slip(self, later: Frame) -> bool:
        """Return whether the boundary slips far more than control cuts do, up to `later`."""
        frame, bonds = self._frame, self._bonds
        if later.box != frame.box:
            return False
        ids = frame.ids[self._rows]
        rows = np.searchsorted(later.ids, ids).clip(max=len(later) - 1)  # read frames are sorted
        is_tracked = (later.ids[rows] == ids) & (ids >= 0)
        points = np.where(is_tracked[:, None], later.positions[rows], np.nan)
        change = points[bonds.j] - points[bonds.i] - bonds.vectors
        change = replace(frame.box, periodic=self._periodic).minimum_image(change)
        normal = self._tangent[::-1] * (1, -1)
        slip = (change @ self._tangent) * np.sign(bonds.vectors @ normal)
        cuts = [
            slip[mask & ~np.isnan(slip)]
            for mask in (self._crosses_boundary, *self._crosses_control_cuts)
        ]
        control_slips = [abs(np.median(cut)) for cut in cuts[1:] if len(cut) > 3]
        if len(cuts[0]) < 4 or len(control_slips) < 4:
            return False
        if np.nanmedian(np.abs(slip[~self._crosses_boundary])) > _MAX_BULK_SLIP * self._spacing:
            return False
        median_slip = np.median(cuts[0])
        scatter = np.median(np.abs(cuts[0] - median_slip)) / math.sqrt(len(cuts[0]))
        return bool(
            abs(median_slip)
            > max(3 * max(control_slips), _MIN_SLIP_TO_SCATTER * scatter, _MIN_SLIP * self._spacing)
        )


def find_discontinuous_axes(samples: list[Frame], axes: list[int]) -> list[int]:
    """Return the `axes` whose periodic boundary has overlaps or slip in the frames `samples`."""
    frames = [frame for frame in samples if len(frame) >= _MIN_PARTICLE_COUNT]
    frames = frames[1:] + frames[:1]  # the first frame may not be relaxed yet
    overlapping, slipping = [], []
    for axis in axes if frames else []:
        strips = [BoundaryStrip(frame, axis) for frame in frames[: max(len(frames) - 1, 1)]]
        overlapping += [axis] * any(boundary.has_overlaps() for boundary in strips)
        slipping += [axis] * any(map(BoundaryStrip.has_slip, strips, frames[1:], strict=False))
    return sorted({*overlapping, *slipping})
