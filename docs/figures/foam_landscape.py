from glassexplore.plots.foam.sweep import plot_predictability_map, plot_regime_map
from glassexplore.studies.foam_paper import load_sweep

sweep, stated = load_sweep(), {"phi": 1.2, "f_ext": 0.001}
plot = plot_regime_map(sweep, **stated) + plot_predictability_map(sweep, **stated)
