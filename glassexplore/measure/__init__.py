"""Quantities measured on frames."""
