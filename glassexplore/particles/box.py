"""The simulation box, and the walls and obstacle of a channel."""

from dataclasses import dataclass

import numpy as np

from glassexplore.support.errors import InputError


@dataclass(frozen=True)
class Box:
    """The cell spanned from `origin` by (Lx, 0) and (tilt, Ly); `tilt` is LAMMPS's xy.

    `lengths` is (Lx, Ly), and `periodic` says for x and for y whether opposite edges join.
    `cropped` marks a field of view: beyond its non-periodic edges lie particles that are not seen.
    `guessed` marks the bounding rectangle of the particles, which may fill only a part of it.

    Units: those of the positions.

    Limits: two dimensions. Lengths must be positive and finite.

    >>> box = gx.Box((10, 5), periodic=(True, False))
    >>> box.minimum_image(np.array([[9.0, 4.0]]))
    array([[-1.,  4.]])
    """

    lengths: tuple[float, float]
    periodic: tuple[bool, bool] = (True, True)
    origin: tuple[float, float] = (0.0, 0.0)
    tilt: float = 0.0
    cropped: bool = False
    guessed: bool = False

    def __post_init__(self) -> None:
        for name, item_type in (("lengths", float), ("periodic", bool), ("origin", float)):
            values = getattr(self, name)
            if np.shape(values) != (2,):
                raise InputError(f"{name} must have 2 values, for x and y, got {values}.")
            object.__setattr__(self, name, tuple(map(item_type, values)))
        object.__setattr__(self, "tilt", float(self.tilt))
        if (
            not np.isfinite([*self.lengths, *self.origin, self.tilt]).all()
            or min(self.lengths) <= 0
        ):
            raise InputError(
                f"lengths must be positive, and lengths, origin and tilt finite, got {self}."
            )

    @property
    def area(self) -> float:
        return self.lengths[0] * self.lengths[1]

    @property
    def edges(self) -> np.ndarray:
        """(2, 2): the two edge vectors, as rows."""
        return np.array([[self.lengths[0], 0.0], [self.tilt, self.lengths[1]]])

    def fractional(self, vectors: np.ndarray) -> np.ndarray:
        """Return the (N, 2) `vectors` in units of the edge vectors."""
        along_y = vectors[:, 1] / self.lengths[1]
        along_x = (vectors[:, 0] - self.tilt * along_y) / self.lengths[0]
        return np.column_stack([along_x, along_y])

    def wrap(self, positions: np.ndarray) -> np.ndarray:
        """Return the (N, 2) `positions` moved into the box along its periodic edges."""
        images = np.floor(self.fractional(positions - self.origin)) * self.periodic
        return positions - images @ self.edges

    def minimum_image(self, vectors: np.ndarray) -> np.ndarray:
        """Return the (N, 2) `vectors` reduced to at most half an edge along periodic edges."""
        (lx, ly), reduced = self.lengths, np.array(vectors, dtype=float)
        x, y = reduced.T
        if self.periodic[1]:
            images = np.rint(y / ly)
            x -= images * self.tilt
            y -= images * ly
        if self.periodic[0]:
            x -= np.rint((x - y * (self.tilt / ly)) / lx) * lx
        return reduced

    def describe(self) -> str:
        """Return a one-line description of the box."""
        axes = " and ".join(axis for axis, flag in zip("xy", self.periodic, strict=True) if flag)
        text = "{:.6g} × {:.6g} from ({:.6g}, {:.6g})".format(*self.lengths, *self.origin)
        text += f", tilt {self.tilt:.6g}" if self.tilt else ""
        text += f", periodic in {axes}" if axes else ", not periodic"
        return text + (", a field of view" if self.cropped else "")


@dataclass(frozen=True)
class Channel:
    """Walls, an obstacle and a drive along x. Walls and obstacle act on particle centres.

    `walls` holds the y of the lower and of the upper wall. The obstacle is a circle, and `drive`
    is the force along +x on every particle. `gx.read` makes a channel from what you state.

    Units: lengths are those of the positions. The drive is in the units of `gx.Foam`.

    Limits: straight walls along x, and one obstacle at most.

    >>> channel = gx.Channel((0.5, 9.5), obstacle_center=(15, 5), obstacle_diameter=4)
    >>> gx.Frame([[1, 1]], gx.Box((30, 10), (True, False)), channel=channel).channel.walls
    (0.5, 9.5)
    """

    walls: tuple[float, float] | None = None  # y of the lower and the upper wall
    obstacle_center: tuple[float, float] | None = None
    obstacle_diameter: float = 0.0
    drive: float = 0.0  # force along +x on every particle
