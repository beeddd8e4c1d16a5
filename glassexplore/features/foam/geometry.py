"""Features from positions and sizes alone.

None depends on the balance of forces or on the drive, which an experiment cannot measure.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from glassexplore.features.foam.context import FeatureContext
from glassexplore.features.foam.motion import compute_motion_features, compute_softness_features
from glassexplore.features.foam.response import ContactNetwork, to_complex
from glassexplore.features.foam.shells import (
    LENGTH_TOLERANCE,
    OUTER_CUTOFF,
    Columns,
    Shells,
    add_family_prefix,
    average_over_neighbors,
)
from glassexplore.particles import Frame
from glassexplore.simulate.foam.forces import (
    compute_boundary_normals,
    compute_obstacle_offsets,
    get_channel,
    require_diameters,
)

_RANKED_NEIGHBORS = 8
_PROXIMITY_WIDTH = 0.1  # of the gap over which a neighbour's weight falls
_OVERLAP_SMOOTHING = 0.006  # of an overlap: about the error of a good experiment


def compute_geometry_features(context: FeatureContext) -> pd.DataFrame:
    """Return the local packing, and the response of the contact network to an ideal flow."""
    return context.to_table(
        _compute_packing_columns(context.sorted_frame, context.shells)
        | _compute_compliance_columns(context)
    )


def compute_packing_features(context: FeatureContext) -> pd.DataFrame:
    """Return the local packing for any material, without assuming contacts or a force law."""
    shells = context.shells
    if not context.frame.channel:  # only a channel has mirror symmetry
        shells = shells._replace(sides=np.ones(len(context.frame)))
    return context.to_table(
        _compute_packing_columns(context.sorted_frame, shells, has_contacts=False)
    )


def _compute_packing_columns(frame: Frame, shells: Shells, has_contacts: bool = True) -> Columns:
    gaps, is_neighbor = shells.lengths / shells.sizes - 1, shells.lengths < OUTER_CUTOFF
    grazing = np.exp(-((gaps / 0.05) ** 2)).sum(axis=0)
    if has_contacts:
        weights = shells.overlaps
        contact_counts = (weights > LENGTH_TOLERANCE).sum(axis=0)
        crowding = {"contacts": contact_counts, "grazing contacts": grazing}
    else:
        weights = expit(-gaps / _PROXIMITY_WIDTH)
        crowding = {"neighbours": is_neighbor.sum(axis=0), "pairs one diameter apart": grazing}
    twofold = shells.directions**2
    fabric = (weights * twofold).sum(axis=0)
    sixfold = (is_neighbor * twofold * twofold * twofold).sum(axis=0) / np.maximum(
        is_neighbor.sum(axis=0), 1
    )
    loose = np.exp(-(((gaps - 0.2) / 0.15) ** 2))  # pairs half-way through a swap
    averaged = {
        "diameter": require_diameters(frame),
        **crowding,
        "loose pairs": loose.sum(axis=0),
        "overlap" if has_contacts else "proximity": weights.sum(axis=0),
        "ψ6": np.abs(sixfold),
        **shells.to_mirrored_columns("fabric", fabric),
        **shells.to_mirrored_columns("loose fabric", (loose * twofold).sum(axis=0)),
    }
    unaveraged = {"fabric": np.abs(fabric), **shells.to_mirrored_columns("ψ6", sixfold)}
    for rank, gap in enumerate(np.sort(gaps, axis=0)[:_RANKED_NEIGHBORS]):
        unaveraged |= {f"gap {rank + 1}": gap, f"distance {rank + 1}": shells.lengths[rank]}
    return add_family_prefix("packing", averaged | unaveraged) | add_family_prefix(
        "surroundings", average_over_neighbors(shells, averaged, with_gradient=averaged)
    )


def _compute_compliance_columns(context: FeatureContext) -> Columns:
    """Return the response to potential flow past the obstacle, and to force patterns around it."""
    frame, shells = context.sorted_frame, context.shells
    network = ContactNetwork(context, to_complex(compute_boundary_normals(frame, tolerance=0.03)))
    radius, offsets = (
        get_channel(frame).obstacle_diameter / 2,
        to_complex(compute_obstacle_offsets(frame)),
    )
    distances = np.maximum(np.abs(offsets), max(radius, 1e-9))
    outward = offsets / distances
    flow = network.project_onto_boundaries(1e-3 * (1 - (radius * outward / distances) ** 2))
    solve_early = network.build_response(100, _OVERLAP_SMOOTHING, prestress=0.8)
    early = solve_early(flow)
    harmonics = np.array([outward**2, outward**5]) * np.exp(radius - distances)
    force_patterns = np.vstack([harmonics.real, harmonics.imag]) * outward
    responses = solve_early(np.vstack([force_patterns, 1j * force_patterns]))
    del solve_early  # its factors are most of the memory
    late = network.build_response(
        400, _OVERLAP_SMOOTHING + 15 * network.compute_relative_speeds(early)
    )(flow)
    return (
        add_family_prefix("compliance", compute_motion_features(shells, 300 * early), "early")
        | add_family_prefix("compliance", compute_motion_features(shells, 900 * late), "late")
        | add_family_prefix("softness", compute_softness_features(shells, responses))
    )
