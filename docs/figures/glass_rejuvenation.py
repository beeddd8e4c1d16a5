import pandas as pd

import glassexplore as gx
from glassexplore.plots.memory import plot_minimized_energy
from glassexplore.studies.memory import minimised_energy

glass = gx.Glass(n=1000, t_quench=0.35, protocol="T=1 at 90, T=0.35 at 150")
depths = pd.Series({age: minimised_energy(glass.advance(3)) for age in range(3, 241, 3)})
plot = plot_minimized_energy(depths, [90, 150], logx=False, xlim=(0, 240))
