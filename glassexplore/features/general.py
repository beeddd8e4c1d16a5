"""Features for data of any scale, mixture and geometry. A spec is a JSON-serializable dict."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from glassexplore.features.averaging import build_averaging_matrix
from glassexplore.features.custom import FeatureFunction, compute_custom_features, get_function_name
from glassexplore.features.foam.feature_sets import FEATURE_SETS, compute_foam_features
from glassexplore.features.indicator_set import compute_indicator_features
from glassexplore.features.units import rescale_frame
from glassexplore.measure.region import REGION_VERSION
from glassexplore.measure.structure import (
    MAX_PARTIAL_SPECIES,
    compute_neighbor_distance,
    compute_radial_distribution,
)
from glassexplore.mechanics.interactions import require_potential
from glassexplore.particles import Frame
from glassexplore.particles.potentials import Potential
from glassexplore.settings.own_data import MAX_LEARNED_PARTICLES
from glassexplore.simulate.foam.identification import is_foam, require_foam
from glassexplore.support.errors import InputError

FeatureSpec = dict[str, Any]
Features = str | FeatureFunction | Sequence[str | FeatureFunction]

INDICATORS = "indicators"
FEATURE_NAMES = (*FEATURE_SETS, INDICATORS)
FOAM_CUTOFF = 1.3  # the foam's features suit a first minimum of g(r) here
_BINS, _CORE_BINS = 50, 10  # of g(r); the core is empty
_R_MAX = 3.3  # in neighbor distances
_DISTANCE_TOLERANCE = 0.15
_DIAMETER_TOLERANCE = 1e-6  # diameters that differ by less are one size, as stored in float32


def split_names_and_functions(features: Features) -> tuple[list[str], tuple[FeatureFunction, ...]]:
    entries = list(features) if isinstance(features, list | tuple) else [features]
    names = [entry for entry in entries if isinstance(entry, str)]
    functions = tuple(entry for entry in entries if callable(entry))
    if not entries or len(names) + len(functions) < len(entries):
        raise InputError(
            f"Features are a name ({', '.join(FEATURE_NAMES)}), a function of a frame, or a list "
            f"of those; not {features!r:.80}."
        )
    for name in names:
        if name not in FEATURE_NAMES:
            raise InputError(
                f"There are no features {name!r}. Choose from: {', '.join(FEATURE_NAMES)}."
            )
    return names, functions


def make_particle_spec(
    frame: Frame, names: list[str], functions: Sequence[FeatureFunction], unit: float
) -> FeatureSpec:
    """Return the spec of per-particle features: the feature sets `names`, species, and `functions`.

    `unit` is the unit of length. Contacts and the foam's force law are used only for a foam.
    """
    if "mechanics" in names:
        require_foam(frame, 'features="mechanics"')
    sizes = np.zeros(1) if frame.diameters is None else frame.diameters
    material = _describe_material(frame)
    if INDICATORS in names:
        material["potential"] = _get_potential(frame).to_dict()
    return material | {
        "features": names[0] if len(names) == 1 else names,
        "functions": list(map(get_function_name, functions)),
        "unit": unit,
        "foam contacts": bool({"geometry", "mechanics"} & set(names)) and is_foam(frame),
        "sized": bool(sizes.min() > 0),
        "one size": bool(sizes.min() <= 0 or np.ptp(sizes) <= _DIAMETER_TOLERANCE * sizes.max()),
    }


def make_pair_spec(frame: Frame) -> FeatureSpec:
    """Return the spec of per-frame features: 40 bins of each partial g(r)."""
    material = _describe_material(frame)
    r_max = _R_MAX * material["distance"]
    return material | {"features": "g(r)", "r_max": r_max, "region version": REGION_VERSION}


def compute_features(
    spec: FeatureSpec, frame: Frame, functions: Sequence[FeatureFunction] = ()
) -> pd.DataFrame:
    """Return the features of `spec`: a row for each particle, or one row for "g(r)"."""
    if spec["features"] == "g(r)":
        return _compute_pair_features(spec, _reorder_species(spec["species"], frame))
    tables = _compute_named_features(spec, frame) if spec["features"] else []
    for function, name in zip(functions, spec.get("functions", ()), strict=True):
        tables.append(compute_custom_features(function, frame, name))
    table = pd.concat(tables, axis=1)
    if table.columns.has_duplicates:
        duplicate = table.columns[table.columns.duplicated()][0]
        raise InputError(f"Two features are called {duplicate!r}. Give each column its own name.")
    return table


def require_compatible_frame(spec: FeatureSpec, frame: Frame) -> None:
    """Raise InputError if the species or the neighbor distance of `frame` differ from `spec`."""
    distance = compute_neighbor_distance(frame)
    if abs(distance / spec["distance"] - 1) > _DISTANCE_TOLERANCE:
        raise InputError(
            f"The model does not fit this frame: its neighbours are {distance:.3g} apart, "
            f"not about {spec['distance']:.3g}. Check the length scale."
        )
    if spec["species"] and set(frame.species_names) != set(spec["species"]):
        raise _make_species_error(spec["species"], frame)
    if "potential" in spec:
        expected, actual = Potential.from_dict(spec["potential"]), _get_potential(frame)
        if actual != expected:
            raise InputError(
                f"frame.potential must be that of training, {expected.describe()}, got "
                f"{actual.describe()}."
            )


def _get_potential(frame: Frame) -> Potential:
    potential = require_potential(frame).potential
    assert potential is not None
    return potential


def _describe_material(frame: Frame) -> FeatureSpec:
    names = frame.species_names
    species = list(names) if 1 < len(names) <= MAX_PARTIAL_SPECIES else []
    return {"species": species, "distance": compute_neighbor_distance(frame)}


def _reorder_species(names: list[str], frame: Frame) -> Frame:
    """Renumber the species of `frame` in the order of `names`, of which it may lack some."""
    if not names or list(frame.species_names) == names:
        return frame
    if not set(frame.species_names) <= set(names):
        raise _make_species_error(names, frame)
    indices = np.array([names.index(name) for name in frame.species_names])
    return frame.replace(species=indices[frame.species], species_names=tuple(names))


def _make_species_error(names: list[str], frame: Frame) -> InputError:
    return InputError(
        f"The model is for the species {', '.join(names)}; "
        f"this frame has {', '.join(frame.species_names[:12])}."
    )


def _compute_pair_features(spec: FeatureSpec, frame: Frame) -> pd.DataFrame:
    region_version = spec.get("region version", 1)  # stored models need their training features
    g = compute_radial_distribution([frame], spec["r_max"], _BINS, region_version)
    g = g.iloc[_CORE_BINS:].fillna(0)
    g = g.drop(columns="all") if spec["species"] else g[["all"]]
    names = [f"g {pair} ({r:.3g})" for pair in g for r in g.index]
    return pd.DataFrame([g.to_numpy().T.ravel()], columns=names)


def _compute_named_features(spec: FeatureSpec, frame: Frame) -> list[pd.DataFrame]:
    if len(frame) > MAX_LEARNED_PARTICLES:
        raise InputError(
            f"Plasticity models take frames of up to {MAX_LEARNED_PARTICLES:,} particles, got "
            f"{len(frame):,}."
        )
    if spec["sized"] and frame.diameters is None:
        raise InputError("The model needs the particles' diameters. State them.")
    if spec.get("foam contacts") and frame.potential is not None:
        require_foam(frame, "A model trained on a foam's contacts")
    scaled = rescale_frame(_reorder_species(spec["species"], frame), spec["unit"])
    scaled = scaled if spec["sized"] else scaled.replace(diameters=np.ones(len(frame)))
    components, version_1 = 1 if spec.get("one size") else 3, "one size" not in spec
    has_contacts = spec.get("foam contacts", True)  # the default of stored specs without the key
    feature_sets = [spec["features"]] if isinstance(spec["features"], str) else spec["features"]
    tables = [compute_indicator_features(frame)] if INDICATORS in feature_sets else []
    if foam_sets := [name for name in feature_sets if name != INDICATORS]:
        tables.append(compute_foam_features(scaled, foam_sets, components, version_1, has_contacts))
    elif not spec["one size"]:
        tables.append(pd.DataFrame({"species: diameter": scaled.diameters}))
    if not spec["species"]:
        return tables
    one_hot = np.eye(len(spec["species"]), dtype=np.float32)[scaled.species]
    names = [
        f"species: {relation} {name}" for relation in ("is", "near") for name in spec["species"]
    ]
    mixture = np.hstack([one_hot, build_averaging_matrix(scaled) @ one_hot], dtype=np.float32)
    return [*tables, pd.DataFrame(mixture, columns=names)]
