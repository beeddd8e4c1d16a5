"""The influence of neighbours on a graph network's prediction for one particle."""

from itertools import islice

import numpy as np
import pandas as pd

from glassexplore.features.graph import Graph
from glassexplore.learn.graph.network import GraphNetwork


def compute_occlusion(
    network: GraphNetwork, graph: Graph, particle: int, hops: int
) -> pd.DataFrame:
    """Return x, y and influence of each particle up to `hops` bonds from `particle`, by row.

    x and y are relative to `particle`. The influence is the single output of `network` minus the
    output with the bonds to that neighbour removed.
    """
    rows = network.find_receptive_field(graph, np.array([particle]))
    subgraph = graph.extract_subgraph(rows)
    count = sum(map(len, islice(subgraph.find_shells(np.array([0])), hops + 1)))
    prediction, offsets = network(subgraph)[0, 0], np.zeros((count, 2))
    influence = np.zeros(count)
    for row in range(1, count):
        bonds_to_row = (subgraph.neighbors == row) & (subgraph.weights > 0)
        source, slot = np.argwhere(bonds_to_row.T)[0]  # in shell order, so `source` has its offset
        offsets[row] = offsets[source] + subgraph.bonds[slot, source, :2]
        influence[row] = (
            prediction - network(subgraph._replace(weights=subgraph.weights * ~bonds_to_row))[0, 0]
        )
    columns = {"x": offsets[:, 0], "y": offsets[:, 1], "influence": influence}
    table = pd.DataFrame(columns, pd.Index(rows[:count], name="row")).iloc[1:]
    table.attrs = {"particle": particle, "prediction": float(prediction)}
    return table
