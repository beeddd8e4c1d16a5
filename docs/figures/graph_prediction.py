import glassexplore as gx
from glassexplore.plots.particles import color_limits, particle_map

foam = gx.Foam.steady("published", seed=0)
before, after = foam.frame, foam.advance(300)
true = gx.plasticity_model("graph").truth(before, after).log_d2min
options = {"label": "log₁₀ D²min", "clim": color_limits(true)}
by_position, by_graph = (
    particle_map(before, gx.plasticity_model(name).predict(before), title=title, **options)
    for name, title in {"position": "From position alone", "graph": "The graph network"}.items()
)
plot = (by_position + by_graph + particle_map(before, true, title="What happened", **options)).cols(
    1
)
