"""Whether a frame is a foam: soft discs with the potential `Hertzian()`."""

import numpy as np

from glassexplore.particles import Frame
from glassexplore.particles.potentials import Hertzian
from glassexplore.simulate.foam.forces import find_bonds
from glassexplore.support.errors import InputError

FOAM_POTENTIAL = Hertzian()
_MIN_TOUCHING_FRACTION = 0.5  # of the discs; Lennard-Jones or hard particles stay under it


def is_foam(frame: Frame) -> bool:
    """Whether `frame` states the foam's potential, or states none and has touching discs in a
    channel, as a measured foam does.
    """
    if frame.potential is not None:
        return frame.potential == FOAM_POTENTIAL
    if not (frame.channel and len(frame)) or frame.diameters is None or frame.diameters.min() <= 0:
        return False
    contacts = find_bonds(frame)
    return len(np.union1d(contacts.i, contacts.j)) >= _MIN_TOUCHING_FRACTION * len(frame)


def require_foam(frame: Frame, caller: str) -> None:
    """Raise InputError unless `is_foam(frame)`. `caller` names what needs the force law."""
    if is_foam(frame):
        return
    if frame.potential is not None:
        raise InputError(
            f"{caller} needs the foam's potential, {FOAM_POTENTIAL}, and frame.potential is "
            f"{frame.potential.describe()}."
        )
    raise InputError(
        f"{caller} needs the foam's force law. The frame states no potential, and is not made of "
        "touching discs in a channel. For a foam, state its diameters and walls, or pass "
        "potential=gx.potentials.Hertzian() to gx.read or gx.Frame."
    )
