"""Playback of a running simulation: recorded segments, the player and its screen."""
