"""Simulation campaigns, and the studies that compute the papers' results from them."""
