"""Export of plots as SVG, PDF or PNG files, and of their data as CSV."""

from glassexplore.plots.export.files import FIGURE_FORMATS, render_figure, save_figure

__all__ = ["FIGURE_FORMATS", "render_figure", "save_figure"]
