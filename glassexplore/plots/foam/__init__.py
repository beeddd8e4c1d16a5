"""Plots of a flowing foam and of parameter sweeps."""
