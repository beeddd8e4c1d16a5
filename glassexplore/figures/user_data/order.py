"""Figures of a user's run: order beyond g(r), and the inherent-structure energy."""

import numpy as np

from glassexplore.analysis.inherent_energy import tabulate_energies
from glassexplore.figures.expression import PROGRESS, Call, Expression, PrecomputedValue
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.figures.user_data.context import CachedCall, FigureUnavailableError
from glassexplore.measure.order.hexatic import psi6_correlation
from glassexplore.measure.order.structure_factor import structure_factor
from glassexplore.measure.order.voronoi import Cells, voronoi
from glassexplore.mechanics.minimizer import require_minimizable
from glassexplore.particles import Frame
from glassexplore.plots.measures import (
    plot_psi6_correlation,
    plot_structure_factor,
    plot_voronoi_areas,
)
from glassexplore.plots.particles import particle_map
from glassexplore.support.errors import InputError

_MAX_MINIMIZED_PARTICLES = 20_000


@define_figure(
    "S(k)", "Sharp peaks are a crystal's. At low k it shows large clumps.", parameters=["analysis"]
)
def draw_structure_factor(analysis: CachedCall) -> FigureSpec:
    table = Call(structure_factor, analysis.get_attribute("sample")).assign_name("s_of_k")
    return FigureSpec(data=table, plot=Call(plot_structure_factor, table))


@define_figure(
    "Correlation of ψ₆",
    "It levels off in a crystal, and dies within a few particles in a glass.",
    parameters=["analysis"],
)
def draw_psi6_correlation(analysis: CachedCall) -> FigureSpec | str:
    cutoff = analysis.value.settings["cutoff"]
    table = Call(psi6_correlation, analysis.get_attribute("sample"), cutoff=cutoff).assign_name(
        "g6"
    )
    spec = FigureSpec(data=table, plot=Call(plot_psi6_correlation, table))
    return analysis.value.why_no_cutoff or spec


@define_figure(
    "Voronoi cells", "The area that is nearest to each particle.", parameters=["runs", "frame"]
)
def draw_voronoi_cells(runs: list[PrecomputedValue], index: int) -> FigureSpec:
    frame = _select_frame(runs, index)
    cells = Call(voronoi, frame).assign_name("cells")
    plot, note = Call(plot_voronoi_areas, frame, cells), Call(_format_side_counts, cells)
    return FigureSpec(data=note, plot=plot, note=note)


@define_figure(
    "ψ₆", "It is 1 where the neighbours form a hexagon.", parameters=["analysis", "frame"]
)
def draw_psi6(analysis: CachedCall, index: int) -> FigureSpec | str:
    index = min(index, len(analysis.value.frames) - 1)
    frame = analysis.get_attribute("frames").get_item(index).assign_name("frame")
    order = Call(abs, analysis.call_method("psi6", index)).assign_name("order")
    spec = FigureSpec(data=order, plot=Call(particle_map, frame, order, "|ψ₆|", clim=(0, 1)))
    return analysis.value.why_no_cutoff or spec


@define_figure(
    "Inherent structure",
    "The potential energy of this frame, and of the minimum that it rattles about.",
    parameters=["runs", "frame"],
)
def tabulate_inherent_energy(runs: list[PrecomputedValue], index: int) -> FigureSpec:
    frame = _select_frame(runs, index)
    checked = frame.with_value(Call(_require_supported_frame, frame))
    table = Call(tabulate_energies, checked, progress=PROGRESS)
    return FigureSpec(data=table, table=table)


FIGURES = {
    "structure_factor": draw_structure_factor,
    "psi6_correlation": draw_psi6_correlation,
    "voronoi": draw_voronoi_cells,
    "psi6": draw_psi6,
    "inherent_structure": tabulate_inherent_energy,
}


def _require_supported_frame(frame: Frame) -> Frame:
    """Return `frame` if the card can minimise its energy, or raise `FigureUnavailableError`."""
    try:
        require_minimizable(frame)
    except InputError as error:
        raise FigureUnavailableError(f"This needs the force law. {error}") from error
    if len(frame) > _MAX_MINIMIZED_PARTICLES:
        raise FigureUnavailableError(
            f"Beyond {_MAX_MINIMIZED_PARTICLES:,} particles, use gx.inherent_structure."
        )
    return frame


def _select_frame(runs: list[PrecomputedValue], index: int) -> Expression:
    return runs[0].get_item(min(index, len(runs[0].value) - 1)).assign_name("frame")


def _format_side_counts(cells: Cells) -> str:
    side_counts = cells.sides[np.isfinite(cells.sides)]
    if not len(side_counts):
        raise FigureUnavailableError(
            "No cell is known: the frame is empty, or all are near an open edge."
        )
    unknown_count = len(cells.sides) - len(side_counts)
    edge_note = f"; {unknown_count:,} grey ones could depend on what lies beyond an edge" * bool(
        unknown_count
    )
    return f"{np.mean(side_counts == 6):.0%} have six sides{edge_note}"
