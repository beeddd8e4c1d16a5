"""Intermediate results that several feature sets share, computed on first use."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from glassexplore.features.foam.shells import Columns, Shells, as_table, find_shells
from glassexplore.features.foam.sparse_lu import build_lu_solver
from glassexplore.mechanics.dissection import Dissection, build_dissection
from glassexplore.mechanics.elimination import factorize_springs
from glassexplore.particles import Frame
from glassexplore.simulate.foam.forces import Bonds, find_bonds, require_diameters

MAX_CONTACT_GAP = 0.2  # pairs further apart than this never count as contacts
MAX_UNSORTED_PARTICLES = 5_000  # discs


class FeatureContext:
    """Cached results in the order of `sorted_frame`. `to_table` restores the original order."""

    def __init__(self, frame: Frame, sparse_lu: bool = False):
        self.frame, self._sparse_lu = frame, sparse_lu

    @cached_property
    def sorted_frame(self) -> Frame:
        """The frame, with neighbours close in memory if it is large."""
        frame, order = self.frame, self._order
        if order is None:
            return frame
        diameters = require_diameters(frame)[order]
        return Frame(frame.positions[order], frame.box, diameters=diameters, channel=frame.channel)

    @cached_property
    def shells(self) -> Shells:
        return find_shells(self.sorted_frame)

    @cached_property
    def bonds(self) -> Bonds:
        return find_bonds(self.sorted_frame, MAX_CONTACT_GAP)

    @cached_property
    def dissection(self) -> Dissection:
        return build_dissection(
            self.frame.box.wrap(self.sorted_frame.positions), self.bonds.i, self.bonds.j
        )

    def build_solver(self, springs: np.ndarray, anchors: np.ndarray) -> Callable[..., np.ndarray]:
        """Return a function from forces to displacements, for `springs` along the bonds."""
        if self._sparse_lu:
            return build_lu_solver(self.bonds, springs, anchors)
        return factorize_springs(self.dissection, springs, anchors)

    def to_table(self, columns: Columns) -> pd.DataFrame:
        if self._order is not None:
            rows = np.argsort(self._order)
            columns = {name: values.astype(np.float32)[rows] for name, values in columns.items()}
        return as_table(columns)

    @cached_property
    def _order(self) -> np.ndarray | None:
        if self._sparse_lu or len(self.frame) <= MAX_UNSORTED_PARTICLES:
            return None
        x, y = self.frame.box.wrap(self.frame.positions).T
        return np.lexsort((y, np.floor(x / 4)))
