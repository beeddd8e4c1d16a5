"""The sets of per-disc features that plasticity models take, by name."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from glassexplore.features.behler_parrinello import behler_parrinello
from glassexplore.features.foam.boundary import compute_boundary_features, compute_position_features
from glassexplore.features.foam.context import FeatureContext
from glassexplore.features.foam.geometry import compute_geometry_features, compute_packing_features
from glassexplore.features.foam.mechanics import compute_mechanics_features
from glassexplore.particles import Frame
from glassexplore.support.errors import InputError

FEATURE_SETS: dict[str, tuple[Callable[..., pd.DataFrame], ...]] = {
    "position": (compute_position_features,),
    "paper": (behler_parrinello, compute_boundary_features),
    "geometry": (compute_position_features, compute_geometry_features),
    "mechanics": (compute_position_features, compute_geometry_features, compute_mechanics_features),
}
_CONTEXT_FUNCTIONS = (
    compute_geometry_features,
    compute_packing_features,
    compute_mechanics_features,
)
PAPER_FAMILIES = {"G": "radial", "Ψ": "angular", "obstacle": "obstacle", "wall": "wall"}
SUMMED_FAMILIES = ("packing", "surroundings", "compliance", "softness", "force", "response")


def compute_foam_features(
    frame: Frame,
    feature_set: str | Sequence[str],
    components: int = 3,
    sparse_lu: bool = False,
    has_contacts: bool = True,
) -> pd.DataFrame:
    """Return the (N, M) float32 features of one or more feature sets, for a mean diameter near 1.

    `components` is the number of size classes in the paper's descriptors. `sparse_lu` selects the
    solver of format version 1. Without `has_contacts`, "geometry" has only the features that hold
    for any material.
    """
    names = [feature_set] if isinstance(feature_set, str) else feature_set
    functions = dict.fromkeys(
        function for name in names for function in FEATURE_SETS[require_feature_set(name)]
    )
    if not has_contacts:
        functions = {
            compute_packing_features if function is compute_geometry_features else function: None
            for function in functions
        }
    context = FeatureContext(frame, sparse_lu)
    tables = [
        behler_parrinello(frame, components, unit=1)
        if function is behler_parrinello
        else function(context if function in _CONTEXT_FUNCTIONS else frame)
        for function in functions
    ]
    # In one block, which a network reads without a copy.
    values = np.concatenate([table.to_numpy().T for table in tables], dtype=np.float32)
    labels = tables[0].columns.append([table.columns for table in tables[1:]])
    return pd.DataFrame(values.T, columns=labels, copy=False)


def require_feature_set(name: str) -> str:
    if name not in FEATURE_SETS:
        raise InputError(f"There are no features {name!r}. Choose from: {', '.join(FEATURE_SETS)}.")
    return name


def get_feature_family(name: str) -> str:
    return name.split(":")[0] if ":" in name else PAPER_FAMILIES.get(name.split(" ")[0], name)
