"""Check that a frame is in the age models' domain: material, size, density and temperature."""

import math

import numpy as np

from glassexplore.features.glass.temperature import compute_configurational_temperature
from glassexplore.features.units import rescale_frame
from glassexplore.measure.structure import compute_neighbor_distance
from glassexplore.mechanics.identification import require_kob_andersen
from glassexplore.mechanics.kob_andersen import DENSITY, FRACTION_A, compute_potential_energy
from glassexplore.particles import Frame
from glassexplore.support.errors import InputError

_MIN_PARTICLES = 256
_MAX_ENERGY = -2.0  # per particle; that of the liquid at T = 1 is −2.7
_MIN_TEMPERATURE = 0.005  # half the simulator's lowest; an inherent structure shows 0.0002
_NEIGHBOR_DISTANCES = (0.82, 0.87)  # the medians of the liquid and of the coldest glass lie within
_DENSITY_RATIOS = (0.5, 1.5)  # to DENSITY; outside them, the length unit is not σAA
_SIZE_TOLERANCE, _DENSITY_TOLERANCE = 0.1, 0.002  # relative
_COMPOSITION_TOLERANCE = 0.002  # of the fraction of A
_TEMPERATURE_ROUND_OFF = 1e-9


def infer_length_unit(frame: Frame) -> float:
    """Return σAA in the length unit of `frame`.

    It is 1 unless the density is over 50% off. No such glass is in the domain, so the frame is
    assumed to be in another unit, if its neighbour distance is right after rescaling.
    """
    ratio = len(frame) / frame.box.area / DENSITY
    if len(frame) < _MIN_PARTICLES or _DENSITY_RATIOS[0] < ratio < _DENSITY_RATIOS[1]:
        return 1.0
    unit, (min_distance, max_distance) = 1 / math.sqrt(ratio), _NEIGHBOR_DISTANCES
    return unit if min_distance < compute_neighbor_distance(frame) / unit < max_distance else 1.0


def to_reduced_units(frame: Frame) -> Frame:
    """Return `frame` with σAA as its length unit and A as species 0.

    Raise InputError for another material or box, or a frame without thermal noise.
    """
    scaled = rescale_frame(frame, infer_length_unit(frame))
    if (
        len(frame) < _MIN_PARTICLES
        or frame.box.tilt
        or not all(frame.box.periodic)
        or not _DENSITY_RATIOS[0] < len(frame) / scaled.box.area / DENSITY < _DENSITY_RATIOS[1]
    ):
        raise InputError(
            f"The model does not fit {frame!r}. It takes at least {_MIN_PARTICLES} particles in an "
            f"upright, periodic box, at a density near {DENSITY} in units of σAA."
        )
    glass = require_kob_andersen(scaled)
    if (temperature := compute_configurational_temperature(glass)) < _MIN_TEMPERATURE:
        raise InputError(
            f"This needs a thermal snapshot, and the frame's forces show a temperature of "
            f"{temperature:.1g}, under {_MIN_TEMPERATURE}: it is minimised or averaged over time. "
            "Pass the frame as it was before that."
        )
    return glass


def validate_glass(
    frame: Frame,
    t_quench: float | None = None,
    t_range: tuple[float, float] = (0, 1),
    n: int | None = None,
) -> Frame:
    """Apply `to_reduced_units`, and reject another density, mixture, Tq or, if given, `n`."""
    glass = to_reduced_units(frame)
    if messages := list_mismatches(glass, t_quench, n or len(glass), t_range):
        raise InputError(f"The model does not fit this frame. {' '.join(messages)}")
    return glass


def validate_liquid(frame: Frame) -> Frame:
    """Apply `validate_glass` and reject overlaps, for estimators that have no outlier score."""
    scaled = validate_glass(frame)
    if not compute_potential_energy(scaled) < _MAX_ENERGY:
        raise InputError("Particles overlap: this is no Kob-Andersen liquid at T = 1 or below.")
    return scaled


def list_mismatches(
    frame: Frame, t_quench: float | None, n: int, t_range: tuple[float, float]
) -> list[str]:
    """List how `frame`, in reduced units, differs from `n` particles with Tq in `t_range`."""
    density = len(frame) / frame.box.area
    fraction_a = np.mean(frame.species == 0)
    t_min, t_max = t_range
    checks = {
        f"It has {len(frame):,} particles, the model's frames had {n:,}.": (
            abs(len(frame) / n - 1) > _SIZE_TOLERANCE
        ),
        f"Its density is {density:.4g}, not {DENSITY} as in units of σAA.": (
            abs(density / DENSITY - 1) > _DENSITY_TOLERANCE
        ),
        f"Its mixture is {fraction_a:.1%} A, not {FRACTION_A:.0%}.": abs(fraction_a - FRACTION_A)
        > _COMPOSITION_TOLERANCE,
        f"Tq = {t_quench} is outside the trained range, {t_min:g} to {t_max:g}.": (
            t_quench is not None
            and not t_min - _TEMPERATURE_ROUND_OFF <= t_quench <= t_max + _TEMPERATURE_ROUND_OFF
        ),
    }
    return [message for message, failed in checks.items() if failed]
