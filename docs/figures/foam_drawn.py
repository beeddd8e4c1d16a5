import glassexplore as gx
from glassexplore.plots.foam_scores import plot_random_setting_scores

plot = plot_random_setting_scores(gx.foam_results("drawn"), lag=300)
