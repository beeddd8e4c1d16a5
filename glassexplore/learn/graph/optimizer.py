"""Steps of gradient descent on a graph network. Only this module needs JAX, the extra `graph`."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree

from glassexplore.features.graph import Graph
from glassexplore.learn.graph.network import (
    Weights,
    aggregate_messages,
    apply_layers,
    compute_bond_filters,
    compute_losses,
)

State = tuple[Weights, Any]  # the weights and the optimizer's state

# An error common to a whole frame is mostly an unpredictable avalanche. At full weight it
# would be most of the noise in the gradient.
_COMMON_WEIGHT = 0.25


def _get_matrix_axes(weights: Weights) -> dict[str, Any]:
    axes = optax.contrib.MuonDimensionNumbers
    return {k: None if "bias" in k else axes(w.ndim - 2, w.ndim - 1) for k, w in weights.items()}


# Muon: for each matrix, the nearest orthogonal one to its mean gradient. Adam for the biases.
_OPTIMIZER = optax.chain(
    optax.clip_by_global_norm(1.0),
    optax.contrib.muon(
        1.0, ns_steps=4, weight_decay=0.02, muon_weight_dimension_numbers=_get_matrix_axes
    ),
)


def initialize_state(weights: Weights) -> State:
    return weights, _OPTIMIZER.init(weights)


@partial(jax.jit, compiler_options={"xla_cpu_prefer_vector_width": 512})  # up to 1.7 × as fast
def apply_step(
    state: State, graph: Graph, targets: Any, shift: Any, events: Any, learning_rate: Any
) -> tuple[State, Any]:
    """Return the next state, and the loss before the step.

    The outputs plus `shift` should be the (N, outputs) `targets`, or where `events` their logits.
    """
    weights, optimizer_state = state
    objective = partial(
        _compute_objective, graph=graph, targets=targets, shift=shift, events=events
    )
    (_, loss), gradients = jax.value_and_grad(objective, has_aux=True)(weights)
    updates, optimizer_state = _OPTIMIZER.update(gradients, optimizer_state, weights)
    weights = jax.tree.map(lambda w, update: w + learning_rate * update, weights, updates)
    return (weights, optimizer_state), loss


def flatten_pytree(arrays: Any) -> np.ndarray:
    """Concatenate a pytree of `arrays` into one vector."""
    return np.asarray(ravel_pytree(arrays)[0])


def unflatten_pytree(template: Any, vector: np.ndarray) -> Any:
    """Invert `flatten_pytree`: reshape `vector` to the pytree structure of `template`."""
    return jax.tree.map(np.asarray, ravel_pytree(template)[1](jnp.asarray(vector)))


def run_training_pass(weights: Weights, graph: Graph) -> Any:
    """Compute the forward pass with a gradient that takes half the time. Bonds must be mutual."""
    reversed_graph = graph._replace(bonds=graph.bonds * np.array([-1, -1, 1], np.float32))
    filters = (compute_bond_filters(weights, each, jnp) for each in (graph, reversed_graph))
    aggregators = [
        partial(_aggregate, graph.neighbors, *pair) for pair in zip(*filters, strict=True)
    ]
    return apply_layers(weights, graph.nodes, aggregators, jnp)


@jax.custom_vjp
def _aggregate(neighbors: Any, filters: Any, reverse_filters: Any, messages: Any) -> Any:
    return aggregate_messages(filters, messages, neighbors)


def _aggregate_forward(
    neighbors: Any, filters: Any, reverse_filters: Any, messages: Any
) -> tuple[Any, Any]:
    return aggregate_messages(filters, messages, neighbors), (neighbors, reverse_filters, messages)


def _aggregate_backward(residuals: Any, cotangent: Any) -> tuple[Any, ...]:
    """Gather along reversed bonds. JAX's own gradient would scatter, which is slow."""
    neighbors, reverse_filters, messages = residuals
    message_gradient = aggregate_messages(reverse_filters, cotangent, neighbors)
    return None, cotangent * messages[neighbors], None, message_gradient


_aggregate.defvjp(_aggregate_forward, _aggregate_backward)


def _compute_objective(
    weights: Weights, graph: Graph, targets: Any, shift: Any, events: Any
) -> tuple[Any, Any]:
    outputs = run_training_pass(weights, graph) + shift
    loss, common_loss = compute_losses(outputs, targets, events, jnp)
    return loss - (1 - _COMMON_WEIGHT) * common_loss, loss
