"""The per-particle quantities by which the live glass can be coloured, besides species."""

from collections.abc import Callable
from typing import NamedTuple

from glassexplore.features.energy import local_energy
from glassexplore.figures.expression import Call, Expression
from glassexplore.figures.particle_style import ParticleStyle
from glassexplore.learn.age.local import local_age
from glassexplore.measure.structure import psi6

_NEIGHBOR_CUTOFF = 1.4  # the first minimum of g(r) between A particles


class Coloring(NamedTuple):
    """A per-particle quantity and its colour scale.

    `make_call(frame, temperature)` returns a call whose result has shape (N,). `temperature` is
    passed to the age model, which estimates it if it is None.
    """

    make_call: Callable[[Expression, float | None], Call]
    label: str
    limits: tuple[float, float]

    def compute_style(self, frame: Expression, temperature: float | None) -> ParticleStyle:
        """Evaluate the quantity for `frame`. This is slow, so call it in the worker pool."""
        values = self.make_call(frame, temperature).assign_name("values")
        return ParticleStyle(values.precompute(), self.label, self.limits)


SPECIES = "species"
COLORINGS = {
    "local energy": Coloring(
        lambda frame, _: Call(local_energy, frame, width=1.5, minimised=True),
        "local energy (ε)",
        (-4.0, -3.3),
    ),
    "order": Coloring(
        lambda frame, _: Call(abs, Call(psi6, frame, _NEIGHBOR_CUTOFF)), "|ψ₆|", (0.0, 1.0)
    ),
    # `check=False`, because the "Passive age" card reports frames outside the model's range.
    "local age": Coloring(
        lambda frame, temperature: Call(local_age, frame, temperature, check=False),
        "log₁₀ local age",
        (-1.0, 5.0),
    ),
}
