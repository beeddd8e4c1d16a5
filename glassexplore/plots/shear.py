"""Plots of a sheared run."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from glassexplore.particles import Frame
from glassexplore.plots.common.style import (
    BLUE,
    HIGHLIGHT,
    apply_options,
    apply_style,
    get_line_colors,
)
from glassexplore.plots.export.tables import attach_table
from glassexplore.plots.particles import finalize_map, make_map_axes


def plot_stress_curves(
    curves: Sequence[pd.DataFrame], labels: Sequence[str], marked: int | None = None, **options: Any
) -> hv.Overlay:
    """Stress against strain in percent, for each result of `gx.compute_stress_curve` in `curves`.

    A ring marks the step of the first curve that ends at row `marked`.
    """
    strain = hv.Dimension("strain", unit="%")
    stress = hv.Dimension("stress", label="shear stress", unit="ε/σ²")
    points = [np.c_[100 * curve.strain, curve.stress] for curve in curves]
    layers, tables = [], []
    for rows, label, color in zip(points, labels, get_line_colors(len(curves)), strict=True):
        line = hv.Curve(rows, strain, stress, label=label)
        layers.append(apply_options(line, color=color, line_width=2))
        table = pd.DataFrame(rows, columns=[strain.pprint_label, stress.pprint_label])
        tables.append(table.assign(run=label))
    centers = [points[0][marked - 1 : marked + 1].mean(axis=0)] if marked else []
    ring = hv.Points(np.reshape(centers, (-1, 2)), [strain, stress])
    layers.append(apply_options(ring, size=16, fill_alpha=0, line_color=HIGHLIGHT, line_width=2))
    plot = apply_style(hv.Overlay(layers), **options)
    return attach_table(plot, pd.concat(tables, ignore_index=True))


def plot_displacement_field(
    frame: Frame, displacements: np.ndarray, magnification: float = 1.0, **options: Any
) -> hv.Overlay:
    """A dot at each particle, and a line along its (N, 2) `displacements` × `magnification`."""
    start, axes = frame.box.wrap(frame.positions), make_map_axes(frame)
    end = start + magnification * displacements
    components = [axis.clone(f"displacement {axis.name}") for axis in axes]
    lines = hv.Segments((*start.T, *end.T, *displacements.T), [*axes, "x1", "y1"], components)
    apply_options(lines, color=BLUE, line_width=1.2, tools=["hover"])
    dots = apply_options(hv.Points(start, axes), color=BLUE, size=1.5)
    columns = [dimension.pprint_label for dimension in (*axes, *components)]
    table = pd.DataFrame(np.c_[start, displacements], pd.Index(frame.ids, name="id"), columns)
    return attach_table(finalize_map(lines * dots, frame, **options), table)
