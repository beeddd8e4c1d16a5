"""The linear response of a frame's contact network. Vectors are complex numbers."""

from collections.abc import Callable

import numpy as np

from glassexplore.features.foam.context import MAX_CONTACT_GAP, FeatureContext
from glassexplore.mechanics.hessian import build_stiffness_blocks
from glassexplore.simulate.foam.forces import compute_obstacle_offsets, get_channel

_BOUNDARY_STIFFNESS = 30.0  # a boundary's stiffness, far above a contact's

# Maps (N,) or (K, N) forces to the resulting mean velocities.
Response = Callable[..., np.ndarray]


def to_complex(vectors: np.ndarray) -> np.ndarray:
    return vectors[:, 0] + 1j * vectors[:, 1]


class ContactNetwork:
    """Springs between touching discs, some of which are constrained by a boundary.

    `normals` (N,) are 0 for free discs. `reactions` (N,) are the boundary's normal forces, which on
    the curved obstacle give a negative tangential stiffness.
    """

    def __init__(
        self, context: FeatureContext, normals: np.ndarray, reactions: np.ndarray | float = 0.0
    ):
        frame, self.bonds, self._build_solver = (
            context.sorted_frame,
            context.bonds,
            context.build_solver,
        )
        self.normals = normals
        radius = get_channel(frame).obstacle_diameter / 2
        on_obstacle = np.hypot(*compute_obstacle_offsets(frame).T) < radius + MAX_CONTACT_GAP
        self._slip = reactions * on_obstacle / radius if radius else np.zeros(len(frame))
        self._directions = to_complex(self.bonds.directions)

    def project_onto_boundaries(self, vectors: np.ndarray) -> np.ndarray:
        """Remove the component of (N,) `vectors` along each disc's boundary normal."""
        return vectors - self.normals * (vectors * self.normals.conj()).real

    def compute_relative_speeds(self, velocities: np.ndarray) -> np.ndarray:
        """Return the (P,) relative speed of the two discs of each bond."""
        return np.abs(velocities[self.bonds.j] - velocities[self.bonds.i])

    def build_response(
        self, time: float, smoothing: np.ndarray | float, prestress: float = 1.0
    ) -> Response:
        """Return the map F -> (1 + time × H)⁻¹ F, the mean velocity over `time`; H is the Hessian.

        The exact Hessian holds only until a contact opens or closes, which in a flowing foam is
        immediate. So `smoothing` rounds off each overlap, and a pair that nearly touches is a weak
        spring. `prestress` scales the negative transverse stiffness of compressed contacts, which
        drives soft modes further than the real, stiffening contacts allow.
        """
        bonds = self.bonds
        overlaps = smoothing * np.logaddexp(0, (1 - bonds.lengths / bonds.sizes) / smoothing)
        longitudinal = 1.5 * np.sqrt(overlaps) / bonds.sizes**2
        transverse = -prestress * bonds.repulsions / np.maximum(bonds.lengths, 0.1)
        springs = time * build_stiffness_blocks(self._directions, longitudinal, transverse)
        anchors = time * build_stiffness_blocks(
            self.normals, _BOUNDARY_STIFFNESS * np.abs(self.normals), -prestress * self._slip
        )
        return self._build_solver(springs, anchors + np.eye(2))
