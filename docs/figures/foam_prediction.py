import glassexplore as gx
from glassexplore.plots.particles import color_limits, particle_map

foam = gx.Foam.steady("published", seed=0)
before, after = foam.frame, foam.advance(300)
model = gx.plasticity_model("mechanics", lag=300)
true = model.truth(before, after).log_d2min
options = {"label": "log₁₀ D²min", "clim": color_limits(true)}
predicted = particle_map(before, model.predict(before), title="Predicted from one frame", **options)
plot = (predicted + particle_map(before, true, title="What happened", **options)).cols(1)
