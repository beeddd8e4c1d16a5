"""The computations behind the cards of the pages Foam and Foam paper.

Units: those of `gx.Foam`.

Limits: they are for the simulated foam, whose mean diameter is 1. `gx.analyze` measures other data.

>>> foam = gx.Foam(n=200, obstacle_diameter=3)
>>> gx.foam.simulate_flow_history(foam, 0, 400).index.tolist()
[0.0, 200.0]
"""

from glassexplore.learn.training.outcomes import compute_outcome as compute_outcome
from glassexplore.studies.foam.flow import simulate_flow_history as simulate_flow_history
from glassexplore.studies.foam.maps import simulate_perturbed_d2min as simulate_perturbed_d2min
from glassexplore.studies.foam_explanations import explain_example as explain_example
from glassexplore.studies.foam_explanations import predict_example as predict_example
