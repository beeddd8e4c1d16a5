"""Training of the shipped plasticity models."""
