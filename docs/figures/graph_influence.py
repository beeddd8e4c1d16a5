import glassexplore as gx
from glassexplore.plots.models.influence import plot_influence_map

frame = gx.Foam.steady("published", seed=0).frame
model = gx.plasticity_model("graph")
plot = plot_influence_map(model.influence(frame, int(model.predict(frame).argmax())), "σ")
