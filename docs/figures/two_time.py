import numpy as np

import glassexplore as gx
from glassexplore.plots.measures import plot_two_time

glass, waits = gx.Glass(n=1000, t_quench=0.4), [1, 10, 100]
times = np.unique(np.add.outer(waits, [0, *np.geomspace(0.1, 300, 15)]).round(1))
frames = [glass.advance(time - glass.time) for time in times]
plot = plot_two_time(gx.two_time(frames, waits, k=6.0), "fs_cage")
