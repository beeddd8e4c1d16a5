"""The spec that converts a frame to a graph, for any length unit, species and sizes."""

import numpy as np

from glassexplore.features.foam.any_foam import as_foam
from glassexplore.features.general import FeatureSpec, make_particle_spec, require_compatible_frame
from glassexplore.features.graph import SPECIES, Graph, compute_node_inputs
from glassexplore.features.units import compute_mean_diameter, rescale_frame
from glassexplore.learn.plasticity.domain import make_any_foam_domain, require_in_domain
from glassexplore.measure.sizes import RelativeSizes, infer_relative_sizes
from glassexplore.particles import Frame
from glassexplore.settings.own_data import MAX_LEARNED_PARTICLES
from glassexplore.simulate.foam.forces import get_channel, require_diameters
from glassexplore.support.errors import InputError

# Mean diameter over nearest-neighbour distance: a foam's, and the range of particles in contact.
_FOAM_DIAMETER, _CONTACT_RANGE = 1.2, (0.85, 1.8)
_MIN_INPUT_RANGE = 1e-4  # an input that varies less is treated as constant


def make_foam_spec(frame: Frame) -> FeatureSpec:
    """Return the spec for any foam in a channel. Its unit is each frame's mean diameter."""
    names = compute_node_inputs(frame)
    return {
        "inputs": [
            name for name in names if not name.endswith("box") and not name.startswith(SPECIES)
        ]
    }


def make_custom_spec(frames: list[Frame], inputs: list[str] | None = None) -> FeatureSpec:
    """Return a spec for `frames`. Inputs are the species, and `inputs` or else all that vary."""
    largest_frame = max(frames, key=len)
    spec = make_particle_spec(largest_frame, [], (), 1.0)
    diameter = compute_mean_diameter(largest_frame) if spec["sized"] else None
    is_in_contact = diameter and _CONTACT_RANGE[0] < diameter / spec["distance"] < _CONTACT_RANGE[1]
    sizes = None if diameter else infer_relative_sizes(largest_frame.replace(diameters=None))
    spec |= {
        "unit": diameter if is_in_contact else _FOAM_DIAMETER * spec["distance"],
        "diameter": diameter,
        "sizes": sizes.by_species if sizes else {},
        "boundaries": _describe_boundaries(largest_frame),
    }
    if inputs is None:
        tables = [compute_node_inputs(_normalize_frame(spec, frame)) for frame in frames]
        named = (name for name in tables[0] if not name.startswith(SPECIES))
        spans = {name: np.ptp(np.concatenate([table[name] for table in tables])) for name in named}
        inputs = [name for name, span in spans.items() if span > _MIN_INPUT_RANGE or name == "size"]
    return spec | {"inputs": inputs + [SPECIES + name for name in spec["species"]]}


def is_foam_spec(spec: FeatureSpec) -> bool:
    return "unit" not in spec


def get_length_unit(spec: FeatureSpec, frame: Frame) -> float:
    """Return the graph's length unit, in the unit of `frame`."""
    return compute_mean_diameter(frame) if is_foam_spec(spec) else spec["unit"]


def build_graph(spec: FeatureSpec, frame: Frame) -> Graph:
    if len(frame) > MAX_LEARNED_PARTICLES:
        raise InputError(
            f"A graph network takes frames of up to {MAX_LEARNED_PARTICLES:,} particles, got "
            f"{len(frame):,}."
        )
    scaled = _normalize_frame(spec, frame)
    node_inputs, absent = compute_node_inputs(scaled), np.zeros(len(frame))  # as a species may be
    return Graph.from_frame(
        scaled, np.column_stack([node_inputs.get(name, absent) for name in spec["inputs"]])
    )


def check_frame(spec: FeatureSpec, frame: Frame) -> None:
    if is_foam_spec(spec):
        require_in_domain(
            as_foam(_normalize_frame(spec, frame)), make_any_foam_domain(needs_drive=True)
        )
        return
    require_compatible_frame(spec, frame)
    if (boundaries := _describe_boundaries(frame)) != spec["boundaries"]:
        raise InputError(
            f"The model does not fit this frame: it was trained with {spec['boundaries']}, "
            f"and the frame has {boundaries}."
        )


def _normalize_frame(spec: FeatureSpec, frame: Frame) -> Frame:
    """Rescale `frame` so that neighbour distances and diameters are about 1."""
    scaled = rescale_frame(frame, get_length_unit(spec, frame))
    if is_foam_spec(spec):
        return scaled
    if spec["diameter"]:
        return scaled.replace(diameters=require_diameters(frame) / spec["diameter"])
    return scaled.replace(diameters=RelativeSizes(by_species=spec["sizes"]).evaluate(frame))


def _describe_boundaries(frame: Frame) -> str:
    channel = get_channel(frame)
    walls = "walls" if channel.walls else "no walls"
    return f"{walls} and {'an' if channel.obstacle_diameter else 'no'} obstacle"
