"""Estimation of a glass's history from one frame: equilibrium, activity and local age."""
