"""Measure a user's runs, and train, apply and score models on them."""
