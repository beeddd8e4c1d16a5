"""A sheared run that is extended a few steps at a time, for playback."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.measure.shear import compute_drop_sizes, compute_stress_curve, measure_shear_d2min
from glassexplore.particles import Frame
from glassexplore.settings.shear import DEFAULT_STRAIN, ShearSettings
from glassexplore.simulate.shear import MAX_STEP_COUNT, ShearSimulation
from glassexplore.support.progress import Progress

_CORE_FRACTION = 0.2  # of an event's largest D²min, above which a particle is in its core


@dataclass(frozen=True, eq=False)
class PartialShearRun:
    """The first `frames` of `shear_quasistatic(start)`, which they equal exactly.

    `curve` is their `compute_stress_curve`. `cores` maps the index of the frame after each stress
    drop to the indices of the particles that rearranged most.
    """

    start: Frame
    frames: tuple[Frame, ...] = ()
    curve: pd.DataFrame = field(default_factory=pd.DataFrame)
    cores: dict[int, np.ndarray] = field(default_factory=dict)
    record: xr.Dataset | None = None

    @property
    def is_complete(self) -> bool:
        return self.record is not None and self.record.attrs["done"] == 1

    def extend(self, progress: Progress) -> PartialShearRun:
        """Return this run continued to the minimiser's next restart, from which it can resume."""
        settings = ShearSettings(save_interval=MAX_STEP_COUNT)  # `frames` holds them instead
        simulation = ShearSimulation(self.start, DEFAULT_STRAIN, settings, self.record)
        first_step, added = simulation.restart_step or 0, []
        for frame in simulation.iter_frames(progress):
            added.append(frame)
            if simulation.restart_step != first_step:
                break
        curve = compute_stress_curve(added)
        curve["strain"] = curve.index  # from the start of the run, which is never reversed
        cores = {
            first_step + index + 1: _find_core(*added[index : index + 2])
            for index in np.flatnonzero(compute_drop_sizes(curve) > 0).tolist()
        }
        return PartialShearRun(
            self.start,
            (*self.frames[:first_step], *added),
            pd.concat([self.curve.head(first_step), curve]) if first_step else curve,
            self.cores | cores,
            simulation.to_record(),
        )


def _find_core(before: Frame, after: Frame) -> np.ndarray:
    d2min = np.nan_to_num(measure_shear_d2min(before, after))
    return np.flatnonzero(d2min > _CORE_FRACTION * d2min.max())
