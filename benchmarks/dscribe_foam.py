"""The foam's descriptors as DScribe computes them, for timing and for checking ours."""

from functools import partial

import numpy as np
from ase import Atoms
from dscribe.descriptors import ACSF

from glassexplore.features.behler_parrinello import ANGULAR_SETS, RADIAL_CENTERS, classify_sizes


def prepare_dscribe_descriptors(frame):
    """Set up DScribe for `frame`; return a function that computes the descriptors."""
    atoms = Atoms(
        numbers=classify_sizes(frame) + 1,
        positions=np.column_stack([frame.box.wrap(frame.positions), np.zeros(len(frame))]),
        cell=[*frame.box.lengths, 1],
        pbc=(True, False, False),
    )
    descriptor = ACSF(
        r_cut=5.0,
        g2_params=[[100, center] for center in RADIAL_CENTERS],
        g4_params=[[xi**-2, zeta, sign] for xi, zeta, sign in ANGULAR_SETS],
        species=[1, 2, 3],
        periodic=True,
    )
    return partial(descriptor.create, atoms)
