import glassexplore as gx
from glassexplore.plots.particles import particle_map
from glassexplore.studies.history.regions import join_halves, load_shipped_snapshot

frame, _ = join_halves(
    load_shipped_snapshot(0.3, 1), load_shipped_snapshot(0.3, 10_000), t_quench=0.3
)
ages = gx.local_age(frame, t_quench=0.3, width=3)
plot = particle_map(frame, ages, "log₁₀ local age", clim=(-1, 5))
