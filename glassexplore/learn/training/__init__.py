"""What all models train with: examples, targets, networks and optimisers."""
