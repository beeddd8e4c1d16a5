from glassexplore.learn.age.equilibrium import load_fictive_temperature_estimator
from glassexplore.plots.history import plot_fictive_temperature
from glassexplore.studies.history.results import load_shipped_frames

run = load_shipped_frames().query("role == 'test' and t_quench == 0.6")
estimates = load_fictive_temperature_estimator().estimate(
    run.depth, run.heat, 10_000, temperature=0.6
)
plot = plot_fictive_temperature(estimates.set_axis(run.age))
