"""Plots of a model's training and of its neighbours' influence."""
