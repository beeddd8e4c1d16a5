"""The Glass page."""
