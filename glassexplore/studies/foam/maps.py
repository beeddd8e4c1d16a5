"""The foam studies that need no model: Figs. 1 and 6, the yield transition and gliding."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import xarray as xr

from glassexplore.features.foam.shells import OUTER_CUTOFF
from glassexplore.learn.scores import pearson
from glassexplore.learn.training.outcomes import PAPER_CUTOFFS, Cutoffs, compute_outcome
from glassexplore.measure.rearrangements import d2min
from glassexplore.measure.structure import psi6
from glassexplore.particles import Frame
from glassexplore.settings.foam import DEFAULT_PRESET, LAGS, make_foam_settings
from glassexplore.simulate.foam.foam import TRANSIENT_DURATION, Foam
from glassexplore.simulate.foam.initialization import make_random_frame
from glassexplore.studies.foam.runs import FIRST_SEEDS, measure_lags, sample_runs
from glassexplore.support.progress import Progress, ignore_progress
from glassexplore.support.stacking import stack_datasets

PERTURBATIONS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
FORCES = (1e-4, 2e-4, 3e-4, 5e-4, 7e-4, 1e-3, 1.5e-3, 2e-3, 3e-3)
PACKING_FRACTIONS = (0.8, 0.9, 1.0, 1.1, 1.2, 1.4, 1.6)
MAP_LAG = 300
_PSI6_CUTOFF = 1.25


def build_frame_dataset(frame: Frame, preset: str, **fields: tuple) -> xr.Dataset:
    """Return a dataset of `fields` and the discs of `frame`; `extract_frame` is the inverse."""
    discs = {"position": (("disc", "axis"), frame.positions), "diameter": ("disc", frame.diameters)}
    return xr.Dataset(discs | fields, attrs={"preset": preset})


def extract_frame(data: xr.Dataset) -> Frame:
    """Return the frame stored in `data`. Its preset and polydispersity define the channel."""
    changes = {"polydispersity": float(data.polydispersity)} if "polydispersity" in data else {}
    frame = make_random_frame(make_foam_settings(data.attrs["preset"], **changes))
    return frame.replace(positions=data.position.values, diameters=data.diameter.values)


def compute_activity_maps(preset: str = DEFAULT_PRESET) -> xr.Dataset:
    """Compute Fig. 1: `d2min`, `log_d2min` and `events` of one frame, by lag and disc."""
    _, before, future_frames = next(sample_runs(preset, "test", 1, 1))
    raw_d2min = [d2min(before, after, OUTER_CUTOFF) for after in future_frames]
    maps = zip(
        ("d2min", "log_d2min", "events"),
        (raw_d2min, *measure_lags(before, future_frames)),
        strict=True,
    )
    fields = {name: (("lag", "disc"), np.array(values, np.float32)) for name, values in maps}
    return build_frame_dataset(before, preset, **fields).assign_coords(lag=list(LAGS))


def simulate_perturbed_d2min(
    frame: Frame,
    d: float,
    lag: float = MAP_LAG,
    cutoffs: Cutoffs = PAPER_CUTOFFS,
    replicas: int = 10,
    progress: Progress = ignore_progress,
) -> np.ndarray:
    """(N,) log10 D²min from the unperturbed `frame`, averaged over replicas perturbed by `d`."""
    maps = []
    for index, replica in enumerate(Foam.from_frame(frame).replicas(d, replicas)):
        progress(index / replicas, "Simulating replicas")
        maps.append(compute_outcome(frame, replica.advance(lag), cutoffs).log_d2min)
    return np.mean(maps, axis=0)


def compute_perturbation_maps(
    preset: str = DEFAULT_PRESET, run_count: int = 8, progress: Progress = ignore_progress
) -> xr.Dataset:
    """Compute Fig. 6, by perturbation amplitude `d`, from one frame of each of `run_count` runs.

    `log_d2min` is the map of the first frame, and `pearson` each map's correlation with d = 0.
    """
    frames, maps = [], []
    for _, frame, _ in sample_runs(preset, "test", run_count, 1, progress):
        frames.append(frame)
        maps.append(
            [simulate_perturbed_d2min(frame, d, replicas=10 if d else 1) for d in PERTURBATIONS]
        )
    fields = np.array(maps, np.float32)
    return build_frame_dataset(
        frames[0],
        preset,
        log_d2min=(("d", "disc"), fields[0]),
        pearson=(("run", "d"), pearson(fields, fields[:, :1])),
    ).assign_coords(d=list(PERTURBATIONS))


def simulate_flow_sweep(
    preset: str = DEFAULT_PRESET,
    forces: Sequence[float] = FORCES,
    packing_fractions: Sequence[float] = PACKING_FRACTIONS,
    *,
    progress: Progress = ignore_progress,
) -> xr.Dataset:
    """Return `mobility` (mean velocity over drive) and `arrested`, by `phi` and `f_ext`."""
    rows: list[tuple[float, bool]] = []
    for phi, force in product(packing_fractions, forces):
        progress(len(rows) / len(packing_fractions) / len(forces), "Sweeping force and packing")
        foam = Foam.steady(preset, phi=phi, f_ext=force, seed=FIRST_SEEDS["test"])
        start = foam.frame.positions[:, 0].mean()
        drift = foam.advance(TRANSIENT_DURATION).positions[:, 0].mean() - start
        rows.append((drift / TRANSIENT_DURATION / force, foam.arrested))
    mobility, arrested = np.reshape(np.transpose(rows), (2, len(packing_fractions), len(forces)))
    dimensions = ("phi", "f_ext")
    return xr.Dataset(
        {"mobility": (dimensions, mobility), "arrested": (dimensions, arrested.astype(bool))},
        {"phi": list(packing_fractions), "f_ext": list(forces)},
        {"preset": preset},
    )


def simulate_gliding(
    preset: str = DEFAULT_PRESET, polydispersities: Sequence[float] = (0.0, 0.05, 0.15)
) -> xr.Dataset:
    """Return each disc's `velocity` and hexatic order `psi6`, by polydispersity."""
    parts = {}
    for polydispersity in polydispersities:
        foam = Foam.steady(preset, polydispersity=polydispersity, seed=FIRST_SEEDS["test"])
        before = foam.advance(TRANSIENT_DURATION)
        velocity = (foam.advance(MAP_LAG).positions - before.positions) / MAP_LAG
        order = ("disc", np.abs(psi6(before, _PSI6_CUTOFF)))
        parts[polydispersity] = build_frame_dataset(
            before, preset, velocity=(("disc", "axis"), velocity), psi6=order
        )
    return stack_datasets(parts, "polydispersity")
