"""A finished glass of a mobility campaign: its start frame, and the paths of its replicas."""

from typing import NamedTuple

import numpy as np

from glassexplore.learn.mobility.truth import measure_outcomes
from glassexplore.particles import Frame
from glassexplore.studies.mobility.grid import GRID_SIZE, decode_frame
from glassexplore.studies.mobility.simulation import MobilityPlan
from glassexplore.support.errors import InputError
from glassexplore.support.storage import PathLike, load_dataset

# Without image flags, a step between stored frames is taken as its minimum image. That is wrong
# beyond half the box, and steps just below that bound are about as frequent as those beyond it.
_AMBIGUOUS_STEP = 0.45 * GRID_SIZE
_MAX_AMBIGUOUS_PATH_FRACTION = 0.01


class MobilityRun(NamedTuple):
    """A finished glass of a mobility campaign: its plan and the stored frames of its replicas."""

    plan: MobilityPlan
    paths: np.ndarray  # (replicas, frames, N, 2) wrapped grid coordinates
    images: np.ndarray | None = None  # the same shape: signed box crossings; None in files of 0.3

    @classmethod
    def load(cls, path: PathLike) -> MobilityRun:
        data = load_dataset(path, MobilityPlan.KIND)
        plan = MobilityPlan(**{"integrator_version": 1} | data.attrs["plan"])
        return cls(plan, data.position.values, data.image.values if "image" in data else None)

    def frame(self, index: int = 0) -> Frame:
        """Return the stored frame `index` of the first replica; 0 is the common start."""
        return decode_frame(self.paths[0, index], self.plan.age + index * self.plan.spacing)

    def outcomes(self, lag: float) -> np.ndarray:
        """Return the (replicas, targets, N) targets at a stored `lag` after the start."""
        index = lag / self.plan.spacing
        if abs(index - round(index)) > 1e-6 or not 0 < round(index) < self.paths.shape[1]:
            raise InputError(
                f"lag must be from {self.plan.spacing:g} to "
                f"{self.plan.duration:g} in steps of {self.plan.spacing:g} for "
                f"{self.plan.name}, got {lag:g}."
            )
        return self._compute_outcomes(0, self._compute_moves(slice(None), 0, round(index)))

    def compute_path_outcomes(self, start_index: int, end_indices: np.ndarray) -> np.ndarray:
        """(K, targets, N) along the first replica, from one stored frame to each of K others."""
        displacements = [self._compute_moves(slice(1), start_index, end) for end in end_indices]
        return self._compute_outcomes(start_index, np.concatenate(displacements))

    def _compute_outcomes(self, start_index: int, displacements: np.ndarray) -> np.ndarray:
        frame = self.frame(start_index)
        return measure_outcomes(frame, displacements * (frame.box.lengths[0] / GRID_SIZE))

    def _compute_moves(self, replicas: slice, start_index: int, end_index: int) -> np.ndarray:
        """(replicas, N, 2) unwrapped displacements between two stored frames, in grid cells."""
        paths = self.paths[replicas, start_index : end_index + 1]
        if self.images is not None:
            images = self.images[replicas]
            crossings = images[:, end_index].astype(np.int64) - images[:, start_index]
            return crossings * GRID_SIZE + paths[:, -1] - paths[:, 0]
        steps = np.diff(paths, axis=1).view(np.int16)  # uint16 overflow gives the minimum image
        ambiguous = ((steps > _AMBIGUOUS_STEP) | (steps < -_AMBIGUOUS_STEP)).any(axis=(1, 3))
        if ambiguous.mean() > _MAX_AMBIGUOUS_PATH_FRACTION:
            raise InputError(
                f"{self.plan.name} stores wrapped positions {self.plan.spacing:g} time units "
                f"apart, in which {ambiguous.mean():.0%} of its particles move about half the box, "
                "so their paths cannot be recovered. Run the campaign again in a new directory."
            )
        return steps.sum(axis=1, dtype=np.int64)
