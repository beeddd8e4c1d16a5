"""Styles, axes and back-end handling that all plots share."""
