"""Splits that keep a model's test data apart from its training data."""
