"""Sheared glasses: campaigns, and the training and scores of the shipped model."""
