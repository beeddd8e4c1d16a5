"""The colours and annotations of a particle image, for both the animation and static maps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glassexplore.figures.expression import Call, Expression, PrecomputedValue
from glassexplore.plots.common import style
from glassexplore.plots.particles import particle_map


@dataclass(frozen=True, eq=False)
class ParticleStyle:
    """Colours particles by `values`, of shape (N,), or by species if `values` is None."""

    values: PrecomputedValue | None = None
    label: str = ""
    limits: tuple[float, float] = (0.0, 1.0)
    palette: str = "sequential"  # a name for `get_palette`
    marked: np.ndarray | None = None  # indices of the particles that get a ring
    caption: str = ""
    badge: str = ""
    # For each frame of a segment, the indices that replace `marked` in the animation.
    marked_by_frame: Sequence[np.ndarray] = ()

    @property
    def ring(self) -> str:
        """The colour of the rings, which contrasts with the palette."""
        return "#000" if self.palette == "diverging" else style.HIGHLIGHT

    def make_plot_call(self, frame: Expression) -> Call:
        """Return the `particle_map` call that draws `frame` in this style."""
        if self.values is None:
            return Call(particle_map, frame)
        rings = {} if self.marked is None else {"marked": self.marked.tolist(), "ring": self.ring}
        is_default = self.palette == "sequential"
        cmap = {} if is_default else {"cmap": Call(style.get_palette, self.palette)}
        return Call(particle_map, frame, self.values, self.label, **cmap, clim=self.limits, **rings)
