"""Errors, kernel compilation and file storage, which every other layer depends on."""
