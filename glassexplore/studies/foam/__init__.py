"""Foam campaigns, and the studies computed from them."""
