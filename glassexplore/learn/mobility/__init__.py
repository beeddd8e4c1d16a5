"""Models of particle mobility in a glass, and its measurement from replicas."""
