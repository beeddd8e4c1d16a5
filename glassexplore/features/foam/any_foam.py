"""Features of the models for foams of any settings: a feature set, plus the foam's settings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from glassexplore.features.averaging import build_averaging_matrix
from glassexplore.features.foam.conditions import (
    compute_cutoff_scale,
    describe_conditions,
    get_known_drive,
)
from glassexplore.features.foam.denoising import denoise_frame
from glassexplore.features.foam.feature_sets import compute_foam_features
from glassexplore.features.foam.shells import OUTER_CUTOFF, add_family_prefix, as_table
from glassexplore.features.units import rescale_frame
from glassexplore.measure.rearrangements import d2min
from glassexplore.mechanics.identification import is_kob_andersen
from glassexplore.mechanics.kob_andersen import DENSITY
from glassexplore.particles import Frame
from glassexplore.particles.potentials import KOB_ANDERSEN
from glassexplore.settings.foam import FoamSettings
from glassexplore.simulate.foam.forces import compute_obstacle_offsets, get_channel
from glassexplore.simulate.foam.identification import FOAM_POTENTIAL, require_foam

ANY_PREFIX = "any "  # prefix of the name of a feature set
MEASURED = "measured"
DRIVE_FEATURES = ["settings: drive", "settings: drive is stated"]  # 0 if it is not
ERROR_FEATURE = "relaxation: position error"


def compute_model_features(frame: Frame, feature_set: str) -> pd.DataFrame:
    """Compute `feature_set`: a key of `FEATURE_SETS`, such a key after "any ", or "measured"."""
    frame = as_foam(frame)
    if feature_set == MEASURED:
        return _compute_measured_features(frame)
    if feature_set.startswith(ANY_PREFIX):
        features = compute_foam_features(
            _rescale_to_paper_cutoffs(frame), feature_set.removeprefix(ANY_PREFIX)
        )
        return pd.concat(
            [features, _compute_settings_features(frame, get_known_drive(frame))], axis=1
        )
    return compute_foam_features(frame, feature_set)


def as_foam(frame: Frame) -> Frame:
    """Return `frame` with the foam's potential. Raises InputError if it is another known material.

    Choosing a foam model declares that the data is a foam, which may have no channel or contacts.
    """
    if frame.potential is None:
        # Models rescale a frame to its mean diameter, so test it at the glass's density.
        unit = np.sqrt(DENSITY * frame.box.area / max(len(frame), 1))
        is_glass = is_kob_andersen(rescale_frame(frame, unit))
        frame = frame.replace(potential=KOB_ANDERSEN if is_glass else FOAM_POTENTIAL)
    require_foam(frame, "A foam's model")
    return frame


def _rescale_to_paper_cutoffs(frame: Frame) -> Frame:
    """Rescale `frame` to the unit of length in which its cutoffs are those of the features.

    Pair forces are proportional to 1/σij, so the drive is scaled with them.
    """
    scale, channel = compute_cutoff_scale(frame), get_channel(frame)
    return rescale_frame(
        frame.replace(channel=replace(channel, drive=channel.drive * scale)), scale
    )


def _compute_settings_features(frame: Frame, drive: float) -> pd.DataFrame:
    """Return the foam's settings as features, which stay finite in the limit of a wide channel."""
    conditions, off_axis = describe_conditions(frame), np.abs(compute_obstacle_offsets(frame)[:, 1])
    width, obstacle = (
        conditions["channel width"] or frame.box.lengths[1],
        conditions["obstacle diameter"],
    )
    settings = {
        "packing fraction": conditions["packing fraction"],
        "polydispersity": conditions["polydispersity"],
        "obstacle diameter": obstacle,
        "no obstacle": np.exp(-obstacle),
        "narrowness": 1 / width,
        "blockage": obstacle / width,
        "drive": np.log10(drive / FoamSettings.f_ext) if drive else 0.0,
        "drive is stated": float(drive > 0),
    }
    position = {
        "across the channel": 2 * off_axis / width,
        "in line with the obstacle": np.exp(-((2 * off_axis / (obstacle + 1)) ** 2)),
    }
    constant = {name: np.full(len(frame), value) for name, value in settings.items()}
    return as_table(
        add_family_prefix("position", position) | add_family_prefix("settings", constant)
    )


def _compute_measured_features(frame: Frame) -> pd.DataFrame:
    """Return the "mechanics" features of the denoised `frame`, and its D²min during denoising."""
    start, halfway, end, error = denoise_frame(frame)
    average, cutoff = build_averaging_matrix(end), OUTER_CUTOFF * compute_cutoff_scale(end)
    columns = {"position error": np.full(len(frame), np.log10(error + 1e-4))}
    for name, before in (("whole", start), ("late", halfway)):
        logs = np.log10(np.nan_to_num(d2min(before, end, cutoff)) + 1e-8)
        columns |= {f"{name} D²min": logs, f"{name} D²min, near": average @ logs}
    features = compute_foam_features(_rescale_to_paper_cutoffs(end), "mechanics")
    relaxation = as_table(add_family_prefix("relaxation", columns))
    return pd.concat(
        [features, _compute_settings_features(end, get_known_drive(frame)), relaxation], axis=1
    )
