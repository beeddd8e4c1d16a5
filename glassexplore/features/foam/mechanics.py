"""Features from the forces in one frame, and from their linear response.

The response is in effect a short simulation: up to four linearized implicit time steps,
(1 + τH)⁻¹F, of the foam's own force law. Forces and contacts are those of the frame throughout.
"""

import numpy as np
import pandas as pd

from glassexplore.features.foam.context import FeatureContext
from glassexplore.features.foam.motion import compute_motion_features
from glassexplore.features.foam.response import ContactNetwork, to_complex
from glassexplore.features.foam.shells import add_family_prefix
from glassexplore.simulate.foam.forces import compute_boundary_normals, compute_disc_forces

_MIN_SMOOTHING = 0.001


def compute_mechanics_features(context: FeatureContext) -> pd.DataFrame:
    """Return features of the instantaneous velocities, and of their means over longer times.

    Net forces are a hundredth of the contact forces, so positions must be accurate to about 3e-4.
    """
    frame, shells = context.sorted_frame, context.shells
    forces = to_complex(compute_disc_forces(frame, context.bonds))
    normals = to_complex(compute_boundary_normals(frame, tolerance=1e-3))
    reactions = np.maximum(-(forces * normals.conj()).real, 0)
    network = ContactNetwork(context, normals * (reactions > 0), reactions)
    velocities = network.project_onto_boundaries(forces)
    # The faster a contact's discs move, the less its current overlap determines its stiffness.
    fast = network.build_response(
        150, _MIN_SMOOTHING + 8 * network.compute_relative_speeds(velocities), 0.9
    )(velocities)
    speeds = network.compute_relative_speeds(fast)
    solve = network.build_response(100, _MIN_SMOOTHING + 15 * speeds)
    first = solve(velocities)
    second = solve(first)
    fourth = solve(solve(second))
    del solve  # its factors are most of the memory
    slow = network.build_response(600, _MIN_SMOOTHING + 25 * speeds)(velocities)
    fields = {
        "fast": compute_motion_features(shells, 300 * fast),
        "first": compute_motion_features(shells, 100 * first, detailed=False),
        "second": compute_motion_features(shells, 400 * second),
        "fourth": compute_motion_features(shells, 600 * fourth, detailed=False),
        "slow": compute_motion_features(shells, 900 * slow),
    }
    columns = add_family_prefix(
        "force", {"reaction": reactions} | compute_motion_features(shells, 200 * velocities)
    )
    for name, features in fields.items():
        columns |= add_family_prefix("response", features, name)
    return context.to_table(columns)
