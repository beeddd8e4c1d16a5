"""Figures of the live foam."""
