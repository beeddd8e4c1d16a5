"""Figures of the live glass."""
