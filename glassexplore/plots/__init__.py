"""The plots of the app, as pure functions from data to HoloViews.

`options` are HoloViews options for Bokeh. `gx.save_figure` writes a plot as an image, or its
numbers as CSV.

Units: each axis is labelled with its unit. A `unit` argument replaces that of length.

Limits: each function takes the result that its entry names, and does not validate it.

>>> plot = gx.plots.sweep_plot(gx.foam_results("sweep"))
>>> gx.save_figure(plot, "yield.csv")
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
