import glassexplore as gx
from glassexplore.plots.particles import particle_map
from glassexplore.studies.mobility.scores import load_mobility_example

frame, moves = load_mobility_example()
maps = {
    "Predicted from one frame": gx.mobility_model(lag=300).predict(frame, t_quench=0.25),
    "Mean of 16 replicas": moves.mean(axis=0),
    "One replica": moves[0],
    "Another": moves[1],
}
options = {"label": "cage-relative move", "clim": (0.05, 0.5)}
first, *others = (
    particle_map(frame, values, title=name, **options) for name, values in maps.items()
)
plot = sum(others, first).cols(2)
