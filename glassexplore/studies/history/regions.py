"""The covariance of age features between regions, and the accuracy of local age estimates."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.features.glass.ageing import minimize_in_stages
from glassexplore.features.glass.local import compute_local_age_features
from glassexplore.learn.age.local import local_age
from glassexplore.measure.smoothing import smooth_values
from glassexplore.particles import Frame
from glassexplore.settings.age import PAPER_SIZE, REGION_WIDTH
from glassexplore.settings.campaign import TEST_TEMPERATURES, TRAINING_TEMPERATURES
from glassexplore.simulate.glass.glass import Glass
from glassexplore.studies.age.dataset import decode_snapshot, load_shipped_runs
from glassexplore.support.errors import InputError

WIDTHS = (1.0, 2.0, 3.0, 5.0, 8.0)
_TRAINING_AGES = (1_000, 10_000)
_INTERFACE_WIDTH = 6.0  # the distance to which a cut disturbs the glass
_THERMALIZATION_TIME = 1.0  # for a joined glass to regain its temperature


def load_shipped_snapshot(t_quench: float, age: float, n: int = PAPER_SIZE) -> Frame:
    return decode_snapshot(load_shipped_runs(n).records(t_quench)[0], age)


def compute_region_covariance(
    frames: Iterable[Frame], compute_features: Callable[[Frame], pd.DataFrame], width: float
) -> pd.DataFrame:
    """Return the covariance of per-particle features that are smoothed over `width`.

    It is computed within each of `frames`, and then averaged.
    """

    def compute_covariance(frame: Frame) -> pd.DataFrame:
        return (
            compute_features(frame)
            .apply(lambda column: smooth_values(frame, column.to_numpy(), width))
            .cov()
        )

    return pd.concat(map(compute_covariance, frames)).groupby(level=0, sort=False).mean()


def fit_regions(n: int = PAPER_SIZE) -> xr.Dataset:
    """Fit the covariance that `local_age` needs to old snapshots of `n` particles.

    Only the training temperatures are used.
    """
    frames = (
        load_shipped_snapshot(t_quench, age, n)
        for t_quench in TRAINING_TEMPERATURES
        for age in _TRAINING_AGES
    )
    covariance = compute_region_covariance(frames, compute_local_age_features, REGION_WIDTH)
    return xr.DataArray(covariance, dims=("feature", "other")).to_dataset(name="covariance")


def join_halves(young: Frame, old: Frame, t_quench: float) -> tuple[Frame, np.ndarray]:
    """Join the left half of `young` to the right half of `old`; return it and an (N,) young mask.

    Each frame is shifted along x until the halves have matching numbers of A and B particles. The
    result is minimised, to relax the interfaces, and then thermalised at `t_quench`.
    """
    half_length = old.box.lengths[0] / 2
    shifts = np.linspace(0, 2 * half_length, 400, endpoint=False)

    def select_left_half(frame: Frame, shift: float) -> np.ndarray:
        return (frame.positions[:, 0] + shift) % (2 * half_length) < half_length

    def index_shifts_by_counts(frame: Frame) -> dict[tuple, float]:
        return {
            tuple(np.bincount(frame.species[select_left_half(frame, shift)])): shift
            for shift in shifts
        }

    young_shifts, old_shifts = index_shifts_by_counts(young), index_shifts_by_counts(old)
    if not (common := sorted(young_shifts.keys() & old_shifts.keys())):
        raise InputError("young and old have no halves with equal numbers of A and of B particles.")
    counts = common[len(common) // 2]
    positions, is_young = (
        old.positions + np.array([old_shifts[counts], 0]),
        select_left_half(old, old_shifts[counts]),
    )
    positions[is_young] = young.positions[select_left_half(young, young_shifts[counts])] + [
        young_shifts[counts],
        0,
    ]
    relaxed = minimize_in_stages(old.replace(positions=old.box.wrap(positions), time=0.0))[-1]
    return Glass.from_frame(relaxed, t_quench=t_quench).advance(_THERMALIZATION_TIME), is_young


def score_regions() -> xr.Dataset:
    """Score local ages at the test temperatures, by smoothing `width`.

    `error` is the rms error in a glass of one age. In that glass joined to one of age 10⁴,
    `contrast` is the difference of the halves away from the interfaces, and `right` the fraction of
    particles that a threshold at the map's mean assigns to the correct half.
    """
    rows = []
    for t_quench in TEST_TEMPERATURES:
        old = load_shipped_snapshot(t_quench, 10_000)
        for age in (1, 1_000):
            uniform = load_shipped_snapshot(t_quench, age)
            joined, is_young = join_halves(uniform, old, t_quench)
            uniform_ages, joined_ages = (
                local_age(uniform, t_quench, 0),
                local_age(joined, t_quench, 0),
            )
            half_length = joined.box.lengths[0] / 2
            is_interior = (
                np.abs(joined.positions[:, 0] % half_length - half_length / 2)
                < half_length / 2 - _INTERFACE_WIDTH
            )
            for width in WIDTHS:
                errors = smooth_values(uniform, uniform_ages, width) - np.log10(age)
                ages = smooth_values(joined, joined_ages, width)
                rows.append(
                    {"t_quench": t_quench, "age": age, "width": width}
                    | {"error": np.sqrt(np.mean(errors**2))}
                    | {
                        "contrast": ages[is_interior & ~is_young].mean()
                        - ages[is_interior & is_young].mean()
                    }
                    | {"right": np.mean((ages < ages.mean()) == is_young)}
                )
    return pd.DataFrame(rows).set_index(["t_quench", "age", "width"]).to_xarray()
