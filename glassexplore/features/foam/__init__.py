"""Per-disc features of a foam, for the plasticity models."""
