"""Splits, scores, models and their explanations."""
